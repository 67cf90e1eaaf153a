import numpy as np
import pytest
from scipy.spatial.distance import mahalanobis
from sklearn.decomposition import PCA

from omicsnet.model.factors import FactorModel
from omicsnet.model.limits import figures
from omicsnet.model.profiling import fit_factors

FEATURES = 40


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def factors(rng):
    mean, spread, noise = rng.uniform(0.5, 1.5, (3, FEATURES))
    return FactorModel(mean, spread, rng.uniform(-1, 1, (FEATURES, 3)), noise)


@pytest.fixture
def covariance(factors):
    return factors.loadings @ factors.loadings.T + np.diag(factors.noise)


def draw(factors, covariance, patients, rng):
    scores = rng.multivariate_normal(np.zeros(FEATURES), covariance, patients)
    return scores * factors.spread + factors.mean


def test_the_residual_is_scipys_mahalanobis_distance_over_the_features_present(
    factors, covariance, rng
):
    values = draw(factors, covariance, 8, rng)
    values[1:4][rng.random((3, FEATURES)) < 0.4] = np.nan
    values[[4, 6], 1:] = np.nan  # the same gaps in two patients, who are solved together

    expected = []
    for row in values:
        has = np.isfinite(row)
        own = (covariance * np.outer(factors.spread, factors.spread))[np.ix_(has, has)]
        expected.append(mahalanobis(row[has], factors.mean[has], np.linalg.inv(own)))

    residual = factors.measure(values)["residual"]
    np.testing.assert_allclose(residual * np.sqrt(np.isfinite(values).sum(axis=1)), expected)


def test_the_signal_is_what_the_factors_explain_against_random_signs(factors, covariance, rng):
    scores = factors.scores(draw(factors, covariance, 1, rng))[0]
    flipped = scores * rng.choice([-1, 1], (20_000, FEATURES))
    gain = np.diag(1 / factors.noise) - np.linalg.inv(covariance)

    expected = scores @ gain @ scores / (flipped @ gain * flipped).sum(axis=1).mean()

    signal = factors.measure(scores[None] * factors.spread + factors.mean)["signal"]
    assert signal == pytest.approx(expected, rel=0.03)


def test_the_fit_is_scikit_learns_pca_with_a_variance_for_each_feature(factors, covariance, rng):
    values = draw(factors, covariance, 500, rng)
    scores = (values - values.mean(axis=0)) / values.std(axis=0, ddof=1)
    pca = PCA(3).fit(scores)
    shared = pca.components_.T * pca.explained_variance_ @ pca.components_
    left = scores - pca.inverse_transform(pca.transform(scores))

    fitted = fit_factors(values, rng)  # by a randomised SVD, so only to a few digits

    np.testing.assert_allclose(fitted.loadings @ fitted.loadings.T, shared, atol=0.02)
    np.testing.assert_allclose(fitted.noise, left.var(axis=0, ddof=4).clip(0.1), atol=0.02)


def test_the_excess_frequency_compares_the_mutated_genes_with_those_measured():
    frequencies, ones = np.array([0.5, 0.1, 0.3, 0.1]), np.ones(4)
    factors = FactorModel(frequencies, ones, ones[:, None], ones)
    mutated = np.array([[1, 1, 0, 0], [1, 0, np.nan, np.nan], [0, 0, 0, 0]])

    excess = figures(factors, mutated, binary=True)["frequency"]

    np.testing.assert_allclose(1 + excess, [0.3 / 0.25, 0.5 / 0.3, np.nan])
