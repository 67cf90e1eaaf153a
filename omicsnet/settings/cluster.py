"""Clustering and the choice of K."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from annotated_types import Ge, Interval

from omicsnet.errors import InputError
from omicsnet.settings.ranges import Natural, ProperShare, Share

MAX_K = 50


@dataclass(frozen=True)
class ClusterSettings:
    # `kmeans`, `hierarchical`, `gmm`, or the import path of a scikit-learn clusterer.
    algorithm: str = "kmeans"
    # Keyword arguments for that clusterer.
    parameters: dict[str, Any] = field(default_factory=dict)
    # False runs the algorithm once, on all patients.
    consensus: bool = True
    # The smallest K to try.
    min_k: Annotated[int, Ge(2)] = 2
    # The largest K to try.
    max_k: Annotated[int, Interval(ge=2, le=MAX_K)] = 10
    # Try every K for the figures, even where `k` is fixed.
    always_try_all: bool = False
    # How many draws of patients the consensus counts.
    resamples: Annotated[int, Interval(ge=1, le=100_000)] = 1000
    # The share of the patients in each draw.
    resample_share: ProperShare = 0.8
    # A k-means draw holds at most this many patients, or 200 times the largest K if that is more.
    # All others then join their nearest centre. Null sets no limit.
    max_draw: Annotated[int, Ge(100)] | None = 2000
    # Refits of the shared axes to resampled patients, over which the draws are spread.
    refits: Natural = 20
    # At each K, let k-means see directions, plain coordinates or equalised axes, as suits the data.
    adaptive: bool = True
    # With `adaptive`, what k-means sees where none of the three leaves gaps that refits find again.
    view: Literal["directions", "plain", "equalised"] = "directions"
    # A pair of patients is ambiguous where its consensus lies between these.
    pac_bounds: tuple[Share, Share] = (0.1, 0.9)
    # How `k=auto` chooses. `silhouette` weighs it together with Calinski-Harabasz.
    choose_by: Literal["evidence", "pac", "silhouette"] = "evidence"
    # Choosing by evidence passes over a K with a subtype below this share of the patients.
    min_share: Share = 0.02
    # `k=auto` passes over a K that only repeats this clinical column, such as histology.
    skip_if_repeats: str | None = None
    # The adjusted Rand index from which a partition counts as repeating that column.
    repeat_threshold: Share = 0.5

    def __post_init__(self) -> None:
        if self.min_k > self.max_k:
            raise InputError("cluster.min_k is above cluster.max_k. Lower it.")
        if self.pac_bounds[0] >= self.pac_bounds[1]:
            raise InputError("cluster.pac_bounds must rise, as in [0.1,0.9].")
        if self.choose_by == "pac" and not self.consensus:
            raise InputError(
                "PAC needs a consensus. With cluster.consensus=false, "
                "set cluster.choose_by=silhouette."
            )

    def unread(self) -> dict[str, str]:
        """Map each key that the other values leave unread to the setting that would read it."""
        unread: dict[str, str] = {}
        if not self.consensus:
            keys = ["resamples", "max_draw", "refits", "adaptive", "view", "pac_bounds"]
            keys += ["resample_share"] * (self.choose_by != "evidence")
            unread |= dict.fromkeys(keys, "cluster.consensus=true")
        elif not self.adaptive:
            unread["view"] = "cluster.adaptive=true"
        if self.algorithm != "kmeans" or self.parameters:
            unread["max_draw"] = "cluster.algorithm=kmeans without cluster.parameters"
        if self.choose_by != "evidence" and not (self.consensus and self.adaptive):
            unread["min_share"] = "cluster.choose_by=evidence"
        if self.skip_if_repeats is None:
            unread["repeat_threshold"] = "a column in cluster.skip_if_repeats"
        return unread
