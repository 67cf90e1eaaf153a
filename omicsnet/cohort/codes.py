"""Numbers such as -999 that stand for a missing value."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from omicsnet.cohort.cells import (
    Decimal,
    NotANumberError,
    decimal_mark,
    examples,
    is_number,
    to_numbers,
)
from omicsnet.stats.arrays import Floats
from omicsnet.wording import counted

# What older software writes for a missing number. Any of them may also be a measurement.
CODES = (-9, -99, -999, -9999, -99999, 99, 999, 9999, 99999)
# Only columns with such a cell are worth reading as numbers this early.
_NINES = re.compile(r"\D?9[9., ]+0*(e.*)?", re.IGNORECASE)
# Among fewer values than this, a real one often lies far above the rest.
_ENOUGH = 20


def find_codes(values: Floats) -> list[int]:
    """Return the usual codes that are among the values, and far outside the range of the rest."""
    ends = (end.reduce(values, axis=None, initial=np.nan) for end in (np.fmin, np.fmax))
    if not any(end in CODES for end in ends):
        return []
    rest = ~np.isnan(values)
    for code in CODES:
        rest &= values != code
    if not rest.any():
        return []
    low, high = values.min(where=rest, initial=np.inf), values.max(where=rest, initial=-np.inf)
    span = high - low
    far = [code for code in CODES if code < 0 <= low or not low - span <= code <= high + span]
    return [code for code in far if span and (values == code).any()]


def blank_layer_codes(values: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Make missing the codes that are beyond doubt. `values` has its features in rows."""
    if not (codes := _certain_codes(values.to_numpy())):
        return values
    coded = values.isin(codes)
    notes.append(_note(codes, int(coded.to_numpy().sum()), values.index[coded.any(axis=1)]))
    return values.mask(coded)


def blank_clinical_codes(
    text: pd.DataFrame, decimal: Decimal | None, notes: list[str]
) -> pd.DataFrame:
    """Do the same for each column of a table of text."""
    suspects = [cell for cell in pd.unique(text.to_numpy().ravel()) if _NINES.fullmatch(str(cell))]
    text = text.copy()
    for name in text.columns[text.isin(suspects).any()]:
        cells = [cell if is_number(cell) else "" for cell in text[name].fillna("")]
        try:
            numbers = to_numbers(cells, decimal or decimal_mark(cells)[0])
        except NotANumberError:
            continue  # It is reported, with its place, if the column is used.
        if codes := _certain_codes(numbers):
            coded = np.isin(numbers, codes)
            notes.append(_note(codes, int(coded.sum()), [name]))
            text[name] = text[name].mask(coded)
    return text


def _certain_codes(values: Floats) -> list[int]:
    """-9 and 99 are too often real. The checks name those, and they stay."""
    return [
        code
        for code in find_codes(values)
        if code <= -99 or (code >= 999 and np.isfinite(values).sum() >= _ENOUGH)
    ]


def _note(codes: list[int], cells: int, names: Iterable[str]) -> str:
    return (
        f"Read {' and '.join(map(str, codes))} as a code for a missing value in "
        f"{counted(cells, 'cell')} of {examples(names, 8)}: it lies far from the other values."
    )
