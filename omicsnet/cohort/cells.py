"""What the text in a cell means: a name, a number or nothing."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Decimal = Literal[".", ","]

MISSING = frozenset(
    {"", "NA", "na", "N/A", "n/a", "NaN", "nan", "NAN", "null", "NULL", "#N/A", "<NA>", "NaT"}
    | {"--", "'--", "not reported", "Not Reported", "[Not Available]", "[Not Applicable]"}
    | {"[Not Evaluated]", "[Unknown]", "[Discrepancy]", "[Completed]", "[Pending]"}
)
# Among words these may be answers, as in treatment None or receptor status -.
MISSING_NUMBER = MISSING | {"-", ".", "?", "None", "none", "unknown", "Unknown", "UNKNOWN"}

_UNPRINTABLE = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1f\u200b\ufeff]")
_FORMULA_GUARD = re.compile(r"^'(?='*\s*[=+\-@])")
_PLAIN = r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?"
_NUMBER = {
    ".": re.compile(rf"{_PLAIN}|[+-]?[1-9]\d{{0,2}}(,\d{{3}})+(\.\d*)?", re.ASCII),
    ",": re.compile(
        r"[+-]?((\d+,?\d*|,\d+)([eE][+-]?\d+)?|[1-9]\d{0,2}(\.\d{3})+(,\d*)?)", re.ASCII
    ),
}
_INFINITY = re.compile(r"[+-]?(inf|infinity|∞)", re.IGNORECASE)


class NotANumberError(ValueError):
    """The cell at `position` cannot be used. Callers add the file and the place."""

    def __init__(self, position: int, cell: str, decimal: Decimal) -> None:
        if _INFINITY.fullmatch(cell) or _NUMBER[decimal].fullmatch(cell):
            cause = (
                "is infinite or too large, as the log of zero is. "
                "Take the log of x + 1, or leave the cell empty."
            )
        else:
            mark = "" if decimal == "." else " with a decimal comma, as the others are"
            cause = f"is not a number{mark}. Correct it, or leave the cell empty if it is missing."
        super().__init__(f"{cell[:60]!r} {cause}")
        self.position = position


def tidy(cells: Sequence[str]) -> list[str]:
    """Remove what nobody sees or means: padding, control codes and spreadsheet quote marks."""
    joined = f"|{'|'.join(cells)}|"
    clean = joined.isascii() and joined.isprintable()
    if clean and not any(edge in joined for edge in (" |", "| ", "|'")):
        return list(cells)
    tidied = {cell: _tidy(cell) for cell in set(cells)}
    return [tidied[cell] for cell in cells]


def _tidy(cell: str) -> str:
    cell = unicodedata.normalize("NFC", _UNPRINTABLE.sub("", cell)).strip()
    if len(cell) > 2 and cell[0] == cell[-1] == "'":
        return cell[1:-1]
    return _FORMULA_GUARD.sub("", cell)


def as_text(value: object) -> str:
    """Write a typed cell as a person would: 7.0 is 7, and True is 1."""
    if value is None or value is pd.NA or value != value:
        return ""
    if isinstance(value, bool) or (isinstance(value, float) and value.is_integer()):
        return str(int(value))
    return str(value)


@lru_cache(maxsize=1 << 14)  # Titles, patients and clinical words each come many times.
def key(name: str) -> str:
    """Return a name in lower case with underscores: `OS.time` and `Os Time` give `os_time`."""
    return re.sub(r"[\W_]+", "_", unicodedata.normalize("NFKC", name).casefold()).strip("_")


def find_column(names: Iterable[str], wanted: Sequence[str]) -> int | None:
    """Return the position of the earliest of `wanted` that is the key of one of `names`."""
    keys = [key(name) for name in names]
    return next((keys.index(name) for name in wanted if name in keys), None)


def examples(names: Iterable[object], count: int = 4) -> str:
    """List the first few names."""
    listed = [str(name)[:60] for name in names]
    return ", ".join(listed[:count]) + (", ..." if len(listed) > count else "")


def _compact(cell: str) -> str:
    cell = unicodedata.normalize("NFKC", cell).replace("\N{MINUS SIGN}", "-").strip()
    return re.sub(r"(?<=\d) (?=\d{3}(?!\d))", "", cell)


def is_number(cell: str) -> bool:
    """Say whether a cell is a number with either decimal mark."""
    if _NUMBER["."].fullmatch(cell):
        return True
    cell = _compact(cell)
    return any(pattern.fullmatch(cell) for pattern in (*_NUMBER.values(), _INFINITY))


def holds_numbers(cells: Sequence[str]) -> bool:
    """Say whether there are numbers among the cells, and nothing else."""
    present = [cell for cell in cells if cell not in MISSING_NUMBER]
    return bool(present) and all(map(is_number, present))


def decimal_mark(cells: Iterable[str]) -> tuple[Decimal, str | None]:
    """Return the decimal mark, and a cell such as 1,437 if the numbers read well both ways."""
    distinct = dict.fromkeys(cells)
    marked = [_compact(cell) for cell in distinct if "." in cell or "," in cell]
    point = {cell for cell in marked if _NUMBER["."].fullmatch(cell)}
    comma = {cell for cell in marked if _NUMBER[","].fullmatch(cell)}
    if point != comma:
        return ("." if len(point) >= len(comma) else ","), None
    if not point:
        return ".", None
    if with_comma := [cell for cell in point if "," in cell]:
        return ".", min(with_comma)
    # 1.437 beside 416 may be a thousands point; beside 0.5 or 2 it is plainly a decimal.
    whole = [int(cell) for cell in distinct if cell.isascii() and cell.isdigit() and len(cell) < 9]
    suspect = whole and 100 <= max(whole) < 1000
    return ".", min(point) if suspect else None


def to_numbers(cells: Sequence[str], decimal: Decimal = ".") -> NDArray[np.float64]:
    """Convert tidy cells; missing ones give NaN."""
    text = pa.array(cells, pa.string())
    text = pc.if_else(pc.is_in(text, pa.array(list(MISSING_NUMBER))), None, text)
    if decimal == ".":
        try:
            values: NDArray[np.float64] = text.cast(pa.float64()).to_numpy(zero_copy_only=False)
            if not (np.abs(values) > np.finfo(np.float32).max).any():
                return values
        except pa.ArrowInvalid:
            pass
    numbers: dict[str, float] = dict.fromkeys(MISSING_NUMBER, np.nan)
    for position, cell in enumerate(cells):
        if cell not in numbers:
            numbers[cell] = _to_number(position, cell, decimal)
    return np.array([numbers[cell] for cell in cells], dtype=np.float64)


def _to_number(position: int, cell: str, decimal: Decimal) -> float:
    compact = _compact(cell)
    if _NUMBER[decimal].fullmatch(compact):
        thousands = "," if decimal == "." else "."
        number = float(compact.replace(thousands, "").replace(",", "."))
        if abs(number) <= float(np.finfo(np.float32).max):
            return number
    raise NotANumberError(position, cell, decimal)
