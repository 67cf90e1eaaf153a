"""A clinical table as text with one row per patient, and its columns as numbers or categories."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from omicsnet.cohort.cells import (
    MISSING_NUMBER,
    NotANumberError,
    decimal_mark,
    examples,
    is_number,
    key,
    to_numbers,
)
from omicsnet.cohort.data import Doubt
from omicsnet.cohort.spec import ClinicalSpec
from omicsnet.errors import InputError

_NOT_KNOWN = re.compile(
    r"unk(nown)?|missing|unavailable|n_?[adk]|no_data"
    r"|not_(known|available|applicable|reported|recorded|stated|done|measured|assessed|evaluated)"
)


class UnsettledError(Exception):
    """An endpoint can be read in more than one way, so it is not read."""

    def __init__(self, doubt: Doubt) -> None:
        super().__init__(doubt.cause)
        self.doubt = doubt


def is_unknown(cell: str) -> bool:
    """Say whether a cell, among numbers or events, plainly means "not known"."""
    return cell in MISSING_NUMBER or bool(_NOT_KNOWN.fullmatch(key(cell)))


@dataclass(frozen=True, eq=False)
class ClinicalColumns:
    """One clinical table, as text by patient."""

    source: str
    # Indexed by patient; the column names are keys.
    text: pd.DataFrame
    # Where each patient's row is, in words.
    places: pd.Series
    spec: ClinicalSpec
    doubts: Sequence[Doubt] = ()
    # The settings that played a part in reading it: `id`, `sheet`, and `missing.VALUE`.
    settings: frozenset[str] = frozenset()

    def place(self, patient: str) -> str:
        return f"{self.source}{self.places[patient]} (patient {patient!r})"

    def known(self, column: str) -> pd.Series:
        """Return a column without the cells that, among numbers, plainly mean "not known"."""
        cells = self.text[column]
        words = [cell for cell in cells.dropna().unique() if not cell[-1:].isdigit()]
        return cells.mask(cells.isin(list(filter(is_unknown, words))))

    def numbers(self, column: str, doubts: list[Doubt]) -> pd.Series:
        """Return a column as floats, and add to `doubts` if they can be read in two ways."""
        cells = self.known(column).fillna("").tolist()
        decimal, unclear = (self.spec.decimal, None) if self.spec.decimal else decimal_mark(cells)
        if unclear:
            cause = (
                f"{self.source}: the mark in {column} {unclear} may set off decimals or thousands."
            )
            doubts.append(Doubt("decimal", cause, 'decimal: "."  # or ","', ("clinical",)))
        try:
            return pd.Series(to_numbers(cells, decimal), self.text.index)
        except NotANumberError as error:
            place = self.place(self.text.index[error.position])
            raise InputError(f"{place}, column {column!r}: {error}") from None

    def numeric_share(self, column: str) -> float:
        """Return the share of filled cells that are numbers. A code such as 05 makes it 0."""
        counts = self.known(column).value_counts()
        if counts.empty or any(
            re.fullmatch(r"0\d+|\d{16,}|\d[eE]\d", cell) for cell in counts.index
        ):
            return 0.0
        return float(counts[[is_number(cell) for cell in counts.index]].sum() / counts.sum())


def fill(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    """Join two tables of text. The first to have a value gives it."""
    index = first.index.union(second.index, sort=False)
    columns = first.columns.union(second.columns, sort=False)
    first, second = (
        t.reindex(index=index, columns=columns).astype(object) for t in (first, second)
    )
    return first.where(first.notna(), second)


def one_spelling(cells: pd.Series, notes: list[str]) -> pd.Series:
    """Give values that differ only in letter case or a final full stop their commonest spelling."""
    counts = cells.value_counts(sort=False).sort_index().sort_values(ascending=False, kind="stable")
    commonest: dict[tuple[str, str], str] = {}
    changes = {}
    for cell in counts.index:
        # Signs carry meaning: ER+ is not ER-.
        plain = key(cell), re.sub(r"[\w\s]", "", cell.rstrip("."))
        if (chosen := commonest.setdefault(plain, cell)) != cell:
            changes[cell] = chosen
    if changes:
        listed = examples(f"{old!r} as {new!r}" for old, new in changes.items())
        notes.append(f"In {cells.name or 'the labels'}, read {listed}.")
    return cells.replace(changes) if changes else cells
