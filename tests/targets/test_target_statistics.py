import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from scipy import stats
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import DotProduct, WhiteKernel
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import balanced_accuracy_score

from omicsnet.evaluate.target_scores import Scorer
from omicsnet.heads.losses import class_loss, cox_loss, squared_loss
from omicsnet.heads.metrics import weighted_auc
from omicsnet.heads.ridge import UNPENALISED, block_variances, fit_ridge
from omicsnet.prepare.normal_scores import fit_quantiles, normal_scores
from omicsnet.prepare.target import Target
from omicsnet.settings.head import HeadSettings
from omicsnet.stats import influence
from omicsnet.stats.survival import breslow_hazard
from omicsnet.stats.time_scores import brier_score, censoring_weights
from omicsnet.training.scorers import ScorerModule

TEXT = (Path(__file__).parents[1] / "reference" / "target_scores.json").read_text()
R = {name: np.array(values, float) for name, values in json.loads(TEXT).items()}
X, TIME, EVENT, RISK = R["x"].reshape(-1, 4), R["time"], R["event"] > 0, R["risk"]
OUTCOME, EVERYONE = np.column_stack([TIME, EVENT]), np.ones((1, len(TIME)))


def test_the_cox_loss_is_rs_partial_likelihood_and_a_weight_of_zero_drops_a_patient():
    def loss(risk, outcome, weights):
        return cox_loss(*map(torch.tensor, (risk[None], outcome, weights))).item()

    kept = np.arange(len(TIME)) % 3 > 0

    assert -loss(RISK, OUTCOME, EVERYONE[0]) == pytest.approx(R["log_likelihood"][0])
    assert loss(RISK, OUTCOME, kept * 1.0) == pytest.approx(
        loss(RISK[kept], OUTCOME[kept], EVERYONE[0, kept])
    )


def test_ridge_cox_with_a_free_covariate_and_two_penalties_is_rs():
    variances = np.array([[[UNPENALISED, 0.5, 0.02, 0.02]]])

    assert fit_ridge(X, OUTCOME, cox_loss, variances, EVERYONE)[0, 0] == pytest.approx(
        R["ridge"], abs=5e-3
    )


def test_ridge_regression_is_scikit_learns_and_skips_unknown_numbers():
    y = np.column_stack([RISK + X[:, 2], np.where(EVENT, X[:, 1] - RISK, np.nan)])

    found = fit_ridge(X, y, squared_loss, np.full((1, 2, 4), 0.1), EVERYONE)[0]

    for weights, column, rows in zip(found, y.T, (TIME > 0, EVENT), strict=True):
        expected = Ridge(10, fit_intercept=False).fit(X[rows], column[rows]).coef_
        assert weights == pytest.approx(expected, abs=5e-3)


def test_weighted_ridge_logistic_regression_is_scikit_learns():
    classes, weights = np.digitize(TIME, [3, 8]), 1 + EVENT[None] * 2.0

    found = fit_ridge(X, np.eye(3)[classes], class_loss, np.ones((1, 3, 4)), weights)[0]

    expected = LogisticRegression(fit_intercept=False, tol=1e-8).fit(X, classes, weights[0]).coef_
    assert found == pytest.approx(expected, abs=1e-2)


def test_the_marginal_likelihood_finds_a_gaussian_process_ratio_and_the_block_with_signal():
    generator = np.random.default_rng(0)
    signal, noise = generator.normal(size=(2, 150, 60)) / np.sqrt(60)
    y = signal @ generator.normal(size=60) + generator.normal(size=150)
    kernel = 1.0 * DotProduct(0, "fixed") + WhiteKernel()
    with np.errstate(divide="ignore"):
        fitted = GaussianProcessRegressor(kernel).fit(signal, y).kernel_

    (alone,) = block_variances([signal @ signal.T], y[:, None], np.ones(1), 2.0)
    both = block_variances([noise @ noise.T, signal @ signal.T], y[:, None], np.ones(2), 2.0)

    assert alone == pytest.approx(fitted.k1.k1.constant_value / fitted.k2.noise_level, rel=0.05)
    assert both[1] > 4 * both[0]


def test_survival_brier_score_and_auc_are_rs():
    survival = np.exp(-np.outer(np.exp(RISK), breslow_hazard(TIME, EVENT, RISK, R["days"])))
    weights, free = censoring_weights(TIME, EVENT, R["days"]).T, R["days"][:, None] < TIME

    assert survival.ravel() == pytest.approx(R["survival"])
    assert list(map(brier_score, free, survival.T, weights)) == pytest.approx(R["brier"])
    areas = [weighted_auc(RISK, 1.0 - f, w[None])[0] for f, w in zip(free, weights, strict=True)]
    assert areas == pytest.approx(R["auc"])


def test_the_influence_on_concordance_is_rs():
    assert influence.on_concordance(TIME, EVENT, RISK) == pytest.approx(R["influence"], abs=1e-8)


def test_the_other_influences_are_the_slopes_of_weighted_scores():
    classes, calls = np.digitize(TIME, [3, 8]), np.digitize(-RISK, [-0.5, 0.5])

    def slopes(score):
        return [(score(1 + step) - score(1 - step)) / 2e-5 for step in 1e-5 * np.eye(len(TIME))]

    def correlation(weights):
        (first, both), (_, second) = np.cov(TIME, RISK, aweights=weights)
        return both / np.sqrt(first * second)

    assert influence.on_correlation(TIME, RISK) == pytest.approx(slopes(correlation), abs=1e-7)
    assert influence.on_balanced_accuracy(classes, calls == classes) == pytest.approx(
        slopes(lambda w: balanced_accuracy_score(classes, calls, sample_weight=w)), abs=1e-7
    )


def test_cross_validated_intervals_hold_their_level_where_there_is_no_signal():
    # Each fold's predictions come from the others' targets, which makes the folds' scores agree.
    generator, fold, claims = np.random.default_rng(0), pd.Series(np.arange(100) % 4), []
    for _ in range(300):
        x, y = generator.normal(size=(100, 30)), generator.normal(size=100)
        others = fold.to_numpy()[:, None] != fold.to_numpy()
        scorer = Scorer(Target("numbers", ("y",), pd.DataFrame({"y": y})), fold)
        low = scorer.interval(scorer(pd.DataFrame({"y": (x @ x.T * others) @ y})))[1]
        claims.append(low > 0)

    assert 0 < np.mean(claims) <= 0.05


def test_normal_scores_follow_the_ranks_through_skew_ties_and_gaps():
    values = np.random.default_rng(0).lognormal(0, 1, (2000, 3))
    values[values[:, 1] < 1, 1], values[::3, 2] = 0, np.nan

    scores = pd.DataFrame(normal_scores(values, fit_quantiles(values)))

    ranks = pd.DataFrame(values).rank(pct=True).clip(0.008, 0.992)
    assert (scores - stats.norm.ppf(ranks))[[0, 2]].abs().mean().max() < 0.04
    assert scores[1][values[:, 1] == 0].nunique() == 1
    assert scores[1].corr(ranks[1], method="spearman") > 0.999
    assert scores[2].isna().sum() == len(values[::3])


@pytest.mark.parametrize("loss", [cox_loss, squared_loss])
def test_the_network_keeps_to_its_device(loss, check_placement):
    outputs = 1 if loss is cox_loss else 2
    batch = torch.ones(9, 4, 5), torch.ones(9, 4, outputs), torch.ones(9, 2), torch.ones(9, 4)

    check_placement(ScorerModule([5, 3, outputs], 4, loss, HeadSettings(), 0), batch)
