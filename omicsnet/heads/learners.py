"""The base learners that come from scikit-learn: tuned, trained and turned into arrays."""

import math
import warnings
from collections.abc import Iterator
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from omicsnet.heads.folds import Choices, Learned, Problem
from omicsnet.heads.predictors import (
    Forest,
    KernelSum,
    NetworkClassifier,
    SupportVectorMachine,
    couple_pairs,
)
from omicsnet.settings.classifier import ForestSettings, LogisticSettings, SvmSettings
from omicsnet.stats.arrays import Floats
from omicsnet.stats.perceptron import DenseStep, Perceptron

# A landmark is the mean of at least this many patients.
LANDMARK_PATIENTS = 5
_MAX_LANDMARKS = 150
_SLOPES = np.geomspace(0.25, 8, 11)
# The share of a forest's trees that tuning, and each fold, grows.
_TRIAL_SHARE = 0.4


def learn_logistic(problem: Problem, settings: LogisticSettings) -> Learned:
    """Tune an L2 logistic regression by its held-out log loss."""

    def train(cost: float, fit: int) -> NetworkClassifier:
        inputs, target = problem.training_set(fit)
        # A weight on every row is the same as C, which scikit-learn 1.10 deprecates.
        weights = cost * problem.plan.row_weights[problem.plan.training[fit]]
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model = LogisticRegression(max_iter=200).fit(inputs, target, weights)
        weight, bias = model.coef_.T, model.intercept_
        if len(bias) == 1:
            weight, bias = np.hstack([np.zeros_like(weight), weight]), np.append(0.0, bias)
        return NetworkClassifier(Perceptron((DenseStep(weight, bias),)))

    tried = {cost: problem.out_of_fold(partial(train, cost)) for cost in settings.costs}
    cost = min(tried, key=lambda cost: problem.loss(tried[cost]))
    return Learned(train(cost, -1), tried[cost], {"cost": cost})


def pair_weights(model: SVC) -> tuple[Floats, Floats]:
    """Return support vectors by pairs of classes, and the biases: positive for the first class."""
    classes = len(model.classes_)
    owner = np.repeat(np.arange(classes), model.n_support_)[:, None]
    first, second = np.triu_indices(classes, k=1)
    # A vector has one coefficient against each other class, in the order of those classes.
    duals = model.dual_coef_.T
    weights = (owner == first) * duals[:, second - 1] + (owner == second) * duals[:, first]
    # With two classes scikit-learn turns the signs round.
    sign = -1 if classes == 2 else 1
    return sign * weights, sign * model.intercept_


def landmarks(problem: Problem, fit: int = -1) -> Floats:
    """Return means of different patients, mostly of one class. No row is in two of them."""
    generator = np.random.default_rng(problem.seed)
    rows = generator.permutation(np.flatnonzero(problem.plan.training[fit]))
    # Everyone's first rows are grouped together, then their second, so no patient meets themself.
    turn = pd.Series(rows).groupby(problem.plan.patients[rows]).cumcount().to_numpy()
    groups = []
    for number in range(turn.max() + 1):
        own = rows[turn == number]
        own = own[np.argsort(problem.plan.target[own], kind="stable")]
        if count := len(own) // LANDMARK_PATIENTS or int(number == 0):
            groups += np.array_split(own, count)
    kept = generator.permutation(len(groups))[:_MAX_LANDMARKS]
    return np.array([problem.inputs(fit)[groups[number]].mean(axis=0) for number in kept])


