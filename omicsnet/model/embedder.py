"""The fitted map from any of a patient's layers to their coordinates."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
import pandas as pd

from omicsnet.encoders.linear import SharedAxes
from omicsnet.encoders.network import Network
from omicsnet.encoders.pca import Features
from omicsnet.errors import InputError
from omicsnet.prepare.transform import LayerTransform
from omicsnet.stats.arrays import Bools, Floats
from omicsnet.stats.perceptron import DenseStep, Perceptron

# Patients by features on the analysis scale, by layer. Features may be absent or in any order.
LayerValues = Mapping[str, pd.DataFrame]
# For each part, by layer: what its encoder read, for the patients who have the layer.
Inputs = Sequence[Mapping[str, pd.DataFrame]]


@dataclass(frozen=True)
class Part:
    """An encoder, and the steps from its codes to the coordinates named."""

    encoder: SharedAxes | Network | Features
    output: Perceptron
    names: tuple[str, ...]

    def keeping(self, kept: Bools) -> Self:
        """Narrow the part to some of its coordinates."""
        chooser = np.arange(len(kept))[:, None] == np.flatnonzero(kept)
        step = DenseStep(chooser.astype(np.float32), np.zeros(chooser.shape[1], np.float32))
        names = tuple(name for name, keep in zip(self.names, kept, strict=True) if keep)
        return replace(self, output=Perceptron((*self.output.steps, step)), names=names)


@dataclass(frozen=True)
class Embedder:
    """Each layer's transform, then one or more encoders."""

    transforms: dict[str, LayerTransform]
    parts: tuple[Part, ...]
    # What it was trained to place a patient by: `any` subset of the layers, or `all` of them. In
    # both, the parts' coordinates add up. With `each`, every layer has coordinates of its own.
    scope: Literal["any", "all", "each"]

    @property
    def idle_layers(self) -> list[str]:
        """The layers that held only noise in training, and so move no patient."""
        used = {name for part in self.parts for name in _used(part)}
        return [name for name in self.transforms if name not in used]

    @property
    def names(self) -> list[str]:
        """The names of all the coordinates."""
        return list(dict.fromkeys(name for part in self.parts for name in part.names))

    def embed(self, values: LayerValues) -> pd.DataFrame:
        """Place every patient who has any of the layers given, sorted by name."""
        return self.place(self.read(values), self._patients(values))

    def read(self, values: LayerValues) -> Inputs:
        """Do the work that does not depend on which other layers a patient has."""
        prepared = {
            name: transform.apply(values[name]).astype(np.float64)
            for name, transform in self.transforms.items()
            if name in values
        }
        return self.read_prepared(prepared)

    def read_prepared(self, prepared: LayerValues) -> Inputs:
        """Do the same from values that have been through the transforms."""
        return [self._read(part, prepared) for part in self.parts]

    def place(self, inputs: Inputs, patients: pd.Index, shown: Bools | None = None) -> pd.DataFrame:
        """Return the coordinates of `patients`, who may repeat. `shown` is rows by layers."""
        blocks = []
        for part, own in zip(self.parts, inputs, strict=True):
            arrays = self._arrays(own, patients, shown)
            if self.scope != "each":
                blocks.append(part.output(part.encoder.encode(arrays)))
            elif len(own[layer := part.encoder.layers[0]]):
                codes = part.output(part.encoder.encode(arrays))
                # Standardised codes have a mean of zero.
                codes[np.isnan(arrays[layer][:, 0])] = 0
                blocks.append(pd.DataFrame(codes, patients, list(part.names)))
        if self.scope == "each":
            return pd.concat(blocks, axis=1)
        return pd.DataFrame(np.sum(blocks, axis=0), patients, list(self.parts[0].names))

    def rebuild(self, values: LayerValues) -> dict[str, pd.DataFrame]:
        """Return each layer, on the analysis scale, for the patients who lack it."""
        patients, inputs = self._patients(values), self.read(values)
        for part, own in zip(self.parts, inputs, strict=True):
            if isinstance(network := part.encoder, Network) and self.scope != "each":
                arrays = self._arrays(own, patients, None)
                has = {name: ~np.isnan(array[:, 0]) for name, array in arrays.items()}
                known = np.any(list(has.values()), axis=0)
                return {
                    name: pd.DataFrame(cells, patients, network.readers[name].features)[rows]
                    for name, cells in network.rebuild(arrays).items()
                    if (rows := known & ~has[name]).any()
                }
        raise InputError(
            "This model has no joint network to rebuild layers with. Train with the default "
            "autoencoder, or with masked, variational or contrastive."
        )

    def _patients(self, values: LayerValues) -> pd.Index:
        given = [values[name].index for name in self.transforms if name in values]
        return pd.Index(sorted(set().union(*given)), name="sample")

    def _read(self, part: Part, prepared: LayerValues) -> dict[str, pd.DataFrame]:
        inputs = {}
        for name in part.encoder.layers:
            transform = self.transforms[name]
            nobody = np.empty((0, len(set(transform.genes or transform.features))))
            frame = prepared[name] if name in prepared else pd.DataFrame(nobody)
            inputs[name] = pd.DataFrame(part.encoder.read(name, frame.to_numpy()), frame.index)
        return inputs

    def _arrays(
        self, inputs: Mapping[str, pd.DataFrame], patients: pd.Index, shown: Bools | None
    ) -> dict[str, Floats]:
        arrays = {name: frame.reindex(patients).to_numpy() for name, frame in inputs.items()}
        if shown is None:
            return arrays
        columns = dict(zip(self.transforms, shown.T, strict=True))
        return {name: np.where(columns[name][:, None], a, np.nan) for name, a in arrays.items()}


def _used(part: Part) -> list[str]:
    return part.encoder.used if isinstance(part.encoder, SharedAxes) else part.encoder.layers


def numbered(count: int, prefix: str = "z") -> tuple[str, ...]:
    """Name coordinates: z1, z2 and so on."""
    return tuple(f"{prefix}{number + 1}" for number in range(count))
