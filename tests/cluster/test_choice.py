"""The choice of K, and the levels that hold."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import omicsnet

QUICK = {"cluster.resamples": 60, "stop_after": "cluster"}


def tables(factors):
    random, patients = np.random.default_rng(0), [f"patient{n:03}" for n in range(len(factors))]
    return {
        name: pd.DataFrame(
            factors @ random.normal(size=(factors.shape[1], 150))
            + random.normal(size=(len(factors), 150)),
            patients,
        ).add_prefix("G")
        for name in ("mrna", "mirna")
    }


def test_a_gradient_within_one_group_is_a_finer_level(tmp_path):
    small = np.arange(240) >= 160
    gradient = np.random.default_rng(1).uniform(-2, 2, 240) * ~small
    cohort = tables(np.column_stack([2 * small, gradient]))

    run = omicsnet.train(cohort, out=tmp_path / "run", report={"names": {"C1": "Luminal"}}, **QUICK)

    top, within = run.summary["levels"]
    assert (run.summary["k"], top["structure"]) == (2, "distinct")
    assert (within["parent"], within["structure"]) == ("C1", "continuum")
    levels = pd.read_table(tmp_path / "run/levels.tsv", index_col="sample")
    assert list(levels["level_1"]) == ["Luminal"] * 160 + ["C2"] * 80
    assert set(levels["level_2"][small]) == {"C2"}
    assert pd.Series(gradient).groupby(levels["level_2"].to_numpy()).std().max() < 0.7
    assert "    Luminal (160 patients): " in str(run) and "        Luminal.1 (" in str(run)


def test_nested_subtypes_have_a_coarser_level():
    truth = np.arange(200) % 4
    cohort = tables(np.hstack([np.eye(4)[truth] * 0.6, 3 * (truth[:, None] // 2)]))

    run = omicsnet.fit_subtypes(cohort, **QUICK)

    assert (run.summary["k"], run.summary["structure"]) == (4, "distinct")
    assert adjusted_rand_score(run.levels["level_2"], truth) == 1
    assert all(own in group.split("+") for group, own in run.levels.iloc[:, :2].to_numpy())
    assert 1 < run.levels["level_1"].nunique() < 4


def test_a_split_that_refits_do_not_find_is_not_chosen():
    """Any two of three like groups can be joined, so K = 2 has a gap but does not come back."""
    cohort = tables(np.eye(3)[np.arange(150) % 3])

    run = omicsnet.fit_subtypes(cohort, **QUICK | {"cluster.max_k": 2})
    fixed = omicsnet.fit_subtypes(cohort, k=2, **QUICK | {"stop_after": "verdict"})

    assert run.results.discovery.clustering.scores.at[2, "structure"] == "distinct"
    assert run.summary["k"] == 1
    assert fixed.summary["structure"] == "suspect" and "refits" in fixed.summary["cause"]


@pytest.mark.parametrize(("limit", "k"), [(4, 4), (8, 6)])
def test_reaching_the_limit_is_said(limit, k):
    settings = QUICK | {"stop_after": "verdict", "cluster.max_k": limit}
    cohort = tables(np.eye(6)[np.arange(180) % 6])

    summary = omicsnet.fit_subtypes(cohort, verdict={"refits": 0, "seeds": 0}, **settings).summary

    assert summary["k"] == k
    assert ("raise cluster.max_k" in summary["verdict"][0]) == summary["at_limit"] == (k == limit)
