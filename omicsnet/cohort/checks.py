"""What looks wrong in a cohort that could be read."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from omicsnet.cohort.cells import examples
from omicsnet.cohort.codes import find_codes
from omicsnet.cohort.data import Cohort, Layer
from omicsnet.cohort.layers.scale_inference import unsuited
from omicsnet.cohort.quality.components import LayerComponents, layer_components
from omicsnet.cohort.quality.samples import batch_axis, find_outliers, twins_in
from omicsnet.cohort.quality.swaps import Swap, find_swaps
from omicsnet.stats.arrays import Floats
from omicsnet.wording import counted

Topic = Literal[
    "swap", "duplicate", "outlier", "batch", "dates", "missing", "text", "code", "scale"
]

_DATE = re.compile(
    r"\d\d?[-/ .](mar|sept?|oct|dec|feb|nov|apr)(-\d+)?|(mar|sep|oct|dec|feb|nov|apr)[-/ ]\d\d?"
    r"|\d{4}-\d\d-\d\d( 00:00:00)?|\d\d?[/.]\d\d?[/.]\d{4}",
    re.IGNORECASE,
)
# Excel counts days from 1900: these are the years 2001 to 2036.
_SERIAL_DATE = re.compile(r"(3[7-9]|4\d)\d{3}")


@dataclass(frozen=True)
class Finding:
    """One thing that looks wrong."""

    topic: Topic
    # The layer concerned; None for the cohort as a whole.
    layer: str | None
    # Whole sentences: what was seen, and what to do about it.
    message: str
    # The patients or features concerned.
    names: tuple[str, ...] = ()


def check_cohort(cohort: Cohort) -> tuple[Finding, ...]:
    """Look for swaps, duplicates, outliers, batches, sparse patients and cells that mislead."""
    return inspect_cohort(cohort)[0]


def inspect_cohort(cohort: Cohort) -> tuple[tuple[Finding, ...], list[str]]:
    """Return the findings, and the layers that could not be tested for swaps."""
    # A few mutations say too little about a patient for any of the tests.
    summaries = {n: layer_components(v) for n, v in cohort.layers.items() if v.kind != "mutation"}
    pcas = {name: pca for name, pca in summaries.items() if pca is not None}
    swaps, untested = find_swaps(pcas)
    findings = [*_stray_text(cohort), *_clinical_codes(cohort)]
    for name, layer in cohort.layers.items():
        if own := [swap for swap in swaps if swap.layer == name]:
            moves = examples(_moves(own), 20)
            advice = "Compare them with the laboratory's records; correct or exclude them."
            where = f"In {name}" if len(pcas) > 2 else f"Between {' and '.join(pcas)}"
            message = f"{where}, {len(own)} samples are probably swapped: {moves}. {advice}"
            findings.append(Finding("swap", name, message, tuple(swap.patient for swap in own)))
        findings += [*_scale(layer), *_layer_codes(layer), *_dates(layer), *_sparse_patients(layer)]
        if name in pcas:
            findings += _layer_findings(cohort, layer, pcas[name])
    findings += _duplicates(cohort, pcas)
    return tuple(findings), [n for n in cohort.layers if n in untested or n not in pcas]


def missing_by_patient(layer: Layer) -> Floats:
    """Return each patient's share of missing values, without a copy of the whole layer."""
    cells, counts = layer.values.to_numpy(), np.zeros(len(layer.patients))
    for start in range(0, cells.shape[1], 2000):
        counts += np.isnan(cells[:, start : start + 2000]).sum(axis=1)
    return counts / max(cells.shape[1], 1)


def _moves(swaps: Sequence[Swap]) -> Iterator[str]:
    fits = {swap.patient: swap.fits for swap in swaps}
    for patient, other in fits.items():
        if fits.get(other) != patient:
            yield f"{patient} fits {other}"
        elif patient < other:
            yield f"{patient} with {other}"


def _layer_findings(cohort: Cohort, layer: Layer, pca: LayerComponents) -> Iterator[Finding]:
    name = layer.name
    if outliers := find_outliers(pca):
        message = (
            f"In {name}, these lie far from all other patients: {examples(outliers, 10)}. "
            "A failed assay can pass for a subtype: look at their quality, or exclude them."
        )
        yield Finding("outlier", name, message, tuple(outliers))
    for column in (name for name in cohort.roles.technical if name in cohort.clinical):
        if found := batch_axis(pca, cohort.clinical[column]):
            axis, share = found
            message = (
                f"{name} splits by {column}, which explains {share:.0%} of its principal component "
                f"{axis + 1} ({pca.shares[axis]:.0%} of the layer's variance). Unless {column} "
                f"goes with the diagnosis, consider prepare.remove=[{column}]."
            )
            yield Finding("batch", name, message, (column,))


