"""Clinical variables by subtype, and agreement with existing labels."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

from omicsnet.cohort.data import Cohort
from omicsnet.describe.grouping import Grouping
from omicsnet.describe.results import Agreement, TableOne, Unavailable
from omicsnet.stats.arrays import Floats
from omicsnet.stats.categories import natural_order
from omicsnet.stats.contingency import chi_squared
from omicsnet.stats.fdr import benjamini_hochberg
from omicsnet.stats.groups import kruskal_wallis
from omicsnet.wording import number

_MAX_LEVELS = 15
# Whole numbers with this few values are codes, such as a grade.
_MAX_NUMERIC_LEVELS = 5
_MAX_TRACKS = 6
_MAX_TRACK_LEVELS = 8
_EVERYONE = "All"


def make_table_one(cohort: Cohort, grouping: Grouping) -> TableOne | Unavailable:
    """Summarise and test each clinical variable by subtype."""
    variables, too_varied = _variables(cohort, grouping)
    if not variables:
        return Unavailable(
            "Table 1 needs clinical variables such as age or stage: add them to a clinical table."
        )
    cells, tests, counts, numeric = [], [], [], {}
    for name, values in variables.items():
        if values.dtype == object:
            crossed = _cross(values, grouping)
            counts.append(_long(crossed, "variable", name))
            counts[-1]["share"] = (crossed / crossed.sum()).to_numpy().ravel()
            result = chi_squared(crossed)
            method = "chi-squared, simulated" if result.simulated else "chi-squared"
            test = ("categorical", method, "Cramér's V", result.cramers_v, result.p)
        else:
            numeric[name] = values
            ranked = kruskal_wallis(values, grouping.labels)
            test = ("numeric", "Kruskal-Wallis", "eta squared", *ranked)
        tests.append((name, values.count(), *test))
        cells += [(name, *cell) for cell in _cells(values, grouping)]

    names = ["variable", "patients", "kind", "test", "effect_name", "effect", "p"]
    tested = pd.DataFrame(tests, columns=names)
    no_counts = pd.DataFrame(columns=["variable", "level", "subtype", "count", "share"])
    return TableOne(
        pd.DataFrame(cells, columns=["variable", "level", "column", "is_total", "text"]),
        tested.assign(q=benjamini_hochberg(tested["p"])),
        pd.concat(counts or [no_counts], ignore_index=True),
        pd.DataFrame(numeric, index=grouping.labels.index),
        (f"Left out for having over {_MAX_LEVELS} levels: {', '.join(too_varied)}.",)
        if too_varied
        else (),
    )


def compare_labels(cohort: Cohort, grouping: Grouping) -> Agreement | Unavailable:
    """Compare with the reference labels or, without any, with each category that has no role."""
    roles, clinical = cohort.roles, cohort.clinical.reindex(grouping.labels.index)
    labels = {name: _as_text(clinical[name]) for name in roles.reference} or {
        name: values
        for name, values in _variables(cohort, grouping)[0].items()
        if values.dtype == object and name not in (*roles.technical, *roles.adjustment)
    }
    labels = {name: values.dropna() for name, values in labels.items() if values.nunique() > 1}
    if not labels:
        return Unavailable(
            "Agreement needs existing labels for these patients: add a clinical column "
            "and give it the role `reference` in cohort.yaml."
        )
    rows, flows = [], []
    for name, values in labels.items():
        crossed = _cross(values, grouping)
        index = adjusted_rand_score(values.factorize()[0], grouping.codes(values.index))
        result = chi_squared(crossed)
        rows.append((name, len(values), index, result.cramers_v, result.p))
        flows.append(_long(crossed, "label", name))
    table = pd.DataFrame(rows, columns=["label", "patients", "adjusted_rand", "cramers_v", "p"])
    table["q"] = benjamini_hochberg(table["p"])
    table = table.sort_values("adjusted_rand", ascending=False, kind="stable", ignore_index=True)
    return Agreement(table, pd.concat(flows).query("count > 0").reset_index(drop=True))


def choose_tracks(cohort: Cohort, grouping: Grouping, names: list[str] | None) -> pd.DataFrame:
    """Return the columns named or else a few that can be read at a glance, roles first."""
    if names is not None:
        columns = {name: cohort.column(name, setting="describe.tracks") for name in names}
        return pd.DataFrame(columns, index=grouping.labels.index)
    legible = {
        name: values
        for name, values in _variables(cohort, grouping)[0].items()
        if values.notna().mean() >= 0.5
        and 1 < values.nunique() <= (_MAX_TRACK_LEVELS if values.dtype == object else np.inf)
    }
    preferred = [*cohort.roles.reference[:3], *cohort.roles.adjustment, *legible]
    chosen = [name for name in dict.fromkeys(preferred) if name in legible][:_MAX_TRACKS]
    return pd.DataFrame({name: legible[name] for name in chosen}, index=grouping.labels.index)


def _variables(cohort: Cohort, grouping: Grouping) -> tuple[dict[str, pd.Series], list[str]]:
    """Return each variable but the outcomes, as text or numbers, and those with too many levels."""
    clinical = cohort.variables.reindex(grouping.labels.index)
    variables, too_varied = {}, []
    for name, values in clinical.dropna(axis=1, how="all").items():
        is_measure = (
            pd.api.types.is_numeric_dtype(values)
            and name not in cohort.roles.reference
            and (cohort.clinical[name].nunique() > _MAX_NUMERIC_LEVELS or (values % 1 > 0).any())
        )
        if is_measure:
            variables[name] = values.astype(float)
        elif values.nunique() <= _MAX_LEVELS:
            variables[name] = _as_text(values)
        else:
            too_varied.append(name)
    return variables, too_varied


def _as_text(values: pd.Series) -> pd.Series:
    write = "{:.10g}".format if pd.api.types.is_float_dtype(values) else str
    return values.map(write, na_action="ignore").astype(object)


def _cross(values: pd.Series, grouping: Grouping) -> pd.DataFrame:
    """Count patients by level and subtype."""
    counts = pd.crosstab(values.to_numpy(), grouping.labels[values.index].to_numpy())
    levels = natural_order(values.dropna())
    return counts.reindex(index=levels, columns=list(grouping.subtypes), fill_value=0)


def _long(crossed: pd.DataFrame, key: str, name: str) -> pd.DataFrame:
    index = pd.MultiIndex.from_product([[name], *crossed.axes], names=[key, "level", "subtype"])
    return pd.DataFrame({"count": crossed.to_numpy().ravel()}, index=index).reset_index()


def _cells(values: pd.Series, grouping: Grouping) -> Iterator[tuple[str, str, bool, str]]:
    """Yield level, column, is_total and text."""
    everyone, labels = values.to_numpy(), grouping.labels.to_numpy()
    columns = [(_EVERYONE, True, everyone)]
    columns += [(subtype, False, everyone[labels == subtype]) for subtype in grouping.subtypes]
    levels = natural_order(values.dropna()) if values.dtype == object else None
    for column, is_total, part in columns:
        known = part[pd.notna(part)]
        if levels is None:
            yield "median (Q1 to Q3)", column, is_total, _quartiles(known)
        for level in levels or ():
            count = np.count_nonzero(known == level)
            yield level, column, is_total, f"{count} ({count / max(len(known), 1):.0%})"
        if values.hasnans:
            yield "(missing)", column, is_total, str(len(part) - len(known))


def _quartiles(values: Floats) -> str:
    if len(values) == 0:
        return ""
    # Without separators, so that a year reads as one.
    low, middle, high = (number(v).replace(",", "") for v in np.percentile(values, [25, 50, 75]))
    return f"{middle} ({low} to {high})"
