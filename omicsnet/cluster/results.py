"""What clustering finds."""

from dataclasses import dataclass, field
from typing import Literal

import pandas as pd

StructureKind = Literal["distinct", "continuum", "none"]


@dataclass(frozen=True)
class Structure:
    """The evidence that one partition is more than slices of a single cloud."""

    kind: StructureKind
    # Are there gaps between the groups?
    gap_p: float
    # Do the groups recur in other patients more than those of null data?
    repeatability_p: float
    # One row per pair of subtypes: first, second, gap, p, kind.
    pairs: pd.DataFrame


@dataclass(frozen=True)
class Clustering:
    """The chosen partition, and what each K that was tried looked like."""

    k: int
    # `C1`, `C2`, ... by falling size, indexed by patient.
    labels: pd.Series
    # Each patient's mean consensus with their own subtype (1 without consensus).
    confidence: pd.Series
    # Indexed by K: silhouette, calinski_harabasz, inertia, smallest (cluster size); pac with
    # consensus; gap_p and structure where K is chosen by evidence. Empty where nothing was tried.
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
