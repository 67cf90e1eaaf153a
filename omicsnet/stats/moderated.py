"""The moderated t-test of Smyth (2004), which limma made standard."""

import numpy as np
from scipy import optimize, special

from omicsnet.stats.arrays import Floats, Ints
from omicsnet.stats.groups import Contrasts, Moments, contrasts, divide, group_moments

# Beta values are kept above this, so that their logarithm is finite.
_SMALLEST_BETA = 1e-3


def moderated_t(moments: Moments) -> Contrasts:
    """Test each group against all other patients, as limma does with a two-group design."""
    rest = moments.rest()
    df = moments.own_df + rest.own_df
    shrunk = [_shrink(*row) for row in zip(moments.squares + rest.squares, df, strict=True)]
    variance, total_df = (np.array(part) for part in zip(*shrunk, strict=True))
    return contrasts(moments, rest, variance, total_df)


def moderated_t_of_betas(betas: Floats, codes: Ints, groups: int | None = None) -> Contrasts:
    """Quantile-normalise patients by probes, take log2, and apply the moderated t-test."""
    logged = np.log2(np.maximum(quantile_normalise(betas), _SMALLEST_BETA))
    return moderated_t(group_moments(logged, codes, groups))


def quantile_normalise(values: Floats) -> Floats:
    """Give every patient (row) the mean distribution, as limma's `normalizeQuantiles` does."""
    from scipy.stats import rankdata

    counts = np.count_nonzero(~np.isnan(values), axis=1)
    if counts.max(initial=0) < 2:
        return values.astype(np.float64)
    grid = np.linspace(0, 1, values.shape[1])
    quantiles = [
        np.interp(grid, np.linspace(0, 1, count), row[:count])
        for row, count in zip(np.sort(values, axis=1), counts, strict=True)
        if count
    ]
    ranks = rankdata(values, axis=1, nan_policy="omit").astype(np.float64)
    positions = (ranks - 1) / np.maximum(counts - 1, 1)[:, None]
    return np.asarray(np.interp(positions, grid, np.mean(quantiles, axis=0)))


def _shrink(squares: Floats, df: Floats) -> tuple[Floats, Floats]:
    """Return each feature's posterior variance, and its degrees of freedom."""
    variance = divide(squares, df)
    usable = df > 0
    if np.count_nonzero(usable) < 2:
        return variance, df
    prior, prior_df = _fit_prior(variance[usable], df[usable])
    if np.isinf(prior_df):
        return np.full(df.shape, prior), np.full(df.shape, df.sum())
    return (squares + prior_df * prior) / (df + prior_df), np.minimum(df + prior_df, df.sum())


def _fit_prior(variance: Floats, df: Floats) -> tuple[float, float]:
    """Match a scaled F distribution to the moments of the log variances (section 6.2)."""
    # A constant feature would have an infinite logarithm.
    variance = np.maximum(variance, 1e-5 * (np.median(variance) or 1))
    logs = np.log(variance) - special.digamma(df / 2) + np.log(df / 2)
    excess = logs.var(ddof=1) - special.polygamma(1, df / 2).mean()
    if excess <= 0:
        return float(variance.mean()), np.inf
    # The trigamma of x lies between 1/x and 1/x + 1/x², which brackets the root.
    low, high = 0.5 / excess, 2 / excess + 2
    half = optimize.brentq(lambda x: special.polygamma(1, x) - excess, low, high)
    return float(np.exp(logs.mean() + special.digamma(half) - np.log(half))), 2 * float(half)
