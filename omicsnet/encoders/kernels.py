"""A dense layer's three products at a small batch, where BLAS spends its time repacking weights.

Weights are inputs by outputs, so that the rows of inputs that are zero throughout a batch (after a
ReLU, most of them) need not be read. The loops work in tiles of four by four, which stay in
registers. No sum is split between threads, so their number cannot change a result.
"""

import numpy as np
from numba import njit, prange

from omicsnet.stats.arrays import Floats, Ints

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
    total: Floats, factors: Floats, at: int, table: Floats, rows: Ints, first: int, end: int
) -> None:
    """Add `factors[at : at + 4, first:end] @ table[rows[first:end]]` to four rows of `total`."""
    last = len(rows) - 1
    for n in range(first, end, 4):
        a, b = _column(factors, at, n), _column(factors, at, n + 1)
        c, d = _column(factors, at, n + 2), _column(factors, at, n + 3)
        p, q = rows[n], rows[min(n + 1, last)]
        r, s = rows[min(n + 2, last)], rows[min(n + 3, last)]
        for i in range(table.shape[1]):
            sums = total[0, i], total[1, i], total[2, i], total[3, i]
            sums = _add(_add(sums, table[p, i], a), table[q, i], b)
            sums = _add(_add(sums, table[r, i], c), table[s, i], d)
            total[0, i], total[1, i], total[2, i], total[3, i] = sums


@njit(cache=True, parallel=True, fastmath=True)
def forward(inputs: Floats, weight: Floats, rows: Ints, threads: int) -> Floats:
    """Return `inputs @ weight[rows]`. Each thread takes its own patients through the weights."""
    patients, tiles = len(inputs), (len(inputs) + 3) // 4
    outputs = np.zeros((tiles, 4, weight.shape[1]), np.float32)
    for thread in prange(threads):
        for first in range(0, len(rows), _BLOCK):
            for tile in range(thread * tiles // threads, (thread + 1) * tiles // threads):
                end = min(first + _BLOCK, len(rows))
                _add_product(outputs[tile], inputs, 4 * tile, weight, rows, first, end)
    return outputs.reshape(4 * tiles, -1)[:patients]


@njit(cache=True, parallel=True, fastmath=True)
def backward(errors: Floats, weight: Floats, rows: Ints) -> Floats:
    """Return `errors @ weight.T` in the columns `rows`, and zeros in the others."""
    patients, zero = len(errors), np.float32(0)
    earlier = np.zeros((patients, len(weight)), np.float32)
    for tile in prange((len(rows) + 3) // 4):
        # A tile that overhangs the edge repeats the last row.
        n, last = 4 * int(np.int64(tile)), len(rows) - 1
        u, u1 = rows[n], rows[min(n + 1, last)]
        u2, u3 = rows[min(n + 2, last)], rows[min(n + 3, last)]
        for p in range(0, patients, 4):
            p1, p2 = min(p + 1, patients - 1), min(p + 2, patients - 1)
            p3 = min(p + 3, patients - 1)
            s0 = s1 = s2 = s3 = (zero, zero, zero, zero)
            for i in range(weight.shape[1]):
                values = errors[p, i], errors[p1, i], errors[p2, i], errors[p3, i]
                s0, s1 = _add(s0, weight[u, i], values), _add(s1, weight[u1, i], values)
                s2, s3 = _add(s2, weight[u2, i], values), _add(s3, weight[u3, i], values)
            for at, patient in enumerate((p, p1, p2, p3)):
                earlier[patient, u], earlier[patient, u1] = s0[at], s1[at]
                earlier[patient, u2], earlier[patient, u3] = s2[at], s3[at]
    return earlier


@njit(cache=True, parallel=True, fastmath=True, error_model="numpy")
def adam_update(
    weight: Floats,
    means: Floats,
    squares: Floats,
    inputs: Floats,
    errors: Floats,
    rows: Ints,
    constants: Floats,
    threads: int,
) -> None:
    """Build the gradient `inputs @ errors` in the cache, four rows at a time, and spend it.

    `rows` are the weights' rows to update. Those past the end of `inputs` have no gradient.
    """
    width, patients = weight.shape[1], np.arange(len(errors))
    for thread in prange(threads):
        size, epsilon, mean_rate = constants[0], constants[1], constants[2]
        square_rate, decay = constants[3], constants[4]
        gradient = np.zeros((4, width), np.float32)
        for first in range(thread * _BLOCK, len(rows), threads * _BLOCK):
            for n in range(first, min(first + _BLOCK, len(rows))):
                u, row = rows[n], n % 4
                if row == 0 and n < len(inputs):
                    _add_product(gradient, inputs, n, errors, patients, 0, len(errors))
                for i in range(width):
                    slope, gradient[row, i] = gradient[row, i] + decay * weight[u, i], 0
                    mean = means[u, i] + mean_rate * (slope - means[u, i])
                    # A dead unit's mean would otherwise sink into the slow, denormal numbers.
                    mean = mean if abs(mean) > np.float32(1e-30) else np.float32(0)
                    square = squares[u, i] + square_rate * (slope * slope - squares[u, i])
                    means[u, i], squares[u, i] = mean, square
                    weight[u, i] -= size * mean / (np.sqrt(square) + epsilon)
