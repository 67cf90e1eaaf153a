"""Calendar dates, as days."""

from typing import get_args

import pandas as pd

from omicsnet.cohort.clinical.columns import ClinicalColumns, UnsettledError
from omicsnet.cohort.data import Doubt
from omicsnet.cohort.spec import DateOrder

_ORDERS: tuple[DateOrder, ...] = get_args(DateOrder)
_FORMATS: dict[DateOrder, tuple[str, ...]] = {
    "dmy": ("%d-%m-%Y", "%d-%m-%y"),
    "mdy": ("%m-%d-%Y", "%m-%d-%y"),
    "ymd": ("%y-%m-%d",),
}
_CLOCK = r"[T :,]+\d\d?:\d\d.*$"
_EXCEL_ORIGIN = pd.Timestamp("1899-12-30")
# Excel's day numbers for 1970 and 2100.
_SERIALS = (25_569, 73_051)
_ORDER_LINE = "date_order: dmy  # or mdy, ymd"


def holds_dates(cells: pd.Series, *, numbers: bool) -> bool:
    """Say whether most cells are dates. Only with `numbers` may 41934 and 20141022 be."""
    cells = cells.dropna().iloc[:200]
    if cells.empty or (not numbers and cells.str.fullmatch(r"[-+\d]*[.,]?\d*").mean() > 0.5):
        return False
    return bool(pd.DataFrame(_readings(cells)).notna().any(axis=1).mean() > 0.5)


def days_since(table: ClinicalColumns, start: str, ends: list[str]) -> pd.DataFrame:
    """Return the days from `start` to each of `ends`. All are taken to be written in one order."""
    names = list(dict.fromkeys((start, *ends)))
    cells = pd.concat({name: table.known(name).dropna() for name in names})
    readings = _readings(cells)
    if table.spec.date_order:
        readings = {table.spec.date_order: readings[table.spec.date_order]}
    best = max(readings.values(), key=pd.Series.count)
    if best.isna().any():
        name, patient = where = best.isna().idxmax()
        form = "the `date_order` given" if table.spec.date_order else "the form of the others"
        cause = (
            f"{table.place(patient)}: {name!r} is {cells[where]!r}, which is not a full date in "
            f"{form}. Write it as in 2014-10-22, or empty the cell."
        )
        raise UnsettledError(Doubt("time", cause))
    _refuse_half_converted(table, cells, best)
    spans = []
    for dates in (dates for dates in readings.values() if dates.notna().all()):
        days = (dates - _EXCEL_ORIGIN).dt.days.unstack(0).reindex(table.text.index, columns=names)
        spans.append(days[ends].sub(days[start], axis=0).astype(float))
    # In the wrong order, many patients' follow-up ends before it starts.
    spans = [s for s in spans if (s < 0).sum().sum() <= max(2, s.count().sum() / 5)] or spans[:1]
    if not all(span.equals(spans[0]) for span in spans):
        name, _ = where = (pd.DataFrame(readings).nunique(axis=1) > 1).idxmax()
        cause = f"{table.source}: {name} {cells[where]} may have the day or the month first."
        raise UnsettledError(Doubt("time", cause, _ORDER_LINE, ("clinical",)))
    return spans[0]


def _readings(cells: pd.Series) -> dict[DateOrder, pd.Series]:
    """Return the dates under each order of day, month and year; NaT where a cell is none."""
    text = cells.astype(object).str.replace(_CLOCK, "", regex=True)
    digits = text.str.replace(r"[\W_]+", "-", regex=True).str.strip("-")
    serials = text.str.extract(r"^([0-9]{5})(?:[.,]\d+)?$")[0].fillna("0").astype(int)
    counted = _EXCEL_ORIGIN + pd.to_timedelta(serials, "D")
    # Given no day, as in `March 2014`, the parser would make one up.
    named = text.str.contains("[A-Za-z]{3}") & (text.str.count(r"\d+") == 2)
    sure = (
        _parsed(digits, "%Y-%m-%d")
        .fillna(_parsed(text.str.extract(r"^(\d{8})(?:\.0)?$")[0], "%Y%m%d"))
        .fillna(_parsed(text.where(named), "mixed"))
        .fillna(counted.where(serials.between(*_SERIALS)))
    )
    readings = dict.fromkeys(_ORDERS, sure)
    for order, forms in _FORMATS.items():
        for form in forms:
            readings[order] = readings[order].fillna(_parsed(digits.where(sure.isna()), form))
    return readings


def _parsed(text: pd.Series, form: str) -> pd.Series:
    dates = pd.to_datetime(text.astype(object), format=form, errors="coerce", utc=True)
    # Databases write 1900-01-01 for no date.
    return dates.dt.tz_localize(None).where(dates.dt.year.between(1901, 2100))


def _refuse_half_converted(table: ClinicalColumns, cells: pd.Series, dates: pd.Series) -> None:
    """A spreadsheet set to the other order swaps day and month only where it can."""
    typed = cells.str.match(r"\d\d?\W\d\d?\W\d")
    if min(typed.sum(), (~typed).sum()) >= 5 and typed.equals(dates.dt.day > 12):
        cause = (
            f"{table.source}: dates up to the 12th are written as {cells[~typed].iloc[0]}, and "
            f"later ones as {cells[typed].iloc[0]}, so a spreadsheet has probably swapped day and "
            "month in the first kind. Export the dates again from their source."
        )
        raise UnsettledError(Doubt("time", cause))
