"""The default embedding: any subset of layers into the space that layers share."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from omicsnet.cohort.data import Cohort
from omicsnet.model.embedders import LayerEncoder, SharedEmbedder, as_coordinates
from omicsnet.prepare.axes import code_covariance, combine_codes, measured, recovered_share
from omicsnet.settings.train import TrainSettings
from omicsnet.stats.arrays import Bools, Floats
from omicsnet.training.linear_start import LinearStart, fit_linear_start
from omicsnet.training.prepared import Prepared
from omicsnet.training.results import Embedding
from omicsnet.training.runtime import Runtime
from omicsnet.wording import counted

# Patients whose layers recover less of the coordinates than this would huddle at the centre and
# pass for a subtype, so they are assigned by the classifier instead.
_WELL_MEASURED = 0.7


def embed_shared(
    cohort: Cohort,
    prepared: Prepared,
    prepare_again: Callable[[pd.Index], Prepared],
    settings: TrainSettings,
    runtime: Runtime,
) -> Embedding:
    own, notes = settings.autoencoder, list(prepared.notes)
    start = fit_linear_start(prepared, own)
    notes += [
        f"{name}: no component stands above noise, so this layer plays no part."
        for name, layer in start.layers.items()
        if not layer.used
    ]
    encoders = start.encoders()
    # Any common mutation, gain or loss is a gap, so gaps are sought in the other layers.
    continuous = [n for n, v in cohort.layers.items() if v.scale != "binary" and v.kind != "cnv"]
    linear, tested = _place(start, encoders), _from_layers(start, encoders, continuous)

    trial = None
    if own.nonlinear:
        from omicsnet.training.nonlinear import try_nonlinear, with_nonlinear

        trial = try_nonlinear(prepared, prepare_again, cohort.analysed, own, runtime, settings.seed)
        if trial.strength > 0:
            encoders = with_nonlinear(start, encoders, trial, own, runtime, settings.seed)
        notes.append(
            f"The non-linear part saves {trial.gain:.1%} of the held-out reconstruction error of "
            f"the linear start, and is used at {trial.strength:.0%} strength."
        )
    codes = start.codes(encoders)
    covariance = code_covariance(codes)
    coordinates, rows = combine_codes(codes, covariance), _well_measured(codes, covariance)
    if not rows.all():
        notes.append(
            f"{counted(int((~rows).sum()), 'patient')} had too few layers to be clustered."
        )
    variants = _variants(start, linear, coordinates, settings)
    return Embedding(
        SharedEmbedder(prepared.transforms, encoders, covariance),
        cohort,
        as_coordinates(coordinates[rows], prepared.patients[rows]),
        histories={} if trial is None else {"autoencoder": trial.history},
        nonlinear_gain=None if trial is None else trial.gain,
        notes=tuple(notes),
        linear=as_coordinates(tested[rows], prepared.patients[rows]).dropna(),
        has_signal=start.has_signal,
        layer_scores={
            name: pd.DataFrame(layer.scores, prepared.patients).dropna()
            for name, layer in start.layers.items()
            if layer.used and start.has_signal
        },
        variants=tuple(variant[rows] for variant in variants),
    )


def _place(start: LinearStart, encoders: dict[str, LayerEncoder]) -> Floats:
    codes = start.codes(encoders)
    return combine_codes(codes, code_covariance(codes))


def _from_layers(start: LinearStart, encoders: dict[str, LayerEncoder], names: list[str]) -> Floats:
    """The coordinates as these layers alone give them, if any has signal; NaN without them."""
    if not any(start.layers[name].used for name in names):
        return _place(start, encoders)
    codes = start.codes(encoders)
    seen = [c if name in names else c * np.nan for name, c in zip(start.layers, codes, strict=True)]
    placed = combine_codes(seen, code_covariance(codes))
    return np.where(measured(seen).any(axis=1, keepdims=True), placed, np.nan)


def _well_measured(codes: list[Floats], covariance: Floats) -> Bools:
    """Who is clustered: the well measured, and never fewer than the best measured third."""
    patterns, pattern_of = np.unique(measured(codes), axis=0, return_inverse=True)
    shares = np.array([recovered_share(covariance, has) for has in patterns])[pattern_of]
    rows: Bools = shares >= min(_WELL_MEASURED, np.quantile(shares, 2 / 3, method="lower"))
    return rows


def _variants(
    start: LinearStart,
    linear: Floats,
    coordinates: Floats,
    settings: TrainSettings,
) -> list[Floats]:
    """Everyone's coordinates under axes that are refitted to draws of the patients."""
    cluster, rng, variants = settings.cluster, np.random.default_rng(settings.seed), []
    for _ in range(min(cluster.refits, cluster.resamples) if cluster.consensus else 0):
        rows = rng.permutation(len(linear))[: max(2, int(cluster.resample_share * len(linear)))]
        refitted = _place(start, start.encoders(rows))
        # The non-linear part is carried over into the refit's axes.
        variants.append(refitted + (coordinates - linear) @ np.linalg.lstsq(linear, refitted)[0])
    return variants
