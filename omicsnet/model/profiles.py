"""What a layer looked like in training, and how a new one is brought into that form."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from omicsnet.cohort.data import Expected, Kind, Layer
from omicsnet.cohort.scales import Scale, betas_to_mvalues, mvalues_to_betas, to_analysis_scale
from omicsnet.model.factors import FactorModel
from omicsnet.model.limits import Check
from omicsnet.stats.arrays import Floats


@dataclass(frozen=True)
class Library:
    """Each feature's mean share of a patient's counts."""

    features: tuple[str, ...]
    shares: Floats

    def per_million(self, counts: pd.DataFrame) -> pd.DataFrame:
        """Estimate the library's size from the features present: absent ones must not shrink it."""
        known = counts.reindex(columns=list(self.features)).to_numpy(np.float64)
        present = ~np.isnan(known) @ self.shares
        sizes = np.nansum(known, axis=1) / np.maximum(present, 1e-12)
        return counts.div(np.maximum(sizes, 1), axis=0) * 1e6


@dataclass(frozen=True)
class LayerProfile:
    """A summary of one layer's training patients."""

    kind: Kind
    scale: Scale
    # Every feature that the model reads, and their distribution on the analysis scale.
    features: tuple[str, ...]
    factors: FactorModel
    # What one patient, and what most patients of a file, must keep within. A check that has no
    # limit is not made.
    patient_limits: dict[Check, float]
    cohort_limits: dict[Check, float]
    # Whether it has a say in whether a patient is of the training tissue.
    shows_tissue: bool
    library: Library | None = None

    def analysed(self, layer: Layer, scale: Scale | None = None) -> pd.DataFrame:
        """Return the model's features on its analysis scale, with NaN for those absent.

        Values are taken to be on the training scale unless another is stated, since a scale
        guessed from a batch would make a patient's call depend on who else is in it.
        """
        scale = scale or (layer.scale if layer.scale_declared else self.scale)
        values = layer.values
        if scale == "counts" and self.library is not None:
            values, scale = self.library.per_million(values), "linear"
        elif scale == "counts":
            values, scale = to_analysis_scale(values, scale), "log"
        absent = 0.0 if layer.absent_is_zero else np.nan
        values = values.reindex(columns=list(self.features), fill_value=absent)
        if (scale, self.scale) == ("mvalue", "beta"):
            return mvalues_to_betas(values)
        if (scale, self.scale) == ("beta", "mvalue"):
            return betas_to_mvalues(values)
        return to_analysis_scale(values, scale)

    def filled(self, analysed: pd.DataFrame) -> pd.DataFrame:
        """Predict each patient's absent features from their others, along the factors."""
        analysed = analysed.reindex(columns=list(self.features))
        values = analysed.to_numpy(np.float64, copy=True)
        rows = np.isnan(values).any(axis=1)
        if self.scale == "binary" or not rows.any():
            return analysed
        guesses = self.factors.predicted(values[rows])
        guesses = guesses.clip(0, 1) if self.scale == "beta" else guesses
        values[rows] = np.where(np.isnan(values[rows]), guesses, values[rows])
        return pd.DataFrame(values, analysed.index, analysed.columns)


def expectations(profiles: Mapping[str, LayerProfile]) -> dict[str, Expected]:
    """Tell the reader of a new cohort what each layer should look like."""
    return {name: Expected(p.kind, p.scale, p.features) for name, p in profiles.items()}
