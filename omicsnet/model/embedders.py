"""Fitted maps from patients' layers to coordinates."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from omicsnet.networks.frozen import FrozenNetwork
from omicsnet.prepare.transform import LayerTransform

# Patients by features on the analysis scale, by layer. Features may be absent or in any order.
LayerValues = Mapping[str, pd.DataFrame]


@dataclass(frozen=True)
class ConcatenatedEmbedder:
    """One encoder on all layers side by side. It places only patients who have them all."""

    transforms: dict[str, LayerTransform]
    encoder: FrozenNetwork

    def embed(self, values: LayerValues) -> pd.DataFrame:
        blocks = [transform.apply(values[name]) for name, transform in self.transforms.items()]
        inputs = pd.concat(blocks, axis=1, join="inner")
        codes = pd.DataFrame(self.encoder(inputs.to_numpy()), index=inputs.index)
        return codes.set_axis([f"z{i + 1}" for i in range(codes.shape[1])], axis=1)


@dataclass(frozen=True)
class PerLayerEmbedder:
    """An encoder for each layer, with their standardised codes side by side."""

    transforms: dict[str, LayerTransform]
    encoders: dict[str, FrozenNetwork]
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
class SharedEmbedder:
    """Any subset of layers into one space."""

    transforms: dict[str, LayerTransform]
    encoders: dict[str, FrozenNetwork]

    def embed(self, values: LayerValues) -> pd.DataFrame:
        """Place every patient who has any of the layers given."""
        codes = [
            pd.DataFrame(encoder(self.transforms[name].apply(values[name]).to_numpy()), values[name].index)
            for name, encoder in self.encoders.items()
            if name in values
        ]
        return pd.concat(codes).groupby(level=0).mean().astype(np.float64).add_prefix("z")


Embedder = ConcatenatedEmbedder | PerLayerEmbedder | SharedEmbedder
