"""Subtypes that one layer carries alone.

Weighting by what layers share would bury them, so a layer's own axis is brought in where it is
strong and shows a clean gap. A layer's own gradients stay out.
"""

from collections.abc import Collection

import numpy as np

from omicsnet.cluster.gaps import OVERWHELMING, Valley, measure_valley
from omicsnet.cluster.kmeans import PointSet
from omicsnet.fit.linear_start import LinearStart
from omicsnet.stats.arrays import Floats

_COMPONENTS = 10
_MAX_GROUPS = 6
_MAX_PATIENTS = 2000
# Strong: its variance against that of the layer's first component.
_MIN_STRENGTH = 0.2
# Private: the share of it that the other layers explain.
_MAX_SHARED = 0.3


def private_axes(start: LinearStart, layers: Collection[str], variance: float) -> dict[str, Floats]:
    """By layer, where it has any: the matrix from its scores to such axes of this variance."""
    found = {}
    for name in (name for name in layers if start.has_signal and start.layers[name].used):
        scores = start.layers[name].scores
        rows = np.flatnonzero(~np.isnan(scores[:, 0]))
        rows = np.random.default_rng(0).permutation(rows)[:_MAX_PATIENTS]
        others = [
            v.scores[rows, :_COMPONENTS] for n, v in start.layers.items() if n != name and v.used
        ]
        directions = _gapped_directions(scores[rows, :_COMPONENTS], others)
        if directions is not None:
            padding = ((0, scores.shape[1] - len(directions)), (0, 0))
            found[name] = np.pad(directions, padding) * np.sqrt(variance)
    return found


def _gapped_directions(scores: Floats, others: list[Floats]) -> Floats | None:
    spread = scores.std(axis=0).clip(min=1e-9)
    white = (scores - scores.mean(axis=0)) / spread
    # Weak components fade, or their noise would hide the groups from k-means.
    points, directions = PointSet.from_coordinates(white * np.minimum(spread * 2, 1)), []
    for k in range(2, min(_MAX_GROUPS, len(scores) // 5) + 1):
        labels = points.best_partition(k, seed=0)
        for group in (labels == cluster for cluster in range(k)):
            contrast = (group - group.mean()) / group.std()
            direction = white.T @ contrast / len(white)
            if np.square(direction * spread).sum() < _MIN_STRENGTH:
                continue
            if (
                _beyond_doubt(measure_valley(white, group))
                and _explained(contrast, others) <= _MAX_SHARED
            ):
                directions.append(direction / np.linalg.norm(direction))
    if not directions:
        return None
    basis, lengths, _ = np.linalg.svd(np.column_stack(directions), full_matrices=False)
    axes: Floats = basis[:, lengths > 0.6] / spread[:, None]
    return axes


def _beyond_doubt(valley: Valley) -> bool:
    """An axis that came and went with the patients drawn would unsettle the subtypes.

    So its valley is deep, and either overwhelming or, in a small cohort, very wide.
    """
    wide = valley.score >= 2.5 and valley.separation >= 8
    return valley.depth >= 0.8 and (valley.score >= OVERWHELMING or wide)


def _explained(contrast: Floats, others: list[Floats]) -> float:
    """The adjusted R squared of a standardised contrast on other layers' scores."""
    design = np.nan_to_num(np.column_stack([np.ones(len(contrast)), *others]))
    residuals = contrast - design @ np.linalg.lstsq(design, contrast)[0]
    return 1 - float(residuals @ residuals) / max(len(contrast) - design.shape[1], 1)
