"""Permutation p-values that stop as soon as the answer is plain."""

from collections.abc import Iterable

import numpy as np

from omicsnet.stats.arrays import Floats, Ints

# Rounding must not break a tie with the observed statistic.
_TIE = 1e-9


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
