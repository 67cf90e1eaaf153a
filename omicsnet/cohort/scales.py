"""The scales that measurements come on, and the step to the scale that is analysed."""

from typing import Literal

import numpy as np
import pandas as pd

from omicsnet.stats.arrays import Floats

# `log` covers everything that is used as it is: log expression, log ratios and z-scores.
# `calls` are whole-number copy-number states around 0.
Scale = Literal["counts", "linear", "log", "beta", "mvalue", "calls", "binary"]
# These hold states rather than amounts.
CALL_SCALES: tuple[Scale, ...] = ("calls", "binary")


def to_analysis_scale(values: pd.DataFrame, scale: Scale) -> pd.DataFrame:
    """Return log2(CPM + 1) of counts, log2(x + 1) of linear values, and anything else unchanged.

    Each patient (row) is converted alone, unless some of their counts are missing.
    """
    if scale == "counts":
        values = values.div(_library_sizes(values).clip(lower=1), axis=0) * 1e6
    if scale in ("counts", "linear"):
        return np.log2(values.clip(lower=0) + 1).astype(np.float32)
    return values


def _library_sizes(counts: pd.DataFrame) -> pd.Series:
    """A missing count must not shrink a library: it is given its usual share of one."""
    missing = counts.isna()
    complete = ~missing.any()
    if complete.all() or not complete.any():
        return counts.sum(axis=1)
    usual = counts.div(counts.loc[:, complete].sum(axis=1).clip(lower=1), axis=0).mean().fillna(0)
    present = 1 - missing.to_numpy() @ usual.to_numpy() / max(usual.sum(), 1e-12)
    return counts.sum(axis=1) / np.maximum(present, 1e-12)


def betas_to_mvalues(values: pd.DataFrame) -> pd.DataFrame:
    """Return the base-2 logit. Betas are held within 0.001 of 0 and 1, to keep it finite."""
    betas = values.clip(0.001, 0.999)
    return np.log2(betas / (1 - betas))


def mvalues_to_betas(values: pd.DataFrame) -> pd.DataFrame:
    """Undo the base-2 logit."""
    return 1 / (1 + np.exp2(-values.clip(-60, 60)))


COPIES_NOTE = "The values are numbers of copies; they became log2(copies / 2), no lower than -3."


def are_copies(values: Floats) -> bool:
    """Say whether copy numbers centre on two or more copies, rather than on a ratio of 0."""
    return bool(values.min() >= 0 and np.median(values) >= 1.5)


def copies_to_ratio(copies: pd.DataFrame | pd.Series) -> pd.DataFrame | pd.Series:
    """Return log2(copies / 2), no lower than -3."""
    return np.log2(copies.clip(lower=0.25) / 2)
