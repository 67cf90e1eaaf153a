"""Restricted mean survival time, which needs no proportional hazards."""

import numpy as np
import pandas as pd
from scipy import special

from omicsnet.evaluate.hazards import Z_95
from omicsnet.evaluate.outcomes import MIN_AT_RISK, EndpointSurvival, RestrictedMeans
from omicsnet.stats.survival import DAYS_IN_YEAR, restricted_mean

# A smaller subtype does not shorten the horizon for the others.
MIN_PATIENTS = 2 * MIN_AT_RISK


def compare_restricted_means(result: EndpointSurvival, reference: str) -> RestrictedMeans | None:
    """Compare each subtype with `reference`, over the years for which all are well followed."""
    ends = [
        curve.index[curve["at_risk"] >= MIN_AT_RISK].max()
        for curve in result.curves.values()
        if curve["at_risk"].iloc[0] >= MIN_PATIENTS
    ]
    horizon = float(min(ends, default=0))
    if horizon > DAYS_IN_YEAR and horizon != result.censored_at:
        horizon -= horizon % DAYS_IN_YEAR
    found = {name: restricted_mean(curve, horizon) for name, curve in result.curves.items()}
    mean, error = (own for _, own in pd.DataFrame(found).iterrows())
    difference = (mean - mean[reference]).drop(reference)
    if not horizon or difference.isna().all():
        return None
    joint_error = np.hypot(error.drop(reference), error[reference])
    table = pd.DataFrame(
        {
            "mean": mean,
            "lower": mean - Z_95 * error,
            "upper": mean + Z_95 * error,
            "difference": difference,
            "difference_lower": difference - Z_95 * joint_error,
            "difference_upper": difference + Z_95 * joint_error,
            "p": special.chdtrc(1, (difference / joint_error) ** 2),
        },
        result.groups.index,
    )
    return RestrictedMeans(horizon, reference, table)
