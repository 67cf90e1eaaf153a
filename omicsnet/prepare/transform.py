"""A fitted transform from one layer's values to a network's inputs."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from omicsnet.prepare.covariates import Removal
from omicsnet.prepare.normal_scores import normal_scores
from omicsnet.stats.arrays import Floats


@dataclass(frozen=True)
class Neighbours:
    """Imputation from training patients. Only models of format 1 store it."""

    reference: Floats  # training patients by features
    count: int

    def fill(self, cells: Floats) -> Floats:
        """Fill each missing cell with the mean of the nearest reference patients who have it."""
        if not np.isnan(cells).any():
            return cells
        from sklearn.impute import KNNImputer

        imputer = KNNImputer(n_neighbors=self.count, keep_empty_features=True)
        return np.asarray(imputer.fit(self.reference.astype(float)).transform(cells.astype(float)))


@dataclass(frozen=True)
class LayerTransform:
    """The steps run in the order of the fields. Each patient is transformed alone."""

    features: tuple[str, ...]
    # Training means, for the cells that are still missing after `neighbours`.
    means: Floats
    neighbours: Neighbours | None = None
    # The lowest and highest value that each feature may take, as two rows.
    limits: Floats | None = None
    # Each feature's training quantiles, where values become normal scores.
    quantiles: Floats | None = None
    # Each feature's gene, where features are averaged by gene.
    genes: tuple[str, ...] | None = None
    # `burden` divides by the root of the patient's number of hits.
    per_patient: Literal["none", "standardise", "burden"] = "none"
    # What is subtracted from each output and what it is then multiplied by, as two rows.
    rescale: Floats | None = None
    removal: Removal | None = None

    def apply(self, values: pd.DataFrame) -> pd.DataFrame:
        """Transform analysis-scale values, whose features may be absent or in any order."""
        columns = pd.Index(self.features)
        cells = values.reindex(columns=columns).to_numpy(np.float64)
        if self.neighbours is not None:
            cells = self.neighbours.fill(cells)
        if self.quantiles is None:
            cells = np.where(np.isnan(cells), self.means, cells)
        else:
            cells = np.nan_to_num(normal_scores(cells, self.quantiles), copy=False)
        if self.limits is not None:
            np.clip(cells, *self.limits, out=cells)
        if self.genes is not None:
            averaged = pd.DataFrame(cells.T).groupby(list(self.genes)).mean()
            cells, columns = averaged.to_numpy().T.copy(), averaged.index
        if self.per_patient == "standardise":
            cells -= cells.mean(axis=1, keepdims=True)
            # A patient with constant copy number stays at zero.
            cells /= np.maximum(cells.std(axis=1, keepdims=True), 1e-6)
        elif self.per_patient == "burden":
            cells /= np.sqrt(1 + np.abs(cells).sum(axis=1, keepdims=True))
        if self.rescale is not None:
            cells -= self.rescale[0]
            cells *= self.rescale[1]
        if self.removal is not None:
            cells = self.removal.apply(cells)
        return pd.DataFrame(cells.astype(np.float32), values.index, columns)
