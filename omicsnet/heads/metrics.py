"""Scores of a classifier on test patients, with intervals."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from omicsnet.stats.arrays import Floats, Ints
from omicsnet.stats.groups import divide

METRICS = ("accuracy", "balanced_accuracy", "macro_f1", "auc", "calibration_error")
# The learner that makes the calls: the first fusion, calibrated.
FINAL = "final"
_RESAMPLES = 400
_BINS = 10
_Z = 1.959964


@dataclass(frozen=True)
class AssayTable:
    """How well each assay assigns patients."""

    # A row for each input and learner: input, source (`features` or `codes`), learner, patients
    # (tested), held_out, then each of METRICS with its 95% interval in NAME_low and NAME_high.
    # `held_out` is False where the test patients helped to fit the network behind the codes.
    scores: pd.DataFrame
    # By input: the final learner's counts, with subtypes in rows and calls in columns.
    confusion: dict[str, pd.DataFrame]
    # What tuning chose: input, learner, setting, value.
    choices: pd.DataFrame
    # Sentences on what the figures are held out from, and on inputs that were skipped.
    notes: tuple[str, ...] = ()
    # What anyone who shares the model must know of its learners.
    cautions: tuple[str, ...] = ()

    @property
    def final(self) -> pd.DataFrame:
        """The scores of the learner that makes the calls, indexed by input."""
        return self.scores[self.scores["learner"] == FINAL].set_index("input")


def weighted_scores(probabilities: Floats, target: Ints, weights: Floats) -> Floats:
    """Return METRICS in columns, for each row of patient weights.

    Means over classes take the classes that are present. AUC is one class against the rest.
    The calibration error is that of the top probability, in ten equal bins.
    """
    # A table takes 5 ms a row here, against 0.4 s with torchmetrics and 2.5 s with scikit-learn.
    classes = probabilities.shape[1]
    truth, called = np.eye(classes)[target], np.eye(classes)[probabilities.argmax(axis=1)]
    total, sizes, hits = weights.sum(axis=1), weights @ truth, weights @ (truth * called)
    confidence = probabilities.max(axis=1)
    bins = np.eye(_BINS)[np.minimum(confidence * _BINS, _BINS - 1).astype(int)]
    gaps = weights @ (bins * ((truth * called).sum(axis=1) - confidence)[:, None])
    areas = np.column_stack(
        [weighted_auc(probabilities[:, k], truth[:, k], weights) for k in range(classes)]
    )
    return np.column_stack(
        [
            divide(hits.sum(axis=1), total),
            _mean(divide(hits, sizes), axis=1),
            _mean(divide(2 * hits, sizes + weights @ called), axis=1),
            _mean(areas, axis=1),
            divide(np.abs(gaps).sum(axis=1), total),
        ]
    )


def weighted_auc(scores: Floats, positive: Floats, weights: Floats) -> Floats:
    """The area under the ROC curve, with ties counting half."""
    order = np.argsort(scores)
    starts = np.unique(scores[order], return_index=True)[1]
    cases, controls = (
        np.add.reduceat((weights * side)[:, order], starts, axis=1)
        for side in (positive, 1 - positive)
    )
    wins = (cases * (controls.cumsum(axis=1) - controls / 2)).sum(axis=1)
    return divide(wins, cases.sum(axis=1) * controls.sum(axis=1))


def _mean(values: Floats, axis: int) -> Floats:
    return divide(np.nansum(values, axis=axis), np.isfinite(values).sum(axis=axis))


def wilson_interval(share: float, count: int) -> tuple[float, float]:
    """Return the 95% interval of a share, which need not be a whole number of `count`."""
    centre = share + _Z**2 / (2 * count)
    half = _Z * np.sqrt(share * (1 - share) / count + (_Z / (2 * count)) ** 2)
    low, high = np.array([centre - half, centre + half]) / (1 + _Z**2 / count)
    return float(np.clip(low, 0, share)), float(np.clip(high, share, 1))


def score_splits(splits: Sequence[tuple[Floats, Ints, Ints]], seed: int) -> dict[str, float]:
    """Average METRICS over splits of (probabilities, target, patient), with 95% intervals.

    The intervals resample patients. A few flawless calls would resample to a width of zero, so
    none but the calibration error's is narrower than Wilson's interval for a proportion.
    """
    everyone = np.unique(np.concatenate([patients for _, _, patients in splits]))
    count = len(everyone)
    draws = np.random.default_rng(seed).multinomial(count, np.full(count, 1 / count), _RESAMPLES)
    weights = np.vstack([np.ones(count), draws])
    by_split = [
        weighted_scores(probabilities, target, weights[:, np.searchsorted(everyone, patients)])
        for probabilities, target, patients in splits
    ]
    row: dict[str, float] = {"patients": count}
    for name, values in zip(METRICS, _mean(np.array(by_split), axis=0).T, strict=True):
        estimate, low, high = float(values[0]), np.nan, np.nan
        if np.isfinite(estimate):
            low, high = np.nanquantile(values, [0.025, 0.975])
            least = (estimate, estimate)
            if name != "calibration_error":
                least = wilson_interval(estimate, count)
            low, high = min(low, least[0]), max(high, least[1])
        row |= {name: estimate, f"{name}_low": low, f"{name}_high": high}
    return row
