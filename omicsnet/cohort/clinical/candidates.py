"""The columns of a table that may be part of an endpoint, by their titles and their cells."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from omicsnet.cohort.cells import key
from omicsnet.cohort.clinical.columns import ClinicalColumns
from omicsnet.cohort.clinical.dates import holds_dates
from omicsnet.cohort.clinical.events import is_flag, is_vital_status, without_the_living
from omicsnet.cohort.clinical.titles import (
    ENDPOINTS,
    HAPPENINGS,
    VAGUE,
    Title,
    is_cause_of_death,
    mentions_an_outcome,
    read_title,
)
from omicsnet.cohort.spec import EndpointSpec

Titles = Mapping[str, Title]

# The subjects whose event is a death, the most trusted first.
_DEATH = ("os", "vital", "death", "alive", *VAGUE)
# A spelt-out title of these gives the short name. Any other NAME_event gives NAME.
_SHORTENED = ("os", "dss", "dfs", "pfs", "rfs")


def outcome_columns(table: ClinicalColumns) -> dict[str, Title]:
    """Return the filled columns that hold an event, a time or a date, with `part` settled."""
    filled = table.text.columns[table.text.notna().any()]
    found = {name: _settled(table, name, read_title(name)) for name in filled}
    return {name: title for name, title in found.items() if title and title.part}


def event_columns(
    titles: Titles, declared: Mapping[str, EndpointSpec], everywhere: Titles
) -> dict[str, list[str]]:
    """Return each endpoint's possible event columns, best first. `everywhere` has all tables'."""
    timed = {title.subject for title in everywhere.values() if title.part != "event"}
    timed |= {read_title(name).subject for name, spec in declared.items() if spec.time}
    claimed = {key(spec.event): name for name, spec in declared.items() if spec.event}
    found: dict[str, list[str]] = {}
    for column, title in titles.items():
        name = _endpoint_of(column, title, everywhere, timed) if title.part == "event" else None
        # One status may give both the deaths from the disease and all deaths.
        shared = name == "os" and title.subject not in VAGUE
        if name and (claimed.get(column, name) == name or shared):
            found.setdefault(name, []).append(column)
    for name in declared.keys() - found.keys():
        subject = read_title(name).subject
        found[name] = [c for c, t in titles.items() if (t.subject, t.part) == (subject, "event")]
    return {
        name: sorted(columns, key=lambda column: _rank(name, column, titles[column]))
        for name, columns in found.items()
        if columns
    }


def happenings_of(subject: str) -> list[str]:
    """Return the happenings whose times and dates can serve an endpoint."""
    return [name for name, (_, served) in HAPPENINGS.items() if subject in (name, *served)]


def _settled(table: ClinicalColumns, name: str, title: Title) -> Title | None:
    cells, subject = table.known(name), title.subject
    if title.part in ("time", "date"):
        if holds_dates(without_the_living(cells), numbers=title.part == "date"):
            return replace(title, part="date")
        # Text under an endpoint's own title is an error, which reading it will place.
        return title if title.part == "time" and _may_be_times(table, name, title) else None
    named = title.known or is_cause_of_death(subject) or mentions_an_outcome(key(subject))
    if (subject in VAGUE or not (named or name.endswith("_event"))) and is_vital_status(cells):
        return replace(title, subject="vital", part="event")
    if title.part == "event" and (name.endswith("_event") or subject in (*ENDPOINTS, "vital")):
        return title
    if not named:
        return None
    if subject != "start" and is_flag(cells):
        return replace(title, part="event")
    if title.part is None and holds_dates(without_the_living(cells), numbers=True):
        return replace(title, subject="contact" if subject == "followup" else subject, part="date")
    bare_time = title.part is None and (subject in (*ENDPOINTS, "followup") or not title.known)
    return replace(title, part="time") if bare_time and table.numeric_share(name) > 0.5 else None


def _may_be_times(table: ClinicalColumns, name: str, title: Title) -> bool:
    if title.subject in ENDPOINTS or name.removesuffix("_time") + "_event" in table.text:
        return True
    cells = without_the_living(table.known(name)).dropna()
    calendar = title.unit == "years" and cells.str.fullmatch(r"(19|20)\d\d").all()
    return not calendar and bool(cells.str.contains(r"\d").mean() > 0.5)


def _endpoint_of(column: str, title: Title, everywhere: Titles, timed: Collection[str]) -> str:
    subject, stem = title.subject, column.removesuffix("_event")
    if subject in _SHORTENED:
        return subject
    if stem != column and f"{stem}_time" in everywhere:
        return stem
    if subject in _DEATH:
        return "os"
    served = [name for name in ENDPOINTS if name in timed and subject in happenings_of(name)]
    if served and subject not in timed:
        return min(served, key=HAPPENINGS[subject][1].index)
    # With no time, this is usually the state at diagnosis.
    if subject == "metastasis" and subject not in timed and stem == column:
        return ""
    return stem if stem != column else key(subject)


def _rank(name: str, column: str, title: Title) -> tuple[int, ...]:
    subject = _DEATH.index(title.subject) if title.subject in _DEATH else 0
    borrowed = name != "os" and title.subject in HAPPENINGS
    return column != f"{name}_event", subject + borrowed, title.one is None, not title.explicit
