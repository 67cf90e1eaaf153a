"""Fitted maps from patients' layers to coordinates."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from omicsnet.prepare.axes import combine_codes
from omicsnet.prepare.transform import LayerTransform
from omicsnet.stats.arrays import Floats
from omicsnet.stats.perceptron import Perceptron

# Patients by features on the analysis scale, by layer. Features may be absent or in any order.
LayerValues = Mapping[str, pd.DataFrame]


@dataclass(frozen=True)
class ConcatenatedEmbedder:
    """One encoder on all layers side by side. It places only patients who have them all."""

    transforms: dict[str, LayerTransform]
    encoder: Perceptron

    def embed(self, values: LayerValues) -> pd.DataFrame:
        blocks = [transform.apply(values[name]) for name, transform in self.transforms.items()]
        inputs = pd.concat(blocks, axis=1, join="inner")
        return as_coordinates(self.encoder(inputs.to_numpy()), inputs.index)


@dataclass(frozen=True)
class PerLayerEmbedder:
    """An encoder for each layer, with their standardised codes side by side."""

    transforms: dict[str, LayerTransform]
    encoders: dict[str, Perceptron]
    # The names of each encoder's outputs, such as `rppa:17`.
    code_names: dict[str, tuple[str, ...]]

    def embed(self, values: LayerValues) -> pd.DataFrame:
        """Return the codes of the layers given, for the patients who have all of those."""
        blocks = []
        for name in (name for name in self.encoders if name in values):
            inputs = self.transforms[name].apply(values[name])
            codes = self.encoders[name](inputs.to_numpy())
            blocks.append(pd.DataFrame(codes, inputs.index, list(self.code_names[name])))
        return pd.concat(blocks, axis=1, join="inner")


@dataclass(frozen=True)
class LayerEncoder:
    """One layer's part of the shared coordinates."""

    projection: Floats  # inputs by principal components
    linear: Floats  # components by coordinates
    nonlinear: Perceptron | None = None

    def from_scores(self, scores: Floats) -> Floats:
        codes = scores @ self.linear
        return codes if self.nonlinear is None else codes + self.nonlinear(scores)


@dataclass(frozen=True)
class SharedEmbedder:
    """Any subset of layers into one space."""

    transforms: dict[str, LayerTransform]
    encoders: dict[str, LayerEncoder]
    # Of all the layers' codes side by side. It predicts the codes of absent layers.
    covariance: Floats

    def embed(self, values: LayerValues) -> pd.DataFrame:
        """Place every patient who has any of the layers given."""
        return self.combine(self.layer_codes(values))

    def layer_codes(self, values: LayerValues) -> dict[str, pd.DataFrame]:
        codes = {}
        for name in (name for name in self.encoders if name in values):
            encoder, inputs = self.encoders[name], self.transforms[name].apply(values[name])
            scores = inputs.to_numpy(np.float64) @ encoder.projection
            codes[name] = pd.DataFrame(encoder.from_scores(scores), inputs.index)
        return codes

    def combine(self, codes: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
        """Turn the codes of any layers into coordinates, sorted by patient."""
        patients = pd.Index(
            sorted({p for part in codes.values() for p in part.index}), name="sample"
        )
        absent = np.full((len(patients), len(self.covariance) // len(self.encoders)), np.nan)
        blocks = [
            codes[name].reindex(patients).to_numpy() if name in codes else absent
            for name in self.encoders
        ]
        return as_coordinates(combine_codes(blocks, self.covariance), patients)


def as_coordinates(values: Floats, patients: pd.Index) -> pd.DataFrame:
    return pd.DataFrame(values, patients, [f"z{i + 1}" for i in range(values.shape[1])])


Embedder = ConcatenatedEmbedder | PerLayerEmbedder | SharedEmbedder
