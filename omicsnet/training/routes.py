"""Training one classifier, and scoring it on patients who chose nothing."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from omicsnet.cohort.data import Layer
from omicsnet.cohort.references import References
from omicsnet.cohort.scales import mvalues_to_betas
from omicsnet.heads.folds import Plan, Problem, plan_fits, sample
from omicsnet.heads.metrics import FINAL
from omicsnet.heads.selection import rank_by_moderated_t, rank_by_tukey
from omicsnet.heads.stacking import Stacked, fit_calibration
from omicsnet.model.profiles import LayerProfile
from omicsnet.model.profiling import profile_layer
from omicsnet.model.routes import Route, Scaling, gather
from omicsnet.prepare.features import select_features
from omicsnet.settings.train import TrainSettings
from omicsnet.stats.arrays import Bools, Floats, Ints
from omicsnet.stats.groups import group_moments
from omicsnet.training.inputs import Input
from omicsnet.training.results import Embedding
from omicsnet.training.runtime import Runtime

MIN_PATIENTS = 6


@dataclass(frozen=True)
class Task:
    """Everything that training the classifiers needs."""

    embedding: Embedding
    # By discovery patient: the subtype's place in `subtypes`.
    codes: pd.Series
    subtypes: tuple[str, ...]
    settings: TrainSettings
    references: References
    runtime: Runtime
    _profiles: dict[tuple[str, frozenset[str]], LayerProfile] = field(default_factory=dict)

    def profiles(
        self, routes: Sequence[Route], coded: Collection[str] = ()
    ) -> dict[str, LayerProfile]:
        """Profile the features that these routes read, and those behind the `coded` layers."""
        profiles, transforms = {}, self.embedding.embedder.transforms
        for name, layer in self.embedding.cohort.layers.items():
            lists = [route.features.get(name) for route in routes if name in route.layers]
            lists += [None] * (name in coded)
            features = frozenset(f for own in lists for f in own or transforms[name].features)
            if features and (name, features) not in self._profiles:
                self._profiles[name, features] = profile_layer(layer, features, self.codes)
            if features:
                profiles[name] = self._profiles[name, features]
        return profiles

    def having(self, layers: tuple[str, ...], patients: pd.Index) -> pd.Index:
        """Keep those who have all these layers."""
        has = self.embedding.cohort.presence.loc[patients, list(layers)]
        return patients[has.all(axis=1).to_numpy()]

    def sampled(self, patients: pd.Index, limit: int) -> pd.Index:
        """Keep about `limit` patients, in their subtypes' proportions."""
        generator = np.random.default_rng(self.settings.seed)
        return patients[sample(self.codes[patients].to_numpy(), limit, generator)]

    def plan(self, rows: pd.Index) -> tuple[Plan, Bools]:
        """Plan the fits for rows named by patient, and say which subtypes have any."""
        seen, target = np.unique(self.codes[rows].to_numpy(), return_inverse=True)
        patients = pd.factorize(rows)[0]
        plan = plan_fits(target, patients, self.settings.classifier, self.settings.seed)
        return plan, np.isin(np.arange(len(self.subtypes)), seen)

    def stack(self, plan: Plan, views: Floats, name: str) -> Stacked:
        """Train the learners and fusions."""
        from omicsnet.training.classifiers import train_stack

        problem = Problem(plan, views, self.settings.seed)
        return train_stack(problem, self.settings.classifier, self.runtime, name=name)


@dataclass(frozen=True)
class Trained:
    """A route, with what its training leaves that the model does not keep."""

    name: str
    route: Route
    stacked: Stacked
    # Calibrated probabilities of training patients, from learners that never saw them.
    unseen: pd.DataFrame

    def opinions(self, unscaled: Floats, present: Bools) -> dict[str, Floats]:
        """Return every learner's probabilities, the final ones last."""
        each = self.stacked.every_opinion(self.route.inputs(unscaled, present))
        widened = {name: self.route.widen(opinion) for name, opinion in each.items()}
        return widened | {FINAL: self.route(unscaled, present)}


@dataclass(frozen=True)
class Tested:
    """Every learner's probabilities for one input's test patients."""

    input: Input
    patients: pd.Index
    opinions: dict[str, Floats]
    # Whether the patients were also kept from the network behind the codes.
    held_out: bool


def fit_scaling(values: Floats, *, jointly: bool) -> Scaling:
    """Codes are scaled jointly, which keeps the distances that they were clustered by."""
    moments = group_moments(values, np.zeros(len(values), dtype=int))
    variance = np.nan_to_num(moments.variance)
    if jointly:
        variance = np.full_like(variance, variance.mean())
    return Scaling(np.nan_to_num(moments.means[0]), np.sqrt(np.where(variance > 0, variance, 1)))


def train_route(task: Task, wanted: Input, patients: pd.Index) -> Trained | None:
    """Train on those of `patients` who have the layers; None if they are too few to learn from."""
    patients = task.having(wanted.layers, patients)
    if len(patients) < MIN_PATIENTS or task.codes[patients].nunique() < 2:
        return None
    patients = task.sampled(patients, task.settings.classifier.max_rows)
    plan, known = task.plan(patients)
    features: dict[str, tuple[str, ...]] = {}
    layers = task.embedding.cohort.subset(patients).layers
    values = {name: layers[name].analysed for name in wanted.layers}
    if wanted.source == "codes":
        unscaled = [task.embedding.embedder.embed(values).loc[patients].to_numpy(np.float64)]
    else:
        by_fit = {name: _choose_features(task, layers[name], plan) for name in wanted.layers}
        choices = [
            dict(zip(by_fit, names, strict=True)) for names in zip(*by_fit.values(), strict=True)
        ]
        unscaled, features = [gather(values, chosen) for chosen in choices], choices[-1]
    scalings = [
        fit_scaling(view[rows], jointly=not features)
        for view, rows in zip(unscaled, plan.training[-len(unscaled) :], strict=True)
    ]
    views = np.array([scale(view) for scale, view in zip(scalings, unscaled, strict=True)])
    stacked = task.stack(plan, views, wanted.name)
    present = np.ones((len(stacked.unseen_probabilities), 1), dtype=bool)
    calibration = fit_calibration(
        stacked.unseen_probabilities, plan.target[stacked.unseen], present
    )
    complete = not features and set(wanted.layers) == set(task.embedding.embedder.transforms)
    route = Route(
        wanted.layers, features, scalings[-1], stacked.stack, calibration, known, complete
    )
    unseen = route.widen(calibration(stacked.unseen_probabilities, present))
    return Trained(wanted.name, route, stacked, pd.DataFrame(unseen, patients[stacked.unseen]))


def _choose_features(task: Task, layer: Layer, plan: Plan) -> list[tuple[str, ...]]:
    """Return each fit's own choice. All take as many as the final one, to train as one batch."""
    settings = task.settings.classifier.selection
    filters = replace(task.settings.prepare, top_features=None)
    candidates = select_features(layer, filters, task.references).features
    values = layer.analysed[candidates]
    rank: Callable[..., tuple[Ints, int]] = rank_by_tukey
    if layer.scale in ("beta", "mvalue"):
        rank = rank_by_moderated_t
        values = mvalues_to_betas(values) if layer.scale == "mvalue" else values
    cells = values.to_numpy()
    ranked = [rank(cells[rows], plan.target[rows], settings) for rows in plan.training]
    count = max(ranked[-1][1], settings.min_features)
    return [tuple(candidates[order[:count]]) for order, _ in ranked]
