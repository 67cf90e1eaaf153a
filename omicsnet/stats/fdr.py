"""Control of the false discovery rate."""

import numpy as np
from numpy.typing import ArrayLike

from omicsnet.stats.arrays import Floats


def benjamini_hochberg(p: ArrayLike) -> Floats:
    """Return q-values in the shape of `p`, treating it as one family. NaN is not a test."""
    from scipy.stats import false_discovery_control

    q = np.array(p, dtype=np.float64)
    tested = ~np.isnan(q)
    # Rounding can put a p-value just above 1.
    q[tested] = false_discovery_control(q[tested].clip(max=1))
    return q
