"""What the verdict measures."""

from dataclasses import dataclass
from typing import Literal

import pandas as pd

from omicsnet.cluster.results import REPLICATES, Structure
from omicsnet.evaluate.confounding import Confounding
from omicsnet.evaluate.outcomes import Prognosis, Selection

# Hennig's (2007) bound on the Jaccard index of a cluster that can be trusted.
STABLE = 0.6
_PARTLY = 0.5


@dataclass(frozen=True)
class Replication:
    """How well refits find the subtypes again."""

    # Mean adjusted Rand indices between the run's subtypes and those of refits; NaN with none.
    seed_agreement: float
    resample_agreement: float
    # Indexed by subtype: mean Jaccard overlap with its match, in columns seeds and resamples.
    by_subtype: pd.DataFrame
    # Indexed by patient: the share of refits that keep their subtype, in the same columns.
    by_patient: pd.DataFrame

    @property
    def replicates(self) -> Literal["yes", "partly", "no"]:
        """The lower of the two agreements, in a word."""
        lowest = pd.Series([self.seed_agreement, self.resample_agreement]).min()
        return "yes" if lowest >= REPLICATES else "partly" if lowest >= _PARTLY else "no"

    @property
    def unstable(self) -> list[str]:
        """The subtypes that overlap too little with their matches in the refits."""
        return list(self.by_subtype.index[self.by_subtype.min(axis=1) < STABLE])


@dataclass(frozen=True)
class Recurrence:
    """The subtypes in each study, when the others alone discovered them."""

    # One row per study and subtype: study, subtype, patients (called so by the others' subtypes),
    # overlap (Jaccard, of the subtype with its match in the others), concordance, strength and p
    # (as in a validation), agreement (of the study's calls with the run's subtypes), and recurs:
    # `yes`, `no`, `too few` or `not tested`.
    table: pd.DataFrame

    @property
    def counts(self) -> tuple[int, int]:
        """The studies in which every subtype tested recurs, and those in which any was tested."""
        tested = self.table[self.table["recurs"].isin(("yes", "no"))]
        whole = (tested["recurs"] == "yes").groupby(tested["study"]).all()
        return int(whole.sum()), len(whole)


@dataclass(frozen=True)
class Verdict:
    """Each part is None where it does not apply."""

    structure: Structure | None
    replication: Replication | None
    prognosis: Prognosis | None
    confounding: Confounding | None
    # Indexed by layer: `share` of the separation, and balanced `accuracy` from that layer alone.
    contribution: pd.DataFrame | None
    # The valid test, where survival chose the features.
    selection: Selection | None
    # By topic, in the order in which to say them.
    sentences: dict[str, str]
    recurrence: Recurrence | None = None
