"""Which patients train, tune and test a classifier, and the problem that its learners get.

A subtype may have one patient, which scikit-learn's stratified splitters refuse.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from omicsnet.heads.predictors import Predictor, logarithm
from omicsnet.settings.classifier import ClassifierSettings
from omicsnet.stats.arrays import Bools, Floats, Ints
from omicsnet.stats.categories import stratified_folds

Choices = dict[str, float | str]


def _shuffled_ranks(target: Ints, generator: np.random.Generator) -> tuple[Ints, Ints]:
    """Return each patient's place in a random order of their class, and that class's size."""
    order = np.lexsort((generator.random(len(target)), target))
    sizes = np.bincount(target)
    places = np.argsort(order) - (np.cumsum(sizes) - sizes)[target]
    return places, sizes[target]


def held_out_sets(target: Ints, share: float, count: int, generator: np.random.Generator) -> Bools:
    """Return `count` sets of test patients, as far apart as their share allows.

    Classes of one or two patients are never tested.
    """
    places, sizes = _shuffled_ranks(target, generator)
    # Each class is spread evenly over [0, 1).
    positions = (places + generator.random(int(target.max()) + 1)[target]) / sizes
    starts = np.arange(count)[:, None] / count
    return np.asarray(((positions - starts) % 1 < share) & (sizes > 2))


def sample(target: Ints, limit: int, generator: np.random.Generator) -> Bools:
    """Keep about `limit` patients in their classes' proportions, and up to 20 of any class."""
    places, sizes = _shuffled_ranks(target, generator)
    return np.asarray(places < np.maximum(sizes * limit / len(target), 20))


@dataclass(frozen=True)
class Plan:
    """Which rows do what. A patient may have several rows, which stay together."""

    # By row: the class, numbered from 0 with none left out, and the patient.
    target: Ints
    patients: Ints
    # Fits by rows. There is a fit for each fold, then the final one.
    training: Bools
    # Folds by rows.
    held: Bools
    # The rows that the fusion learns from.
    fusing: Bools
    # By row, where classes are weighted.
    weights: Floats | None = None

    @property
    def row_weights(self) -> Floats:
        """Each row's weight, which is 1 unless classes are weighted."""
        return np.ones(len(self.target)) if self.weights is None else self.weights

    @property
    def classes(self) -> int:
        return int(self.target.max()) + 1


def plan_fits(target: Ints, patients: Ints, settings: ClassifierSettings, seed: int) -> Plan:
    """Deal the patients into stratified folds. A class of one takes part in every fit."""
    _, first_rows, owner = np.unique(patients, return_index=True, return_inverse=True)
    classes = target[first_rows]
    fusing = learning = np.ones(len(classes), dtype=bool)
    if settings.scheme == "holdout":
        places, sizes = _shuffled_ranks(classes, np.random.default_rng(seed))
        fusing = places < np.clip(np.round(settings.holdout_share * sizes), 1, (sizes - 1).clip(1))
        learning = ~fusing | (sizes == 1)
    fold = np.full(len(classes), -1)
    fold[learning] = stratified_folds(classes[learning], settings.folds, seed)
    held = fold == np.arange(fold.max() + 1)[:, None]
    alone = np.bincount(classes[learning])[classes] == 1
    training = np.vstack([learning & (~held | alone), learning])
    return Plan(target, patients, training[:, owner], held[:, owner], fusing[owner])


@dataclass(frozen=True)
class Problem:
    """What every learner is given."""

    plan: Plan
    # Fits by rows by inputs, since each fit may choose its own features; or one view for all.
    views: Floats
    seed: int

    def inputs(self, fit: int = -1) -> Floats:
        return np.asarray(self.views[fit if len(self.views) > 1 else 0])

    def training_set(self, fit: int = -1) -> tuple[Floats, Ints]:
        rows = self.plan.training[fit]
        return self.inputs(fit)[rows], self.plan.target[rows]

    def training_weights(self, fit: int = -1) -> Floats | None:
        """Return the weights of the rows of `training_set`, if classes are weighted."""
        return None if self.plan.weights is None else self.plan.weights[self.plan.training[fit]]

    def out_of_fold(self, train: Callable[[int], Callable[[Floats], Floats]]) -> Floats:
        """Return each row's probabilities from the fit that held it out (zeros if none did)."""
        probabilities = np.zeros((len(self.plan.target), self.plan.classes))
        for fold, rows in enumerate(self.plan.held):
            probabilities[rows] = train(fold)(self.inputs(fold)[rows])
        return probabilities

    def loss(self, out_of_fold: Floats) -> float:
        """The mean log loss of the held-out rows."""
        rows = self.plan.held.any(axis=0)
        logs = logarithm(out_of_fold[rows, self.plan.target[rows]])
        return float(-np.average(logs, weights=self.plan.row_weights[rows]))


@dataclass(frozen=True)
class Learned:
    """What every learner gives back."""

    predictor: Predictor
    out_of_fold: Floats
    choices: Choices = field(default_factory=dict)
    notes: tuple[str, ...] = ()
