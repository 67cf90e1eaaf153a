"""What the analyses of survival find."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd

from omicsnet.stats.survival import number_at_risk

# With fewer patients at risk than this, one event moves a Kaplan-Meier curve by a quarter or more.
MIN_AT_RISK = 5


@dataclass(frozen=True)
class CoxModel:
    """Hazard ratios of the subtypes against the reference subtype."""

    # Indexed by term: column (`subtype`, or a clinical column), level, reference, hazard_ratio,
    # lower, upper (95%), p, proportional_p. Figures are NaN where a ratio is not estimable.
    terms: pd.DataFrame
    adjusted_for: tuple[str, ...]
    patients: int
    events: int
    # The likelihood-ratio test of the subtypes, beyond the adjustment columns.
    p: float
    # The test of proportional hazards for the subtypes together; small means that they are not.
    proportional_p: float


@dataclass(frozen=True)
class ConcordanceGain:
    """Concordance on held-out patients, without and with the subtypes."""

    adjusted_for: tuple[str, ...]
    baseline: float
    with_subtypes: float

    @property
    def gain(self) -> float:
        return self.with_subtypes - self.baseline


@dataclass(frozen=True)
class Strata:
    """Survival by subtype within each level of a clinical column."""

    column: str
    # Indexed by level: patients, events, p.
    tests: pd.DataFrame
    # The stratified log-rank test.
    p: float | None
    # By level, then subtype, as in EndpointSurvival.curves.
    curves: dict[str, dict[str, pd.DataFrame]]


@dataclass(frozen=True)
class Interaction:
    """Does a treatment's effect differ between the subtypes?"""

    column: str
    # One row per subtype and treatment: subtype, level, reference, patients, events,
    # hazard_ratio, lower, upper, p.
    effects: pd.DataFrame
    p: float | None


@dataclass(frozen=True)
class RestrictedMeans:
    """Restricted mean survival time: the average time without an event, up to a horizon."""

    # All times are in days.
    horizon: float
    reference: str
    # Indexed by subtype: mean, lower, upper (95%), and against the reference: difference,
    # difference_lower, difference_upper, p. NaN where follow-up ends before the horizon.
    table: pd.DataFrame


@dataclass(frozen=True)
class EndpointSurvival:
    """The subtypes compared on one endpoint."""

    endpoint: str
    patients: int
    events: int
    # Patients with a subtype but no time or no event.
    excluded: int
    # By subtype, indexed by time in days, from 0: survival, lower, upper (95%), at_risk, events,
    # censored. The number at risk at any time t is `at_risk` of the first row at or after t.
    curves: dict[str, pd.DataFrame]
    # Indexed by subtype: patients, events, expected, median, median_lower, median_upper
    # (days; NaN where not reached).
    groups: pd.DataFrame
    # The valid p-value; None where there is one group, or no event.
    p: float | None
    # `selection` repeats the Cox screen and the clustering in each permutation.
    test: Literal["log-rank", "permutation", "selection"]
    # Where survival chose the features: the plain log-rank p-value, which is optimistic.
    # So are all the hazard ratios and further tests below, then.
    optimistic_p: float | None = None
    # One row per pair of subtypes: first, second, p, q, and hazard_ratio, lower, upper
    # of the second against the first.
    pairs: pd.DataFrame = field(default_factory=pd.DataFrame)
    unadjusted: CoxModel | None = None
    adjusted: CoxModel | None = None
    concordance: ConcordanceGain | None = None
    strata: Strata | None = None
    interaction: Interaction | None = None
    # With several studies, the tests and models above are stratified by study, and this has a row
    # per subtype and study: hazard_ratio (against the rest), lower, upper, p, patients, events.
    by_study: pd.DataFrame | None = None
    # The day at which everyone still followed was censored.
    censored_at: float | None = None
    # Only where the subtypes' hazards are not proportional.
    restricted_means: RestrictedMeans | None = None

    def at_risk_at_median(self, subtype: str) -> float:
        """Return how many patients the subtype's median rests on; NaN where it is not reached."""
        curve, median = self.curves[subtype], self.groups.at[subtype, "median"]
        return np.nan if np.isnan(median) else float(number_at_risk(curve, median))


@dataclass(frozen=True)
class Prognosis:
    """The subtypes compared on every endpoint."""

    # By endpoint, with overall survival first. Empty where the cohort has none.
    endpoints: dict[str, EndpointSurvival]
    sentences: tuple[str, ...]


@dataclass(frozen=True)
class HeldOutSurvival:
    """Patients assigned by refits that saw neither their layers nor their outcomes."""

    patients: int
    events: int
    # Those assigned to a subtype of above-average hazard against the rest; NaN if not estimable.
    hazard_ratio: float
    lower: float
    upper: float
    # Of the subtypes alone.
    concordance: float
    over_covariates: ConcordanceGain | None


@dataclass(frozen=True)
class Control:
    """The screen and the clustering on one layer's raw features, with no autoencoder."""

    layer: str
    # The features that passed: hazard_ratio (per standard deviation), p.
    features: pd.DataFrame
    k: int
    p: float | None = None
    optimistic_p: float | None = None
    # The adjusted Rand index with the run's subtypes.
    agreement: float | None = None
    # Of logistic regression on the features that passed, which also made the clusters.
    auc: float | None = None
    discovery: EndpointSurvival | None = None
    # Patients outside discovery, assigned by that regression.
    assigned: EndpointSurvival | None = None


@dataclass(frozen=True)
class Selection:
    """What can be said of subtypes whose features were chosen by survival."""

    endpoint: str
    # By endpoint: the valid p-value, and the number of shuffles behind it.
    p: dict[str, float]
    permutations: dict[str, int]
    held_out: HeldOutSurvival | None
    # Indexed by layer: features, codes, selected, share (of the spread between the subtypes).
    contribution: pd.DataFrame
    # Indexed by clinical column: statistic, df, p of the chi-squared test, and cramers_v.
    independence: pd.DataFrame
    controls: dict[str, Control]
    sentences: tuple[str, ...]


@dataclass(frozen=True)
class AssignedSurvival:
    """Survival of the patients outside discovery, by the subtype that the model gave them."""

    # By the one layer that they were assigned from, and `all` for whichever layers they have.
    by_input: dict[str, EndpointSurvival]
    sentences: tuple[str, ...]
