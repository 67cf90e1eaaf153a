"""The one table writer: tab-separated text that a spreadsheet will not run."""

import re
from collections.abc import Callable
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from omicsnet.errors import InputError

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


def read_written(path: Path, is_text: Callable[[str], bool]) -> pd.DataFrame:
    """Read a table of patients as it was before `write_table`. `is_text` takes a column's name."""
    try:
        titles = pd.read_table(path, nrows=0).columns
        texts = dict.fromkeys([titles[0], *filter(is_text, titles)], str)
        table = pd.read_table(
            path, dtype=texts, keep_default_na=False, na_values="", float_precision="round_trip"
        )
    except ValueError:
        raise InputError(f"{path} is damaged. Copy the run again.") from None
    for name in table.select_dtypes(object):
        table[name] = table[name].map(_as_given, na_action="ignore")
    return table.set_index(titles[0]).rename(columns=_as_given)


def _as_given(text: str) -> str:
    return text.removeprefix("'") if _FORMULA.match(text) else text
