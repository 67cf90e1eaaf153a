"""The search for subtypes in a whole cohort: who takes part, and what one layer shows alone."""

from dataclasses import replace

from omicsnet.cluster.artefacts import one_layer
from omicsnet.cluster.private import private_splits
from omicsnet.cluster.results import Tree
from omicsnet.cluster.structure import Evidence, suspect
from omicsnet.cluster.subtypes import find_subtypes
from omicsnet.cohort.data import Cohort
from omicsnet.cohort.references import References
from omicsnet.prepare.set_aside import find_set_aside
from omicsnet.progress import Stopwatch
from omicsnet.settings.train import TrainSettings
from omicsnet.training.discover import discover, structure_evidence
from omicsnet.training.results import Discovery, Embedding
from omicsnet.training.runtime import Runtime


def search(
    cohort: Cohort,
    settings: TrainSettings,
    references: References,
    runtime: Runtime,
    stopwatch: Stopwatch,
) -> Discovery:
    """Discover subtypes among the tumours, each counted once, and test them.

    A split that one layer shows alone is returned, as suspect, only where there is no other.
    """
    with stopwatch.stage("prepare"):
        embedded = cohort.select(settings.layers)
        aside = runtime.cached(find_set_aside, embedded, settings.prepare.set_aside)
    cohort = aside.removed_from(cohort)
    found = discover(cohort, settings, references=references, runtime=runtime, stopwatch=stopwatch)
    embedding, clustering = found.embedding, found.clustering
    if clustering is not None and embedding.linear is not None and settings.k != 1:
        with stopwatch.stage("choose_k"):
            evidence = structure_evidence(embedding, settings, references)
            private = private_splits(evidence.explanations, settings.seed)
            structure = clustering.structure or evidence.assess(clustering.labels, settings.seed)
            clustering = replace(clustering, structure=structure, private=tuple(private))
            alone = bool(private) and _shared_k(found, evidence, settings) == 1
        if alone:
            name, *others = private
            one = replace(settings, layers=None, features=None, features_in=None)
            own = discover(
                embedding.cohort.select([name]),
                one,
                references=references,
                runtime=runtime.for_refit(settings.seed),
                stopwatch=stopwatch,
            )
            if own.clustering and own.clustering.k > 1:
                embedding = own.embedding
                tested = structure_evidence(embedding, one, references)
                structure = tested.assess(own.clustering.labels, settings.seed)
                structure = suspect(structure, structure.artefact or one_layer(name))
                tree = own.clustering.tree and Tree.flat(own.clustering.labels, "suspect")
                clustering = replace(
                    own.clustering, structure=structure, private=tuple(others), tree=tree
                )
    return Discovery(_with_notes(embedding, aside.notes), clustering, aside)


def _shared_k(found: Discovery, evidence: Evidence, settings: TrainSettings) -> int:
    """Return what `k=auto` finds in the shared axes."""
    embedding, clustering = found.embedding, found.clustering
    if clustering is not None and settings.k == "auto":
        return clustering.k
    return find_subtypes(
        embedding.coordinates,
        "auto",
        replace(settings.cluster, choose_by="evidence", min_k=2),
        seed=settings.seed,
        evidence=lambda: evidence,
        variants=embedding.variants,
        stopwatch=Stopwatch(),
    ).k


def _with_notes(embedding: Embedding, notes: tuple[str, ...]) -> Embedding:
    return replace(embedding, notes=(*notes, *embedding.notes))
