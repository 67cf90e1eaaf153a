"""Are the subtypes a batch, a pattern of missing layers, or a difference in overall signal?"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from omicsnet.cluster.artefacts import Explanations, biological_columns, in_order, patient_variables
from omicsnet.cohort.data import Cohort
from omicsnet.evaluate.hazards import MAX_LEVELS, is_measurement
from omicsnet.stats.contingency import chi_squared
from omicsnet.stats.fdr import benjamini_hochberg
from omicsnet.stats.groups import kruskal_wallis
from omicsnet.wording import listed, p_text, words

_CRAMERS_V, _CORRELATION_RATIO = "Cramér's V", "correlation ratio"
# From here on, a significant association is strong enough to have shaped the subtypes.
_STRONG = {_CRAMERS_V: 0.3, _CORRELATION_RATIO: 0.5}
# A column is nested in another where it leaves this share of the errors in guessing that one.
_ERRORS_LEFT = 0.1
# The share of a technical column's patients for whom a biological one must be known.
_KNOWN = 0.9
_RESAMPLES = 1999


@dataclass(frozen=True)
class Confounding:
    """The subtypes' association with each technical variable."""

    # One row per variable: variable, kind (`technical`, `removed`, `sex`, `missing layers` or
    # `mean signal`), measure, effect (0 to 1), p, q, confounded, and inseparable_from: the clinical
    # column that a technical one is nested in and that accounts for its association, or else empty.
    table: pd.DataFrame
    sentences: tuple[str, ...]


def assess_confounding(
    cohort: Cohort,
    labels: pd.Series,
    *,
    level: float = 0.05,
    explanations: Explanations | None = None,
    removed: Sequence[str] = (),
) -> Confounding:
    """Test the subtypes against each technical variable, at a false discovery rate of `level`.

    Real subtypes often differ in sex and in mean signal. Those raise an alarm only where
    `explanations` finds that they account for the difference between two subtypes.
    """
    labels = labels.dropna()
    rows = [
        (name, kind, *_association(labels, values.reindex(labels.index)))
        for name, kind, values in _variables(cohort, removed)
    ]
    table = pd.DataFrame(rows, columns=["variable", "kind", "measure", "effect", "p"])
    table = table.dropna(subset="p").reset_index(drop=True)
    table["q"] = benjamini_hochberg(table["p"])
    strong = (table["q"] < level) & (table["effect"] >= table["measure"].map(_STRONG))
    nested_in = [
        _inseparable_from(cohort, labels, name, level) if is_strong and kind == "technical" else ""
        for name, kind, is_strong in zip(table["variable"], table["kind"], strong, strict=True)
    ]
    table["confounded"] = strong & np.array([not name for name in nested_in], dtype=bool)
    natural = table["kind"].isin(("sex", "mean signal"))
    if (strong & natural).any():
        table["confounded"] &= ~natural | table["variable"].isin(_to_blame(labels, explanations))
    table["inseparable_from"] = nested_in
    return Confounding(table, tuple(_sentences(table, level)) if labels.nunique() > 1 else ())


def _to_blame(labels: pd.Series, explanations: Explanations | None) -> set[str]:
    pairs = combinations(labels.unique(), 2)
    splits = (labels[labels.isin(pair)] == pair[1] for pair in pairs)
    causes = filter(None, map(explanations.of, splits)) if explanations else ()
    return {_mean_signal(c.source) if c.kind == "signal" else c.kind for c in causes}


def _mean_signal(layer: str) -> str:
    return f"mean {words(layer)} signal"


def _variables(cohort: Cohort, removed: Sequence[str]) -> Iterator[tuple[str, str, pd.Series]]:
    columns = [cohort.column(name, setting="prepare.remove") for name in removed]
    again = {str(own.name): own for own in (*columns, cohort.study) if own is not None}
    yield from ((name, "removed", values) for name, values in again.items())
    yield from (each for each in patient_variables(cohort) if each[0] not in again)
    for name, values in cohort.analysed.items():
        # pandas would copy the layer, which may be a whole array.
        known = ~np.isnan(cells := values.to_numpy())
        with np.errstate(invalid="ignore"):
            means = cells.sum(axis=1, where=known, dtype=float) / known.sum(axis=1)
        yield _mean_signal(name), "mean signal", pd.Series(means, values.index)


