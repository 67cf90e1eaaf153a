"""A likelihood that rises for ever gives no hazard ratio; one that only rises far does."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import linprog

from omicsnet.cohort.data import Cohort, Roles
from omicsnet.evaluate.prognosis import assess_prognosis
from omicsnet.settings.survival import PrognosisSettings
from omicsnet.stats.cox import fit_cox, fit_each, proportional_hazards_p

pytestmark = pytest.mark.filterwarnings("error")

# In R: t <- 1:150; e <- t %% 3 != 0 | t <= 5; age <- 40 + (t * 7) %% 31
TIME = np.arange(1.0, 151)
EVENT = (TIME % 3 != 0) | (TIME <= 5)
AGE = 40 + TIME * 7 % 31


def assess(labels, **settings):
    clinical = pd.DataFrame({"os_time": TIME, "os_event": EVENT, "age": AGE, "arm": TIME % 2})
    cohort = Cohort({}, clinical, Roles(adjustment=("age",)))
    return assess_prognosis(cohort, pd.Series(labels), PrognosisSettings(**settings))


@pytest.mark.parametrize("size", [1, 2, 3, 5, 20])
def test_a_group_that_dies_before_all_others_has_no_hazard_ratio(size):
    prognosis = assess(np.where(size >= TIME, "B", "A"))

    result = prognosis.endpoints["os"]
    for table in (result.unadjusted.terms, result.adjusted.terms, result.pairs):
        assert table[["hazard_ratio", "lower", "upper"]].iloc[0].isna().all()
    assert "not estimable" in prognosis.sentences[1]
    assert result.p < 0.05


def test_the_other_terms_keep_their_limits_and_the_verdict_names_the_one_without():
    age = assess(np.where(TIME <= 3, "B", "A")).endpoints["os"].adjusted.terms.loc["age"]
    said = assess(np.where(TIME <= 3, "C", np.where(TIME % 4, "A", "B"))).sentences

    # coxph(Surv(t, e) ~ age + strata(t <= 3))
    assert_allclose(np.log(age["hazard_ratio"]), -0.003978623833, 1e-5)
    assert "for B against A" in said[1]
    assert said[2] == "For C, the hazard ratio is not estimable."


def test_a_treatment_whose_patients_die_first_in_one_subtype_has_no_ratio_there():
    labels = np.where((TIME == 1) | ((TIME > 100) & (TIME % 2 == 0)), "B", "A")

    effects = assess(labels, treatment="arm").endpoints["os"].interaction.effects

    assert effects["hazard_ratio"].isna().tolist() == [False, True]


def test_a_huge_but_finite_ratio_matches_r():
    x = np.isin(TIME, [1, 2, 4])[:, None].astype(float)
    fit = fit_cox(TIME, EVENT, x)

    # coxph(Surv(t, e) ~ I(t %in% c(1, 2, 4)), init = 4)
    for found in (fit_each(TIME, EVENT, x), (fit.coefficients, fit.errors)):
        assert_allclose(np.ravel(found), [5.694633077, 1.176300810], 1e-6)


def unbounded(time, event, x):
    """By linear programming: the columns in a direction along which no event's term ever falls."""
    rivals = np.vstack([x[time >= time[i]] - x[i] for i in np.flatnonzero(event)])
    rivals = np.unique(rivals / x.std(axis=0), axis=0)
    return [
        any(
            linprog(sign * axis, rivals, np.zeros(len(rivals)), bounds=(-1, 1)).fun < -1e-6
            for sign in (1, -1)
        )
        for axis in np.eye(x.shape[1])
    ]


@pytest.mark.parametrize("seed", range(30))
def test_exactly_the_unbounded_coefficients_are_not_estimable(seed):
    rng = np.random.default_rng(seed)
    n, k = rng.choice([30, 150]), rng.integers(1, 6)
    place = np.arange(n)
    time = np.floor(np.sort(rng.exponential(100, n)) * rng.choice([0.5, 100]))
    event, first = (place < k) | (rng.random(n) < 0.5), place < k
    sex, age = rng.permutation(n) % 2, rng.integers(40, 45, n)
    designs = [
        [first, age, sex],
        [first, ~first & (place < 2 * k), sex],
        [first | (place == k + 3), sex],
        [place >= n - k, first, age],
        [-time],
        [age + 5 * first, age],
    ]
    x = np.column_stack(designs[seed % 6]).astype(float)

    fit = fit_cox(time, event, x)

    assert np.isnan(fit.coefficients).tolist() == unbounded(time, event, x)
    alone = [unbounded(time, event, column[:, None])[0] for column in x.T]
    assert np.isnan(fit_each(time, event, x)[0]).tolist() == alone
    p = proportional_hazards_p(time, event, x, fit, np.arange(x.shape[1])[:, None])
    assert np.isnan(p[np.isnan(fit.coefficients)]).all()
