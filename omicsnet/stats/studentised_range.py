"""The upper tail of the studentised range, for Tukey's test on many features.

For two groups the tail is that of Student's t. For more it is that tail times a smooth, bounded
factor, which is integrated on a grid and interpolated. Tiny p-values keep their precision.
SciPy integrates each value apart, in 6 ms, and a layer has 100,000 or more.
"""

from functools import cache, lru_cache

import numpy as np
from scipy import special
from scipy.interpolate import CubicSpline

from omicsnet.stats.arrays import Floats

# Beyond this range, the factor has reached its limit: the number of pairs.
_WIDEST = 30.0
# Ranges from 0 to infinity are interpolated at range / (range + _MIDDLE).
_MIDDLE = 4.0


def studentised_range_tail(ranges: Floats, groups: int, df: float) -> Floats:
    """Return R's `ptukey(ranges, groups, df, lower.tail = FALSE)`."""
    tail = 2 * special.stdtr(df, -ranges / np.sqrt(2))
    if groups > 2:
        tail *= _studentised_factor(groups, df)(1 - _MIDDLE / (ranges + _MIDDLE))
    return np.asarray(np.minimum(tail, 1))


@cache
def _normal_factor(groups: int) -> CubicSpline:
    """The tail of the range of `groups` standard normals, over that of the range of two."""
    width = np.linspace(0, _WIDEST, 1501)
    step = 0.1
    largest = width[:, None] / 2 + np.arange(-9, 9, step)
    below = special.ndtr(largest)
    far_below = special.ndtr(largest - width[:, None]) / below
    with np.errstate(divide="ignore"):
        any_far_below = -np.expm1((groups - 1) * np.log1p(-far_below))
    density = groups * np.exp(-(largest**2) / 2) / np.sqrt(2 * np.pi) * below ** (groups - 1)
    tail = (density * any_far_below).sum(axis=1) * step
    return CubicSpline(width, tail / (2 * special.ndtr(-width / np.sqrt(2))))


@lru_cache(maxsize=1024)
def _studentised_factor(groups: int, df: float) -> CubicSpline:
    """The normal factor, averaged over the estimated SD given that one pair is this far apart."""
    position = np.linspace(0, 1 - 1e-9, 257)
    ranges = (_MIDDLE * position / (1 - position))[:, None]
    peak = -np.log1p(ranges**2 / (2 * df)) / 2
    spread = 1 / np.sqrt(2 * df)
    log_sd = peak + np.arange(-20 / df - 7 * spread, 7 * spread, min(0.06, 0.6 * spread))
    width = ranges * np.exp(log_sd)
    log_weight = df * (log_sd - np.exp(2 * log_sd) / 2) + special.log_ndtr(-width / np.sqrt(2))
    factor = _normal_factor(groups)(np.minimum(width, _WIDEST))
    return CubicSpline(position, (special.softmax(log_weight, axis=1) * factor).sum(axis=1))
