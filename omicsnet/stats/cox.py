"""Cox regression with Efron's handling of ties, as R's `coxph`: one model, or one per feature.

lifelines' `CoxPHFitter` makes a verdict on 10,000 patients 15 s slower, and its Newton steps
diverge, at times without an error, where a small group has a large ratio.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from omicsnet.stats.arrays import Bools, Floats, Ints
from omicsnet.stats.survival import kaplan_meier

_MAX_STEPS = 40
# Newton's method has converged when a step promises less log-likelihood than this.
_TOLERANCE = 1e-10
# A coefficient that still moves this much per step then is on its way to infinity.
_DRIFT = 1e-3
# The most that one step adds to the log hazard ratio of any two patients, beyond doubling it. A
# longer one can land where the likelihood is flat to rounding, which would pass for its maximum.
_STRIDE = 4.0
_CELLS_AT_ONCE = 2**16


@dataclass(frozen=True)
class CoxFit:
    """One model, with an entry for each column of its design."""

    # NaN where the data cannot fix a coefficient: it is infinite, or tied to others.
    coefficients: Floats
    errors: Floats
    # Finite everywhere: for ranking patients, not for reporting.
    weights: Floats
    log_likelihood: float
    df: int


class RiskSets:
    """Who is at risk at each event. The methods take patients in the order `order`."""

    def __init__(self, time: Floats, event: Bools, strata: Ints | None = None) -> None:
        # Latest first and, at one time, the censored first: a risk set is then a slice from the
        # start of its stratum, and it ends with the events of that time.
        strata = np.zeros(len(time), int) if strata is None else strata
        self.order = np.lexsort((event, -time, strata))
        self.event, strata = event[self.order], strata[self.order]
        rows = np.flatnonzero(self.event)
        moments = strata[rows] + 1j * -time[self.order][rows]  # these sort by both parts
        _, first, tie, size = np.unique(
            moments, return_index=True, return_inverse=True, return_counts=True
        )
        self._start, self._end = rows[first][tie], (rows[first] + size)[tie]
        self._opening = np.searchsorted(strata, strata[rows])
        # Efron: the tied events leave the risk set by equal fractions.
        self._gone = ((rows - self._start) / size[tie])[:, None]

    def total(self, values: Floats) -> Floats:
        """Sum patients by columns over each event's risk set."""
        running = np.zeros((len(values) + 1, values.shape[1]))
        np.cumsum(values, axis=0, out=running[1:])
        total = (1 - self._gone) * running[self._end] + self._gone * running[self._start]
        return np.asarray(total - running[self._opening] if self._opening.any() else total)

    def always_highest(self, values: Floats) -> Bools:
        """Say of each column whether every event has the highest value of those at risk."""
        highest = np.maximum.accumulate(values, axis=0)[self._end - 1]
        return np.asarray((values[self.event] == highest).all(axis=0))

    def exposure(self, by_event: Floats) -> Floats:
        """Sum a value of each event over the events that each patient was at risk for."""
        gone, length = self._gone[:, 0], len(self.event) + 1
        steps = np.bincount(self._end, (1 - gone) * by_event, length)
        steps = steps + np.bincount(self._start, gone * by_event, length)
        steps = steps - np.bincount(self._opening, by_event, length)
        return np.asarray(np.cumsum(steps[::-1])[::-1][1:], dtype=np.float64)


def score_tests(time: Floats, event: Bools, features: Floats) -> Floats:
    """Return the p-value of the score (log-rank) test of each column; NaN for a constant one."""
    sets = RiskSets(time, event)
    at_risk = sets.total(np.ones((len(time), 1)))
    hazard = sets.exposure(1 / at_risk[:, 0])
    statistics = []
    for block in _blocks(features):
        x = np.subtract(block[sets.order], block[:1], dtype=np.float64)
        means = sets.total(x) / at_risk
        second_moment = hazard @ x**2
        information = second_moment - np.einsum("ij,ij->j", means, means)
        information[information <= 1e-10 * second_moment] = np.nan
        statistics.append(((sets.event - hazard) @ x) ** 2 / information)
    return np.asarray(special.chdtrc(1, np.concatenate(statistics)))


def fit_each(time: Floats, event: Bools, features: Floats) -> tuple[Floats, Floats]:
    """Return each column's coefficient and standard error in a model of its own, or NaN."""
    sets = RiskSets(time, event)
    with np.errstate(all="ignore"):
        coefficients, errors = np.hstack([_fit_block(sets, block) for block in _blocks(features)])
    return coefficients, errors


def _fit_block(sets: RiskSets, features: Floats) -> Floats:
    x, scale = _standardise(features[sets.order])
    observed = x[sets.event].sum(axis=0)
    beta, step, drift, information = np.zeros((4, x.shape[1]))
    best = np.full(x.shape[1], -np.inf)
    # Exactly these have a likelihood that rises for ever.
    infinite = sets.always_highest(x) | sets.always_highest(-x)
    active, stride = np.flatnonzero(~infinite), _STRIDE / np.ptp(x, axis=0)
    for _ in range(_MAX_STEPS):
        trial, columns = beta[active] + step[active], x[:, active]
        risk = np.exp(columns * trial)
        total = sets.total(risk)
        means = sets.total(risk * columns) / total
        likelihood = observed[active] * trial - np.log(total).sum(axis=0)
        curvature = (sets.total(risk * columns**2) / total - means**2).sum(axis=0)
        newton = (observed[active] - means.sum(axis=0)) / curvature
        longest = stride[active] + np.abs(trial)
        better = (likelihood >= best[active] - _TOLERANCE) & np.isfinite(likelihood + newton)
        moved = active[better]
        step[active] = np.where(better, newton.clip(-longest, longest), step[active] / 2)
        beta[moved], best[moved] = trial[better], likelihood[better]
        information[moved], drift[moved] = curvature[better], newton[better]
        active = active[step[active] ** 2 * information[active] > _TOLERANCE]
        if active.size == 0:
            break
    estimates = np.stack([beta + step, information**-0.5]) / scale
    return np.where(~infinite & (np.abs(drift) < _DRIFT), estimates, np.nan)


