"""The compiled inner loops. They draw no random numbers, so threads cannot change a result."""

import numpy as np
from numba import njit

from omicsnet.stats.arrays import Floats, Ints

UNDRAWN = -1
_MAX_SWEEPS = 30
# A move must gain more than float32 rounding can, or tied points would swap for ever.
_TOLERANCE = 1e-6


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def _inner(total: Floats, table: Floats, point: int, is_gram: bool) -> float:
    """The inner product of a point with the points whose rows of `table` sum to `total`."""
    if is_gram:
        return float(total[point])
    product = np.float32(0)
    for column in range(table.shape[1]):
        product += total[column] * table[point, column]
    return float(product)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def hartigan(
    table: Floats, is_gram: bool, norms: Floats, draws: Ints, k: int, labels: Ints
) -> Floats:
    """Run Hartigan's k-means on each row of `draws`, from its first k points as centres.

    `table` holds the points' coordinates or their Gram matrix; either way, a move is two vector
    updates. Writes into `labels` (draws by points) and returns each within-cluster sum of squares.
    """
    width = table.shape[1]
    totals = np.empty((k, width), np.float32)
    sizes, squares = np.empty(k), np.empty(k)
    # The cost of joining cluster c is linear in the point's norm and its product with the total.
    per_norm, per_product, constant = np.empty(k), np.empty(k), np.empty(k)
    inertia = np.zeros(len(draws))
    for run in range(len(draws)):
        points, assigned = draws[run], labels[run]
        totals[:], sizes[:], squares[:] = 0, 0, 0
        for position, point in enumerate(points):
            best, lowest = position, 1e300
            if position >= k:
                for c in range(k):
                    cost = norms[points[c]] - 2 * _inner(table[points[c]], table, point, is_gram)
                    if cost < lowest:
                        best, lowest = c, cost
            assigned[point] = best
            squares[best] += 2 * _inner(totals[best], table, point, is_gram) + norms[point]
            sizes[best] += 1
            inertia[run] += norms[point]
            for column in range(width):
                totals[best, column] += table[point, column]
        tolerance = _TOLERANCE * inertia[run] / len(points)
        stale, settled = True, 0
        for _ in range(_MAX_SWEEPS):
            for point in points:
                if settled >= len(points):
                    break
                settled += 1
                if stale:
                    for c in range(k):
                        share = 1 / (sizes[c] + 1)
                        per_norm[c], per_product[c] = sizes[c] * share, -2 * share
                        constant[c] = squares[c] * share / sizes[c]
                    stale = False
                home, norm = assigned[point], norms[point]
                size = sizes[home]
                if size == 1:
                    continue
                at_home = _inner(totals[home], table, point, is_gram)
                lowest = (size * norm - 2 * at_home + squares[home] / size) / (size - 1) - tolerance
                best = home
                for c in range(k):
                    product = _inner(totals[c], table, point, is_gram)
                    cost = per_norm[c] * norm + per_product[c] * product + constant[c]
                    if cost < lowest and c != home:
                        best, lowest = c, cost
                if best != home:
                    squares[home] += norm - 2 * at_home
                    squares[best] += norm + 2 * _inner(totals[best], table, point, is_gram)
                    sizes[home] -= 1
                    sizes[best] += 1
                    source, target, row = totals[home], totals[best], table[point]
                    for column in range(width):
                        source[column] -= row[column]
                    for column in range(width):
                        target[column] += row[column]
                    assigned[point] = best
                    stale, settled = True, 0
        inertia[run] -= (squares / sizes).sum()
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
