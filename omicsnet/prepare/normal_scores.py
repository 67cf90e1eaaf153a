"""Normal scores: each value's place among the training patients, on the normal scale."""

import numpy as np
from scipy import special

from omicsnet.stats.arrays import Floats

# The scores at which a feature's quantiles are stored. Between them the map is linear.
_SCORES = np.linspace(-2.4, 2.4, 9)


def fit_quantiles(cells: Floats) -> Floats:
    """Return quantiles by features. `np.nanquantile` would loop over the features."""
    ordered = np.sort(cells.T, axis=1).T
    places = special.ndtr(_SCORES)[:, None] * (np.isfinite(cells).sum(axis=0) - 1)
    below, above = (
        np.take_along_axis(ordered, side(places).astype(int), 0) for side in (np.floor, np.ceil)
    )
    return np.asarray(below + (above - below) * (places % 1), np.float32)


def normal_scores(cells: Floats, quantiles: Floats) -> Floats:
    """Values that tie with several quantiles get the middle of their scores."""
    values = cells.astype(np.float32)
    steps, part = np.zeros_like(values), np.empty_like(values)
    for middle, width in zip(
        (quantiles[1:] + quantiles[:-1]) / 2, np.diff(quantiles, axis=0), strict=True
    ):
        np.subtract(values, middle, out=part)
        with np.errstate(over="ignore"):
            part *= 1 / np.maximum(width, 1e-20)
        steps += part.clip(-0.5, 0.5, out=part)
    return np.asarray(steps * (_SCORES[1] - _SCORES[0]), np.float64)
