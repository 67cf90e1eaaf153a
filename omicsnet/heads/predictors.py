"""Trained classifiers as plain arrays. Each maps rows of inputs to rows of probabilities."""

from dataclasses import dataclass

import numpy as np

from omicsnet.stats.arrays import Bools, Floats, Ints
from omicsnet.stats.perceptron import Perceptron

# No probability counts as smaller than this, so that one vote cannot veto the rest.
SMALLEST_PROBABILITY = 1e-6


def softmax(scores: Floats) -> Floats:
    weights = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))


def logarithm(probabilities: Floats) -> Floats:
    return np.log(np.maximum(probabilities, SMALLEST_PROBABILITY))


def squared_distances(rows: Floats, others: Floats) -> Floats:
    lengths = np.square(rows).sum(axis=1)[:, None] + np.square(others).sum(axis=1)
    return np.asarray(np.maximum(lengths - 2 * rows @ others.T, 0))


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
        return softmax(self.network(inputs))


@dataclass(frozen=True)
class KernelSum:
    """Weighted sums of Gaussian kernels around some points."""

    points: Floats
    gamma: float
    weights: Floats  # points by outputs
    bias: Floats

    def __call__(self, inputs: Floats) -> Floats:
        kernel = np.exp(-self.gamma * squared_distances(inputs, self.points))
        return np.asarray(kernel @ self.weights + self.bias)


@dataclass(frozen=True)
class SupportVectorMachine:
    # One output for each pair of classes, positive for the first of the pair.
    decisions: KernelSum
    classes: int
    # Log odds per unit of decision value.
    slope: float

    def __call__(self, inputs: Floats) -> Floats:
        return couple_pairs(self.slope * self.decisions(inputs), self.classes)


@dataclass(frozen=True)
class Imitation:
    """A smooth copy of a classifier that cannot be stored as arrays itself."""

    log_probabilities: KernelSum

    def __call__(self, inputs: Floats) -> Floats:
        return softmax(self.log_probabilities(inputs))


@dataclass(frozen=True)
class Forest:
    """All trees' nodes in one list. A leaf is both its own children."""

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


Predictor = NetworkClassifier | SupportVectorMachine | Imitation | Forest | WeightedMean


@dataclass(frozen=True)
class Stack:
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
        return softmax(sharpness * logarithm(probabilities) + terms[:, 1:] @ self.shift)
