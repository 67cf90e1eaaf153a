"""Dense steps as plain arrays: linear maps, logistic regression and small classifiers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from omicsnet.stats.arrays import Floats

Activation = Literal["relu", "leaky_relu", "elu", "tanh", "sigmoid", "linear"]
_ACTIVATIONS: dict[Activation, Callable[[Floats], Floats]] = {
    "relu": lambda x: np.maximum(x, 0),
    "leaky_relu": lambda x: np.maximum(x, 0.01 * x),
    "elu": lambda x: np.where(x > 0, x, np.expm1(np.minimum(x, 0))),
    "tanh": np.tanh,
    "sigmoid": lambda x: (1 + np.tanh(x / 2)) / 2,
    "linear": lambda x: x,
}


@dataclass(frozen=True)
class DenseStep:
    weight: Floats  # inputs by outputs
    bias: Floats
    activation: Activation = "linear"


@dataclass(frozen=True)
class Perceptron:
    """Dense steps in order. With none, it returns its input."""

    steps: tuple[DenseStep, ...]

    def __call__(self, inputs: Floats) -> Floats:
        # Double precision keeps a patient's result independent of who else is in the batch.
        values: Floats = inputs.astype(np.float64)
        for step in self.steps:
            values = _ACTIVATIONS[step.activation](values @ step.weight + step.bias)
        return values
