"""An autoencoder for each layer, as in Takahashi et al. (2020)."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
import torch

from omicsnet.model.embedders import PerLayerEmbedder
from omicsnet.networks.dense import freeze
from omicsnet.networks.frozen import DenseStep, FrozenNetwork
from omicsnet.networks.history import History
from omicsnet.networks.per_layer import LayerAutoencoder
from omicsnet.prepare.transform import LayerTransform
from omicsnet.settings.autoencoder import AutoencoderSettings
from omicsnet.stats.arrays import Floats
from omicsnet.training.data import TensorData
from omicsnet.training.per_layer import LayerModule
from omicsnet.training.runner import train
from omicsnet.training.runtime import Runtime


def embed_per_layer(
    inputs: Mapping[str, pd.DataFrame],
    transforms: Mapping[str, LayerTransform],
    settings: AutoencoderSettings,
    runtime: Runtime,
) -> tuple[PerLayerEmbedder, dict[str, History]]:
    """Train on the prepared layers of the same patients. Each code has mean 0 and SD 1 in them."""
    encoders, histories, names = {}, {}, {}
    for number, (layer, values) in enumerate(inputs.items()):
        # Every layer validates on the same patients.
        order = np.random.default_rng(runtime.seed).permutation(len(values))
        seed = int(np.random.SeedSequence([runtime.seed, number]).generate_state(1)[0])
        encoders[layer], histories[layer] = train_encoder(
            values.to_numpy(np.float32)[order], settings, runtime, name=layer, seed=seed
        )
        names[layer] = tuple(f"{layer}:{i + 1}" for i in range(settings.widths[-1]))
    return PerLayerEmbedder({name: transforms[name] for name in inputs}, encoders, names), histories


def train_encoder(
    values: Floats, settings: AutoencoderSettings, runtime: Runtime, *, name: str, seed: int
) -> tuple[FrozenNetwork, History]:
    """Train one layer's network, validating on the last rows of `values`."""
    patients, features = values.shape
    training = max(2, patients - math.ceil(settings.validation_share * patients))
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
    share = float(error / error_of_mean) if error_of_mean > 0 else 1.0
    return _standardised([first, *rest], values), replace(history, loss_share=share)


def _decay(settings: AutoencoderSettings, steps: int) -> float:
    """The factor by which the L2 penalty alone shrinks a weight in so many steps."""
    rates = settings.learning_rate / (1 + settings.learning_rate_decay * np.arange(steps))
    return float(np.prod(1 - 2 * settings.weight_l2 * rates))


def _standardised(steps: list[DenseStep], values: Floats) -> FrozenNetwork:
    codes = FrozenNetwork(tuple(steps))(values)
    spread = codes.std(axis=0)
    scale = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 1e-6)
    return FrozenNetwork((*steps, DenseStep(np.diag(scale), -codes.mean(axis=0) * scale)))
