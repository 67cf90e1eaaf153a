"""Fitting the embedding that the settings name, and handing it on to be clustered."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from omicsnet.cohort.data import Cohort
from omicsnet.encoders.linear import MultisetCCA, SharedAxes, measured
from omicsnet.encoders.pca import Features, standardised_axes
from omicsnet.model.embedder import Embedder, Part, numbered
from omicsnet.prepare.components import principal_components
from omicsnet.settings.autoencoder import AutoencoderSettings
from omicsnet.settings.train import TrainSettings
from omicsnet.stats.arrays import Bools, Floats, distinct_rows
from omicsnet.stats.perceptron import DenseStep, Perceptron
from omicsnet.training.prepared import Prepared
from omicsnet.training.reading import (
    joint_readers,
    plain_reader,
    private_directions,
    saved_network,
    with_own_class,
)
from omicsnet.training.results import Discovery, Embedding
from omicsnet.training.runtime import Runtime
from omicsnet.wording import counted

if TYPE_CHECKING:
    from omicsnet.training.networks import Trained

Finish = Callable[[Embedding], Discovery]
# Patients whose layers recover less of the coordinates than this would huddle at the centre and
# pass for a subtype, so they are assigned by the classifier instead.
_WELL_MEASURED = 0.7
# A network that has learned nothing scatters by this much around the loss of the mean.
_COLLAPSED = 0.99
# Overfitting noise does not raise the loss this far above that of the mean.
_DIVERGED = 2
# The network's share of the default embedding, by the number of patients. On a few hundred it is
# less steady than the linear axes; on thousands it tells more groups apart.
_PATIENTS, _NETWORK_SHARES = (1000, 10_000), (0.02, 0.9)


def fit_embedding(
    cohort: Cohort, prepared: Prepared, settings: TrainSettings, runtime: Runtime, finish: Finish
) -> Discovery:
    """Fit the embedding and return what `finish` makes of it, inside a network's callback."""
    own = with_own_class(settings.autoencoder)
    fit = _any_layers if own.any_layers else _each_layer if own.kind == "per_layer" else _all_layers
    return fit(cohort, prepared, replace(settings, autoencoder=own), runtime, finish)


def _any_layers(
    cohort: Cohort, prepared: Prepared, settings: TrainSettings, runtime: Runtime, finish: Finish
) -> Discovery:
    """The linear axes, a joint network, or both. The axes always say who is clustered."""
    own, saved = settings.autoencoder, saved_network(settings.autoencoder)
    arrays = {name: prepared.array(name) for name in prepared.inputs}
    count = max(own.components, own.flatten)
    components = {name: principal_components(values, count) for name, values in arrays.items()}
    cca = MultisetCCA(arrays, components, prepared.presence, own)
    axes = cca.fit()
    rows = _well_measured(axes, prepared.presence)
    linear = _linear_embedding(cohort, prepared, cca, axes, rows, settings)
    if own.encoder == "linear":
        return finish(linear)
    share, notes = 1.0, []
    if own.kind == "shared":
        share = own.network_share or float(np.interp(rows.sum(), _PATIENTS, _NETWORK_SHARES))
        notes.append(f"The network has {share:.0%} of the embedding, and the linear axes the rest.")
    principal = {name: components[name].loadings for name in axes.used}
    # At its least share, the network cannot bring a batch back into the subtypes.
    private = (
        private_directions(prepared, linear, settings.seed) if share > _NETWORK_SHARES[0] else {}
    )
    readers, more = joint_readers(prepared, principal, private, settings, saved)
    notes += more
    if len(readers) == 1 and own.hidden_layers != AutoencoderSettings.hidden_layers:
        notes.append("The network reads one layer, so autoencoder.hidden_layers played no part.")

    def join(trained: "Trained") -> Discovery:
        embedding = replace(
            linear, notes=(*linear.notes, *notes), network_share=share, damped=tuple(private)
        )
        return finish(_with_network(embedding, trained, rows, share))

    return _train(prepared, readers, settings, runtime, join, start=saved)


