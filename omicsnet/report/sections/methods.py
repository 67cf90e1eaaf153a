"""A methods paragraph, from the settings and the stages that ran."""

from collections.abc import Iterator

import pandas as pd

from omicsnet.cluster.results import Clustering
from omicsnet.describe.results import Description, Unavailable
from omicsnet.encoders.linear import SharedAxes
from omicsnet.encoders.network import Network
from omicsnet.evaluate.results import Verdict
from omicsnet.prepare.studies import study_of
from omicsnet.report.blocks import Block, Items, Table, Text
from omicsnet.report.citations import cite
from omicsnet.report.contents import Contents
from omicsnet.settings.autoencoder import AutoencoderSettings
from omicsnet.settings.describe import DescribeSettings
from omicsnet.settings.train import TrainSettings
from omicsnet.training.results import Embedding
from omicsnet.wording import counted, endpoint_name, listed, percent, words

_LOGGED = {"counts": "taken as log2(1 + counts per million)", "linear": "taken as log2(1 + x)"}
SCALING = {
    "adaptive": "centred and held within 4 SD, or if binary divided by the root of 1 + the "
    "patient's number of hits",
    "minmax": "scaled to the unit range where they measure expression",
    "patient": "standardised within each patient and layer",
    "normal": "turned into the normal scores of their ranks, or if binary standardised",
}
EMBEDDINGS = {
    "shared": "the codes of a denoising joint autoencoder",
    "masked": "the codes of a denoising joint autoencoder",
    "linear": "the axes of a regularised multiset CCA of the layers' principal components",
    "variational": "the posterior means of a product-of-experts variational autoencoder",
    "contrastive": "the codes of a contrastive encoder",
    "own": "the codes of a custom network",
    "concatenated": "the bottleneck of one autoencoder on all layers [khadirnaikar]",
    "per_layer": "the codes of an autoencoder for each layer [takahashi]",
    "pca": "the principal components of all layers",
    "none": "those features, with no reduction",
}
_LIKELIHOODS = {
    "gaussian": "Gaussian",
    "binomial": "binomial",
    "negative_binomial": "negative binomial",
}
_OPTIMISERS = {"adam": "Adam", "adamw": "AdamW", "sgd": "SGD"}
_ALGORITHMS = {
    "kmeans": "k-means",
    "hierarchical": "hierarchical clustering",
    "gmm": "a Gaussian mixture",
}
_CHOICES = {
    "evidence": "agreement with refits and by gaps between the groups",
    "pac": "the proportion of ambiguous clustering [pac]",
    "silhouette": "the silhouette [silhouette] and the Calinski-Harabasz index [calinski]",
}
LEARNERS = {
    "svm": "a support vector machine",
    "forest": "a random forest",
    "ffnn": "a feed-forward network",
    "logistic": "logistic regression",
}
_FUSIONS = {"linear": "linear weights", "logistic": "logistic regression", "ffnn": "a network"}
_SCHEMES = {"out_of_fold": "out-of-fold", "no_holdout": "in-sample", "holdout": "held-out"}


def patient_sentences(contents: Contents) -> Iterator[str]:
    """Say how the patients were chosen, and how their studies were combined."""
    cohort, settings = contents.cohort, contents.settings
    if len(cohort.attrition) > 1:
        steps = "; ".join(f"{step}, {count:,}" for step, count in cohort.attrition)
        yield f"Patients were selected in these steps: {steps}."
    as_read = contents.labels_source and not (contents.discovery or contents.matching)
    if (study := study_of(cohort, settings.prepare.study)) is not None and not as_read:
        yield (
            f"The {study.nunique()} studies were combined on the features that all had. Each "
            "feature's mean and SD were matched between studies, within groups of a Gaussian "
            "mixture whose proportions could differ between studies."
        )


def _preparation(embedding: Embedding, settings: TrainSettings) -> Iterator[str]:
    prepare, transforms = settings.prepare, embedding.embedder.transforms
    if prepare.follow_up_days:
        shortest, longest = prepare.follow_up_days
        yield f"Discovery was limited to patients followed for {shortest:g} to {longest:g} days."
    kept = listed(f"{len(t.features):,} {words(name)}" for name, t in transforms.items())
    given = " from a given list" if settings.features else ""
    imputed = f"{prepare.neighbours} nearest neighbours" if prepare.imputation == "knn" else "means"
    layers = embedding.cohort.layers
    for scale, step in _LOGGED.items():
        if names := [words(name) for name in transforms if layers[name].scale == scale]:
            yield f"The {listed(names)} values were {step}."
    yield (
        f"Filtering kept {kept} features{given}. Missing values were imputed from {imputed}, and "
        f"values were {SCALING[prepare.scaling]}."
    )
    if embedding.sex_linked:
        linked = counted(len(embedding.sex_linked), "feature")
        yield f"We excluded {linked} of the sex chromosomes or separating the sexes."
    if prepare.remove:
        yield f"The effects of {listed(prepare.remove)} were removed."


