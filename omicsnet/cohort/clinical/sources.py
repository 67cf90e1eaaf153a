"""The tables that hold an endpoint, and its events, checked against their other columns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from omicsnet.cohort.cells import examples, key
from omicsnet.cohort.clinical.candidates import Titles, happenings_of
from omicsnet.cohort.clinical.columns import ClinicalColumns, UnsettledError, fill, is_unknown
from omicsnet.cohort.clinical.events import (
    Sense,
    certain_events,
    declared_events,
    is_vital_status,
    read_events,
    without_the_living,
)
from omicsnet.cohort.clinical.times import Plan
from omicsnet.cohort.clinical.titles import (
    ENDPOINTS,
    VAGUE,
    is_cause_of_death,
    only_the_dead_have,
    read_title,
)
from omicsnet.cohort.data import Doubt
from omicsnet.cohort.spec import ClinicalSpec, EndpointSpec


@dataclass(frozen=True, eq=False)
class Source:
    """A table with an endpoint's events, and beside them what other tables hold of its times."""

    table: ClinicalColumns
    titles: Titles
    # Best first. Empty where only a date or time of death tells who died.
    events: list[str]


def sources_of(
    name: str, tables: Sequence[ClinicalColumns], titles: Sequence[Titles], own: list[list[str]]
) -> list[Source]:
    """A patient's time comes from the table with their event, or from one that has no events."""
    if name == "os" and not any(own):
        givers = [i for i, table in enumerate(tables) if deaths_by_date(table, titles[i])]
    else:
        givers = [i for i, columns in enumerate(own) if columns]
    sources = []
    for i in givers:
        table, found = tables[i], titles[i]
        stated = table.spec.endpoints.get(name, EndpointSpec())
        named = [key(column) for column in (stated.time, stated.last_seen, stated.start) if column]
        for j in (j for j in range(len(tables)) if j not in givers):
            lent = [c for c, title in titles[j].items() if title.part != "event"]
            lent = [c for c in tables[j].text if c in (*lent, *named, f"{name}_unit")]
            if lent:
                text = fill(table.text, tables[j].text[lent]).loc[table.text.index]
                # A line number would now be that of either table.
                nowhere = pd.Series("", table.text.index)
                source = f"{table.source}, {tables[j].source}"
                table = replace(table, source=source, text=text, places=nowhere)
                found = {**{c: t for c, t in titles[j].items() if c in lent}, **found}
        sources.append(Source(table, _unclaimed(found, name, table.spec), own[i]))
    return sources


def _unclaimed(titles: Titles, name: str, spec: ClinicalSpec) -> Titles:
    """A bare `time` that cohort.yaml gives to a relapse is not also the time of death."""
    taken = {
        key(stated.time)
        for other, stated in spec.endpoints.items()
        if stated.time and other != name and sense_of(other) == "other"
    }
    return {
        c: title
        for c, title in titles.items()
        if title.subject or title.part == "event" or c not in taken
    }


def sense_of(name: str) -> Sense:
    """Say whether an endpoint's event is any death, one cause of it, or something else."""
    subject = read_title(name).subject
    if subject in ("os", "death"):
        return "death"
    return "cause" if is_cause_of_death(subject) else "other"


def filled_in(table: ClinicalColumns, column: str) -> pd.Series:
    """Return 1 where a column has a value. A 0 or `alive` stands for none."""
    cells, written = without_the_living(table.known(column)), table.text[column].fillna("")
    filled = (cells.notna() & ~cells.isin(("0", "0.0"))).astype(float)
    # An unknown date of death does not make a patient alive.
    return filled.mask(written.map(lambda cell: is_unknown(cell) and key(cell) not in ("", "none")))


def deaths_by_date(table: ClinicalColumns, titles: Titles) -> str | None:
    """Return a date or time of death that only some have, if the others have a last contact."""
    if not any(title.subject == "contact" for title in titles.values()):
        return None
    deaths = (c for c, title in titles.items() if title.subject == "death")
    return next((c for c in deaths if filled_in(table, c).nunique() == 2), None)


