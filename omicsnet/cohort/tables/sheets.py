"""A grid of cells, from text, Excel, Parquet or a DataFrame, before any meaning is given to it."""

import statistics
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from omicsnet.cohort.cells import (
    MISSING_NUMBER,
    Decimal,
    NotANumberError,
    holds_numbers,
    is_number,
    key,
    tidy,
    to_numbers,
)
from omicsnet.cohort.naming import FEATURE_TITLE, names_identifiers
from omicsnet.cohort.tables.limits import check_table_size
from omicsnet.errors import InputError

_IDENTIFIER_ENDINGS = ("_id", "code", "_number", "_no")


class Row(NamedTuple):
    """One line of a sheet."""

    line: int
    # Tidy, and without empty cells at the end.
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


@dataclass(frozen=True)
class Layout:
    """Where the labels and the numbers of a table lie."""

    # The line after which the data begin.
    after: int
    names: Sequence[str]
    labels: Sequence[int]
    values: Sequence[int]
    decimal: Decimal = "."


Block = tuple[list[list[str]], NDArray[np.float32]]


class Sheet(ABC):
    """Rows of cells. `name` is for messages."""

    name: str
    notes: tuple[str, ...] = ()
    # Which of the file's tables this is, where a file can hold several.
    chosen: str | None = None

    @abstractmethod
    def rows(self, after: int = 0) -> Iterator[Row]:
        """Yield the rows that are not empty, below line `after`."""

    @abstractmethod
    def text(self, after: int, width: int, columns: Sequence[int] | None = None) -> pd.DataFrame:
        """Return untidied cells below line `after`, indexed by line, with numbered columns."""

    @abstractmethod
    def numbers(self, layout: Layout) -> Block:
        """Return each label column, and the values as rows by columns."""

    def sample(self, after: int = 0) -> list[Row]:
        """Return enough rows to judge the layout by."""
        rows: list[Row] = []
        for row in self.rows(after):
            if not rows:
                check_table_size(self.name, 1, len(row.cells) - 1)
            rows.append(row)
            data = sum(not is_comment(seen) for seen in rows)
            if data >= 40 or (data >= 6 and data * len(row.cells) > 5000) or len(rows) > 2000:
                break
        return rows

    @cached_property
    def head(self) -> list[Row]:
        rows = self.sample()
        if not rows:
            raise InputError(f"{self.name} is empty. Export or copy it again.")
        return rows

    @cached_property
    def header(self) -> Row:
        """The first row that spans the table; comments and titles lie above it."""
        rows = [row for row in self.head if not is_comment(row)] or self.head
        width = statistics.median_high(len(row.cells) for row in rows)
        for row, below in zip(rows, [*rows[1:], None], strict=True):
            filled = sum(map(bool, row.cells))
            overshadowed = (
                below is not None
                and len(below.cells) > len(row.cells)
                and (not below.cells[0] or names_identifiers(below.cells[0]))
            )
            if len(row.cells) >= width - 1 and filled >= 0.6 * (width - 1) and not overshadowed:
                return self._commented_header(row) or self._aligned(row, width, rows)
        return rows[0]

    def _commented_header(self, first: Row) -> Row | None:
        above = [row for row in self.head if row.line < first.line]
        if above and len(above[-1].cells) == len(first.cells) > 1:
            line, (title, *names) = above[-1]
            if names_identifiers(title) and not names_identifiers(first.cells[0]):
                return Row(line, [title.lstrip("# "), *names])
        return None

    def _aligned(self, header: Row, width: int, rows: list[Row]) -> Row:
        """Where the header is short, say which column has no title.

        R leaves out that of the row names, and people that of their remarks at the end.
        """
        line, titles = header
        below = [row for row in rows if row.line > line]
        longer = [row for row in below if len(row.cells) > len(titles)]
        short = len(titles) == width - 1 or len(longer) > max(1, len(below) / 4)
        if not (short and titles[0]):
            return header
        if not _have_row_names(below):
            titled = names_identifiers(titles[0]) or key(titles[0]).endswith(_IDENTIFIER_ENDINGS)
            remarks = len(longer) < len(below) and not any(
                holds_numbers(row.cells[-1:]) for row in longer
            )
            if (titled or remarks) and (blanks := self.written_width(header) - len(titles)):
                return Row(line, titles + [""] * blanks)
            if FEATURE_TITLE.fullmatch(key(titles[0])):
                return header
        self.notes += ("The header is one cell short, as R writes it: column 1 holds row names.",)
        return Row(line, ["", *titles])

    def written_width(self, row: Row) -> int:
        """Count a row's cells, with the empty ones at its end."""
        return len(row.cells)

    def convert(self, rows: Sequence[Row], layout: Layout) -> Block:
        """Convert rows cell by cell, and name the first cell that is no number."""
        cells = [row.cell(column) for row in rows for column in layout.values]
        try:
            values = to_numbers(cells, layout.decimal)
        except NotANumberError as error:
            index, column = divmod(error.position, len(layout.values))
            raise InputError(
                f"{self.name}, line {rows[index].line} ({rows[index].cell(layout.labels[0])!r}), "
                f"column {layout.names[layout.values[column]]!r}: {error}"
            ) from None
        labels = [[row.cell(column) for row in rows] for column in layout.labels]
        return labels, values.astype(np.float32).reshape(len(rows), len(layout.values))


def _have_row_names(rows: Sequence[Row]) -> bool:
    """Say whether column 1 only numbers, or repeats, identifiers in column 2."""
    names = [row.cell(1) for row in rows]
    return (
        len(set(names)) == len(names)
        and not any(map(is_number, names))
        and all(row.cells[0].isdigit() or row.cells[0] == row.cell(1) for row in rows)
    )


def is_comment(row: Row) -> bool:
    """Say whether a row opens as a comment does."""
    first = row.cells[0]
    return first.startswith(("#", "!", "```")) and first != "#" and first not in MISSING_NUMBER


def make_row(line: int, cells: Sequence[str]) -> Row | None:
    """Tidy a line's cells; None if all are empty."""
    tidied = tidy(cells)
    while tidied and not tidied[-1]:
        tidied.pop()
    return Row(line, tidied) if tidied else None
