"""What every learner is given, and what it gives back."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from omicsnet.heads.predictors import Predictor, logarithm
from omicsnet.heads.splits import cross_validation, divide
from omicsnet.settings.classifier import ClassifierSettings
from omicsnet.stats.arrays import Bools, Floats, Ints

Choices = dict[str, float | str]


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

    @property
    def classes(self) -> int:
        return int(self.target.max()) + 1

    @property
    def validated(self) -> Bools:
        """The rows that some fold holds out."""
        return np.asarray(self.held.any(axis=0))


def plan_fits(target: Ints, patients: Ints, settings: ClassifierSettings, seed: int) -> Plan:
    generator = np.random.default_rng(seed)
    _, first_rows, owner = np.unique(patients, return_index=True, return_inverse=True)
    classes = target[first_rows]
    fusing = learning = np.ones(len(classes), dtype=bool)
    if settings.scheme == "holdout":
        fusing, learning = divide(classes, settings.holdout_share, generator)
    inner_training, inner_held = cross_validation(classes[learning], settings.folds, seed)
    training, held = np.zeros((2, len(inner_held), len(classes)), dtype=bool)
    training[:, learning], held[:, learning] = inner_training, inner_held
    training = np.vstack([training, learning])
    return Plan(target, patients, training[:, owner], held[:, owner], fusing[owner])


@dataclass(frozen=True)
class Problem:
    plan: Plan
    # Fits by rows by inputs, since each fit may choose its own features; or one view for all.
    views: Floats
    seed: int

    def inputs(self, fit: int = -1) -> Floats:
        return np.asarray(self.views[fit if len(self.views) > 1 else 0])

    def training_set(self, fit: int = -1) -> tuple[Floats, Ints]:
        rows = self.plan.training[fit]
        return self.inputs(fit)[rows], self.plan.target[rows]

    def folds(self) -> Iterator[tuple[int, Bools]]:
        return enumerate(self.plan.held)

    def out_of_fold(self, train: Callable[[int], Predictor]) -> Floats:
        """Return each row's probabilities from the fit that held it out (zeros if none did)."""
        probabilities = np.zeros((len(self.plan.target), self.plan.classes))
        for fold, rows in self.folds():
            probabilities[rows] = train(fold)(self.inputs(fold)[rows])
        return probabilities

    def loss(self, out_of_fold: Floats) -> float:
        """The mean log loss of the held-out rows."""
        rows = self.plan.validated
        return float(-logarithm(out_of_fold[rows, self.plan.target[rows]]).mean())


@dataclass(frozen=True)
class Learned:
    predictor: Predictor
    out_of_fold: Floats
    choices: Choices = field(default_factory=dict)
