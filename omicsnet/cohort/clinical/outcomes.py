"""Survival in the forms that people record it, turned into NAME_time (days) and NAME_event."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import pandas as pd

from omicsnet.cohort.cells import examples, key
from omicsnet.cohort.clinical.candidates import (
    Titles,
    event_columns,
    happenings_of,
    outcome_columns,
)
from omicsnet.cohort.clinical.columns import ClinicalColumns, UnsettledError, fill, is_unknown
from omicsnet.cohort.clinical.completeness import not_tested, one_sided_gaps
from omicsnet.cohort.clinical.events import (
    Sense,
    certain_events,
    declared_events,
    is_vital_status,
    read_events,
    without_the_living,
)
from omicsnet.cohort.clinical.times import Clock, Plan
from omicsnet.cohort.clinical.titles import (
    ENDPOINTS,
    HAPPENINGS,
    VAGUE,
    is_cause_of_death,
    only_the_dead_have,
    read_title,
)
from omicsnet.cohort.data import Doubt
from omicsnet.cohort.spec import ClinicalSpec, EndpointSpec
from omicsnet.wording import listed


@dataclass
class Outcomes:
    # NAME_time and NAME_event of the endpoints that can be tested.
    columns: dict[str, pd.Series] = field(default_factory=dict)
    # The columns that were read, each with the standard column that it stands for.
    sources: dict[str, str] = field(default_factory=dict)
    # The columns that a note names as not tested, and the settings that played a part.
    untested: set[str] = field(default_factory=set)
    settings: set[str] = field(default_factory=set)
    # The endpoints that have events, tested or not.
    with_events: set[str] = field(default_factory=set)
    # Every column that holds an event, a time or a date, used or not.
    titles: Titles = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class _Source:
    """A table with an endpoint's events, and beside them what other tables hold of its times."""

    table: ClinicalColumns
    titles: Titles
    # Best first. Empty where only a date or time of death tells who died.
    events: list[str]


def setting_for(name: str, keys: str) -> str:
    return f"`endpoints: {{{name}: {{{keys}}}}}` under `clinical:` in cohort.yaml"


def read_outcomes(tables: Sequence[ClinicalColumns], spec: ClinicalSpec) -> Outcomes:
    """Find every endpoint. Overall survival is first, since a cause of death shares its time."""
    titles = [outcome_columns(table) for table in tables]
    everywhere = {column: title for found in reversed(titles) for column, title in found.items()}
    events = [event_columns(found, spec.endpoints, everywhere) for found in titles]
    outcomes = Outcomes(titles=everywhere)
    names = dict.fromkeys(("os", *(name for found in events for name in found), *spec.endpoints))
    for name in dict.fromkeys((*(name for name in ENDPOINTS if name in names), *names)):
        stated = spec.endpoints.get(name, EndpointSpec())
        own = [found.get(name, []) for found in events]
        if stated.event:
            own = [[key(stated.event)] * (key(stated.event) in table.text) for table in tables]
        if not (sources := _sources(name, tables, titles, own)):
            continue
        outcomes.with_events.add(name)
        try:
            _add_endpoint(name, stated, sources, outcomes)
        except UnsettledError as error:
            outcomes.doubts.append(error.doubt)
            outcomes.notes.append(f"{not_tested(name)} until its columns are settled.")
            outcomes.untested.update(*own)
    return outcomes


def _sources(
    name: str, tables: Sequence[ClinicalColumns], titles: Sequence[Titles], own: list[list[str]]
) -> list[_Source]:
    """A patient's time comes from the table with their event, or from one that has no events."""
    if name == "os" and not any(own):
        givers = [i for i, table in enumerate(tables) if _deaths_by_date(table, titles[i])]
    else:
        givers = [i for i, columns in enumerate(own) if columns]
    sources = []
    for i in givers:
        table, found = tables[i], titles[i]
        stated = table.spec.endpoints.get(name, EndpointSpec())
        named = [key(column) for column in (stated.time, stated.last_seen, stated.start) if column]
        for j in (j for j in range(len(tables)) if j not in givers):
            lent = [c for c, title in titles[j].items() if title.part != "event"]
            lent += [c for c in (*named, f"{name}_unit") if c in tables[j].text and c not in lent]
            if lent:
                text = fill(table.text, tables[j].text[lent]).loc[table.text.index]
                # A line number would now be that of either table.
                nowhere = pd.Series("", table.text.index)
                source = f"{table.source}, {tables[j].source}"
                table = replace(table, source=source, text=text, places=nowhere)
                found = {**{c: t for c, t in titles[j].items() if c in lent}, **found}
        sources.append(_Source(table, _unclaimed(found, name, table.spec), own[i]))
    return sources


