"""Scores of survival at one time, weighted by the inverse probability of censoring.

lifelines has none, and scikit-survival is under the GPL.
"""

import numpy as np

from omicsnet.stats.arrays import Bools, Floats
from omicsnet.stats.survival import exit_ranks, kaplan_meier


def censoring_weights(time: Floats, event: Bools, days: Floats) -> Floats:
    """Return patients by days: 0 for one who was censored by then (Graf et al., 1999)."""
    rank = exit_ranks(time, event)
    curve = kaplan_meier(rank.astype(float), ~event)["survival"]
    followed = np.append(1, curve)[np.searchsorted(curve.index, rank, "right")]
    weights = np.zeros((len(time), len(days)))
    for column, day in enumerate(days):
        past = time <= day
        weights[past & event, column] = 1 / followed[past & event]
        weights[~past, column] = 1 / followed[past].min(initial=1)
    return weights


def brier_score(free: Bools, survival: Floats, weights: Floats) -> float:
    """Return the mean squared error of the probabilities of being `free` of an event."""
    return float(np.mean(weights * (free - survival) ** 2))
