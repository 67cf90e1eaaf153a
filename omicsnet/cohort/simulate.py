"""A realistic cohort with known subtypes."""

from collections.abc import Collection, Mapping
from typing import Literal, get_args

import numpy as np
import pandas as pd
from scipy import special

from omicsnet.cohort.data import Cohort, Kind, Layer, Roles
from omicsnet.cohort.scales import Scale
from omicsnet.errors import InputError
from omicsnet.stats.arrays import Bools, Floats, Ints

Artefact = Literal[
    "duplicates", "sex", "normals", "depth", "one_layer_batch", "arms", "dated_batch"
]
FEATURES: Mapping[Kind, int] = {
    "mrna": 1000,
    "mirna": 200,
    "methylation": 800,
    "rppa": 120,
    "cnv": 400,
    "mutation": 100,
}
_NAMES: dict[Kind, str] = {
    "mirna": "sim-mir-{}",
    "lncrna": "LINC{}",
    "methylation": "probe{}",
    "rppa": "Protein{}",
    "protein": "Protein{}",
}
_KINDS_WITH_GAPS = ("methylation", "rppa", "protein")
_MODULE_SIZE = 10
_BATCHES = 3
_MAX_CELLS = 500_000_000
_YEAR = 365.25
_NEEDS: dict[str | None, Kind] = {"depth": "mrna", "arms": "cnv"}
# The share of their reads that shallow libraries keep.
_SHALLOW = 0.02
_SEX_GENES = ["XIST", "RPS4Y1", "DDX3Y", "KDM5D", "UTY", "USP9Y", "EIF1AY", "ZFY"]


def simulate_cohort(
    *,
    patients: int = 600,
    subtypes: int = 4,
    seed: int = 0,
    separation: float = 1.5,
    features: Mapping[Kind, int] = FEATURES,
    informative: float = 0.2,
    carriers: Collection[str] | None = None,
    gradients: int = 2,
    gradient_strength: float = 0.4,
    missing_layers: float = 0.2,
    missing_cells: float = 0.01,
    batch_effect: float = 0.0,
    hazard_ratio: float = 3.0,
    artefact: Artefact | None = None,
) -> Cohort:
    """Return a cohort whose clinical column `true_subtype` holds the planted subtypes.

    Effects are in standard deviations of a feature's own noise, before the feature is put on
    its layer's natural scale.

    Args:
        subtypes: 1 plants none.
        separation: The mean shift of a marker in its subtype.
        features: The layers to make, with the number of features in each.
        informative: The share of a layer's features that are markers.
        carriers: The layers that have markers; None is all of them.
        gradients: The number of continuous factors, such as purity, that all layers share.
        gradient_strength: The spread of the features' loadings on each gradient.
        missing_layers: The share of patients who lack some, never all, of the layers.
        missing_cells: The share of empty cells in methylation and protein layers.
        batch_effect: The spread of the features' shifts in each level of the `batch` column.
        hazard_ratio: That of the last subtype against the first; the others lie evenly between.
        artefact: A fault that can pass for subtypes; docs/simulate.md describes each.
    """
    if artefact is not None and artefact not in get_args(Artefact):
        raise InputError(f"artefact={artefact} must be one of: {', '.join(get_args(Artefact))}.")
    if (needed := _NEEDS.get(artefact)) and needed not in features:
        raise InputError(f"artefact={artefact} lies in the {needed} layer. Add that layer.")
    if not 1 <= subtypes <= patients:
        raise InputError(f"subtypes={subtypes} must be between 1 and patients={patients}.")
    if patients * sum(features.values()) > _MAX_CELLS:
        raise InputError(
            f"patients={patients} with {sum(features.values()):,} features is more than the "
            f"simulator's limit of {_MAX_CELLS:,} values. Ask for fewer of either."
        )
    rng = np.random.default_rng(seed)
    index = pd.Index([f"SIM-{i + 1:05d}" for i in range(patients)], name="sample")
    subtype = _draw_subtypes(patients, subtypes, rng)
    batch = rng.integers(_BATCHES, size=patients)
    gradient = rng.standard_normal((patients, gradients))
    present = _draw_presence(patients, len(features), missing_layers, rng)
    log_hazard = np.log(hazard_ratio) * np.linspace(0, 1, subtypes)[subtype]
    clinical = _draw_clinical(log_hazard, rng).assign(
        batch=[f"B{b + 1}" for b in batch], true_subtype=[f"S{s + 1}" for s in subtype]
    )
    marked = np.zeros(patients, bool)
    if artefact is not None:
        marked, clinical = _mark(artefact, clinical, rng)

    layers: dict[str, Layer] = {}
    for (kind, width), measured in zip(features.items(), present.T, strict=True):
        shift = separation if carriers is None or kind in carriers else 0.0
        signal = _correlated_noise(patients, width, 0.8 if kind == "cnv" else 0.3, rng)
        signal += shift * _marker_effects(subtypes, width, informative, rng)[subtype]
        signal += gradient @ rng.normal(0, gradient_strength, (gradients, width))
        signal += rng.normal(0, batch_effect, (_BATCHES, width))[batch]
        names = [_NAMES.get(kind, "GENE{}").format(j + 1) for j in range(width)]
        if artefact is not None and (artefact != "one_layer_batch" or not layers):
            _add_artefact(artefact, signal, names, kind, marked, rng)
        values, scale = _to_natural_scale(signal, kind, rng)
        if (artefact, kind) == ("depth", "mrna"):
            values[marked] = rng.binomial(values[marked].astype(np.int64), _SHALLOW)
        if kind in _KINDS_WITH_GAPS:
            values[rng.random(values.shape) < missing_cells] = np.nan
        frame = pd.DataFrame(values[measured], index[measured], names, dtype=np.float32)
        layers[kind] = Layer(kind, kind, frame, scale, scale_declared=True, source="simulated")

    return Cohort(
        layers,
        clinical.set_axis(index),
        Roles(("batch",), ("true_subtype",), ("age", "sex", "stage")),
        name="simulated cohort",
        simulated=True,
    )