def fit_cox(time: Floats, event: Bools, design: Floats, strata: Ints | None = None) -> CoxFit:
    """Fit one model to all the columns, of which there may be none, with a baseline by stratum."""
    sets = RiskSets(time, event, strata)
    x, scale = _standardise(design[sets.order])
    values, vectors = np.linalg.eigh(_derivatives(sets, x, np.zeros(x.shape[1]))[2])
    free = values > 1e-8
    basis = vectors[:, free]
    reduced = x @ basis

    beta, step, newton = np.zeros((3, basis.shape[1]))
    best = -np.inf
    covariance: Floats = np.zeros((len(beta), len(beta)))
    for _ in range(_MAX_STEPS):
        likelihood, score, information = _derivatives(sets, reduced, beta + step)
        if not likelihood >= best - _TOLERANCE:
            step = step / 2
            continue
        beta, best = beta + step, likelihood
        covariance = np.linalg.pinv(information, hermitian=True)
        newton = covariance @ score
        longest = _STRIDE + np.ptp(reduced @ beta)
        step = newton * longest / max(np.ptp(reduced @ newton), longest)
        if newton @ score < _TOLERANCE:
            break

    errors = np.sqrt(np.abs(np.diag(basis @ covariance @ basis.T)))
    entangled = np.abs(vectors[:, ~free]).sum(axis=1) > 1e-6
    unknown = np.where(entangled | (np.abs(basis @ newton) > _DRIFT) | (errors > 1e3), np.nan, 0)
    weights = basis @ (beta + step) / scale
    return CoxFit(weights + unknown, errors / scale + unknown, weights, best, len(beta))


def likelihood_ratio_p(full: CoxFit, nested: CoxFit) -> float:
    """Return NaN where the full model adds nothing that can be estimated."""
    statistic, df = 2 * (full.log_likelihood - nested.log_likelihood), full.df - nested.df
    return float(special.chdtrc(df, max(statistic, 0))) if df > 0 else np.nan


def proportional_hazards_p(
    time: Floats,
    event: Bools,
    design: Floats,
    fit: CoxFit,
    terms: Sequence[Ints],
    strata: Ints | None = None,
) -> Floats:
    """Test each set of columns for an effect that changes with time, as R's `cox.zph`.

    This is Grambsch and Therneau's score test, with time on the Kaplan-Meier scale. lifelines has
    only an approximation to it, and cannot test the subtypes' columns together.
    """
    sets, curve = RiskSets(time, event, strata), kaplan_meier(time, event)
    x, scale = _standardise(design[sets.order])
    clock = np.r_[1, curve["survival"]][curve.index.searchsorted(time[sets.order][sets.event])]
    clock -= clock.mean()
    beta = fit.weights * scale
    plain = _derivatives(sets, x, beta)[2]
    _, score, mixed = _derivatives(sets, x, beta, clock)
    information = _derivatives(sets, x, beta, clock**2)[2]
    p = np.full(len(terms), np.nan)
    # Weights on their way to infinity can overflow.
    if not np.isfinite([plain, mixed, information]).all():
        return p
    information -= mixed @ np.linalg.pinv(plain, rtol=1e-9, hermitian=True) @ mixed
    for i, term in enumerate(terms):
        columns = term[np.isfinite(fit.coefficients[term])]
        block = information[np.ix_(columns, columns)]
        if columns.size and np.linalg.eigvalsh(block)[0] > 1e-9:
            statistic = score[columns] @ np.linalg.solve(block, score[columns])
            p[i] = special.chdtrc(len(columns), statistic)
    return p


def _derivatives(
    sets: RiskSets, x: Floats, beta: Floats, weight: Floats | None = None
) -> tuple[float, Floats, Floats]:
    """Return the log-likelihood, and the score and information with each event weighted."""
    weight = np.ones(np.count_nonzero(sets.event)) if weight is None else weight
    linear = x @ beta
    linear -= linear.max(initial=0)
    risk = np.exp(linear)[:, None]
    with np.errstate(all="ignore"):
        total = sets.total(risk)
        means = sets.total(risk * x) / total
        likelihood = linear[sets.event].sum() - np.log(total).sum()
        second_moment = (x.T * (risk[:, 0] * sets.exposure(weight / total[:, 0]))) @ x
        information = second_moment - (means.T * weight) @ means
        score = weight @ (x[sets.event] - means)
    return float(likelihood) if np.isfinite(information).all() else -np.inf, score, information


def _standardise(values: Floats) -> tuple[Floats, Floats]:
    # Working from one of the values keeps a constant column exactly zero.
    x = np.subtract(values, values[:1], dtype=np.float64)
    scale = x.std(axis=0)
    scale[scale == 0] = 1
    return (x - x.mean(axis=0)) / scale, scale


def _blocks(features: Floats) -> list[Floats]:
    """Split the columns into pieces that stay in the processor's cache."""
    width = max(64, _CELLS_AT_ONCE // max(len(features), 1))
    return [features[:, start : start + width] for start in range(0, features.shape[1], width)]
