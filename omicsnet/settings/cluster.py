"""Clustering and the choice of K."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from annotated_types import Ge

from omicsnet.settings.ranges import Count, ProperShare, Share


@dataclass(frozen=True)
class ClusterSettings:
    # `kmeans`, `hierarchical`, `gmm`, or the import path of a scikit-learn clusterer.
    algorithm: str = "kmeans"
    # Keyword arguments for that clusterer.
    parameters: dict[str, Any] = field(default_factory=dict)
    # False runs the algorithm once, on all patients.
    consensus: bool = True
    min_k: Annotated[int, Ge(2)] = 2
    max_k: Annotated[int, Ge(2)] = 10
    resamples: Count = 1000
    resample_share: ProperShare = 0.8
    pac_bounds: tuple[Share, Share] = (0.1, 0.9)
    # How `k=auto` chooses. `silhouette` weighs it together with Calinski-Harabasz.
    choose_by: Literal["evidence", "pac", "silhouette"] = "evidence"
    # `k=auto` passes over a K that only repeats this clinical column,
    # meaning that their adjusted Rand index is at least `repeat_threshold`.
    skip_if_repeats: str | None = None
    repeat_threshold: Share = 0.5
