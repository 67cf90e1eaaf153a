import copy
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from scipy import stats
from scipy.special import expit
from sklearn.metrics import log_loss
from torch import nn

import omicsnet
from omicsnet.cli.main import main
from omicsnet.cohort.write import write_cohort
from omicsnet.encoders.batch import Batch, Deviance
from omicsnet.encoders.ensemble import Ensemble
from omicsnet.encoders.readers import fit_reader
from omicsnet.encoders.variational import VariationalAutoencoder
from omicsnet.runs.configure import train_settings
from omicsnet.settings.autoencoder import AutoencoderSettings
from omicsnet.training.discover import embed

EXAMPLE = Path(__file__).parents[2] / "docs" / "example"
SMALL = {"widths": [24, 8], "batch_size": 32, "max_epochs": 20}
QUICK = {"k": 3, "stop_after": "classify", "cluster": {"resamples": 20}}
RNG = np.random.default_rng(0)
OUTPUTS = RNG.normal(size=(30, 4))


def deviance_of(measured, likelihood):
    reader = fit_reader(tuple("abcd"), OUTPUTS, measured, likelihood=likelihood)
    return reader, Deviance(reader)(torch.tensor(OUTPUTS), torch.tensor(measured)).numpy()


@pytest.mark.parametrize("cells", [RNG.random((30, 4)), 1.0 * (RNG.random((30, 4)) < 0.4)])
def test_the_binomial_deviance_is_twice_the_cross_entropy_lost(cells):
    reader, found = deviance_of(cells, "binomial")

    fitted = reader.values(OUTPUTS)
    divergence = stats.entropy([cells, 1 - cells], [fitted, 1 - fitted])
    np.testing.assert_allclose(found, 2 * divergence.sum(axis=1), rtol=1e-5)
    np.testing.assert_allclose(expit(reader.offset), cells.mean(axis=0))
    if set(cells.flat) == {0, 1}:
        assert found.sum() == pytest.approx(2 * 120 * log_loss(cells.flat, fitted.flat), rel=1e-5)


def test_the_deviance_of_counts_is_scipys_negative_binomial_and_skips_missing_cells():
    counts, depth = RNG.negative_binomial(2, 0.2, (30, 4)) * 1.0, RNG.uniform(0.5, 2, (30, 1))
    counts[3, 1] = np.nan

    reader, found = deviance_of(np.hstack([counts, depth]), "negative_binomial")

    size, fitted = 1 / reader.dispersion, depth * (2 ** reader.values(OUTPUTS) - 1)
    perfect, ours = (stats.nbinom.logpmf(counts, size, size / (size + m)) for m in (counts, fitted))
    np.testing.assert_allclose(found, 2 * np.nansum(perfect - ours, axis=1), rtol=1e-4)


def test_each_layer_gets_the_likelihood_of_its_scale(cohort):
    settings = train_settings(autoencoder=SMALL | {"kind": "masked", "features_per_patient": 2})
    log = cohort.layers["mrna"].analysed
    counts = pd.DataFrame(
        RNG.poisson(20 * 2 ** (log - log.mean()).fillna(0)), log.index, log.columns
    )
    mrna = replace(cohort.layers["mrna"], values=counts.astype("float32"), scale="counts")

    found = embed(replace(cohort, layers=cohort.layers | {"mrna": mrna}), settings)

    readers = found.embedder.parts[0].encoder.readers
    likelihoods = [readers[name].likelihood for name in ("mrna", "methylation", "rppa")]
    assert likelihoods == ["negative_binomial", "binomial", "gaussian"]
    assert found.histories["autoencoder"].loss_share < 0.9


def test_a_batched_member_gets_the_gradient_that_it_would_have_alone():
    inputs, settings = {"a": 5, "b": 3}, AutoencoderSettings(widths=[6, 2])
    members = [VariationalAutoencoder(inputs, settings).eval() for _ in range(3)]
    layers = {name: torch.randn(7, width) for name, width in inputs.items()}
    gaussian = Deviance(fit_reader(tuple("abcd"), OUTPUTS, OUTPUTS))
    batch = Batch(layers, torch.ones(7, 2), layers, dict.fromkeys(inputs, gaussian))
    ensemble, alone = Ensemble(members), copy.deepcopy(members[1])

    sum(ensemble.losses(batch)).sum().backward()
    sum(alone.loss(batch)).backward()

    for ours, theirs in zip(ensemble.parameters(), alone.parameters(), strict=True):
        torch.testing.assert_close(ours.grad[1], theirs.grad)