def _linear_embedding(
    cohort: Cohort,
    prepared: Prepared,
    cca: MultisetCCA,
    axes: SharedAxes,
    rows: Bools,
    settings: TrainSettings,
) -> Embedding:
    notes = [
        f"{name}: no component stands above noise, so this layer plays no part."
        for name in axes.layers
        if name not in axes.used
    ]
    if left_out := int((~rows).sum()):
        notes.append(f"{counted(left_out, 'patient')} had too few layers to be clustered.")
    coordinates = tested = axes.encode(cca.scores)
    # Any common mutation, gain or loss is a gap, so gaps are sought in the other layers.
    discrete = [n for n, v in cohort.layers.items() if v.has_events]
    if discrete and set(axes.used) - set(discrete):
        seen = {name: s * np.nan if name in discrete else s for name, s in cca.scores.items()}
        placed = measured(list(seen.values())).any(axis=1, keepdims=True)
        tested = np.where(placed, axes.encode(seen), np.nan)
    cluster, rng, variants = settings.cluster, np.random.default_rng(settings.seed), []
    spanned = cluster.consensus and "cluster.refits" not in settings.unread()
    for _ in range(min(cluster.refits, cluster.resamples) * spanned):
        drawn = rng.permutation(len(rows))[: max(2, int(cluster.resample_share * len(rows)))]
        variants.append(cca.fit(drawn).encode(cca.scores)[rows].astype(np.float32))
    names, patients = numbered(coordinates.shape[1]), prepared.patients
    scores = {name: pd.DataFrame(s, patients).dropna() for name, s in cca.scores.items()}
    return Embedding(
        Embedder(prepared.transforms, (Part(axes, Perceptron(()), names),), "any"),
        cohort,
        pd.DataFrame(coordinates, patients, names)[rows],
        notes=(*prepared.notes, *notes),
        linear=pd.DataFrame(tested, patients, names)[rows].dropna(),
        has_signal=cca.has_signal,
        layer_scores={name: scores[name] for name in axes.used if cca.has_signal},
        layer_codes={name: own @ axes.axes[name].linear for name, own in scores.items()},
        variants=tuple(variants),
    )


def _well_measured(axes: SharedAxes, presence: Bools) -> Bools:
    """Who is clustered: the well measured, and never fewer than the best measured third."""
    patterns, pattern_of = distinct_rows(presence)
    shares = np.array([axes.recovered_share(has) for has in patterns])[pattern_of]
    rows: Bools = shares >= min(_WELL_MEASURED, np.quantile(shares, 2 / 3, method="lower"))
    return rows


def _with_network(linear: Embedding, trained: "Trained", rows: Bools, share: float) -> Embedding:
    """Give the network `share` of the variance, and the axes the rest.

    Each variant pairs one refit of the axes with one member.
    """
    codes, size = trained.codes[rows], len(trained.network.weights)
    if failure := _failure(codes, trained.loss_share, alone=share == 1):
        part = Part(trained.network, Perceptron(()), numbered(codes.shape[1]))
        frame = pd.DataFrame(codes, linear.coordinates.index, part.names)
        embedder = replace(linear.embedder, parts=(part,))
        return replace(linear, embedder=embedder, coordinates=frame, variants=(), failure=failure)
    members, weights = np.hsplit(codes, size), [1 - share, share]
    encoders = [linear.embedder.parts[0].encoder, trained.network]
    blocks, refits = [linear.coordinates.to_numpy(), codes], linear.variants
    count = members[0].shape[1]
    if share == 1:
        (output,) = _principal_steps([codes], [1.0], count)
        parts, coordinates = [(encoders[1], output)], output(codes)
        variants = [_joined([member], [1.0], count) for member in members] if size > 1 else []
    else:
        outputs = _principal_steps(blocks, weights, count)
        parts = list(zip(encoders, outputs, strict=True))
        coordinates = outputs[0](blocks[0]) + outputs[1](codes)
        pairs = zip(refits or blocks[:1] * size, cycle(members))
        variants = [_joined(pair, weights, count) for pair in pairs]
    names = numbered(coordinates.shape[1])
    return replace(
        linear,
        embedder=replace(linear.embedder, parts=tuple(Part(*part, names) for part in parts)),
        coordinates=pd.DataFrame(coordinates, linear.coordinates.index, names),
        variants=tuple(variants),
    )


def _principal_steps(
    blocks: Sequence[Floats], weights: Sequence[float], count: int
) -> list[Perceptron]:
    """A step for each block. Their sum gives the principal components of the weighted blocks."""
    means = [block.mean(axis=0) for block in blocks]
    scales = [
        np.sqrt(w / (b.var(axis=0).sum() + 1e-12)) for b, w in zip(blocks, weights, strict=True)
    ]
    joined = np.hstack([(b - m) * s for b, m, s in zip(blocks, means, scales, strict=True)])
    loadings = principal_components(joined, count).loadings
    parts = np.split(loadings, np.cumsum([len(mean) for mean in means])[:-1])
    return [
        Perceptron((DenseStep(scale * part, -scale * mean @ part),))
        for part, mean, scale in zip(parts, means, scales, strict=True)
    ]


def _joined(blocks: Sequence[Floats], weights: Sequence[float], count: int) -> Floats:
    steps = _principal_steps(blocks, weights, count)
    return np.asarray(
        np.sum([step(b) for step, b in zip(steps, blocks, strict=True)], axis=0), np.float32
    )


