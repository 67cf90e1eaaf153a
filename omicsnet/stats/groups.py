"""Comparisons of group means, for many features at once.

Each test starts from `Moments`, so the data are read once however many tests follow. SciPy's
`f_oneway` is ten times slower where values are missing, and its `tukey_hsd` takes one feature.
A result is NaN where the feature is constant or has too few values.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from omicsnet.stats.arrays import Floats, Ints
from omicsnet.stats.studentised_range import studentised_range_tail


@dataclass(frozen=True)
class Moments:
    """Groups by features. The mean of an empty group is NaN."""

    counts: Floats
    means: Floats
    # Sums of squared deviations from the group's mean.
    squares: Floats

    @property
    def groups(self) -> Ints:
        """How many groups have a value of each feature."""
        return np.asarray(np.count_nonzero(self.counts, axis=0))

    @property
    def own_df(self) -> Floats:
        """The degrees of freedom within each group."""
        return np.maximum(self.counts - 1, 0)

    @property
    def df(self) -> Floats:
        return np.asarray(self.own_df.sum(axis=0))

    @property
    def variance(self) -> Floats:
        """Each feature's pooled variance within groups."""
        return divide(self.squares.sum(axis=0), self.df)

    def pooled(self) -> "Moments":
        """Merge all the groups into one."""
        counts = self.counts.sum(axis=0, keepdims=True)
        # Working from one group's mean keeps a constant feature exactly constant.
        origin = np.fmax.reduce(self.means, axis=0, initial=np.nan)
        means = origin + divide(np.nansum(self.counts * (self.means - origin), axis=0), counts)
        between = np.nansum(self.counts * (self.means - means) ** 2, axis=0, keepdims=True)
        return Moments(counts, means, self.squares.sum(axis=0) + between)

    def rest(self) -> "Moments":
        """For each group, all the others merged."""
        others = ~np.eye(len(self.counts), dtype=bool)
        parts = [Moments(self.counts[k], self.means[k], self.squares[k]).pooled() for k in others]
        return Moments.join(parts, axis=0)

    @staticmethod
    def join(parts: list["Moments"], *, axis: int) -> "Moments":
        """Put together more groups (axis 0) or more features (axis 1)."""
        return Moments(
            np.concatenate([part.counts for part in parts], axis),
            np.concatenate([part.means for part in parts], axis),
            np.concatenate([part.squares for part in parts], axis),
        )


@dataclass(frozen=True)
class Omnibus:
    """Whether any group differs: one value per feature."""

    statistic: Floats
    p: Floats
    # The share of the variance that lies between groups.
    eta_squared: Floats


@dataclass(frozen=True)
class Contrasts:
    """Each group against the rest: groups by features."""

    difference: Floats
    # Cohen's d.
    effect: Floats
    t: Floats
    p: Floats


@dataclass(frozen=True)
class Pairs:
    """Each pair of groups: pairs by features."""

    first: Ints
    second: Ints
    # First minus second.
    difference: Floats
    p: Floats

    def largest_p(self, groups: int) -> Floats:
        """Groups by features: small only where a group differs from every other group."""
        involved = ((self.first == group) | (self.second == group) for group in range(groups))
        return np.array([np.fmax.reduce(self.p[rows], axis=0, initial=np.nan) for rows in involved])


def divide(top: Floats | Ints, bottom: Floats | Ints) -> Floats:
    """Divide quietly: 0/0 is NaN, and any other division by zero is infinite."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(top / bottom)


def group_moments(values: Floats, codes: Ints, groups: int | None = None) -> Moments:
    """Summarise patients by features within groups numbered from 0. NaN is missing."""
    shape = (int(codes.max()) + 1 if groups is None else groups, values.shape[1])
    counts, means, squares = np.zeros(shape), np.zeros(shape), np.zeros(shape)
    for group in range(shape[0]):
        block = values[codes == group].astype(np.float64)
        missing = np.isnan(block)
        # Working from one of the values keeps a constant feature exactly constant.
        origin = np.fmax.reduce(block, axis=0, initial=np.nan)
        block -= origin
        block[missing] = 0
        counts[group] = len(block) - missing.sum(axis=0)
        offset = divide(block.sum(axis=0), counts[group])
        block -= offset
        block[missing] = 0
        means[group], squares[group] = origin + offset, np.einsum("ij,ij->j", block, block)
    return Moments(counts, means, squares)


def anova(moments: Moments) -> Omnibus:
    """One-way analysis of variance, as R's `aov`."""
    total = moments.pooled().squares[0]
    between = total - moments.squares.sum(axis=0)
    statistic = divide(divide(between, moments.groups - 1), moments.variance)
    p = special.fdtrc(moments.groups - 1, moments.df, statistic)
    return Omnibus(statistic, p, divide(between, total))


def kruskal_wallis(values: pd.Series, groups: pd.Series) -> tuple[float, float]:
    """Return the share of the ranks' variance that lies between the groups, and the p-value."""
    from scipy.stats import kruskal

    values = values.dropna().astype(np.float64)
    samples = [part.to_numpy() for _, part in values.groupby(groups, observed=True)]
    if len(samples) < 2 or values.nunique() < 2:
        return np.nan, np.nan
    test = kruskal(*samples)
    return float(test.statistic) / (len(values) - 1), float(test.pvalue)


def tukey(moments: Moments) -> Pairs:
    """Tukey's honest significant differences, as R's `TukeyHSD`."""
    first, second = np.triu_indices(len(moments.counts), k=1)
    difference = moments.means[first] - moments.means[second]
    one, other = moments.counts[first], moments.counts[second]
    error = np.sqrt(moments.variance / 2 * divide(one + other, one * other))
    ranges = divide(np.abs(difference), error)
    p = np.full(ranges.shape, np.nan)
    groups, df = moments.groups, moments.df
    for count in np.unique(groups[groups > 1]):
        for freedom in np.unique(df[(groups == count) & (df > 0)]):
            alike = (groups == count) & (df == freedom)
            p[:, alike] = studentised_range_tail(ranges[:, alike], int(count), float(freedom))
    return Pairs(first, second, difference, p)


def against_rest(moments: Moments) -> Contrasts:
    """Student's t-test of each group against all other patients."""
    rest = moments.rest()
    df = moments.own_df + rest.own_df
    return contrasts(moments, rest, divide(moments.squares + rest.squares, df), df)


def contrasts(first: Moments, second: Moments, variance: Floats, df: Floats) -> Contrasts:
    """The t-test of `first` against `second`, given the variance of one patient's value."""
    difference = first.means - second.means
    effect = divide(difference, np.sqrt(variance))
    t = effect * np.sqrt(divide(first.counts * second.counts, first.counts + second.counts))
    return Contrasts(difference, effect, t, 2 * special.stdtr(df, -np.abs(t)))
