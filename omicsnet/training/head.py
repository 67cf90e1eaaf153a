"""Fitting a head to one training set. Every choice is made inside it."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import torch
from scipy import optimize
from scipy.special import softmax

from omicsnet.heads.folds import Plan, Problem, plan_fits, sample
from omicsnet.heads.losses import LOSSES
from omicsnet.heads.outputs import RISK_GROUPS, ClassOutput, NumberOutput, Output, RiskOutput
from omicsnet.heads.predictors import logarithm
from omicsnet.heads.response import Response
from omicsnet.heads.stacking import fit_calibration, fit_class_factors, fit_weights
from omicsnet.model.head import Head, Linear
from omicsnet.model.routes import with_presence
from omicsnet.prepare.target import Target
from omicsnet.settings.classifier import ClassifierSettings
from omicsnet.settings.train import TrainSettings
from omicsnet.stats.arrays import Floats
from omicsnet.stats.categories import natural_order
from omicsnet.stats.perceptron import Perceptron
from omicsnet.stats.survival import breslow_hazard
from omicsnet.training.head_inputs import CODES, COVARIATES, Encoded
from omicsnet.training.ridges import Regression, fit_panels, fit_rivals, project, weigh_layers
from omicsnet.training.runtime import Runtime
from omicsnet.training.subsets import random_subsets

# A normal prior on the weights of the ridge model and the network. A few dozen events say little.
_STACK_MEAN, _STACK_SD = (0.75, 0.25), 0.25
_HAZARD_GRID = 200
LEADERS = 30


@dataclass(frozen=True)
class FittedHead:
    """A head, with what its training leaves that the model does not keep."""

    head: Head
    # output, layer, feature, effect: the features of which one SD more moves each score most, in
    # the linear model nearest to the head; and the same for each inner fold's ridge model.
    leaders: pd.DataFrame
    inner_leaders: list[pd.DataFrame]
    # By block: its share of the prior variance. By learner: its weight in the stack.
    layer_weights: pd.Series
    learner_weights: pd.Series
    # The `layer` and `feature` of the largest panel, in the order chosen.
    panel: pd.MultiIndex
    notes: tuple[str, ...]


@dataclass(frozen=True)
class _Stacked:
    output: Output
    # Outputs by inputs: the ridge model's weights in the head, and those of the linear model
    # nearest to the whole head.
    ridge: Floats
    nearest: Floats
    weights: dict[str, float]
    notes: tuple[str, ...] = ()


def fit_head(
    encoded: Encoded,
    target: Target,
    clinical: pd.DataFrame,
    settings: TrainSettings,
    runtime: Runtime,
) -> FittedHead:
    """`clinical` holds the columns of the rival that has no omics."""
    own, patients, seed = settings.head, target.patients, settings.seed
    regression = weigh_layers(encoded, patients, Response.of(target, own.balance), seed)
    inner = settings.classifier if target.kind == "classes" else ClassifierSettings(folds=own.folds)
    strata = target.strata * (target.kind != "numbers")
    plan = plan_fits(strata, np.arange(len(patients)), inner, seed)
    ridges = regression.fit(np.array([regression.variances] * len(plan.training)), plan.training)
    projections = project(regression, plan, own.components)
    stack = _stack_classes if target.kind == "classes" else _stack_scores
    stacked = stack(encoded, target, regression, plan, ridges, projections, settings, runtime)

    panels, picked = fit_panels(regression, settings.panel.sizes)
    head = Head(
        target.kind,
        target.names,
        encoded.design,
        encoded.blocks,
        Linear(np.arange(len(regression.block)), stacked.ridge.T),
        projections[-1],
        stacked.output,
        fit_rivals(regression, clinical.loc[patients]) | panels,
    )
    names = stacked.output.classes if isinstance(stacked.output, ClassOutput) else target.names
    columns = encoded.columns
    spread = regression.x.std(axis=0)
    leaders, *inner_leaders = (
        _leaders(weights * spread, columns, names) for weights in (stacked.nearest, *ridges[:-1])
    )
    shares = pd.DataFrame(regression.variances.T, regression.block)[~regression.covariates]
    shares = shares.groupby(level=0, sort=False).first()
    shares, learners = (shares / shares.sum()).mean(axis=1), pd.Series(stacked.weights)
    return FittedHead(
        head, leaders, inner_leaders, shares, learners, columns[picked], stacked.notes
    )


def _leaders(effects: Floats, columns: pd.MultiIndex, outputs: tuple[str, ...]) -> pd.DataFrame:
    features = np.flatnonzero(~columns.get_level_values("layer").isin([COVARIATES, CODES]))
    best = features[np.argsort(-np.abs(effects[:, features]), axis=1, kind="stable")[:, :LEADERS]]
    table = columns[best.ravel()].to_frame(index=False)
    table.insert(0, "output", np.repeat(outputs, best.shape[1]))
    return table.assign(effect=np.take_along_axis(effects, best, axis=1).ravel().astype(float))


def _stack_classes(
    encoded: Encoded,
    target: Target,
    regression: Regression,
    plan: Plan,
    ridges: Floats,
    projections: list[Linear],
    settings: TrainSettings,
    runtime: Runtime,
) -> _Stacked:
    """Each patient also gets a row with some layers hidden, as later patients may lack them."""
    from omicsnet.training.classifiers import train_stack

    has, classifier = regression.present.to_numpy(), settings.classifier
    generator = np.random.default_rng(settings.seed)
    kept = np.flatnonzero(
        sample(plan.target, classifier.max_rows // min(has.shape[1], 2), generator)
    )
    again = kept[has[kept].sum(axis=1) > 1]
    x, shown = regression.x[kept], random_subsets(has[again], generator)
    if len(again):
        x = np.vstack([x, encoded.inputs(target.patients[again], shown)])
    owner, present = np.append(kept, again), np.vstack([has[kept], shown])
    masks = plan.training[:, owner], plan.held[:, owner], plan.fusing[owner]
    plan = Plan(plan.target[owner], owner, *masks, regression.response.weights[owner])
    views = np.array([with_presence(projection(x), present) for projection in projections])
    problem = Problem(plan, views, settings.seed)
    stacked = train_stack(problem, classifier, runtime, name=target.title)

    linear = x @ ridges[-1].T
    for rows, ridge in zip(plan.held, ridges, strict=False):
        linear[rows] = x[rows] @ ridge.T
    rows = stacked.unseen
    opinions = [softmax(linear[rows].astype(float), axis=1), stacked.unseen_probabilities]
    fusion = fit_weights(opinions, plan.target[rows], plan.row_weights[rows])
    fused = fusion(np.hstack(opinions))
    factors = fit_class_factors(fused, plan.target[rows], plan.row_weights[rows])
    calibration = fit_calibration(fused * factors, plan.target[rows], present[rows], shift=False)
    classes = tuple(natural_order(target.values["subtype"]))
    logs = logarithm(stacked.stack(views[-1]))
    logs = (logs - logs.mean(axis=1, keepdims=True))[: len(kept)]
    slopes = _nearest_linear(x[: len(kept)], projections[-1], logs)
    first, second = fusion.weights
    return _Stacked(
        ClassOutput(classes, stacked.stack, fusion, factors, calibration),
        ridges[-1],
        first * ridges[-1] + second * slopes,
        {"ridge": first, "base learners": second},
        tuple(note for learned in stacked.learners.values() for note in learned.notes),
    )


def _stack_scores(
    encoded: Encoded,
    target: Target,
    regression: Regression,
    plan: Plan,
    ridges: Floats,
    projections: list[Linear],
    settings: TrainSettings,
    runtime: Runtime,
) -> _Stacked:
    """The covariates keep the ridge model's weights, and the two omics scores are added to them."""
    x, fixed, response = regression.x, regression.covariates, regression.response
    offsets = x[:, fixed] @ ridges[:, :, fixed].swapaxes(1, 2)
    learners, network = {"ridge": x @ (ridges * ~fixed).swapaxes(1, 2)}, None
    if settings.head.network:
        from omicsnet.training.scorers import train_scorers

        problem = Problem(plan, np.array([each(x) for each in projections]), settings.seed)
        networks = train_scorers(problem, response, offsets, settings.head, runtime)
        scores = np.array([each(view) for each, view in zip(networks, problem.views, strict=True)])
        # A Cox loss leaves each network's level free.
        levels = (scores * plan.training[..., None]).sum(axis=1) / plan.training.sum(axis=1)[
            :, None
        ]
        learners["network"], network = scores - levels[:, None], networks[-1]
    held = plan.held.argmax(axis=0), np.arange(len(x))
    offset, unseen = offsets[held], np.array([scores[held] for scores in learners.values()])
    weights = _stacking_weights(response, offset, unseen)
    nearest = ridge = ridges[-1] * np.where(fixed, 1, weights[0, :, None])
    if network is not None:
        *hidden, last = network.steps
        bias = (last.bias - levels[-1]) * weights[1]
        network = Perceptron((*hidden, replace(last, weight=last.weight * weights[1], bias=bias)))
        nearest = ridge + _nearest_linear(x, projections[-1], network(problem.views[-1]))
    shares = dict(zip(learners, weights.mean(axis=1), strict=True))
    if target.kind == "numbers":
        moments = target.values.mean().to_numpy(), target.values.std().to_numpy()
        return _Stacked(NumberOutput(target.names, network, *moments), ridge, nearest, shares)
    # Out-of-fold risks are spread as new patients' will be, which in-sample ones are not.
    risk, (time, event) = (
        (offset + (unseen * weights[:, None]).sum(axis=0))[:, 0],
        response.values.T,
    )
    days = time.max() * np.linspace(0, 1, _HAZARD_GRID) ** 2
    cutoffs = np.quantile(risk, np.arange(1, len(RISK_GROUPS)) / len(RISK_GROUPS))
    hazard = breslow_hazard(time, event > 0, risk, days)
    output = RiskOutput(network, cutoffs, days, hazard, tuple(settings.times or ()))
    return _Stacked(output, ridge.astype(np.float32), nearest, shares)


