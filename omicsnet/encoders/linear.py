"""The axes that layers share: regularised multiset canonical correlation analysis (CCA).

Scores and codes come as one array per layer, with a row for every patient and NaN in the rows of
those who lack the layer.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from omicsnet.prepare.components import Components, leading_eigenpairs
from omicsnet.settings.autoencoder import AutoencoderSettings
from omicsnet.stats.arrays import Bools, Floats, Ints, distinct_rows
from omicsnet.stats.perceptron import Perceptron

# Where no layer has any signal, a fixed K still needs some coordinates to cut.
_COMPONENTS_OF_NOISE = 5
# A small cohort flattens fewer components, or its layers would seem to share some by chance.
_PATIENTS_PER_AXIS, _FEW = 8, 8
# How much an axis counts for being large in a layer, beside being shared between layers.
_OWN_WEIGHT = 0.1
# Codes agree better in the patients they were fitted to than in new ones, so guesses are shrunk.
_RIDGE = 0.3


@dataclass(frozen=True)
class LayerAxes:
    """One layer's part of the coordinates."""

    projection: Floats  # features by principal components
    linear: Floats  # components by coordinates
    # A correction, which only models of format 1 hold.
    nonlinear: Perceptron | None = None

    def codes(self, scores: Floats) -> Floats:
        """Return that part, from the layer's principal component scores."""
        codes = scores @ self.linear
        return codes if self.nonlinear is None else codes + self.nonlinear(scores)


@dataclass(frozen=True)
class SharedAxes:
    """Any subset of layers into one space."""

    axes: dict[str, LayerAxes]
    # Of all the layers' codes side by side. It predicts the codes of absent layers.
    covariance: Floats

    @property
    def layers(self) -> list[str]:
        """The layers that it reads."""
        return list(self.axes)

    @property
    def used(self) -> list[str]:
        """The layers that held more than noise."""
        return [name for name, own in self.axes.items() if own.linear.any()]

    def read(self, layer: str, prepared: Floats) -> Floats:
        """Return the layer's principal component scores."""
        return prepared @ self.axes[layer].projection

    def encode(self, scores: Mapping[str, Floats]) -> Floats:
        """Sum the layers' codes, with those of absent layers predicted from those present."""
        codes = [own.codes(scores[name]) for name, own in self.axes.items()]
        patterns, pattern_of = distinct_rows(measured(codes))
        cells, total = _side_by_side(codes), np.empty(codes[0].shape)
        for index, has in enumerate(patterns):
            total[pattern_of == index] = cells[pattern_of == index] @ self._completion(has)
        return total

    def recovered_share(self, has: Bools) -> float:
        """The share of the coordinates' variance that the layers marked in `has` recover."""
        full = self._completion(np.ones_like(has))
        error = full - self._completion(has)
        whole = max(float(np.trace(full.T @ self.covariance @ full)), 1e-12)
        return 1 - float(np.trace(error.T @ self.covariance @ error)) / whole

    def _completion(self, has: Bools) -> Floats:
        """The matrix from the codes of the layers present to the expected sum of all codes."""
        dimensions = len(self.covariance) // len(has)
        seen = np.repeat(has, dimensions)
        summing = np.tile(np.eye(dimensions), (len(has), 1))
        known = self.covariance[np.ix_(seen, seen)]
        known = known + np.diag(_RIDGE * known.diagonal() + 1e-9)
        guess = np.linalg.solve(known, self.covariance[np.ix_(seen, ~seen)] @ summing[~seen])
        matrix = np.zeros_like(summing)
        matrix[seen] = summing[seen] + guess
        return matrix


class MultisetCCA:
    """Each layer's leading components, from which the axes are fitted to any draw of patients."""

    def __init__(
        self,
        prepared: Mapping[str, Floats],
        components: Mapping[str, Components],
        present: Bools,
        settings: AutoencoderSettings,
    ) -> None:
        """`prepared` holds only the rows of those whom `present` (patients by layers) marks."""
        self.has_signal = any(found.signal for found in components.values())
        self.dimensions = settings.axes
        self.projections: dict[str, Floats] = {}
        self.scores: dict[str, Floats] = {}
        # For each layer that is used: the variance below which its components fade out.
        self.floors: dict[str, float] = {}
        for (name, found), has in zip(components.items(), present.T, strict=True):
            kept = found.signal if self.has_signal else _COMPONENTS_OF_NOISE
            loadings = found.loadings[:, : max(min(kept, settings.components), 1)]
            self.projections[name] = loadings / np.sqrt(found.variances[0])
            self.scores[name] = np.full((len(has), loadings.shape[1]), np.nan)
            self.scores[name][has] = prepared[name].astype(float) @ self.projections[name]
            if kept:
                flat = min(settings.flatten, max(has.sum() // _PATIENTS_PER_AXIS, _FEW))
                self.floors[name] = float(found.variances[:flat][-1] / found.variances[0])

    def fit(self, rows: Ints | slice = slice(None)) -> SharedAxes:
        """Fit the axes to these patients."""
        scores = [self.scores[name][rows] for name in self.floors]
        fitted = shared_axes(scores, list(self.floors.values()), self.dimensions)
        used, unused = dict(zip(self.floors, fitted, strict=True)), 0 * fitted[0][:1]
        axes = {n: LayerAxes(p, used.get(n, unused)) for n, p in self.projections.items()}
        codes = [axes[name].codes(self.scores[name]) for name in axes]
        # Pairs of layers have different patients, so the covariance is made semi-definite.
        values, vectors = np.linalg.eigh(joint_covariance(codes))
        return SharedAxes(axes, (vectors * np.maximum(values, 0)) @ vectors.T)


def measured(blocks: Sequence[Floats]) -> Bools:
    """Patients by layers: who has which."""
    return np.column_stack([~np.isnan(block[:, 0]) for block in blocks])


def _side_by_side(blocks: Sequence[Floats]) -> Floats:
    """Join the blocks, with zeros for absent layers."""
    cells = np.hstack(blocks)
    np.copyto(cells, 0, where=np.isnan(cells))
    return cells


def joint_covariance(blocks: Sequence[Floats]) -> Floats:
    """The second moments of all columns, each pair from the patients who have both layers."""
    has = measured(blocks).astype(float)
    both = has.T @ has
    # A few shared patients must not pass for a firm correlation.
    both = np.maximum(both, np.minimum.outer(both.diagonal(), both.diagonal()) / 4).clip(min=1)
    layer = np.repeat(np.arange(len(blocks)), [block.shape[1] for block in blocks])
    cells = _side_by_side(blocks)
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
    codes = [_side_by_side([block]) @ matrix for block, matrix in zip(scores, axes, strict=True)]
    total = sum(codes)
    filled = [_filled(b, total - own) for b, own in zip(scores, codes, strict=True)]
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
