"""Ranks, and quantile normalisation."""

import numpy as np

from omicsnet.stats.arrays import Floats


def average_ranks(values: Floats) -> Floats:
    """Rank within each row from 1, averaging ties. NaN stays NaN."""
    # Imported here because scipy.stats is slow to load.
    from scipy.stats import rankdata

    missing = np.isnan(values)
    # SciPy's own handling of NaN goes row by row in some releases.
    ranks = rankdata(np.where(missing, np.inf, values), axis=-1)
    return np.where(missing, np.nan, ranks)


def quantile_normalise(values: Floats) -> Floats:
    """Give every patient (row) the mean distribution, as limma's `normalizeQuantiles` does."""
    counts = np.count_nonzero(~np.isnan(values), axis=1)
    if counts.max(initial=0) < 2:
        return values.astype(np.float64)
    grid = np.linspace(0, 1, values.shape[1])
    quantiles = [
        np.interp(grid, np.linspace(0, 1, count), row[:count])
        for row, count in zip(np.sort(values, axis=1), counts, strict=True)
        if count
    ]
    positions = (average_ranks(values) - 1) / np.maximum(counts - 1, 1)[:, None]
    return np.asarray(np.interp(positions, grid, np.mean(quantiles, axis=0)))