def layer_sizes(layers: Collection[str] | None, features: int | None) -> dict[Kind, int]:
    """Return `simulate_cohort`'s `features` for these layers. None leaves the default."""
    kinds: tuple[Kind, ...] = get_args(Kind)
    if layers is not None and (not layers or not set(layers) <= set(kinds)):
        raise InputError(f"layers={list(layers)} must name one or more of: {', '.join(kinds)}.")
    return {
        kind: features or FEATURES.get(kind, FEATURES["mirna"])
        for kind in kinds
        if kind in (layers or FEATURES)
    }


def _mark(
    artefact: Artefact, clinical: pd.DataFrame, rng: np.random.Generator
) -> tuple[Bools, pd.DataFrame]:
    """Return who bears the artefact, and the clinical table with what it would record of that."""
    patients = len(clinical)
    match artefact:
        case "duplicates":
            rows = np.arange(patients)
            return rows % 2 == 1, clinical.iloc[rows - rows % 2]
        case "sex":
            return (clinical["sex"] == "male").to_numpy(), clinical
        case "normals":
            normal = rng.random(patients) < 0.15
            tissue = np.where(normal, "Solid Tissue Normal", "Primary Tumor")
            return normal, clinical.assign(sample_type=tissue)
        case "dated_batch":
            dates = "2020-0" + clinical["batch"].str[1:] + "-11"
            return (clinical["batch"] == "B1").to_numpy(), clinical.assign(run_date=dates)
        case _:
            return rng.random(patients) < 0.5, clinical


