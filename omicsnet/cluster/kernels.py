"""The compiled inner loops. They draw no random numbers, so threads cannot change a result."""

import numpy as np
from numba import njit

from omicsnet.stats.arrays import Floats, Ints

UNDRAWN = -1
_MAX_SWEEPS = 30
# A move must gain more than float32 rounding can, or tied points would swap for ever.
_TOLERANCE = 1e-6


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def hartigan(
    table: Floats, is_gram: bool, norms: Floats, draws: Ints, k: int, labels: Ints
) -> Floats:
    """Run Hartigan's k-means on each row of `draws`, from its first k points as centres.

    `table` holds the points' coordinates or their Gram matrix; either way, a move is two vector
    updates. Writes into `labels` (draws by points) and returns each within-cluster sum of squares.
    The loops index in place and call nothing: counting references to array views would cost
    several times the arithmetic.
    """
    (runs, drawn), width = draws.shape, table.shape[1]
    # For each cluster: the sum of its rows of `table`, its size, and its sum's squared length.
    totals, sizes, squares = np.empty((k, width), np.float32), np.empty(k), np.empty(k)
    # The cost of joining a cluster is linear in the point's norm and its product with the total.
    per_norm, per_product, constant = np.empty(k), np.empty(k), np.empty(k)
    products, centres, inertia = np.empty(k), np.empty((k, width), np.float32), np.zeros(runs)
    for run in range(runs):
        totals[:], sizes[:], squares[:] = 0, 0, 0
        for c in range(k):
            centres[c] = table[draws[run, c]]
        for position in range(drawn):
            point, best, lowest = draws[run, position], position, 1e300
            for c in range(k if position >= k else 0):
                product = centres[c, point] if is_gram else np.float32(0)
                for column in range(0 if is_gram else width):
                    product += centres[c, column] * table[point, column]
                cost = norms[draws[run, c]] - 2 * product
                best, lowest = (c, cost) if cost < lowest else (best, lowest)
            product = totals[best, point] if is_gram else np.float32(0)
            for column in range(0 if is_gram else width):
                product += totals[best, column] * table[point, column]
            labels[run, point] = best
            squares[best] += 2 * product + norms[point]
            sizes[best] += 1
            inertia[run] += norms[point]
            for column in range(width):
                totals[best, column] += table[point, column]

        tolerance, settled, position = _TOLERANCE * inertia[run] / drawn, 0, -1
        for _ in range(_MAX_SWEEPS * drawn):
            if settled == drawn:
                break
            for c in range(k if settled == 0 else 0):
                share = 1 / (sizes[c] + 1)
                per_norm[c], per_product[c] = sizes[c] * share, -2 * share
                constant[c] = squares[c] * share / sizes[c]
            settled, position = settled + 1, position + 1 if position + 1 < drawn else 0
            point = draws[run, position]
            if is_gram:
                for c in range(k):
                    products[c] = totals[c, point]
            else:
                for c in range(k):
                    product = np.float32(0)
                    for column in range(width):
                        product += totals[c, column] * table[point, column]
                    products[c] = product
            home, norm = labels[run, point], norms[point]
            size = sizes[home]
            if size == 1:
                continue
            staying = (size * norm - 2 * products[home] + squares[home] / size) / (size - 1)
            best, lowest = home, staying - tolerance
            for c in range(k):
                cost = per_norm[c] * norm + per_product[c] * products[c] + constant[c]
                best, lowest = (c, cost) if (cost < lowest) & (c != home) else (best, lowest)
            if best != home:
                squares[home] += norm - 2 * products[home]
                squares[best] += norm + 2 * products[best]
                sizes[home] -= 1
                sizes[best] += 1
                for column in range(width):
                    totals[home, column] -= table[point, column]
                for column in range(width):
                    totals[best, column] += table[point, column]
                labels[run, point], settled = best, 0
        for c in range(k):
            inertia[run] -= squares[c] / sizes[c]
    return inertia


@njit(cache=True, nogil=True)
def count_matches(first: Ints, second: Ints) -> Floats:
    """For each pair of rows (points by draws), count the draws that gave both the same label."""
    counts = np.empty((len(first), len(second)), np.float32)
    own = np.empty(first.shape[1], first.dtype)
    for i in range(len(first)):
        for draw in range(len(own)):
            own[draw] = UNDRAWN - 1 if first[i, draw] == UNDRAWN else first[i, draw]
        for j in range(len(second)):
            other, matches = second[j], np.int32(0)
            for draw in range(len(own)):
                matches = np.int32(matches + np.int32(own[draw] == other[draw]))
            counts[i, j] = matches
    return counts
