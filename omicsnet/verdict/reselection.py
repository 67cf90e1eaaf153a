"""The p-value of subtypes whose features survival chose: the choice is repeated in each shuffle."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from omicsnet.cluster.partitions import partition
from omicsnet.cluster.subtypes import find_subtypes
from omicsnet.cohort.references import References
from omicsnet.fit.discover import structure_evidence
from omicsnet.fit.results import Embedding
from omicsnet.fit.screen import select
from omicsnet.progress import Stopwatch, progress_bar
from omicsnet.settings.survival import ScreenSettings
from omicsnet.settings.train import TrainSettings
from omicsnet.stats.arrays import Floats, Ints
from omicsnet.stats.categories import encode
from omicsnet.stats.cox import score_tests
from omicsnet.stats.permutation import sequential_p
from omicsnet.stats.survival import logrank

# From the selected features to each patient's cluster, the choice of K included.
Partition = Callable[[Floats], Ints]


def partitioner(embedding: Embedding, settings: TrainSettings, references: References) -> Partition:
    """Return the run's own clustering as a function of other coordinates of the same patients."""
    own, k, seed = settings.cluster, settings.k, settings.seed
    by_separation = own.choose_by == "silhouette" and own.skip_if_repeats is None
    if not own.consensus and (k != "auto" or by_separation):
        return lambda x: partition(x, k, own, seed)

    evidence = cache(lambda: structure_evidence(embedding, settings, references))
    known = None if own.skip_if_repeats is None else embedding.cohort.clinical[own.skip_if_repeats]
    own = replace(own, always_try_all=False)

    def in_full(x: Floats) -> Ints:
        points = pd.DataFrame(x, embedding.coordinates.index)
        found = find_subtypes(
            points, k, own, seed=seed, evidence=evidence, known=known, stopwatch=Stopwatch()
        )
        return encode(found.labels)[0]

    return in_full


def reselection_test(
    features: pd.DataFrame,
    layers: pd.Series,
    groups: Ints,
    endpoints: Mapping[str, pd.DataFrame],
    cluster: Partition,
    settings: ScreenSettings,
    seed: int,
) -> pd.DataFrame:
    """Return `p` and the number of `permutations` by endpoint, for the partition `groups`.

    The statistic is the log-rank p-value, which compares across K. A patient's endpoints move
    together, because each is tied to the one that was screened and is flattered with it.
    """
    values, layer_numbers = features.to_numpy(), pd.factorize(layers)[0]
    outcomes = {
        name: outcome.reindex(features.index).to_numpy(np.float64, na_value=np.nan)
        for name, outcome in endpoints.items()
    }

    def statistics(clusters: Ints, order: Ints) -> Floats:
        return np.array([_surprise(outcome[order], clusters) for outcome in outcomes.values()])

    def shuffles(advance: Callable[[int], None]) -> Iterator[Floats]:
        rng = np.random.default_rng(seed)
        for _ in range(settings.permutations):
            order = rng.permutation(len(values))
            time, event = outcomes[settings.endpoint][order].T
            known = ~np.isnan(time)
            tested = values if known.all() else values[known]
            passed = select(
                score_tests(time[known], event[known] == 1, tested), layer_numbers, settings
            )
            clusters = cluster(values[:, passed]) if passed.any() else np.zeros_like(groups)
            advance(1)
            yield statistics(clusters, order)[None]

    observed = statistics(groups, np.arange(len(values)))
    with progress_bar(
        "Repeating the screen on shuffled survival", settings.permutations
    ) as advance:
        p, used = sequential_p(
            observed, shuffles(advance), stop_after=settings.stop_after_exceeding
        )
    return pd.DataFrame({"p": p, "permutations": used}, list(outcomes))


def _surprise(outcome: Floats, clusters: Ints) -> float:
    known = ~np.isnan(outcome[:, 0])
    test = logrank(outcome[known, 0], outcome[known, 1] == 1, clusters[known])
    return float(-np.log(max(test.p, 1e-300))) if test.df else 0.0
