"""From the matrices in files to a Layer: one sample per patient, known features, kind and scale."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from omicsnet.cohort.cells import examples
from omicsnet.cohort.codes import blank_layer_codes
from omicsnet.cohort.cytobands import band_means
from omicsnet.cohort.data import Doubt, Expected, Genome, Kind, Layer
from omicsnet.cohort.formats import geo
from omicsnet.cohort.formats.annotations import BIOTYPES, gene_lists
from omicsnet.cohort.formats.matrix import Log, Matrix
from omicsnet.cohort.identifiers import Origins, choose_samples, repeats, respell
from omicsnet.cohort.inputs import Inputs
from omicsnet.cohort.layers import features
from omicsnet.cohort.layers.scale_inference import settle_scale
from omicsnet.cohort.layers.zeros import blank_false_zeros, settle_zeros
from omicsnet.cohort.naming import KINDS, kind_of_features, kind_of_name
from omicsnet.cohort.references import References
from omicsnet.cohort.scales import Scale
from omicsnet.cohort.spec import LayerSpec
from omicsnet.errors import InputError


@dataclass(frozen=True, eq=False)
class Context:
    """What building one layer needs to know of the whole cohort."""

    inputs: Inputs
    references: References
    origins: Origins
    expected: Mapping[str, Expected]
    # Patients as other tables spell them.
    patients: Collection[str]


@dataclass(frozen=True, eq=False)
class Reading:
    """A layer, and how it was read."""

    layer: Layer
    spec: LayerSpec
    format: str
    # As the file has them, before anything is dropped or merged.
    features: int
    samples: int
    doubts: tuple[Doubt, ...]
    segments: pd.DataFrame | None = None
    genome: Genome | None = None
    # True where the values were changed to reach their scale, as percentages are.
    converted: bool = False


def build_layer(name: str, spec: LayerSpec, matrix: Matrix, context: Context) -> Reading:
    """Finish a matrix that has its features in rows."""
    known_kind = _kind(name, spec, matrix, context)
    kind = known_kind or "mrna"
    rows = len(matrix.values if matrix.segments is None else matrix.segments)
    matrix = settle_zeros(matrix, kind, spec, context.inputs, context.origins)
    log = Log(list(matrix.notes), list(matrix.doubts))
    values, segments = _one_sample_each(matrix, context, log)
    values = blank_layer_codes(values, log.notes)
    values = blank_false_zeros(values, kind, log.notes)
    genome = context.inputs.spec.genome or matrix.genome
    if segments is not None:
        values = band_means(segments, genome or "hg19").T
        assumed = "" if genome else " (assumed: `genome: hg38` in cohort.yaml changes it)"
        log.notes.append(
            f"Averaged the segments over the cytobands of {genome or 'hg19'}{assumed}."
        )
    if known_kind is None:
        cause = f"Nothing says what kind of layer {matrix.source} is."
        log.doubts.append(Doubt("kind", cause, f"kind: mrna  # or {', '.join(KINDS[1:])}"))
    # Several layers may be generic, so each keeps its own name.
    title = kind if known_kind and kind != "generic" and name in context.inputs.unnamed else name
    expected = context.expected.get(title)
    given = values
    values, scale = settle_scale(
        given, kind, spec.scale, matrix, expected.scale if expected else None, log
    )
    converted = values is not given
    values, genes = _named(values, kind, scale, spec, matrix, context, expected, log)
    if expected and kind != "rppa":
        renamed = features.translate(values.index, genes, expected.features, context.references)
        if renamed:
            log.notes.append(f"Matched {len(renamed)} features to the model's through their genes.")
            values, genes = features.merge_repeats(values.rename(index=renamed), scale)[0], None
    layer = Layer(
        title,
        kind,
        values.T.rename_axis(index="sample", columns=None, copy=False),
        scale,
        scale_declared=spec.scale is not None and context.inputs.spec_file is not None,
        feature_map=genes,
        source=matrix.source,
        notes=tuple(dict.fromkeys(log.notes)),
        absent_is_zero=matrix.absent_is_zero,
    )
    doubts = tuple(replace(doubt, section=("layers", name)) for doubt in log.doubts)
    return Reading(
        layer,
        spec,
        matrix.format,
        rows,
        matrix.values.shape[1],
        doubts,
        segments,
        genome,
        converted,
    )


def _one_sample_each(
    matrix: Matrix, context: Context, log: Log
) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    values, segments = matrix.values, matrix.segments
    log.doubts += repeats(matrix.source, values.columns.tolist())
    chosen, notes = choose_samples(values.columns.tolist(), context.origins)
    if not chosen:
        cause = (
            f"{matrix.source} holds only normal samples: {examples(values.columns)}. Use tumours."
        )
        log.doubts.append(Doubt("samples", cause))
        chosen, notes = choose_samples(values.columns.tolist(), normals=True)
    log.notes += notes
    if spelling := respell(chosen, context.patients):
        first = min(spelling.items())
        log.notes.append(
            f"Matched {len(spelling)} names by case or punctuation, as {first[0]} to {first[1]}."
        )
    if segments is None and len(values):
        empty = np.isnan(np.fmax.reduce(values.to_numpy(), axis=0))
        if blank := [patient for patient, column in chosen.items() if empty[column]]:
            log.notes.append(
                f"Patients left out for having no values: {examples(blank)} ({len(blank)} in all)."
            )
        chosen = {patient: column for patient, column in chosen.items() if not empty[column]}
    patients = [spelling.get(patient, patient) for patient in chosen]
    if len(chosen) < values.shape[1]:
        values = values.iloc[:, list(chosen.values())]
    if segments is not None:
        owners = segments["sample"].map(dict(zip(values.columns, patients, strict=True)))
        segments = segments.assign(sample=owners).dropna(subset="sample").reset_index(drop=True)
    return values.set_axis(pd.Index(patients, dtype=object), axis=1, copy=False), segments


def _kind(name: str, spec: LayerSpec, matrix: Matrix, context: Context) -> Kind | None:
    """Take the first sign of the layer's kind, from the surest to the weakest."""
    if name in context.expected and not spec.kind:
        return context.expected[name].kind
    by_features = kind_of_features(matrix.values.index.tolist())
    kind = (
        spec.kind
        or next((kind for kind in KINDS if kind == name), None)
        or (matrix.kind if matrix.format != geo.FORMAT else None)
        or (by_features if by_features != "mrna" else None)
        or kind_of_name(name)
        or kind_of_name(matrix.source.rpartition("/")[2])
        or matrix.kind
        or by_features
        or kind_of_name(matrix.measure or "")
    )
    if kind:
        return kind
    shared, models = matrix.values.index.isin, context.expected.values()
    fitting = [e.kind for e in models if shared(e.features).sum() > len(e.features) / 2]
    return fitting[0] if len(fitting) == 1 else None


