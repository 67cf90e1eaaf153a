"""The one table writer: tab-separated text that a spreadsheet will not run."""

import re
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

# Spreadsheets run a cell that starts with one of these. Apostrophes that are already there
# get one more, so that removing one always gives back the original.
_FORMULA = re.compile(r"'*\s*[=+\-@]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
# Some spreadsheets also split at commas and semicolons, which could start a formula.
_NEEDS_QUOTES = re.compile(r'["\t\r\n]|[,;]\s*[=+\-@]')


def _as_text(cell: object) -> str:
    text = str(cell)
    if _FORMULA.match(text) and not _NUMBER.fullmatch(text):
        text = f"'{text}"
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _cells(column: pd.Series) -> pa.Array:
    # Arrow prints numbers ten times as fast as pandas does, but would quote every name.
    if column.dtype.kind in "iuf":
        return pa.array(column).cast(pa.string())
    codes, distinct = pd.factorize(column)
    texts = pa.array([_as_text(cell) for cell in distinct], pa.string())
    return texts.take(pa.array(codes, mask=codes < 0))


def write_table(table: pd.DataFrame, path: Path, *, index: bool = False) -> None:
    """Write `table`, with an apostrophe before any text that would be taken for a formula.

    Numbers keep every digit, and missing values are empty cells.
    """
    table = table.reset_index() if index else table
    columns = [_cells(column) for _, column in table.items()] or [pa.array([], pa.string())]
    rows = pc.binary_join_element_wise(*columns, "\t", null_handling="replace").to_pylist()
    lines = ["\t".join(map(_as_text, table.columns)), *rows, ""]
    path.write_text("\n".join(lines), encoding="utf-8", newline="")
