"""Notes on the outcome columns and the settings that played no part."""

from collections.abc import Iterable, Iterator, Sequence

from omicsnet.cohort.cells import MISSING, examples
from omicsnet.cohort.clinical.candidates import happenings_of
from omicsnet.cohort.clinical.columns import ClinicalColumns
from omicsnet.cohort.clinical.completeness import not_tested
from omicsnet.cohort.clinical.outcomes import Outcomes, setting_for
from omicsnet.cohort.clinical.titles import ENDPOINTS, HAPPENINGS, mentions_an_outcome, read_title
from omicsnet.cohort.spec import ClinicalSpec

_WHY = {
    "id": "no table has that column",
    "sheet": "no table is a workbook",
    "decimal": "there is no clinical table",
    "time_unit": "no endpoint has a time without a unit",
    "date_order": "no endpoint comes from dates",
    "missing": "no cell has that value",
    "unit": "the endpoint has no time to take it",
    "start": "the endpoint does not come from dates",
}


def unused_columns(table: ClinicalColumns, outcomes: Outcomes) -> Iterator[str]:
    """Name every column that looks like an outcome and is in no endpoint or other note."""
    accounted = {*outcomes.sources, *outcomes.untested}
    begun = _subjects(outcomes.with_events)
    tested = _subjects(name for name in begun if f"{name}_time" in outcomes.columns)
    orphans: dict[str, list[str]] = {}
    spare, strange = [], []
    for column in table.text.columns[table.text.notna().any()].difference(accounted, sort=False):
        title = outcomes.titles.get(column) or read_title(column)
        if title.subject == "start" or not (title.known or mentions_an_outcome(column)):
            continue
        name = title.subject if title.subject in {*ENDPOINTS, *HAPPENINGS} - {"death"} else "os"
        usable = title.known and column in outcomes.titles
        if usable and name in tested:
            spare.append(column)
        elif usable and name not in begun and title.part != "event":
            orphans.setdefault(name, []).append(column)
        else:
            strange.append(column)
    for name, columns in orphans.items():
        yield (
            f"{not_tested(name)}: there is {examples(columns)}, but no column says who had the "
            f"event. If one does, write {setting_for(name, 'event: COLUMN')}."
        )
    if spare:
        yield f"Not used for survival, as other columns come first: {examples(spare, 30)}."
    if strange:
        yield (
            f"Not used for survival, as they make up no endpoint: {examples(strange, 30)}. "
            "`endpoints:` under `clinical:` in cohort.yaml can name them."
        )


def unused_settings(
    tables: Sequence[ClinicalColumns], outcomes: Outcomes, spec: ClinicalSpec
) -> Iterator[str]:
    """Yield a note on each clinical setting that played no part."""
    used = outcomes.settings.union(*(table.settings for table in tables), ["decimal"] * len(tables))
    given = {n: n for n in ("id", "sheet", "decimal", "time_unit", "date_order") if vars(spec)[n]}
    given |= {f"missing.{cell}": "missing" for cell in spec.missing if cell not in MISSING}
    for name, endpoint in spec.endpoints.items():
        given |= {f"endpoints.{name}.{n}": n for n in ("unit", "start") if vars(endpoint)[n]}
    for setting in (setting for setting in given if setting not in used):
        shown = setting.replace("missing.", "missing: ", 1)
        yield f"Not used: clinical.{shown} in cohort.yaml, as {_WHY[given[setting]]}."


def _subjects(names: Iterable[str]) -> set[str]:
    """Return endpoints, with the happenings that serve them."""
    return {n for name in names for n in (name, *happenings_of(read_title(name).subject))}
