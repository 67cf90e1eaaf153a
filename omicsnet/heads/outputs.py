"""The last step of a head, as arrays: from scores to classes, a risk or numbers.

Each takes the linear learners' scores and the inputs of its other learners, and which layers every
patient has. It gives rows by outputs, which `table` turns into `predict`'s columns.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import softmax

from omicsnet.heads.predictors import Calibration, Stack, WeightedMean
from omicsnet.stats.arrays import Bools, Floats
from omicsnet.stats.perceptron import Perceptron

RISK_GROUPS = ("low", "medium", "high")


@dataclass(frozen=True)
class ClassOutput:
    """The linear learners and the stack of base learners, fused and calibrated."""

    classes: tuple[str, ...]
    stack: Stack
    fusion: WeightedMean
    # By class: what its fused probability is multiplied by.
    factors: Floats
    calibration: Calibration

    def __call__(self, linear: Floats, inputs: Floats, present: Bools) -> Floats:
        scores = np.hsplit(linear, len(self.fusion.weights) - 1)
        opinions = np.hstack([*softmax(scores, axis=2), self.stack(inputs)])
        return self.calibration(self.fusion(opinions) * self.factors, present)

    @property
    def columns(self) -> tuple[str, ...]:
        """The call, its probability, and each class's."""
        return ("subtype", "confidence", *(f"p_{name}" for name in self.classes))

    def table(self, outputs: Floats) -> pd.DataFrame:
        """Return `columns`."""
        best = np.array(self.classes, dtype=object)[np.nan_to_num(outputs).argmax(axis=1)]
        cells = best, outputs.max(axis=1), *outputs.T
        return pd.DataFrame(dict(zip(self.columns, cells, strict=True)))


@dataclass(frozen=True)
class RiskOutput:
    """A log hazard ratio against the average training patient."""

    network: Perceptron | None
    # The risks that cut the training patients into thirds.
    cutoffs: Floats
    # The cumulative hazard at a risk of 0, on a grid of days that ends with the follow-up.
    days: Floats
    hazard: Floats
    # The days at which `table` gives survival.
    times: tuple[float, ...]

    def __call__(self, linear: Floats, inputs: Floats, present: Bools) -> Floats:
        return linear if self.network is None else linear + self.network(inputs)

    def survival(self, risk: Floats, times: Sequence[float]) -> Floats:
        """Return patients by times; NaN beyond the follow-up."""
        hazard = np.interp(times, self.days, self.hazard, right=np.nan)
        return np.asarray(np.exp(-np.outer(np.exp(risk), hazard)))

    @property
    def columns(self) -> tuple[str, ...]:
        """The risk, its group, and the probability of no event by each of `times`."""
        return ("risk", "risk_group", *(f"survival_{day:g}" for day in self.times))

    def table(self, outputs: Floats) -> pd.DataFrame:
        """Return `columns`."""
        risk = outputs[:, 0]
        groups = np.array(RISK_GROUPS, dtype=object)[np.searchsorted(self.cutoffs, risk)]
        cells = risk, groups, *self.survival(risk, self.times).T
        return pd.DataFrame(dict(zip(self.columns, cells, strict=True)))


@dataclass(frozen=True)
class NumberOutput:
    """Measurements, in their own units."""

    columns: tuple[str, ...]
    network: Perceptron | None
    centre: Floats
    spread: Floats

    def __call__(self, linear: Floats, inputs: Floats, present: Bools) -> Floats:
        scores = linear if self.network is None else linear + self.network(inputs)
        return np.asarray(scores * self.spread + self.centre)

    def table(self, outputs: Floats) -> pd.DataFrame:
        """Return `columns`."""
        return pd.DataFrame(outputs, columns=list(self.columns))


Output = ClassOutput | RiskOutput | NumberOutput
