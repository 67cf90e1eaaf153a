"""GCT 1.2 and 1.3."""

from dataclasses import replace
from itertools import islice

import pandas as pd

from omicsnet.cohort.formats.matrix import Matrix
from omicsnet.cohort.formats.table import read_layout
from omicsnet.cohort.spec import LayerSpec
from omicsnet.cohort.tables.sheets import Layout, Sheet
from omicsnet.errors import InputError


def recognises(sheet: Sheet) -> bool:
    """Say whether a sheet opens with a GCT version."""
    return sheet.head[0].cells in (["#1.2"], ["#1.3"])


def read(sheet: Sheet, spec: LayerSpec) -> Matrix:
    """Read the values, and any rows that describe the samples."""
    version = sheet.head[0].cells[0]
    sizes = sheet.head[1].cells if len(sheet.head) > 3 else []
    if len(sizes) not in (2, 4) or not all(size.isdecimal() and len(size) < 9 for size in sizes):
        raise InputError(f"{sheet.name}, line 2: a GCT file gives its size here, then its data.")
    features, samples, row_notes, column_notes = [*map(int, sizes), 1, 0][:4]
    header, *described = islice(sheet.rows(sheet.head[1].line), 1 + column_notes)
    if not samples or len(header.cells) != 1 + row_notes + samples:
        raise _wrong_size(sheet, f"{samples} samples", len(header.cells) - 1 - row_notes)
    labels, values = range(1 + row_notes), range(1 + row_notes, len(header.cells))
    layout = Layout([header, *described][-1].line, header.cells, labels, values)
    matrix = read_layout(sheet, layout, f"GCT {version[1:]}", spec.decimal)
    if len(matrix.values) < features:
        raise _wrong_size(sheet, f"{features} features", len(matrix.values))
    traits = {row.cells[0]: [row.cell(column) for column in values] for row in described}
    return replace(
        matrix, traits=pd.DataFrame(traits, index=header.cells[values[0] :]) if traits else None
    )


def _wrong_size(sheet: Sheet, stated: str, found: int) -> InputError:
    return InputError(
        f"{sheet.name}: line 2 promises {stated}, but there are {found}. "
        "Copy the file again if it was cut short, or correct line 2."
    )
