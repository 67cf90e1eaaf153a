"""Making probabilities mean what they say."""

import numpy as np
from scipy import optimize

from omicsnet.heads.predictors import Calibration, logarithm, softmax, subset_terms
from omicsnet.stats.arrays import Bools, Floats, Ints

# Normal priors around no change. Without them, a flawless sample would ask for certainty.
_SHARPNESS_SD = 0.7
_SHIFT_SD = 0.2


def fit_calibration(probabilities: Floats, target: Ints, present: Bools) -> Calibration:
    """Fit to the probabilities of rows that the classifier did not learn from."""
    logs, terms = logarithm(probabilities), subset_terms(present)
    count, classes = terms.shape[1], logs.shape[1]
    truth = np.eye(classes)[target]
    precision = np.repeat([_SHARPNESS_SD**-2, _SHIFT_SD**-2], [count, (count - 1) * classes])

    def unpack(parameters: Floats) -> Calibration:
        return Calibration(parameters[:count], parameters[count:].reshape(count - 1, classes))

    def loss_and_gradient(parameters: Floats) -> tuple[float, Floats]:
        calibration = unpack(parameters)
        sharpened = np.exp(terms @ calibration.log_sharpness)[:, None] * logs
        scores = sharpened + terms[:, 1:] @ calibration.shift
        loss = np.logaddexp.reduce(scores, axis=1).sum() - (scores * truth).sum()
        residuals = softmax(scores) - truth
        gradient = np.append(
            terms.T @ (residuals * sharpened).sum(axis=1), terms[:, 1:].T @ residuals
        )
        return float(loss + precision @ parameters**2 / 2), gradient + precision * parameters

    start = np.zeros(len(precision))
    bounds = [(-5, 5)] * len(start)
    return unpack(optimize.minimize(loss_and_gradient, start, jac=True, bounds=bounds).x)