def _named(
    values: pd.DataFrame,
    kind: Kind,
    scale: Scale,
    spec: LayerSpec,
    matrix: Matrix,
    context: Context,
    expected: Expected | None,
    log: Log,
) -> tuple[pd.DataFrame, pd.Series | None]:
    """Return the values under plain, distinct feature names, and the genes of the features."""
    written, references = values.index, context.references
    names, genes = features.plain_names(written.tolist(), kind)
    if expected:
        names = features.as_model_spells(written.tolist(), names, expected.features)
    plain = pd.Series(names, written, dtype=object)

    def under_plain_names(annotation: pd.Series) -> pd.Series:
        renamed = annotation.index.map(plain[~written.duplicated()])
        return annotation.set_axis(renamed)[renamed.notna()]

    values, notes = features.merge_repeats(
        values.set_axis(pd.Index(names, dtype=object), copy=False), scale
    )
    log.notes += notes
    if spec.feature_map:
        path = context.inputs.path(spec.feature_map)
        genes = features.read_feature_map(path, values.index, kind, log.notes)
    elif genes is None and matrix.genes is not None:
        genes = gene_lists(under_plain_names(matrix.genes))
    elif genes is None and kind not in ("rppa", "methylation", "mirna"):
        genes = features.reference_genes(values.index, references)
    if spec.genes:
        wanted = references.coding_genes if spec.genes == "coding" else references.lncrna_genes
        if matrix.biotypes is not None:
            types = under_plain_names(matrix.biotypes)
            wanted = frozenset(types.index[types.str.fullmatch(BIOTYPES[spec.genes])])
        if wanted is None or not (kept := values.index.isin(wanted)).any():
            raise InputError(
                f"No feature of {matrix.source} is known to be {spec.genes}, which `genes:` in "
                "cohort.yaml asks for. Give a gene table with reference=DIR."
            )
        log.notes.append(f"Kept {kept.sum()} {spec.genes} genes of {len(values)}.")
        values = values[kept]
    if spec.identifiers:
        values, genes = features.to_symbols(values, genes, scale, matrix.source), None
        log.notes.append(f"Renamed the features to {len(values)} gene symbols.")
    return values, None if genes is None or genes.empty else genes[genes.index.isin(values.index)]
