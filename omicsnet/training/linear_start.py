"""The linear start of the shared autoencoder."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from omicsnet.model.embedders import LayerEncoder
from omicsnet.prepare.axes import shared_axes
from omicsnet.prepare.components import principal_components
from omicsnet.settings.autoencoder import AutoencoderSettings
from omicsnet.stats.arrays import Floats, Ints
from omicsnet.training.prepared import Prepared

# Where no layer has any signal, a fixed K still needs some coordinates to cut.
_COMPONENTS_OF_NOISE = 5
# A small cohort flattens fewer components, or its layers would seem to share some by chance.
_PATIENTS_PER_AXIS, _FEW = 8, 8


@dataclass(frozen=True)
class LayerScores:
    """A layer's leading principal components, scaled so that the first has variance 1."""

    projection: Floats
    # A row for every patient of the fit; NaN for those who lack the layer.
    scores: Floats
    # The variance below which components fade out.
    floor: float
    # False for a layer that holds only noise, and so plays no part.
    used: bool


@dataclass(frozen=True)
class LinearStart:
    layers: dict[str, LayerScores]
    has_signal: bool
    dimensions: int

    def encoders(self, rows: Ints | slice = slice(None)) -> dict[str, LayerEncoder]:
        """Fit the shared axes to these rows."""
        used = {name: layer for name, layer in self.layers.items() if layer.used}
        scores, floors = [v.scores[rows] for v in used.values()], [v.floor for v in used.values()]
        axes = dict(zip(used, shared_axes(scores, floors, self.dimensions), strict=True))
        unused = np.zeros((1, next(iter(axes.values())).shape[1]))
        return {
            name: LayerEncoder(layer.projection, axes.get(name, unused))
            for name, layer in self.layers.items()
        }

    def codes(self, encoders: dict[str, LayerEncoder]) -> list[Floats]:
        return [encoders[name].from_scores(layer.scores) for name, layer in self.layers.items()]


def fit_linear_start(prepared: Prepared, settings: AutoencoderSettings) -> LinearStart:
    count = max(settings.components, settings.flatten)
    found = {name: principal_components(x.to_numpy(), count) for name, x in prepared.inputs.items()}
    has_signal = any(components.signal for components in found.values())
    layers = {}
    for name, components in found.items():
        kept = min(components.signal if has_signal else _COMPONENTS_OF_NOISE, settings.components)
        variances = components.variances
        projection = components.loadings[:, : max(kept, 1)] / np.sqrt(variances[0])
        scores = project(prepared.inputs[name], projection, prepared.patients)
        flat = min(settings.flatten, max(len(prepared.inputs[name]) // _PATIENTS_PER_AXIS, _FEW))
        floor = float(variances[:flat][-1] / variances[0])
        layers[name] = LayerScores(projection, scores, floor, used=kept > 0)
    return LinearStart(layers, has_signal, settings.widths[-1])


def project(inputs: pd.DataFrame, projection: Floats, patients: pd.Index) -> Floats:
    scores = pd.DataFrame(inputs.to_numpy(np.float64) @ projection, inputs.index)
    values: Floats = scores.reindex(patients).to_numpy()
    return values
