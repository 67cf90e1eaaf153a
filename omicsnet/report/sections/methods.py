"""A methods paragraph, from the settings and the stages that ran."""

from collections.abc import Iterator

import pandas as pd

from omicsnet.describe.results import Description, Unavailable
from omicsnet.fit.results import Embedding
from omicsnet.report.blocks import Block, Items, Table, Text
from omicsnet.report.citations import cite
from omicsnet.report.contents import Contents
from omicsnet.settings.train import TrainSettings
from omicsnet.verdict.results import Verdict
from omicsnet.wording import counted, listed, words

_SCALING = {
    "adaptive": "scaled as suits each kind of layer",
    "minmax": "scaled to the unit range where they measure expression",
    "patient": "standardised within each patient and layer",
}
_NETWORKS = {
    "shared": "a joint autoencoder with an encoder for each layer, started at the axes that the "
    "layers share",
    "concatenated": "one autoencoder on the concatenated layers [khadirnaikar]",
    "per_layer": "an autoencoder for each layer [takahashi]",
}
_ALGORITHMS = {
    "kmeans": "k-means",
    "hierarchical": "hierarchical clustering",
    "gmm": "a Gaussian mixture",
}
_CHOICES = {
    "evidence": "the evidence for structure against null data",
    "pac": "the proportion of ambiguous clustering [pac]",
    "silhouette": "the silhouette [silhouette] and the Calinski-Harabasz index [calinski]",
}
_LEARNERS = {
    "svm": "a support vector machine",
    "forest": "a random forest",
    "ffnn": "a feed-forward network",
    "logistic": "logistic regression",
}
_FUSIONS = {"linear": "linear weights", "logistic": "logistic regression", "ffnn": "a network"}
_SCHEMES = {"out_of_fold": "out-of-fold", "no_holdout": "in-sample", "holdout": "held-out"}


def _embedding(embedding: Embedding, settings: TrainSettings) -> Iterator[str]:
    prepare, network = settings.prepare, settings.autoencoder
    kept = listed(
        f"{len(transform.features):,} {words(name)}"
        for name, transform in embedding.embedder.transforms.items()
    )
    imputed = f"{prepare.neighbours} nearest neighbours" if prepare.imputation == "knn" else "means"
    yield (
        f"After filtering, {kept} features were imputed from {imputed} and "
        f"{_SCALING[prepare.scaling]}."
    )
    if prepare.remove:
        yield f"The effects of {listed(prepare.remove)} were removed."
    patients, dimensions = embedding.coordinates.shape
    if network.kind in _NETWORKS:
        stopping = f"up to {network.max_epochs}" if network.patience else network.max_epochs
        own = f"{network.network}; " if network.network else ""
        yield (
            f"{counted(patients, 'patient')} were embedded by {_NETWORKS[network.kind]} ({own}widths "
            f"{'-'.join(map(str, network.widths))}, {network.activation}, {network.optimiser} at a "
            f"rate of {network.learning_rate:g}, batches of {network.batch_size}, {stopping} epochs, "
            f"{network.validation_share:.0%} of the patients for validation)."
        )
    elif network.kind == "pca":
        yield f"They were reduced to {counted(dimensions, 'principal component')}."
    if settings.screen.enabled:
        screen = settings.screen
        yield (
            f"Codes were screened against {screen.endpoint.upper()} by univariate Cox regression "
            f"[cox] (p < {screen.p:g}, or a layer's best {screen.top} with p < {screen.top_p:g})."
        )


def _clustering(k: int, settings: TrainSettings) -> Iterator[str]:
    cluster = settings.cluster
    text = f"Patients were clustered by {_ALGORITHMS.get(cluster.algorithm, cluster.algorithm)}"
    if cluster.consensus:
        text += (
            f" in consensus over {cluster.resamples:,} resamples of "
            f"{cluster.resample_share:.0%} [consensus]"
        )
    if settings.k != "auto":
        yield f"{text}, with K fixed at {settings.k}."
    else:
        yield (
            f"{text}. K was chosen from {cluster.min_k} to {cluster.max_k} by "
            f"{_CHOICES[cluster.choose_by]}, which gave {k if k > 1 else 'no subtypes'}."
        )


def _classifiers(settings: TrainSettings) -> str:
    classifier = settings.classifier
    learners = [*(_LEARNERS[name] for name in classifier.learners), *classifier.own_learners]
    source = "codes" if classifier.source == "codes" else "subtype-specific features"
    fusion = f", fused by {_FUSIONS[classifier.fusions[0]]} on {_SCHEMES[classifier.scheme]} probabilities"
    return (
        f"Patients were assigned from each layer's {source} by {listed(learners)}"
        f"{fusion if len(learners) > 1 else ''}, and the calls were scored on "
        f"{classifier.test_share:.0%} of the patients."
    )


