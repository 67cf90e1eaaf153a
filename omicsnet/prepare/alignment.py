"""Lining studies up by their groups of patients, so that another case mix is no batch effect."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp

from omicsnet.stats.arrays import Bools, Floats, Ints

_MOST_GROUPS, _PATIENTS_PER_GROUP, _ROUNDS = 10, 20, 15
# A study keeps a case mix of its own where that adds this much to each patient's log likelihood.
# Below it, a mixture that is only roughly true would move studies that belong together.
_OWN_MIX = 0.25
# The raw means must not speak against it by this much log likelihood, as z-scored ones do.
_REFUTED = 5


@dataclass(frozen=True)
class _Mixture:
    # Patients by groups, and groups by columns.
    members: Floats
    centres: Floats
    precision: Floats
    # Studies by columns.
    shifts: Floats
    # By patient.
    log_likelihoods: Floats

    def merged(self) -> Floats:
        """Return the memberships with the two groups joined that Ward's rule would join."""
        apart, sizes = self.centres[:, None] - self.centres, self.members.sum(axis=0) + 1e-9
        costs = (apart @ self.precision * apart).sum(axis=2) / np.add.outer(1 / sizes, 1 / sizes)
        np.fill_diagonal(costs, np.inf)
        kept, lost = np.unravel_index(costs.argmin(), costs.shape)
        members = self.members.copy()
        members[:, kept] += members[:, lost]
        return np.delete(members, lost, axis=1)


def shared_groups(
    scores: Floats, study: Ints, implied: Floats, doubt: Floats
) -> tuple[Floats, Bools]:
    """Fit a Gaussian mixture that the studies share, each with its own shift and proportions.

    `scores` are centred in each study. The raw means put the shifts at `implied`, with variances
    `doubt`; both are studies by columns. The Bayesian information criterion chooses the number of
    groups. Returns patients by groups, and which studies clearly have a case mix of their own.
    """
    from sklearn.cluster import KMeans

    cost = (scores.shape[1] + len(implied)) * np.log(len(scores)) / 2
    most = int(np.clip(len(scores) // _PATIENTS_PER_GROUP, 1, _MOST_GROUPS))

    def nested(shifts: Floats, *, own_mixes: bool) -> list[_Mixture]:
        labels = KMeans(most, n_init=3, random_state=0).fit_predict(scores + shifts[study])
        fits = [_fit(scores, study, np.eye(most)[labels], shifts, own_mixes=own_mixes)]
        while len(fits) < most:
            fits.append(_fit(scores, study, fits[-1].merged(), shifts, own_mixes=own_mixes))
        return fits

    def criterion(fit: _Mixture) -> float:
        return float(fit.log_likelihoods.sum() - cost * len(fit.centres))

    def off(shifts: Floats) -> Floats:
        apart = shifts - implied
        return np.asarray((np.square(apart - apart.mean(axis=0)) / (doubt + 1e-9)).sum(axis=1) / 2)

    # Shifts that were free from the start would wander while the groups are still arbitrary.
    starts = nested(implied, own_mixes=True)
    free = max((_fit(scores, study, fit.members, None) for fit in starts), key=criterion)
    equal = max(nested(0 * implied, own_mixes=False), key=criterion)
    gains = np.bincount(study, free.log_likelihoods - equal.log_likelihoods) / np.bincount(study)
    refuted = off(free.shifts) - off(0 * implied) > _REFUTED
    return free.members, (gains > _OWN_MIX) & ~refuted


def _fit(
    scores: Floats, study: Ints, members: Floats, fixed: Floats | None, *, own_mixes: bool = True
) -> _Mixture:
    """Expectation-maximisation, with one covariance for all groups. `fixed` holds the shifts."""
    averaging = np.eye(study.max() + 1)[study].T / np.bincount(study)[:, None]
    averaging = averaging if own_mixes else np.full(averaging.shape, 1 / len(study))
    ridge = 1e-4 * np.diag(scores.var(axis=0) + 1e-6)
    for _ in range(_ROUNDS):
        sizes, shares = members.sum(axis=0) + 1e-9, averaging @ members
        shifts = shares @ _centres(scores, members, shares[study]) if fixed is None else fixed
        points = scores + shifts[study]
        centres = members.T @ points / sizes[:, None]
        spread = (points.T @ points - centres.T * sizes @ centres) / len(points) + ridge
        precision = np.linalg.inv(spread)
        logits = points @ precision @ centres.T - (centres @ precision * centres).sum(axis=1) / 2
        logits += np.log(shares + 1e-3)[study]
        total = logsumexp(logits, axis=1)
        members = np.exp(logits - total[:, None])
    squares = (points @ precision * points).sum(axis=1) + np.linalg.slogdet(spread)[1]
    return _Mixture(members, centres, precision, shifts, total - squares / 2)


def _centres(scores: Floats, members: Floats, shares: Floats) -> Floats:
    """The groups' centres as seen within the studies, whose own shares are `shares`."""
    moments = np.diag(members.sum(axis=0) + 1e-3) - shares.T @ shares
    return np.asarray(np.linalg.solve(moments, members.T @ scores))
