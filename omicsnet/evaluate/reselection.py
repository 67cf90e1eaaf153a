"""The p-value of subtypes whose features survival chose: the choice is repeated in each shuffle."""

from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from omicsnet.cluster.kmeans import within_squares
from omicsnet.cluster.partitions import partition
from omicsnet.cluster.subtypes import find_subtypes
from omicsnet.cohort.references import References
from omicsnet.progress import Stopwatch, progress_bar
from omicsnet.settings.survival import ScreenSettings
from omicsnet.settings.train import TrainSettings
from omicsnet.stats.arrays import Floats, Ints
from omicsnet.stats.categories import encode
from omicsnet.stats.cox import score_tests
from omicsnet.stats.survival import logrank, sequential_p
from omicsnet.threads import default_threads
from omicsnet.training.discover import structure_evidence
from omicsnet.training.results import Embedding
from omicsnet.training.screen import select

# From the selected features to each patient's cluster, the choice of K included.
Partition = Callable[[Floats], Ints]


def partitioner(embedding: Embedding, settings: TrainSettings, references: References) -> Partition:
    """Return the run's own clustering as a function of other coordinates of the same patients."""
    own, k, seed = settings.cluster, settings.k, settings.seed
    by_separation = own.choose_by == "silhouette" and own.skip_if_repeats is None
    if not own.consensus and (k != "auto" or by_separation):
        return lambda x: partition(x, k, own, seed)

    evidence = cache(lambda: structure_evidence(embedding, settings, references))
    name = own.skip_if_repeats
    known = (
        None if name is None else embedding.cohort.column(name, setting="cluster.skip_if_repeats")
    )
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
    threads: int = 1,
) -> pd.DataFrame:
    """Return `p` and the number of `permutations` by endpoint, for the partition `groups`.

    The statistic is -log of the log-rank p-value, which compares across K. For the screened
    endpoint it is weighted by the distance between the clusters: chance also gives tiny p-values,
    but by adding up unrelated features, which leaves the clusters close together.
    A patient's endpoints move as one, because all are flattered with the one that was screened.
    """
    values, layer_numbers = features.to_numpy(), pd.factorize(layers)[0]
    outcomes = {
        name: outcome.reindex(features.index).to_numpy(np.float64, na_value=np.nan)
        for name, outcome in endpoints.items()
    }

    def selected(order: Ints) -> Floats:
        time, event = outcomes[settings.endpoint][order].T
        known = ~np.isnan(time)
        p = score_tests(time[known], event[known] == 1, values if known.all() else values[known])
        return np.asarray(values[:, select(p, layer_numbers, settings)])

    def statistics(order: Ints, clusters: Ints | None = None) -> Floats:
        x = selected(order)
        if x.shape[1] == 0:
            return np.zeros(len(outcomes))
        clusters = cluster(x) if clusters is None else clusters
        weights = [_distance(x, clusters) if name == settings.endpoint else 1 for name in outcomes]
        return np.multiply(
            weights, [_surprise(each[order], clusters) for each in outcomes.values()]
        )

    def batches() -> Iterator[Floats]:
        rng = np.random.default_rng(seed)
        for done in range(0, total, threads):
            orders = [rng.permutation(len(values)) for _ in range(min(threads, total - done))]
            yield np.array(list(pool.map(statistics, orders)))
            advance(len(orders))

    observed, total = statistics(np.arange(len(values)), groups), settings.permutations
    with (
        progress_bar("Repeating the screen on shuffled survival", total) as advance,
        ThreadPoolExecutor(threads) as pool,
    ):
        p, used = sequential_p(observed, batches(), stop_after=settings.stop_after_exceeding)
    return pd.DataFrame({"p": p, "permutations": used}, list(outcomes))


def shuffle_threads(settings: TrainSettings) -> int:
    """Shuffles run side by side, unless each is a consensus, which has threads of its own."""
    return 1 if settings.cluster.consensus else default_threads()


def _surprise(outcome: Floats, clusters: Ints) -> float:
    known = ~np.isnan(outcome[:, 0])
    test = logrank(outcome[known, 0], outcome[known, 1] == 1, clusters[known])
    return float(-np.log(max(test.p, 1e-300))) if test.df else 0.0


def _distance(x: Floats, clusters: Ints) -> float:
    """The root mean square distance from a patient's cluster centre to the centre of all."""
    between = np.square(x - x.mean(axis=0)).sum() - within_squares(x, clusters)
    return float(np.sqrt(max(between, 0) / len(x)))
