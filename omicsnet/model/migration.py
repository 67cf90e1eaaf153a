"""The stored contents of a model in an earlier format, brought up to today's."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from omicsnet.model.embedder import numbered


def migrate(model: Any, version: int, folder: Path) -> Any:
    if version < 2:
        for assigner in (model["assigner"], *model["panels"].values()):
            for profile in assigner["profiles"].values():
                _add_factor_model(profile)
            for route in assigner["routes"]:
                _convert_own_learners(route["stack"]["learners"])
        if embedder := model["assigner"]["embedder"]:
            _split_into_parts(embedder)
        model["structure"] = _structure_of_run(folder)
    return model


def migrate_record(record: Any, version: int, folder: Path) -> Any:
    """A run with no model keeps its embedder in its record."""
    if version < 2 and "$outside" not in (embedder := record["discovery"]["embedding"]["embedder"]):
        _split_into_parts(embedder)
    return record


def _split_into_parts(embedder: dict[str, Any]) -> None:
    """Format 1 has three kinds of embedder, whose networks are dense steps on the features."""
    transforms = embedder["transforms"]
    parts: list[tuple[Any, Any, Any]]
    if "covariance" in embedder:
        axes = {"axes": embedder.pop("encoders"), "covariance": embedder.pop("covariance")}
        names = numbered(len(axes["covariance"]) // len(axes["axes"]))
        scope, parts = "any", [(axes, {"steps": []}, names)]
    elif "code_names" in embedder:
        by_layer, networks = embedder.pop("code_names"), embedder.pop("encoders")
        scope, parts = "each", [({"layers": [n]}, networks[n], by_layer[n]) for n in networks]
    else:
        network = embedder.pop("encoder")
        features = sum(len(set(own["genes"] or own["features"])) for own in transforms.values())
        names = numbered(len(network["steps"][-1]["bias"]) if network["steps"] else features)
        scope, parts = "all", [({"layers": list(transforms)}, network, names)]
    keys = ("encoder", "output", "names")
    embedder.update(scope=scope, parts=[dict(zip(keys, part, strict=True)) for part in parts])


def _add_factor_model(profile: dict[str, Any]) -> None:
    """Format 1 has orthonormal axes, but no variances along or off them.

    With all of those equal, the distance, the signal and the filled values are the ones that its
    limits and classifiers were made for. It has no limit on residuals or on a file, and it
    gives every layer a say.
    """
    axes = profile.pop("axes")
    profile["factors"] = {
        "mean": profile.pop("mean"),
        "spread": profile.pop("spread"),
        "loadings": axes,
        "noise": np.ones(len(axes), np.float32),
    }
    profile["patient_limits"] = {
        "distance": profile.pop("max_distance"),
        "signal": profile.pop("min_coherence"),
    }
    profile["cohort_limits"] = {}
    profile["shows_tissue"] = True


def _convert_own_learners(learners: dict[str, Any]) -> None:
    """Format 1 has a user's learner as the softmax of kernel sums.

    Coupling the differences between those sums, as the SVM does, gives the same probabilities.
    """
    for learner in learners.values():
        if sums := learner.pop("log_probabilities", None):
            classes = len(sums["bias"])
            first, second = np.triu_indices(classes, k=1)
            for part in ("weights", "bias"):
                sums[part] = sums[part][..., first] - sums[part][..., second]
            learner.update(decisions=sums, classes=classes, slope=1.0)


def _structure_of_run(folder: Path) -> str | None:
    """Format 1 leaves the verdict to the run's summary. A model copied out of its run has none."""
    if folder.name != "model":
        return None
    try:
        return json.loads((folder.parent / "summary.json").read_bytes())["structure"]  # type: ignore[no-any-return]
    except (OSError, ValueError, KeyError, TypeError):
        return None
