"""Does each K come back in other draws of the patients, under refitted axes?"""

from collections.abc import Mapping, Sequence
from itertools import cycle, islice

import numpy as np
import pandas as pd

from omicsnet.cluster.algorithms import base_clusterer, fit_labels
from omicsnet.cluster.kmeans import PointSet, some_rows
from omicsnet.cluster.views import Plan, View, make_plans, settled
from omicsnet.parallel import in_threads
from omicsnet.settings.cluster import ClusterSettings
from omicsnet.stats.arrays import Floats, Ints

# Enough to know a mean agreement to about 0.05.
_DRAWS = 10


class Refits:
    """Partitions of a few draws. Each is made once, since several steps ask for the same K."""

    def __init__(
        self, variants: Sequence[Floats], most_k: int, settings: ClusterSettings, seed: int
    ) -> None:
        self.variants, self.settings, self.seed = variants, settings, seed
        rng, self._draws = np.random.default_rng(seed), []
        for variant in islice(cycle(variants), _DRAWS):
            drawn = rng.permutation(some_rows(len(variant), rng))
            drawn = drawn[: max(int(settings.resample_share * len(drawn)), most_k)]
            self._draws.append((drawn, variant[drawn]))
        self._found: dict[tuple[int, int, View, bool], Ints] = {}

    def agreement(self, labels: Mapping[int, Ints], plans: Mapping[int, Plan]) -> pd.Series:
        """By K: the mean adjusted Rand index with the draws' partitions."""
        from sklearn.metrics import adjusted_rand_score

        def agree(number: int) -> dict[int, float]:
            keys = {k: (number, k, plans[k].view, plans[k].gapped) for k in labels}
            drawn, points = self._draws[number]
            new = {k: plans[k] for k in labels if keys[k] not in self._found}
            self._found |= {keys[k]: own for k, own in self._partitions(points, new).items()}
            return {k: adjusted_rand_score(labels[k][drawn], self._found[keys[k]]) for k in labels}

        # Other clusterers bring their own threads, and may not be safe on ours.
        each = in_threads if base_clusterer(self.settings) is None else map
        return pd.DataFrame(list(each(agree, range(_DRAWS)))).mean().sort_index()

    def _partitions(self, points: Floats, plans: Mapping[int, Plan]) -> dict[int, Ints]:
        base, seed = base_clusterer(self.settings), self.seed
        # Where a view was chosen for its gaps, each draw chooses again, as a whole refit would.
        gapped = [k for k, plan in plans.items() if plan.gapped and base is None]
        again = make_plans(points, gapped, self.settings, seed) if gapped else {}
        found = {k: plan.best for k, plan in again.items() if plan.gapped and plan.best is not None}
        for view in {plan.view for k, plan in plans.items() if k not in found}:
            runs = PointSet.from_coordinates(seen := view(points))
            for k in [k for k, plan in plans.items() if k not in found and plan.view is view]:
                own = (
                    runs.best_partition(k, seed=seed)
                    if base is None
                    else fit_labels(base, seen, k, seed)
                )
                found[k] = settled(view, points, own)
        return found
