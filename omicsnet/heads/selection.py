"""Choosing a layer's subtype-specific features, from the training patients given and no others."""

import numpy as np

from omicsnet.settings.classifier import SelectionSettings
from omicsnet.stats.arrays import Bools, Floats, Ints
from omicsnet.stats.fdr import benjamini_hochberg
from omicsnet.stats.groups import Moments, anova, divide, group_moments, tukey
from omicsnet.stats.moderated import moderated_t_of_betas

# Added to the variance that a feature has left, so that a near copy of a chosen one gains little.
_DAMPING = 0.2


def _take_turns(strength: Floats, count: int) -> Ints:
    """Let each comparison (row) pick its strongest features in turn, so that none goes without."""
    turns = np.argsort(-np.nan_to_num(strength, nan=-1.0), axis=1, kind="stable")[:, :count].T
    features, first_pick = np.unique(turns, return_index=True)
    return np.asarray(features[np.argsort(first_pick)][:count])


def _passing_first(features: Ints, passes: Bools) -> tuple[Ints, int]:
    return np.concatenate([features[passes], features[~passes]]), int(passes.sum())


def rank_by_tukey(values: Floats, target: Ints, settings: SelectionSettings) -> tuple[Ints, int]:
    """Return up to `max_features` columns, best first, and how many of them pass.

    A feature passes if ANOVA does, and Tukey's test finds a pair of subtypes that differ.
    """
    moments = group_moments(values, target)
    first, second = np.triu_indices(len(moments.counts), k=1)
    one, other = moments.counts[first], moments.counts[second]
    error = np.sqrt(moments.variance * divide(one + other, one * other))
    strength = divide(np.abs(moments.means[first] - moments.means[second]), error)
    best = _take_turns(strength, settings.max_features)
    pairs = tukey(
        Moments(moments.counts[:, best], moments.means[:, best], moments.squares[:, best])
    )
    differs = benjamini_hochberg(anova(moments).p)[best] < settings.level
    return _passing_first(best, differs & (pairs.p < settings.level).any(axis=0))


def rank_by_moderated_t(
    betas: Floats, target: Ints, settings: SelectionSettings
) -> tuple[Ints, int]:
    """The same for methylation: variable probes that set a subtype apart from the rest."""
    spread = np.nan_to_num(np.sqrt(group_moments(betas, np.zeros_like(target)).variance))
    variable = spread > settings.min_beta_sd
    # Too few probes may vary that much; the most variable then make up the number.
    count = max(int(variable.sum()), settings.max_features)
    probes = np.sort(np.argsort(-spread, kind="stable")[:count])
    contrasts = moderated_t_of_betas(betas[:, probes], target)
    best = _take_turns(np.abs(contrasts.t), settings.max_features)
    differs = (benjamini_hochberg(contrasts.p)[:, best] < settings.level).any(axis=0)
    return _passing_first(probes[best], differs & variable[probes[best]])


def forward_selection(x: Floats, response: Floats, count: int) -> list[int]:
    """Add, one at a time, the standardised feature that most improves a ridge regression."""
    covariance = x.T @ x / len(x) + _DAMPING * np.eye(x.shape[1])
    signal = x.T @ response / len(x)
    picked: list[int] = []
    for _ in range(count):
        gain = (signal**2).sum(axis=1) / covariance.diagonal().clip(_DAMPING)
        gain[picked] = -1
        best = int(gain.argmax())
        picked.append(best)
        explained = covariance[:, [best]] / covariance[best, best]
        signal -= explained * signal[best]
        covariance -= explained * covariance[best]
    return picked
