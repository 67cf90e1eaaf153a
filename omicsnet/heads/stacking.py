"""Decision-level fusion: base learners, then a second level that weighs their probabilities."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations

import numpy as np

from omicsnet.heads.learners import learn_forest, learn_logistic, learn_svm
from omicsnet.heads.own import learn_own
from omicsnet.heads.predictors import Predictor, Stack, WeightedMean, logarithm
from omicsnet.heads.problem import Choices, Learned, Problem, plan_fits
from omicsnet.settings.classifier import ClassifierSettings, LogisticSettings
from omicsnet.stats.arrays import Bools, Floats, Ints

_WEIGHT_STEPS = 20
_HEAD_COSTS = LogisticSettings(costs=[1.0, 10.0, 100.0])

Learner = Callable[[Problem], Learned]


@dataclass(frozen=True)
class Stacked:
    learners: dict[str, Predictor]
    # The first makes the calls.
    fusions: dict[str, Predictor]
    choices: dict[str, Choices]
    # The rows that have probabilities from learners that never saw them, and those, fused.
    unseen: Bools
    unseen_probabilities: Floats

    @property
    def stack(self) -> Stack:
        return Stack(self.learners, next(iter(self.fusions.values())))

    def every_opinion(self, inputs: Floats) -> dict[str, Floats]:
        """Return the probabilities of each learner and each fusion."""
        base = {name: learner(inputs) for name, learner in self.learners.items()}
        joined = np.hstack(list(base.values()))
        return base | {name: fusion(joined) for name, fusion in self.fusions.items()}


def weight_grid(learners: int) -> Floats:
    """Return all weights in steps of 0.05 that sum to 1, one choice a row."""
    slots = _WEIGHT_STEPS + learners - 1
    cuts = np.array([(-1, *cut, slots) for cut in combinations(range(slots), learners - 1)])
    return np.asarray((np.diff(cuts) - 1) / _WEIGHT_STEPS)


def fit_weights(probabilities: list[Floats], target: Ints) -> WeightedMean:
    """Choose the weights with the least log loss."""
    right = np.column_stack([each[np.arange(len(target)), target] for each in probabilities])
    grid = weight_grid(len(probabilities))
    blocks = np.array_split(grid, len(grid) // 256 + 1)
    fits = np.concatenate([logarithm(block @ right.T).sum(axis=1) for block in blocks])
    # Among equally good weights, take the most even.
    return WeightedMean(grid[np.argmax(fits - 1e-6 * np.square(grid).sum(axis=1))])


def fit_stack(
    problem: Problem,
    settings: ClassifierSettings,
    *,
    trained: Mapping[str, Learned],
    learn_head: Learner,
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
    unseen = [each.out_of_fold for each in base.values()]
    lessons = unseen
    if settings.scheme != "out_of_fold":
        lessons = [each.predictor(problem.inputs()) for each in base.values()]
    if settings.scheme == "holdout":
        unseen = lessons
    lessons, target = [each[plan.fusing] for each in lessons], plan.target[plan.fusing]
    whole = replace(settings, scheme="out_of_fold")
    head_plan = plan_fits(target, plan.patients[plan.fusing], whole, problem.seed)
    head_problem = Problem(head_plan, np.hstack(lessons)[None], problem.seed)

    choices = {name: each.choices for name, each in base.items()}
    fusions: dict[str, Predictor] = {}
    for kind in settings.fusions:
        name = f"fusion_{kind}"
        if kind == "linear":
            fusions[name] = mean = fit_weights(lessons, target)
            choices[name] = dict(zip(base, mean.weights.tolist(), strict=True))
        else:
            learn = learn_head if kind == "ffnn" else partial(learn_logistic, settings=_HEAD_COSTS)
            head = learn(head_problem)
            fusions[name], choices[name] = head.predictor, head.choices
    fused = next(iter(fusions.values()))(np.hstack(unseen)[plan.fusing])
    predictors = {name: each.predictor for name, each in base.items()}
    return Stacked(predictors, fusions, choices, plan.fusing, fused)
