"""The figures by which a layer is judged, in training and in prediction alike."""

from typing import Literal

import numpy as np

from omicsnet.model.factors import FactorModel
from omicsnet.stats.arrays import Bools, Floats

# `spread` is the distance, bounded from below like every figure that has no upper limit.
Check = Literal["distance", "residual", "relative_residual", "signal", "spread", "frequency"]
UPPER_LIMITS = ("distance", "residual", "relative_residual")
# These are flat in a quiet genome, and look much alike in many tissues.
GENOMIC_KINDS = ("cnv", "mutation")

# A file is unlike the training data if a one-sided sign test at this level finds that most of its
# patients are past a limit. No file of fewer than MIN_COHORT patients can reach that level.
COHORT_LEVEL = 0.01
MIN_COHORT = int(np.ceil(-np.log2(COHORT_LEVEL)))


def figures(factors: FactorModel, values: Floats, *, binary: bool) -> dict[str, Floats]:
    """Return each patient's figure for every check."""
    measured = factors.measure(values)
    measured["spread"] = distance = measured["distance"]
    # An extreme tumour of the right tissue has more residual too, though less than in proportion.
    measured["relative_residual"] = measured["residual"] / np.sqrt(np.maximum(distance, 1e-12))
    if binary:
        measured["frequency"] = _excess_frequency(values, factors.mean)
    return measured


def is_past(check: Check, figure: Floats, limit: Floats | float) -> Bools:
    return figure > limit if check in UPPER_LIMITS else figure < limit


def _excess_frequency(mutated: Floats, frequencies: Floats) -> Floats:
    """How much more often than the average gene a patient's mutated genes were hit in training.

    Mutations hardly vary together, so only this shows whether they bear the right names.
    It is about 0 for genes taken at random, and NaN for a patient with no mutation.
    """
    present, hits = np.isfinite(mutated), np.nan_to_num(mutated)
    with np.errstate(divide="ignore", invalid="ignore"):
        average = present @ frequencies / present.sum(axis=1)
        return np.asarray(hits @ frequencies / hits.sum(axis=1) / average - 1)
