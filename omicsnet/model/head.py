"""The model of a target: from any of a patient's layers, and covariates, to a prediction."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from omicsnet.heads.outputs import ClassOutput, Output
from omicsnet.model.embedder import Embedder, LayerValues
from omicsnet.model.routes import with_presence
from omicsnet.prepare.design import Design
from omicsnet.prepare.target import TargetKind
from omicsnet.stats.arrays import Bools, Floats, Ints

# The rivals' names. The last two go on with a layer's name and with a number of features.
CLINICAL, PLAIN, OMICS, LAYER, PANEL = "clinical", "plain", "omics", "layer ", "panel "


@dataclass(frozen=True)
class Linear:
    """A linear map of some columns of a head's inputs."""

    columns: Ints
    weights: Floats

    def __call__(self, x: Floats) -> Floats:
        return np.asarray(x[:, self.columns] @ self.weights)


@dataclass(frozen=True)
class Blocks:
    """Every layer's prepared features and then the encoder's codes, side by side.

    Each block has a total variance of 1. A layer that a patient lacks is predicted from the codes.
    """

    code_centre: Floats
    code_scale: float
    # By layer: its scale, and the map from the codes to its features.
    scales: dict[str, float]
    decoders: dict[str, Floats]

    def __call__(
        self, embedder: Embedder, prepared: LayerValues, patients: pd.Index, present: Bools
    ) -> Floats:
        """`present` is patients by layers, and may hide some. `patients` may repeat."""
        codes = embedder.place(embedder.read_prepared(prepared), patients, present).to_numpy()
        return self.join((codes - self.code_centre) * self.code_scale, prepared, patients, present)

    def join(self, codes: Floats, prepared: LayerValues, patients: pd.Index, has: Bools) -> Floats:
        """Go on from standardised codes."""
        blocks = []
        for (name, decoder), rows in zip(self.decoders.items(), has.T, strict=True):
            block = np.empty((len(codes), decoder.shape[1]), codes.dtype)
            block[~rows] = codes[~rows] @ decoder
            if rows.any():
                block[rows] = prepared[name].loc[patients[rows]].to_numpy() * self.scales[name]
            blocks.append(block)
        return np.hstack([*blocks, codes])


@dataclass(frozen=True)
class Rival:
    """A simpler ridge model, fitted to the same patients, that the verdict compares with."""

    linear: Linear
    # With a layer, it speaks only for the patients who have that.
    layer: str | None = None
    # With a design, it reads those clinical columns in place of the head's inputs.
    design: Design | None = None


@dataclass(frozen=True)
class Head:
    """Linear and nonlinear learners. Their inputs are the design, then the blocks."""

    kind: TargetKind
    # As in `Target`.
    names: tuple[str, ...]
    design: Design
    blocks: Blocks
    # The scores of the linear learners: added up, or for classes side by side.
    linear: Linear
    # Gives the inputs of the nonlinear learners.
    projection: Linear
    output: Output
    rivals: dict[str, Rival]

    def inputs(
        self, embedder: Embedder, values: LayerValues, present: pd.DataFrame, clinical: pd.DataFrame
    ) -> Floats:
        """Read analysis-scale values. `present` is patients by the model's layers."""
        prepared = {
            name: embedder.transforms[name].apply(values[name].loc[present.index[has]])
            for name, has in present.items()
            if has.any()
        }
        blocks = self.blocks(embedder, prepared, present.index, present.to_numpy())
        return np.hstack([self.design(clinical.loc[present.index]), blocks])

    def __call__(self, x: Floats, present: Bools) -> Floats:
        """Return patients by outputs."""
        inputs = self.projection(x)
        if isinstance(self.output, ClassOutput):
            inputs = with_presence(inputs, present)
        return self.output(self.linear(x), inputs, present)
