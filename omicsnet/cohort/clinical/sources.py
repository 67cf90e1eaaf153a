"""The tables that hold an endpoint, each with what the others add to it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from omicsnet.cohort.cells import key
from omicsnet.cohort.clinical.candidates import (
    Titles,
)
from omicsnet.cohort.clinical.columns import ClinicalColumns, fill, is_unknown
from omicsnet.cohort.clinical.events import (
    Sense,
    without_the_living,
)
from omicsnet.cohort.clinical.titles import (
    is_cause_of_death,
    read_title,
)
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
