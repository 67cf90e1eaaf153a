"""The Methods of finding subtypes: preprocessing, integration, clustering and classification."""

from collections.abc import Iterable, Iterator, Mapping

from omicsnet.cluster.consensus import capped_draw
from omicsnet.cluster.results import REPLICATES, Clustering
from omicsnet.cohort.data import EXPRESSION_KINDS, Layer
from omicsnet.encoders.linear import SharedAxes
from omicsnet.encoders.network import Network
from omicsnet.evaluate.sentences import in_years
from omicsnet.heads.metrics import AssayTable
from omicsnet.report.contents import Contents
from omicsnet.settings.autoencoder import AutoencoderSettings
from omicsnet.settings.classifier import ClassifierSettings
from omicsnet.settings.prepare import PrepareSettings
from omicsnet.settings.train import TrainSettings
from omicsnet.training.results import Embedding
from omicsnet.wording import counted, endpoint_name, listed, percent, words

_LOGGED = {"counts": "log2(counts per million + 1)", "linear": "log2(x + 1)"}
# By scaling: what is done to continuous features, and to binary ones.
_SCALING = {
    "adaptive": (
        "winsorised at 4 standard deviations and centred",
        "divided by the square root of one plus the patient's number of alterations, and centred",
    ),
    "minmax": ("centred, and those of expression divided by their range", "centred"),
    "patient": ("standardised within each patient and layer, and then centred", "centred"),
    "normal": ("transformed to rank-based normal scores", "standardised"),
}
# By a phrase of the note that preprocessing leaves where it had the annotation for the step.
_ANNOTATED = {
    "are protein-coding genes": "Only protein-coding mRNAs were considered.",
    "are clear of X, Y": "Methylation probes on the sex chromosomes or at SNPs, and cross-reactive "
    "probes, were removed.",
    "are promoter island probes": "Methylation was averaged by gene, over CpG island probes within "
    "1,500 bp upstream of the transcription start site.",
}
_CCA = "regularised multiset canonical correlation analysis (CCA) [cca]"
ENCODERS = {
    "shared": "a denoising multimodal autoencoder",
    "masked": "a denoising multimodal autoencoder",
    "linear": _CCA,
    "variational": "a product-of-experts variational autoencoder",
    "contrastive": "a contrastive encoder with the InfoNCE loss",
    "own": "a custom neural network",
    "concatenated": "one autoencoder on the concatenated layers [khadirnaikar]",
    "per_layer": "a separate autoencoder for each layer [takahashi]",
    "pca": "principal component analysis of the standardised, concatenated features",
    "none": "concatenating their features, with no reduction of dimension",
}
_LIKELIHOODS = {
    "gaussian": "Gaussian",
    "binomial": "binomial",
    "negative_binomial": "negative binomial",
}
_OPTIMISERS = {"adam": "Adam", "adamw": "AdamW", "sgd": "stochastic gradient descent"}
_ACTIVATIONS = {"relu": "ReLU", "leaky_relu": "leaky ReLU", "elu": "ELU", "gelu": "GELU"}
_REGULARISERS = {
    "dropout": "dropout of {:g}",
    "weight_l2": "an L2 weight penalty of {:g}",
    "activity_l1": "an L1 activity penalty of {:g}",
    "hidden_layers": "random masking of {:.0%} of omics layers",
    "hidden_inputs": "random masking of {:.0%} of inputs",
    "kl_weight": "a Kullback-Leibler weight of {:g}",
    "temperature": "a temperature of {:g}",
}
_ALGORITHMS = {
    "kmeans": "k-means",
    "hierarchical": "hierarchical clustering",
    "gmm": "a Gaussian mixture model",
}
_VIEWS = {
    "directions": "The reported clusters used unit-length coordinates (cosine distance), after "
    "which patients were reassigned to the nearest centroid in the original coordinates.",
    "plain": "The reported clusters used the original coordinates.",
    "equalised": "The reported clusters used the equal-variance coordinates.",
}
_CHOICES = {
    "evidence": "as the largest whose partition was reproducible (mean adjusted Rand index [rand] "
    f"of at least {REPLICATES} over 10 subsamples) and had a significant density gap between "
    "every pair of clusters, preferring gaps with no technical explanation. Failing that, we took "
    "the most reproducible K whose clusters were tighter than those of unimodal null data",
    "pac": "by the lowest proportion of ambiguous clustering [pac]",
    "silhouette": "by the best summed rank on the silhouette width [silhouette] and the "
    "Calinski-Harabasz index [calinski]",
}
_LEARNERS = {
    "svm": "a support vector machine",
    "forest": "a random forest",
    "ffnn": "a feed-forward neural network",
    "logistic": "logistic regression",
}
_FUSIONS = {
    "linear": "a weighted average",
    "logistic": "logistic regression",
    "ffnn": "a neural network",
}
_SCHEMES = {"out_of_fold": "out-of-fold", "no_holdout": "in-sample", "holdout": "held-out"}