def _all_layers(
    cohort: Cohort, prepared: Prepared, settings: TrainSettings, runtime: Runtime, finish: Finish
) -> Discovery:
    """One autoencoder, PCA or no reduction, on all layers side by side."""
    own = settings.autoencoder

    def embedding(encoder: Any, output: Perceptron, codes: Floats) -> Embedding:
        coordinates = output(codes)
        part = Part(encoder, output, numbered(coordinates.shape[1]))
        frame = pd.DataFrame(coordinates, prepared.patients, part.names)
        return Embedding(
            Embedder(prepared.transforms, (part,), "all"), cohort, frame, notes=prepared.notes
        )

    if own.kind != "concatenated":
        features = np.hstack([prepared.array(name) for name in prepared.inputs])
        steps = []
        if own.kind == "pca":
            matrix = standardised_axes(features, own.widths[-1])
            steps.append(DenseStep(matrix, np.zeros(matrix.shape[1])))
        return finish(
            embedding(Features(list(prepared.inputs)), Perceptron(tuple(steps)), features)
        )

    def join(trained: "Trained") -> Discovery:
        members, output = np.hsplit(trained.codes, own.ensemble_size), Perceptron(())
        failure = _failure(trained.codes, trained.loss_share)
        if len(members) > 1 and not failure:
            (output,) = _principal_steps([trained.codes], [1.0], members[0].shape[1])
        found = embedding(trained.network, output, trained.codes)
        return finish(replace(found, failure=failure, variants=tuple(members) * (len(members) > 1)))

    readers = {name: plain_reader(prepared, name) for name in prepared.inputs}
    return _train(prepared, readers, settings, runtime, join)


def _each_layer(
    cohort: Cohort, prepared: Prepared, settings: TrainSettings, runtime: Runtime, finish: Finish
) -> Discovery:
    """An autoencoder for each layer. One that learned nothing is left out."""
    from omicsnet.training.networks import train_network

    layers: dict[str, Trained] = {}
    size = settings.autoencoder.ensemble_size

    def add(name: str, trained: "Trained") -> Discovery | None:
        layers[name] = trained
        if len(layers) < len(prepared.inputs):
            return None
        learned = [name for name, each in layers.items() if (each.loss_share or 0) < 1]
        parts = {name: _standardised(name, layers[name]) for name in learned or layers}
        codes = np.hstack([part.output(layers[name].codes) for name, part in parts.items()])
        member = np.arange(codes.shape[1]) // settings.autoencoder.widths[-1] % size
        why = "did no better than predicting each feature's mean"
        notes = [f"{n} was left out: its autoencoder {why}." for n in layers if n not in parts]
        embedding = Embedding(
            Embedder(
                {name: prepared.transforms[name] for name in parts}, tuple(parts.values()), "each"
            ),
            cohort,
            pd.DataFrame(codes, prepared.patients, [n for p in parts.values() for n in p.names]),
            notes=(*prepared.notes, *notes),
            failure=None if learned else f"Every layer's autoencoder {why}.",
            variants=tuple(codes * (member == number) for number in range(size)) * (size > 1),
        )
        return finish(embedding)

    histories = {}
    for name in prepared.inputs:
        readers = {name: plain_reader(prepared, name)}
        found, histories[name] = train_network(
            prepared, readers, settings, runtime, partial(add, name), name=name
        )
    assert found is not None
    return replace(found, embedding=replace(found.embedding, histories=histories))


def _standardised(layer: str, trained: "Trained") -> Part:
    codes = trained.codes
    spread = codes.std(axis=0)
    scale = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 1e-6)
    step = DenseStep(np.diag(scale), -codes.mean(axis=0) * scale)
    return Part(trained.network, Perceptron((step,)), numbered(len(scale), f"{layer}:"))


def _train(*arguments: Any, **options: Any) -> Discovery:
    from omicsnet.training.networks import train_network

    found, history = train_network(*arguments, **options)
    assert isinstance(found, Discovery)
    return replace(found, embedding=replace(found.embedding, histories={"autoencoder": history}))


def _failure(codes: Floats, loss_share: float | None, *, alone: bool = True) -> str | None:
    """Say why a network's codes must not be clustered, if so. They would have an excellent PAC."""
    if not np.isfinite(codes).all() or (loss_share or 0) > _DIVERGED:
        return (
            "The autoencoder diverged, so nothing was clustered. Lower autoencoder.learning_rate."
        )
    if np.ptp(codes, axis=0).max() == 0:
        return "The autoencoder learned nothing: it gives every patient the same codes."
    # Beside the axes, a network that learned little is only a random view of the patients.
    if alone and (loss_share or 0) >= _COLLAPSED:
        return (
            f"The autoencoder learned nothing: its validation loss is {loss_share:.0%} of that of "
            "predicting each feature's mean, so its codes were not clustered."
        )
    return None
