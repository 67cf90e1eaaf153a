"""Embeddings of all layers side by side: one autoencoder, PCA, or no reduction."""

import pkgutil
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from omicsnet.cohort.data import Cohort
from omicsnet.errors import InputError
from omicsnet.model.embedders import ConcatenatedEmbedder, as_coordinates
from omicsnet.prepare.components import principal_components
from omicsnet.settings.autoencoder import AutoencoderSettings
from omicsnet.settings.train import TrainSettings
from omicsnet.stats.arrays import Floats
from omicsnet.stats.perceptron import DenseStep, Perceptron
from omicsnet.training.prepared import Prepared, split_rows
from omicsnet.training.results import Discovery, Embedding
from omicsnet.training.runtime import Runtime

# A network that has learned nothing scatters by this much around the loss of the mean.
_COLLAPSED = 0.99


def embed_without_network(
    cohort: Cohort, prepared: Prepared, settings: AutoencoderSettings
) -> Embedding:
    """The comparisons: principal components of the standardised features, or the features."""
    inputs, encoder = _side_by_side(prepared), Perceptron(())
    if settings.kind == "pca":
        spread = np.maximum(inputs.std(axis=0), 1e-6)
        loadings = principal_components(inputs / spread, settings.widths[-1]).loadings
        encoder = Perceptron((DenseStep(loadings / spread[:, None], np.zeros(loadings.shape[1])),))
    return _embedding(cohort, prepared, encoder, encoder(inputs))


def train_and_finish(
    cohort: Cohort,
    prepared: Prepared,
    settings: TrainSettings,
    runtime: Runtime,
    finish: Callable[[Embedding], Discovery],
) -> Discovery:
    """Train one autoencoder, whose callback hands the bottleneck to `finish` for clustering."""
    import torch

    from omicsnet.encoders.dense import freeze
    from omicsnet.training.autoencoders import ConcatenatedModule
    from omicsnet.training.consensus import ConsensusCallback
    from omicsnet.training.data import TensorData
    from omicsnet.training.runner import train

    inputs, own = _side_by_side(prepared), settings.autoencoder
    fitted, held = split_rows(len(inputs), own.validation_share, settings.seed)
    torch.manual_seed(settings.seed)
    network = _network_class(own)(inputs.shape[1], own)
    freeze(network.encoder)  # refuses, before training, an encoder that could not be stored
    tensor = torch.from_numpy(inputs)
    data = TensorData(
        (tensor[fitted],), (tensor[held],), batch_size=own.batch_size, seed=settings.seed
    )

    def on_codes(codes: Floats) -> tuple[Discovery, float]:
        with torch.no_grad():
            rebuilt = network.cpu().eval().decoder(network.encoder(tensor[held])).numpy()
        # The inputs are centred, so predicting each feature's mean is predicting zero.
        share = float(np.square(inputs[held] - rebuilt).mean() / np.square(inputs[held]).mean())
        embedding = _embedding(cohort, prepared, freeze(network.encoder), codes)
        if not (share < _COLLAPSED and np.ptp(codes, axis=0).max() > 0):
            failure = (
                f"The autoencoder learned nothing: its validation loss is {share:.0%} of that of "
                "predicting each feature's mean, so its codes were not clustered."
            )
            embedding = replace(embedding, failure=failure)
        return finish(embedding), share

    callback = ConsensusCallback(inputs, on_codes)
    history = train(
        ConcatenatedModule(network, own),
        data,
        runtime,
        name="autoencoder",
        max_epochs=own.max_epochs,
        patience=own.patience,
        callbacks=[callback],
    )
    assert callback.result is not None
    found, share = callback.result
    histories = {"autoencoder": replace(history, loss_share=share)}
    return replace(found, embedding=replace(found.embedding, histories=histories))


def _network_class(settings: AutoencoderSettings) -> Any:
    try:
        return pkgutil.resolve_name(
            settings.network or "omicsnet.encoders.autoencoders.DenseAutoencoder"
        )
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(
            f"autoencoder.network={settings.network} cannot be imported: {error}. "
            "Give module.Class, with the module installed or on PYTHONPATH."
        ) from error


def _side_by_side(prepared: Prepared) -> Floats:
    return np.ascontiguousarray(np.hstack([block.to_numpy() for block in prepared.inputs.values()]))


def _embedding(cohort: Cohort, prepared: Prepared, encoder: Perceptron, codes: Floats) -> Embedding:
    embedder = ConcatenatedEmbedder(prepared.transforms, encoder)
    return Embedding(
        embedder, cohort, as_coordinates(codes, prepared.patients), notes=prepared.notes
    )
