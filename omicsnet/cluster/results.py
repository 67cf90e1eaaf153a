"""What clustering finds."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd

from omicsnet.stats.arrays import Ints

StructureKind = Literal["distinct", "continuum", "none"]


@dataclass(frozen=True)
class Structure:
    """The evidence that one partition is more than slices of a single cloud."""

    kind: StructureKind
    # Is there a gap between every two groups? The largest of the pairs' p-values.
    gap_p: float
    # One row per pair of subtypes: first, second, gap (1 is an empty valley), p, kind.
    pairs: pd.DataFrame


PAIR_COLUMNS = ["first", "second", "gap", "p", "kind"]


def undivided(kind: StructureKind) -> Structure:
    """The structure of a cohort that is left whole."""
    return Structure(kind, 1.0, pd.DataFrame(columns=PAIR_COLUMNS))


@dataclass(frozen=True)
class Clustering:
    """The chosen partition, and what each K that was tried looked like."""

    k: int
    # `C1`, `C2`, ... by falling size, indexed by patient.
    labels: pd.Series
    # Each patient's mean consensus with their own subtype (1 without consensus).
    confidence: pd.Series
    # Indexed by K: silhouette, calinski_harabasz, inertia and smallest (cluster size); pac and
    # confidence with consensus; gap_p, structure and tightness_p where K is chosen by evidence.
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


def by_falling_size(labels: Ints) -> Ints:
    """Renumber clusters from 0, largest first; of two equal ones, the first to appear."""
    _, first, codes, sizes = np.unique(
        labels, return_index=True, return_inverse=True, return_counts=True
    )
    ranks: Ints = np.argsort(np.lexsort((first, -sizes)))[codes]
    return ranks


def as_subtypes(labels: Ints, patients: pd.Index) -> pd.Series:
    return pd.Series([f"C{rank + 1}" for rank in by_falling_size(labels)], patients, name="subtype")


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
