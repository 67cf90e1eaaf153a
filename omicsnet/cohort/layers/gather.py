"""The files of one layer, turned the same way round and joined by sample."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from omicsnet.cohort.cells import examples, key
from omicsnet.cohort.data import Doubt
from omicsnet.cohort.formats import gdc, single
from omicsnet.cohort.formats.matrix import Matrix
from omicsnet.cohort.formats.measures import several_measures
from omicsnet.cohort.identifiers import names_of_files
from omicsnet.cohort.inputs import Inputs
from omicsnet.cohort.layers.orientation import features_in_rows
from omicsnet.cohort.layers.scale_inference import value_range
from omicsnet.cohort.spec import LayerSpec
from omicsnet.cohort.tables.limits import check_layer_size, check_memory
from omicsnet.errors import InputError
from omicsnet.progress import progress_bar


def read_files(spec: LayerSpec, inputs: Inputs, listing: pd.DataFrame | None) -> list[Matrix]:
    """Read each file. A GDC sample sheet, `listing`, names the samples of one-sample files."""
    files = inputs.expand(spec.file)
    paths = [inputs.path(name) for name in files]
    named = {} if listing is None else gdc.samples_of_files(listing, paths)
    matrices: list[Matrix] = []
    with progress_bar(f"Reading {paths[0].name}", len(files)) as advance:
        for name, path in zip(files, paths, strict=True):
            matrix = inputs.matrix(name, spec)
            _require_settings_used(matrix, spec)
            if path in named and matrix.values.shape[1] <= 1:
                matrix = _renamed(matrix, named[path])
            elif listing is not None and matrix.values.shape[1] == 1:
                cause = (
                    f"The sample sheet does not list {path.name}. Use the sheet of this download."
                )
                matrix = replace(matrix, doubts=(*matrix.doubts, Doubt("samples", cause)))
            if matrices and matrix.values.index.equals(matrices[0].values.index):
                # A thousand files would otherwise keep a thousand copies of the feature names.
                values = matrix.values.set_axis(matrices[0].values.index, copy=False)
                matrix = replace(matrix, values=values, genes=None, biotypes=None)
            matrices.append(matrix)
            check_memory(matrix.source, matrices[0].values.size * len(files))
            advance(1)
    return _named_by_files(matrices, paths, named)


def _require_settings_used(matrix: Matrix, spec: LayerSpec) -> None:
    upright = None if spec.orientation is None else spec.orientation == "features_in_rows"
    unused = {
        "column": (spec.column and not matrix.measure, "it has one column for each sample"),
        "where": (spec.where and not matrix.filtered, "it is not a long table"),
        "orientation": (
            {upright, matrix.features_in_rows} == {True, False},
            f"its format ({matrix.format}) lies the other way round",
        ),
    }
    for setting, (idle, cause) in unused.items():
        if idle:
            raise InputError(
                f"`{setting}:` in cohort.yaml does not apply to {matrix.source}, because {cause}. "
                "Remove it."
            )


def _named_by_files(
    matrices: list[Matrix], paths: Sequence[Path], named: Collection[Path]
) -> list[Matrix]:
    """Name the samples of one-sample files. Titles that every file repeats are not samples."""
    first = matrices[0].values
    alike = len(matrices) > 1 and all(
        m.values.columns.equals(first.columns) and m.values.index[:1].equals(first.index[:1])
        for m in matrices
    )
    alike &= not named and len(first) > 0 and not matrices[0].absent_is_zero
    if alike and 1 < first.shape[1] < single.MAX_COLUMNS:
        raise several_measures(f"Each file like {matrices[0].source}", first.columns)
    chosen = [
        number
        for number, (matrix, path) in enumerate(zip(matrices, paths, strict=True))
        if path not in named and (matrix.named_by_file or (alike and first.shape[1] == 1))
    ]
    if not chosen:
        return matrices
    # A title that was shortened came from a path, so it names the sample too.
    titles = [matrices[n].values.columns[0] if matrices[n].written else "" for n in chosen]
    names = names_of_files([paths[number].absolute() for number in chosen], titles)
    for number, name, title in zip(chosen, names, titles, strict=True):
        matrices[number] = replace(_renamed(matrices[number], name), written=(title,))
    return matrices


def split_views(
    name: str, spec: LayerSpec, matrices: list[Matrix]
) -> dict[str, tuple[LayerSpec, list[Matrix]]]:
    """Return a layer for each assay of a long table; or else the one layer."""
    first = matrices[0]
    if not any(matrix.views for matrix in matrices):
        return {name: (spec, matrices)}
    views = list(dict.fromkeys(view for matrix in matrices for view in matrix.views))
    shared = LayerSpec(
        spec.file,
        orientation=spec.orientation,
        column=spec.column,
        where=spec.where,
        sheet=spec.sheet,
        decimal=spec.decimal,
    )
    if not all(m.views for m in matrices) or (spec != shared and name not in map(key, views)):
        first = next(matrix for matrix in matrices if matrix.views)
        raise InputError(
            f"{first.source} holds several assays in its column {first.view_column!r}: "
            f"{examples(views, 10)}. Say which is the layer {name}, with "
            f"`where: {{{first.view_column}: {views[0]}}}` under it in cohort.yaml."
        )
    return {
        key(view): (
            replace(
                spec if key(view) == name else shared, where=spec.where | {first.view_column: view}
            ),
            [matrix.views[view] for matrix in matrices if view in matrix.views],
        )
        for view in views
    }


def _renamed(matrix: Matrix, sample: str) -> Matrix:
    values = (
        matrix.values.set_axis([sample], axis=1)
        if matrix.values.shape[1]
        else pd.DataFrame(columns=[sample])
    )
    segments = None if matrix.segments is None else matrix.segments.assign(sample=sample)
    return replace(matrix, values=values, segments=segments)


def turn(
    matrix: Matrix, spec: LayerSpec, patients: Collection[str], features: Collection[str]
) -> Matrix:
    """Put the features in rows."""
    if spec.orientation and matrix.features_in_rows is None:
        upright: bool | None = spec.orientation == "features_in_rows"
    else:
        upright = features_in_rows(matrix, patients, features)
    values = matrix.values
    if upright is None and not matrix.doubts:
        cause = (
            f"{matrix.source} may have its samples in rows ({examples(values.index, 3)}) or in "
            f"columns ({examples(values.columns, 3)})."
        )
        line = "orientation: features_in_rows  # or samples_in_rows"
        matrix = replace(matrix, doubts=(Doubt("orientation", cause, line),))
    if upright is False and matrix.measure is not None and not matrix.filtered:
        cause = f"{matrix.source} seems to have its samples in rows, but its titles name measures."
        line = "orientation: samples_in_rows  # or features_in_rows"
        matrix = replace(matrix, doubts=(Doubt("orientation", cause, line),))
    if upright is False:
        notes = (*matrix.notes, "Samples are in rows.")
        matrix = replace(
            matrix, values=values.T, genes=None, biotypes=None, written=(), notes=notes
        )
    elif matrix.features_in_rows is None:
        # The annotations of a plain table describe its rows, which are features here.
        matrix = replace(matrix, traits=None)
    rows, columns = matrix.values.shape
    check_layer_size(matrix.source, patients=columns, features=rows)
    return matrix


def join(matrices: Sequence[Matrix]) -> Matrix:
    """Join matrices that have their features in rows."""
    first = matrices[0]
    if len(matrices) == 1:
        return first
    for other in matrices:
        if other.scale != first.scale or (other.segments is None) != (first.segments is None):
            raise InputError(
                f"{first.source} and {other.source} differ in format. Make two layers."
            )
    if first.scale is None and first.segments is None:
        _require_one_scale(matrices)
    seen: set[str] = set()
    frames, segments, repeats = [], [], []
    for matrix in matrices:
        values, known = matrix.values, matrix.values.columns.isin(seen)
        split = known.any() and len(values) and not values.index.isin(first.values.index).any()
        if split and not first.absent_is_zero:
            raise InputError(
                f"{matrix.source} has other features than {first.source}, for samples that "
                "were already read. Put the features in one table, or make two layers."
            )
        repeats += values.columns[known].tolist()
        seen.update(values.columns)
        frames.append(values if first.absent_is_zero else values.loc[:, ~known])
        if matrix.segments is not None:
            segments.append(matrix.segments[matrix.segments["sample"].isin(values.columns[~known])])
    if not all(frame.index.equals(first.values.index) for frame in frames):
        frames = [frame[~frame.index.duplicated()] for frame in frames]
    joined = pd.concat(frames, axis=1).astype("float32")
    notes = [f"Joined {len(matrices)} files by sample."]
    said = Counter(note for matrix in matrices for note in matrix.notes)
    # Of many files, keep what holds for several, and whatever went unused.
    notes += [
        note
        for note, files in said.items()
        if len(matrices) < 5 or 2 * files > len(matrices) or note.startswith("Not ")
    ]
    if repeats and first.absent_is_zero:
        # A sample's substitutions and indels often come in separate lists.
        joined = joined.T.groupby(level=0, sort=False).max().T
        notes.append(f"Pooled the mutations of samples in several files: {examples(repeats)}.")
    elif repeats:
        notes.append(
            f"Kept the first of {len(repeats)} samples in several files: {examples(repeats)}."
        )
    traits = [matrix.traits for matrix in matrices if matrix.traits is not None]
    described = pd.concat(traits) if traits else None
    return replace(
        first,
        values=joined.fillna(0) if first.absent_is_zero else joined,
        source=f"{first.source} and {len(matrices) - 1} more",
        traits=None if described is None else described[~described.index.duplicated()],
        segments=pd.concat(segments, ignore_index=True) if segments else None,
        notes=tuple(notes),
        doubts=tuple({d.topic: d for matrix in matrices for d in matrix.doubts}.values()),
    )


def _require_one_scale(matrices: Sequence[Matrix]) -> None:
    tops = {matrix.source: value_range(matrix.values.to_numpy())[1] for matrix in matrices}
    low, high = min(tops, key=tops.__getitem__), max(tops, key=tops.__getitem__)
    if tops[low] <= 25 and tops[high] > 1000 and matrices[0].kind != "cnv":
        raise InputError(
            f"{low} reaches {tops[low]:g} but {high} reaches {tops[high]:g}, so only one seems to "
            "be logged. Put the files of a layer on one scale."
        )
