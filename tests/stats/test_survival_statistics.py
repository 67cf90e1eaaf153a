import itertools
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter
from numpy.testing import assert_allclose

from omicsnet.stats.cox import (
    fit_cox,
    fit_each,
    likelihood_ratio_p,
    proportional_hazards_p,
    score_tests,
)
from omicsnet.stats.survival import (
    kaplan_meier,
    logrank,
    median_time,
    permutation_logrank,
    risk_concordance,
    sequential_p,
)

R = json.loads((Path(__file__).parents[1] / "reference" / "survival.json").read_text())
TIME, EVENT = np.array(R["time"], float), np.array(R["event"], bool)
GROUP, SITE, X = np.array(R["group"]), np.array(R["site"]), np.array(R["x"])
DESIGN = np.column_stack([X[:, 0], X[:, 3], GROUP == 1, GROUP == 2])


@pytest.mark.parametrize("group", range(3))
def test_kaplan_meier_and_its_median_match_r(group):
    expected = R["curves"][group]

    curve = kaplan_meier(TIME[group == GROUP], EVENT[group == GROUP])

    for name in ("time", "survival", "lower", "upper", "at_risk"):
        assert_allclose(curve.reset_index()[name], np.array(expected[name], float), atol=1e-10)
    medians = [median_time(curve[name]) for name in ("survival", "lower", "upper")]
    assert_allclose(medians, np.array(expected["medians"], float))


def test_a_curve_that_rests_at_one_half_has_its_median_midway():
    curve = kaplan_meier(np.array([1.0, 2, 6, 9]), np.ones(4, bool))

    assert median_time(curve["survival"]) == 4


def test_a_curve_leaves_numpys_warnings_on():
    with np.errstate(all="warn"):
        kaplan_meier(TIME, EVENT)

        assert set(np.geterr().values()) == {"warn"}


def test_logrank_matches_r():
    test = logrank(TIME, EVENT, GROUP)

    assert_allclose([test.statistic, test.p], [R["logrank"]["statistic"], R["logrank"]["p"]], 1e-10)
    assert_allclose(test.expected, R["logrank"]["expected"], 1e-10)
    assert_allclose(logrank(TIME, EVENT, GROUP, SITE).p, R["stratified_p"], 1e-10)


def test_logrank_has_no_p_without_events_or_a_second_group():
    assert np.isnan(logrank(TIME, np.zeros_like(EVENT), GROUP).p)
    assert np.isnan(logrank(TIME, EVENT, np.zeros_like(GROUP)).p)


def test_permutation_logrank_matches_enumeration_where_chi_squared_fails():
    time, event = np.arange(1.0, 21), np.ones(20, bool)
    splits = [np.isin(range(20), pair).astype(int) for pair in itertools.combinations(range(20), 2)]
    statistics = np.array([logrank(time, event, split).statistic for split in splits])
    exact = np.mean(statistics >= statistics[1])

    p = permutation_logrank(time, event, splits[1], permutations=20_000, seed=0)

    assert p == pytest.approx(exact, rel=0.2)
    assert logrank(time, event, splits[1]).p < exact / 10


def test_sequential_p_holds_its_level_and_stops_early():
    draws = np.random.default_rng(0).random((200, 20_000))

    p, used = sequential_p(draws[0], np.array_split(draws[1:], 7), stop_after=5)

    for level in (0.01, 0.05, 0.25):
        assert np.mean(p <= level) == pytest.approx(level, rel=0.15)
    assert used.mean() < 30


def test_the_screen_matches_rs_coxph():
    found = np.column_stack([*fit_each(TIME, EVENT, X), score_tests(TIME, EVENT, X)])

    assert_allclose(found, R["each"], rtol=1e-6)


def test_the_screen_gives_nan_for_what_cannot_be_estimated():
    never_an_event = ~EVENT & (TIME > 3)
    features = np.column_stack([np.full(len(TIME), 0.1), never_an_event, X[:, 0]])

    assert np.isnan(fit_each(TIME, EVENT, features)[0]).tolist() == [True, True, False]
    assert np.isnan(score_tests(TIME, EVENT, features)).tolist() == [True, False, False]


def test_cox_regression_and_its_checks_match_r():
    fit = fit_cox(TIME, EVENT, DESIGN)
    terms = [np.array(columns) for columns in ([0], [1], [2, 3], [0, 1, 2, 3])]

    assert_allclose(fit.coefficients, R["full"]["coefficients"], 1e-6)
    assert_allclose(fit.errors, R["full"]["errors"], 1e-6)
    nested = fit_cox(TIME, EVENT, DESIGN[:, :2])
    assert_allclose(likelihood_ratio_p(fit, nested), R["full"]["group_p"], 1e-6)
    assert_allclose(proportional_hazards_p(TIME, EVENT, DESIGN, fit, terms), R["full"]["zph"], 1e-6)


def test_stratified_cox_regression_matches_lifelines():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(150, 2)), columns=["a", "b"])
    study = rng.integers(3, size=150)
    time, event = np.ceil(4 * rng.exponential(np.exp(study - table["a"]))), rng.random(150) < 0.7
    rows = table.assign(time=time, event=event, study=study)
    theirs = CoxPHFitter().fit(rows, "time", "event", strata="study")

    fit = fit_cox(time, event, table.to_numpy(), study)

    assert_allclose(fit.coefficients, theirs.params_, rtol=1e-4)
    assert_allclose(fit.errors, theirs.standard_errors_, rtol=1e-4)
    assert fit.log_likelihood == pytest.approx(theirs.log_likelihood_)


def test_the_stratified_permutation_test_agrees_with_chi_squared_in_large_groups():
    rng = np.random.default_rng(0)
    study = rng.integers(2, size=400)
    group = (rng.random(400) < 0.35 + 0.3 * study).astype(int)
    data = rng.exponential(np.exp(2 * study + 0.1 * group)), np.ones(400, bool), group

    p = permutation_logrank(*data, study, permutations=4000, seed=0)

    assert p == pytest.approx(logrank(*data, study).p, abs=0.05)
    assert logrank(*data).p < 1e-3 < 0.05 < p


def test_infinite_and_entangled_coefficients_are_not_estimable():
    design = np.column_stack([X[:, 0], ~EVENT & (TIME > 3), SITE, 1 - SITE])

    fit = fit_cox(TIME, EVENT, design)

    assert np.isnan(fit.coefficients).tolist() == [False, True, True, True]
    assert fit.df == 3


def test_concordance_matches_r():
    assert_allclose(risk_concordance(TIME, EVENT, X[:, 0].round()), R["concordance"], 1e-10)
    assert_allclose(
        risk_concordance(TIME, EVENT, X[:, 0], SITE), R["stratified_concordance"], 1e-10
    )
