"""A Gaussian factor model of one layer, and how well it describes a patient."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from omicsnet.stats.arrays import Floats

# Standard scores are capped, so that a few wild features do not decide for a whole layer.
_LARGEST_SCORE = 10
# Stopping early shrinks the filled values where few features are present.
_FILLING_ROUNDS = 3


def standard_scores(values: Floats, mean: Floats, spread: Floats) -> Floats:
    """Return capped z-scores."""
    return np.asarray(np.clip((values - mean) / spread, -_LARGEST_SCORE, _LARGEST_SCORE))


@dataclass(frozen=True)
class FactorModel:
    """Standard scores are normal, with covariance `loadings @ loadings.T + diag(noise)`.

    Every method takes patients by features, with NaN where a value is absent, and treats each
    patient alone.
    """

    mean: Floats
    spread: Floats
    # Features by factors.
    loadings: Floats
    # The variance of each standard score that the factors leave unexplained.
    noise: Floats

    def scores(self, values: Floats) -> Floats:
        return standard_scores(values, self.mean, self.spread)

    def distance(self, values: Floats) -> Floats:
        """Return the mean absolute standard score of the features present."""
        return _mean_absolute(self.scores(values))

    def measure(self, values: Floats) -> dict[str, Floats]:
        """Return each patient's `distance`, `residual` and `signal`.

        `residual` is the root of the squared Mahalanobis distance per feature present: about 1
        for a patient who fits. Absent features are marginalised out, exactly.
        `signal` is the sum of squares that the factors explain, over what they would explain if
        each score's sign were random: about 1 for noise of any size, and more for a tumour.
        """
        scores = self.scores(values)
        absent = np.isnan(scores)
        whitened = np.where(absent, 0, scores) / np.sqrt(self.noise)
        loadings = self.loadings / np.sqrt(self.noise, dtype=np.float64)[:, None]
        along, squares = whitened @ loadings, np.square(whitened)

        # By Woodbury's identity, no matrix larger than factors by factors is inverted.
        precision = np.eye(loadings.shape[1]) + loadings.T @ loadings
        covariance = np.linalg.inv(precision)
        explained = (along @ covariance * along).sum(axis=1)
        by_chance = squares @ (loadings @ covariance * loadings).sum(axis=1)
        signal = explained / np.maximum(by_chance, 1e-12)

        gapped = np.flatnonzero(absent.any(axis=1))
        patterns = [row.tobytes() for row in np.packbits(absent[gapped], axis=1)]
        for places in pd.Series(gapped).groupby(patterns).indices.values():
            rows = gapped[places]
            lost = loadings[absent[rows[0]]]
            factors = np.linalg.solve(precision - lost.T @ lost, along[rows].T).T
            explained[rows] = (factors * along[rows]).sum(axis=1)
        mahalanobis = np.maximum(squares.sum(axis=1, dtype=np.float64) - explained, 0)
        residual = np.sqrt(mahalanobis / np.maximum((~absent).sum(axis=1), 1))
        return {"distance": _mean_absolute(scores), "residual": residual, "signal": signal}

    def predicted(self, values: Floats) -> Floats:
        """Return a value for every feature, with the absent ones predicted along the factors."""
        axes = np.linalg.qr(self.loadings.astype(np.float64))[0]
        absent, scores = np.isnan(values), np.nan_to_num(self.scores(values))
        for _ in range(_FILLING_ROUNDS):
            scores = np.where(absent, scores @ axes @ axes.T, scores)
        return np.asarray(scores * self.spread + self.mean)


def _mean_absolute(scores: Floats) -> Floats:
    present = np.maximum(np.isfinite(scores).sum(axis=1), 1)
    return np.asarray(np.nansum(np.abs(scores), axis=1) / present)
