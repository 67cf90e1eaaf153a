import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.svm import NuSVR

from omicsnet.stats.categories import natural_order
from omicsnet.stats.deconvolution import deconvolve, nu_svr
from omicsnet.stats.enrichment import gsea, single_sample_scores

R = json.loads((Path(__file__).parents[1] / "reference" / "group_statistics.json").read_text())


def test_gsea_agrees_with_gseapy():
    gseapy = pytest.importorskip("gseapy")
    rng = np.random.default_rng(0)
    statistic = rng.normal(size=600)
    sets = [rng.choice(600, size, replace=False) for size in rng.integers(15, 80, 12)]
    statistic[sets[0]] += 0.9
    statistic[sets[1]] -= 0.9
    genes = np.array([f"G{i}" for i in range(600)])
    named = {f"S{i:02}": genes[members].tolist() for i, members in enumerate(sets)}

    ours = gsea(statistic, sets, permutations=2000, rng=rng)

    theirs = gseapy.prerank(pd.Series(statistic, genes), named, permutation_num=2000, threads=1)
    theirs = theirs.res2d.sort_values("Term")
    assert_allclose(ours.score, theirs["ES"].astype(float), atol=1e-6)
    assert_allclose(ours.normalised, theirs["NES"].astype(float), rtol=0.04)
    assert_allclose(ours.p, theirs["NOM p-val"].astype(float), atol=0.06)
    assert list(ours.q < 0.01) == list(theirs["FDR q-val"] < 0.01)
    for edge, expected in zip(ours.leading_edges[:2], theirs["Lead_genes"], strict=False):
        assert set(genes[edge]) == set(expected.split(";"))


def test_single_sample_scores_equal_the_summed_running_enrichment():
    values = np.random.default_rng(0).normal(size=50)
    is_member = np.argsort(-values) < 8
    weights = np.arange(50, 0, -1) ** 0.25 * is_member
    running = np.cumsum(weights / weights.sum() - ~is_member / 42)

    assert_allclose(single_sample_scores(values[None], [np.arange(8)]), running.sum())


@pytest.mark.parametrize("nu", [0.25, 0.5, 0.75])
def test_nu_svr_matches_libsvm(nu):
    rng = np.random.default_rng(0)
    design = rng.lognormal(size=(61, 5))
    targets = rng.random((4, 5)) @ design.T + rng.standard_t(2, (4, 61))

    expected = [NuSVR(kernel="linear", nu=nu, tol=1e-7).fit(design, y).coef_[0] for y in targets]

    assert_allclose(nu_svr(design, targets, nu), expected, atol=1e-3)


def test_deconvolution_agrees_with_e1071():
    fractions = deconvolve(np.array(R["mixtures"]), np.array(R["signature"]))

    assert_allclose(fractions, R["fractions"], atol=1e-3)


def test_mixtures_without_noise_are_recovered_exactly():
    design = np.random.default_rng(0).lognormal(0, 2, (40, 4))
    weights = np.vstack([np.eye(4), np.full(4, 0.25)])

    assert_allclose(nu_svr(design, weights @ design.T, 0.5), weights, atol=1e-5)


def test_a_flat_mixture_has_no_fractions():
    assert np.isnan(deconvolve(np.ones((1, 40)), np.array(R["signature"]))).all()


def test_names_sort_with_numbers_by_value():
    assert natural_order(["C10", "basal", "C9", "C9", "2"]) == ["2", "basal", "C9", "C10"]