def feature_sentences(layers: Mapping[str, Layer], settings: TrainSettings) -> Iterator[str]:
    """Say how the features of these layers were logged, filtered, imputed and scaled."""
    prepare = settings.prepare
    for scale, form in _LOGGED.items():
        if names := [words(name) for name, layer in layers.items() if layer.scale == scale]:
            yield f"The {listed(names)} values were transformed to {form}."
    if settings.features:
        yield "Features were restricted to a prespecified list."
    yield from _filters(layers.values(), prepare)
    binary = [layer.scale == "binary" for layer in layers.values()]
    source = f"from the {prepare.neighbours} nearest neighbours"
    yield f"Missing values were imputed {source if prepare.imputation == 'knn' else 'at the mean'}."
    if not all(binary):
        yield f"Continuous features were {_SCALING[prepare.scaling][0]}."
    if any(binary):
        yield f"Binary features were {_SCALING[prepare.scaling][1]}."
    generic = [words(name) for name, layer in layers.items() if layer.kind == "generic"]
    if generic and prepare.scaling != "normal":
        yield f"The {listed(generic)} features were also scaled to unit variance."
    if prepare.remove:
        yield f"We regressed {listed(map(words, prepare.remove))} out of every feature."


def _filters(layers: Iterable[Layer], prepare: PrepareSettings) -> Iterator[str]:
    kinds, scales = zip(*((layer.kind, layer.scale) for layer in layers), strict=True)
    by_kind = prepare.scaling in ("adaptive", "normal")
    dropped = []
    if set(kinds) & set(EXPRESSION_KINDS):
        share = prepare.max_zero_share
        where = f"over {percent(share)} of patients" if share else "any patient"
        dropped.append(f"expression features undetected in {where}")
    if "binary" in scales and by_kind:
        rare = " or under 2% of patients" * (prepare.scaling == "adaptive")
        dropped.append(f"binary features altered in fewer than three patients{rare}")
    yield (
        "We removed features that were constant or missing in over "
        f"{percent(prepare.max_missing_share)} of patients"
        f"{f', as well as {listed(dropped)}' * bool(dropped)}."
    )
    if prepare.top_features:
        spread = " (for copy number, at random)" * ("cnv" in kinds and by_kind)
        yield f"Up to {prepare.top_features:,} features were kept per layer, by variance{spread}."


def preprocessing(embedding: Embedding, settings: TrainSettings) -> Iterator[str]:
    """Say who was embedded, and on which features."""
    prepare, transforms = settings.prepare, embedding.embedder.transforms
    rules = (
        []
        if settings.autoencoder.any_layers
        else [f"data for {listed(map(words, embedding.cohort.layers))}"]
    )
    if prepare.follow_up_days:
        shortest, longest = (d and _duration(d) for d in prepare.follow_up_days)
        endpoint = endpoint_name(settings.screen.endpoint).lower()
        rules.append(f"{shortest} to {longest} of follow-up for {endpoint}")
    if rules:
        count = counted(len(embedding.coordinates), "patient")
        yield f"Discovery used the {count} who had {', and '.join(rules)}."
    notes = " ".join(embedding.notes)
    yield from (text for phrase, text in _ANNOTATED.items() if phrase in notes)
    if embedding.sex_linked:
        linked = counted(len(embedding.sex_linked), "feature")
        yield f"We excluded {linked} located on the sex chromosomes or separating the sexes."
    yield from feature_sentences(embedding.cohort.layers, settings)
    kept = (f"{len(set(t.genes or t.features)):,} {words(name)}" for name, t in transforms.items())
    yield f"This left {listed(kept)} features."


def _duration(days: float) -> str:
    return f"{days:g} day{'s' * (days != 1)}" if days < 30 else in_years(days)


