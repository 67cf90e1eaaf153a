"""The one table writer: tab-separated text that a spreadsheet will not run."""

import re
from pathlib import Path

import pandas as pd

# Spreadsheets run a cell that starts with one of these. Apostrophes that are already there
# get one more, so that removing one always gives back the original.
_FORMULA = re.compile(r"'*\s*[=+\-@]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def _as_text(cell: object) -> object:
    if isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell):
        return f"'{cell}"
    return cell


def write_table(table: pd.DataFrame, path: Path, *, index: bool = False) -> None:
    """Write `table`, with an apostrophe before any text that would be taken for a formula.

    Numbers keep every digit, and missing values are empty cells.
    """
    cells = table.reset_index() if index else table.copy(deep=False)
    for position, dtype in enumerate(cells.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            cells.isetitem(position, cells.iloc[:, position].astype(object).map(_as_text))
    header = [str(_as_text(str(name))) for name in cells.columns]
    cells.to_csv(path, sep="\t", index=False, header=header, lineterminator="\n")
