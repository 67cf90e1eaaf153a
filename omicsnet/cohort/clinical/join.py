"""Clinical tables, typed and joined into one."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from omicsnet.cohort.cells import examples, is_number, key
from omicsnet.cohort.clinical.columns import ClinicalColumns, fill, one_spelling
from omicsnet.cohort.clinical.outcomes import Outcomes, read_outcomes
from omicsnet.cohort.clinical.roles import (
    add_usual_columns,
    assign_roles,
    is_technical,
    usual_sources,
)
from omicsnet.cohort.clinical.unused import unused_columns, unused_settings
from omicsnet.cohort.data import Doubt, Roles
from omicsnet.cohort.identifiers import respell
from omicsnet.cohort.spec import ClinicalSpec
from omicsnet.errors import InputError

# Ages that are capped to hide the very old.
_CAPPED = re.compile(r"^[<>≤≥]=? ?(?=\d+$)|(?<=\d)\+$")


@dataclass(frozen=True, eq=False)
class Clinical:
    """The clinical tables joined into one, with what was said while reading them."""

    table: pd.DataFrame
    roles: Roles
    notes: tuple[str, ...]
    doubts: tuple[Doubt, ...]
    standardised: dict[str, str]
    stray_text: dict[str, pd.Series]


def build_clinical(tables: Sequence[ClinicalColumns], spec: ClinicalSpec) -> Clinical:
    """Join tables by patient. The first table to have a value, or an endpoint, gives it."""
    joined, respelt = pd.DataFrame(index=pd.Index([], name="sample", dtype=object)), []
    for table in tables:
        spelling = respell(table.text.index, joined.index)
        cells, lines = (part.rename(index=spelling) for part in (table.text, table.places))
        respelt.append(replace(table, text=cells, places=lines))
        joined = fill(joined, cells)
    places = pd.concat([pd.Series(dtype=object), *(table.places for table in tables[:1])])
    source = ", ".join(table.source for table in tables)
    text = ClinicalColumns(source, joined, places.reindex(joined.index, fill_value=""), spec)
    outcomes = read_outcomes(respelt, spec)
    _require_columns(joined.columns, outcomes, spec)
    endpoints = pd.DataFrame(outcomes.columns, joined.index)
    notes = [
        *outcomes.notes,
        *unused_columns(text, outcomes),
        *unused_settings(tables, outcomes, spec),
    ]
    doubts = [*(doubt for table in tables for doubt in table.doubts), *outcomes.doubts]
    usual = usual_sources(joined)
    typed, stray = {}, {}
    for name in (name for name in joined if name not in endpoints):
        typed[name], stray[name] = _typed(text, name, usual.get(name, name), notes, doubts)
    order = list(dict.fromkeys((*joined, *endpoints)))
    clinical = pd.DataFrame({**typed, **dict(endpoints.items())}, joined.index)[order]
    renamed = _false_events(clinical.columns, endpoints)
    clinical = add_usual_columns(clinical.rename(columns=renamed), usual, notes)
    roles = assign_roles(clinical, spec)
    _require_roles(clinical, roles)
    sources = {
        renamed.get(old, old): new for old, new in outcomes.sources.items() if old not in endpoints
    }
    return Clinical(
        clinical,
        roles,
        tuple(dict.fromkeys(notes)),
        tuple(dict.fromkeys(doubts)),
        sources | usual,
        {name: cells for name, cells in stray.items() if len(cells)},
    )


def _false_events(columns: pd.Index, endpoints: pd.DataFrame) -> dict[str, str]:
    """Return new names: only tested endpoints may pair up as NAME_time and NAME_event."""
    unchecked = [c for c in columns if c.endswith("_event") and c not in endpoints]
    return {c: f"{c}_as_read" for c in unchecked if c.removesuffix("_event") + "_time" in columns}


def _typed(
    table: ClinicalColumns, name: str, standard: str, notes: list[str], doubts: list[Doubt]
) -> tuple[pd.Series, pd.Series]:
    """Return a column as numbers or text, and the cells given up to keep it as numbers."""
    cells = table.known(name)
    nothing = cells.iloc[:0]
    if standard == "age" and cells.str.contains(_CAPPED, na=False).any():
        notes.append("Ages such as >89 count as their bound.")
        cells = cells.str.replace(_CAPPED, "", regex=True)
    numeric = replace(table, text=cells.to_frame())
    share = 0.0 if is_technical(name, table.spec) else numeric.numeric_share(name)
    stray = cells.dropna() if 0.5 < share < 1 else nothing
    stray = stray[~stray.map(is_number).astype(bool)]
    # Among a few distinct numbers, text such as stage 3B is a further level.
    mostly = len(stray) > 0 and cells.drop(stray.index).nunique() > min(10, len(cells) / 2)
    used = standard == "age" or name in map(key, table.spec.adjustment or ())
    if share == 1 or (mostly and used):
        numeric = replace(table, text=cells.mask(cells.index.isin(stray.index)).to_frame())
        unclear: list[Doubt] = []
        try:
            numbers = numeric.numbers(name, doubts if used else unclear)
        except InputError:
            if used:
                raise
        else:
            notes.extend(f"{doubt.cause} It was read with a decimal point." for doubt in unclear)
            return numbers, stray
    if mostly:
        notes.append(
            f"{name} is text, because not all its cells are numbers: {examples(stray.unique())}. "
            "Correct them, or list them under `clinical: missing:` in cohort.yaml."
        )
    return one_spelling(table.text[name], notes), nothing


def _require_columns(columns: Sequence[str], outcomes: Outcomes, spec: ClinicalSpec) -> None:
    # The time of an endpoint that is withheld can be named too.
    known = list(dict.fromkeys((*columns, *outcomes.sources.values())))
    for name, endpoint in spec.endpoints.items():
        for column in (endpoint.time, endpoint.last_seen, endpoint.start, endpoint.event):
            if column and key(column) not in (columns if column == endpoint.event else known):
                raise _unknown(column, f"the endpoint {name}", known)
        if name not in outcomes.with_events:
            raise _unknown(f"{name}_event", f"the endpoint {name}", known)


def _require_roles(clinical: pd.DataFrame, roles: Roles) -> None:
    for role, names in vars(roles).items():
        for name in names:
            if name not in clinical:
                raise _unknown(name, role, clinical.columns)


def _unknown(name: str, setting: str, columns: Sequence[str]) -> InputError:
    return InputError(
        f"cohort.yaml needs {name!r} for {setting}, but there is no such clinical column. "
        f"Choose from: {examples(columns, 40) or 'none, as there is no clinical table'}."
    )
