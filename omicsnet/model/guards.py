"""Reasons not to trust a layer: in each patient alone, and in a file as a whole."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from omicsnet.cohort.data import Layer
from omicsnet.cohort.scales import CALL_SCALES
from omicsnet.model.limits import COHORT_LEVEL, GENOMIC_KINDS, Check, figures, is_past
from omicsnet.model.profiles import LayerProfile
from omicsnet.stats.arrays import Bools, Floats, Ints

SCALE_NAMES = {
    "counts": "counts",
    "linear": "linear values",
    "log": "log values",
    "beta": "beta values",
    "mvalue": "M-values",
    "calls": "whole-number calls",
    "binary": "0 and 1",
}
# Another scale is named if reading the values so brings them this much closer to training.
_CLOSER = 0.6
# Fewer values than this may all fall in a range by chance.
_ENOUGH_VALUES = 20
# A noise check that lets more than this share of noise through cannot be relied on.
_NOISE_PASSES = 0.01
# How far past 0 or 1 an adjusted beta may lie.
_BETA_SLACK = 0.1
_EXAMPLE_NAMES = 3
# What most patients of a file do when it fails each check, and the likely causes.
_COHORT_FAULTS: dict[Check, str] = {
    "distance": "lie far from the training means, as in another tissue or on another platform",
    "residual": "depart from the training patterns, as in another tissue or on another platform",
    "signal": "lack the training patterns, as with noise, wrong feature names or another tissue",
    "spread": "lie too close to the training means, as with z-scores or another platform",
    "frequency": "lack the usual mutations, as with wrong gene names or another tissue",
}


@dataclass(frozen=True)
class Judgement:
    """What the guards found in one layer."""

    # By patient: `coverage`, the first `fault` (or ""), its `reason` in words, and whether the
    # layer `passes`: it has no fault, and its limits could have shown noise.
    patients: pd.DataFrame
    # Why the file as a whole is unlike the training data, or "".
    cohort: str


def judge_layer(
    profile: LayerProfile,
    layer: Layer,
    analysed: pd.DataFrame,
    min_coverage: float,
) -> Judgement:
    """The faults are `coverage`, `scale`, `distance`, `noise` and `residual`, in that order."""
    values = analysed.to_numpy(np.float64)
    present = np.isfinite(values)
    counts = present.sum(axis=1)
    coverage = counts / len(profile.features)
    covered = (coverage >= min_coverage) & (counts > 0)
    measured = figures(profile.factors, values, binary=profile.scale == "binary")
    distance = measured["distance"]
    limits = _for_features_present(profile.patient_limits, counts, len(profile.features))
    failed = {check: is_past(check, measured[check], limit) for check, limit in limits.items()}
    fault, reason = np.full((2, len(values)), "", dtype=object)

    def blame(kind: str, suspects: Bools) -> Iterator[int]:
        for row in np.flatnonzero(suspects & (fault == "")):
            fault[row] = kind
            yield int(row)

    theirs = "" if covered.all() else _file_names(profile, layer)
    # Calls are read by name on every platform.
    elsewhere = " or, for another platform, give platform=other" * (
        profile.scale not in CALL_SCALES
    )
    for row in blame("coverage", ~covered):
        lacking = _examples(analysed.columns[np.flatnonzero(~present[row])[:_EXAMPLE_NAMES]])
        reason[row] = (
            f"has {coverage[row]:.0%} of the model's {len(profile.features):,} features, and "
            f"{min_coverage:.0%} are needed: the file has {theirs}, and the model also needs "
            f"{lacking} (name them alike{elsewhere})"
        )
    for looks, suspects in _other_scales(profile, layer, values, distance):
        for row in blame("scale", suspects):
            reason[row] = (
                f"is on another scale: it looks like {looks}, but the model learned from "
                f"{SCALE_NAMES[profile.scale]} (convert it, state its scale in cohort.yaml, or "
                "give platform=other)"
            )
    for row in blame("distance", failed["distance"]):
        reason[row] = (
            f"lies far from the training data: its features are {distance[row]:.1f} SD from their "
            f"means on average, past the limit of {limits['distance'][row]:.1f}, at a level of "
            f"{values[row, present[row]].mean():.3g} against "
            f"{profile.factors.mean[present[row]].mean():.3g} (for another platform, give "
            "platform=other)"
        )
    if profile.kind not in GENOMIC_KINDS and profile.scale != "binary":
        flat = np.fmin.reduce(values, axis=1) == np.fmax.reduce(values, axis=1)
        for row in blame("noise", flat & (counts >= _ENOUGH_VALUES)):
            reason[row] = "has one value for every feature"
    for row in blame("noise", failed["signal"]):
        reason[row] = "looks like noise: its features do not vary together as in the training data"
    if "relative_residual" in failed:
        excess = measured["relative_residual"] / limits["relative_residual"]
        for row in blame("residual", failed["relative_residual"]):
            reason[row] = (
                "lies far from the training patterns: what they leave unexplained is "
                f"{excess[row]:.2f} times the limit (for another platform, give platform=other)"
            )
    passes = (fault == "") & (profile.patient_limits["signal"] > 1)
    columns = {"coverage": coverage, "fault": fault, "reason": reason, "passes": passes}
    judged = {check: figure[covered] for check, figure in measured.items()}
    cohort = _cohort_fault(profile, judged, counts[covered])
    return Judgement(pd.DataFrame(columns, analysed.index), cohort)


def rejects_noise(profile: LayerProfile) -> bool:
    """With few features, real patients look so like noise that the limit must let both pass."""
    count = profile.factors.loadings.shape[1]
    return bool(special.chdtrc(count, count * profile.patient_limits["signal"]) < _NOISE_PASSES)


def _cohort_fault(profile: LayerProfile, measured: dict[str, Floats], counts: Ints) -> str:
    """Describe the check that the most patients fail, if they are clearly the majority."""
    limits = _for_features_present(profile.cohort_limits, counts, len(profile.features))
    faults = []
    for check, limit in limits.items():
        past = np.count_nonzero(is_past(check, measured[check], limit))
        total = np.count_nonzero(np.isfinite(measured[check]))
        if past and special.bdtrc(past - 1, total, 0.5) < COHORT_LEVEL:
            faults.append((past, f"{past:,} of {total:,} patients {_COHORT_FAULTS[check]}"))
    return max(faults, key=lambda fault: fault[0])[1] if faults else ""


def _for_features_present(
    limits: dict[Check, float], counts: Ints, features: int
) -> dict[Check, Floats]:
    """Return each patient's limits. The stored ones are for a patient who has every feature."""
    own = {check: np.full(len(counts), limit) for check, limit in limits.items()}
    if "signal" in own:
        # Signal in excess of 1 falls in step with the share of features present.
        own["signal"] = np.minimum(1 + (own["signal"] - 1) * counts / features, own["signal"])
    for check in own.keys() & {"residual", "relative_residual"}:
        # A mean of fewer squares strays further: widen as chi-squared's 99th percentile does.
        freedom = np.append(np.maximum(counts, 1), features)
        far = np.sqrt(special.chdtri(freedom, 0.01) / freedom)
        own[check] = own[check] * far[:-1] / far[-1]
    return own


