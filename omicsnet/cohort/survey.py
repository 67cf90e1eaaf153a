"""Read all that can be read of a cohort, and keep what is in doubt beside it."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from omicsnet.cohort.cells import examples
from omicsnet.cohort.clinical.join import build_clinical
from omicsnet.cohort.clinical.rows import patient_rows, read_origins, read_patient_rows
from omicsnet.cohort.clinical.selection import choose_patients
from omicsnet.cohort.data import Cohort, Doubt, Expected
from omicsnet.cohort.formats import gdc
from omicsnet.cohort.formats.matrix import Matrix
from omicsnet.cohort.identifiers import BARCODE, Origins, loose, no_overlap, origin
from omicsnet.cohort.inputs import Inputs
from omicsnet.cohort.layers import gather
from omicsnet.cohort.layers.build import Context, Reading, build_layer
from omicsnet.cohort.layers.orientation import features_in_rows
from omicsnet.cohort.layers.samples import patients_only
from omicsnet.cohort.locate import find_inputs
from omicsnet.cohort.naming import kind_of_name
from omicsnet.cohort.references import References
from omicsnet.cohort.spec import ClinicalSpec, CohortSpec, LayerSpec
from omicsnet.cohort.tables.files import checksum
from omicsnet.cohort.tables.limits import MAX_PATIENTS
from omicsnet.cohort.unread import unread_files, unread_notes
from omicsnet.errors import InputError

# The name that segments are read under. No layer of the user's can have it.
_SEGMENTS = "(segments)"


@dataclass(frozen=True, eq=False)
class Survey:
    """A cohort, with how it was read and what is still in doubt."""

    cohort: Cohort
    inputs: Inputs
    readings: dict[str, Reading]
    # Any of these stops an analysis.
    doubts: tuple[Doubt, ...]
    origins: Origins
    # Why each file in the folder that was not read was passed over.
    unread: dict[str, str] = field(default_factory=dict)


def survey_cohort(
    source: Any,
    references: References,
    layers: Sequence[str] | None = None,
    expected: Mapping[str, Expected] | None = None,
) -> Survey:
    """Read a cohort, and return any doubts instead of raising them."""
    inputs = find_inputs(source)
    specs = _wanted(inputs, layers)
    with ThreadPoolExecutor(1) as pool:
        try:
            sums = {
                name: pool.submit(checksum, path)
                for name, path in inputs.files(specs.values()).items()
            }
            survey = _read(inputs, specs, references, expected or {})
            checksums = {name: result.result() for name, result in sums.items()}
        finally:
            pool.shutdown(cancel_futures=True)
    cohort = replace(survey.cohort, checksums=checksums).select(layers)
    doubts = survey.doubts + (() if expected else _strangers(cohort))
    return replace(survey, cohort=choose_patients(cohort, inputs, survey.origins), doubts=doubts)


def survey_of(cohort: Cohort) -> Survey:
    """Present a cohort that is already read as tables in memory."""
    readings = {
        name: Reading(
            layer, LayerSpec([name]), "in memory", layer.values.shape[1], len(layer.patients), ()
        )
        for name, layer in cohort.layers.items()
    }
    inputs = Inputs(
        CohortSpec(), Path(), cohort.name, {**cohort.layers, "clinical": cohort.clinical}
    )
    return Survey(cohort, inputs, readings, _strangers(cohort), {})


def _wanted(inputs: Inputs, layers: Sequence[str] | None) -> dict[str, LayerSpec]:
    specs = dict(inputs.spec.layers)
    if layers and set(layers) <= set(specs):
        specs = {name: spec for name, spec in specs.items() if name in layers}
    if inputs.spec.segments and (not layers or "cnv" in layers):
        specs[_SEGMENTS] = LayerSpec(inputs.spec.segments, "cnv")
    return specs


def _read(
    inputs: Inputs,
    specs: Mapping[str, LayerSpec],
    references: References,
    expected: Mapping[str, Expected],
) -> Survey:
    notes, clinical_spec = list(inputs.notes), inputs.spec.clinical or ClinicalSpec()
    unread = unread_files(inputs)
    notes += unread_notes(unread, notes)
    listing, origins = None, {}
    if inputs.spec.samples:
        sheet = inputs.sheet(inputs.spec.samples)
        origins = read_origins(sheet)
        listing = gdc.read_sample_sheet(sheet) if gdc.is_sample_sheet(sheet) else None
        notes += [] if listing is None else [gdc.describe_sample_sheet(listing)]
    specs, files = _read_layers(specs, inputs, listing)
    candidates = [origin(name, origins).patient for name in _possible_samples(files)]
    tables = [
        read_patient_rows(
            inputs.sheet(name, clinical_spec.sheet), clinical_spec, candidates, origins, notes
        )
        for name in inputs.expand(clinical_spec.file)
    ]
    patients = [patient for table in tables for patient in table.text.index]
    listed = [*patients, *origins]
    sure = [*listed, *_possible_samples(files, sure=True)]
    readings: dict[str, Reading] = {}
    doubts = list(inputs.doubts)
    for name, spec in specs.items():
        models = [expected[name]] if name in expected else expected.values()
        features = [feature for model in models for feature in model.features]
        others = _possible_samples({n: m for n, m in files.items() if n != name})
        turned = [gather.turn(m, spec, sure or others, features) for m in files[name]]
        known = {loose(patient) for patient in (*listed, *others)}
        matrix = gather.join([patients_only(matrix, known) for matrix in turned])
        reading = build_layer(
            name, spec, matrix, Context(inputs, references, origins, expected, patients)
        )
        patients += reading.layer.patients.tolist()
        if matrix.traits is not None and not clinical_spec.file:
            traits = matrix.traits[matrix.traits.index.isin(matrix.values.columns)]
            tables.append(patient_rows(matrix.source, traits, clinical_spec, origins, []))
        elif matrix.traits is not None and matrix.format != "table":
            notes.append(
                f"Not used, as there is a clinical table: what {Path(matrix.source).name} says "
                f"of its samples ({examples(matrix.traits.columns, 40)})."
            )
        title = reading.layer.name
        if title != name and (title in readings or title in specs):
            cause = f"{matrix.source} is a second {title} table, so it may repeat the first."
            doubts.append(
                Doubt("layers", cause, "file: FILE  # for each layer to use", ("layers", title))
            )
            reading = replace(reading, layer=replace(reading.layer, name=name))
        readings[reading.layer.name] = reading
        doubts += reading.doubts
    notes += _idle_samples_table(inputs, origins, files)
    segmented = _adopt_segments(readings)
    if not readings and not tables and not origins:
        raise InputError(
            f"{inputs.root} holds no tables. A cohort is a folder of files named after their "
            f"layers, such as mrna.tsv, or a cohort.yaml. {' '.join(notes)}".strip()
        )
    clinical = build_clinical(tables, clinical_spec)
    cohort = Cohort(
        {name: reading.layer for name, reading in readings.items()},
        clinical.table,
        clinical.roles,
        segments=segmented.segments if segmented else None,
        genome=(segmented and segmented.genome) or inputs.spec.genome or "hg19",
        name=inputs.name,
        simulated=inputs.spec.simulated,
        notes=(*notes, *clinical.notes),
        standardised=clinical.standardised,
        stray_text=clinical.stray_text,
    )
    return Survey(cohort, inputs, readings, (*doubts, *clinical.doubts), origins, unread)


def _read_layers(
    specs: Mapping[str, LayerSpec], inputs: Inputs, listing: pd.DataFrame | None
) -> tuple[dict[str, LayerSpec], dict[str, list[Matrix]]]:
    """Read each layer's files. A long table may turn out to hold further layers."""
    layers: dict[str, tuple[LayerSpec, list[Matrix]]] = {}
    for name, spec in specs.items():
        views = gather.split_views(name, spec, _read_files(name, spec, inputs, listing))
        for view, layer in views.items():
            taken = view != name and (view in specs or view in layers)
            if not taken:
                layers[view] = layer
            elif view not in specs or specs[view].file != spec.file:
                layers[f"{name}_{view}"] = layer
    return {n: layer[0] for n, layer in layers.items()}, {n: v[1] for n, v in layers.items()}


