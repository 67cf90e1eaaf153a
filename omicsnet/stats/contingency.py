"""Tests on tables of counts."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from omicsnet.stats.arrays import Floats, Ints

# Tables are compared with this slack, so that rounding does not break a tie.
_TIE = 1e-7
_CELLS_AT_ONCE = 2**20


@dataclass(frozen=True)
class ChiSquared:
    """Pearson's test of independence, with its effect size."""

    statistic: float
    df: int
    p: float
    # Corrected for bias.
    cramers_v: float
    # True where p comes from random tables with the same margins.
    simulated: bool = False


def fisher_exact(a: ArrayLike, b: ArrayLike, c: ArrayLike, d: ArrayLike) -> Floats:
    """Return the two-sided p-value of each table [[a, b], [c, d]], as R's `fisher.test`."""
    # SciPy takes one table at a time, in 0.3 ms, and copy number alone has thousands.
    cells = np.stack(np.broadcast_arrays(a, b, c, d), axis=-1).astype(np.int64)
    if cells.size == 0:
        return np.zeros(cells.shape[:-1])
    tables, inverse = np.unique(cells.reshape(-1, 4), axis=0, return_inverse=True)
    largest = int(tables.sum(axis=1).max())
    log_factorial = special.gammaln(np.arange(largest + 1) + 1)
    chunks = np.array_split(tables, min(len(tables), 1 + len(tables) * largest // _CELLS_AT_ONCE))
    p = np.concatenate([_fisher_chunk(chunk, log_factorial) for chunk in chunks])
    return np.asarray(p[inverse].reshape(cells.shape[:-1]))


def _fisher_chunk(tables: Ints, log_factorial: Floats) -> Floats:
    """List every table with the same margins, and add up those no likelier than the one seen."""
    a, b, c, d = tables.T
    sizes = np.minimum(a, d) + np.minimum(b, c) + 1
    starts = np.cumsum(sizes) - sizes
    seen = starts + np.minimum(a, d)
    shift = np.arange(sizes.sum()) - np.repeat(seen, sizes)
    logs = -sum(
        log_factorial[np.repeat(cell, sizes) + sign * shift]
        for cell, sign in ((a, 1), (b, -1), (c, -1), (d, 1))
    )
    logs = np.asarray(logs - np.repeat(np.maximum.reduceat(logs, starts), sizes))
    weights, extreme = np.exp(logs), logs <= np.repeat(logs[seen], sizes) + _TIE
    return np.asarray(np.add.reduceat(weights * extreme, starts) / np.add.reduceat(weights, starts))


def odds_ratio(a: Floats, b: Floats, c: Floats, d: Floats) -> Floats:
    """Return ad/bc, adding a half to each cell of a table that has an empty one."""
    half = 0.5 * (a * b * c * d == 0)
    return np.asarray((a + half) * (d + half) / ((b + half) * (c + half)))


def chi_squared(table: ArrayLike, *, resamples: int = 9999) -> ChiSquared:
    """Pearson's test of independence, without continuity correction.

    Where Cochran's rule says that the table is too sparse for the chi-squared distribution,
    p comes from `resamples` random tables. One row or column gives NaN.
    """
    from scipy import stats

    counts = np.asarray(table, dtype=np.int64)
    counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
    if min(counts.shape) < 2:
        return ChiSquared(np.nan, 0, np.nan, np.nan)
    statistic, p, df, expected = stats.chi2_contingency(counts, correction=False)
    sparse = bool(expected.min() < 1 or np.mean(expected < 5) > 0.2)
    if sparse:
        method = stats.MonteCarloMethod(resamples, rng=np.random.default_rng(0))
        p = stats.chi2_contingency(counts, correction=False, method=method).pvalue
    return ChiSquared(float(statistic), int(df), float(p), _cramers_v(statistic, counts), sparse)


def _cramers_v(statistic: float, counts: Ints) -> float:
    """With the bias correction of Bergsma (2013): plain V is large for any column of many sites."""
    n, free = counts.sum(), np.array(counts.shape) - 1
    excess = statistic / n - free.prod() / (n - 1)
    ceiling = (free - free**2 / (n - 1)).min()
    return float(np.sqrt(excess / ceiling)) if min(excess, ceiling) > 0 else 0.0
