import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest, norm, skew

from omicsnet.cluster.gaps import measure_valley
from omicsnet.cluster.kmeans import kmeans
from omicsnet.cluster.structure import assess_structure, null_clouds


def judged(points, k, has_signal=True):
    labels = pd.Series(kmeans(points, k, seed=0)).astype(str)
    return assess_structure(points, labels, has_signal=has_signal, level=0.05, seed=0)


def groups(centres, rng, size=60):
    return np.repeat(centres, size, axis=0) + rng.standard_normal((size * len(centres), 3))


def test_the_valley_score_is_a_sign_test_of_the_counts():
    line = np.repeat([0.0, 5.0, 5.0, 10.0], [40, 3, 3, 40])[:, None]

    valley = measure_valley(line, np.arange(86) >= 43)

    assert norm.sf(valley.score) == pytest.approx(binomtest(6, 46, alternative="less").pvalue)
    assert valley.depth == pytest.approx(1 - 6 / 40)


def test_separate_groups_are_distinct_and_a_split_one_is_named():
    points = groups(8 * np.eye(3), np.random.default_rng(0))

    assert judged(points, 3).kind == "distinct"
    split = judged(points, 4)
    assert split.kind == "continuum"
    assert (split.pairs["kind"] != "distinct").sum() == 1


def test_the_far_ends_of_a_gradient_are_not_distinct():
    points = np.random.default_rng(0).standard_normal((400, 3)) * [8, 1, 1]

    assert set(judged(points, 4).pairs["kind"]) == {"continuum"}


def test_a_few_patients_between_two_large_groups_do_not_join_them():
    rng = np.random.default_rng(0)
    points = np.vstack(
        [groups([[0, 0, 0], [8, 0, 0]], rng), groups([[4, 0, 0]], rng, 4) * [1, 0, 0]]
    )
    points[-4:, 0] = [1.8, 2.2, 5.8, 6.2]
    labels = pd.Series(np.repeat(["a", "b", "few"], [60, 60, 4]))

    found = assess_structure(points, labels, has_signal=True, level=0.05, seed=0)

    assert list(found.pairs["kind"] == "distinct") == [True, False, False]


@pytest.mark.parametrize("gradient", ["uniform", "exponential", "standard_normal"])
def test_one_cloud_is_seldom_called_distinct(gradient):
    rng, called = np.random.default_rng(0), 0
    for _ in range(100):
        points = 0.05 * rng.standard_t(3, (120, 5))
        points[:, 0] += getattr(rng, gradient)(size=120)
        called += judged(points, 2).kind == "distinct"

    assert called <= 7


def test_random_labels_and_noise_have_no_structure():
    rng = np.random.default_rng(0)
    points, labels = groups(8 * np.eye(3), rng), pd.Series(rng.choice(["a", "b"], 180))

    assert assess_structure(points, labels, has_signal=True, level=0.05, seed=0).kind == "none"
    assert judged(rng.standard_normal((100, 3)), 2, has_signal=False).kind == "none"


def test_null_data_keep_covariance_and_skew_but_lose_the_gap():
    rng = np.random.default_rng(0)
    points = np.column_stack(
        [rng.choice([-6, 6], 2000) + rng.normal(size=2000), rng.gamma(3, size=2000)]
    )

    (cloud,) = null_clouds(points, 1, rng)

    assert cloud.var(axis=0) == pytest.approx(np.sort(points.var(axis=0)), rel=0.1)
    assert abs(skew(cloud[:, 0])) > 0.5
    assert measure_valley(cloud, cloud[:, 1] > 0).depth < 0.2
