"""The Methods of a run with a target."""

from collections.abc import Iterator

from omicsnet.evaluate.target_results import Assessment
from omicsnet.prepare.target import Target
from omicsnet.report.blocks import Block
from omicsnet.report.contents import Contents
from omicsnet.report.sections.discovery_methods import (
    ENCODERS,
    feature_sentences,
    learners,
    training_sentence,
)
from omicsnet.report.sections.methods import (
    Paragraphs,
    data_sentences,
    matching_sentences,
    method_blocks,
)
from omicsnet.settings.train import TrainSettings
from omicsnet.wording import counted, listed, words

_RIDGES = {
    "classes": "multinomial logistic regression",
    "risk": "Cox regression [cox]",
    "numbers": "linear regression",
}
_SCORES = {
    "classes": "balanced accuracy",
    "risk": "Harrell's C-index [harrell]",
    "numbers": "Pearson's correlation",
}
_RIVALS = {
    "chance": "chance",
    "plain": "ridge regression on all features with a single penalty",
    "layer": "ridge regression on the single layer that did best in the test patients",
}


def _subject(target: Target) -> str:
    if target.kind != "classes":
        return words(target.title)
    classes = f"{target.values['subtype'].nunique()} classes"
    return (
        f"{words(target.title)} ({classes})" if target.columns else f"{classes} defined beforehand"
    )


def _model(found: Assessment, settings: TrainSettings, layers: int) -> Iterator[str]:
    kind, head, network = found.target.kind, settings.head, settings.autoencoder
    yield (
        f"We trained a model to predict {_subject(found.target)} in "
        f"{counted(len(found.target.patients), 'patient')}. Latent features were obtained by "
        f"{ENCODERS[network.encoder]}, and used to impute a patient's missing layers."
    )
    if network.encoder != "linear":
        limit = network.max_epochs
        epochs = (
            f"up to {limit} epochs" if limit else "up to 15 epochs or about 150 steps, if longer"
        )
        yield training_sentence(network, epochs, layers=layers)
    chosen = "the ratios of the penalties" if kind == "risk" else "the penalties"
    yield (
        f"Ridge-penalised {_RIDGES[kind]} was fitted to all measured and latent features, with a "
        f"separate penalty for each layer; {chosen} were chosen by approximate marginal "
        "likelihood. A second, sparse model gave each feature a penalty that decreased with its "
        "univariate score statistic."
    )
    if found.covariates:
        yield f"Both included {listed(map(words, found.covariates))} without a penalty."
    inputs = (
        f"up to {head.components} principal components of the features, weighted by their "
        "association with the outcome"
    )
    if kind == "classes":
        own = settings.classifier
        yield (
            f"The two were stacked, in {own.folds} inner folds, with {listed(learners(own))} "
            f"trained on {inputs}. Probabilities were calibrated by temperature scaling."
        )
        if head.balance:
            yield f"Patients were weighted by their class's size to the power of -{head.balance:g}."
    else:
        third = f", with a neural network of {head.width} hidden units trained on {inputs}"
        yield f"The two were stacked in {head.folds} inner folds{third * head.network}."


def _testing(found: Assessment, settings: TrainSettings) -> Iterator[str]:
    kind, patients = found.target.kind, counted(int(found.score["patients"]), "patient")
    folds = len(found.by_fold) if found.explanation and "folds" in found.scheme else 0
    if folds:
        given = settings.folds is not None and not settings.folds.isdecimal()
        yield (
            f"Performance was estimated by nested {folds}-fold cross-validation in {patients}"
            f"{', with prespecified folds' * given}: every step, from preprocessing onwards, was "
            "refitted without the test fold. The final model was fitted to all patients."
        )
    elif found.explanation:
        yield f"Performance was estimated in a prespecified test set of {patients}."
    else:
        yield f"Performance was estimated in the {patients} with both a prediction and the outcome."
    means = ["the folds"] * bool(folds and kind != "classes")
    means += ["the outcomes"] * (len(found.target.names) > 1)
    averaged = f", averaged over {listed(means)}" * bool(means)
    rivals = (_RIVALS.get(each.topic, each.rival) for each in found.comparisons)
    yield (
        f"The primary measure was {_SCORES[kind]}{averaged}. "
        f"The model was compared in the same patients with {listed(rivals)}. The 95% confidence "
        "intervals of scores and paired differences came from the infinitesimal jackknife"
        f"{', with the variance doubled to allow for dependence between folds' * bool(folds)}."
    )
    if found.covariates:
        yield "The comparison with chance used ridge regression on the omics data alone."
    if kind == "risk":
        yield (
            "Risk groups were defined by the tertiles of the training patients' out-of-fold risk "
            "scores. The time-dependent AUC and Brier score were weighted by the inverse "
            "probability of censoring, estimated by the Kaplan-Meier method [kaplan]."
        )
    if found.explanation:
        yield (
            f"Panels of {listed(settings.panel.sizes, 'or')} features were chosen by forward "
            "selection in each training set, and scored by ridge regression."
        )


def target_method_blocks(contents: Contents, found: Assessment) -> Iterator[Block]:
    """Yield the paragraphs, their references, the timings and the versions."""
    settings = contents.settings.for_target()
    paragraphs: Paragraphs = {"Data": data_sentences(contents)}
    if found.explanation is None:
        applied = f"A model of {_subject(found.target)}, trained earlier, was applied unchanged."
        paragraphs["Model"] = [applied, *matching_sentences(contents.matching)]
    else:
        layers = contents.cohort.select(settings.layers).layers
        used = [f"The model used the {listed(map(words, layers))} data."] * bool(settings.layers)
        paragraphs["Preprocessing"] = [*used, *feature_sentences(layers, settings)]
        paragraphs["Model"] = _model(found, settings, len(layers))
    return method_blocks(contents, paragraphs | {"Evaluation": _testing(found, settings)})
