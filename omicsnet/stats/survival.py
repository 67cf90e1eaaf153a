"""Kaplan-Meier, log-rank tests and concordance, with the conventions of R's `survival`."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from omicsnet.stats.arrays import Bools, Floats, Ints

DAYS_IN_YEAR = 365.25
_CELLS_AT_ONCE = 2**19
# Rounding must not break a tie with the observed statistic.
_TIE = 1e-9


@dataclass(frozen=True)
class LogRank:
    """The chi-squared test that groups have one hazard."""

    statistic: float
    df: int
    # NaN where no two groups are at risk at any event.
    p: float
    # The events that each group would have if all had the same hazard.
    expected: Floats


def kaplan_meier(time: Floats, event: Bools) -> pd.DataFrame:
    """Return the curve at each distinct time, with Greenwood's 95% band on the log-log scale."""
    from lifelines import KaplanMeierFitter

    # lifelines turns NumPy's warnings off, and would leave them so.
    with np.errstate():
        fit = KaplanMeierFitter().fit(time, event, label="survival", ci_labels=["lower", "upper"])
    curve = fit.survival_function_
    band = fit.confidence_interval_.where(curve["survival"] > 0, axis=0)
    counts = fit.event_table[["at_risk", "observed", "censored"]]
    curve = curve.join([band, counts.rename(columns={"observed": "events"})])
    return curve.loc[np.unique(time)].rename_axis("time")


def median_time(curve: pd.Series) -> float:
    """Return when a curve reaches one half: the middle of a stretch that rests there, or NaN."""
    from lifelines.utils import qth_survival_time

    falling = curve.fillna(1).cummin()
    reached, passed = (qth_survival_time(0.5 + slack, falling) for slack in (1e-8, -1e-8))
    if np.isinf(reached):
        return np.nan
    return float(reached if np.isinf(passed) else (reached + passed) / 2)


def number_at_risk(curve: pd.DataFrame, times: Floats) -> Ints:
    """Return how many patients of a Kaplan-Meier curve are still followed at each of `times`."""
    return np.take(np.append(curve["at_risk"], 0).astype(int), np.searchsorted(curve.index, times))


def restricted_mean(curve: pd.DataFrame, horizon: float) -> tuple[float, float]:
    """Return the area under a Kaplan-Meier curve up to `horizon`, and its standard error.

    As R's `rmean`, except that a curve which ends above zero before the horizon gives NaN.
    """
    if curve.index[-1] < horizon and curve["survival"].iloc[-1] > 0:
        return np.nan, np.nan
    curve = curve[curve.index <= horizon]
    survival, events, at_risk = curve[["survival", "events", "at_risk"]].to_numpy(float).T
    areas = np.append(1, survival) * np.diff([0, *curve.index, horizon])
    remaining = np.cumsum(areas[::-1])[::-1]
    variance = remaining[1:] ** 2 @ (events / (at_risk * np.maximum(at_risk - events, 1)))
    return float(remaining[0]), float(np.sqrt(variance))


def logrank(time: Floats, event: Bools, group: Ints, strata: Ints | None = None) -> LogRank:
    """Compare groups numbered from 0, as R's `survdiff`."""
    # Every shuffle of a screen runs this. lifelines' test also lacks strata and expected counts.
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
    time: Floats,
    event: Bools,
    group: Ints,
    strata: Ints | None = None,
    *,
    permutations: int,
    seed: int,
) -> float:
    """Return the log-rank p-value by shuffling the groups, which holds however small they are.

    The statistic is Peto's form, the sum of (observed - expected)^2 / expected: each patient's
    part in it is fixed, and it allows for groups that are followed for different times.
    """
    stratum_rows, hazard = list(_each_stratum(strata, len(time))), np.zeros(len(time))
    for rows in stratum_rows:
        hazard[rows] = breslow_hazard(time[rows], event[rows], np.zeros(rows.sum()), time[rows])
    parts = np.column_stack([event, hazard])

    def shuffled(count: int) -> Ints:
        groups = np.tile(group, (count, 1))
        for rows in stratum_rows:
            groups[:, rows] = rng.permuted(groups[:, rows], axis=1)
        return groups

    def statistic(groups: Ints) -> Floats:
        observed, expected = np.stack([(groups == g) @ parts for g in np.unique(group)]).T
        terms = (observed - expected) ** 2 / np.maximum(expected, 1e-12)
        return np.asarray(terms.sum(axis=1, keepdims=True))

    rng, size = np.random.default_rng(seed), max(1, min(500, _CELLS_AT_ONCE // len(time)))
    batches = (
        statistic(shuffled(min(size, permutations - done))) for done in range(0, permutations, size)
    )
    return float(sequential_p(statistic(group[None])[0], batches, stop_after=400)[0][0])


def exit_ranks(time: Floats, event: Bools) -> Ints:
    """Rank the times, with events even: someone censored at the time of an event outlived it."""
    return np.asarray(2 * np.unique(time, return_inverse=True)[1] + ~event)


def risk_concordance(time: Floats, event: Bools, risk: Floats, strata: Ints | None = None) -> float:
    """Return Harrell's C, where high `risk` foretells an early event. Pairs stay within strata."""
    from lifelines.utils import concordance_index

    agreement, pairs = 0.0, 0
    for rows in _each_stratum(strata, len(time)):
        rank = np.sort(exit_ranks(time[rows], event[rows]))
        if count := int((len(rank) - np.searchsorted(rank, rank[rank % 2 == 0], "right")).sum()):
            agreement += count * concordance_index(time[rows], -risk[rows], event[rows])
            pairs += count
    return float(agreement / pairs) if pairs else np.nan


def breslow_hazard(time: Floats, event: Bools, risk: Floats, days: Floats) -> Floats:
    """Return the cumulative hazard by each of `days` of a patient whose log hazard ratio is 0."""
    times, position = np.unique(time, return_inverse=True)
    at_risk = np.cumsum(np.bincount(position, np.exp(risk))[::-1])[::-1]
    hazard = np.append(0, np.cumsum(np.bincount(position, event) / at_risk))
    return np.asarray(hazard[np.searchsorted(times, days, "right")])


def _each_stratum(strata: Ints | None, patients: int) -> Iterator[Bools]:
    levels = np.zeros(patients) if strata is None else strata
    return (levels == level for level in np.unique(levels))


def sequential_p(
    observed: Floats, batches: Iterable[Floats], *, stop_after: int
) -> tuple[Floats, Ints]:
    """Return a p-value for each observed statistic, and the number of permutations behind it.

    `batches` yields permutations by statistics, large being extreme. It is read only until each
    statistic has been matched `stop_after` times; Besag and Clifford's (1991) p-value is exact.
    """
    threshold = observed - _TIE * np.abs(observed)
    matched, used = np.zeros((2, len(observed)), dtype=np.int64)
    for batch in batches:
        hits = batch >= threshold
        wanted = matched + np.cumsum(hits, axis=0) - hits < stop_after
        matched += (hits & wanted).sum(axis=0)
        used += wanted.sum(axis=0)
        if (matched == stop_after).all():
            break
    unfinished = matched < stop_after
    return (matched + unfinished) / (used + unfinished), used
