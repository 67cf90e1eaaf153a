"""No modelling setting is silently without effect: each changes a result, or is refused."""

from dataclasses import fields

import pytest

from omicsnet.errors import InputError
from omicsnet.runs.cache import fingerprint
from omicsnet.runs.configure import train_settings
from omicsnet.settings.autoencoder import AutoencoderSettings
from omicsnet.settings.cluster import ClusterSettings
from omicsnet.training.discover import discover

NETWORK = {
    "widths": [12, 4],
    "members": 3,
    "activation": "tanh",
    "dropout": 0.3,
    "hidden_layers": 0.9,
    "hidden_inputs": 0.6,
    "features_per_patient": 5,
    "weight_l2": 0.1,
    "activity_l1": 0.1,
    "kl_weight": 1,
    "temperature": 0.1,
    "optimiser": "sgd",
    "learning_rate": 0.02,
    "learning_rate_decay": 0.5,
    "batch_size": 16,
    "max_epochs": 3,
    "validation_share": 0.3,
    "pac_every": 1,
    "parameters": {"heads": 2},
    "axes": 3,
    "components": 2,
    "flatten": 2,
    "network_share": 0.5,
    "nonlinear": False,
}
# These name files or classes, or act only once a loss rises or a layer is wide.
# Each has tests of its own.
ELSEWHERE = {"kind", "network", "start_from", "patience", "max_inputs"}
KINDS = ["shared", "linear", "masked", "variational", "contrastive", "concatenated", "per_layer"]
CLUSTER = {
    "algorithm": "gmm",
    "parameters": {"n_init": 1},
    "consensus": False,
    "min_k": 3,
    "max_k": 5,
    "resamples": 9,
    "resample_share": 0.6,
    "refits": 1,
    "adaptive": False,
    "view": "equalised",
    "pac_bounds": [0.4, 0.6],
    "choose_by": "pac",
    "skip_if_repeats": "true_subtype",
    "repeat_threshold": 0.9,
}


@pytest.fixture(scope="module")
def tiny(cohort):
    return cohort.subset(cohort.complete_patients[:60]).select(["mrna", "rppa"])


def without_effect(cohort, base, section, changes):
    def result(**more):
        found = discover(cohort, train_settings(**base | more))
        losses = [history.losses for history in found.embedding.histories.values()]
        embedding, clustering = found.embedding, found.clustering
        tables = [embedding.coordinates, embedding.linear, clustering and clustering.scores]
        return fingerprint([*tables, *losses, clustering and clustering.skipped])

    before, idle = result(), []
    assert result() == before
    for name, value in changes.items():
        try:
            idle += [name] * (result(**{f"{section}.{name}": value}) == before)
        except InputError as error:
            assert "would have no effect" in str(error)
    return idle


def test_the_default_network_reads_a_wide_layer_by_components(tiny):
    def widths(**more):
        own = {"features_per_patient": 100, "max_epochs": 1} | more
        found = discover(tiny, train_settings(stop_after="embed", autoencoder=own))
        return {r.width for r in found.embedding.embedder.parts[-1].encoder.readers.values()}

    assert widths(max_inputs=7) == {7} and min(widths(max_inputs=None)) > 7


def test_the_walk_covers_every_setting():
    assert {field.name for field in fields(AutoencoderSettings)} == NETWORK.keys() | ELSEWHERE
    assert {f.name for f in fields(ClusterSettings)} - CLUSTER.keys() == {
        "always_try_all",
        "max_draw",
        "min_share",
    }


@pytest.mark.parametrize("kind", [*KINDS, "pca", "none"])
def test_each_setting_of_the_embedding_changes_it_or_is_refused(tiny, kind):
    small = {
        "autoencoder.widths": [8, 5],
        "autoencoder.max_epochs": 4,
        "autoencoder.batch_size": 32,
    }
    neural = kind in KINDS and kind != "linear"
    base = {"autoencoder.kind": kind, "stop_after": "embed"} | (small if neural else {})

    assert without_effect(tiny, base, "autoencoder", NETWORK) == []


@pytest.mark.parametrize("more", [{"cluster.resamples": 12}, {"cluster.consensus": False}])
def test_each_setting_of_the_clustering_changes_it_or_is_refused(tiny, more):
    base = {"autoencoder": "linear", "cluster.max_k": 6, "cluster.choose_by": "silhouette"} | more
    changes = {name: v for name, v in CLUSTER.items() if base.get(f"cluster.{name}") != v}
    changes.pop("choose_by")

    assert without_effect(tiny, base, "cluster", changes) == []


@pytest.mark.parametrize(
    ("given", "remedy"),
    [
        ({"autoencoder": "linear", "autoencoder.batch_size": 128}, "kind=shared, masked"),
        ({"autoencoder": "pca", "autoencoder.network": "my.Network"}, "own or concatenated"),
        ({"autoencoder.nonlinear": False, "autoencoder.patience": 2}, "kind=shared"),
        ({"method": "takahashi2020", "cluster.resamples": 5}, "cluster.consensus=true"),
        ({"screen.p": 0.2}, "method=takahashi2020"),
        ({"classifier.forest.trees": 5}, "classifier.learners with forest"),
        ({"prepare.neighbours": 3}, "prepare.imputation=knn"),
    ],
)
def test_the_refusal_names_what_would_read_the_setting(given, remedy):
    with pytest.raises(InputError, match=f"{list(given)[-1]} would have no effect.*{remedy}"):
        train_settings(**given)


def test_an_idle_setting_in_a_users_file_is_refused_too(tmp_path):
    (tmp_path / "mine.yaml").write_text("autoencoder: {kind: masked, kl_weight: 2}")

    with pytest.raises(InputError, match=r"kl_weight.*variational"):
        train_settings(config=tmp_path / "mine.yaml")
