from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch

from omicsnet.cohort.data import Cohort, Layer
from omicsnet.encoders import per_layer
from omicsnet.encoders.batch import Batch
from omicsnet.settings.autoencoder import AutoencoderSettings
from omicsnet.settings.train import TrainSettings
from omicsnet.training.discover import embed
from omicsnet.training.prepared import split_rows

# Penalties and rates far above the paper's, so that a mistake in any of them shows.
SETTINGS = AutoencoderSettings(
    kind="per_layer",
    widths=[24, 6],
    activation="tanh",
    validation_share=0.2,
    weight_l2=0.02,
    activity_l1=0.003,
    optimiser="sgd",
    learning_rate=0.2,
    learning_rate_decay=0.05,
    batch_size=32,
    max_epochs=25,
    patience=None,
)


def low_rank(patients, features):
    rng = np.random.default_rng(0)
    signal = rng.normal(size=(patients, 3)) @ rng.normal(size=(3, features)) / 2
    return (3 + signal + rng.normal(size=signal.shape) / 2).astype(np.float32)


def as_frame(values):
    return pd.DataFrame(values, [f"P{i:03}" for i in range(len(values))]).add_prefix("f")


def fitted(values, settings):
    cohort = Cohort({"rppa": Layer("rppa", "rppa", as_frame(values), "log")})
    return embed(cohort, TrainSettings(autoencoder=settings))


@pytest.mark.parametrize("features", [300, 20])
def test_training_in_the_span_equals_a_plain_loop_even_for_new_patients(features, monkeypatch):
    values, starts = low_rank(50, features), []

    class Recorded(per_layer.LayerAutoencoder):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            starts.append({name: tensor.clone() for name, tensor in self.state_dict().items()})

    monkeypatch.setattr(per_layer, "LayerAutoencoder", Recorded)
    found = fitted(values[:40], SETTINGS)

    x = torch.tensor(found.embedder.transforms["rppa"].apply(as_frame(values)).to_numpy())
    training, held = (x[rows] for rows in split_rows(40, 0.2, seed=0))
    plain = Recorded({"rppa": features}, SETTINGS)
    plain.load_state_dict(starts[0])
    plain.start(Batch({"rppa": training}, None, {}, {}))
    for step in range(25):
        plain.zero_grad()
        activity = sum(plain.hidden[:end](training).abs().sum() for end in (2, 4, 6)) / 32
        l2 = sum(p.square().sum() for p in plain.parameters() if p.ndim == 2)
        error = (plain.output(plain.hidden(training)) - training).square().mean()
        (error + 0.02 * l2 + 0.003 * activity).backward()
        for parameter in plain.parameters():
            parameter.data -= 0.2 / (1 + 0.05 * step) * parameter.grad
    codes = plain.hidden[:4](x).detach().numpy()
    loss = (plain.output(plain.hidden(held)) - held).square().mean().item()

    expected, history = (codes - codes[:40].mean(axis=0)) / codes[:40].std(axis=0), found.histories
    np.testing.assert_allclose(
        found.embedder.embed({"rppa": as_frame(values)}), expected, atol=1e-3
    )
    assert history["rppa"].losses["validation_loss"].iloc[-1] == pytest.approx(loss, rel=1e-4)
    assert history["rppa"].loss_share == pytest.approx(loss / held.square().mean().item(), rel=1e-4)


def test_the_papers_small_rate_beats_the_mean_on_a_wide_layer_and_not_on_noise():
    paper = replace(SETTINGS, learning_rate=0.01, weight_l2=1e-3, dropout=0.5, max_epochs=3)
    noise = np.random.default_rng(0).normal(size=(100, 3000)).astype(np.float32)

    signal, nothing = (fitted(values, paper) for values in (low_rank(100, 3000), noise))

    assert signal.histories["rppa"].loss_share < 0.7
    assert nothing.histories["rppa"].loss_share > 0.999 and nothing.failure
