"""The scale that a layer's values appear to be on."""

import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from omicsnet.cohort.cells import key
from omicsnet.cohort.data import EXPRESSION_KINDS, Doubt, Kind, Layer
from omicsnet.cohort.formats.matrix import Log, Matrix
from omicsnet.cohort.scales import COPIES_NOTE, Scale, are_copies, copies_to_ratio
from omicsnet.errors import InputError
from omicsnet.stats.arrays import Floats
from omicsnet.wording import number

# Logged sequencing and array values stay below this; logged mass-spectrometry ones below 50.
_LOG_CEILING = 25
# Fewer values than this may all be small, or all whole, by chance.
_FEW = 200
_ENOUGH_FEATURES = 100
_ENOUGH_PATIENTS = 20
_NORMALISED = re.compile(r"(^|_)([tcr]pm|[fr]pkm|norm|normali[sz]ed|tmm|vst)(_|$)")
_COUNTED = re.compile(r"counts?(_|$)|numreads")
# Genes with no shared reads keep whole counts. Rounding to one decimal makes a tenth whole.
_WHOLE_SHARE = 0.25
# Between the 5th and 95th percentiles of the samples. Normalised cohorts stay below this.
_UNEVEN_DEPTH = 1.5
# That of a log-normal whose SD is a quarter of its mean.
_SKEWED = 0.75
_UNLOGGED = ("counts", "linear")
_LOOKS = {"counts": "like counts", "linear": "unlogged", "beta": "like beta values"}


def settle_scale(
    values: pd.DataFrame,
    kind: Kind,
    declared: Scale | None,
    matrix: Matrix,
    expected: Scale | None,
    log: Log,
) -> tuple[pd.DataFrame, Scale]:
    """Take the scale that the user or the format states, or else infer it."""
    cells = values.to_numpy()
    if not cells.size and matrix.absent_is_zero:
        return values, "binary"
    if not cells.size or not (sample := _thin(cells)).size:
        raise InputError(
            f"{matrix.source} holds no values: every cell is missing. Export it again."
        )
    low, high = value_range(cells)
    if stated := declared or matrix.scale:
        if cause := _contradiction(stated, sample, low, high):
            raise InputError(
                f"{matrix.source} is said to be on the {stated} scale, but {cause}. "
                "Correct `scale:` in cohort.yaml."
            )
        return values, stated
    if kind == "cnv" and are_copies(sample):
        log.notes.append(COPIES_NOTE)
        return copies_to_ratio(values), "log"
    if kind == "methylation" and low >= 0 and 20 < high <= 100:
        log.notes.append("The values are percentages; they were divided by 100.")
        return values / 100, "beta"
    scales, clear = _possible_scales(kind, sample, low, high)
    if scales[0] == "binary" and not _is_binary(sample, high):
        log.notes.append("Any value above 0 counts as a mutation.")
        values = np.sign(values)
    alike = {expected, scales[0]} <= set(_UNLOGGED)
    if expected and expected in scales and (alike or not clear or sample.size < _FEW):
        return values, expected
    if (
        scales[:2] == ["linear", "counts"]
        and kind in EXPRESSION_KINDS
        and (sign := _sign_of_counts(values, matrix))
    ):
        log.notes.append(f"Read as estimated counts, though they have decimals: {sign}.")
        return values, "counts"
    if scales[:2] == ["log", "linear"] and _looks_unlogged(values):
        log.notes.append("The values are skewed as unlogged ones are, so they are read as linear.")
        return values, "linear"
    if not clear:
        cause = f"{matrix.source} runs from {low:g} to {high:g}, so it may or may not be logged."
        log.doubts.append(
            Doubt("scale", cause, f"scale: {scales[0]}  # or {', '.join(scales[1:])}")
        )
    return values, scales[0]


