import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.stats
from numpy.testing import assert_allclose

from omicsnet.stats.contingency import chi_squared, fisher_exact, odds_ratio
from omicsnet.stats.fdr import benjamini_hochberg
from omicsnet.stats.groups import against_rest, anova, group_moments, kruskal_wallis, tukey
from omicsnet.stats.moderated import moderated_t, moderated_t_of_betas, quantile_normalise
from omicsnet.stats.studentised_range import studentised_range_tail

R = json.loads((Path(__file__).parents[1] / "reference" / "group_statistics.json").read_text())
CODES = np.array(R["codes"])
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def array(values):
    return np.array(values, dtype=float)


VALUES = array(R["values"])


def test_anova_matches_r():
    result = anova(group_moments(VALUES, CODES))

    assert_allclose(result.statistic, R["anova_f"], rtol=1e-8)
    assert_allclose(result.p, R["anova_p"], rtol=1e-8)


def test_kruskal_wallis_matches_r():
    p = [kruskal_wallis(pd.Series(column), pd.Series(CODES))[1] for column in VALUES.T]

    assert_allclose(p, R["kruskal_p"], rtol=1e-8)


def test_tukey_matches_r_even_where_a_feature_lacks_a_group():
    expected = array(R["tukey_p"])

    assert np.isnan(expected).any()
    assert_allclose(tukey(group_moments(VALUES, CODES)).p, expected, atol=1e-6, rtol=0)


def test_studentised_range_matches_r():
    for q, groups, df, expected in R["ranges"]:
        tail = studentised_range_tail(np.array([q]), groups, df)
        assert tail == pytest.approx([expected], abs=1e-6)


@pytest.mark.parametrize(("groups", "df"), [(3, 1), (8, 2), (20, 3)])
def test_studentised_range_matches_scipy_with_few_degrees_of_freedom(groups, df):
    # R's own quadrature is too coarse here to be the reference.
    ranges = np.array([1.0, 5.0, 40.0])

    expected = scipy.stats.studentized_range.sf(ranges, groups, df)

    assert_allclose(studentised_range_tail(ranges, groups, df), expected, atol=1e-7)


def test_a_far_tail_tends_to_bonferronis_bound():
    bound = 10 * 2 * scipy.stats.t.sf(30 / np.sqrt(2), 1000)

    assert studentised_range_tail(np.array([30.0]), 5, 1000) == pytest.approx([bound], 1e-4, 0)


def test_each_group_against_the_rest_matches_scipy():
    result = against_rest(group_moments(VALUES, CODES))

    expected = scipy.stats.ttest_ind(VALUES[CODES == 1], VALUES[CODES != 1], nan_policy="omit")
    assert_allclose(result.t[1], expected.statistic)
    assert_allclose(result.p[1], expected.pvalue)


@pytest.mark.parametrize(("data", "fit"), [("values", "moderated"), ("alike", "alike_moderated")])
def test_moderated_t_matches_limma(data, fit):
    result = moderated_t(group_moments(array(R[data]), CODES))

    assert_allclose(result.t, array(R[fit]["t"]), rtol=1e-6, atol=1e-9)
    assert_allclose(result.p, array(R[fit]["p"]), rtol=1e-6)


def test_the_methylation_recipe_matches_limma():
    result = moderated_t_of_betas(array(R["betas"]), CODES)

    assert_allclose(result.p, R["betas_moderated"]["p"], rtol=1e-6)


def test_quantile_normalisation_matches_limma():
    assert_allclose(quantile_normalise(VALUES), array(R["normalised"]), atol=1e-8)


def test_constant_and_empty_features_have_no_p_value():
    moments = group_moments(np.tile([0.1, np.nan], (len(CODES), 1)), CODES)

    for result in (anova(moments), tukey(moments), against_rest(moments)):
        assert np.isnan(result.p).all()


def test_one_group_has_no_p_value():
    moments = group_moments(VALUES, np.zeros_like(CODES))

    assert np.isnan(anova(moments).p).all()
    assert np.isnan(against_rest(moments).p).all()
    assert tukey(moments).p.size == 0


def test_fisher_matches_r():
    assert_allclose(fisher_exact(*np.array(R["tables"]).T), R["fisher_p"], rtol=1e-8)


def test_odds_ratio_is_finite_with_an_empty_cell():
    assert_allclose(odds_ratio(*array([[4, 2, 1, 3], [4, 0, 1, 3]]).T), [6, 21])


def test_chi_squared_matches_r():
    result = chi_squared(R["counts"])

    assert_allclose([result.statistic, result.p], R["chi_squared"], rtol=1e-8)


def test_cramers_v_matches_the_example_in_the_clickhouse_manual():
    # SELECT cramersVBiasCorrected(number % 10, number % 4) FROM numbers(150)
    numbers = np.arange(150)
    counts = scipy.stats.contingency.crosstab(numbers % 10, numbers % 4).count

    assert chi_squared(counts).cramers_v == pytest.approx(0.5305112825189074)


def test_cramers_v_is_zero_where_every_patient_has_a_level_of_their_own():
    assert chi_squared([[1, 0], [1, 0], [0, 1], [0, 1]]).cramers_v == pytest.approx(0, abs=1e-6)


def test_a_sparse_table_gets_a_simulated_p_value():
    result = chi_squared(R["sparse"])

    assert result.simulated
    assert result.p == pytest.approx(R["sparse_p"], abs=0.002)


def test_benjamini_hochberg_matches_r():
    assert_allclose(benjamini_hochberg(array(R["p"])), array(R["q"]), rtol=1e-8)
