"""The one reader for the tables that users supply."""

import csv
import io
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from omicsnet.cohort.cells import (
    MISSING,
    Decimal,
    NotANumberError,
    as_text,
    decimal_mark,
    examples,
    find_column,
    key,
    tidy,
    to_numbers,
)
from omicsnet.cohort.naming import is_r_data, names_identifiers
from omicsnet.cohort.paths import user_path
from omicsnet.cohort.tables.delimited import TextSheet
from omicsnet.cohort.tables.files import magic
from omicsnet.cohort.tables.frames import FrameSheet, open_r_data
from omicsnet.cohort.tables.limits import check_table_size
from omicsnet.cohort.tables.sheets import Sheet
from omicsnet.errors import InputError
from omicsnet.wording import listed

_XLS, _ZIP, _PARQUET = b"\xd0\xcf\x11\xe0", b"PK\x03\x04", b"PAR1"


def open_sheet(
    source: str | Path | pd.DataFrame, *, name: str = "", tab: str | None = None
) -> Sheet:
    """Open text, gzip, Excel, Parquet, R data or a DataFrame. `tab` picks among a file's tables."""
    if isinstance(source, pd.DataFrame):
        return FrameSheet(source, name)
    path = user_path(source)
    start = magic(path)[:4]
    if is_r_data(path):
        return open_r_data(path, tab)
    if start == _XLS or (start == _ZIP and path.suffix.lower() != ".zip"):
        return _open_workbook(path, tab)
    return _open_parquet(path) if start == _PARQUET else TextSheet(path)


def _open_parquet(path: Path) -> Sheet:
    import pyarrow.parquet as parquet

    try:
        file = parquet.ParquetFile(path)
        check_table_size(str(path), file.metadata.num_rows, file.metadata.num_columns - 1)
        frame = file.read().to_pandas()
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{path} is a damaged Parquet file ({error}). Copy it again.") from error
    return FrameSheet(frame, str(path))


def _open_workbook(path: Path, tab: str | None) -> Sheet:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
            tabs = {
                name: book.get_sheet_by_name(name, load_merged_cells=False)
                for name in book.sheet_names
            }
    except (CalamineError, OSError) as error:
        raise InputError(f"{path} is not a sound Excel file ({error}). Save it again.") from error
    if tab is not None and tab not in tabs:
        raise InputError(f"{path} has no sheet {tab!r}. Choose from: {', '.join(tabs)}.")
    if not tabs:
        raise InputError(f"{path} has no sheets. Save it again.")
    sizes = {name: sheet.height * sheet.width for name, sheet in tabs.items()}
    # A cover sheet or notes are small beside the data.
    chosen = tab or next(name for name in tabs if sizes[name] >= max(sizes.values()) / 4)
    text = io.StringIO()
    # Empty rows above the table stay, so that messages give the row numbers that Excel shows.
    margin = (tabs[chosen].start or (0, 0))[1]
    rows = (row[margin:] for row in tabs[chosen].to_python(skip_empty_area=False))
    csv.writer(text, "excel-tab", lineterminator="\n").writerows(map(as_text, row) for row in rows)
    sheet = TextSheet(path, text.getvalue(), "\t")
    sheet.chosen = chosen
    if tab is None and (others := [name for name in tabs if sizes[name] and name != chosen]):
        sheet.notes = (
            f"Not read: the sheets of {path.name} other than {chosen!r} ({examples(others, 30)}). "
            "`sheet:` in cohort.yaml names another.",
        )
    return sheet


def read_cells(
    sheet: Sheet, after: int, names: Sequence[str], columns: Sequence[int] | None = None
) -> pd.DataFrame:
    """Return tidy text below line `after`, NaN where missing, indexed by line number."""
    raw = sheet.text(after, len(names), columns)
    cells, filled = {}, np.zeros(len(raw), bool)
    for column in raw:
        codes, distinct = pd.factorize(raw[column].to_numpy())
        tidied = np.array(tidy(distinct.tolist()), dtype=object)
        missing = pd.Index(tidied, dtype=object).isin((*MISSING, "```"))
        tidied[missing] = np.nan
        cells[column] = tidied[codes]
        filled |= ~missing[codes]
    table = pd.DataFrame(cells, index=raw.index, dtype=object)[filled]
    return table.set_axis([names[column] for column in raw], axis=1)


def read_columns(sheet: Sheet, **wanted: Sequence[str]) -> pd.DataFrame:
    """Return the columns that go by any of the wanted names, under their keywords."""
    names = sheet.header.cells
    found = {title: find_column(names, keys) for title, keys in wanted.items()}
    present = {title: column for title, column in found.items() if column is not None}
    if not present:
        return pd.DataFrame(columns=list(wanted), dtype=object)
    table = read_cells(sheet, sheet.header.line, names, list(present.values()))
    return table.set_axis(list(present), axis=1).reindex(columns=list(wanted)).astype(object)


def columns_note(sheet: Sheet, wanted: Mapping[str, Sequence[str]]) -> str:
    """Say which columns `read_columns` takes, of a format that has many."""
    names = sheet.header.cells
    found = (find_column(names, keys) for keys in wanted.values())
    used = [names[column] for column in found if column is not None]
    others = [name for name in names if name and name not in used]
    rest = f" Columns not used: {examples(others, 12)}." if others else ""
    return f"Read the columns {listed(used)}.{rest}"


def read_table(path: str | Path) -> pd.DataFrame:
    """Return the cells as tidy text, NaN where missing, indexed by line number."""
    sheet = open_sheet(path)
    return read_cells(sheet, *sheet.header)


def read_rows(sheet: Sheet) -> pd.DataFrame:
    """Return the same in numbered columns, with the first row, which may not be a header."""
    line, first = sheet.header
    width = max(len(row.cells) for row in (sheet.header, *sheet.head))
    table = read_cells(sheet, line, [""] * width).set_axis(range(width), axis=1)
    top = [cell or np.nan for cell in (*first, *[""] * (width - len(first)))]
    return pd.DataFrame([top, *table.to_numpy()], [line, *table.index], dtype=object)


def read_names(path: str | Path) -> list[str]:
    """Return the features or patients in a list: one a line, or the first column of a table."""
    sheet = open_sheet(path)
    if isinstance(sheet, TextSheet) and sheet.separator == " ":
        sheet.separator = "\t"
    rows = [row.cells for row in sheet.rows(sheet.header.line - 1)]
    rows = [cells for cells in rows if not cells[0].startswith(("#", "```"))]
    if len(rows) == 1:
        names = rows[0]
    else:
        column = int(bool(rows) and not key(rows[0][0]) and len(rows[0]) > 1)
        names = [cells[column] for cells in rows if len(cells) > column]
    if names and names_identifiers(names[0]):
        names = names[1:]
    if not any(names):
        raise InputError(f"{path} lists no names. Write one on each line.")
    return [name for name in dict.fromkeys(names) if name]


def column_numbers(source: str, cells: pd.Series, decimal: Decimal | None = None) -> pd.Series:
    """Convert a column of text that is indexed by line, and name the first cell that fails."""
    text = cells.fillna("").tolist()
    try:
        numbers = to_numbers(text, decimal or decimal_mark(text[:2000])[0])
    except NotANumberError as error:
        raise InputError(
            f"{source}, line {cells.index[error.position]}, column {cells.name!r}: {error}"
        ) from None
    return pd.Series(numbers, cells.index, name=cells.name)