def _unclaimed(titles: Titles, name: str, spec: ClinicalSpec) -> Titles:
    """A bare `time` that cohort.yaml gives to a relapse is not also the time of death."""
    taken = {
        key(stated.time)
        for other, stated in spec.endpoints.items()
        if stated.time and other != name and _sense(other) == "other"
    }
    return {c: title for c, title in titles.items() if not (c in taken and not title.subject)}


def _add_endpoint(
    name: str, spec: EndpointSpec, sources: Sequence[_Source], outcomes: Outcomes
) -> None:
    """The first table to have both a patient's time and their event gives them."""
    pairs = pd.DataFrame({"time": [], "event": []}, pd.Index([], dtype=object), dtype=float)
    notes: list[str] = []
    read: dict[str, str] = {}
    untimed, chosen = [], []
    earlier = {c: times for c, times in outcomes.columns.items() if c.endswith("_time")}
    for source in sources:
        if source.table.text.index.isin(pairs.dropna().index).all():
            continue
        clock = Clock(source.table, source.titles, name, spec, earlier, notes)
        if not (plans := clock.plans(borrow=_sense(name) == "cause" and not spec.time)):
            untimed += source.events[:1]
            notes.append(f"{source.table.source} has no time for {name}, so it adds no patient.")
            continue
        column, events = _events(name, spec, source, notes)
        plan = clock.choose(plans, events)
        borrowed = plan.events == ("os_time",) and name != "os" and not spec.time
        if borrowed and _any_living(events, outcomes):
            untimed.append(column)
            continue
        published = source.table.text[column].str.match(r"[01]:", na=False).any()
        found = pd.DataFrame(
            {"time": clock.days(plan, events, published=published), "event": events}
        )
        pairs = pairs.reindex(pairs.index.union(found.index, sort=False))
        better = found.index[found.count(axis=1) > pairs.loc[found.index].count(axis=1)]
        pairs.loc[better] = found.loc[better]
        notes += _how(name, column, plan, clock.start, borrowed=borrowed)
        times = [c for c in (*plan.columns, clock.start) if c and c not in earlier]
        read |= {column: f"{name}_event"} | dict.fromkeys(times, f"{name}_time")
        chosen.append(plan)
        outcomes.doubts += clock.doubts
        outcomes.settings |= clock.settings
    outcomes.sources = read | outcomes.sources
    if not chosen:
        if untimed:
            outcomes.notes.append(_no_time(name, untimed[0], sources[0]))
            outcomes.untested.update(untimed)
    elif gaps := one_sided_gaps(pairs["time"].notna(), pairs["event"], death=name == "os"):
        outcomes.notes.append(_withheld(name, gaps, chosen[0], pairs))
    else:
        outcomes.columns |= {f"{name}_{part}": pairs[part] for part in ("event", "time")}
        outcomes.notes += notes


def _sense(name: str) -> Sense:
    subject = read_title(name).subject
    if subject in ("os", "death"):
        return "death"
    return "cause" if is_cause_of_death(subject) else "other"


def _any_living(events: pd.Series, outcomes: Outcomes) -> bool:
    """An event that befalls the living too is no cause of death, whatever its name."""
    died = outcomes.columns["os_event"].reindex(events.index)[events == 1]
    return bool((died == 0).mean() > 0.1)


def _filled(table: ClinicalColumns, column: str) -> pd.Series:
    """Return 1 where a column has a value. A 0 or `alive` stands for none."""
    cells, written = without_the_living(table.known(column)), table.text[column].fillna("")
    filled = (cells.notna() & ~cells.isin(("0", "0.0"))).astype(float)
    # An unknown date of death does not make a patient alive.
    return filled.mask(written.map(lambda cell: is_unknown(cell) and key(cell) not in ("", "none")))


def _deaths_by_date(table: ClinicalColumns, titles: Titles) -> str | None:
    """Return a date or time of death that only some have, if the others have a last contact."""
    if not any(title.subject == "contact" for title in titles.values()):
        return None
    deaths = (c for c, title in titles.items() if title.subject == "death")
    return next((c for c in deaths if _filled(table, c).nunique() == 2), None)


