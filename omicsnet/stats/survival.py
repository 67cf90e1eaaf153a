"""Kaplan-Meier, log-rank and concordance, with the conventions of R's `survival`."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import special

from omicsnet.stats.arrays import Bools, Floats, Ints
from omicsnet.stats.permutation import sequential_p

Z_95 = float(special.ndtri(0.975))
_CELLS_AT_ONCE = 2**19


@dataclass(frozen=True)
class KaplanMeier:
    """One entry for each distinct time. The 95% band is Greenwood's, on the log scale."""

    time: Floats
    survival: Floats
    lower: Floats
    upper: Floats
    at_risk: Ints
    events: Ints
    censored: Ints


@dataclass(frozen=True)
class LogRank:
    statistic: float
    df: int
    # NaN where no two groups are at risk at any event.
    p: float
    # The events that each group would have if all had the same hazard.
    expected: Floats


def kaplan_meier(time: Floats, event: Bools) -> KaplanMeier:
    times, position, leaving = np.unique(time, return_inverse=True, return_counts=True)
    events = np.bincount(position[event], minlength=len(times))
    at_risk = np.cumsum(leaving[::-1])[::-1]
    survival = np.cumprod(1 - events / at_risk)
    survivors = np.where(at_risk > events, at_risk - events, np.nan)
    spread = np.exp(Z_95 * np.sqrt(np.cumsum(events / (at_risk * survivors))))
    upper = np.minimum(survival * spread, 1)
    return KaplanMeier(times, survival, survival / spread, upper, at_risk, events, leaving - events)


def median_time(time: Floats, curve: Floats) -> float:
    """Return when a curve reaches one half: the middle of a stretch that rests there, or NaN."""
    reached, passed = time[curve < 0.5 + 1e-8], time[curve < 0.5 - 1e-8]
    if reached.size == 0:
        return np.nan
    return float((reached[0] + passed[0]) / 2 if passed.size else reached[0])


def logrank(time: Floats, event: Bools, group: Ints, strata: Ints | None = None) -> LogRank:
    """Compare groups numbered from 0, as R's `survdiff`."""
    k = int(group.max(initial=0)) + 1
    expected, variance = np.zeros(k), np.zeros((k, k))
    for rows in _each_stratum(strata, len(time)):
        times, position = np.unique(time[rows], return_inverse=True)
        leaving = np.bincount(position * k + group[rows], minlength=len(times) * k).reshape(-1, k)
        at_risk = np.cumsum(leaving[::-1], axis=0)[::-1]
        total, events = at_risk.sum(axis=1), np.bincount(position, event[rows])
        share = at_risk / total[:, None]
        weight = events * (total - events) / np.maximum(total - 1, 1)
        expected += events @ share
        variance += np.diag(weight @ share) - (share.T * weight) @ share
    values, vectors = np.linalg.eigh(variance)
    informative = values > 1e-9
    excess = (np.bincount(group[event], minlength=k) - expected) @ vectors[:, informative]
    statistic, df = float(np.sum(excess**2 / values[informative])), int(informative.sum())
    return LogRank(statistic, df, float(special.chdtrc(df, statistic)) if df else np.nan, expected)


def permutation_logrank(
    time: Floats, event: Bools, group: Ints, *, permutations: int, seed: int
) -> float:
    """Return the log-rank p-value by shuffling the groups, which holds however small they are.

    The statistic is Peto's form, the sum of (observed - expected)^2 / expected: each patient's
    part in it is fixed, and it allows for groups that are followed for different times.
    """
    curve = kaplan_meier(time, event)
    hazard = np.cumsum(curve.events / curve.at_risk)[np.searchsorted(curve.time, time)]
    parts = np.column_stack([event, hazard])

    def statistic(groups: Ints) -> Floats:
        observed, expected = np.stack([(groups == g) @ parts for g in np.unique(group)]).T
        terms = (observed - expected) ** 2 / np.maximum(expected, 1e-12)
        return np.asarray(terms.sum(axis=1, keepdims=True))

    rng, size = np.random.default_rng(seed), max(1, min(500, _CELLS_AT_ONCE // len(time)))
    batches = (
        statistic(rng.permuted(np.tile(group, (min(size, permutations - done), 1)), axis=1))
        for done in range(0, permutations, size)
    )
    return float(sequential_p(statistic(group[None])[0], batches, stop_after=400)[0][0])


def risk_concordance(time: Floats, event: Bools, risk: Floats, strata: Ints | None = None) -> float:
    """Return Harrell's C, where high `risk` foretells an early event. Pairs stay within strata."""
    agreement, pairs = 0.0, 0
    for rows in _each_stratum(strata, len(time)):
        # Someone censored at the time of an event outlived it.
        rank = 2 * np.unique(time[rows], return_inverse=True)[1] + ~event[rows]
        score, cases = risk[rows], np.flatnonzero(event[rows])
        for chunk in np.array_split(cases, 1 + len(cases) * len(rank) // _CELLS_AT_ONCE):
            outlived = rank[chunk, None] < rank
            pairs += int(np.count_nonzero(outlived))
            agreement += np.count_nonzero(outlived & (score[chunk, None] > score))
            agreement += np.count_nonzero(outlived & (score[chunk, None] == score)) / 2
    return float(agreement / pairs) if pairs else np.nan


def _each_stratum(strata: Ints | None, patients: int) -> Iterator[Bools]:
    levels = np.zeros(patients) if strata is None else strata
    return (levels == level for level in np.unique(levels))
