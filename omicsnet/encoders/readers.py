"""How a network reads a prepared layer, and how its outputs become measurements again."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from scipy.special import expit, logit

from omicsnet.stats.arrays import Floats

# `binomial` serves mutations and, as a quasi-likelihood, beta values.
Likelihood = Literal["gaussian", "binomial", "negative_binomial"]
_LEAST_DISPERSION = 0.01


@dataclass(frozen=True)
class Reader:
    """One layer's way into a network and out of it."""

    # The features, as the layer's transform names them.
    features: tuple[str, ...]
    # Features by inputs, such as principal axes. None passes the features on as they are.
    basis: Floats | None
    # What the inputs are then multiplied by.
    scale: float
    likelihood: Likelihood
    # Each feature's mean, on the scale of the likelihood's link.
    offset: Floats
    # What one unit of output adds to the features: a slope each, or inputs by features.
    effects: Floats
    dispersion: Floats = field(default_factory=lambda: np.empty(0))
    # Whether the values are probabilities or fractions.
    bounded: bool = False

    @property
    def width(self) -> int:
        """The number of inputs."""
        return len(self.features) if self.basis is None else int(self.basis.shape[1])

    def read(self, prepared: Floats) -> Floats:
        """Return the network's inputs."""
        return self.scale * (prepared if self.basis is None else prepared @ self.basis)

    def values(self, outputs: Floats) -> Floats:
        """Return the expected values on the analysis scale."""
        linked = self.offset + (
            outputs * self.effects if self.basis is None else outputs @ self.effects
        )
        if self.likelihood == "binomial":
            return np.asarray(expit(linked))
        if self.likelihood == "negative_binomial":
            return np.asarray(np.logaddexp(0, linked) / np.log(2))
        return linked.clip(0, 1) if self.bounded else linked


def fit_reader(
    features: tuple[str, ...],
    prepared: Floats,
    measured: Floats,
    *,
    basis: Floats | None = None,
    standardise: bool = True,
    likelihood: Likelihood = "gaussian",
    bounded: bool = False,
) -> Reader:
    """Fit to the patients who have the layer.

    `measured` is on the analysis scale, or for the negative binomial it holds counts and then a
    column of depths in millions. With `standardise`, the inputs have a mean variance of 1.
    """
    inputs = prepared if basis is None else prepared @ basis
    scale = float(1 / np.sqrt(np.mean(np.square(inputs)) + 1e-12)) if standardise else 1.0
    inputs, slopes, dispersion = scale * inputs, np.ones(len(features)), np.empty(0)
    if likelihood == "negative_binomial":
        rates = measured[:, :-1] / measured[:, -1:]
        means = np.nanmean(rates, axis=0).clip(min=1e-6)
        poisson = means * np.mean(1 / measured[:, -1])
        dispersion = ((np.nanvar(rates, axis=0) - poisson) / means**2).clip(min=_LEAST_DISPERSION)
        return Reader(features, None, scale, likelihood, np.log(means), slopes, dispersion)
    means = np.nanmean(measured, axis=0)
    if likelihood == "binomial":
        return Reader(features, None, scale, likelihood, logit(means.clip(1e-4, 1 - 1e-4)), slopes)
    centred = np.nan_to_num(measured - means)
    if basis is None:
        effects = (inputs * centred).sum(axis=0) / (np.square(inputs).sum(axis=0) + 1e-12)
    else:
        gram = inputs.T @ inputs + 1e-3 * np.eye(inputs.shape[1])
        effects = np.linalg.solve(gram, inputs.T @ centred).astype(np.float32)
    return Reader(features, basis, scale, likelihood, means, effects, dispersion, bounded)
