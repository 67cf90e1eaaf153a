"""A layer's principal components, and how many of them stand above noise."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh

from omicsnet.stats.arrays import Floats

# Above this size a few passes of subspace iteration cost less than the exact decomposition.
_EXACT_SIZE = 1200
_PASSES = 4
# Up to this size, all eigenpairs cost less than a choice of them.
_ALL_PAIRS_SIZE = 128


@dataclass(frozen=True)
class Components:
    loadings: Floats  # features by components, orthonormal
    variances: Floats
    # How many components are larger than independent features would give.
    signal: int


def principal_components(centred: Floats, count: int) -> Components:
    """Return up to `count` leading components of patients-by-features values."""
    patients, features = centred.shape
    count = max(1, min(count, patients - 1, features))
    narrow = centred.T if patients < features else centred
    if narrow.shape[1] <= _EXACT_SIZE:
        squares, vectors = leading_eigenpairs(narrow.T @ narrow, count)
    else:
        basis = np.random.default_rng(0).standard_normal((narrow.shape[1], 2 * count), np.float32)
        for _ in range(_PASSES):
            basis = np.linalg.qr(narrow.T @ (narrow @ basis))[0]
        projected = narrow @ basis
        squares, rotation = leading_eigenpairs(projected.T @ projected, count)
        vectors = basis @ rotation
    kept = max(1, int((squares > 1e-6 * squares[0]).sum()))
    squares, vectors = np.maximum(squares[:kept], 1e-12), vectors[:, :kept]
    loadings = (
        narrow @ vectors.astype(narrow.dtype) / np.sqrt(squares) if patients < features else vectors
    )
    totals = np.einsum("ij,ij->j", centred, centred).astype(float)
    signal = _count_signal(squares, loadings, totals, patients)
    return Components(loadings, squares / patients, signal)


def leading_eigenpairs(symmetric: Floats, count: int) -> tuple[Floats, Floats]:
    """Return the largest eigenvalues and their vectors, largest first, with fixed signs."""
    size = len(symmetric)
    if size <= _ALL_PAIRS_SIZE:
        values, vectors = (part[..., -count:] for part in np.linalg.eigh(symmetric))
    else:
        values, vectors = eigh(symmetric, subset_by_index=(max(size - count, 0), size - 1))
    vectors = vectors * np.where((vectors * vectors * vectors).sum(axis=0) < 0, -1, 1)
    return values[::-1].astype(float), vectors[:, ::-1].astype(float)


def _count_signal(squares: Floats, loadings: Floats, totals: Floats, patients: int) -> int:
    """Parallel analysis by formula, taking out what is found so that it hides nothing weaker."""
    found = 0
    while found < len(squares):
        freedom = patients - 1 - found
        residual = np.maximum(totals - loadings[:, :found] ** 2 @ squares[:found], 0)
        above = int((squares > _noise_edge(residual / freedom, freedom)).sum())
        if above <= found:
            break
        found = above
    return found


def _noise_edge(variances: Floats, patients: int) -> float:
    """The largest squared singular value to expect of independent features with these variances.

    The edge of the Marchenko-Pastur law for unequal variances, plus its Tracy-Widom fluctuation.
    """
    poles = patients * variances + 1e-300
    trial = poles.max() * (1 + np.geomspace(1e-3, 1e3, 60))[:, None]
    edge = (trial[:, 0] * (1 + (poles / patients / (trial - poles)).sum(axis=1))).min()
    rows, columns = np.sqrt(patients), np.sqrt(poles.sum() / poles.max())
    return float(edge * (1 + 2 * (1 / rows + 1 / columns) ** (1 / 3) / (rows + columns)))
