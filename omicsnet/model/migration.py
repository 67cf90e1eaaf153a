"""The stored contents of a model in an earlier format, brought up to today's."""

import json
from pathlib import Path
from typing import Any

import numpy as np


def migrate(model: Any, version: int, folder: Path) -> Any:
    if version < 2:
        for assigner in (model["assigner"], *model["panels"].values()):
            for profile in assigner["profiles"].values():
                _add_factor_model(profile)
            for route in assigner["routes"]:
                _convert_own_learners(route["stack"]["learners"])
        model["structure"] = _structure_of_run(folder)
    return model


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
