"""Trained classifiers as arrays. Each maps rows of inputs to rows of probabilities."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from typing import Any

import numpy as np
from scipy.special import softmax

from omicsnet import registry
from omicsnet.errors import InputError
from omicsnet.stats.arrays import Bools, Floats, Ints
from omicsnet.stats.perceptron import Perceptron

# No probability counts as smaller than this, so that one vote cannot veto the rest.
SMALLEST_PROBABILITY = 1e-6


def logarithm(probabilities: Floats) -> Floats:
    """The logarithm, kept finite."""
    return np.log(np.maximum(probabilities, SMALLEST_PROBABILITY))


def couple_pairs(decisions: Floats, classes: int) -> Floats:
    """Turn the log odds of each pair of classes into probabilities (Price et al., 1995)."""
    first, second = np.triu_indices(classes, k=1)
    odds = np.zeros((len(decisions), classes, classes))
    odds[:, first, second], odds[:, second, first] = decisions, -decisions
    weights = 1 / np.exp(-np.clip(odds, -50, 50)).sum(axis=2)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


@dataclass(frozen=True)
class NetworkClassifier:
    """A feed-forward network, or with one step a logistic regression."""

    network: Perceptron

    def __call__(self, inputs: Floats) -> Floats:
        return np.asarray(softmax(self.network(inputs), axis=1))


@dataclass(frozen=True)
class KernelSum:
    """Weighted sums of Gaussian kernels around landmarks."""

    points: Floats
    gamma: float
    weights: Floats  # points by outputs
    bias: Floats

    def __call__(self, inputs: Floats) -> Floats:
        lengths = np.square(inputs).sum(axis=1)[:, None] + np.square(self.points).sum(axis=1)
        kernel = np.exp(-self.gamma * (lengths - 2 * inputs @ self.points.T).clip(min=0))
        return np.asarray(kernel @ self.weights + self.bias)


@dataclass(frozen=True)
class SupportVectorMachine:
    """A one-against-one machine with a Gaussian kernel."""

    # One output for each pair of classes, positive for the first of the pair.
    decisions: KernelSum
    classes: int
    # Log odds per unit of decision value.
    slope: float

    def __call__(self, inputs: Floats) -> Floats:
        return couple_pairs(self.slope * self.decisions(inputs), self.classes)


@dataclass(frozen=True)
class StoredEstimator:
    """A user's own fitted estimator as a skops archive, which is opened only to predict."""

    name: str
    archive: Ints  # bytes
    scikit_learn: str
    # Landmarks, and the probabilities that the estimator gave them when it was trained.
    probes: Floats
    answers: Floats

    def __call__(self, inputs: Floats) -> Floats:
        return np.asarray(self.estimator.predict_proba(inputs), np.float64)

    @cached_property
    def estimator(self) -> Any:
        """The estimator, built only of skops' default types and the user's registered classes."""
        import skops.io
        from sklearn.exceptions import InconsistentVersionWarning

        data = self.archive.tobytes()
        try:
            trusted = list(map(registry.from_model, skops.io.get_untrusted_types(data=data)))
            # The probes show whether another version matters.
            with warnings.catch_warnings(action="ignore", category=InconsistentVersionWarning):
                estimator = skops.io.loads(data, trusted)
            if not np.allclose(estimator.predict_proba(self.probes), self.answers, 0, 1e-6):
                raise ValueError("its probabilities are not those that it gave in training")
        except InputError:
            raise
        except Exception as error:
            raise InputError(
                f"The model's learner {self.name} cannot be restored: {error}. Use the code that "
                f"trained it, with scikit-learn {self.scikit_learn} (this is "
                f"{version('scikit-learn')}), or train again."
            ) from error
        return estimator


@dataclass(frozen=True)
class Forest:
    """All trees' nodes in one list, since scikit-learn's own are not safe to load from a stranger.

    A leaf is both its own children.
    """

    roots: Ints
    feature: Ints
    threshold: Floats
    children: Ints  # nodes by (left, right)
    probabilities: Floats  # nodes by classes

    def __call__(self, inputs: Floats) -> Floats:
        # The thresholds were placed between single-precision values.
        values = inputs.astype(np.float32)
        rows = np.arange(len(values))[:, None]
        nodes = np.broadcast_to(self.roots, (len(values), len(self.roots)))
        for _ in range(len(self.feature)):
            right = values[rows, self.feature[nodes]] > self.threshold[nodes]
            nodes, before = self.children[nodes, right.astype(np.intp)], nodes
            if np.array_equal(nodes, before):
                break
        return np.asarray(self.probabilities[nodes].mean(axis=1))


@dataclass(frozen=True)
class WeightedMean:
    """Linear fusion of the learners' probabilities, which arrive side by side."""

    weights: Floats

    def __call__(self, inputs: Floats) -> Floats:
        shape = (len(inputs), len(self.weights), inputs.shape[1] // len(self.weights))
        return np.asarray(self.weights @ inputs.reshape(shape))


Predictor = NetworkClassifier | SupportVectorMachine | StoredEstimator | Forest | WeightedMean


@dataclass(frozen=True)
class Stack:
    """Base learners, and the fusion of their probabilities."""

    learners: dict[str, Predictor]
    fusion: Predictor

    def __call__(self, inputs: Floats) -> Floats:
        return self.fusion(np.hstack([learner(inputs) for learner in self.learners.values()]))


def subset_terms(present: Bools) -> Floats:
    """Describe each row's set of layers: a constant, each layer's share, and two of its size."""
    size = present.sum(axis=1, keepdims=True)
    terms = [np.ones(size.shape)]
    if present.shape[1] > 1:
        terms += [present / size, 1 / size, size / present.shape[1]]
    return np.hstack(terms)


@dataclass(frozen=True)
class Calibration:
    """Temperature scaling, with a temperature and a shift that depend on the layers present."""

    log_sharpness: Floats  # by term
    shift: Floats  # terms after the constant, by classes

    def __call__(self, probabilities: Floats, present: Bools) -> Floats:
        terms = subset_terms(present)
        sharpness = np.exp(terms @ self.log_sharpness)[:, None]
        scores = sharpness * logarithm(probabilities) + terms[:, 1:] @ self.shift
        return np.asarray(softmax(scores, axis=1))
