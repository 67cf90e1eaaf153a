"""The axes that layers share, from each layer's principal component scores.

Scores and codes come as one array per layer, with a row for every patient and NaN in the rows of
those who lack the layer.
"""

from collections.abc import Sequence

import numpy as np

from omicsnet.prepare.components import leading_eigenpairs
from omicsnet.stats.arrays import Bools, Floats

# How much an axis counts for being large in a layer, beside being shared between layers.
_OWN_WEIGHT = 0.1
# Codes agree better in the patients they were fitted to than in new ones, so guesses are shrunk.
_RIDGE = 0.3


def measured(blocks: Sequence[Floats]) -> Bools:
    """Patients by layers: who has which."""
    return np.column_stack([~np.isnan(block[:, 0]) for block in blocks])


def joint_covariance(blocks: Sequence[Floats]) -> Floats:
    """The second moments of all columns, each pair from the patients who have both layers."""
    has = measured(blocks).astype(float)
    both = has.T @ has
    # A few shared patients must not pass for a firm correlation.
    both = np.maximum(both, np.minimum.outer(both.diagonal(), both.diagonal()) / 4).clip(min=1)
    layer = np.repeat(np.arange(len(blocks)), [block.shape[1] for block in blocks])
    cells = np.nan_to_num(np.hstack(blocks))
    covariance: Floats = cells.T @ cells / both[np.ix_(layer, layer)]
    return covariance


def shared_axes(scores: Sequence[Floats], floors: Sequence[float], dimensions: int) -> list[Floats]:
    """Return, for each layer, the matrix that takes its scores to its part of the coordinates.

    Components far above their layer's `floors` variance are flattened to 1, so that neither a wide
    layer nor a dominant gradient rules. An axis found in m layers then has eigenvalue m, and gets
    variance m - 1. Where layers are absent, the axes are fitted again with those predicted.
    """
    axes = _fit_axes(scores, floors, dimensions)
    if len(scores) == 1 or measured(scores).all():
        return axes
    codes = np.nan_to_num([block @ matrix for block, matrix in zip(scores, axes, strict=True)])
    filled = [_filled(b, codes.sum(axis=0) - own) for b, own in zip(scores, codes, strict=True)]
    return _fit_axes(filled, floors, dimensions)


def _filled(block: Floats, others: Floats) -> Floats:
    """Predict the absent rows from the other layers' codes, by ridge regression."""
    has = ~np.isnan(block[:, 0])
    gram = others[has].T @ others[has]
    gram += (_RIDGE * gram.diagonal().mean() + 1e-9) * np.eye(len(gram))
    return np.where(has[:, None], block, others @ np.linalg.solve(gram, others[has].T @ block[has]))


def _fit_axes(scores: Sequence[Floats], floors: Sequence[float], dimensions: int) -> list[Floats]:
    flatteners, sizes = [], []
    for block, floor in zip(scores, floors, strict=True):
        variances, rotation = leading_eigenpairs(joint_covariance([block]), block.shape[1])
        variances = np.maximum(variances, 1e-12)
        flatteners.append(rotation / np.sqrt(variances + floor))
        sizes.append(np.sqrt(variances / variances[0]))
    flattened = [block @ matrix for block, matrix in zip(scores, flatteners, strict=True)]
    values, vectors = leading_eigenpairs(joint_covariance(flattened), dimensions)
    values = np.maximum(values, 1e-6)
    variances = np.maximum(values - 1, 0) + _OWN_WEIGHT * (np.concatenate(sizes) @ vectors**2)
    axes = vectors * np.sqrt(variances / np.maximum(values, 0.1))
    parts = np.split(axes, np.cumsum([len(size) for size in sizes])[:-1])
    return [matrix @ part for matrix, part in zip(flatteners, parts, strict=True)]


def code_covariance(codes: Sequence[Floats]) -> Floats:
    """The joint covariance of the layers' codes, made positive semi-definite."""
    values, vectors = np.linalg.eigh(joint_covariance(codes))
    covariance: Floats = (vectors * np.maximum(values, 0)) @ vectors.T
    return covariance


def _completion(covariance: Floats, has: Bools) -> Floats:
    """The matrix that takes the codes of the layers present to the expected sum of all codes."""
    dimensions = len(covariance) // len(has)
    seen = np.repeat(has, dimensions)
    summing = np.tile(np.eye(dimensions), (len(has), 1))
    known = covariance[np.ix_(seen, seen)]
    known = known + np.diag(_RIDGE * known.diagonal() + 1e-9)
    guess = np.linalg.solve(known, covariance[np.ix_(seen, ~seen)] @ summing[~seen])
    matrix = np.zeros_like(summing)
    matrix[seen] = summing[seen] + guess
    return matrix


def combine_codes(codes: Sequence[Floats], covariance: Floats) -> Floats:
    """Sum the layers' codes, with those of absent layers predicted from those present."""
    patterns, pattern_of = np.unique(measured(codes), axis=0, return_inverse=True)
    cells, total = np.nan_to_num(np.hstack(codes)), np.empty(codes[0].shape)
    for index, has in enumerate(patterns):
        total[pattern_of == index] = cells[pattern_of == index] @ _completion(covariance, has)
    return total


def recovered_share(covariance: Floats, has: Bools) -> float:
    """The share of the coordinates' variance that the layers marked in `has` recover."""
    full = _completion(covariance, np.ones_like(has))
    error = full - _completion(covariance, has)
    whole = max(float(np.trace(full.T @ covariance @ full)), 1e-12)
    return 1 - float(np.trace(error.T @ covariance @ error)) / whole
