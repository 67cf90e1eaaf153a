"""Choosing how a network reads each layer: by features or components, afresh or as a saved run."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.linalg import orth

from omicsnet.cluster.private import private_gaps
from omicsnet.encoders.network import Network, network_class
from omicsnet.encoders.readers import Likelihood, Reader, fit_reader
from omicsnet.errors import InputError
from omicsnet.model.subtype_model import SubtypeModel
from omicsnet.prepare.components import principal_components
from omicsnet.registry import from_setting, name_of
from omicsnet.settings.autoencoder import AutoencoderSettings
from omicsnet.settings.train import TrainSettings
from omicsnet.stats.arrays import Floats
from omicsnet.training.prepared import Prepared
from omicsnet.training.results import Embedding

_LIKELIHOODS: dict[str, Likelihood] = {
    "binary": "binomial",
    "beta": "binomial",
    "counts": "negative_binomial",
}
# A saved network is of no use for a layer that has less than this share of its features.
_MIN_COVERAGE = 0.5
# One split is found several times over. What its shifts differ by is less than this share of them.
_SAME_DIRECTION = 0.15
# A split of one layer may be biology that the others cannot measure, so it is damped, not removed.
_PRIVATE_SPREAD = 0.5


def with_own_class(settings: AutoencoderSettings) -> AutoencoderSettings:
    """Register the user's network, check that it suits the kind, and name it as it is stored."""
    if settings.network is None:
        return settings
    kind = from_setting("autoencoder.network", settings.network)
    joint = hasattr(kind, "encode") and hasattr(kind, "loss")
    if not hasattr(kind, "state_dict") or (not joint and settings.kind != "concatenated"):
        raise InputError(
            f"autoencoder.network={settings.network} must be an nn.Module with encode(layers, "
            "present) and loss(batch). For one with just an encoder and a decoder, set "
            "autoencoder.kind=concatenated."
        )
    if joint and settings.kind == "concatenated":
        raise InputError(
            f"{settings.network} has its own loss, which autoencoder.kind=concatenated would not "
            "use. Set autoencoder.kind=own."
        )
    return replace(settings, network=name_of(kind))


def saved_network(settings: AutoencoderSettings) -> Network | None:
    """Return the network of `start_from`, if its weights fit these settings."""
    if settings.start_from is None:
        return None
    setting = f"autoencoder.start_from={settings.start_from}"
    embedder = SubtypeModel.load(Path(settings.start_from)).embedder
    parts = embedder.parts if embedder and embedder.scope == "any" else ()
    saved = next((part.encoder for part in parts if isinstance(part.encoder, Network)), None)
    if saved is None:
        raise InputError(f"{setting} holds no joint network. Name a run that trained one.")
    theirs = saved.settings
    if (theirs.network, theirs.widths, theirs.activation) != (
        settings.network,
        settings.widths,
        settings.activation,
    ) or network_class(theirs) is not network_class(settings):
        own = f" autoencoder.network={theirs.network}" if theirs.network else ""
        raise InputError(
            f"{setting} holds another network. Name a run that trained this one, or set "
            f"autoencoder.kind={theirs.kind}{own} "
            f"autoencoder.widths=[{','.join(map(str, theirs.widths))}] "
            f"autoencoder.activation={theirs.activation}."
        )
    return saved


def plain_reader(prepared: Prepared, name: str) -> Reader:
    """Pass the prepared features on as they are, as the papers do."""
    return _reader(prepared, name, standardise=False)


def private_directions(prepared: Prepared, linear: Embedding, seed: int) -> dict[str, Floats]:
    """By layer: orthonormal directions of the splits that it shows alone, such as a batch.

    The linear axes bury these. An autoencoder would learn them first, and let them rule.
    """
    found, explanations = {}, linear.explanations
    for name in linear.layer_scores:
        values = prepared.inputs[name]
        shifts = [
            np.subtract(*values.loc[sides.index].groupby(sides).mean().to_numpy())
            for _, sides in private_gaps(explanations, name, seed)
        ]
        if shifts:
            found[name] = orth(np.transpose(shifts), rcond=_SAME_DIRECTION)
    return found


