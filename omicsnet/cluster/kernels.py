"""The compiled inner loops. They draw no random numbers, so threads cannot change a result."""

import numpy as np
from numba import njit

from omicsnet.stats.arrays import Bools, Floats, Ints

UNDRAWN = -1
# The columns that one pass of `_multiply` takes, and the numbers in a cache line.
_TILE, _LINE = 8, 16
_MAX_SWEEPS = 100
# A move must gain more than float32 rounding can, or tied points would swap for ever.
_TOLERANCE = 1e-6


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def hartigan(
    table: Floats, is_gram: bool, norms: Floats, draws: Ints, k: int, labels: Ints
) -> Floats:
    """Run Hartigan's k-means on each row of `draws`, from its first k points as centres.

    `table` holds the points' coordinates or their Gram matrix; either way, a move is two vector
    updates. Writes into `labels` (draws by points) and returns each within-cluster sum of squares.

    A sweep first finds every point's best cluster at once, which vectorises, and then visits only
    those that would move. The loops over points index in place and call nothing: counting
    references to array views would cost several times the arithmetic.
    """
    (runs, drawn), (points, width) = draws.shape, table.shape
    columns, lengths = (
        _rows(0 if is_gram else width + -width % _TILE, points),
        norms.astype(np.float32),
    )
    for column in range(0 if is_gram else width):
        for point in range(points):
            columns[column, point] = table[point, column]
    # For each cluster: the sum of its rows of `table`, its size, and its sum's squared length.
    totals, sizes, squares = _rows(k, width), np.empty(k), np.empty(k)
    # Each point's product with each cluster's sum. A Gram matrix's sums are those already.
    products = totals if is_gram else _rows(k, points)
    homes, wanted, lowest = np.empty(points, np.int32), np.empty(points, np.int32), lengths.copy()
    inertia, stale = np.zeros(runs), np.ones(k, np.bool_)
    for run in range(runs):
        homes[:], stale[:] = UNDRAWN, True
        for c in range(k):
            sizes[c], squares[c] = 1, norms[draws[run, c]]
            for column in range(width):
                totals[c, column] = table[draws[run, c], column]
        if not is_gram:
            _multiply(totals, columns, stale, products)
        _find_best(products, lengths, sizes, squares, homes, wanted, lowest)
        for position in range(drawn):
            point = draws[run, position]
            home = homes[point] = position if position < k else wanted[point]
            inertia[run] += norms[point]
            if position >= k:
                sizes[home] += 1
                for column in range(width):
                    totals[home, column] += table[point, column]
        squares[:] = 0
        for position in range(drawn if is_gram else 0):
            point = draws[run, position]
            squares[homes[point]] += totals[homes[point], point]
        for c in range(0 if is_gram else k):
            for column in range(width):
                squares[c] += totals[c, column] ** 2

        tolerance, stale[:] = _TOLERANCE * inertia[run] / drawn, True
        for _ in range(_MAX_SWEEPS):
            if not is_gram:
                _multiply(totals, columns, stale, products)
            _find_best(products, lengths, sizes, squares, homes, wanted, lowest)
            moved = False
            for position in range(drawn):
                point = draws[run, position]
                home, best = homes[point], wanted[point]
                if best == home or sizes[home] == 1:
                    continue
                own = totals[home, point] if is_gram else np.float32(0)
                other = totals[best, point] if is_gram else np.float32(0)
                for column in range(0 if is_gram else width):
                    own += totals[home, column] * table[point, column]
                    other += totals[best, column] * table[point, column]
                norm, here, there = norms[point], sizes[home], sizes[best]
                staying = (here * norm - 2 * own + squares[home] / here) / (here - 1)
                joining = (there * norm - 2 * other + squares[best] / there) / (there + 1)
                if joining < staying - tolerance:
                    squares[home] += norm - 2 * own
                    squares[best] += norm + 2 * other
                    sizes[home], sizes[best], homes[point], moved = here - 1, there + 1, best, True
                    stale[home] = stale[best] = True
                    for column in range(width):
                        totals[home, column] -= table[point, column]
                    for column in range(width):
                        totals[best, column] += table[point, column]
            if not moved:
                break
        for point in range(points):
            labels[run, point] = homes[point]
        for c in range(k):
            inertia[run] -= squares[c] / sizes[c]
    return inertia


@njit(cache=True, nogil=True)
def _rows(count: int, width: int) -> Floats:
    """Zeros, padded so that every row starts a cache line. Vectors across two lines cost double."""
    width += -width % _LINE
    cells = np.zeros(count * width + _LINE, np.float32)
    first = -(np.int64(cells.ctypes.data) // 4) % _LINE
    return cells[first : first + count * width].reshape(count, width)


@njit(cache=True, nogil=True, fastmath=True)
def _multiply(totals: Floats, columns: Floats, stale: Bools, products: Floats) -> None:
    """Set the `stale` rows of `products` to those of `totals @ columns`.

    Eight columns at a time stay in the nearest cache. BLAS is slower on so few rows.
    """
    for a in range(0, len(columns), _TILE):
        for row in range(len(totals)):
            if stale[row]:
                kept = np.float32(a > 0)
                for i in range(columns.shape[1]):
                    total = kept * products[row, i]
                    for b in range(_TILE):
                        total += totals[row, a + b] * columns[a + b, i]
                    products[row, i] = total
    stale[:] = False


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _find_best(
    products: Floats,
    norms: Floats,
    sizes: Floats,
    squares: Floats,
    homes: Ints,
    best: Ints,
    lowest: Floats,
) -> None:
    """Write into `best` the cluster in which each point adds least to the sum of squares."""
    lowest[:] = 3e38
    for c in range(len(sizes)):
        size, centre = np.float32(sizes[c]), np.float32(squares[c] / sizes[c])
        joining, staying = np.float32(1 / (size + 1)), np.float32(1 / max(sizes[c] - 1, 1.0))
        for i in range(len(norms)):
            cost = size * norms[i] - np.float32(2) * products[c, i] + centre
            cost *= staying if homes[i] == c else joining
            best[i] = np.int32(c) if cost < lowest[i] else best[i]
            lowest[i] = min(cost, lowest[i])


@njit(cache=True, nogil=True)
def count_matches(labels: Ints) -> Floats:
    """Points by points: the number of draws (rows of `labels`) that gave both the same label."""
    draws, points = labels.shape
    counts, recent = np.zeros((points, points), np.float32), np.zeros(points, np.uint8)
    # Counting in bytes is several times faster, and they hold 255.
    for first in range(0, draws, 255):
        for point in range(points):
            # One triangle will do, up to a whole number of vectors.
            width = min((point // 256 + 1) * 256, points)
            for draw in range(first, min(first + 255, draws)):
                own = labels[draw, point]
                for i in range(0 if own == UNDRAWN else width):
                    recent[i] += np.uint8(labels[draw, i] == own)
            for i in range(width):
                counts[point, i] += recent[i]
                recent[i] = 0
    for point in range(points):
        for i in range(point):
            counts[i, point] = counts[point, i]
    return counts
