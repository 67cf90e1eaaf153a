"""Training any neural encoder, from prepared layers to a stored `Network`."""

import copy
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from omicsnet.encoders.batch import Batch, Deviance
from omicsnet.encoders.ensemble import Ensemble
from omicsnet.encoders.network import Network, network_class
from omicsnet.encoders.per_layer import PatientSpan
from omicsnet.encoders.readers import Reader
from omicsnet.errors import InputError
from omicsnet.settings.autoencoder import AutoencoderSettings
from omicsnet.settings.train import TrainSettings
from omicsnet.stats.arrays import Floats
from omicsnet.training.autoencoders import EncoderModule, as_batch
from omicsnet.training.consensus import ConsensusCallback, PacByEpoch
from omicsnet.training.data import TensorData
from omicsnet.training.prepared import Prepared, split_rows
from omicsnet.training.runner import train
from omicsnet.training.runtime import History, Runtime

Result = TypeVar("Result")
# Stands for a loss share that overflowed, since JSON has no infinity.
_NO_LOSS = 1e6


@dataclass(frozen=True)
class Trained:
    """A network, and its members' codes side by side for every prepared patient."""

    network: Network
    codes: Floats
    # The validation error over that of predicting each feature's mean; None without a decoder.
    loss_share: float | None


def train_network(
    prepared: Prepared,
    readers: dict[str, Reader],
    settings: TrainSettings,
    runtime: Runtime,
    finish: Callable[[Trained], Result],
    *,
    name: str = "autoencoder",
    start: Network | None = None,
) -> tuple[Result, History]:
    """Train on the layers of `readers`. The consensus callback calls `finish` at the end."""
    own = settings.autoencoder
    inputs = {
        layer: prepared.aligned(layer, r.read(prepared.array(layer)))
        for layer, r in readers.items()
    }
    tensors, deviances = _tensors(prepared, readers, inputs, own)
    rows = np.flatnonzero(tensors[0].any(dim=1))
    fitted, held = (
        rows[part] for part in split_rows(len(rows), own.validation_share, settings.seed)
    )
    validation = as_batch([tensor[held] for tensor in tensors], deviances)
    # Each layer's network has its own random numbers.
    torch.manual_seed(np.random.SeedSequence([settings.seed, *name.encode()]).generate_state(1)[0])
    widths = {layer: reader.width for layer, reader in readers.items()}
    kind = network_class(own)
    with _blaming(own.network, "cannot be built from (inputs, settings)"):
        untrained = members = [kind(widths, own) for _ in range(own.ensemble_size)]
    span = None
    if own.kind == "per_layer" and own.optimiser == "sgd" and widths[name] > len(rows):
        span = PatientSpan(tensors[1])
        tensors, members = [tensors[0], span.inputs], [span.narrow(each) for each in untrained]
    training = [tensor[fitted] for tensor in tensors]
    for number, member in enumerate(members):
        if start is not None:
            _start_from(start, number, member)
        elif hasattr(member, "start"):
            member.start(as_batch(training, deviances))
    shares = []

    def store(members: Sequence[Any]) -> Result:
        if span is not None:
            members = [span.widen(*pair) for pair in zip(members, untrained, strict=True)]
        states = ({k: v.numpy().copy() for k, v in m.state_dict().items()} for m in members)
        network = Network(replace(own, start_from=None), readers, tuple(states))
        codes = network.encode(inputs)
        if own.network is not None:
            _check_stored(members, validation, codes[held], own.network)
        shares.append(_loss_share(members, validation))
        return finish(Trained(network, codes, shares[0]))

    callback, everyone = ConsensusCallback(store), as_batch(tensors, deviances)
    by_epoch = [PacByEpoch(everyone, own.pac_every, settings)] if own.pac_every else []
    ensemble, (epochs, patience) = Ensemble(members), own.schedule(len(fitted))
    if own.network is not None:
        _check_trains(ensemble, validation, own.network)
    history = train(
        EncoderModule(ensemble, deviances, own),
        TensorData(
            training,
            [tensor[held] for tensor in tensors],
            batch_size=own.batch_size,
            seed=settings.seed,
        ),
        runtime,
        name=name,
        max_epochs=epochs,
        patience=patience,
        callbacks=[*by_epoch, callback],
    )
    return callback.release(), replace(history, loss_share=shares[0])