def training_sentence(network: AutoencoderSettings, epochs: str, *, layers: int) -> str:
    """Describe the settings that the network read."""
    unread = {*network.unread(), *(["hidden_layers"] if layers == 1 else [])}
    values = {
        n: v for n, v in vars(network).items() if v and n not in unread and not network.network
    }
    design = [f"encoder layers of {listed(network.widths)} units"] if values else []
    if "activation" in values:
        design.append(f"{_ACTIVATIONS.get(network.activation, network.activation)} activations")
    design += [text.format(values[name]) for name, text in _REGULARISERS.items() if name in values]
    size, rate = network.ensemble_size, "peak " * network.any_layers
    text = f"We trained an ensemble of {size} networks" if size > 1 else "Each network was trained"
    text += f" with {listed(design)}," * bool(design)
    text += " starting from the weights of an earlier model," * bool(network.start_from)
    stopping = "early stopping" if network.patience else "validation"
    return (
        f"{text} for {epochs} ({_OPTIMISERS[network.optimiser]}, {rate}learning rate "
        f"{network.learning_rate:g}, batch size {network.batch_size}), holding out "
        f"{percent(network.validation_share)} of the patients for {stopping}."
    )


def _reading(embedding: Embedding) -> Iterator[str]:
    """Say how a joint network read and scored each layer."""
    embedder = embedding.embedder
    if embedder.scope != "any" or not isinstance(network := embedder.parts[-1].encoder, Network):
        return
    ways: dict[str, list[str]] = {}
    for name, reader in network.readers.items():
        reduced = reader.width < len(reader.features)
        inputs = f"{reader.width} principal components" if reduced else "individual features"
        way = f"{inputs} ({_LIKELIHOODS[reader.likelihood]} likelihood)"
        ways.setdefault(way, []).append(words(name))
    inputs = "; ".join(f"{listed(names)} as {way}" for way, names in ways.items())
    yield f"The networks read {inputs}."
    if embedding.damped:
        yield (
            f"Directions that split the patients in {listed(map(words, embedding.damped), 'or')} "
            "alone were first shrunk, as probable batch effects."
        )


def integration(embedding: Embedding, settings: TrainSettings) -> Iterator[str]:
    """Say how the layers became the coordinates that were clustered."""
    network, screen, embedder = settings.autoencoder, settings.screen, embedding.embedder
    patients, dimensions = embedding.coordinates.shape
    kind = "own" if network.network else network.encoder
    share = embedding.network_share or 1
    layers = listed(words(n) for n in embedding.cohort.layers if n not in embedder.idle_layers)
    yield f"We embedded the {layers} data by {f'{_CCA} and ' * (share < 1)}{ENCODERS[kind]}."
    if kind == "linear" or share < 1:
        yield (
            f"The CCA took those of each layer's first {network.components} principal components "
            f"that exceeded the Marchenko-Pastur noise threshold, and gave up to {network.axes} "
            f"axes; it was regularised by adding the variance of each layer's component "
            f"{network.flatten} (or an earlier one, in a small cohort) to that of every component. "
            "A patient's missing layers were predicted from those measured."
        )
    if idle := embedder.idle_layers:
        yield f"The {listed(map(words, idle))} data did not exceed noise, and were not used."
    first = embedder.parts[0].encoder
    if isinstance(first, SharedAxes) and any(own.nonlinear for own in first.axes.values()):
        yield "The axes were refined by a joint autoencoder."
    if embedding.histories and kind != "linear":
        epochs = [len(history.losses) for history in embedding.histories.values()]
        longest = f"{'up to ' * (len(set(epochs)) > 1)}{counted(max(epochs), 'epoch')}"
        yield training_sentence(network, longest, layers=len(embedder.parts[-1].encoder.layers))
        yield from _reading(embedding)
    if share < 1:
        yield (
            f"The CCA axes and the autoencoder's latent features were weighted to {1 - share:.0%} "
            f"and {share:.0%} of the total variance, and reduced together by principal component "
            "analysis (by default, the autoencoder's weight grows with the size of the cohort)."
        )
    if embedding.screen is not None:
        yield (
            f"Each of the {len(embedding.screen):,} latent features was tested against "
            f"{endpoint_name(screen.endpoint).lower()} by univariate Cox regression [cox] (score "
            f"test). We kept the {embedding.screen['selected'].sum()} that had p < {screen.p:g} or "
            f"were among their layer's best {screen.top} with p < {screen.top_p:g}."
        )
    elif network.kind != "none":
        yield f"This placed {counted(patients, 'patient')} in {counted(dimensions, 'dimension')}."
    if network.any_layers and (left := len(embedding.cohort.patients) - patients):
        yield f"Another {left:,} had too few layers to be placed reliably."