def _verdict(verdict: Verdict, settings: TrainSettings) -> Iterator[str]:
    if verdict.structure:
        yield (
            "Structure was tested against null data with the same covariance and marginals, at "
            f"the {settings.verdict.level:.0%} level."
        )
    if verdict.replication:
        yield (
            "Replication is the adjusted Rand index [rand] with "
            f"{counted(settings.verdict.refits, 'refit')} to resampled patients and "
            f"{counted(settings.verdict.seeds, 'refit')} with other seeds."
        )
    for survival in list(verdict.prognosis.endpoints.values())[:1] if verdict.prognosis else ():
        text = "Survival was estimated by the Kaplan-Meier method [kaplan]"
        if survival.p is not None:
            text += " and compared by the log-rank test"
            text += {
                "log-rank": "",
                "permutation": " with a permutation p-value",
                "selection": ", repeating the screen and the clustering in each permutation",
            }[survival.test]
        yield f"{text}."
        if model := survival.adjusted or survival.unadjusted:
            adjusted = f", adjusted for {listed(model.adjusted_for)}" if model.adjusted_for else ""
            yield f"Hazard ratios are from Cox regression [cox]{adjusted}."
    if verdict.confounding and len(verdict.confounding.table):
        yield f"Confounders tested were {listed(verdict.confounding.table['variable'])}."


def _description(found: Description, settings: TrainSettings) -> Iterator[str]:
    describe = settings.describe
    fractions = "Cell fractions were " + (
        "supplied by the user."
        if describe.fractions
        else "estimated by nu-SVR deconvolution [cibersort]."
    )
    for result, sentence in (
        (
            found.markers,
            f"Markers differ from the other patients by at least {describe.marker_effect:g} standard deviations.",
        ),
        (found.mutations, "Mutations were compared by Fisher's exact test."),
        (
            found.copy_number,
            f"Gains and losses were compared by Fisher's exact test at p ≤ {describe.copy_number_p:g}.",
        ),
        (found.estimate, "Stromal and immune scores follow ESTIMATE [estimate]."),
        (found.cell_fractions, fractions),
        (
            found.gsea,
            f"Gene sets were tested by GSEA [gsea] with {describe.permutations:,} random sets.",
        ),
        (found.over_representation, "The markers were tested for over-representation in them."),
    ):
        if not isinstance(result, Unavailable):
            yield sentence
    yield f"The false discovery rate was held at {describe.fdr:.0%} [fdr]."


def _sentences(contents: Contents) -> Iterator[str]:
    settings, discovery = contents.settings, contents.discovery
    version = contents.versions.get("omicsnet", "")
    layers = listed(words(name) for name in contents.cohort.layers)
    yield (
        f"We analysed {layers} data of {counted(len(contents.cohort.patients), 'patient')} with "
        f"{f'omicsnet {version}'.strip()} (seed {settings.seed})."
    )
    if contents.labels_source:
        yield f"The subtypes were taken from {contents.labels_source}."
    if discovery:
        yield from _embedding(discovery.embedding, settings)
        if discovery.clustering and not discovery.embedding.failure:
            yield from _clustering(discovery.clustering.k, settings)
    if contents.assays:
        yield _classifiers(settings)
    if contents.validation:
        yield (
            "They were validated by the concordance of their markers' effects and by the in-group "
            f"proportion [in_group], against {settings.describe.null_cohorts} null cohorts."
        )
    if contents.verdict and contents.labels is not None and contents.labels.nunique() > 1:
        yield from _verdict(contents.verdict, settings)
        if contents.description:
            yield from _description(contents.description, settings)
    if boosters := {name for drivers in contents.drivers.values() for name in drivers.boosters}:
        yield f"Features were ranked by SHAP values [shap] of {listed(sorted(boosters))}."


def method_blocks(contents: Contents) -> Iterator[Block]:
    if contents.settings.stop_after:
        return
    paragraph, references = cite(" ".join(_sentences(contents)))
    yield Text(paragraph)
    if references:
        yield Text("References", "heading")
        yield Items(references, numbered=True)
    if contents.seconds:
        yield Table(
            "seconds",
            "Time by stage",
            pd.DataFrame(contents.seconds.items(), columns=["stage", "seconds"]),
        )
    if contents.versions:
        yield Table(
            "versions",
            "Versions",
            pd.DataFrame(contents.versions.items(), columns=["library", "version"]),
        )
