"""A layer's raw features beside the subtypes, for the analyses that look for a few of them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from omicsnet.cohort.data import Layer
from omicsnet.stats.arrays import Bools, Floats, Ints
from omicsnet.stats.categories import encode, stratified_folds
from omicsnet.stats.groups import anova, group_moments

_MIN_KNOWN_SHARE = 0.8


@dataclass(frozen=True)
class Candidates:
    values: pd.DataFrame
    codes: Ints
    subtypes: list[str]

    @classmethod
    def of(cls, layer: Layer, labels: pd.Series) -> "Candidates":
        patients = labels.dropna().index.intersection(layer.patients)
        return cls(layer.analysed.loc[patients], *encode(labels[patients]))

    def can_fill(self, folds: int) -> bool:
        """Do two subtypes have a patient for every fold, and does any feature vary?"""
        enough = np.count_nonzero(np.bincount(self.codes) >= folds) >= 2
        return bool(enough and self.separation().any())

    def test_folds(self, folds: int, seed: int) -> Iterator[Bools]:
        fold = stratified_folds(self.codes, folds, seed)
        return (fold == number for number in range(folds))

    def separation(self, rows: Bools | slice = slice(None)) -> Floats:
        """The share of each feature's variance that lies between subtypes; 0 if often missing."""
        codes = self.codes[rows]
        moments = group_moments(self.values.to_numpy()[rows], codes)
        known = moments.counts.sum(axis=0) >= _MIN_KNOWN_SHARE * len(codes)
        return np.where(known, np.nan_to_num(anova(moments).eta_squared), 0)

    def best(self, count: int, rows: Bools | slice = slice(None)) -> pd.DataFrame:
        """Return everyone's values of the features that best separate the subtypes in `rows`."""
        return self.values.iloc[:, np.argsort(-self.separation(rows), kind="stable")[:count]]
