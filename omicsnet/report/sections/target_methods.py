"""The methods paragraph of a run with a target."""

from collections.abc import Iterator

from omicsnet.evaluate.target_results import Assessment
from omicsnet.report.blocks import Block
from omicsnet.report.contents import Contents
from omicsnet.report.sections.methods import (
    EMBEDDINGS,
    LEARNERS,
    SCALING,
    method_blocks,
    patient_sentences,
)
from omicsnet.settings.train import TrainSettings
from omicsnet.wording import listed

_RIDGES = {"classes": "logistic regression", "risk": "Cox model [cox]", "numbers": "regression"}
_SCORES = {
    "classes": "the balanced accuracy",
    "risk": "Harrell's concordance, averaged over the folds; the AUC and the Brier score were "
    "weighted by the inverse of the Kaplan-Meier estimate [kaplan] of censoring",
    "numbers": "Pearson's correlation, averaged over the folds and the measurements",
}


def _training(found: Assessment, settings: TrainSettings) -> Iterator[str]:
    kind, head = found.target.kind, settings.head
    yield (
        f"In each training set, features were filtered and {SCALING[settings.prepare.scaling]}. "
        f"An encoder gave {EMBEDDINGS[settings.autoencoder.encoder]}, from which absent layers "
        f"were predicted. A ridge {_RIDGES[kind]} read all features and the codes, with a penalty "
        "for each layer chosen by approximate marginal likelihood. A sparse one penalised each "
        "feature by its score test."
    )
    if found.covariates:
        yield f"They took {listed(found.covariates)} unpenalised."
    inputs = f"up to {head.components} principal components of the features, weighted by relevance"
    if kind == "classes":
        own = settings.classifier
        learners = listed([*(LEARNERS[name] for name in own.learners), *own.own_learners])
        yield (
            f"They were fused, in {own.folds} inner folds, with {learners} on {inputs}, and "
            "calibrated by temperature scaling. Patients were weighted by their class's size to "
            f"the power of -{head.balance:g}."
        )
    elif head.network:
        yield (
            f"They were stacked, in {head.folds} inner folds, with a network of {head.width} "
            f"hidden units and the same loss, on {inputs}."
        )


def _sentences(contents: Contents, found: Assessment) -> Iterator[str]:
    version = contents.versions.get("omicsnet", "")
    if found.explanation is None:
        yield f"The saved model of {contents.labels_source} was applied with omicsnet {version}."
        yield from [contents.matching] if contents.matching else ()
    else:
        yield f"A model of {found.target.title} was trained with omicsnet {version}."
        yield from patient_sentences(contents)
        yield from _training(found, contents.settings.for_target())
    yield (
        f"The score, in the patients {found.scheme}, was {_SCORES[found.target.kind]}. Intervals "
        "of scores and of paired differences are from the infinitesimal jackknife, whose variance "
        "is doubled in cross-validation."
    )


def target_method_blocks(contents: Contents, found: Assessment) -> Iterator[Block]:
    """Yield the paragraph, its references, the timings and the versions."""
    return method_blocks(contents, _sentences(contents, found))
