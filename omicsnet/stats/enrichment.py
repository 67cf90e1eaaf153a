"""Gene set statistics. A set is an array of positions in a list of genes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import rankdata

from omicsnet.stats.arrays import Floats, Ints
from omicsnet.stats.fdr import benjamini_hochberg
from omicsnet.stats.groups import divide

_RANK_WEIGHT = 0.25
_PATIENTS_AT_ONCE = 128


@dataclass(frozen=True)
class RankedEnrichment:
    """One value per set."""

    score: Floats
    normalised: Floats
    p: Floats
    q: Floats
    leading_edges: list[Ints]


def gsea(
    statistic: Floats, sets: Sequence[Ints], *, permutations: int, rng: np.random.Generator
) -> RankedEnrichment:
    """Preranked GSEA (Subramanian et al. 2005) with weight 1, against random sets of genes.

    As in that paper, the FDR comes from the normalised null scores of all the sets together.
    """
    # gseapy takes 5 s for each subtype on 50 sets, which is 50 times as long.
    falling = np.argsort(-statistic, kind="stable")
    place = np.argsort(falling)
    weights = np.abs(statistic[falling]) + np.finfo(float).tiny
    sizes = {len(members) for members in sets}
    # The start of a random set is a random set too, so one draw serves every size.
    draws = np.array([rng.choice(len(place), max(sizes), False) for _ in range(permutations)])
    by_size = {size: _walk(np.sort(draws[:, :size]), weights)[0] for size in sizes}
    null = np.array([by_size[len(members)] for members in sets])

    score = np.empty(len(sets))
    edges: list[Ints] = []
    for i, members in enumerate(sets):
        hits = np.sort(place[members])
        (score[i],), (peak,) = _walk(hits[None], weights)
        edges.append(falling[hits[: peak + 1] if score[i] > 0 else hits[peak:][::-1]])

    normalised, p, q = np.full((3, len(sets)), np.nan)
    for sign in (1, -1):
        alike, own = sign * null > 0, np.flatnonzero(sign * score > 0)
        typical = divide(np.abs(null * alike).sum(axis=1), alike.sum(axis=1))
        normalised[own] = score[own] / typical[own]
        beyond = (sign * null[own] >= sign * score[own, None]).sum(axis=1)
        p[own] = (1 + beyond) / (1 + alike[own].sum(axis=1))
        pooled = np.sort(np.abs(null / typical[:, None])[alike])
        beyond = len(pooled) - np.searchsorted(pooled, np.abs(normalised[own]))
        pooled_p = np.where(np.isnan(normalised[own]), np.nan, (1 + beyond) / (1 + len(pooled)))
        q[own] = benjamini_hochberg(pooled_p)
    return RankedEnrichment(score, normalised, p, q, edges)


def _walk(hits: Ints, weights: Floats) -> tuple[Floats, Ints]:
    """For each row of rising positions: the running sum's extreme, and the hit where it lies."""
    steps = weights[hits]
    steps /= steps.sum(axis=1, keepdims=True)
    size = hits.shape[1]
    after = np.cumsum(steps, axis=1) - (hits - np.arange(size)) / (len(weights) - size)
    before = after - steps
    rows, top, bottom = np.arange(len(hits)), after.argmax(axis=1), before.argmin(axis=1)
    high, low = after[rows, top], before[rows, bottom]
    return np.where(high > -low, high, low), np.where(high > -low, top, bottom)


def single_sample_scores(values: Floats, sets: Sequence[Ints]) -> Floats:
    """Return patients by sets: the summed running enrichment of Barbie et al. (2009).

    Each patient is scored alone, from the ranks of their own genes. Tied genes share a rank.
    """
    genes = values.shape[1]
    member = np.zeros((genes, len(sets)))
    for i, members in enumerate(sets):
        member[members, i] = 1
    blocks = []
    for start in range(0, len(values), _PATIENTS_AT_ONCE):
        # A gene of rank r from the bottom stays in the running sum for r steps.
        ranks = rankdata(values[start : start + _PATIENTS_AT_ONCE], axis=1).astype(np.float64)
        weights = ranks**_RANK_WEIGHT
        inside = (weights * ranks) @ member / (weights @ member)
        outside = (genes * (genes + 1) / 2 - ranks @ member) / (genes - member.sum(axis=0))
        blocks.append(inside - outside)
    return np.vstack(blocks)
