"""Learners from users' own modules. The model stores arrays that imitate them, never their code."""

import inspect
import pkgutil
from typing import Any

import numpy as np
from scipy import linalg

from omicsnet.errors import InputError
from omicsnet.heads.predictors import Imitation, KernelSum, squared_distances
from omicsnet.heads.problem import Learned, Problem
from omicsnet.settings.classifier import OwnLearner

# The imitation learns the estimator's answers at this many points.
_POINTS = 1500
_RIDGE = 0.03
# Smaller probabilities are raised to this, so that the fit is spent near the boundaries.
_FLOOR = 1e-3


def build_estimator(name: str, learner: OwnLearner, seed: int = 0) -> Any:
    """Make the estimator, seeding it if it takes a `random_state` that the user left open."""
    setting = f"classifier.own_learners.{name}"
    try:
        kind = pkgutil.resolve_name(learner.estimator)
        seeded = (
            {"random_state": seed} if "random_state" in inspect.signature(kind).parameters else {}
        )
        estimator = kind(**seeded | learner.parameters)
    except (ImportError, AttributeError, TypeError, ValueError) as error:
        raise InputError(
            f"{setting} cannot make {learner.estimator!r}: {error}. Give module.Class, with the "
            "module installed or on PYTHONPATH, and only parameters that the class takes."
        ) from error
    if not (hasattr(estimator, "fit") and hasattr(estimator, "predict_proba")):
        raise InputError(
            f"{setting}: {learner.estimator} needs the methods fit(inputs, target) and "
            "predict_proba(inputs), as scikit-learn's classifiers have."
        )
    return estimator


def learn_own(problem: Problem, name: str, learner: OwnLearner) -> Learned:
    """Every figure reported is that of the imitation, since that is what makes the calls."""

    def train(fit: int) -> Imitation:
        inputs, target = problem.training_set(fit)
        estimator = build_estimator(name, learner, problem.seed)
        estimator.fit(inputs, target)
        # Training rows, and points part of the way between two, where the boundaries lie.
        generator = np.random.default_rng(problem.seed)
        rows = generator.permutation(inputs)[: _POINTS // 2]
        start, end = generator.choice(inputs, (2, min(4 * len(rows), _POINTS - len(rows))))
        points = np.vstack([rows, start + generator.random((len(start), 1)) / 2 * (end - start)])
        answers = np.asarray(estimator.predict_proba(points), dtype=np.float64)
        if answers.shape != (len(points), problem.plan.classes) or not np.isfinite(answers).all():
            raise InputError(
                f"{learner.estimator}.predict_proba must return a finite probability for each row "
                f"and each of the {problem.plan.classes} subtypes; its shape was {answers.shape}."
            )
        logs = np.log(np.maximum(answers, _FLOOR))
        gamma, bias = 0.5 / points.shape[1], logs.mean(axis=0)
        kernel = np.exp(-gamma * squared_distances(points, points)) + _RIDGE * np.eye(len(points))
        weights = linalg.solve(kernel, logs - bias, assume_a="pos")
        return Imitation(KernelSum(points, gamma, weights, bias))

    return Learned(train(-1), problem.out_of_fold(train))