def _association(labels: pd.Series, values: pd.Series) -> tuple[str, float, float]:
    """Return the measure, its size and the p-value, which is NaN where nothing can be tested."""
    known = values.notna()
    labels, values = labels[known], values[known]
    if labels.nunique() < 2 or values.nunique() < 2:
        return "", np.nan, np.nan
    if values.nunique() > len(values) / 2:  # Dates and serial numbers.
        values = in_order(values)
    if is_measurement(values):
        eta_squared, p = kruskal_wallis(values, labels)
        return _CORRELATION_RATIO, max(eta_squared, 0) ** 0.5, p
    counts = pd.crosstab(values.to_numpy(), labels.to_numpy())
    result = chi_squared(counts, resamples=_RESAMPLES)
    return _CRAMERS_V, result.cramers_v, result.p


def is_nested_in(inner: pd.Series, outer: pd.Series) -> bool:
    """Say whether knowing `inner` all but settles `outer`, as a site may settle the diagnosis."""
    counts = pd.crosstab(inner, outer).to_numpy()
    errors_without = counts.sum() - counts.sum(axis=0).max()
    errors_with = counts.sum() - counts.max(axis=1).sum()
    return bool(errors_with <= _ERRORS_LEFT * errors_without)


def _inseparable_from(cohort: Cohort, labels: pd.Series, technical: str, level: float) -> str:
    """Name a biological column that `technical` is nested in, and within which it is harmless."""
    clinical = cohort.clinical.reindex(labels.index)
    if is_measurement(clinical[technical]):
        return ""
    for name in biological_columns(cohort):
        both = clinical[[technical, name]].dropna()
        if (
            len(both) < _KNOWN * clinical[technical].count()
            or not 2 <= both[name].nunique() <= MAX_LEVELS
            or not is_nested_in(both[technical], both[name])
        ):
            continue
        groups = [group[technical] for _, group in both.groupby(name)]
        within = [_association(labels[group.index], group) for group in groups]
        if not any(p < level / len(within) and v >= _STRONG[_CRAMERS_V] for _, v, p in within):
            return str(name)
    return ""


def _sentences(table: pd.DataFrame, level: float) -> Iterator[str]:
    removed = table["kind"] == "removed"
    for row in table[removed].itertuples():
        how = (
            "still follow"
            if row.confounded
            else "hardly follow"
            if row.q < level
            else "do not follow"
        )
        doubt = ": either its groups truly differ in case mix, or some of the effect is left"
        yield (
            f"With its effect taken out, the subtypes {how} {row.variable} ({row.measure} "
            f"{row.effect:.2f}, {p_text(row.q, 'q')}){doubt * row.confounded}."
        )
    table = table[~removed]
    flagged = table["confounded"] | (table["inseparable_from"] != "")
    signal = table["kind"] == "mean signal"
    for row in table[flagged & ~signal].itertuples():
        evidence = f"{row.measure} {row.effect:.2f}, {p_text(row.q, 'q')}"
        if row.inseparable_from:
            yield (
                f"The subtypes are associated with {row.variable} ({evidence}), which almost "
                f"determines {row.inseparable_from}. The effects of the two cannot be separated, "
                "so this is no proof of an artefact."
            )
        elif row.kind in ("technical", "sex"):
            yield (
                f"The subtypes are confounded with {row.variable} ({evidence}) and may be an "
                f"artefact of it. To regress it out, set prepare.remove=[{row.variable}]."
            )
        else:
            yield (
                f"The subtypes are confounded with the pattern of missing layers ({evidence}): "
                "they may reflect which assays each patient had."
            )
    if (flagged & signal).any():
        rows = table[flagged & signal].itertuples()
        names = listed(f"{row.variable} ({row.measure} {row.effect:.2f})" for row in rows)
        yield (
            f"The subtypes differ in each patient's {names}, and no other layer supports them. "
            "They may reflect sequencing depth, sample loading or sample quality."
        )
    weak = ~flagged & (table["q"] < level)
    if weak.any():
        names = listed(dict.fromkeys(table["variable"].mask(signal, "mean signal")[weak]))
        yield f"They are associated with {names}, but not closely enough to suggest an artefact."
    clear = table[~flagged & ~weak]
    unrelated = list(clear.loc[~signal, "variable"])
    if signal.any() and not (flagged | weak)[signal].any():
        unrelated.append("mean signal")
    if unrelated:
        yield f"No sign of confounding by {listed(unrelated)}."
    if not (table["kind"] == "technical").any() and not removed.any():
        yield "No technical column, such as a batch, plate, site or platform, could be tested."
