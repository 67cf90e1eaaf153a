"""A dense layer's three products at a small batch, where BLAS spends its time repacking weights.

They work in tiles of four by four, which stay in registers. No sum is split between threads, so
their number cannot change a result.
"""

import numpy as np
from numba import njit, prange

from omicsnet.stats.arrays import Floats

Four = tuple[np.float32, np.float32, np.float32, np.float32]
_BLOCK = 32


@njit(cache=True, fastmath=True)
def _add(sums: Four, weight: np.float32, values: Four) -> Four:
    a, b, c, d = sums
    return (
        a + weight * values[0],
        b + weight * values[1],
        c + weight * values[2],
        d + weight * values[3],
    )


@njit(cache=True, parallel=True, fastmath=True)
def forward(inputs: Floats, weight: Floats) -> Floats:
    """Return `inputs @ weight.T`."""
    patients, units, zero = len(inputs), len(weight), np.float32(0)
    outputs = np.empty((patients, units), np.float32)
    for tile in prange((units + 3) // 4):
        # A tile that overhangs the edge repeats the last row.
        u, last = 4 * int(np.int64(tile)), units - 1
        u1, u2, u3 = min(u + 1, last), min(u + 2, last), min(u + 3, last)
        for p in range(0, patients, 4):
            p1, p2, p3 = (
                min(p + 1, patients - 1),
                min(p + 2, patients - 1),
                min(p + 3, patients - 1),
            )
            s0 = s1 = s2 = s3 = (zero, zero, zero, zero)
            for i in range(weight.shape[1]):
                values = inputs[p, i], inputs[p1, i], inputs[p2, i], inputs[p3, i]
                s0, s1 = _add(s0, weight[u, i], values), _add(s1, weight[u1, i], values)
                s2, s3 = _add(s2, weight[u2, i], values), _add(s3, weight[u3, i], values)
            for at, row in enumerate((p, p1, p2, p3)):
                outputs[row, u], outputs[row, u1] = s0[at], s1[at]
                outputs[row, u2], outputs[row, u3] = s2[at], s3[at]
    return outputs


@njit(cache=True, fastmath=True)
def _column(factors: Floats, at: int, column: int) -> Four:
    """Four rows of one column, with zeros past the edges."""
    (rows, columns), zero = factors.shape, np.float32(0)
    if column >= columns:
        return zero, zero, zero, zero
    b = factors[at + 1, column] if at + 1 < rows else zero
    c = factors[at + 2, column] if at + 2 < rows else zero
    return factors[at, column], b, c, factors[at + 3, column] if at + 3 < rows else zero


@njit(cache=True, fastmath=True)
def _add_product(
    total: Floats, factors: Floats, at: int, rows: Floats, first: int, end: int
) -> None:
    """Add `factors[at : at + 4, first:end] @ rows[first:end]` to the four rows of `total`."""
    last = len(rows) - 1
    for p in range(first, end, 4):
        a, b = _column(factors, at, p), _column(factors, at, p + 1)
        c, d = _column(factors, at, p + 2), _column(factors, at, p + 3)
        q, r, s = min(p + 1, last), min(p + 2, last), min(p + 3, last)
        for i in range(rows.shape[1]):
            sums = total[0, i], total[1, i], total[2, i], total[3, i]
            sums = _add(_add(sums, rows[p, i], a), rows[q, i], b)
            sums = _add(_add(sums, rows[r, i], c), rows[s, i], d)
            total[0, i], total[1, i], total[2, i], total[3, i] = sums


@njit(cache=True, parallel=True, fastmath=True)
def backward(errors: Floats, weight: Floats, threads: int) -> Floats:
    """Return `errors @ weight`. Each thread takes its own patients through the weights."""
    (patients, units), tiles = errors.shape, (len(errors) + 3) // 4
    earlier = np.zeros((tiles, 4, weight.shape[1]), np.float32)
    for thread in prange(threads):
        for first in range(0, units, _BLOCK):
            for tile in range(thread * tiles // threads, (thread + 1) * tiles // threads):
                end = min(first + _BLOCK, units)
                _add_product(earlier[tile], errors, 4 * tile, weight, first, end)
    return earlier.reshape(4 * tiles, -1)[:patients]


@njit(cache=True, parallel=True, fastmath=True, error_model="numpy")
def adam_update(
    weight: Floats,
    means: Floats,
    squares: Floats,
    inputs: Floats,
    errors: Floats,
    constants: Floats,
) -> None:
    """Build the gradient `errors @ inputs` in the cache, four rows at a time, and spend it."""
    units, width = weight.shape
    for block in prange((units + _BLOCK - 1) // _BLOCK):
        size, epsilon, mean_rate = constants[0], constants[1], constants[2]
        square_rate, decay = constants[3], constants[4]
        gradient = np.zeros((4, width), np.float32)
        for u in range(block * _BLOCK, min((block + 1) * _BLOCK, units)):
            row = u % 4
            if row == 0:
                _add_product(gradient, errors, u, inputs, 0, len(inputs))
            for i in range(width):
                slope, gradient[row, i] = gradient[row, i] + decay * weight[u, i], 0
                mean = means[u, i] + mean_rate * (slope - means[u, i])
                # A dead unit's mean would otherwise sink into the denormal numbers, which are slow.
                mean = mean if abs(mean) > np.float32(1e-30) else np.float32(0)
                square = squares[u, i] + square_rate * (slope * slope - squares[u, i])
                means[u, i], squares[u, i] = mean, square
                weight[u, i] -= size * mean / (np.sqrt(square) + epsilon)
