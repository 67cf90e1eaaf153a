"""Discovery: prepare, embed, screen and cluster. Every method takes this one path."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import cast

import pandas as pd

from omicsnet.cluster.algorithms import base_clusterer
from omicsnet.cluster.gaps import TESTABLE
from omicsnet.cluster.partitions import candidate_ks
from omicsnet.cluster.results import no_subtypes
from omicsnet.cluster.structure import Evidence
from omicsnet.cluster.subtypes import find_subtypes
from omicsnet.cohort.data import Cohort
from omicsnet.cohort.references import References
from omicsnet.prepare.components import principal_components
from omicsnet.prepare.patients import eligible_patients, usable_layers
from omicsnet.progress import Stopwatch
from omicsnet.settings.autoencoder import AutoencoderSettings
from omicsnet.settings.cluster import ClusterSettings
from omicsnet.settings.prepare import PrepareSettings
from omicsnet.settings.train import TrainSettings
from omicsnet.training.embedding import fit_embedding
from omicsnet.training.prepared import prepare
from omicsnet.training.results import Discovery, Embedding
from omicsnet.training.runtime import Runtime
from omicsnet.training.screen import check_screen, screen_embedding


def discover(
    cohort: Cohort,
    settings: TrainSettings,
    *,
    references: References | None = None,
    runtime: Runtime | None = None,
    stopwatch: Stopwatch | None = None,
) -> Discovery:
    """Find subtypes, or only the embedding where `settings.stop_after` is `embed`."""
    references, stopwatch = references or References(), stopwatch or Stopwatch()
    runtime = runtime or Runtime(settings.trainer, settings.seed)
    with stopwatch.stage("prepare"):
        check_screen(cohort, settings)
        cohort, notes = usable_layers(cohort, settings)
        patients = eligible_patients(cohort, settings)
        cluster = _screen_and_cluster(cohort, len(patients), settings, references, stopwatch)
    raw: list[Embedding] = []
    found: list[Discovery] = []

    def fit() -> Embedding:
        with stopwatch.stage("prepare"):
            prepared = prepare(cohort, patients, settings.prepare, references, runtime)
            prepared = replace(prepared, notes=(*notes, *prepared.notes))

        def finish(embedding: Embedding) -> Discovery:
            raw.append(replace(embedding, sex_linked=prepared.sex_linked))
            return cluster(raw[0])

        found.append(fit_embedding(cohort, prepared, settings, runtime, finish))
        # Whoever shares the embedding has the cohort already.
        histories = found[0].embedding.histories
        return replace(raw[0], histories=histories, cohort=cast(Cohort, None))

    with stopwatch.stage("embed"):
        inputs = cohort, patients, notes, references, settings.for_embedding()
        embedding = fit() if runtime.embeddings is None else runtime.embeddings(inputs, fit)
        if found:
            return found[0]
        runtime.replay(embedding.histories)
    return cluster(replace(embedding, cohort=cohort))


def _screen_and_cluster(
    cohort: Cohort,
    patients: int,
    settings: TrainSettings,
    references: References,
    stopwatch: Stopwatch,
) -> Callable[[Embedding], Discovery]:
    """Check the clustering settings now, before any training, and return the steps after it."""
    own = settings.cluster
    candidate_ks(patients, settings.k, own)
    base_clusterer(own)
    column = own.skip_if_repeats
    known = None if column is None else cohort.column(column, setting="cluster.skip_if_repeats")

    def finish(embedding: Embedding) -> Discovery:
        if settings.screen.enabled and embedding.failure is None:
            embedding = screen_embedding(embedding, settings.screen)
        if settings.stop_after == "embed":
            return Discovery(embedding, None)
        if embedding.failure is not None:
            return Discovery(embedding, no_subtypes(embedding.coordinates.index, embedding.failure))
        with stopwatch.stage("choose_k"):
            clustering = find_subtypes(
                embedding.coordinates,
                settings.k,
                own,
                seed=settings.seed,
                evidence=lambda: structure_evidence(embedding, settings, references),
                variants=embedding.variants,
                known=known,
                prefix=settings.prefix,
                stopwatch=stopwatch,
            )
        return Discovery(embedding, clustering)

    return finish


def embed(
    cohort: Cohort,
    settings: TrainSettings,
    *,
    references: References | None = None,
    runtime: Runtime | None = None,
    stopwatch: Stopwatch | None = None,
) -> Embedding:
    """Fit the embedding alone."""
    alone = replace(settings, stop_after="embed", k=1, cluster=ClusterSettings(refits=0))
    found = discover(cohort, alone, references=references, runtime=runtime, stopwatch=stopwatch)
    return found.embedding


def default_embedding(
    embedding: Embedding, settings: TrainSettings, references: References
) -> Embedding:
    """Return the embedding if it has linear axes, or else fit those to the same patients.

    A network's codes can hold gaps of its own making, so structure is never tested on them.
    """
    if embedding.linear is not None:
        return embedding
    linear = TrainSettings(
        prepare=PrepareSettings(
            remove=settings.prepare.remove, sex_chromosomes=settings.prepare.sex_chromosomes
        ),
        autoencoder=AutoencoderSettings(kind="linear"),
    )
    return embed(
        embedding.cohort.subset(embedding.coordinates.index), linear, references=references
    )


def structure_evidence(
    embedding: Embedding, settings: TrainSettings, references: References
) -> Evidence:
    default = default_embedding(embedding, settings, references)
    assert default.linear is not None
    return Evidence(
        default.linear,
        default.has_signal,
        settings.verdict.level,
        default.explanations,
        partial(_has_signal, default),
    )


def _has_signal(embedding: Embedding, patients: pd.Index) -> bool:
    for name in embedding.layer_scores:
        values = embedding.cohort.layers[name].subset(patients).analysed
        if len(values) >= TESTABLE:
            inputs = embedding.embedder.transforms[name].apply(values).to_numpy()
            if principal_components(inputs - inputs.mean(axis=0), 1).signal:
                return True
    return False
