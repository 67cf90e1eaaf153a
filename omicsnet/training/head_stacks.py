"""Stacking a head's learners out of fold: for classes, and for a risk or numbers."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy import optimize
from scipy.special import softmax

from omicsnet.heads.folds import Plan, Problem, sample
from omicsnet.heads.losses import LOSSES
from omicsnet.heads.outputs import RISK_GROUPS, ClassOutput, NumberOutput, Output, RiskOutput
from omicsnet.heads.predictors import logarithm
from omicsnet.heads.response import Response
from omicsnet.heads.ridge import UNPENALISED
from omicsnet.heads.stacking import fit_calibration, fit_class_factors, fit_weights
from omicsnet.model.head import Linear
from omicsnet.model.routes import with_presence
from omicsnet.prepare.target import Target
from omicsnet.settings.train import TrainSettings
from omicsnet.stats.arrays import Floats
from omicsnet.stats.categories import natural_order
from omicsnet.stats.perceptron import Perceptron
from omicsnet.stats.survival import breslow_hazard
from omicsnet.training.head_inputs import Encoded
from omicsnet.training.ridges import Regression
from omicsnet.training.runtime import Runtime
from omicsnet.training.subsets import random_subsets

# A normal prior on the learners' weights, cut off at 0. A few dozen events say little, so the
# others must earn their weight, and the sparse learner, which is the least steady, most of all.
_PRIOR_WEIGHTS, _PRIOR_SD = {"ridge": 0.6, "sparse": -0.4, "network": 0.0}, 0.25
# The ridge model keeps this much, so that patients are always ranked.
_LEAST_RIDGE = 0.05
_HAZARD_GRID = 200


@dataclass(frozen=True)
class InnerFits:
    """The linear parts of a head, for each inner fold and then for the whole training set."""

    target: Target
    regression: Regression
    plan: Plan
    # By learner: fits by outputs by inputs.
    linear: dict[str, Floats]
    projections: list[Linear]


@dataclass(frozen=True)
class HeadStack:
    """The stacked learners."""

    output: Output
    # Both are scores by inputs: the head's linear part, and the linear model nearest to all of it.
    linear: Floats
    nearest: Floats
    weights: dict[str, float]
    notes: tuple[str, ...] = ()


def stack_classes(
    fits: InnerFits, encoded: Encoded, settings: TrainSettings, runtime: Runtime
) -> HeadStack:
    """Each patient also gets a row with some layers hidden, as later patients may lack them."""
    from omicsnet.training.classifiers import train_stack

    regression, plan, target = fits.regression, fits.plan, fits.target
    has, generator = regression.present.to_numpy(), np.random.default_rng(settings.seed)
    limit = settings.classifier.max_rows // min(has.shape[1], 2)
    kept = np.flatnonzero(sample(plan.target, limit, generator))
    again = kept[has[kept].sum(axis=1) > 1]
    x, shown = regression.x[kept], random_subsets(has[again], generator)
    if len(again):
        x = np.vstack([x, encoded.inputs(target.patients[again], shown)])
    owner, present = np.append(kept, again), np.vstack([has[kept], shown])
    masks = plan.training[:, owner], plan.held[:, owner], plan.fusing[owner]
    plan = Plan(plan.target[owner], owner, *masks, regression.response.weights[owner])
    views = np.array([with_presence(projection(x), present) for projection in fits.projections])
    problem = Problem(plan, views, settings.seed)
    stacked = train_stack(problem, settings.classifier, runtime, name="head")

    rows = np.flatnonzero(stacked.unseen)
    # Those whom `scheme=holdout` keeps back are in no fold, and the final fit never saw them.
    unseen_by = (~plan.training[-1] * len(plan.held) + plan.held.argmax(axis=0))[rows]
    scores = [(x @ own.swapaxes(1, 2))[unseen_by, rows] for own in fits.linear.values()]
    opinions = [
        *(softmax(own.astype(float), axis=1) for own in scores),
        stacked.unseen_probabilities,
    ]
    truth, weights = plan.target[rows], plan.row_weights[rows]
    fusion = fit_weights(opinions, truth, weights)
    fused = fusion(np.hstack(opinions))
    factors = fit_class_factors(fused, truth, weights)
    calibration = fit_calibration(fused * factors, truth, present[rows], shift=False)

    logs = logarithm(stacked.stack(views[-1, : len(kept)]))
    logs -= logs.mean(axis=1, keepdims=True)
    linear = [own[-1] for own in fits.linear.values()]
    slopes = [*linear, _nearest_linear(x[: len(kept)], fits.projections[-1], logs)]
    classes = tuple(natural_order(target.values["subtype"]))
    return HeadStack(
        ClassOutput(classes, stacked.stack, fusion, factors, calibration),
        np.vstack(linear),
        np.average(slopes, axis=0, weights=fusion.weights),
        dict(zip([*fits.linear, "base learners"], fusion.weights, strict=True)),
        tuple(note for learned in stacked.learners.values() for note in learned.notes),
    )


def stack_scores(fits: InnerFits, settings: TrainSettings, runtime: Runtime) -> HeadStack:
    """Fit the covariates anew, unpenalised, beside each learner's score from the omics."""
    regression, plan, target = fits.regression, fits.plan, fits.target
    x, fixed, response = regression.x, regression.covariates, regression.response
    linear = {name: own * ~fixed for name, own in fits.linear.items()}
    scores = {name: x @ own.swapaxes(1, 2) for name, own in linear.items()}
    networks: list[Perceptron] = []
    if settings.head.network:
        from omicsnet.training.scorers import train_scorers

        problem = Problem(plan, np.array([each(x) for each in fits.projections]), settings.seed)
        offsets = x[:, fixed] @ fits.linear["ridge"][:, :, fixed].swapaxes(1, 2)
        networks = train_scorers(problem, response, offsets, settings.head, runtime)
        scores["network"] = np.array([own(problem.inputs(i)) for i, own in enumerate(networks)])
    held = plan.held.argmax(axis=0), np.arange(len(x))
    unseen = {name: own[held] for name, own in scores.items()}
    weights, free = _stacking_weights(response, x[:, fixed], unseen)

    whole = np.sum([own[-1] * weights[name][:, None] for name, own in linear.items()], axis=0)
    whole[:, fixed] = free
    network, nearest = None, whole
    if networks:
        *hidden, last = networks[-1].steps
        share = weights["network"]
        network = Perceptron(
            (*hidden, replace(last, weight=last.weight * share, bias=last.bias * share))
        )
        nearest = whole + _nearest_linear(x, fits.projections[-1], scores["network"][-1] * share)
    output: Output
    if target.kind == "numbers":
        moments = target.values.mean().to_numpy(), target.values.std().to_numpy()
        output = NumberOutput(target.names, network, *moments)
    else:
        # Out-of-fold risks are spread as new patients' will be, which in-sample ones are not.
        risk = x[:, fixed] @ free[0] + sum(weights[n] * own[:, 0] for n, own in unseen.items())
        time, event = response.values.T
        days = time.max() * np.linspace(0, 1, _HAZARD_GRID) ** 2
        cutoffs = np.quantile(risk, np.arange(1, len(RISK_GROUPS)) / len(RISK_GROUPS))
        hazard = breslow_hazard(time, event > 0, risk, days)
        output = RiskOutput(network, cutoffs, days, hazard, tuple(settings.times or ()))
    shares = {name: float(own.mean()) for name, own in weights.items()}
    return HeadStack(output, whole.astype(np.float32), nearest, shares)


