"""Survival in the forms that people record it, turned into NAME_time (days) and NAME_event."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import pandas as pd

from omicsnet.cohort.cells import examples, key
from omicsnet.cohort.clinical.candidates import Titles, event_columns, outcome_columns
from omicsnet.cohort.clinical.columns import ClinicalColumns, UnsettledError
from omicsnet.cohort.clinical.completeness import not_tested, one_sided_gaps
from omicsnet.cohort.clinical.sources import (
    Source,
    events_of,
    refuse_a_shared_time,
    sense_of,
    sources_of,
)
from omicsnet.cohort.clinical.times import Clock, Plan
from omicsnet.cohort.clinical.titles import ENDPOINTS, read_title
from omicsnet.cohort.data import Doubt
from omicsnet.cohort.spec import ClinicalSpec, EndpointSpec
from omicsnet.wording import listed


@dataclass
class Outcomes:
    """The endpoints that were read, and the columns that they came from."""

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


def setting_for(name: str, keys: str) -> str:
    """Say where in cohort.yaml these keys of an endpoint go."""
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
        if not (sources := sources_of(name, tables, titles, own)):
            continue
        outcomes.with_events.add(name)
        try:
            _add_endpoint(name, stated, sources, outcomes)
        except UnsettledError as error:
            outcomes.doubts.append(error.doubt)
            outcomes.notes.append(f"{not_tested(name)} until its columns are settled.")
            outcomes.untested.update(*own)
    return outcomes


def _add_endpoint(
    name: str, spec: EndpointSpec, sources: Sequence[Source], outcomes: Outcomes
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
        if not (plans := clock.plans(borrow=sense_of(name) == "cause" and not spec.time)):
            untimed += source.events[:1]
            notes.append(f"{source.table.source} has no time for {name}, so it adds no patient.")
            continue
        column, events = events_of(name, spec, source, notes)
        plan = clock.choose(plans, events)
        if name == "os" and not spec.time:
            refuse_a_shared_time(plan, events, source)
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


def _any_living(events: pd.Series, outcomes: Outcomes) -> bool:
    """An event that befalls the living too is no cause of death, whatever its name."""
    died = outcomes.columns["os_event"].reindex(events.index)[events == 1]
    return bool((died == 0).mean() > 0.1)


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


def _no_time(name: str, column: str, source: Source) -> str:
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
    columns = (plan.events if lacking else plan.censored) or ("their times",)
    gdc = name == "os" and not lacking and any("days_to" in column for column in plan.columns)
    return (
        f"{not_tested(name)}: {gaps}. Leaving them out would bias every curve. Fill in "
        f"{listed(columns)}, or name the column that has them: {setting_for(name, keys)}."
        + " The GDC keeps these in follow_up.tsv, which belongs beside clinical.tsv."
        * gdc
    )
