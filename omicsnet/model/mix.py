"""A cohort's case mix, from its shape, which no offset changes, and from its mean levels."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp, softmax

from omicsnet.stats.arrays import Floats

# The mixture is only roughly true, so a cohort's shape counts as that of this many patients.
_SHAPE_PATIENTS = 20
_DRAWS, _STAGES, _STEPS = 200, 10, (1.0, 0.3)


@dataclass(frozen=True)
class MixLikelihood:
    """Products with the classes' centres, as `Evidence.discriminants` gives them."""

    # Of the patients about their own mean.
    products: Floats
    gram: Floats
    # Of that mean; zero where the values have no levels.
    of_mean: Floats
    mean_gram: Floats

    def __call__(self, mixes: Floats) -> Floats:
        """Return the log likelihood of each row of `mixes`."""
        pull = mixes @ self.gram
        squares = self.gram.diagonal() - 2 * pull + (pull * mixes).sum(axis=1, keepdims=True)
        logits = self.products + (np.log(mixes + 1e-3) - squares / 2)[:, None]
        # The patients are centred, so what the mix adds to all their products sums to zero.
        shape = logsumexp(logits, axis=2).mean(axis=1)
        levels = mixes @ self.of_mean[0] - (mixes @ self.mean_gram * mixes).sum(axis=1) / 2
        return np.asarray(shape * min(len(self.products), _SHAPE_PATIENTS) + levels)

    def draws(self, shares: Floats, patients: float) -> Floats:
        """Draw mixes from the posterior, by sequential Monte Carlo.

        The prior is Dirichlet's, as if so many patients had been seen with these shares.
        """
        generator, counts = np.random.default_rng(0), patients * shares + 0.05
        logs = np.log(generator.dirichlet(counts, _DRAWS) + 1e-12)
        fit, heats = self(np.exp(logs)), np.linspace(0, 1, _STAGES + 1) ** 3
        for heat, rise in zip(heats[1:], np.diff(heats), strict=True):
            kept = generator.choice(_DRAWS, _DRAWS, p=softmax(rise * fit))
            logs, fit = logs[kept], fit[kept]
            for step in _STEPS:
                moved = logs + generator.normal(0, step, logs.shape)
                moved -= logsumexp(moved, axis=1, keepdims=True)
                own = self(np.exp(moved))
                odds = heat * (own - fit) + (moved - logs) @ counts
                better = np.log(generator.random(_DRAWS)) < odds
                logs[better], fit[better] = moved[better], own[better]
        return np.asarray(np.exp(logs))
