"""The scales that measurements come on, and the step to the scale that is analysed."""

from typing import Literal

import numpy as np
import pandas as pd

# `log` covers everything that is used as it is: log expression, log ratios and z-scores.
# `calls` are whole-number copy-number states around 0.
Scale = Literal["counts", "linear", "log", "beta", "mvalue", "calls", "binary"]


def to_analysis_scale(values: pd.DataFrame, scale: Scale) -> pd.DataFrame:
    """Return log2(CPM + 1) of counts, log2(x + 1) of linear values, and anything else unchanged.

    Each patient (row) is converted alone, so nothing here is fitted.
    """
    if scale == "counts":
        values = values.div(values.sum(axis=1).clip(lower=1), axis=0) * 1e6
    if scale in ("counts", "linear"):
        return np.log2(values.clip(lower=0) + 1).astype(np.float32)
    return values
