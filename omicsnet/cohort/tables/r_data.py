"""A matrix or a data frame that R saved. The file is parsed; nothing in it is run."""

import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from omicsnet.cohort.cells import examples
from omicsnet.cohort.tables.frames import FrameSheet
from omicsnet.errors import InputError

_REMEDY = "In R, save the matrix or data frame itself with saveRDS() or write.csv()."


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
