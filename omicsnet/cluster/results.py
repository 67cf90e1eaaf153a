"""What clustering finds."""

from dataclasses import dataclass, field
from typing import Literal, Self

import numpy as np
import pandas as pd

from omicsnet.cluster.artefacts import Artefact
from omicsnet.stats.arrays import Ints

StructureKind = Literal["distinct", "suspect", "continuum", "none"]
# The adjusted Rand index with refits from which a split counts as found again. Two equal groups
# reach it when 7% of the patients change sides.
REPLICATES = 0.75


@dataclass(frozen=True)
class Structure:
    """The evidence that one partition is more than slices of a single cloud."""

    kind: StructureKind
    # Is there a gap between every two groups? The largest of the pairs' p-values.
    gap_p: float
    # One row per pair of subtypes: first, second, gap (1 is an empty valley), p, and kind,
    # which may also be `untested`.
    pairs: pd.DataFrame
    # What else explains the gaps, where the kind is `suspect`.
    artefact: Artefact | None = None

    @property
    def cause(self) -> str:
        return self.artefact.cause if self.artefact else ""


PAIR_COLUMNS = ["first", "second", "gap", "p", "kind"]


def undivided(kind: StructureKind) -> Structure:
    """The structure of a cohort that is left whole."""
    return Structure(kind, 1.0, pd.DataFrame(columns=PAIR_COLUMNS))


@dataclass(frozen=True)
class Split:
    """One group and its parts."""

    # Empty for the whole cohort.
    parent: str
    sizes: dict[str, int]
    structure: str


@dataclass(frozen=True)
class Tree:
    """The levels that hold. One of them is the subtypes."""

    # Each after the split that made its parent.
    splits: tuple[Split, ...]
    # Patients by level, coarsest first, with names such as C1+C3, C1 and C1.2.
    labels: pd.DataFrame

    @classmethod
    def flat(cls, labels: pd.Series, structure: str) -> Self:
        return cls(
            (Split("", labels.value_counts().to_dict(), structure),), labels.to_frame("level_1")
        )


@dataclass(frozen=True)
class Clustering:
    """The chosen partition, and what each K that was tried looked like."""

    k: int
    # `C1`, `C2`, ... by falling size, indexed by patient.
    labels: pd.Series
    # Each patient's mean consensus with their own subtype (1 without consensus).
    confidence: pd.Series
    # Indexed by K: silhouette, calinski_harabasz, inertia and smallest (cluster size); pac and
    # confidence with consensus; agreement (with refits), gap_p, structure and tightness_p where K
    # is chosen by evidence.
    scores: pd.DataFrame
    # Patients by K.
    labels_by_k: pd.DataFrame
    # The CDF of the consensus values: rows from 0 to 1, a column per K.
    consensus_cdf: pd.DataFrame | None = None
    # At the chosen K, patients by patients (a sample of them in a large cohort).
    consensus: pd.DataFrame | None = None
    # Other K that the data support.
    also_supported: tuple[int, ...] = ()
    # The K that `k=auto` passed over, with the reason.
    skipped: dict[int, str] = field(default_factory=dict)
    # Set where choosing K already tested the partition.
    structure: Structure | None = None
    # Why there are no subtypes, where k is 1.
    reason: str | None = None
    # Where K was chosen by evidence.
    tree: Tree | None = None
    # The layers that have a split of their own, which is not among the subtypes.
    private: tuple[str, ...] = ()
    # True where K is the largest that `cluster.max_k` allows, and was chosen.
    at_limit: bool = False
    # What k-means saw, as in `cluster.view`.
    view: str | None = None


def by_falling_size(labels: Ints) -> Ints:
    """Renumber clusters from 0, largest first; of two equal ones, the first to appear."""
    _, first, codes, sizes = np.unique(
        labels, return_index=True, return_inverse=True, return_counts=True
    )
    ranks: Ints = np.argsort(np.lexsort((first, -sizes)))[codes]
    return ranks


def as_subtypes(labels: Ints, patients: pd.Index, prefix: str = "C") -> pd.Series:
    """Name the clusters C1, C2, ... by falling size."""
    return pd.Series(
        [f"{prefix}{rank + 1}" for rank in by_falling_size(labels)], patients, name="subtype"
    )


def no_subtypes(patients: pd.Index, reason: str) -> Clustering:
    """Everyone in C1."""
    return Clustering(
        k=1,
        labels=pd.Series("C1", patients, name="subtype"),
        confidence=pd.Series(1.0, patients),
        scores=pd.DataFrame(index=pd.Index([], dtype=int, name="k")),
        labels_by_k=pd.DataFrame(index=patients),
        reason=reason,
    )
