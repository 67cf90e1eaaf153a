"""The ways from a patient's layers to subtype probabilities."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import softmax

from omicsnet.heads.predictors import Calibration, Stack, logarithm
from omicsnet.model.embedder import Embedder, LayerValues
from omicsnet.model.profiles import LayerProfile
from omicsnet.stats.arrays import Bools, Floats, distinct_rows


@dataclass(frozen=True)
class Scaling:
    """The training mean and spread of a classifier's inputs."""

    centre: Floats
    spread: Floats

    def __call__(self, values: pd.DataFrame | Floats) -> Floats:
        """Standardise, putting what is missing at the training mean."""
        return np.nan_to_num((np.asarray(values, np.float64) - self.centre) / self.spread)


@dataclass(frozen=True)
class Route:
    """One classifier, with the inputs that it reads."""

    layers: tuple[str, ...]
    # The chosen features by layer. With none, it reads the layers' codes in the embedding.
    features: dict[str, tuple[str, ...]]
    scaling: Scaling
    stack: Stack
    calibration: Calibration
    # Which of the model's subtypes had patients to learn from.
    known: Bools
    # It reads all that was clustered, so other routes could add nothing.
    complete: bool = False
    # It takes any subset of its layers, and is told which are present.
    any_subset: bool = False

    def read(self, values: LayerValues, embedder: Embedder | None) -> Floats:
        """Return the unscaled inputs of patients who come in the same order in every layer."""
        if self.features:
            return gather(values, self.features)
        assert embedder is not None
        given = {name: values[name] for name in self.layers if name in values}
        return np.asarray(embedder.embed(given).loc[next(iter(given.values())).index])

    def presence(self, layers: Sequence[str], rows: int) -> Bools:
        told = self.layers if self.any_subset else self.layers[:1]
        return np.tile(np.isin(told, list(layers)), (rows, 1))

    def inputs(self, unscaled: Floats, present: Bools) -> Floats:
        return with_presence(self.scaling(unscaled), present)

    def widen(self, probabilities: Floats) -> Floats:
        """Give the subtypes that it never saw a probability of 0."""
        return np.asarray(probabilities @ np.eye(len(self.known))[self.known])

    def __call__(self, unscaled: Floats, present: Bools) -> Floats:
        return self.widen(self.calibration(self.stack(self.inputs(unscaled, present)), present))


def gather(values: LayerValues, features: dict[str, tuple[str, ...]]) -> Floats:
    """Put the layers' chosen features side by side."""
    blocks = [values[name].reindex(columns=list(names)) for name, names in features.items()]
    return np.hstack(blocks).astype(np.float64)


def with_presence(inputs: Floats, present: Bools) -> Floats:
    """Tell a classifier that takes any subset of layers which are present."""
    return np.hstack([inputs, present]) if present.shape[1] > 1 else inputs


def choose_routes(routes: Sequence[Route], layers: Sequence[str]) -> list[Route]:
    """Return the best single route for these layers, or else routes that share none of them."""
    possible = [route for route in routes if set(route.layers) <= set(layers)]
    for alone in (
        [route for route in possible if route.complete],
        [route for route in possible if len(route.layers) == len(layers)],
        [route for route in routes if route.any_subset and layers],
    ):
        if alone:
            return alone[:1]
    chosen: list[Route] = []
    for route in sorted(possible, key=lambda route: -len(route.layers)):
        if not any(set(route.layers) & set(other.layers) for other in chosen):
            chosen.append(route)
    return chosen


def pool(opinions: Sequence[Floats]) -> Floats:
    """The normalised geometric mean of several routes' probabilities."""
    return np.asarray(softmax(logarithm(np.array(opinions)).mean(axis=0), axis=1))


@dataclass(frozen=True)
class Assigner:
    """Routes that between them serve any subset of some layers."""

    profiles: dict[str, LayerProfile]
    # A model with a head has none.
    routes: tuple[Route, ...]
    embedder: Embedder | None = None
    # For the pooled probabilities of several routes.
    pooling: Calibration | None = None

    @property
    def idle_layers(self) -> list[str]:
        """The layers that held only noise in training, and so can move no call."""
        read = {name for route in self.routes for name in route.features}
        idle = self.embedder.idle_layers if self.embedder and self.routes else []
        return [name for name in idle if name not in read]

    def probabilities(self, values: LayerValues, usable: pd.DataFrame) -> tuple[Floats, list[str]]:
        """Return the probabilities (NaN where no route serves) and the layers that gave them.

        `usable` holds booleans, patients by layers.
        """
        result = np.full((len(usable), len(self.routes[0].known)), np.nan)
        used = np.full(len(usable), "", dtype=object)
        patterns, pattern_of = distinct_rows(usable.to_numpy())
        for number, pattern in enumerate(patterns):
            rows, layers = pattern_of == number, list(usable.columns[pattern])
            routes = choose_routes(self.routes, layers)
            if not routes:
                continue
            layers = [name for name in layers if any(name in route.layers for route in routes)]
            given = {
                name: self.filled(name, values[name].loc[usable.index[rows]]) for name in layers
            }
            opinions = [
                route(route.read(given, self.embedder), route.presence(layers, rows.sum()))
                for route in routes
            ]
            result[rows], used[rows] = opinions[0], ",".join(layers)
            if len(routes) > 1:
                result[rows] = pool(opinions)
                if self.pooling is not None:
                    present = np.tile(np.isin(list(self.profiles), layers), (rows.sum(), 1))
                    result[rows] = self.pooling(result[rows], present)
        return result, list(used)

    def filled(self, layer: str, values: pd.DataFrame) -> pd.DataFrame:
        """Predict each patient's missing cells from their others."""
        transform = self.embedder.transforms.get(layer) if self.embedder else None
        if transform is not None and transform.neighbours is not None:
            return values  # a model of format 1 imputes from its stored patients
        return self.profiles[layer].filled(values)
