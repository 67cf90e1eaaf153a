"""Files of one sample: Salmon, kallisto, RSEM, STAR, HTSeq, and the GDC's other assays."""

import re
from dataclasses import replace

from omicsnet.cohort.cells import find_column, holds_numbers, key
from omicsnet.cohort.formats.matrix import Matrix
from omicsnet.cohort.formats.measures import (
    Measure,
    choice_note,
    choose_measure,
    find_measure,
    measure_of,
)
from omicsnet.cohort.formats.table import lacks_header, read_layout
from omicsnet.cohort.naming import SAMPLE_TITLE, names_identifiers
from omicsnet.cohort.spec import LayerSpec
from omicsnet.cohort.tables.sheets import Layout, Sheet

MAX_COLUMNS = 20
_DESCRIPTIONS = ("gene_name", "gene_symbol", "gene_type")
_PROBE = re.compile(r"(cg|ch\.|rs)\d")
# STAR writes no header. These are the GDC's titles for its columns.
_STAR = ["gene", "unstranded", "stranded_first", "stranded_second"]


def recognises(sheet: Sheet, column: str | None = None) -> bool:
    """Say whether a sheet holds one sample's measurements."""
    names = sheet.header.cells
    if _headerless(sheet):
        return True
    if len(names) > MAX_COLUMNS or SAMPLE_TITLE.fullmatch(key(names[0])):
        return False
    if (measure := find_measure(names, column)) is None:
        return False
    # A title as plain as `count` may head an annotation beside numbered samples.
    numbered = sum(bool(re.search(r"\d", name)) for name in names[1:])
    return measure_of(names[measure]).kind is not None or (measure > 0 and numbered < 2)


def _headerless(sheet: Sheet) -> bool:
    names = sheet.header.cells
    # A first probe without a value leaves no number to show that line 1 is data.
    pairs = len(names) == 2 and (
        lacks_header(sheet) or (bool(_PROBE.match(names[0])) and names[1] == "NA")
    )
    return pairs or _is_star(sheet)


def _is_star(sheet: Sheet) -> bool:
    names = sheet.header.cells
    return len(names) == len(_STAR) and key(names[0]) == "n_unmapped"


def read(sheet: Sheet, spec: LayerSpec) -> Matrix:
    """Read one measure of the sample, which the file's name identifies."""
    line, names = sheet.header
    if _is_star(sheet):
        line, names = line - 1, _STAR
    elif _headerless(sheet):
        measure = Measure("methylation", "beta") if _PROBE.match(names[0]) else Measure()
        layout = Layout(line - 1, ["", "value"], [0], [1])
        matrix = read_layout(sheet, layout, "one sample a file, without header", spec.decimal)
        return replace(matrix, kind=measure.kind, scale=measure.scale, named_by_file=True)
    first = next((c for c, name in enumerate(names) if names_identifiers(name)), 0)
    if names[0] and not holds_numbers([row.cell(0) for row in sheet.head if row.line > line]):
        first = 0
    title, measure = choose_measure(sheet.name, names[:first] + names[first + 1 :], spec.column)
    described = [find_column(names, [name]) for name in _DESCRIPTIONS]
    labels = [find_column(names, ["peptide_target"]) or first, *filter(None, described)]
    layout = Layout(line, names, list(dict.fromkeys(labels)), [names.index(title)])
    matrix = read_layout(sheet, layout, f"one sample a file, {title}", spec.decimal)
    others = (name for column, name in enumerate(names) if column not in labels)
    return replace(
        matrix,
        kind=measure.kind,
        scale=measure.scale,
        measure=title,
        named_by_file=True,
        traits=None,
        notes=(*matrix.notes, choice_note(title, others)),
    )


def signature(sheet: Sheet) -> str:
    """Return what files of one assay have in common: their header, or else their first feature."""
    names = sheet.header.cells
    return names[0].split(".")[0] if _headerless(sheet) else "\t".join(map(key, names))
