"""A DataFrame as a sheet, be it in memory or one that R saved."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from omicsnet.cohort.cells import as_text, examples, tidy
from omicsnet.cohort.naming import names_identifiers
from omicsnet.cohort.tables.limits import check_table_size
from omicsnet.cohort.tables.sheets import Block, Layout, Row, Sheet, make_row
from omicsnet.errors import InputError

_REMEDY = "In R, save the matrix or data frame itself with saveRDS() or write.csv()."


class FrameSheet(Sheet):
    """A DataFrame. Its column names are line 1."""

    def __init__(self, frame: pd.DataFrame, name: str) -> None:
        if isinstance(frame.columns, pd.MultiIndex) or isinstance(frame.index, pd.MultiIndex):
            raise InputError(f"{name} has several levels of labels. Keep one level on each axis.")
        check_table_size(name, *frame.shape)
        self.name, self._frame = name, frame
        self._indexed = frame.index.name is not None or not frame.index.equals(
            pd.RangeIndex(len(frame))
        )
        # Row numbers that are left over from filtering are not identifiers.
        if frame.index.name is None and pd.api.types.is_integer_dtype(frame.index):
            self._indexed &= not any(names_identifiers(str(title)) for title in frame.columns[:3])

    @cached_property
    def header(self) -> Row:
        corner = [self._frame.index.name] if self._indexed else []
        return Row(1, tidy([as_text(title) for title in (*corner, *self._frame.columns)]))

    def rows(self, after: int = 0) -> Iterator[Row]:
        if after < 1 and self.header.cells:
            yield self.header
        for start in range(max(after - 1, 0), len(self._frame), 8):
            part = self._frame.iloc[start : start + 8]
            for offset, (name, cells) in enumerate(
                zip(part.index, part.to_numpy(object), strict=True)
            ):
                typed = [name, *cells] if self._indexed else cells
                if row := make_row(start + offset + 2, [as_text(cell) for cell in typed]):
                    yield row

    def _column(self, column: int, after: int) -> list[str]:
        column -= self._indexed
        cells = self._frame.index if column < 0 else self._frame.iloc[:, column]
        return [as_text(cell) for cell in cells.tolist()[after - 1 :]]

    def text(self, after: int, width: int, columns: Sequence[int] | None = None) -> pd.DataFrame:
        after = max(after, 1)
        cells = {column: self._column(column, after) for column in columns or range(width)}
        return pd.DataFrame(cells, index=range(after + 1, len(self._frame) + 2), dtype=object)

    def numbers(self, layout: Layout) -> Block:
        after = max(layout.after, 1)
        part = self._frame.iloc[after - 1 :]
        if len(layout.values) < part.shape[1]:
            part = part.iloc[:, np.array(layout.values) - self._indexed]
        if all(pd.api.types.is_numeric_dtype(dtype) for dtype in set(part.dtypes)):
            with np.errstate(over="ignore", invalid="ignore"):  # R's NA is a signalling NaN
                values = part.to_numpy(np.float32, na_value=np.nan)
            if not np.isinf(values).any():
                return [tidy(self._column(column, after)) for column in layout.labels], values
        return self.convert(list(self.rows(after)), layout)


def open_r_data(path: Path, name: str | None) -> FrameSheet:
    """`name` picks one of several objects, or of the members of a list."""
    import rdata

    constructors = {**rdata.conversion.DEFAULT_CLASS_MAP, "Date": _dates}
    try:
        with warnings.catch_warnings(action="ignore"):
            parsed = rdata.parser.parse_file(path)
            contents = rdata.conversion.convert(parsed, constructor_dict=constructors)
    except Exception as error:  # The parser has no error of its own.
        raise InputError(f"{path} is not R data that can be read ({error}). {_REMEDY}") from error
    tables = dict(_tables(contents, path.stem))
    if not tables:
        raise InputError(f"{path} holds no data frame, and no matrix with dimnames. {_REMEDY}")
    if (name is None and len(tables) > 1) or (name is not None and name not in tables):
        raise InputError(
            f"{path} holds {examples(tables, 30)}. Choose one with `sheet:` in cohort.yaml."
        )
    chosen = name or next(iter(tables))
    table = tables[chosen]
    if table.index.equals(pd.RangeIndex(1, len(table) + 1)):
        table = table.reset_index(drop=True)
    sheet = FrameSheet(table, str(path))
    sheet.chosen = chosen
    return sheet


def _dates(days: Any, _: Any) -> Any:
    return pd.to_datetime(days, unit="D").strftime("%Y-%m-%d").fillna("").to_numpy(str)


def _tables(value: Any, name: str) -> Iterator[tuple[str, pd.DataFrame]]:
    if isinstance(value, pd.DataFrame):
        yield name, value
    elif len(getattr(value, "coords", ())) == getattr(value, "ndim", 0) == 2:
        yield name, value.to_pandas().rename_axis(index=None, columns=None)
    elif isinstance(value, Mapping):
        for member, inner in value.items():
            yield from _tables(inner, str(member))
