"""The smallest panel of features that assigns the subtypes about as well as a larger one."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from omicsnet.cohort.data import Cohort, Layer
from omicsnet.describe.results import Panel
from omicsnet.heads.selection import forward_selection
from omicsnet.settings.survival import PanelSettings
from omicsnet.stats.arrays import Bools, Floats, Ints
from omicsnet.stats.categories import encode, stratified_folds
from omicsnet.stats.groups import anova, group_moments

_MIN_KNOWN_SHARE = 0.8
_SHORTLIST = 1000


@dataclass(frozen=True)
class Candidates:
    """A layer's raw features beside the subtypes."""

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


def find_panels(
    cohort: Cohort, labels: pd.Series, settings: PanelSettings, *, seed: int = 0
) -> dict[str, Panel]:
    """Return a panel for each layer that has enough patients; none unless enabled."""
    if not settings.enabled:
        return {}
    layers = ((name, Candidates.of(layer, labels)) for name, layer in cohort.layers.items())
    return {
        name: _panel(name, candidates, settings, seed)
        for name, candidates in layers
        if candidates.can_fill(settings.folds)
    }


def _panel(layer: str, candidates: Candidates, settings: PanelSettings, seed: int) -> Panel:
    from sklearn.linear_model import LogisticRegression

    codes = candidates.codes
    usable = int(np.count_nonzero(candidates.separation()))
    sizes = sorted({min(size, usable) for size in settings.sizes})
    right = pd.DataFrame(False, range(len(codes)), pd.Index(sizes, name="size"))
    by_fold = []
    for test in candidates.test_folds(settings.folds, seed):
        x = _ranked(candidates, ~test, sizes[-1]).to_numpy()
        for size in sizes:
            model = LogisticRegression(max_iter=1000).fit(x[~test, :size], codes[~test])
            right.loc[test, size] = model.predict(x[test, :size]) == codes[test]
        by_fold.append(right[test].mean())

    balanced = right.groupby(codes).mean().mean()
    accuracy = pd.DataFrame(
        {
            "accuracy": right.mean(),
            "accuracy_sd": pd.DataFrame(by_fold).std(),
            "balanced_accuracy": balanced,
        }
    )
    chosen = int((balanced >= balanced.max() - settings.tolerance).idxmax())
    features = _ranked(candidates, np.ones(len(codes), dtype=bool), chosen).columns
    return Panel(layer, accuracy, float(np.bincount(codes).max() / len(codes)), tuple(features))


def _ranked(candidates: Candidates, training: Bools, count: int) -> pd.DataFrame:
    """Return everyone's standardised values of the features picked from the training patients."""
    values = candidates.best(max(_SHORTLIST, count), training).astype(np.float64)
    known = values[training]
    scaled = ((values - known.mean()) / known.std(ddof=0).replace(0, np.nan)).fillna(0)
    members = candidates.codes[training, None] == np.unique(candidates.codes[training])
    response = members / np.sqrt(members.mean(axis=0))
    picked = forward_selection(scaled.to_numpy()[training], response, count)
    return scaled.iloc[:, picked]
