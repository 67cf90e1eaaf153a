"""An endpoint's events, checked against what the table's other columns say."""

import pandas as pd

from omicsnet.cohort.cells import examples
from omicsnet.cohort.clinical.candidates import (
    happenings_of,
)
from omicsnet.cohort.clinical.columns import UnsettledError
from omicsnet.cohort.clinical.events import (
    certain_events,
    declared_events,
    is_vital_status,
    read_events,
)
from omicsnet.cohort.clinical.sources import Source, deaths_by_date, filled_in, sense_of
from omicsnet.cohort.clinical.times import Plan
from omicsnet.cohort.clinical.titles import (
    ENDPOINTS,
    VAGUE,
    is_cause_of_death,
    only_the_dead_have,
    read_title,
)
from omicsnet.cohort.data import Doubt
from omicsnet.cohort.spec import EndpointSpec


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
