"""Ranks, and quantile normalisation."""

import numpy as np

from omicsnet.stats.arrays import Floats


def average_ranks(values: Floats) -> Floats:
    """Rank within each row from 1, averaging ties. NaN stays NaN."""
    # Several times faster than SciPy's, which needs a stable sort and is slow to import.
    missing = np.isnan(values)
    filled = np.where(missing, np.inf, values)
    order = np.argsort(filled, axis=-1)
    rising = np.take_along_axis(filled, order, axis=-1)
    is_new = np.ones(values.shape, dtype=bool)
    is_new[..., 1:] = rising[..., 1:] != rising[..., :-1]
    starts = np.flatnonzero(is_new)
    ties = np.diff(starts, append=values.size)
    shared = np.repeat(starts % values.shape[-1] + (ties + 1) / 2, ties)
    ranks = np.empty(values.shape)
    np.put_along_axis(ranks, order, shared.reshape(values.shape), axis=-1)
    ranks[missing] = np.nan
    return ranks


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
