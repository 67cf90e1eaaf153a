"""Lining studies up by their groups of patients, so that another case mix is no batch effect."""

import numpy as np
from scipy.special import logsumexp

from omicsnet.stats.arrays import Floats, Ints

_MOST_GROUPS, _ROUNDS = 8, 30


def shared_groups(scores: Floats, study: Ints, implied: Floats, doubt: Floats) -> Floats:
    """Return patients by groups: probabilities under a Gaussian mixture that the studies share.

    `scores` are centred in each study. Each study has its own shares of the groups, and its own
    shift, which its raw means put at `implied` with variances `doubt`; both are studies by
    columns. The Bayesian information criterion chooses the number of groups, from one up.
    """
    from sklearn.cluster import KMeans

    (patients, size), studies = scores.shape, len(implied)
    best = -np.inf
    chosen: Floats = np.ones((patients, 1))
    for start in (0 * implied, implied):
        for groups in range(1, min(_MOST_GROUPS, patients // 20) + 1):
            labels = KMeans(groups, n_init=3, random_state=0).fit_predict(scores + start[study])
            members, shifts, fit = _fit(scores, study, np.eye(groups)[labels], start)
            shifts = shifts - implied
            fit -= (np.square(shifts - shifts.mean(axis=0)) / doubt).sum() / 2
            fit -= (groups - 1) * (size + studies) * np.log(patients) / 2
            if fit > best:
                best, chosen = fit, members
    return chosen


def _fit(
    scores: Floats, study: Ints, members: Floats, shifts: Floats
) -> tuple[Floats, Floats, float]:
    """Expectation-maximisation. Returns the memberships, the shifts and the log likelihood."""
    averaging = np.eye(len(shifts))[study].T / np.bincount(study)[:, None]
    for _ in range(_ROUNDS):
        sizes, shares = members.sum(axis=0) + 1e-9, averaging @ members
        centres = members.T @ (scores + shifts[study]) / sizes[:, None]
        shifts = shares @ centres
        points = scores + shifts[study]
        spread = points.T @ points - points.T @ members @ centres
        spread += centres.T * sizes @ centres - centres.T @ members.T @ points
        spread = spread / len(points) + 1e-4 * np.diag(scores.var(axis=0) + 1e-6)
        precision = np.linalg.inv(spread)
        logits = points @ precision @ centres.T - (centres @ precision * centres).sum(axis=1) / 2
        logits += np.log(shares + 1e-3)[study]
        total = logsumexp(logits, axis=1, keepdims=True)
        members = np.exp(logits - total)
    squares = (points @ precision * points).sum() + len(points) * np.linalg.slogdet(spread)[1]
    return members, shifts, float(total.sum() - squares / 2)
