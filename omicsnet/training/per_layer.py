"""An autoencoder for each layer, as in Takahashi et al. (2020)."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
import torch

from omicsnet.cohort.data import Cohort
from omicsnet.encoders.dense import freeze
from omicsnet.encoders.per_layer import LayerAutoencoder
from omicsnet.model.embedders import PerLayerEmbedder
from omicsnet.settings.autoencoder import AutoencoderSettings
from omicsnet.settings.train import TrainSettings
from omicsnet.stats.arrays import Floats
from omicsnet.stats.perceptron import DenseStep, Perceptron
from omicsnet.training.data import TensorData
from omicsnet.training.layer_module import LayerModule
from omicsnet.training.prepared import Prepared, split_rows
from omicsnet.training.results import Embedding
from omicsnet.training.runner import train
from omicsnet.training.runtime import History, Runtime


def embed_per_layer(
    cohort: Cohort, prepared: Prepared, settings: TrainSettings, runtime: Runtime
) -> Embedding:
    """Return standardised codes, leaving out any layer whose network learned nothing."""
    own = settings.autoencoder
    training, validation = split_rows(len(prepared.patients), own.validation_share, settings.seed)
    encoders, histories = {}, {}
    for number, (layer, inputs) in enumerate(prepared.inputs.items()):
        values = inputs.to_numpy(np.float32)
        seed = int(np.random.SeedSequence([settings.seed, number]).generate_state(1)[0])
        encoders[layer], histories[layer] = train_encoder(
            values[training], values[validation], own, runtime, name=layer, seed=seed
        )
    learned = [name for name, history in histories.items() if (history.loss_share or 0) < 1]
    kept = learned or list(encoders)
    names = {name: tuple(f"{name}:{i + 1}" for i in range(own.widths[-1])) for name in kept}
    embedder = PerLayerEmbedder(
        {name: prepared.transforms[name] for name in kept},
        {name: encoders[name] for name in kept},
        names,
    )
    codes = np.hstack([encoders[name](prepared.inputs[name].to_numpy()) for name in kept])
    notes = tuple(
        f"{name} was left out: its autoencoder did no better than predicting each feature's mean."
        for name in encoders
        if name not in kept
    )
    failure = "No layer's autoencoder did better than predicting each feature's mean."
    return Embedding(
        embedder,
        cohort,
        pd.DataFrame(
            codes, prepared.patients, [code for layer in names.values() for code in layer]
        ),
        histories,
        notes=prepared.notes + notes,
        failure=None if learned else failure,
    )


def train_encoder(
    training_values: Floats,
    validation_values: Floats,
    settings: AutoencoderSettings,
    runtime: Runtime,
    *,
    name: str,
    seed: int,
) -> tuple[Perceptron, History]:
    """Train one layer's network. Each code has mean 0 and SD 1 over both sets of patients."""
    values, training = np.vstack([training_values, validation_values]), len(training_values)
    patients, features = values.shape
    mean = values[:training].mean(axis=0)
    inputs = torch.from_numpy(values - mean)
    wide = network = LayerAutoencoder(features, settings, seed)
    # SGD moves the two outer layers only within the span of the patients, and is indifferent to
    # rotation, so it trains the very same network in that span's few hundred coordinates.
    basis = None
    if settings.optimiser == "sgd" and features > patients:
        basis, triangle = torch.linalg.qr(inputs.T)
        inputs, network = triangle.T.contiguous(), wide.in_basis(basis)
    start = freeze(network.hidden).steps[0].weight
    network.start_output(inputs[:training])

    size = settings.batch_size
    history = train(
        LayerModule(network, settings),
        TensorData([inputs[:training]], [inputs[training:]], batch_size=size, seed=seed),
        runtime,
        name=name,
        max_epochs=settings.max_epochs,
        patience=settings.patience,
    )
    first, *rest = freeze(network.hidden).steps[: len(settings.widths)]
    weight = first.weight
    if basis is not None:
        # Outside the span, the first layer's weights have only decayed.
        kept = _decay(settings, (history.best_epoch + 1) * math.ceil(training / size))
        weight = kept * freeze(wide.hidden).steps[0].weight + basis.numpy() @ (
            weight - kept * start
        )
    first = replace(first, weight=weight, bias=first.bias - mean @ weight)

    error = history.losses["validation_loss"].iloc[history.best_epoch]
    error_of_mean = float(inputs[training:].square().sum(dim=1).mean()) / features
    share = float(error / error_of_mean) if error_of_mean > 0 and np.isfinite(error) else 1.0
    return _standardised([first, *rest], values), replace(history, loss_share=share)


def _decay(settings: AutoencoderSettings, steps: int) -> float:
    """The factor by which the L2 penalty alone shrinks a weight in so many steps."""
    rates = settings.learning_rate / (1 + settings.learning_rate_decay * np.arange(steps))
    return float(np.prod(1 - 2 * settings.weight_l2 * rates))


def _standardised(steps: list[DenseStep], values: Floats) -> Perceptron:
    codes = Perceptron(tuple(steps))(values)
    spread = codes.std(axis=0)
    scale = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 1e-6)
    return Perceptron((*steps, DenseStep(np.diag(scale), -codes.mean(axis=0) * scale)))
