"""From trained classifiers to the model's assigners."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from omicsnet.cohort.data import Layer
from omicsnet.heads.folds import Problem, plan_fits
from omicsnet.heads.learners import learn_logistic
from omicsnet.heads.predictors import Calibration, Stack, WeightedMean
from omicsnet.heads.stacking import fit_calibration
from omicsnet.model.profiling import profile_layer
from omicsnet.model.routes import Assigner, Route, choose_routes, pool
from omicsnet.model.subtype_model import SubtypeModel
from omicsnet.settings.classifier import ClassifierSettings, LogisticSettings
from omicsnet.training.routes import Task, Trained, fit_scaling

_POOLED_SUBSETS = 40
_PANEL = ClassifierSettings(folds=5, logistic=LogisticSettings(costs=[1.0]))


def build_assigner(task: Task, trained: Sequence[Trained]) -> Assigner:
    """Join the routes with the profiles of what they read."""
    routes = tuple(each.route for each in trained)
    profiles = task.profiles(routes)
    pooling = _calibrate_pooling(task, trained, list(profiles))
    return Assigner(profiles, routes, task.embedding.embedder, pooling)


def _calibrate_pooling(
    task: Task, trained: Sequence[Trained], layers: Sequence[str]
) -> Calibration | None:
    """Calibrate on the subsets of layers that no single route serves."""
    routes = [each.route for each in trained]
    unseen = {id(each.route): each.unseen for each in trained}
    draws = np.random.default_rng(task.settings.seed).random((_POOLED_SUBSETS, len(layers)))
    pooled, target, present = [], [], []
    for has in np.unique(draws < 0.5, axis=0):
        chosen = choose_routes(routes, [name for name, on in zip(layers, has, strict=True) if on])
        if len(chosen) < 2:
            continue
        opinions = [unseen[id(route)] for route in chosen]
        patients = pd.concat(opinions, axis=1, join="inner").index
        used = [any(name in route.layers for route in chosen) for name in layers]
        pooled.append(pool([opinion.loc[patients].to_numpy() for opinion in opinions]))
        target.append(task.codes[patients].to_numpy())
        present.append(np.tile(used, (len(patients), 1)))
    if not pooled:
        return None
    return fit_calibration(np.vstack(pooled), np.concatenate(target), np.vstack(present))


def with_panel(
    model: SubtypeModel, layer: Layer, features: Sequence[str], labels: pd.Series
) -> SubtypeModel:
    """Add a calibrated logistic regression on a few features, for `predict panel=LAYER`."""
    labels = labels.reindex(layer.patients.sort_values()).dropna()
    seen, target = np.unique(labels.map(model.subtypes.index), return_inverse=True)
    values = layer.analysed.loc[labels.index, list(features)].to_numpy(np.float64)
    scaling = fit_scaling(values, jointly=False)
    plan = plan_fits(target, np.arange(len(target)), _PANEL, seed=0)
    learned = learn_logistic(Problem(plan, scaling(values)[None], seed=0), _PANEL.logistic)
    route = Route(
        (layer.name,),
        {layer.name: tuple(features)},
        scaling,
        Stack({"logistic": learned.predictor}, WeightedMean(np.ones(1))),
        fit_calibration(learned.out_of_fold, target, np.ones((len(target), 1), dtype=bool)),
        np.isin(np.arange(len(model.subtypes)), seen),
    )
    panel = Assigner({layer.name: profile_layer(layer, features, labels)}, (route,))
    return replace(model, panels=model.panels | {layer.name: panel})
