"""The one reader for small tables that users supply."""

from pathlib import Path

import pandas as pd


def read_table(path: str | Path, *, header: bool = True) -> pd.DataFrame:
    """Return the cells as stripped text, NaN where missing, indexed by line number."""
    sep = "," if ".csv" in Path(path).suffixes else "\t"
    table = pd.read_csv(path, sep=sep, dtype=str, header=0 if header else None)
    return table.set_axis(table.index + 1 + header)


def read_names(path: str | Path) -> list[str]:
    """Return the names in the first column of a list."""
    return list(read_table(path, header=False).iloc[:, 0].dropna())


def read_numbers(path: str | Path) -> pd.DataFrame:
    """Return a table of numbers as it stands, indexed by its first column."""
    table = read_table(path)
    return table.set_index(table.columns[0]).astype(float)