def _stacking_weights(
    response: Response, covariates: Floats, scores: dict[str, Floats]
) -> tuple[dict[str, Floats], Floats]:
    """Return each learner's weight by output, and outputs by covariates."""
    outputs, count = response.outputs, covariates.shape[1]
    # Terms by outputs by rows.
    terms = np.array(
        [*(own.T for own in scores.values()), *np.repeat(covariates.T[:, None], outputs, 1)]
    )
    mean = np.repeat([*(_PRIOR_WEIGHTS[name] for name in scores), *[0] * count], outputs)
    variance = np.repeat([_PRIOR_SD**2] * len(scores) + [UNPENALISED] * count, outputs)
    least = np.repeat(
        [*(_LEAST_RIDGE * (n == "ridge") for n in scores), *[-np.inf] * count], outputs
    )
    known, parts, rows = (
        torch.tensor(each, dtype=torch.float64)
        for each in (response.values, terms, response.weights)
    )

    def loss_and_gradient(flat: Floats) -> tuple[float, Floats]:
        weights = torch.tensor(flat, requires_grad=True)
        fused = (weights.view(len(parts), -1, 1) * parts).sum(dim=0)
        value = LOSSES[response.kind](fused, known, rows)
        slope, pull = torch.autograd.grad(value, weights)[0].numpy(), (flat - mean) / variance
        return value.item() + pull @ (flat - mean) / 2, slope + pull

    found = optimize.minimize(loss_and_gradient, mean, jac=True, bounds=optimize.Bounds(least))
    table = found.x.reshape(len(terms), outputs)
    return dict(zip(scores, table, strict=False)), table[len(scores) :].T


def _nearest_linear(x: Floats, projection: Linear, scores: Floats) -> Floats:
    """Return outputs by inputs: the regression of a learner's scores on its components."""
    slopes = np.zeros((scores.shape[1], x.shape[1]))
    fitted = np.linalg.lstsq(projection(x), scores - scores.mean(axis=0), rcond=1e-4)[0]
    slopes[:, projection.columns] = (projection.weights @ fitted).T
    return slopes