def clustering(found: Clustering, settings: TrainSettings) -> Iterator[str]:
    """Say how the patients were clustered, and how K was chosen."""
    cluster, network, tried = settings.cluster, settings.autoencoder, found.scores.index
    if tried.empty:
        yield "No clustering was run, and there are no subtypes."
        return
    algorithm = _ALGORITHMS.get(cluster.algorithm, cluster.algorithm.rpartition(".")[2])
    if cluster.consensus:
        spans = []
        if network.encoder in ("shared", "linear") and cluster.refits:
            spans.append(f"{counted(min(cluster.refits, cluster.resamples), 'refit')} of the CCA")
        if network.ensemble_size > 1 and "members" not in network.unread():
            spans.append("the networks of the ensemble")
        size, limit = int(cluster.resample_share * len(found.labels)), cluster.max_draw
        most = None if "max_draw" in cluster.unread() else capped_draw(size, tried.max(), limit)
        drawn = f"{percent(cluster.resample_share)} of the patients"
        if most is not None:
            drawn = f"{most:,} patients (all others joined the nearest centroid)"
        yield (
            f"We applied consensus clustering [consensus] with {algorithm} to "
            f"{cluster.resamples:,} subsamples of {drawn}"
            f"{f', spread over {listed(spans)}' * bool(spans)}. The final partition came from "
            "kernel k-means on the consensus matrix."
        )
    else:
        yield f"Patients were clustered by {algorithm}."
    if cluster.consensus and cluster.adaptive:
        yield (
            "For each number of clusters, we also ran k-means 50 times on the original, the "
            "unit-length and the equal-variance coordinates. Where one of these scalings "
            "reproducibly gave density gaps between all clusters, the consensus used that scaling; "
            "should the consensus partition then lack those gaps, the k-means partition was kept."
        )
        yield from [_VIEWS[found.view]] if found.view else ()
    if settings.k != "auto":
        yield f"The number of clusters was fixed at {settings.k}."
        return
    rule = _CHOICES[cluster.choose_by]
    yield f"The number of clusters, K, was chosen from {tried.min()} to {tried.max()} {rule}."
    if cluster.choose_by == "evidence":
        yield f"Every cluster had to hold {percent(cluster.min_share)} of the patients."
    if found.skipped:
        column = cluster.skip_if_repeats
        causes = [f"reproduced {words(column)}"] if column else []
        causes += ["could be explained by an artefact"] * (cluster.choose_by == "evidence")
        yield f"We passed over K = {listed(found.skipped)}, which {listed(causes, 'or')}."
    yield (
        f"This gave K = {found.k}." if found.k > 1 else "No K qualified, so there are no subtypes."
    )


def learners(classifier: ClassifierSettings) -> list[str]:
    """Name the base learners."""
    own = (each.estimator.rpartition(".")[2] for each in classifier.own_learners.values())
    return [*(_LEARNERS[name] for name in classifier.learners), *own]


def classification(contents: Contents, assays: AssayTable) -> Iterator[str]:
    """Say how the classifiers were trained and tested."""
    own, sources = contents.settings.classifier, set(assays.scores["source"])
    inputs = {"codes": "the latent features", "features": "subtype-associated features"}
    yield (
        f"To assign further patients, we trained {listed(learners(own))} on "
        f"{listed((text for name, text in inputs.items() if name in sources), 'or')}."
    )
    if "features" in sources:
        rule = own.selection
        yield (
            f"Between {rule.min_features} and {rule.max_features} features per layer were selected "
            "within each training fold, by ANOVA and Tukey's test or, for methylation, the "
            f"moderated t-test (false discovery rate {percent(rule.level)})."
        )
    if len(learners(own)) > 1:
        folds = f" ({own.folds} folds)" * (own.scheme == "out_of_fold")
        yield (
            f"The classifiers were combined by {_FUSIONS[own.fusions[0]]} fitted to their "
            f"{_SCHEMES[own.scheme]} probabilities{folds}."
        )
    splits = f" in each of {own.test_splits} random splits" * (own.test_splits > 1)
    yield (
        "Probabilities were calibrated by temperature scaling. Agreement with the clusters was "
        f"measured in {percent(own.test_share)} of the patients{splits}, who were held out from "
        "the classifiers but not from the clustering."
    )
    if contents.assigned is not None and len(contents.assigned):
        yield f"The classifier assigned {counted(len(contents.assigned), 'unclustered patient')}."
    if contents.panels:
        panel = contents.settings.panel
        yield (
            f"For each layer, panels of {listed(panel.sizes, 'or')} features were chosen by "
            f"forward selection and scored by logistic regression in {panel.folds}-fold "
            f"cross-validation; we kept the smallest within {panel.tolerance:g} of the best "
            "balanced accuracy."
        )