def joint_readers(
    prepared: Prepared,
    axes: dict[str, Floats],
    private: dict[str, Floats],
    settings: TrainSettings,
    saved: Network | None,
) -> tuple[dict[str, Reader], list[str]]:
    """Return a reader for each layer of `axes` (its principal axes), and notes on `saved`."""
    own, readers, started = settings.autoencoder, {}, []
    # A likelihood scores the values as measured, which would bring back what was taken out.
    as_measured = not settings.prepare.remove and settings.prepare.scaling != "patient"
    for name, loadings in axes.items():
        patients, features = prepared.inputs[name].shape
        basis = _saved_basis(saved, name, prepared.inputs[name].columns) if saved else None
        if basis is not None:
            started.append(name)
        elif features > max(own.features_per_patient * patients, own.components):
            basis = loadings[:, : own.components]
        elif own.kind == "shared" and features > (own.max_inputs or features):
            basis = principal_components(prepared.array(name), own.max_inputs or 0).loadings
        elif name in private:
            basis = np.eye(features)
        if basis is not None:
            if name in private:
                basis = _damped(basis, private[name], prepared.array(name), loadings)
            readers[name] = _reader(prepared, name, basis=basis.astype(np.float32))
        else:
            likelihood = _LIKELIHOODS.get(prepared.layers[name].scale, "gaussian")
            plain = as_measured and prepared.transforms[name].genes is None
            readers[name] = _reader(prepared, name, likelihood=likelihood if plain else "gaussian")
    if saved is None:
        return readers, []
    if not started:
        examples = "; ".join(f"{n}, such as {r.features[0]}" for n, r in saved.readers.items())
        raise InputError(
            f"autoencoder.start_from={own.start_from} reads {examples}. No layer here has the same "
            f"name and {_MIN_COVERAGE:.0%} of those features. Name layers and features alike."
        )
    if own.network is not None and not started == list(readers) == saved.layers:
        # A user's class may keep its layers by position, where another layer's weights would fit.
        raise InputError(
            f"autoencoder.start_from={own.start_from} read {', '.join(saved.layers)}, but here "
            f"the network reads {', '.join(readers)}, of which {', '.join(started)} have its "
            "features. Your own network can start only from a run with the same layers, in the "
            "same order: set layers=[...]."
        )
    return readers, [f"The network started from saved weights for {', '.join(started)}."]


def _damped(basis: Floats, private: Floats, values: Floats, loadings: Floats) -> Floats:
    """Shrink the private directions until they spread less than the layer's largest other one."""
    others = values @ (loadings - private @ (private.T @ loadings))
    largest = np.linalg.norm(others, ord=2)
    kept = np.minimum(_PRIVATE_SPREAD * largest / np.linalg.norm(values @ private, axis=0), 1)
    return np.asarray(basis - private * (1 - kept) @ (private.T @ basis))


def _saved_basis(saved: Network, name: str, features: pd.Index) -> Floats | None:
    """The matrix that takes this cohort's features to the saved network's inputs."""
    if (reader := saved.readers.get(name)) is None:
        return None
    if np.isin(reader.features, features).mean() < _MIN_COVERAGE:
        return None
    basis = np.eye(reader.width, dtype=np.float32) if reader.basis is None else reader.basis
    return np.asarray(pd.DataFrame(basis, reader.features).reindex(features, fill_value=0))


def _reader(
    prepared: Prepared,
    name: str,
    *,
    basis: Floats | None = None,
    standardise: bool = True,
    likelihood: Likelihood = "gaussian",
) -> Reader:
    return fit_reader(
        tuple(prepared.inputs[name].columns),
        prepared.array(name),
        prepared.measured(name, likelihood),
        basis=basis,
        standardise=standardise,
        likelihood=likelihood,
        bounded=prepared.layers[name].scale in ("binary", "beta"),
    )