def some_features(values: pd.DataFrame) -> Floats:
    """Return about 200,000 cells: whole rows, from all over a table with its features in rows."""
    cells = values.to_numpy()[:, :: max(1, values.shape[1] // 400)]
    return np.asarray(cells[:: max(1, cells.size // 200_000)], np.float64)


def are_small_counts(positive: Floats) -> bool:
    """Intensities are often rounded, but unlike spectral counts they are hardly ever under 10."""
    return bool((positive % 1 == 0).all() and (positive < 10).sum() > positive.size / 100)


def _sign_of_counts(values: pd.DataFrame, matrix: Matrix) -> str | None:
    """Say what shows that unlogged expression has not been corrected for sequencing depth."""
    name = key(matrix.measure or matrix.source.replace("\\", "/").rpartition("/")[2])
    if _NORMALISED.search(name):
        return None
    if _COUNTED.search(name):
        return "their name says so"
    cells = some_features(values)
    positive = cells[cells > 0]
    if len(cells) < _ENOUGH_FEATURES or positive.size < _FEW:
        return None
    small = positive[positive < 1000]  # Large ones are whole for want of digits.
    if (small % 1 == 0).sum() > _WHOLE_SHARE * max(small.size, _FEW):
        return "many are whole numbers"
    # Totals also differ where a few genes dominate; depth moves the typical gene with them.
    logs = pd.DataFrame(np.log2(np.where(cells > 0, cells, np.nan)))
    typical = logs.sub(logs.mean(axis=1), axis=0).median()
    totals = np.log2(values.sum().clip(lower=1))
    folds = [2 ** (depth.quantile(0.95) - depth.quantile(0.05)) for depth in (totals, typical)]
    if min(folds) > _UNEVEN_DEPTH:
        return f"the samples' totals differ {folds[0]:.1f}-fold"
    return None


def _looks_unlogged(values: pd.DataFrame) -> bool:
    """Say whether positive features have long upper tails that a logarithm would even out."""
    cells = pd.DataFrame(some_features(values))
    positive = cells[~(cells <= 0).any(axis=1) & (cells.count(axis=1) >= _ENOUGH_PATIENTS)]
    if len(positive) <= len(cells) / 2:
        return False
    # Near zero, log(x + 1) is as skewed as x, so only the higher features can tell.
    level = positive.median(axis=1)
    positive = positive[level >= level.quantile(0.75)]
    skew, logged = (part.skew(axis=1).median() for part in (positive, np.log(positive)))
    return bool(skew > _SKEWED and abs(logged) < skew / 2)


def unsuited(layer: Layer) -> str | None:
    """Say why a layer's values do not suit its scale, though they could be on it."""
    values = layer.values.T
    if (
        layer.scale in ("beta", "calls", "binary")
        or (sample := _thin(values.to_numpy())).size < _FEW
    ):
        return None
    low, high = float(sample.min()), float(sample.max())
    likely = _possible_scales(layer.kind, sample, low, high)
    if layer.kind == "cnv" or (layer.kind, layer.scale) == ("generic", "linear") or not likely[1]:
        return None
    scale = "linear" if likely[0][0] == "log" and _looks_unlogged(values) else likely[0][0]
    if (scale in _UNLOGGED) == (layer.scale in _UNLOGGED) and (scale, layer.scale) != (
        "beta",
        "mvalue",
    ):
        return None
    looks = _LOOKS.get(scale, "logged")
    return f"its values run from {number(low)} to {number(high)}, and look {looks}"


def _thin(values: NDArray[np.float32]) -> NDArray[np.float32]:
    """Return about 200,000 of the measured values, from all over the table."""
    longer = values if values.shape[0] >= values.shape[1] else values.T
    part = longer[:: max(1, values.size // 200_000) | 1].ravel()
    part = part[~np.isnan(part)]
    return part if part.size else values[~np.isnan(values)]


def _is_binary(sample: NDArray[np.float32], high: float) -> bool:
    # A rare count of 2 may not be in the sample.
    return high <= 1 and bool(np.isin(sample, (0, 1)).all())


def value_range(values: NDArray[np.float32]) -> tuple[float, float]:
    """Return the lowest and the highest value, ignoring NaN."""
    return float(np.fmin.reduce(values, axis=None)), float(np.fmax.reduce(values, axis=None))


def _possible_scales(
    kind: Kind, sample: NDArray[np.float32], low: float, high: float
) -> tuple[list[Scale], bool]:
    """Return the scales that fit, likeliest first, and whether the first is clear."""
    whole = bool((sample == np.round(sample)).all())
    few = sample.size < _FEW
    if kind == "mutation":
        return ["binary" if low >= 0 else "log"], True
    if kind == "cnv":
        return (["calls", "binary", "log"] if whole else ["log"]), True
    if whole and low >= 0 and high <= 1:
        return (["binary", "beta", "counts", "linear", "log"] if few else ["binary"]), True
    if kind == "methylation":
        if low >= -0.01 and high <= 1.01:
            return (["beta", "mvalue"] if sample.size < 10 else ["beta"]), True
        return ["mvalue", "log"], True
    if kind == "generic":
        return (["log"] if low < 0 else ["log", "linear"]), True
    if low < 0:
        # Background subtraction leaves negative intensities; z-scores have long tails.
        return ["linear" if np.quantile(sample, 0.9) > 50 else "log"], True
    counted = whole and (kind in EXPRESSION_KINDS or are_small_counts(sample[sample > 0]))
    unlogged: list[Scale] = ["counts", "linear"] if counted else ["linear", "counts"]
    if high > 100:
        return unlogged, True
    if high <= _LOG_CEILING and not whole:
        return ["log", "linear"], True
    if not whole and high <= 50 and np.median(sample[sample > 0]) > high / 3:
        return ["log"], True
    return [*unlogged, "log"], False


def _contradiction(
    scale: Scale, sample: NDArray[np.float32], low: float, high: float
) -> str | None:
    """Say why the values cannot be on a stated scale."""
    impossible = {
        "counts": low < 0,
        "linear": bool(np.mean(sample < 0) > 0.45),
        "beta": low < -0.01 or high > 1.01,
        "binary": not _is_binary(sample, high),
        "calls": bool((sample != np.round(sample)).any()),
    }
    return (
        f"it has values such as {sample[0]:g}, from {low:g} to {high:g}"
        if impossible.get(scale)
        else None
    )
