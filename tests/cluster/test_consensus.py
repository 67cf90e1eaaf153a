import json
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import ecdf
from sklearn.base import clone
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score, calinski_harabasz_score, silhouette_score
from sklearn.mixture import GaussianMixture

from omicsnet.cluster.estimator import ConsensusClustering
from omicsnet.cluster.kmeans import PointSet, draw_points, within_squares
from omicsnet.cluster.separation import Separation

POINTS, TRUTH = make_blobs([50, 30, 20], 5, cluster_std=1.5, random_state=0)


def test_pac_agrees_with_consensus_cluster_plus():
    expected = json.loads((Path(__file__).parents[1] / "reference/consensus.json").read_text())
    i, j = np.arange(1, 121)[:, None], np.arange(1, 5)
    points = np.sin(i * i * j * 0.37) + 1.5 * (i % 3 == j - 1)

    found = ConsensusClustering(expected["k"]).fit(points)

    assert list(found.pac_.values()) == pytest.approx(expected["pac"], abs=0.05)


def test_pac_is_the_rise_of_the_ecdf_and_ignores_pairs_never_drawn_together():
    found = ConsensusClustering(5, n_resamples=10, resample_share=0.5).fit(POINTS)
    pairs = found.consensus_[5][np.triu_indices(100, k=1)].astype(float).round(6)
    cdf = ecdf(pairs[~np.isnan(pairs)]).cdf

    assert np.isnan(pairs).any()
    assert found.pac_[5] == pytest.approx(cdf.evaluate(0.9) - cdf.evaluate(0.1))


@pytest.mark.parametrize("many_runs", [True, False], ids=["gram", "coordinates"])
def test_the_kernel_is_as_tight_as_scikit_learn_and_reports_its_true_inertia(many_runs):
    points = np.random.default_rng(0).standard_normal((200, 6)) + 1000
    draws = draw_points(200, 200, 20, np.random.default_rng(0))

    labels, inertia = PointSet.from_coordinates(points, many_runs=many_runs).cluster(draws, 6)

    assert inertia == pytest.approx([within_squares(points, run) for run in labels], rel=1e-4)
    assert inertia.min() <= 1.002 * KMeans(6, n_init=20, random_state=0).fit(points).inertia_


@pytest.mark.parametrize("base", [None, AgglomerativeClustering(), GaussianMixture()])
def test_any_base_finds_blobs_and_numbers_them_by_size(base):
    found = clone(ConsensusClustering(3, base=base, n_resamples=20)).fit(POINTS)

    assert found.labels_.tolist() == TRUTH.tolist()
    assert found.confidence_.min() > 0.6


def test_the_matrix_is_the_same_on_one_thread_and_on_two(monkeypatch):
    matrices = []
    for threads in (1, 2):
        monkeypatch.setenv("OMP_NUM_THREADS", str(threads))
        matrices.append(ConsensusClustering(n_resamples=50).fit(POINTS).consensus_)

    np.testing.assert_equal(*matrices)


def test_a_large_cohort_is_clustered_without_a_full_matrix():
    points, truth = make_blobs(2600, 4, centers=3, random_state=1)

    found = ConsensusClustering(3, n_resamples=20).fit(points)

    assert found.consensus_[3].shape == (2000, 2000)
    assert adjusted_rand_score(truth, found.labels_) > 0.99


def test_a_cluster_of_one_and_identical_points_work():
    found = ConsensusClustering(2, n_resamples=50).fit(np.vstack([np.zeros((20, 2)), [[9, 9]]]))

    assert found.labels_.tolist() == [0] * 20 + [1]
    assert np.isnan(found.confidence_).tolist() == [False] * 20 + [True]


def test_separation_scores_agree_with_scikit_learn():
    labels = TRUTH.copy()
    labels[0] = 3

    scores = Separation(POINTS).scores(labels)

    assert scores["silhouette"] == pytest.approx(silhouette_score(POINTS, labels))
    assert scores["calinski_harabasz"] == pytest.approx(calinski_harabasz_score(POINTS, labels))


def test_many_clusters_are_all_found_whatever_the_seed():
    rng, truth = np.random.default_rng(0), np.arange(600) % 30
    points = 4 * rng.standard_normal((30, 20))[truth] + rng.standard_normal((600, 20))

    for seed in range(3):
        labels = ConsensusClustering(30, n_resamples=60, random_state=seed).fit_predict(points)

        assert adjusted_rand_score(labels, truth) == 1


@pytest.mark.parametrize("max_draw", [None, 1000])
def test_patients_beyond_the_anchors_get_the_confidence_of_anchors_like_them(max_draw):
    points, _ = make_blobs(1300, 2, centers=[(0, 0), (3, 0), (0, 3)], random_state=1)

    found = ConsensusClustering(3, n_resamples=200, max_draw=max_draw).fit(np.vstack([points] * 2))

    first, second = found.confidence_.reshape(2, -1)
    assert first.min() < 0.7 and np.abs(first - second).max() < 0.2
    assert (
        adjusted_rand_score(KMeans(3, random_state=0).fit_predict(points), found.labels_[:1300])
        > 0.95
    )
