"""The one score of predictions of a target, and how a model compares with simpler ones."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from scipy import special
from torchmetrics.functional import pearson_corrcoef
from torchmetrics.functional.classification import multiclass_recall

from omicsnet.prepare.target import Target
from omicsnet.stats import influence
from omicsnet.stats.categories import encode
from omicsnet.stats.survival import risk_concordance

SCORES = {"classes": "balanced accuracy", "risk": "concordance", "numbers": "correlation"}
_Z_95 = special.ndtri(0.975)
_MIN_CORRELATED = 4


@dataclass(frozen=True)
class Score:
    """A figure on some patients; NaN where they cannot give one."""

    value: float
    # By patient. In few patients the jackknife is too sure, so each kind of score widens it.
    influence: pd.Series
    further_variance: float = 0.0

    def __sub__(self, other: "Score") -> "Score":
        return Score(
            self.value - other.value,
            self.influence.sub(other.influence, fill_value=0),
            max(self.further_variance, other.further_variance),
        )


_NO_SCORE = Score(np.nan, pd.Series(dtype=float))


@dataclass(frozen=True)
class Scorer:
    """Scores tables of predictions, which have `subtype`, `risk` or the target's own columns."""

    target: Target
    # By patient: the model that made the prediction.
    fold: pd.Series

    def __call__(self, predicted: pd.DataFrame) -> Score:
        """Risks and numbers are scored within each fold, since the folds' baselines differ."""
        known = self.target.among(predicted.index).values
        if self.target.kind == "classes":
            return _balanced_accuracy(known["subtype"], predicted.loc[known.index, "subtype"])
        folds = [own for _, own in known.groupby(self.fold)]
        if self.target.kind == "risk":
            return _mean([_concordance(own, predicted.loc[own.index, "risk"]) for own in folds])
        return _mean(
            [
                _mean([_correlation(own[name].dropna(), predicted[name]) for own in folds])
                for name in known.columns.intersection(predicted.columns)
            ]
        )

    def chance(self, patients: pd.Index) -> Score:
        """Return what guessing scores."""
        if self.target.kind == "classes":
            value = 1 / self.target.among(patients).values["subtype"].nunique()
        else:
            value = 0.5 if self.target.kind == "risk" else 0.0
        return Score(value, _NO_SCORE.influence)

    def interval(self, score: Score) -> tuple[float, float, float]:
        """Return the value and its 95% interval.

        In cross-validation each pair of patients counts twice, as either trains the other's
        model. Where there is no signal that doubles the variance, so it is always doubled.
        """
        variance = np.square(score.influence).sum() + score.further_variance
        half = float(_Z_95 * np.sqrt(variance * min(self.fold.nunique(), 2)))
        return score.value, score.value - half, score.value + half

    def table(self, models: Mapping[str, pd.DataFrame], model: pd.DataFrame) -> pd.DataFrame:
        """Score each of `models`, and by how much `model` does better on the same patients."""
        rows, whole = {}, self(model)
        for name, predicted in models.items():
            patients = self.target.among(predicted.index).patients
            if len(patients):
                score = self(predicted)
                ours = whole if len(predicted) == len(model) else self(model.loc[patients])
                rows[name] = len(patients), *self.bounded(score), *self.interval(ours - score)
        columns = ["patients", "score", "low", "high", "gain", "gain_low", "gain_high"]
        return pd.DataFrame(list(rows.values()), list(rows), columns).dropna(subset="score")

    def bounded(self, score: Score) -> tuple[float, float, float]:
        """Return `interval`, within the range that the score can have."""
        value, low, high = self.interval(score)
        return value, max(low, -1 if self.target.kind == "numbers" else 0), min(high, 1)


def _mean(scores: list[Score]) -> Score:
    scores = [score for score in scores if np.isfinite(score.value)]
    if not scores:
        return _NO_SCORE
    total = pd.concat([score.influence for score in scores]).groupby(level=0).sum()
    return Score(float(np.mean([score.value for score in scores])), total / len(scores))


def _balanced_accuracy(labels: pd.Series, called: pd.Series) -> Score:
    codes, names = encode(labels)
    # A call of a class that none of these patients has goes into a further one.
    calls = pd.Index(names).get_indexer(called) % (len(names) + 1)
    recall = multiclass_recall(torch.tensor(calls), torch.tensor(codes), len(names) + 1, "none")
    pull = influence.on_balanced_accuracy(codes, calls == codes)
    # As if each class had one more right call and one more wrong: a flawless few prove little.
    further = np.square(1 / (np.bincount(codes) + 2) / len(names)).sum()
    return Score(float(recall[:-1].mean()), pd.Series(pull, labels.index), further)


def _concordance(outcome: pd.DataFrame, risk: pd.Series) -> Score:
    arrays = outcome["time"].to_numpy(), outcome["event"].to_numpy(), risk.to_numpy()
    if np.isnan(value := risk_concordance(*arrays)):
        return _NO_SCORE
    pull = influence.on_concordance(*arrays) / (1 - 0.5 / outcome["event"].sum())
    return Score(value, pd.Series(pull, outcome.index))


def _correlation(observed: pd.Series, predicted: pd.Series) -> Score:
    x, y = observed.to_numpy(float), predicted.loc[observed.index].to_numpy(float)
    if len(x) < _MIN_CORRELATED or np.ptp(x) == 0:
        return _NO_SCORE
    if np.ptp(y) == 0:
        return Score(0.0, observed * 0)
    # Standardised, since torchmetrics takes a small variance for none.
    value = pearson_corrcoef(*(torch.tensor((v - v.mean()) / v.std()) for v in (x, y)))
    pull = influence.on_correlation(x, y) / (1 - 2 / len(x))
    return Score(float(value), pd.Series(pull, observed.index))
