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


def discriminant(points: Floats, second: Bools) -> tuple[Floats, float]:
    """Return the direction and offset that put the two groups' centres at 0 and 1.

    Fisher's direction, which discounts gradients within the groups. The covariance is shrunk
    as far as there are many dimensions for the patients.
    """
    start, end = points[~second].mean(axis=0), points[second].mean(axis=0)
    residuals = points - np.where(second[:, None], end, start)
    scatter = residuals.T @ residuals
    ridge = (2 / len(points)) * np.trace(scatter) + 1e-12
    direction = np.linalg.solve(scatter + ridge * np.eye(len(scatter)), end - start)
    direction = direction / max(float(direction @ (end - start)), 1e-300)
    return direction, float(direction @ start)


def measure_valley(points: Floats, second: Bools) -> Valley:
    """Count patients at and between the groups' centres, along a direction that others chose.

    Under any single-peaked density the middle window holds no fewer patients, in expectation,
    than the emptier of the outer two, so the counts give a sign test.
    """
    if min(second.sum(), (~second).sum()) < MIN_GROUP:
        return Valley(0.0, 0.0, 0.5)
    fold = np.empty(len(points), int)
    fold[np.argsort(second, kind="stable")] = np.arange(len(points)) % _FOLDS
    position = np.empty(len(points))
    for held_out in (fold == index for index in range(_FOLDS)):
        direction, offset = discriminant(points[~held_out], second[~held_out])
        position[held_out] = points[held_out] @ direction - offset

    def count(centre: float) -> int:
        return int((np.abs(position - centre) < _WINDOW / 2).sum())

    peak, valley = min(count(0), count(1)), min(map(count, _VALLEYS))
    p = float(np.clip(bdtr(valley, peak + valley, 0.5), 1e-300, 1 - 1e-6)) if peak else 0.999
    accuracy = ((position[second] > 0.5).mean() + (position[~second] <= 0.5).mean()) / 2
    return Valley(float(-ndtri(p)), 1 - valley / max(peak, 1), float(accuracy))
