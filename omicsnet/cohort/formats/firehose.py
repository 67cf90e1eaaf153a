"""Broad Firehose matrices: a row of samples, then a row that says what each column holds."""

from dataclasses import replace

from omicsnet.cohort.cells import is_number, key
from omicsnet.cohort.formats.matrix import Matrix
from omicsnet.cohort.formats.measures import choice_note, choose_measure
from omicsnet.cohort.formats.table import read_layout
from omicsnet.cohort.spec import LayerSpec
from omicsnet.cohort.tables.sheets import Layout, Sheet


def recognises(sheet: Sheet) -> bool:
    """Say whether a sheet has Firehose's two rows of titles."""
    first, *others = sheet.head
    return (
        key(first.cells[0]) in ("hybridization_ref", "sample_ref")
        and bool(others)
        and len(others[0].cells) == len(first.cells) > 1
        and not any(
            cell in ("", "NA", "value") or is_number(cell) for cell in others[0].cells[1:50]
        )
    )


def read(sheet: Sheet, spec: LayerSpec) -> Matrix:
    """Read one measure of each sample."""
    (_, samples), (line, titles) = sheet.head[:2]
    title, measure = choose_measure(sheet.name, titles[1:], spec.column)
    values = [position for position in range(1, len(titles)) if titles[position] == title]
    symbols = [titles.index("Gene_Symbol")] if "Gene_Symbol" in titles[1:] else []
    names = ["Gene_Symbol" if i in symbols else name for i, name in enumerate(samples)]
    matrix = read_layout(
        sheet, Layout(line, names, [0, *symbols], values), "Firehose", spec.decimal
    )
    note = choice_note(title, (other for other in titles[1:] if other != "Gene_Symbol"))
    return replace(
        matrix,
        kind=measure.kind,
        scale=measure.scale,
        measure=title,
        traits=None,
        notes=(*matrix.notes, note),
    )