def _add_artefact(
    artefact: Artefact,
    signal: Floats,
    names: list[str],
    kind: Kind,
    marked: Bools,
    rng: np.random.Generator,
) -> None:
    patients, width = signal.shape
    match artefact, kind:
        case "duplicates", _:
            again = np.flatnonzero(marked)
            signal[again] = signal[again - 1] + rng.normal(0, 0.15, (len(again), width))
        case "sex", "mrna":
            genes = _SEX_GENES[:width]
            names[: len(genes)] = genes
            lacking = marked[:, None] == (np.array(genes) == "XIST")
            signal[:, : len(genes)] += np.where(lacking, -8, 4)
        case "sex", "methylation":
            signal[marked, : width // 20] -= 5
        case "arms", "cnv":
            arms = rng.choice([-2, 0, 2], (patients, 20), p=[0.2, 0.6, 0.2])
            signal[:] = arms[:, np.sort(rng.choice(20, width, p=rng.dirichlet([3] * 20)))]
            signal += rng.normal(0, 0.45, signal.shape)
        case "normals" | "one_layer_batch" | "dated_batch", _:
            signal[marked] += rng.normal(0, 1.5, width) * (rng.random(width) < 0.4)


def _draw_subtypes(patients: int, subtypes: int, rng: np.random.Generator) -> Ints:
    """The first subtype is the largest, at up to twice the size of the last."""
    edges = np.cumsum(np.linspace(2, 1, subtypes))
    return rng.permutation(
        np.searchsorted(edges / edges[-1], (np.arange(patients) + 0.5) / patients)
    )


def _draw_presence(patients: int, layers: int, share: float, rng: np.random.Generator) -> Bools:
    partial = rng.random((patients, 1)) < share
    order = rng.permuted(np.tile(np.arange(layers), (patients, 1)), axis=1)
    lacking = rng.integers(1, max(layers, 2), size=(patients, 1)).clip(max=layers - 1)
    present: Bools = ~partial | (order >= lacking)
    return present


def _correlated_noise(patients: int, width: int, within: float, rng: np.random.Generator) -> Floats:
    """Unit noise, with correlation `within` in each run of neighbouring features."""
    module = np.arange(width) // _MODULE_SIZE
    shared = rng.standard_normal((patients, module[-1] + 1), dtype=np.float32)
    noise: Floats = rng.standard_normal((patients, width), dtype=np.float32)
    noise *= (1 - within) ** 0.5
    noise += within**0.5 * shared[:, module]
    return noise


def _marker_effects(subtypes: int, width: int, share: float, rng: np.random.Generator) -> Floats:
    """Subtypes by features: each marker rises, or less often falls, in one subtype."""
    markers = rng.permutation(width)[: round(share * width)]
    effects = np.zeros((subtypes, width), dtype=np.float32)
    sign = rng.choice([1, -1], len(markers), p=[0.7, 0.3])
    effects[np.arange(len(markers)) % subtypes, markers] = sign * rng.uniform(0.5, 1.5, len(sign))
    return effects if subtypes > 1 else np.zeros_like(effects)


def _to_natural_scale(signal: Floats, kind: Kind, rng: np.random.Generator) -> tuple[Floats, Scale]:
    patients, width = signal.shape
    match kind:
        case "mrna" | "lncrna":
            depth = rng.normal(0, 0.3, (patients, 1))
            rate = np.exp2(np.minimum(rng.normal(8, 2.5, width) + 0.7 * signal + depth, 24))
            return rng.poisson(rate).astype(np.float32), "counts"
        case "mirna":
            abundance = np.exp2(np.minimum(rng.normal(4, 3, width) + 0.7 * signal, 20))
            return np.where(abundance < 0.25, 0, abundance), "linear"
        case "methylation":
            baseline = rng.choice([-2.0, 0.0, 1.5], width, p=[0.45, 0.2, 0.35])
            return special.expit(baseline + 0.6 * signal), "beta"
        case "cnv":
            return np.digitize(signal, [-3, -1, 1, 3]).astype(np.float32) - 2, "calls"
        case "mutation":
            return (signal > rng.uniform(1.2, 2.8, width)).astype(np.float32), "binary"
        case _:
            return rng.normal(0, 0.3, width) + 0.4 * signal, "log"


def _draw_clinical(log_hazard: Floats, rng: np.random.Generator) -> pd.DataFrame:
    """Age and stage bear on survival too, independently of the subtype."""
    patients = len(log_hazard)
    age = rng.normal(63, 10, patients).clip(25, 90).round()
    stage = rng.choice(4, patients, p=[0.35, 0.3, 0.25, 0.1])
    hazard = np.exp(log_hazard - log_hazard.mean() + 0.02 * (age - 63) + 0.25 * (stage - 1))
    death, relapse = 6 * _YEAR * rng.exponential(1 / hazard, (2, patients)) ** (1 / 1.2)
    last_seen = rng.uniform(0.25 * _YEAR, 9.9 * _YEAR, patients)
    progression = np.minimum(death, relapse)
    return pd.DataFrame(
        {
            "os_time": np.ceil(np.minimum(death, last_seen)),
            "os_event": (death <= last_seen).astype(int),
            "pfs_time": np.ceil(np.minimum(progression, last_seen)),
            "pfs_event": (progression <= last_seen).astype(int),
            "age": age,
            "sex": rng.choice(["female", "male"], patients),
            "stage": np.array(["I", "II", "III", "IV"])[stage],
            "treatment": rng.choice(["standard", "experimental"], patients),
        }
    )
