"""Which inputs get a classifier."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

from omicsnet.cohort.data import Cohort
from omicsnet.errors import InputError
from omicsnet.heads.metrics import FINAL
from omicsnet.heads.own import check_learner
from omicsnet.model.embedder import Embedder
from omicsnet.settings.classifier import ClassifierSettings
from omicsnet.settings.train import TrainSettings

BOTTLENECK = "bottleneck"


@dataclass(frozen=True)
class Input:
    name: str
    layers: tuple[str, ...]
    source: Literal["features", "codes"]


def check_classifier(cohort: Cohort, settings: TrainSettings) -> None:
    """Refuse classifier settings that cannot work, before anything is trained."""
    _requested(settings.classifier, list(cohort.select(settings.layers).layers))
    for name, learner in settings.classifier.own_learners.items():
        if name in (FINAL, *settings.classifier.learners) or name.startswith("fusion_"):
            raise InputError(f"classifier.own_learners.{name} takes a name in use. Rename it.")
        check_learner(name, learner)


def choose_inputs(
    settings: ClassifierSettings, layers: Sequence[str], embedder: Embedder
) -> list[Input]:
    """Use codes where the settings ask and the embedding has them, and features otherwise."""
    coded = tuple(name for name in layers if name in embedder.transforms)
    inputs = []
    for name, wanted in _requested(settings, layers).items():
        if name == BOTTLENECK:
            inputs.append(Input(name, coded, "codes"))
        elif settings.source == "codes" and _has_codes(wanted, coded, embedder):
            inputs.append(Input(name, wanted, "codes"))
        else:
            inputs.append(Input(name, wanted, "features"))
    if settings.inputs is None and settings.source == "codes" and coded != tuple(layers):
        # All that was clustered is worth more than features of every layer.
        inputs[-1] = Input("+".join(coded), coded, "codes")
    if settings.inputs is None and not any(
        i.layers == coded and i.source == "codes" for i in inputs
    ):
        inputs.append(Input(BOTTLENECK, coded, "codes"))
    return list({each.name: each for each in inputs}.values())


def _has_codes(wanted: Collection[str], coded: Collection[str], embedder: Embedder) -> bool:
    if embedder.scope == "all":
        return set(wanted) == set(coded)
    return set(wanted) <= set(coded)


def _requested(settings: ClassifierSettings, layers: Sequence[str]) -> dict[str, tuple[str, ...]]:
    if settings.inputs is None:
        return {name: (name,) for name in layers} | {"+".join(layers): tuple(layers)}
    requested = {}
    for name in settings.inputs or [""]:
        parts = set(layers if name == BOTTLENECK else [name] if name in layers else name.split("+"))
        if not parts <= set(layers):
            raise InputError(
                f"classifier.inputs={settings.inputs} does not match the embedded layers. Give "
                f"{BOTTLENECK}, any of {', '.join(layers)}, or several of those joined by +."
            )
        ordered = tuple(layer for layer in layers if layer in parts)
        requested[name if name == BOTTLENECK else "+".join(ordered)] = ordered
    return requested