def _tensors(
    prepared: Prepared,
    readers: Mapping[str, Reader],
    inputs: Mapping[str, Floats],
    settings: AutoencoderSettings,
) -> tuple[list[Tensor], dict[str, Deviance]]:
    """Return the tensors that `as_batch` takes, and each layer's deviance."""
    present = np.column_stack([~np.isnan(values[:, 0]) for values in inputs.values()])
    arrays = [present, *map(np.nan_to_num, inputs.values())] + [
        prepared.aligned(name, prepared.measured(name, reader.likelihood))
        for name, reader in readers.items()
        if reader.likelihood != "gaussian"
    ]
    tensors = [torch.from_numpy(np.ascontiguousarray(array, np.float32)) for array in arrays]
    deviances = {name: Deviance(reader) for name, reader in readers.items()}
    if settings.any_layers:
        # Each layer counts alike, whatever its width and its likelihood.
        batch = as_batch(tensors, deviances)
        for (name, deviance), has in zip(deviances.items(), present.T, strict=True):
            of_mean = deviance(torch.zeros_like(batch.layers[name]), batch.targets[name])
            deviance.baseline = max(float(of_mean[has].mean()), 1e-12)
    return tensors, deviances


def _start_from(saved: Network, number: int, member: nn.Module) -> None:
    """Take the saved weights that have a place. Those of a layer that is new stay random."""
    theirs, ours = saved.weights[number % len(saved.weights)], member.state_dict()
    fitting = (name for name in ours if name in theirs and theirs[name].shape == ours[name].shape)
    member.load_state_dict({name: torch.tensor(theirs[name]) for name in fitting}, strict=False)


@torch.no_grad()
def _loss_share(members: Sequence[Any], batch: Batch) -> float | None:
    if not hasattr(members[0], "decode"):
        return None
    of_mean = batch.error({name: torch.zeros_like(x) for name, x in batch.layers.items()})
    errors = [batch.error(m.decode(m.encode(batch.layers, batch.present))) for m in members]
    share = float(torch.stack(errors).mean() / of_mean)
    return float(np.nan_to_num(share, nan=_NO_LOSS, posinf=_NO_LOSS))


@contextmanager
def _blaming(network: str | None, fault: str) -> Iterator[None]:
    """Whatever a user's own class raises is theirs to put right."""
    try:
        yield
    except Exception as error:
        if network is None or isinstance(error, InputError):
            raise
        remedy = "Set autoencoder.members=1." if "vmap" in str(error) else "Correct the class."
        cause = f"{type(error).__name__}: {error}".splitlines()[0].rstrip(".")
        raise InputError(f"{network} {fault}. {cause}. {remedy}") from error


def _check_trains(ensemble: Ensemble, batch: Batch, name: str) -> None:
    """Try a user's network on a few patients, so that a fault is named before any training."""
    with torch.random.fork_rng(devices=[]):
        with _blaming(name, "fails in `loss`, which must return a number or a pair of them"):
            trial = copy.deepcopy(ensemble)
            torch.stack(trial.train().losses(batch)).reshape(2, trial.size).sum().backward()
            trial.eval().losses(batch)
        with _blaming(name, "fails in `encode` or `decode`"):
            member: Any = trial.members()[0]
            member.encode(batch.layers, batch.present)[:, 0]
            _loss_share([member], batch)


@torch.no_grad()
def _check_stored(members: Sequence[Any], batch: Batch, stored: Floats, name: str) -> None:
    """The stored network saw everyone at once. The trained one must agree on two patients alone."""
    layers = {layer: values[:2] for layer, values in batch.layers.items()}
    trained = torch.cat([each.encode(layers, batch.present[:2]) for each in members], dim=1)
    tolerance = 1e-3 * np.nan_to_num(np.abs(stored).max())
    if not np.allclose(trained, stored[:2], atol=tolerance, equal_nan=True):
        raise InputError(
            f"{name} would not predict as it trained. In eval mode, `encode` must draw no random "
            "numbers, treat each patient alone, and use only parameters and registered buffers."
        )