def _duplicates(cohort: Cohort, pcas: Mapping[str, LayerComponents]) -> Iterator[Finding]:
    layers: dict[tuple[str, ...], list[str]] = {}
    for name, pca in pcas.items():
        for twins in twins_in(cohort.layers[name], pca) or ():
            layers.setdefault(tuple(sorted(twins)), []).append(name)
    for names in dict.fromkeys(map(tuple, layers.values())):
        pairs = [pair for pair, found in layers.items() if tuple(found) == names]
        message = (
            f"In {', '.join(names)}, these are nearly identical: "
            f"{examples((' and '.join(pair) for pair in pairs), 10)}. "
            "Discovery counts a pair once if most of its layers agree. `exclude` drops a sample."
        )
        patients = tuple(dict.fromkeys(patient for pair in pairs for patient in pair))
        yield Finding("duplicate", names[0] if len(names) == 1 else None, message, patients)


def _stray_text(cohort: Cohort) -> Iterator[Finding]:
    for column, everyone in cohort.stray_text.items():
        if len(cells := everyone[everyone.index.isin(cohort.clinical.index)]):
            places = examples((f"{cell!r} ({patient})" for patient, cell in cells.items()), 10)
            message = (
                f"{column} holds numbers, so text in {counted(len(cells), 'cell')} counts as "
                f"missing: {places}. Models that adjust for it leave these patients out. Write "
                "numbers there, or confirm it under `clinical:` in cohort.yaml with "
                f"`missing: {cells.unique().tolist()[:10]}`."
            )
            yield Finding("text", None, message, tuple(cells.index))


def _clinical_codes(cohort: Cohort) -> Iterator[Finding]:
    numbers = cohort.clinical.select_dtypes("number").astype(float)
    copies = [new for old, new in cohort.standardised.items() if old in numbers]
    for column, values in numbers.drop(columns=copies, errors="ignore").items():
        if codes := find_codes(values.to_numpy()):
            patients = values.index[values.isin(codes)]
            message = (
                f"{column} is {' or '.join(map(str, codes))} for {examples(patients, 10)}. That "
                "looks like a code for a missing value, but is analysed as a number. Empty those "
                f"cells, or write `missing: {codes}` under `clinical:` in cohort.yaml, which "
                "applies to every column."
            )
            yield Finding("code", None, message, tuple(patients))


def _scale(layer: Layer) -> Iterator[Finding]:
    if layer.scale_declared and (cause := unsuited(layer)):
        message = (
            f"{layer.name} is declared to be on the {layer.scale} scale and is analysed so, but "
            f"{cause}. The wrong scale can hide subtypes. Unless you mean it, remove `scale:` "
            "from cohort.yaml or correct it."
        )
        yield Finding("scale", layer.name, message)


def _layer_codes(layer: Layer) -> Iterator[Finding]:
    if codes := find_codes(layer.values.to_numpy()):
        coded = layer.values.isin(codes)
        features = coded.columns[coded.any()]
        message = (
            f"{layer.name} has {' or '.join(map(str, codes))} in "
            f"{counted(int(coded.sum().sum()), 'cell')}, of {examples(features, 8)}. That looks "
            "like a code for a missing value, but is analysed as a number, and can change the "
            "scale that is inferred. Empty those cells, or write NA."
        )
        yield Finding("code", layer.name, message, tuple(features))


def _dates(layer: Layer) -> Iterator[Finding]:
    features = layer.values.columns.tolist()
    dates = list(filter(_DATE.fullmatch, features))
    if sum(map(str.isdigit, features)) < min(40, len(features) / 4):
        dates += filter(_SERIAL_DATE.fullmatch, features)
    if dates:
        message = (
            f"In {layer.name}, {len(dates)} feature names are dates: {examples(dates, 8)}. A "
            "spreadsheet does this to genes such as SEPT9 and MARCH1. Restore them from the source."
        )
        yield Finding("dates", layer.name, message, tuple(dates))


def _sparse_patients(layer: Layer) -> Iterator[Finding]:
    missing = missing_by_patient(layer)
    if len(sparse := layer.patients[missing > max(0.5, float(np.median(missing)) + 0.2)]):
        message = (
            f"In {layer.name}, {len(sparse)} patients lack far more values than the others: "
            f"{examples(sparse, 10)}. They would be mostly imputed: consider excluding them."
        )
        yield Finding("missing", layer.name, message, tuple(sparse))
