"""The non-linear part of the shared autoencoder: measured first, and used as far as it helps."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from omicsnet.encoders.autoencoders import SharedAutoencoder
from omicsnet.encoders.dense import freeze
from omicsnet.model.embedders import LayerEncoder
from omicsnet.prepare.axes import measured
from omicsnet.settings.autoencoder import AutoencoderSettings
from omicsnet.stats.arrays import Floats
from omicsnet.stats.perceptron import DenseStep, Perceptron
from omicsnet.training.autoencoders import SharedModule
from omicsnet.training.data import TensorData
from omicsnet.training.linear_start import LinearStart, fit_linear_start, project
from omicsnet.training.prepared import Prepared, split_rows
from omicsnet.training.runner import train
from omicsnet.training.runtime import History, Runtime

# The part fades in as the gain, less two standard errors, rises between these. A smaller gain
# does not repay making the subtypes depend on the seed.
_WORTHWHILE = (0.05, 0.25)


@dataclass(frozen=True)
class Trial:
    history: History
    # The share of held-out reconstruction error saved, against the linear start.
    gain: float
    # From 0 to 1: how far the non-linear part is used.
    strength: float


def try_nonlinear(
    prepared: Prepared,
    prepare_again: Callable[[pd.Index], Prepared],
    values: dict[str, pd.DataFrame],
    settings: AutoencoderSettings,
    runtime: Runtime,
    seed: int,
) -> Trial:
    """Refit everything without some patients, and compare start and network on those."""
    fitted, held = split_rows(len(prepared.patients), settings.validation_share, seed)
    training, held_out = prepare_again(prepared.patients[fitted]), prepared.patients[held]
    start = fit_linear_start(training, settings)
    scores = {
        name: project(
            training.transforms[name].apply(values[name][values[name].index.isin(held_out)]),
            layer.projection,
            held_out,
        )
        for name, layer in start.layers.items()
    }
    network, batch = _network(start, start.encoders(), settings, seed)
    has, *layers = validation = _batch(start, scores)
    data = TensorData(batch, validation, batch_size=settings.batch_size, seed=seed)
    history = train(
        SharedModule(network, settings),
        data,
        runtime,
        name="autoencoder",
        max_epochs=settings.max_epochs,
        patience=settings.patience,
    )
    with torch.no_grad():
        linear, trained = network(layers, has, 0).numpy(), network(layers, has).numpy()
        scored = network.context(layers, has, 0)[1]
        of_mean = sum(float((mask * x**2).sum()) for mask, x in zip(scored, layers, strict=True))
    saved = (linear - trained) / max(float(linear.mean()), 1e-12)
    sure = saved.mean() - 2 * saved.std() / np.sqrt(len(saved))
    history = replace(history, loss_share=float(trained.sum()) / max(of_mean, 1e-12))
    return Trial(history, float(saved.mean()), float(np.interp(sure, _WORTHWHILE, (0, 1))))


def with_nonlinear(
    start: LinearStart,
    encoders: dict[str, LayerEncoder],
    trial: Trial,
    settings: AutoencoderSettings,
    runtime: Runtime,
    seed: int,
) -> dict[str, LayerEncoder]:
    """Train on every patient, for as long as the trial found useful."""
    network, batch = _network(start, encoders, settings, seed)
    train(
        SharedModule(network, settings),
        TensorData(batch, batch_size=settings.batch_size, seed=seed),
        runtime,
        name="autoencoder on all patients",
        max_epochs=trial.history.best_epoch + 1,
        patience=None,
    )
    encoders, scales = dict(encoders), _scales(start)
    # Each axis takes the correction in proportion to its weight, so that faint axes stay faint.
    weights = trial.strength * _axis_spread(start, encoders) / len(scales)
    for (name, scale), path in zip(scales.items(), network.paths, strict=True):
        scaling = DenseStep(np.diag(scale), np.zeros(len(scale)))
        weighting = DenseStep(np.diag(weights), np.zeros(len(weights)))
        nonlinear = Perceptron((scaling, *freeze(path).steps, weighting))
        encoders[name] = replace(encoders[name], nonlinear=nonlinear)
    return encoders


def _scales(start: LinearStart) -> dict[str, Floats]:
    """What flattens each used layer's scores, as the shared axes do."""
    return {
        name: 1 / np.sqrt(np.nanmean(layer.scores**2, axis=0) + layer.floor)
        for name, layer in start.layers.items()
        if layer.used
    }


def _axis_spread(start: LinearStart, encoders: dict[str, LayerEncoder]) -> Floats:
    spread: Floats = np.nansum(start.codes(encoders), axis=0).std(axis=0).clip(min=1e-9)
    return spread


def _batch(start: LinearStart, scores: dict[str, Floats]) -> tuple[Tensor, ...]:
    layers = [scores[name] * scale for name, scale in _scales(start).items()]
    arrays = (measured(layers), *map(np.nan_to_num, layers))
    return tuple(torch.tensor(array, dtype=torch.float32) for array in arrays)


def _network(
    start: LinearStart, encoders: dict[str, LayerEncoder], settings: AutoencoderSettings, seed: int
) -> tuple[SharedAutoencoder, tuple[Tensor, ...]]:
    """The network at its linear start, where the mean of the layers' codes has unit variance."""
    scales = _scales(start)
    to_unit = len(scales) / _axis_spread(start, encoders)
    starts = [encoders[name].linear / scale[:, None] * to_unit for name, scale in scales.items()]
    torch.manual_seed(seed)
    network = SharedAutoencoder([torch.tensor(s, dtype=torch.float32) for s in starts], settings)
    batch = _batch(start, {name: layer.scores for name, layer in start.layers.items()})
    network.fit_decoders(batch[1:], batch[0])
    return network, batch
