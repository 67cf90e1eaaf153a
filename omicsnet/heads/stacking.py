"""Stacking: base learners, a fusion that weighs their probabilities, and its calibration."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations

import numpy as np
from scipy import optimize
from scipy.special import log_softmax, softmax

from omicsnet.heads.folds import Learned, Problem, plan_fits
from omicsnet.heads.learners import learn_forest, learn_logistic, learn_svm
from omicsnet.heads.own import learn_own
from omicsnet.heads.predictors import (
    Calibration,
    Stack,
    WeightedMean,
    logarithm,
    subset_terms,
)
from omicsnet.settings.classifier import ClassifierSettings, LogisticSettings
from omicsnet.stats.arrays import Bools, Floats, Ints

_WEIGHT_STEPS = 20
_HEAD_COSTS = LogisticSettings(costs=[1.0, 10.0, 100.0])
# Normal priors around no change. Without them, a flawless sample would ask for certainty.
_SHARPNESS_SD = 0.7
_SHIFT_SD = 0.2


@dataclass(frozen=True)
class Stacked:
    """Trained learners and fusions, by name. The first fusion makes the calls."""

    learners: dict[str, Learned]
    fusions: dict[str, Learned]
    # The rows that have probabilities from learners that never saw them, and those, fused.
    unseen: Bools
    unseen_probabilities: Floats

    @property
    def stack(self) -> Stack:
        learners = {name: each.predictor for name, each in self.learners.items()}
        return Stack(learners, next(iter(self.fusions.values())).predictor)

    def every_opinion(self, inputs: Floats) -> dict[str, Floats]:
        """Return the probabilities of each learner and each fusion."""
        base = {name: each.predictor(inputs) for name, each in self.learners.items()}
        joined = np.hstack(list(base.values()))
        return base | {name: each.predictor(joined) for name, each in self.fusions.items()}


def weight_grid(learners: int) -> Floats:
    """Return all weights in steps of 0.05 that sum to 1, one choice a row."""
    slots = _WEIGHT_STEPS + learners - 1
    cuts = np.array([(-1, *cut, slots) for cut in combinations(range(slots), learners - 1)])
    return np.asarray((np.diff(cuts) - 1) / _WEIGHT_STEPS)


def fit_weights(
    probabilities: list[Floats], target: Ints, rows: Floats | float = 1.0
) -> WeightedMean:
    """Choose the weights with the least log loss. `rows` weighs each row in that."""
    right = np.column_stack([each[np.arange(len(target)), target] for each in probabilities])
    grid = weight_grid(len(probabilities))
    blocks = np.array_split(grid, len(grid) // 256 + 1)
    fits = np.concatenate([(logarithm(block @ right.T) * rows).sum(axis=1) for block in blocks])
    # Among equally good weights, take the most even.
    return WeightedMean(grid[np.argmax(fits - 1e-6 * np.square(grid).sum(axis=1))])


def fit_stack(
    problem: Problem,
    settings: ClassifierSettings,
    *,
    trained: Mapping[str, Learned],
    learn_head: Callable[[Problem], Learned],
) -> Stacked:
    """Train the learners that are not `trained` already, and fuse them all."""
    plan = problem.plan
    learners: dict[str, Callable[[], Learned]] = {
        "logistic": lambda: learn_logistic(problem, settings.logistic),
        "svm": lambda: learn_svm(problem, settings.svm),
        "forest": lambda: learn_forest(problem, settings.forest),
    }
    base = {name: trained.get(name) or learners[name]() for name in settings.learners} | {
        name: learn_own(problem, name, own) for name, own in settings.own_learners.items()
    }
    unseen = meta_features = [each.out_of_fold[plan.fusing] for each in base.values()]
    if settings.scheme != "out_of_fold":
        meta_features = [each.predictor(problem.inputs()[plan.fusing]) for each in base.values()]
    if settings.scheme == "holdout":
        unseen = meta_features
    target, whole = plan.target[plan.fusing], replace(settings, scheme="out_of_fold")
    head_plan = plan_fits(target, plan.patients[plan.fusing], whole, problem.seed)
    if plan.weights is not None:
        head_plan = replace(head_plan, weights=plan.weights[plan.fusing])
    head_problem = Problem(head_plan, np.hstack(meta_features)[None], problem.seed)

    def linear(head: Problem) -> Learned:
        mean = fit_weights(meta_features, target, head_plan.row_weights)
        return Learned(
            mean, mean(head.inputs()), dict(zip(base, mean.weights.tolist(), strict=True))
        )

    heads: dict[str, Callable[[Problem], Learned]] = {
        "linear": linear,
        "logistic": partial(learn_logistic, settings=_HEAD_COSTS),
        "ffnn": learn_head,
    }
    fusions = {f"fusion_{kind}": heads[kind](head_problem) for kind in settings.fusions}
    fused = next(iter(fusions.values())).predictor(np.hstack(unseen))
    return Stacked(base, fusions, plan.fusing, fused)


def fit_class_factors(probabilities: Floats, target: Ints, rows: Floats) -> Floats:
    """Return what to multiply each class's probability by, for the least weighted log loss.

    With more features than patients a learner fits its training rows whatever their weights, so
    weights alone hardly move its calls. The probabilities must be of rows that it never saw.
    """
    logs, truth = logarithm(probabilities), np.eye(probabilities.shape[1])[target]

    def loss_and_gradient(parameters: Floats) -> tuple[float, Floats]:
        sharpened = np.exp(parameters[0]) * logs
        fitted = log_softmax(sharpened + parameters[1:], axis=1)
        residuals = (np.exp(fitted) - truth) * rows[:, None]
        gradient = np.append((residuals * sharpened).sum(), residuals.sum(axis=0))
        prior = parameters / _SHARPNESS_SD**2
        return prior @ parameters / 2 - rows @ (fitted * truth).sum(axis=1), gradient + prior

    start = np.zeros(1 + logs.shape[1])
    found = optimize.minimize(loss_and_gradient, start, jac=True, bounds=[(-3, 3)] * len(start)).x
    return np.asarray(np.exp(found[1:] / np.exp(found[0])))


def fit_calibration(
    probabilities: Floats, target: Ints, present: Bools, *, shift: bool = True
) -> Calibration:
    """Fit to rows that the classifier did not learn from. Without a `shift`, no call changes."""
    logs, terms = logarithm(probabilities), subset_terms(present)
    count, classes = terms.shape[1], logs.shape[1]
    truth = np.eye(classes)[target]
    precision = np.repeat([_SHARPNESS_SD**-2, _SHIFT_SD**-2], [count, (count - 1) * classes])

    def unpack(parameters: Floats) -> Calibration:
        return Calibration(parameters[:count], parameters[count:].reshape(count - 1, classes))

    def loss_and_gradient(parameters: Floats) -> tuple[float, Floats]:
        calibration = unpack(parameters)
        sharpened = np.exp(terms @ calibration.log_sharpness)[:, None] * logs
        scores = sharpened + terms[:, 1:] @ calibration.shift
        loss = np.logaddexp.reduce(scores, axis=1).sum() - (scores * truth).sum()
        residuals = softmax(scores, axis=1) - truth
        gradient = np.append(
            terms.T @ (residuals * sharpened).sum(axis=1), terms[:, 1:].T @ residuals
        )
        return float(loss + precision @ parameters**2 / 2), gradient + precision * parameters

    start = np.zeros(len(precision))
    bounds = [(-5, 5)] * count + [(-5 * shift, 5 * shift)] * (len(start) - count)
    return unpack(optimize.minimize(loss_and_gradient, start, jac=True, bounds=bounds).x)
