"""Each patient's days to an endpoint's event, or to the end of their follow-up."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import pandas as pd

from omicsnet.cohort.cells import examples, key
from omicsnet.cohort.clinical.candidates import Titles, happenings_of
from omicsnet.cohort.clinical.columns import ClinicalColumns, UnsettledError
from omicsnet.cohort.clinical.completeness import one_sided_gaps
from omicsnet.cohort.clinical.dates import days_since, holds_dates
from omicsnet.cohort.clinical.events import without_the_living
from omicsnet.cohort.clinical.titles import only_the_dead_have, read_title, unit_of
from omicsnet.cohort.data import Doubt
from omicsnet.cohort.spec import EndpointSpec, TimeUnit
from omicsnet.errors import InputError

DAYS: dict[TimeUnit, float] = {"days": 1.0, "weeks": 7.0, "months": 30.4375, "years": 365.25}


class Plan(NamedTuple):
    """The columns that time those with the event, and the others. Of several, the latest counts."""

    events: tuple[str, ...]
    censored: tuple[str, ...]

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys((*self.events, *self.censored)))


@dataclass
class Clock:
    """Reads the times of one endpoint from one table, and keeps what there is to say of them."""

    table: ClinicalColumns
    titles: Titles
    name: str
    spec: EndpointSpec
    # The times of the endpoints read so far, such as os_time, in days.
    earlier: Mapping[str, pd.Series]
    notes: list[str] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)
    # The settings that played a part, and the column that dates were counted from.
    settings: set[str] = field(default_factory=set)
    start: str | None = None

    def plans(self, *, borrow: bool) -> list[Plan]:
        """Return the ways to time the endpoint, best first. With `borrow`, os_time is the last."""
        plans = list(self._plans())
        if borrow and "os_time" in self.earlier:
            plans.append(Plan(("os_time",), ("os_time",)))
        if self.spec.last_seen:
            plans = [Plan(plan.events, (key(self.spec.last_seen),)) for plan in plans]
        there = {*self.table.text, *self.earlier}
        return [
            plan
            for plan in dict.fromkeys(plans)
            if plan.columns
            and there.issuperset(plan.columns)
            and (self._starts() or not any(map(self._is_date, plan.columns)))
        ]

    def choose(self, plans: list[Plan], events: pd.Series) -> Plan:
        """Return the first plan that times most patients fairly, or else that times any."""

        def fault(plan: Plan) -> tuple[bool, bool]:
            filled = pd.DataFrame({c: self._cells(c).notna() for c in plan.columns})
            timed = self._by_outcome(filled.astype(float), plan, events).eq(1)
            few = timed.sum() <= events.count() / 2
            return not timed.any(), few or bool(one_sided_gaps(timed, events, death=False))

        return min(plans, key=fault)

    def days(self, plan: Plan, events: pd.Series, *, published: bool) -> pd.Series:
        """`published` marks cBioPortal's tables, whose few negative times users cannot correct."""
        dated = [column for column in plan.columns if self._is_date(column)]
        spans = self._since_start(dated) if dated else pd.DataFrame(index=events.index)
        spans = spans.assign(**{c: self._duration(c) for c in plan.columns if c not in dated})
        times = self._by_outcome(spans, plan, events)
        if (negative := times < 0).any():
            patient = negative.idxmax()
            column = spans.loc[patient].eq(times[patient]).idxmax()
            # TCGA publishes some too, under titles like days_to_death.
            if not (published or _counts_days(column)):
                self._refuse_negative(patient, column, times[patient])
            self.notes.append(
                f"Negative {column} counts as missing: {examples(times.index[negative])}."
            )
        censored = times[events == 0].dropna()
        # A time that is 0 for nearly all without the event only marks that they have none.
        if len(censored) >= 5 and (censored == 0).mean() > 0.8:
            negative |= (events == 0) & (times == 0)
        return times.mask(negative)

    def _plans(self) -> Iterator[Plan]:
        subject = read_title(self.name).subject
        happened = self._columns(*happenings_of(subject))
        # Follow-up for a relapse may end long before that for death, so only death uses it.
        seen = self._columns("contact") if self.name == "os" else []
        vague = self._columns("followup", "") if self.name == "os" else []
        last = [tuple(c for c in seen if self._is_date(c) == dated) for dated in (False, True)]
        last += [(column,) for column in vague if self.titles[column].subject]
        last = [columns for columns in last if columns]
        if self.spec.time:
            time = key(self.spec.time)
            if time in seen and self._is_date(time):
                yield from (Plan((c,), (time,)) for c in happened if self._is_date(c))
            yield Plan((time,), (time,))
            yield from (Plan((time,), columns) for columns in last)
            return
        own = [f"{self.name}_time"] * (f"{self.name}_time" in self.titles)
        own += [c for c in self._columns(subject) if c not in happened]
        yield from (Plan((c,), (c,)) for c in own)
        pairs = [Plan((c,), columns) for c in happened for columns in last]
        yield from (plan for plan in pairs if not any(map(self._is_date, plan.columns)))
        yield from (Plan((c,), (c,)) for c in vague)
        open_ended = [c for c in happened if not (self._is_date(c) or only_the_dead_have(c))]
        yield from (Plan((c,), (c,)) for c in open_ended)
        yield from sorted(pairs, key=lambda plan: len(set(map(self._is_date, plan.columns))))
        yield from (Plan((c,), columns) for c in own for columns in last)
        if not happened:  # With no date of death, a registry's last date for the dead is that.
            yield from (Plan(c, c) for c in last if self._is_date(c[0]))
        yield from (Plan((c,), ()) for c in happened)
        yield from (Plan((), columns) for columns in last)

    def _columns(self, *subjects: str) -> list[str]:
        """Return the subjects' times in the finest unit first, and then their dates."""
        found = {
            c: t for c, t in self.titles.items() if t.subject in subjects and t.part != "event"
        }
        return sorted(
            found,
            key=lambda c: (
                found[c].part == "date",
                read_title(c).part is None,
                "time" not in c,
                DAYS[found[c].unit or "days"],
            ),
        )

    def _cells(self, column: str) -> pd.Series:
        if column in self.earlier:
            return self.earlier[column].reindex(self.table.text.index)
        return without_the_living(self.table.known(column))

    def _is_date(self, column: str) -> bool:
        if column in self.earlier:
            return False
        if column in self.titles:
            return self.titles[column].part == "date"
        return holds_dates(self._cells(column), numbers=self.spec.start is not None)

    def _starts(self) -> list[str]:
        if stated := self.spec.start or self.table.spec.endpoints.get("os", self.spec).start:
            return [key(stated)] if key(stated) in self.table.text else []
        return [c for c in self._columns("start") if self.titles[c].part == "date"]

    def _since_start(self, columns: list[str]) -> pd.DataFrame:
        self.start, *others = self._starts()
        if others:
            cause = f"{self.table.source}: time may count from {self.start} or from {others[0]}."
            line = f"start: {self.start}  # or {examples(others)}"
            raise UnsettledError(Doubt("time", cause, line, ("clinical", "endpoints", self.name)))
        self.settings |= {"date_order", f"endpoints.{self.name}.start"}
        text = pd.DataFrame({column: self._cells(column) for column in (self.start, *columns)})
        return days_since(replace(self.table, text=text), self.start, columns)

    def _duration(self, column: str) -> pd.Series:
        if column in self.earlier:
            return self._cells(column)
        table = replace(self.table, text=self._cells(column).to_frame())
        times = table.numbers(column, self.doubts)
        unit = self._unit(column)
        if unit is None and times.count() >= 20 and times.max() <= DAYS["years"]:
            cause = (
                f"{table.source}: the longest {column} is {times.max():g}, which is under a year "
                "if it is in days."
            )
            line = "time_unit: months  # or days, weeks, years"
            self.doubts.append(Doubt("time_unit", cause, line, ("clinical",)))
        if unit not in (None, "days"):
            self.notes.append(f"{column} is in {unit}; {self.name}_time holds it in days.")
        return times * DAYS[unit or "days"]

    def _unit(self, column: str) -> TimeUnit | None:
        if self.spec.unit and not _counts_days(column):
            self.settings.add(f"endpoints.{self.name}.unit")
            return self.spec.unit
        units = self.table.text.get(f"{self.name}_unit", pd.Series()).dropna().unique()
        if len(units) > 1:
            raise InputError(
                f"{self.table.source}: {self.name}_unit mixes {examples(units)}. Use one unit."
            )
        stated = read_title(column).unit or unit_of(key(" ".join((column, *units))).split("_"))
        if not stated:
            self.settings.add("time_unit")
        return stated or self.table.spec.time_unit

    def _by_outcome(self, values: pd.DataFrame, plan: Plan, events: pd.Series) -> pd.Series:
        with_event, without = (values[list(columns)].max(axis=1) for columns in plan)
        return with_event.where(events == 1, without).astype(float)

    def _refuse_negative(self, patient: str, column: str, days: float) -> None:
        cell = self.table.text.at[patient, column]
        fault = (
            f"which is {-days:g} days before {self.start}"
            if self._is_date(column)
            else "but a time cannot be negative"
        )
        cause = (
            f"{self.table.place(patient)}: {column!r} is {cell}, {fault}. Correct it, or empty "
            "the cell to leave this patient out of the survival analysis."
        )
        self.doubts.append(Doubt("time", cause))


def _counts_days(column: str) -> bool:
    return "days_to" in column