def test_the_defaults_hidden_widths_change_the_embedding_and_the_validation_loss(cohort):
    narrow, wide = (
        embed(cohort, train_settings(autoencoder={"widths": widths}))
        for widths in ([16, 20], [512, 128, 20])
    )

    assert np.abs(narrow.coordinates.abs() - wide.coordinates.abs()).max(axis=None) > 0.01
    losses = [each.histories["autoencoder"].loss_share for each in (narrow, wide)]
    assert losses[1] < losses[0] - 0.02


def test_pac_is_logged_by_epoch(cohort, tmp_path):
    network = SMALL | {"pac_every": 5, "patience": None}

    omicsnet.train(cohort, out=tmp_path, autoencoder=network, **QUICK | {"stop_after": "cluster"})

    pac = pd.read_csv(tmp_path / "curves.csv").set_index("epoch")["pac"].dropna()
    assert list(pac.index) == [4, 9, 14, 19] and pac.between(0, 1).all()
    assert pac[19] < pac[4]


@pytest.fixture(scope="module")
def run(cohort, tmp_path_factory):
    folder, training = tmp_path_factory.mktemp("run"), cohort.subset(cohort.patients[:110])
    return omicsnet.train(training, out=folder, autoencoder=SMALL, **QUICK)


def test_predict_writes_the_embedding_and_rebuilds_absent_layers(run, cohort, tmp_path):
    new = cohort.subset(cohort.complete_patients.intersection(cohort.patients[110:]))
    files = {"embedding": tmp_path / "z.tsv", "rebuilt": tmp_path / "rebuilt"}

    calls = omicsnet.predict(run, new, layers=["mrna"], **files)

    called = calls["subtype"].dropna().index
    embedding = pd.read_table(files["embedding"], index_col=0)
    assert list(embedding.index) == list(called) and list(embedding) == list(run.embedding)
    for name in ("rppa", "methylation"):
        rebuilt = pd.read_table(files["rebuilt"] / f"{name}.tsv", index_col=0)
        true = new.analysed[name].loc[called, rebuilt.columns]
        assert np.square(rebuilt - true).mean().sum() < 0.8 * true.var().sum()
    assert not (files["rebuilt"] / "mrna.tsv").exists()


def test_a_model_without_a_network_rebuilds_nothing_and_leaves_no_file(cohort, tmp_path):
    linear = omicsnet.fit_subtypes(cohort, autoencoder="linear", **QUICK)

    with pytest.raises(omicsnet.InputError, match="no joint network"):
        omicsnet.predict(linear, cohort, out=tmp_path / "calls.tsv", rebuilt=tmp_path / "rebuilt")

    assert not list(tmp_path.iterdir())


def test_a_saved_network_gives_a_head_start_whatever_features_and_layers_remain(run, cohort):
    small = cohort.subset(cohort.patients[110:]).select(["mrna", "rppa"])
    rppa = small.layers["rppa"]
    fewer = {"rppa": replace(rppa, values=rppa.values.iloc[:, 4:])}
    small, brief = replace(small, layers=small.layers | fewer), SMALL | {"max_epochs": 1}

    cold, warm = (
        embed(small, train_settings(autoencoder=brief | {"start_from": start}))
        for start in (None, run.folder)
    )

    shares = [each.histories["autoencoder"].loss_share for each in (cold, warm)]
    assert shares[1] < shares[0] - 0.1
    assert warm.embedder.parts[1].encoder.settings.start_from is None


def test_a_saved_network_that_does_not_fit_is_refused(run, cohort):
    start = {"start_from": run.folder}
    renamed = {n: replace(v, values=v.values.add_prefix("x")) for n, v in cohort.layers.items()}

    with pytest.raises(omicsnet.InputError, match=r"autoencoder.widths=\[24,8\]"):
        embed(cohort, train_settings(autoencoder=start))
    with pytest.raises(omicsnet.InputError, match="Name layers and features alike"):
        embed(replace(cohort, layers=renamed), train_settings(autoencoder=SMALL | start))


def test_a_model_imports_a_users_network_only_when_the_user_names_it(cohort, tmp_path):
    write_cohort(cohort, tmp_path / "cohort")
    given = [f"cohort={tmp_path / 'cohort'}"]
    options = ["k=3", "stop_after=classify", "cluster.resamples=20", f"out={tmp_path / 'run'}"]
    assert (
        main(["train", "--config-dir", str(EXAMPLE), "autoencoder=attention", *given, *options])
        == 0
    )
    given.append(f"model={tmp_path / 'run'}")
    assert main(["predict", *given, f"out={tmp_path / 'here.tsv'}"]) == 0

    def predict(**more):
        script = [sys.executable, EXAMPLE.parents[1] / "predict.py", *given]
        environment = os.environ | {"PYTHONPATH": str(EXAMPLE)} | more
        command = [*script, f"out={tmp_path / 'there.tsv'}"]
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    refused = predict()
    assert refused.returncode == 2 and "OMICSNET_PLUGINS" in refused.stderr
    assert predict(OMICSNET_PLUGINS="my_parts").returncode == 0
    here, there = (pd.read_table(tmp_path / name) for name in ("here.tsv", "there.tsv"))
    pd.testing.assert_frame_equal(there, here, atol=1e-6, rtol=0)


