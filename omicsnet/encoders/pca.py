"""The comparisons without a network: principal components of all features, or the features."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from omicsnet.prepare.components import principal_components
from omicsnet.stats.arrays import Floats


@dataclass(frozen=True)
class Features:
    """Prepared layers side by side, with an absent one at its training means."""

    layers: list[str]

    def read(self, layer: str, prepared: Floats) -> Floats:
        """Return the layer as it is."""
        return prepared

    def encode(self, inputs: Mapping[str, Floats]) -> Floats:
        """Return the features, from inputs that are NaN in the rows of those who lack a layer."""
        return np.nan_to_num(np.hstack([inputs[name] for name in self.layers]), copy=False)


def standardised_axes(centred: Floats, count: int) -> Floats:
    """Return the matrix that gives the principal components of the standardised columns."""
    spread = np.maximum(centred.std(axis=0), 1e-6)
    return np.asarray(principal_components(centred / spread, count).loadings / spread[:, None])
