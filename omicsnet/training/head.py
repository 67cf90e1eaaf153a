"""Fitting a head to one training set. Every choice is made inside it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from omicsnet.heads.folds import plan_fits
from omicsnet.heads.outputs import ClassOutput
from omicsnet.heads.response import Response
from omicsnet.model.head import Head, Linear
from omicsnet.prepare.target import Target
from omicsnet.settings.classifier import ClassifierSettings
from omicsnet.settings.train import TrainSettings
from omicsnet.stats.arrays import Floats
from omicsnet.training.head_inputs import CODES, COVARIATES, Encoded
from omicsnet.training.head_stacks import InnerFits, stack_classes, stack_scores
from omicsnet.training.ridges import fit_panels, fit_rivals, project, weigh_layers
from omicsnet.training.runtime import Runtime

# The features that are named for each output.
_LEADERS = 30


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
    linear, projections = regression.fit_linear(plan), project(regression, plan, own.components)
    fits = InnerFits(target, regression, plan, linear, projections)
    if target.kind == "classes":
        stacked = stack_classes(fits, encoded, settings, runtime)
    else:
        stacked = stack_scores(fits, settings, runtime)

    panels, picked = fit_panels(regression, settings.panel.sizes)
    head = Head(
        target.kind,
        target.names,
        encoded.design,
        encoded.blocks,
        Linear(np.arange(len(regression.block)), stacked.linear.T),
        projections[-1],
        stacked.output,
        fit_rivals(regression, clinical.loc[patients]) | panels,
    )
    names = stacked.output.classes if isinstance(stacked.output, ClassOutput) else target.names
    columns = encoded.columns
    spread = regression.x.std(axis=0)
    leaders, *inner_leaders = (
        _leaders(weights * spread, columns, names)
        for weights in (stacked.nearest, *linear["ridge"][:-1])
    )
    shares = pd.DataFrame(regression.variances.T, regression.block)[~regression.covariates]
    shares = shares.groupby(level=0, sort=False).first()
    shares, learners = (shares / shares.sum()).mean(axis=1), pd.Series(stacked.weights)
    return FittedHead(
        head, leaders, inner_leaders, shares, learners, columns[picked], stacked.notes
    )


def _leaders(effects: Floats, columns: pd.MultiIndex, outputs: tuple[str, ...]) -> pd.DataFrame:
    features = np.flatnonzero(~columns.get_level_values("layer").isin([COVARIATES, CODES]))
    best = features[np.argsort(-np.abs(effects[:, features]), axis=1, kind="stable")[:, :_LEADERS]]
    table = columns[best.ravel()].to_frame(index=False)
    table.insert(0, "output", np.repeat(outputs, best.shape[1]))
    return table.assign(effect=np.take_along_axis(effects, best, axis=1).ravel().astype(float))
