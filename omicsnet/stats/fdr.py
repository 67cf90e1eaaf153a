"""Control of the false discovery rate."""

import numpy as np
from numpy.typing import ArrayLike

from omicsnet.stats.arrays import Floats


def benjamini_hochberg(p: ArrayLike) -> Floats:
    """Return q-values in the shape of `p`, treating it as one family. NaN is not a test."""
    values = np.asarray(p, dtype=np.float64)
    tested = np.flatnonzero(~np.isnan(values))
    falling = tested[np.argsort(values.flat[tested])[::-1]]
    scaled = values.flat[falling] * falling.size / np.arange(falling.size, 0, -1)
    q = np.full(values.shape, np.nan)
    q.flat[falling] = np.minimum.accumulate(scaled)
    return q
