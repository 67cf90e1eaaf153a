from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from omicsnet.cluster.partitions import partition
from omicsnet.cohort.data import Cohort
from omicsnet.cohort.references import References
from omicsnet.cohort.simulate import simulate_cohort
from omicsnet.errors import InputError
from omicsnet.evaluate.held_out import assess_assigned
from omicsnet.evaluate.judge import judge
from omicsnet.evaluate.replication import refitting
from omicsnet.evaluate.reselection import partitioner, reselection_test
from omicsnet.runs.configure import train_settings
from omicsnet.runs.fit import classify
from omicsnet.settings.cluster import ClusterSettings
from omicsnet.settings.survival import ScreenSettings
from omicsnet.stats.survival import logrank
from omicsnet.training.discover import discover
from omicsnet.training.runtime import Runtime
from omicsnet.training.screen import screen_table, select

COHORT = simulate_cohort(
    patients=320,
    subtypes=2,
    hazard_ratio=4,
    separation=2.5,
    features={"mrna": 150, "rppa": 80},
    carriers=["rppa"],
    missing_layers=0.35,
)
SMALL = {
    "method": "takahashi2020",
    "autoencoder.widths": [40, 20],
    "autoencoder.max_epochs": 2,
    "cluster.max_k": 4,
    "screen.permutations": 99,
    "screen.control_permutations": 49,
    "screen.independent_of": ["sex", "true_subtype"],
    "verdict.seeds": 1,
    "verdict.refits": 3,
    "trainer.accelerator": "cpu",
}
SETTINGS = train_settings(**SMALL)


@pytest.fixture(scope="module")
def discovery():
    return discover(COHORT, SETTINGS)


def test_the_rule_takes_all_below_one_percent_and_a_layers_best_three_below_five():
    p = np.array([0.001, 0.002, 0.003, 0.004, 0.02, 0.005, 0.04, 0.02, 0.03, 0.06, np.nan])
    layers = np.array([0, 0, 0, 0, 0, 1, 1, 1, 1, 2, 2])

    assert np.flatnonzero(select(p, layers, ScreenSettings())).tolist() == [0, 1, 2, 3, 5, 7, 8]


def test_on_noise_the_plain_test_cries_wolf_and_the_valid_one_does_not_for_any_endpoint():
    rng, plain, valid = np.random.default_rng(0), [], []
    screen = ScreenSettings(permutations=49, stop_after_exceeding=5)
    codes, layers = pd.DataFrame(rng.normal(size=(80, 100))), pd.Series(np.arange(100) // 50)

    def cluster(x):
        return partition(x, 2, ClusterSettings(), 0)

    for seed in range(100):
        os = pd.DataFrame({"time": rng.exponential(size=80), "event": rng.random(80) < 0.7})
        endpoints = {"os": os, "pfs": os.iloc[5:].assign(time=os["time"] * rng.uniform(0.8, 1, 80))}
        passed = screen_table(codes, layers, os, screen)["selected"]
        groups = cluster(codes.loc[:, passed].to_numpy()) if passed.any() else np.zeros(80, int)
        plain.append(logrank(os["time"].to_numpy(), os["event"].to_numpy(), groups).p)
        valid.append(reselection_test(codes, layers, groups, endpoints, cluster, screen, seed)["p"])

    assert np.mean(np.array(plain) <= 0.1) > 0.5
    assert (np.array(valid) <= 0.1).mean(axis=0) == pytest.approx([0.1, 0.1], abs=0.08)


def test_the_valid_p_value_does_not_depend_on_the_threads():
    codes = pd.DataFrame(np.random.default_rng(0).normal(size=(320, 60)), COHORT.patients)
    groups, layers = np.arange(320) % 2, pd.Series(0, codes.columns)

    one, three = (
        reselection_test(
            codes,
            layers,
            groups,
            COHORT.endpoints,
            lambda x: (x[:, 0] > 0) * 1,
            ScreenSettings(),
            0,
            threads,
        )
        for threads in (1, 3)
    )

    pd.testing.assert_frame_equal(one, three)


@pytest.mark.parametrize("choose_by", ["silhouette", "evidence"])
def test_permutations_cluster_exactly_as_the_run_does(choose_by):
    settings = train_settings(**SMALL, **{"cluster.choose_by": choose_by})
    found = discover(COHORT, settings)

    again = partitioner(found.embedding, settings, References())(
        found.embedding.coordinates.to_numpy()
    )

    assert np.count_nonzero(pd.crosstab(again, found.clustering.labels)) == found.clustering.k


@pytest.mark.parametrize("kind", ["per_layer", "pca"])
def test_the_narrowed_embedder_gives_the_clustered_coordinates(kind):
    network = replace(SETTINGS.autoencoder, kind=kind)
    embedding = discover(COHORT, replace(SETTINGS, autoencoder=network)).embedding

    placed = embedding.embedder.embed(COHORT.subset(embedding.coordinates.index).analysed)

    assert 0 < placed.shape[1] == embedding.screen["selected"].sum() < len(embedding.screen)
    pd.testing.assert_frame_equal(placed, embedding.coordinates, atol=1e-4, check_names=False)


def test_planted_survival_subtypes_are_confirmed_by_every_figure(discovery):
    with refitting(discovery, SETTINGS, References(), Runtime()) as refits:
        verdict = judge(COHORT, discovery.clustering.labels, discovery, SETTINGS, refits=refits)
    selection, os = verdict.selection, verdict.prognosis.endpoints["os"]

    assert (os.test, os.p) == ("selection", 0.01)
    assert os.optimistic_p < 1e-3
    assert selection.held_out.patients == len(discovery.clustering.labels)
    assert selection.held_out.lower > 1
    assert selection.held_out.over_covariates.gain > 0.02
    assert selection.contribution.loc["rppa", "share"] > 0.8
    assert (selection.independence["p"] < 0.01).to_dict() == {"sex": False, "true_subtype": True}
    assert selection.controls["rppa"].agreement > 0.6
    assert selection.controls["rppa"].assigned.p < 0.05


def test_uncommon_patients_are_judged_apart_from_discovery(discovery):
    fit = classify(discovery, SETTINGS)
    assigned = assess_assigned(COHORT, discovery.embedding, fit.model, fit.labels, SETTINGS)
    result = assigned.by_input["rppa"]

    assert result.patients <= (COHORT.presence["rppa"] & ~COHORT.presence["mrna"]).sum()
    assert result.p < 0.05


def test_an_empty_screen_finds_no_subtype_even_at_a_fixed_k():
    strict = train_settings(**SMALL, k=2, **{"screen.p": 1e-200, "screen.top": 0})

    clustering = discover(COHORT, strict).clustering

    assert clustering.k == 1
    assert "No survival subtype was found" in clustering.reason


def test_a_cohort_without_events_is_refused():
    for cohort in (
        Cohort(COHORT.layers),
        replace(COHORT, clinical=COHORT.clinical.assign(os_event=0)),
    ):
        with pytest.raises(InputError, match="os_time"):
            discover(cohort, SETTINGS)
