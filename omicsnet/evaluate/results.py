"""What the verdict measures."""

from dataclasses import dataclass

import pandas as pd

from omicsnet.cluster.results import Structure
from omicsnet.evaluate.confounding import Confounding
from omicsnet.evaluate.outcomes import Prognosis, Selection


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