def _training(network: AutoencoderSettings, embedding: Embedding) -> str:
    """Describe the settings that the network read."""
    unread = set(network.unread())
    if len(embedding.embedder.parts[-1].encoder.layers) == 1:
        unread.add("hidden_layers")
    epochs = max(len(history.losses) for history in embedding.histories.values())
    extras = {
        "dropout": "dropout {:g}",
        "weight_l2": "L2 {:g}",
        "activity_l1": "L1 {:g}",
        "hidden_layers": "{:.0%} of layers hidden",
        "hidden_inputs": "{:.0%} of inputs hidden",
        "kl_weight": "KL weight {:g}",
        "temperature": "temperature {:g}",
    }
    values = {} if network.network else vars(network)
    size, rate = network.ensemble_size, "a peak rate" if network.any_layers else "a rate"
    parts = [
        f"an ensemble of {size}" if size > 1 else "",
        network.network or f"widths {'-'.join(map(str, network.widths))}",
        network.activation if values and "activation" not in unread else "",
        *(
            text.format(values[n])
            for n, text in extras.items()
            if values.get(n) and n not in unread
        ),
        "started from an earlier run's weights" if network.start_from else "",
        f"{_OPTIMISERS[network.optimiser]} at {rate} of {network.learning_rate:g}",
        f"batches of {network.batch_size}",
        counted(epochs, "epoch"),
        "early stopping" if network.patience else "",
        f"{percent(network.validation_share)} of the patients for validation",
    ]
    return ", ".join(filter(None, parts))


def _reading(embedding: Embedding) -> Iterator[str]:
    """Say how a joint network read and scored each layer."""
    embedder = embedding.embedder
    if idle := embedder.idle_layers:
        yield f"The {listed(map(words, idle))} data held only noise, and were not used."
    if embedder.scope != "any" or not isinstance(network := embedder.parts[-1].encoder, Network):
        return
    ways: dict[str, list[str]] = {}
    for name, reader in network.readers.items():
        reduced = reader.width < len(reader.features)
        inputs = f"{reader.width} principal components" if reduced else "features"
        way = f"{inputs} ({_LIKELIHOODS[reader.likelihood]} likelihood)"
        ways.setdefault(way, []).append(words(name))
    yield f"The network read {'; '.join(f'{listed(v)} as {way}' for way, v in ways.items())}."
    if embedding.damped:
        yield f"Splits seen only in {listed(map(words, embedding.damped), 'or')} were damped first."


def _embedding(embedding: Embedding, settings: TrainSettings) -> Iterator[str]:
    network, screen = settings.autoencoder, settings.screen
    patients, dimensions = embedding.coordinates.shape
    kind = "own" if network.network and network.kind == "shared" else network.encoder
    text = f"We represented {counted(patients, 'patient')} by {EMBEDDINGS[kind]}"
    first = embedding.embedder.parts[0].encoder
    if isinstance(first, SharedAxes) and any(own.nonlinear for own in first.axes.values()):
        text += ", refined by a joint autoencoder"
    if embedding.histories and kind != "linear":
        text += f" ({_training(network, embedding)})"
    if (share := embedding.network_share or 1) < 1:
        text += f", with {share:.0%} of the variance, beside {EMBEDDINGS['linear']}"
    yield f"{text}."
    yield from _reading(embedding)
    if embedding.screen is not None:
        yield (
            f"Codes were screened against {endpoint_name(screen.endpoint).lower()} by univariate "
            f"Cox regression [cox] (p < {screen.p:g}, or a layer's best {screen.top} with "
            f"p < {screen.top_p:g}), and {embedding.screen['selected'].sum()} passed."
        )
    elif network.kind != "none":
        yield f"The embedding had {counted(dimensions, 'dimension')}."


def _clustering(clustering: Clustering, settings: TrainSettings) -> Iterator[str]:
    cluster, tried = settings.cluster, clustering.scores.index
    if tried.empty:
        yield "No clustering was run, and there are no subtypes."
        return
    text = f"Patients were clustered by {_ALGORITHMS.get(cluster.algorithm, cluster.algorithm)}"
    if cluster.consensus:
        text += f" in consensus [consensus] over {cluster.resamples:,} resamples"
        text += f" of {percent(cluster.resample_share)}"
        network, spans = settings.autoencoder, []
        if network.encoder in ("shared", "linear") and cluster.refits:
            spans.append(f"{counted(cluster.refits, 'refit')} of the linear axes")
        if network.ensemble_size > 1 and "members" not in network.unread():
            spans.append("the members of the ensemble")
        text += f", spread over {listed(spans)}" if spans else ""
    if settings.k != "auto":
        yield f"{text}, with K fixed at {settings.k}."
        return
    found = clustering.k if clustering.k > 1 else "no subtypes"
    rule = _CHOICES[cluster.choose_by]
    yield f"{text}. Choosing K from {tried.min()} to {tried.max()} by {rule} gave {found}."
    if clustering.skipped:
        yield f"K = {listed(clustering.skipped)} was passed over."