def learn_svm(problem: Problem, settings: SvmSettings) -> Learned:
    """Tune an RBF machine on the Nystroem features of landmarks, so that it keeps no patient."""
    plan = problem.plan

    def train(gamma: float, costs: list[float], fit: int) -> Iterator[KernelSum]:
        inputs, target = problem.training_set(fit)
        points, gamma = landmarks(problem, fit), gamma / inputs.shape[1]
        basis = Nystroem(gamma=gamma, n_components=len(points), random_state=0).fit(points)
        features = basis.transform(inputs)
        kernel = features @ features.T
        for cost in costs:
            model = SVC(C=cost, kernel="precomputed").fit(
                kernel, target, problem.training_weights(fit)
            )
            duals, bias = pair_weights(model)
            weights = basis.normalization_.T @ (features[model.support_].T @ duals)
            yield KernelSum(basis.components_, gamma, weights, bias)

    shape = len(plan.target), math.comb(plan.classes, 2)
    decisions = {choice: np.zeros(shape) for choice in product(settings.gammas, settings.costs)}
    for (fold, held), gamma in product(enumerate(plan.held), settings.gammas):
        for cost, sums in zip(settings.costs, train(gamma, settings.costs, fold), strict=True):
            decisions[gamma, cost][held] = sums(problem.inputs(fold)[held])

    def probabilities(choice: tuple[tuple[float, float], float]) -> Floats:
        return couple_pairs(choice[1] * decisions[choice[0]], plan.classes)

    best = min(product(decisions, _SLOPES), key=lambda choice: problem.loss(probabilities(choice)))
    (gamma, cost), slope = best
    machine = SupportVectorMachine(next(train(gamma, [cost], -1)), plan.classes, float(slope))
    return Learned(machine, probabilities(best), {"cost": cost, "gamma": gamma})


def _forest_arrays(model: RandomForestClassifier) -> Forest:
    trees = [estimator.tree_ for estimator in model.estimators_]
    sizes = np.array([tree.node_count for tree in trees])
    roots = np.cumsum(sizes) - sizes
    children = np.vstack([np.column_stack([t.children_left, t.children_right]) for t in trees])
    leaf = children[:, :1] < 0
    itself = np.arange(len(children))[:, None]
    counts = np.vstack([tree.value[:, 0] for tree in trees])
    return Forest(
        roots=roots,
        feature=np.concatenate([tree.feature for tree in trees]).clip(min=0).astype(np.int32),
        threshold=np.concatenate([tree.threshold for tree in trees]),
        children=np.where(leaf, itself, children + roots.repeat(sizes)[:, None]).astype(np.int32),
        probabilities=counts / counts.sum(axis=1, keepdims=True),
    )


def learn_forest(problem: Problem, settings: ForestSettings) -> Learned:
    """Tune a forest by its out-of-bag Brier score. Only the one chosen grows all its trees."""
    plan = problem.plan

    def grow(forest: RandomForestClassifier, fit: int = -1) -> RandomForestClassifier:
        # In a small forest a row may be in every bag, which scikit-learn warns of.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            forest.set_params(oob_score=fit == -1)
            return forest.fit(*problem.training_set(fit), problem.training_weights(fit))

    def seedling(features: str | float, leaf_size: int) -> RandomForestClassifier:
        return RandomForestClassifier(
            math.ceil(settings.trees * _TRIAL_SHARE),
            max_features=features,
            min_samples_leaf=leaf_size,
            warm_start=True,
            random_state=problem.seed,
        )

    truth = np.eye(plan.classes)[plan.target[plan.training[-1]]]
    tried = {key: grow(seedling(*key)) for key in product(settings.features, settings.leaf_sizes)}
    best = min(tried, key=lambda key: np.square(tried[key].oob_decision_function_ - truth).sum())
    forest = grow(tried[best].set_params(n_estimators=settings.trees))
    if len(problem.views) == 1 and len(np.unique(plan.patients)) == len(plan.patients):
        out_of_fold: Floats = np.zeros((len(plan.target), plan.classes))
        out_of_fold[plan.training[-1]] = forest.oob_decision_function_
    else:
        # A row outside the bag still helped to choose the features, or has a copy inside it.
        out_of_fold = problem.out_of_fold(lambda fold: _forest_arrays(grow(seedling(*best), fold)))
    choices: Choices = {"features": best[0], "leaf_size": best[1]}
    return Learned(_forest_arrays(forest), out_of_fold, choices)
