"""Do the subtypes come back with another seed, and with other patients?"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import adjusted_rand_score

from omicsnet.cluster.gaps import MIN_GROUP
from omicsnet.cohort.references import References
from omicsnet.errors import InputError
from omicsnet.evaluate.results import Replication
from omicsnet.model.embedder import Embedder
from omicsnet.parallel import in_background
from omicsnet.settings.train import TrainSettings
from omicsnet.stats.categories import natural_order
from omicsnet.training.devices import refit_workers
from omicsnet.training.discover import discover
from omicsnet.training.results import Discovery
from omicsnet.training.runtime import Runtime


@dataclass(frozen=True)
class Refit:
    """What a repeat of discovery found in the patients that it was given."""

    labels: pd.Series
    coordinates: pd.DataFrame
    embedder: Embedder


# Waits for the refits with other seeds, and for those without a fold.
Refits = Callable[[], tuple[list[Refit], list[Refit]]]


@dataclass(frozen=True)
class Compared:
    """Two sets of subtypes, on the patients that both have."""

    # The adjusted Rand index.
    agreement: float
    # By subtype of the first: its match in the second, and their Jaccard overlap.
    match: pd.Series
    overlap: pd.Series
    # By patient: 1 where they are in their subtype's match.
    stayed: pd.Series


def refit_settings(discovery: Discovery, settings: TrainSettings) -> TrainSettings:
    """Return the settings that repeat a discovery on its own embedded layers."""
    clustering = discovery.clustering
    assert clustering is not None
    # With fewer patients a gap may fall short of significance, and yet be where it was.
    view: Any = clustering.view or settings.cluster.view
    # Held-out survival figures must be held out from the choice of K too.
    return replace(
        settings,
        k=settings.k if settings.screen.enabled else clustering.labels.nunique(),
        stop_after="cluster",
        layers=None,
        features=None,
        features_in=None,
        autoencoder=settings.autoencoder.for_refit(),
        cluster=replace(settings.cluster, always_try_all=False, view=view),
    )


@contextmanager
def refitting(
    discovery: Discovery, settings: TrainSettings, references: References, runtime: Runtime
) -> Iterator[Refits]:
    """Start to repeat discovery from the raw layers: with other seeds, and without each fold."""
    embedding, again = discovery.embedding, refit_settings(discovery, settings)
    cohort, own = embedding.cohort, settings.verdict
    # Those who were clustered are dealt out evenly, and then the rest.
    shuffled = cohort.patients[
        np.random.default_rng(settings.seed).permutation(len(cohort.patients))
    ]
    dealt = shuffled[np.argsort(~shuffled.isin(embedding.coordinates.index), kind="stable")]
    left_out = [dealt[:0]] * own.seeds + [dealt[i :: own.refits] for i in range(own.refits)]

    def refit(without: pd.Index, seed: int) -> Refit | None:
        part = cohort.subset(cohort.patients.drop(without)) if len(without) else cohort
        quiet = runtime.for_refit(seed)
        try:
            found = discover(part, replace(again, seed=seed), references=references, runtime=quiet)
        except InputError:  # a cohort that only just suffices is too small without a fold
            return None
        assert found.clustering is not None
        return Refit(found.clustering.labels, found.embedding.coordinates, found.embedding.embedder)

    def results() -> tuple[list[Refit], list[Refit]]:
        found = pending.results("Refitting")
        return list(filter(None, found[: own.seeds])), list(filter(None, found[own.seeds :]))

    tasks = [partial(refit, *job) for job in zip(left_out, count(settings.seed + 1))]
    divided = discovery.clustering is not None and discovery.clustering.k > 1
    with in_background(
        tasks * divided, most=refit_workers(cohort, settings.autoencoder)
    ) as pending:
        yield results


def assess_replication(
    labels: pd.Series, seeds: Sequence[Refit], resamples: Sequence[Refit]
) -> Replication:
    """Compare the run's subtypes with each refit's, on the patients that both clustered."""
    agreement, by_subtype, by_patient = {}, {}, {}
    for name, refits in {"seeds": seeds, "resamples": resamples}.items():
        compared = [compare_labels(labels, refit.labels) for refit in refits]
        agreement[name] = float(
            pd.Series([each.agreement for each in compared], dtype=float).mean()
        )
        by_subtype[name] = pd.DataFrame([each.overlap for each in compared]).mean()
        by_patient[name] = pd.DataFrame([each.stayed for each in compared]).mean()
    subtypes = pd.Index(natural_order(labels), name="subtype")
    # One patient who is alone in every refit would look perfectly stable.
    sizes = labels.value_counts()
    return Replication(
        agreement["seeds"],
        agreement["resamples"],
        pd.DataFrame(by_subtype).reindex(sizes.index[sizes >= MIN_GROUP]).reindex(subtypes),
        pd.DataFrame(by_patient).reindex(labels.index),
    )


def compare_labels(labels: pd.Series, other: pd.Series) -> Compared:
    """Match the subtypes one to one, by their overlap."""
    labels, other = labels.align(other, join="inner")
    table = pd.crosstab(labels.to_numpy(), other.to_numpy())
    counts = table.to_numpy()
    jaccard = counts / (counts.sum(axis=0) + counts.sum(axis=1, keepdims=True) - counts)
    rows, columns = linear_sum_assignment(jaccard, maximize=True)
    match = pd.Series(table.columns[columns], table.index[rows])
    overlap = pd.Series(jaccard[rows, columns], match.index).reindex(table.index, fill_value=0)
    stayed = (labels.map(match) == other).astype(float)
    return Compared(adjusted_rand_score(labels, other), match, overlap, stayed)
