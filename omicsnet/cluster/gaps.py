"""Is there a valley between two groups of points, or are they slices of one cloud?"""

from dataclasses import dataclass

import numpy as np
from scipy.special import bdtr, ndtri

from omicsnet.stats.arrays import Bools, Floats

# Four fifths of the patients choose the direction on which the others are placed.
_FOLDS = 5
# Windows at each group's centre and between them, as shares of the distance between the centres.
# They are about as wide as they can be without overlap. Unequal groups move the valley off centre.
_WINDOW = 0.4
_VALLEYS = (0.4, 0.5, 0.6)
# The fewest patients that leave a centre to be estimated when one is held out.
MIN_GROUP = 3
# A smaller group seldom puts into its window the five patients that a sign test at 5% needs.
TESTABLE = 8
# The balanced accuracy, in other patients, from which two groups can be told apart.
TELLS_APART = 0.7
# A score that null data do not reach, whoever chose the groups.
OVERWHELMING = 5.0


@dataclass(frozen=True)
class Valley:
    """How thinly patients lie between two groups."""

    # A normal score: above 0 where fewer patients lie between the groups than at either centre.
    score: float
    # 1 for an empty valley, 0 for a level one; negative for a hill.
    depth: float
    # The share of patients on their own group's side, averaged over the two groups.
    accuracy: float


def _held_out_positions(points: Floats, second: Bools) -> Floats:
    """Place each patient on the line from one group's centre (0) to the other's (1).

    The other folds choose it: Fisher's direction, which discounts gradients within the groups.
    The covariance is shrunk as far as there are many dimensions for the patients.
    """
    (patients, width), order = points.shape, np.argsort(second, kind="stable")
    # Dealt out in turn, as folds by patients by (coordinates, in the first group, in the second).
    dealt = np.zeros((patients + -patients % _FOLDS, width + 2))
    dealt[:patients] = np.column_stack([points - points.mean(axis=0), ~second, second])[order]
    folds = dealt.reshape(-1, _FOLDS, width + 2).swapaxes(0, 1)
    moments = folds.mT @ folds
    moments = moments.sum(axis=0) - moments
    sums, sizes = moments[:, width:, :width], moments.diagonal(0, 1, 2)[:, width:, None]
    means = sums / sizes
    scatter, step = moments[:, :width, :width] - sums.mT @ means, (means[:, 1:] - means[:, :1]).mT
    ridge = 2 * np.trace(scatter, 0, 1, 2).clip(min=0) / sizes.sum(axis=(1, 2)) + 1e-12
    direction = np.linalg.solve(scatter + ridge[:, None, None] * np.eye(width), step)
    direction /= (direction.mT @ step).clip(min=1e-300)
    placed = folds[..., :width] @ direction - means[:, :1] @ direction
    position = np.empty(patients)
    position[order] = placed[..., 0].T.ravel()[:patients]
    return position


def measure_valley(points: Floats, second: Bools) -> Valley:
    """Count patients at and between the groups' centres, along a direction that others chose.

    Under any single-peaked density the middle window holds no fewer patients, in expectation,
    than the emptier of the outer two, so the counts give a sign test.
    """
    if min(second.sum(), (~second).sum()) < MIN_GROUP:
        return Valley(0.0, 0.0, 0.5)
    position = _held_out_positions(points, second)

    def count(centre: float) -> int:
        return int((np.abs(position - centre) < _WINDOW / 2).sum())

    peak, valley = min(count(0), count(1)), min(map(count, _VALLEYS))
    p = float(np.clip(bdtr(valley, peak + valley, 0.5), 1e-300, 1 - 1e-6)) if peak else 0.999
    accuracy = ((position[second] > 0.5).mean() + (position[~second] <= 0.5).mean()) / 2
    return Valley(float(-ndtri(p)), 1 - valley / max(peak, 1), float(accuracy))