def events_of(
    name: str, spec: EndpointSpec, source: Source, notes: list[str]
) -> tuple[str, pd.Series]:
    """Return the column that gives an endpoint's events, and those events."""
    table, sense, section = source.table, sense_of(name), ("clinical", "endpoints", name)
    if not source.events:
        column = str(deaths_by_date(table, source.titles))
        notes.append(f"No column gives the vital status, so those without a {column} are alive.")
        return column, filled_in(table, column)
    column, *others = source.events
    if spec.observed:
        return column, declared_events(table, column, spec.observed, notes)
    happenings = happenings_of(read_title(name).subject)
    signs = [c for c, t in source.titles.items() if t.subject in happenings and t.part != "event"]
    signs += [c for c in table.text if sense == "death" and only_the_dead_have(c)]
    witnesses = {c: certain_events(table.known(c), source.titles[c], sense) for c in others}
    witnesses |= {c: filled_in(table, c) for c in signs}
    witnesses = {c: events for c, events in witnesses.items() if events.nunique() == 2}
    title = source.titles.get(column, read_title(column))
    causes = {
        c: certain_events(table.known(c), t, "cause")
        for c, t in source.titles.items()
        if name == "os" and t.part == "event" and is_cause_of_death(t.subject)
    }
    events = read_events(table, column, title, sense, witnesses | causes, section, notes)
    vague = title.subject in VAGUE and name == "os" and not is_vital_status(table.known(column))
    if vague and not spec.event and (rival := _rival(source, events, witnesses)):
        cause = f"{table.source}: {column} does not say what its event is, and {rival}."
        line = f"event: {column}  # if it is death; or else the column that is"
        raise UnsettledError(Doubt("event", cause, line, section))
    for other, account in witnesses.items():
        odd = events.index[(events == 0) & (account == 1)]
        # A time that most of the censored have is everyone's.
        if other in signs and 0 < len(odd) < (events == 0).sum() / 2:
            notes.append(f"These have a {other}, but no event in {column}: {examples(odd)}.")
    return column, events


def _rival(source: Source, events: pd.Series, witnesses: dict[str, pd.Series]) -> str | None:
    """Give a reason to doubt that a bare `event` or `status` is death."""
    signs = {c: account for c, account in witnesses.items() if c not in source.events}
    if any(events.eq(account)[account.notna()].mean() >= 0.9 for account in signs.values()):
        return None
    if differing := [*_differing(source, events), *signs]:
        return f"it differs from {differing[0]}"
    return next((f"it may belong to {c}" for c in _unpaired(source, "time")), None)


def refuse_a_shared_time(plan: Plan, events: pd.Series, source: Source) -> None:
    """A bare `time` is not the time of death if another event may claim it."""
    bare = [c for c in plan.columns if c in source.titles and not source.titles[c].subject]
    if bare and (rivals := [*_differing(source, events), *_unpaired(source, "event")]):
        cause = f"{source.table.source}: {bare[0]} may be the time of death, or of {rivals[0]}."
        line = f"time: {bare[0]}  # if it is the time of death or last contact"
        raise UnsettledError(Doubt("time", cause, line, ("clinical", "endpoints", "os")))


def _differing(source: Source, events: pd.Series) -> list[str]:
    """Return the bare event columns that split the patients otherwise than `events` does."""
    vague = [c for c in source.events[1:] if source.titles[c].subject in VAGUE]
    return [c for c in vague if events.groupby(source.table.known(c)).nunique().max() > 1]


def _unpaired(source: Source, part: str) -> list[str]:
    """Return the relapses and the like that have only a time, or only an event."""

    def kin(subject: str) -> set[str]:
        return {subject, *happenings_of(subject)}

    ours = {
        c: t.subject for c, t in source.titles.items() if (t.part == "event") == (part == "event")
    }
    paired = {title.subject for column, title in source.titles.items() if column not in ours}
    paired |= {read_title(name).subject for name in source.table.spec.endpoints}
    return [
        column
        for column, subject in ours.items()
        if subject in (*ENDPOINTS, "recurrence", "progression")
        and sense_of(subject) == "other"
        and not any(kin(subject) & kin(other) for other in paired)
    ]
