from dataclasses import replace

import numpy as np
import pytest
import torch
from omicsnet.training.per_layer import train_encoder

from omicsnet.encoders.per_layer import LayerAutoencoder
from omicsnet.settings.autoencoder import AutoencoderSettings
from omicsnet.settings.trainer import TrainerSettings
from omicsnet.training.runtime import Runtime

RUNTIME = Runtime(TrainerSettings(accelerator="cpu"))
# Penalties and rates far above the paper's, so that a mistake in any of them shows.
SETTINGS = AutoencoderSettings(
    kind="per_layer",
    widths=[24, 6],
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


@pytest.mark.parametrize("features", [300, 20])
def test_training_in_the_span_equals_a_plain_loop_even_for_new_patients(features):
    values = low_rank(50, features)
    x = torch.from_numpy(values - values[:32].mean(axis=0))
    plain = LayerAutoencoder(features, SETTINGS, seed=1)
    plain.start_output(x[:32])
    for step in range(25):
        plain.zero_grad()
        activity = sum(plain.hidden[:end](x[:32]).abs().sum() for end in (2, 4, 6)) / 32
        l2 = sum(p.square().sum() for p in plain.parameters() if p.ndim == 2)
        error = (plain.output(plain.hidden(x[:32])) - x[:32]).square().mean()
        (error + 0.02 * l2 + 0.003 * activity).backward()
        for parameter in plain.parameters():
            parameter.data -= 0.2 / (1 + 0.05 * step) * parameter.grad
    codes = plain.hidden[:4](x).detach().numpy()
    loss = (plain(x[32:40])[0] - x[32:40]).square().mean().item()

    encoder, history = train_encoder(
        values[:32], values[32:40], SETTINGS, RUNTIME, name="layer", seed=1
    )

    expected = (codes - codes[:40].mean(axis=0)) / codes[:40].std(axis=0)
    np.testing.assert_allclose(encoder(values), expected, atol=1e-3)
    assert history.losses["validation_loss"].iloc[-1] == pytest.approx(loss, rel=1e-4)
    assert history.loss_share == pytest.approx(loss / x[32:40].square().mean().item(), rel=1e-4)


def test_the_papers_small_rate_beats_the_mean_on_a_wide_layer_and_not_on_noise():
    paper = replace(SETTINGS, learning_rate=0.01, weight_l2=1e-3, dropout=0.5, max_epochs=3)
    noise = np.random.default_rng(0).normal(size=(100, 3000)).astype(np.float32)

    signal_share, noise_share = (
        train_encoder(x[:80], x[80:], paper, RUNTIME, name="layer", seed=0)[1].loss_share
        for x in (low_rank(100, 3000), noise)
    )

    assert signal_share < 0.7
    assert noise_share > 0.999