def _stacking_weights(response: Response, offset: Floats, scores: Floats) -> Floats:
    """Return learners by outputs, from out-of-fold scores of learners by rows by outputs."""
    mean = np.array(_STACK_MEAN if len(scores) > 1 else [1.0]).repeat(response.outputs)
    known, base, parts, rows = (
        torch.tensor(each, dtype=torch.float64)
        for each in (response.values, offset.T, scores.swapaxes(1, 2), response.weights)
    )

    def loss_and_gradient(flat: Floats) -> tuple[float, Floats]:
        weights = torch.tensor(flat, requires_grad=True)
        fused = base + (weights.view(len(parts), -1, 1) * parts).sum(dim=0)
        value = LOSSES[response.kind](fused, known, rows)
        slope, gaps = torch.autograd.grad(value, weights)[0].numpy(), (flat - mean) / _STACK_SD
        return value.item() + gaps @ gaps / 2, slope + gaps / _STACK_SD

    # The ridge model keeps some weight, so that patients are always ranked.
    bounds = [(0.05 * (number < response.outputs), 3) for number in range(len(mean))]
    found = optimize.minimize(loss_and_gradient, mean, jac=True, bounds=bounds)
    return np.asarray(found.x.reshape(len(scores), -1))


def _nearest_linear(x: Floats, projection: Linear, scores: Floats) -> Floats:
    """Return outputs by inputs: the regression of a learner's scores on its components."""
    slopes = np.zeros((scores.shape[1], x.shape[1]))
    fitted = np.linalg.lstsq(projection(x), scores - scores.mean(axis=0), rcond=1e-4)[0]
    slopes[:, projection.columns] = (projection.weights @ fitted).T
    return slopes