def _read_files(
    name: str, spec: LayerSpec, inputs: Inputs, listing: pd.DataFrame | None
) -> list[Matrix]:
    try:
        return gather.read_files(spec, inputs, listing)
    except InputError as error:
        if name not in inputs.unnamed or kind_of_name(name) or inputs.memory:
            raise
        raise InputError(
            f"{error} It was read as a layer; if it is the clinical table, write "
            f"`clinical: {spec.file[0]}` in a cohort.yaml beside it."
        ) from error


def _idle_samples_table(
    inputs: Inputs, origins: Origins, files: Mapping[str, list[Matrix]]
) -> list[str]:
    if not origins or not files or any(map(BARCODE.match, origins)):
        return []
    if not origins.keys().isdisjoint(_possible_samples(files)):
        return []
    return [f"Not used: {inputs.spec.samples}, as no layer has its samples ({examples(origins)})."]


def _adopt_segments(readings: dict[str, Reading]) -> Reading | None:
    """Return the reading that has segments. They become the `cnv` layer where there is no other."""
    segmented = next(
        (reading for reading in readings.values() if reading.segments is not None), None
    )
    if _SEGMENTS in readings:
        bands = readings.pop(_SEGMENTS)
        if all(reading.layer.kind != "cnv" for reading in readings.values()):
            readings["cnv"] = replace(bands, layer=replace(bands.layer, name="cnv"))
    return segmented


def _possible_samples(files: Mapping[str, list[Matrix]], *, sure: bool = False) -> list[str]:
    """Return the names on each matrix's axis of samples or, unless `sure`, on either axis."""
    names: list[str] = []
    for matrix in (matrix for matrices in files.values() for matrix in matrices):
        upright, axes = features_in_rows(matrix), matrix.values.axes
        candidates = ([] if sure else axes) if upright is None else [axes[int(upright)]]
        names += [name for axis in candidates if len(axis) <= MAX_PATIENTS for name in axis]
    return list(dict.fromkeys(names))


def _strangers(cohort: Cohort) -> tuple[Doubt, ...]:
    """Find tables that share no patient with the others."""
    presence, doubts = cohort.presence, []
    shared = presence[presence.sum(axis=1) > 1].any()
    # Every stranger is set against one layer: the first that shares patients, or else the first.
    anchor = next((name for name in cohort.layers if shared[name]), next(iter(cohort.layers), ""))
    for name, layer in cohort.layers.items():
        if name != anchor and not shared[name]:
            other = cohort.layers[anchor]
            doubts.append(no_overlap(layer.source, layer.patients, other.source, other.patients))
    if (
        cohort.layers
        and len(cohort.clinical)
        and not cohort.clinical.index.isin(cohort.patients).any()
    ):
        layers = examples(cohort.layers, 8)
        doubts.append(
            no_overlap("The clinical table", cohort.clinical.index, layers, cohort.patients)
        )
    return tuple(Doubt("overlap", cause) for cause in doubts)
