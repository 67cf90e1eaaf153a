"""Each patient's influence on a score: the infinitesimal jackknife.

The sum of the squared influences is the score's variance. Two models' influences on the same
patients subtract, which gives a paired interval without resampling.
"""

import numpy as np

from omicsnet.stats.arrays import Bools, Floats, Ints
from omicsnet.stats.survival import exit_ranks

_ROWS_AT_ONCE = 512


def on_concordance(time: Floats, event: Bools, risk: Floats) -> Floats:
    """For Harrell's C, as the `dfbeta` of R's `concordance`."""
    rank = exit_ranks(time, event)
    agreeing, pairs = np.zeros((2, len(time)))
    cases = np.flatnonzero(event)
    for rows in np.array_split(cases, len(cases) // _ROWS_AT_ONCE + 1):
        later = rank > rank[rows, None]
        halves = later * ((risk[rows, None] > risk).astype(np.int8) + (risk[rows, None] >= risk))
        for total, cells in ((agreeing, halves), (pairs, later)):
            total += cells.sum(axis=0)
            total[rows] += cells.sum(axis=1)
    return np.asarray((agreeing - agreeing.sum() / pairs.sum() * pairs) / pairs.sum())


def on_balanced_accuracy(classes: Ints, right: Bools) -> Floats:
    """`classes` is numbered from 0, with none left out."""
    sizes = np.bincount(classes)
    recall = np.bincount(classes, right) / sizes
    return np.asarray((right - recall[classes]) / (sizes[classes] * len(sizes)))


def on_correlation(first: Floats, second: Floats) -> Floats:
    """For Pearson's r."""
    x, y = ((values - values.mean()) / values.std() for values in (first, second))
    return np.asarray((x * y - (x * y).mean() * (x**2 + y**2) / 2) / len(x))