def _events(
    name: str, spec: EndpointSpec, source: _Source, notes: list[str]
) -> tuple[str, pd.Series]:
    table, sense, section = source.table, _sense(name), ("clinical", "endpoints", name)
    if not source.events:
        column = str(_deaths_by_date(table, source.titles))
        notes.append(f"No column gives the vital status, so those without a {column} are alive.")
        return column, _filled(table, column)
    column, *others = source.events
    if spec.observed:
        return column, declared_events(table, column, spec.observed, notes)
    happenings = happenings_of(read_title(name).subject)
    signs = [c for c, t in source.titles.items() if t.subject in happenings and t.part != "event"]
    signs += [c for c in table.text if sense == "death" and only_the_dead_have(c)]
    witnesses = {c: certain_events(table.known(c), source.titles[c], sense) for c in others}
    witnesses |= {c: _filled(table, c) for c in signs}
    witnesses = {c: events for c, events in witnesses.items() if events.nunique() == 2}
    title = source.titles.get(column, read_title(column))
    events = read_events(table, column, title, sense, witnesses, section, notes)
    vague = title.subject in VAGUE and name == "os" and not is_vital_status(table.known(column))
    if vague and not spec.event and (rival := _rival(source, events, witnesses)):
        cause = f"{table.source}: {column} does not say what its event is, and {rival}."
        line = f"event: {column}  # if it is death; or else the column that is"
        raise UnsettledError(Doubt("event", cause, line, section))
    for other, account in witnesses.items():
        if len(odd := events.index[(events == 0) & (account == 1)]) and other in signs:
            notes.append(f"These have a {other}, but no event in {column}: {examples(odd)}.")
    return column, events


def _rival(source: _Source, events: pd.Series, witnesses: dict[str, pd.Series]) -> str | None:
    """Give a reason to doubt that a bare `event` or `status` is death."""
    others = source.events[1:]
    agreement = {c: events.eq(account)[account.notna()].mean() for c, account in witnesses.items()}
    if any(share >= 0.9 for c, share in agreement.items() if c not in others):
        return None
    for other in others:
        codes = source.table.known(other)
        # The same split under other codes is no rival.
        if events.groupby(codes).nunique().max() > 1:
            return f"it differs from {other}"
    if signs := [c for c in agreement if c not in others]:
        return f"it does not agree with {signs[0]}"
    titles, declared = source.titles, source.table.spec.endpoints
    paired = {title.subject for title in titles.values() if title.part == "event"}
    paired |= {name for name, stated in declared.items() if stated.event}
    for time, title in titles.items():
        kin = {title.subject, *happenings_of(title.subject)}
        kin.update(HAPPENINGS.get(title.subject, ("", ()))[1])
        if title.part == "time" and kin & ENDPOINTS.keys() and not kin & {"os", *paired}:
            return f"it may belong to {time}"
    return None


def _how(name: str, event: str, plan: Plan, start: str | None, *, borrowed: bool) -> list[str]:
    since = f", counted from {start}" if start else ""
    if borrowed:
        return [f"{event} is a cause of death with no time of its own, so it uses os_time."]
    if plan.events != plan.censored:
        groups = ("the dead", "the living") if name == "os" else ("events", "the censored")
        first, second = (
            f"{'the latest of ' * (len(columns) > 1)}{listed(columns)} for {group}"
            for columns, group in zip(plan, groups, strict=True)
        )
        return [f"Endpoint {name}: event from {event}; {first}, and {second}{since}."]
    if (*plan.events, event) != (f"{name}_time", f"{name}_event"):
        return [f"Endpoint {name}: time from {plan.events[0]}{since}, event from {event}."]
    return []


def _no_time(name: str, column: str, source: _Source) -> str:
    dates = [c for c in source.table.text if read_title(c).part == "date"]
    dates = list(dict.fromkeys(dates + [c for c, t in source.titles.items() if t.part == "date"]))
    note = f"{not_tested(name)}: {column} has no survival time beside it. "
    if dates:
        return note + (
            f"To take one from full dates ({examples(dates, 6)}), write "
            f"{setting_for(name, 'start: COLUMN, time: COLUMN')}."
        )
    return note + f"If it has one, write {setting_for(name, f'event: {column}, time: COLUMN')}."


def _withheld(name: str, gaps: str, plan: Plan, pairs: pd.DataFrame) -> str:
    lacking = pairs["time"].isna().groupby(pairs["event"]).mean().idxmax()
    keys = "time: COLUMN" if lacking else "last_seen: COLUMN"
    gdc = name == "os" and not lacking and any("days_to" in column for column in plan.columns)
    return (
        f"{not_tested(name)}: {gaps}. Leaving them out would bias every curve. Fill in "
        f"{listed(plan.columns)}, or name the column with their times: {setting_for(name, keys)}."
        + " The GDC keeps these in follow_up.tsv, which belongs beside clinical.tsv."
        * gdc
    )