def _file_names(profile: LayerProfile, layer: Layer) -> str:
    """Prefer names that the model does not know, since they show how the two sides differ."""
    names = layer.values.columns
    unknown = names.difference(profile.features)
    return _examples((unknown if len(unknown) else names.sort_values())[:_EXAMPLE_NAMES])


def _examples(names: pd.Index) -> str:
    return f"names such as {', '.join(names)}" if len(names) else "no features"


def _other_scales(
    profile: LayerProfile, layer: Layer, values: Floats, distance: Floats
) -> Iterator[tuple[str, Bools]]:
    """Yield the scales easily mistaken for the training one, and who seems to be on each."""
    low, high = np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)
    whole = np.nansum(np.abs(values - np.round(values)), axis=1) == 0
    many = np.isfinite(values).sum(axis=1) >= _ENOUGH_VALUES
    far = distance > profile.patient_limits["distance"]
    if profile.scale == "beta":
        yield "M-values", low < -_BETA_SLACK
        yield "percentages", high > 1 + _BETA_SLACK
    elif profile.scale == "mvalue":
        # Betas that a batch correction took a little past 0 or 1 are read as M-values too.
        if (
            profile.factors.mean.min() < -_BETA_SLACK
            or profile.factors.mean.max() > 1 + _BETA_SLACK
        ):
            yield "beta values", many & (low >= 0) & (high <= 1)
    elif profile.scale == "binary":
        yield "values other than 0 and 1", ~whole | (low < 0) | (high > 1)
    elif profile.scale == "calls":
        yield "log ratios", ~whole
        yield "absolute copy numbers", many & (low > 0) & far
    elif profile.kind == "cnv":
        yield "whole-number calls", many & whole & (low < high)
    elif not layer.scale_declared or layer.scale == profile.scale:
        raw = layer.values.reindex(columns=list(profile.features)).to_numpy(np.float64)
        if profile.scale == "log":
            with np.errstate(divide="ignore", invalid="ignore"):
                readings = [np.log2(raw + 1), np.log2(np.where(raw == 0, np.nan, raw))]
            looks, possible = "linear values or counts", low >= 0
        else:
            # Logarithms of counts differ from those of CPM by each patient's library size.
            level = pd.DataFrame(raw - profile.factors.mean).mean(axis=1).to_numpy()
            readings, looks, possible = [raw - level[:, None]], "log values", np.isfinite(level)
        nearest = np.min([profile.factors.distance(reading) for reading in readings], axis=0)
        # A few features of a real patient may well be closer to the mean after a logarithm.
        suspect = many | far
        yield looks, possible & suspect & (low < high) & (nearest < _CLOSER * distance)
