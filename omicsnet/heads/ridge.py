"""Ridge models with a penalty for each layer, for any of the likelihoods.

A penalty is given as its inverse: the variance of a normal prior on the weights. lifelines and
scikit-learn have no penalty by block that is quick on thousands of features.
"""

from collections.abc import Sequence

import numpy as np
import torch
from scipy import linalg, optimize

from omicsnet.heads.losses import Loss
from omicsnet.stats.arrays import Floats

# The prior variance of a standardised covariate: no penalty to speak of, yet finite weights where
# it separates the patients.
UNPENALISED = 100.0
# Models are solved together up to this many weights.
_WEIGHTS_AT_ONCE = 2**21
_MAX_STEPS = 200
_COMMON_SD = 2.0


def fit_ridge(x: Floats, target: Floats, loss: Loss, variances: Floats, weights: Floats) -> Floats:
    """Fit several models to rows by features, and return them as `variances` is laid out.

    `variances` is models by outputs by features, with 0 for a feature that a model must not use.
    `weights` is models by rows.
    """
    if len(variances) > 1 and variances.size > _WEIGHTS_AT_ONCE:
        halves = zip(np.array_split(variances, 2), np.array_split(weights, 2), strict=True)
        return np.concatenate([fit_ridge(x, target, loss, *half) for half in halves])
    # In these units every weight has a curvature of about 1, which L-BFGS needs to be quick.
    information = np.einsum("ij,ij->j", x, x) / 4
    shrinkage = 1 / (1 + variances * information)
    units, penalty, inputs = (
        torch.as_tensor(each, dtype=torch.float32)
        for each in (np.sqrt(variances * shrinkage), shrinkage / 2, x)
    )
    known, counts = (torch.tensor(each, dtype=torch.float64) for each in (target, weights))
    free = torch.zeros_like(units, requires_grad=True)
    optimiser = torch.optim.LBFGS(
        [free],
        max_iter=_MAX_STEPS,
        tolerance_change=1e-4 * len(variances),
        history_size=5,
        line_search_fn="strong_wolfe",
    )

    def objective() -> torch.Tensor:
        optimiser.zero_grad()
        scores = ((free * units) @ inputs.T).double()
        value = loss(scores, known, counts).sum() + (penalty * free.square()).sum()
        value.backward()
        return value.detach()

    optimiser.step(objective)
    return np.asarray((free.detach() * units).numpy())


def block_variances(
    kernels: Sequence[Floats], response: Floats, expected: Floats, latitude: float
) -> Floats:
    """Return each block's prior variance, relative to the noise, by marginal likelihood.

    `kernels` holds each block's Gram matrix, and `response` is rows by outputs. The variances
    may leave `expected` together freely, and each on its own under a t prior on the logarithm,
    whose scale is `latitude`.
    """
    rows, outputs = response.shape
    flat = np.array([kernel.ravel() for kernel in kernels], np.float32)
    if not response.any():
        return expected

    def loss_and_gradient(logs: Floats) -> tuple[float, Floats]:
        common, shifts = logs[0], logs[1:]
        variances = expected * np.exp(common + shifts)
        covariance = (variances.astype(np.float32) @ flat).reshape(rows, rows) + np.eye(rows)
        factor = linalg.cholesky(covariance, lower=True, check_finite=False)
        solved = linalg.cho_solve((factor, True), response, check_finite=False)
        noise = (solved * response).mean()
        half = linalg.lapack.dpotri(factor, lower=True)[0]
        slope = outputs * (2 * half - np.diag(half.diagonal())) - solved @ solved.T / noise
        value = outputs * (np.log(factor.diagonal()).sum() + rows / 2 * np.log(noise))
        spread = 3 * latitude**2 + shifts**2
        gradient = variances * (flat @ slope.ravel().astype(np.float32)) / 2
        value += 2 * np.log(spread).sum() + (common / _COMMON_SD) ** 2 / 2
        own = gradient + 4 * shifts / spread
        return value, np.append(gradient.sum() + common / _COMMON_SD**2, own)

    start = np.zeros(1 + len(expected))
    found = optimize.minimize(
        loss_and_gradient, start, jac=True, bounds=[(-5, 3)] * len(start), options={"gtol": 0.1}
    )
    return np.asarray(expected * np.exp(found.x[0] + found.x[1:]))