def _classifiers(settings: TrainSettings) -> str:
    classifier = settings.classifier
    learners = [*(LEARNERS[name] for name in classifier.learners), *classifier.own_learners]
    source = "codes" if classifier.source == "codes" else "subtype-specific features"
    source = "the bottleneck" if classifier.inputs == ["bottleneck"] else f"the layers' {source}"
    text = f"Patients were assigned from {source} by {listed(learners)}"
    if len(learners) > 1:
        text += f", fused by {_FUSIONS[classifier.fusions[0]]}"
        text += f" on {_SCHEMES[classifier.scheme]} probabilities"
    splits = f" in each of {classifier.test_splits} splits" if classifier.test_splits > 1 else ""
    share = percent(classifier.test_share)
    return f"{text}. The calls were scored on {share} of the patients{splits}."


def _verdict(verdict: Verdict, settings: TrainSettings) -> Iterator[str]:
    if verdict.structure:
        yield (
            "Gaps between subtypes were tested on the axes that the layers share, against null "
            "data with the same covariance and marginals, at "
            f"the {percent(settings.verdict.level)} level."
        )
    if verdict.replication:
        kinds = {
            "to resampled patients": settings.verdict.refits,
            "with other seeds": settings.verdict.seeds,
        }
        refits = listed(f"{counted(n, 'refit')} {kind}" for kind, n in kinds.items() if n)
        yield f"Replication is the adjusted Rand index [rand] with {refits}."
    if verdict.recurrence:
        yield (
            "Each study was left out in turn, and the subtypes rediscovered in the others were "
            "tested in it by the concordance of their markers' effects."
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
        if survival.by_study is not None:
            yield "Log-rank tests and Cox models were stratified by study."
        if model := survival.adjusted or survival.unadjusted:
            adjusted = f", adjusted for {listed(model.adjusted_for)}" if model.adjusted_for else ""
            yield f"Hazard ratios are from Cox regression [cox]{adjusted}."
    if verdict.confounding and len(verdict.confounding.table):
        yield f"Confounders tested were {listed(verdict.confounding.table['variable'])}."


def _description(found: Description, settings: DescribeSettings) -> Iterator[str]:
    effect, level = settings.marker_effect, settings.copy_number_p
    fractions = "computed elsewhere" if settings.fractions else "estimated by nu-SVR [cibersort]"
    for result, sentence in (
        (found.markers, f"Markers differ from the rest by {effect:g} standard deviations or more."),
        (found.mutations, "Mutations were compared by Fisher's exact test."),
        (found.copy_number, f"Gains and losses were compared by Fisher's test at p ≤ {level:g}."),
        (found.estimate, "Stromal and immune scores follow ESTIMATE [estimate]."),
        (found.cell_fractions, f"Cell fractions were {fractions}."),
        (found.gsea, f"GSEA [gsea] used {settings.permutations:,} random sets."),
        (found.over_representation, "Over-representation used the hypergeometric test."),
        (found.pathway_scores, "Each patient's pathway scores are from single-sample GSEA."),
    ):
        if not isinstance(result, Unavailable):
            yield sentence
    yield f"The false discovery rate was held at {percent(settings.fdr)} [fdr]."


def _sentences(contents: Contents) -> Iterator[str]:
    settings, discovery = contents.settings, contents.discovery
    version = contents.versions.get("omicsnet", "")
    layers = listed(words(name) for name in contents.cohort.layers)
    yield (
        f"We analysed {layers} data of {counted(len(contents.cohort.patients), 'patient')} with "
        f"{f'omicsnet {version}'.strip()} (seed {settings.seed})."
    )
    yield from patient_sentences(contents)
    if contents.labels_source:
        yield f"The subtypes were taken from {contents.labels_source}."
    if contents.matching:
        yield contents.matching
    if discovery:
        yield from _preparation(discovery.embedding, settings)
        yield from _embedding(discovery.embedding, settings)
        if discovery.clustering:
            yield from _clustering(discovery.clustering, settings)
    if contents.assays and len(contents.assays.scores):
        yield _classifiers(settings)
    if contents.validation:
        yield (
            "The subtypes were tested by the concordance of their markers and by the in-group "
            f"proportion [in_group], against {settings.describe.null_cohorts} null cohorts."
        )
    if contents.verdict and contents.labels is not None and contents.labels.nunique() > 1:
        yield from _verdict(contents.verdict, settings)
        if contents.description:
            yield from _description(contents.description, settings.describe)
    if boosters := {name for drivers in contents.drivers.values() for name in drivers.boosters}:
        yield f"Features were ranked by SHAP values [shap] of {listed(sorted(boosters))}."


def method_blocks(contents: Contents, sentences: Iterator[str] | None = None) -> Iterator[Block]:
    """Yield the paragraph, by default that of subtypes, with references, timings and versions."""
    if contents.settings.stop_after:
        return
    paragraph, references = cite(" ".join(sentences or _sentences(contents)))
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