class Plain(nn.Module):
    def __init__(self, inputs, settings):
        super().__init__()
        self.linear = nn.Linear(sum(inputs.values()), 3)

    def encode(self, layers, present):
        return self.linear(torch.cat(list(layers.values()), dim=1))

    def loss(self, batch):
        return (self.encode(batch.layers, batch.present).square() - 1).square().mean()


class BatchDependent(Plain):
    def encode(self, layers, present):
        codes = super().encode(layers, present)
        return codes - codes.mean(dim=0)


class Unstored(Plain):
    def __init__(self, inputs, settings):
        super().__init__(inputs, settings)
        self.rotation = torch.randn(3, 3)

    def encode(self, layers, present):
        return super().encode(layers, present) @ self.rotation


class Branching(Plain):
    def loss(self, batch):
        loss = super().loss(batch)
        return loss if loss > 0 else -loss


class NamedLosses(Plain):
    def loss(self, batch):
        return {"loss": super().loss(batch)}


class NoSettings(Plain):
    def __init__(self, inputs):
        super().__init__(inputs, None)


class BranchingInTraining(Branching):
    def loss(self, batch):
        return (Branching if self.training else Plain).loss(self, batch)


@pytest.mark.parametrize(
    ("kind", "members", "message"),
    [
        (BatchDependent, 1, "would not predict as it trained"),
        (Unstored, 1, "would not predict as it trained"),
        (Branching, 2, "members=1"),
        (BranchingInTraining, 2, "members=1"),
        (NamedLosses, 1, "must return a number or a pair"),
        (NoSettings, 1, "cannot be built"),
        (nn.Linear, 1, "kind=concatenated"),
    ],
)
def test_a_network_that_breaks_the_contract_is_refused(cohort, kind, members, message):
    name = f"{omicsnet.register(kind).__module__}.{kind.__name__}"
    network = {"kind": "own", "network": name, "members": members, "max_epochs": 2}

    with pytest.raises(omicsnet.InputError, match=message):
        embed(cohort, train_settings(autoencoder=network))


def test_a_class_that_was_defined_again_replaces_the_one_registered(cohort, monkeypatch):
    omicsnet.register(Plain)
    newer = type("Plain", (NoSettings,), {"__module__": __name__})
    monkeypatch.setitem(globals(), "Plain", newer)

    with pytest.raises(omicsnet.InputError, match="cannot be built"):
        embed(cohort, train_settings(autoencoder={"kind": "own", "network": f"{__name__}.Plain"}))


def test_a_users_network_starts_only_from_the_same_layers(cohort, tmp_path):
    own = SMALL | {"network": "my_parts.AttentionAutoencoder", "parameters": {"heads": 2}}
    omicsnet.train(cohort, out=tmp_path, autoencoder=own, **QUICK)
    settings = train_settings(autoencoder=own | {"start_from": tmp_path, "max_epochs": 1})

    assert embed(cohort, settings).histories["autoencoder"].loss_share < 0.9
    with pytest.raises(omicsnet.InputError, match="same layers"):
        embed(cohort.select(["methylation", "rppa"]), settings)


def test_a_users_network_learns_on_a_small_cohort_with_the_default_settings(cohort):
    own = {"kind": "own", "network": "my_parts.AttentionAutoencoder", "parameters": {"heads": 2}}

    found = embed(cohort.subset(cohort.patients[:100]), train_settings(autoencoder=own))

    assert found.failure is None and found.histories["autoencoder"].loss_share < 0.9


def test_a_diverged_network_is_not_clustered_beside_the_axes_either(cohort):
    wild = {"learning_rate": 30, "patience": None}

    found = embed(cohort, train_settings(autoencoder=wild))

    assert "diverged" in found.failure
    assert found.coordinates.shape[1] == 4 * 32


def test_two_outputs_of_predict_cannot_share_a_place(run, cohort, tmp_path):
    with pytest.raises(omicsnet.InputError, match="one place"):
        omicsnet.predict(run, cohort, out=tmp_path / "a.tsv", embedding=f"{tmp_path}/./a.tsv")
