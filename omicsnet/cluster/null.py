"""Null data: one cloud with the covariance and the marginals of the real points."""

import numpy as np

from omicsnet.stats.arrays import Floats

_BANDWIDTHS = np.geomspace(0.15, 3, 14)
_BINS = 64
# Bumps lower than this share of the highest peak are stray patients, not modes.
_MINOR_PEAK = 0.02


def null_clouds(points: Floats, count: int, rng: np.random.Generator) -> list[Floats]:
    """Draw data sets the size of `points`, in which there is nothing to find.

    Each principal axis keeps its variance, skew and tails, but is smoothed just enough to have one
    peak (Silverman's critical bandwidth) and is drawn independently of the others.
    """
    centred = points - points.mean(axis=0)
    variances, axes = np.linalg.eigh(centred.T @ centred / len(points))
    spread = np.sqrt(variances.clip(min=1e-24))
    standard = centred @ axes / spread
    bandwidths = np.array([_critical_bandwidth(column) for column in standard.T])
    clouds = []
    for _ in range(count):
        drawn = np.take_along_axis(standard, rng.integers(len(points), size=points.shape), axis=0)
        drawn += bandwidths * rng.standard_normal(points.shape)
        clouds.append(drawn * spread / np.sqrt(1 + bandwidths**2))
    return clouds


def _critical_bandwidth(values: Floats) -> float:
    counts, edges = np.histogram(values, _BINS)
    distances = np.square(edges[:-1, None] - edges[:-1])
    for bandwidth in _BANDWIDTHS:
        density = np.pad(np.exp(-distances / (2 * bandwidth**2)) @ counts, 1)
        inner = density[1:-1]
        peaks = (
            (inner > density[:-2]) & (inner >= density[2:]) & (inner > _MINOR_PEAK * inner.max())
        )
        if peaks.sum() <= 1:
            break
    return float(bandwidth)
