"""Are the subtypes a batch, a pattern of missing layers, or a difference in overall signal?"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from omicsnet.cohort.data import Cohort
from omicsnet.stats.categories import encode
from omicsnet.stats.contingency import chi_squared
from omicsnet.stats.fdr import benjamini_hochberg
from omicsnet.stats.groups import kruskal_wallis
from omicsnet.verdict.hazards import MAX_LEVELS, is_measurement
from omicsnet.wording import listed, p_text, words

_CRAMERS_V, _CORRELATION_RATIO = "Cramér's V", "correlation ratio"
# From here on, a significant association is strong enough to have shaped the subtypes.
_STRONG = {_CRAMERS_V: 0.3, _CORRELATION_RATIO: 0.5}
# A technical column is nested in another where it removes this share of the errors in guessing it.
_NESTED = 0.9
_RESAMPLES = 1999


@dataclass(frozen=True)
class Confounding:
    # One row per variable: variable, kind (`technical`, `missing layers` or `mean signal`),
    # measure, effect (0 to 1), p, q, confounded, and inseparable_from: the clinical column that
    # a technical one is nested in and that accounts for its association, or else empty.
    table: pd.DataFrame
    sentences: tuple[str, ...]


def assess_confounding(cohort: Cohort, labels: pd.Series, *, level: float = 0.05) -> Confounding:
    """Test the subtypes against each technical variable, at a false discovery rate of `level`."""
    labels = labels.dropna()
    rows = [
        (name, kind, *_association(labels, values.reindex(labels.index)))
        for name, kind, values in _variables(cohort)
    ]
    table = pd.DataFrame(rows, columns=["variable", "kind", "measure", "effect", "p"])
    table = table.dropna(subset="p").reset_index(drop=True)
    table["q"] = benjamini_hochberg(table["p"])
    strong = (table["q"] < level) & (table["effect"] >= table["measure"].map(_STRONG))
    nested_in = [
        _nested_in(cohort, labels, name, level) if is_strong and kind == "technical" else ""
        for name, kind, is_strong in zip(table["variable"], table["kind"], strong, strict=True)
    ]
    table["confounded"] = strong & np.array([not name for name in nested_in], dtype=bool)
    table["inseparable_from"] = nested_in
    return Confounding(table, tuple(_sentences(table, level)) if labels.nunique() > 1 else ())


def _variables(cohort: Cohort) -> Iterator[tuple[str, str, pd.Series]]:
    for name in cohort.roles.technical:
        yield name, "technical", cohort.clinical[name]
    patterns = np.unique(cohort.presence, axis=0, return_inverse=True)[1]
    yield "missing layers", "missing layers", pd.Series(patterns.astype(str), cohort.patients)
    for name, values in cohort.analysed.items():
        yield f"mean {words(name)} signal", "mean signal", values.mean(axis=1)


def _association(labels: pd.Series, values: pd.Series) -> tuple[str, float, float]:
    """Return the measure, its size and the p-value, which is NaN where nothing can be tested."""
    known = values.notna()
    labels, values = labels[known], values[known]
    if labels.nunique() < 2 or values.nunique() < 2:
        return "", np.nan, np.nan
    if is_measurement(values):
        test = kruskal_wallis(values.to_numpy(np.float64)[:, None], encode(labels)[0])
        return _CORRELATION_RATIO, float(test.eta_squared[0].clip(0) ** 0.5), float(test.p[0])
    if values.nunique() > len(values) / 2:
        return "", np.nan, np.nan
    counts = _counts(values, labels)
    result = chi_squared(counts, resamples=_RESAMPLES)
    return _CRAMERS_V, _unbiased_v(result.statistic, result.df, counts.shape, len(labels)), result.p


def _unbiased_v(statistic: float, df: int, shape: tuple[int, ...], patients: int) -> float:
    """Discount what chance gives: plain Cramér's V is large for any column of many sites."""
    ceiling = patients * (min(shape) - 1)
    return float(np.sqrt(max(statistic - df, 0) / max(ceiling - df, 1)))


def _counts(first: pd.Series, second: pd.Series) -> np.ndarray:
    (rows, row_names), (columns, column_names) = pd.factorize(first), pd.factorize(second)
    counts = np.zeros((len(row_names), len(column_names)), dtype=np.int64)
    np.add.at(counts, (rows, columns), 1)
    return counts


def _nested_in(cohort: Cohort, labels: pd.Series, technical: str, level: float) -> str:
    """Name a clinical column that `technical` gives away, and within which it matters no more."""
    clinical = cohort.clinical.reindex(labels.index)
    if is_measurement(clinical[technical]):
        return ""
    for name in dict.fromkeys([*cohort.roles.reference, *clinical.columns]):
        both = clinical[[technical, name]].dropna()
        if (
            name in cohort.roles.technical
            or len(both) < _NESTED * clinical[technical].count()
            or not 2 <= both[name].nunique() <= MAX_LEVELS
        ):
            continue
        counts = _counts(both[technical], both[name])
        errors_without = len(both) - counts.sum(axis=0).max()
        errors_with = len(both) - counts.max(axis=1).sum()
        if errors_with > (1 - _NESTED) * errors_without:
            continue
        groups = [group[technical] for _, group in both.groupby(name)]
        within = [_association(labels[group.index], group) for group in groups]
        if not any(p < level / len(within) and v >= _STRONG[_CRAMERS_V] for _, v, p in within):
            return str(name)
    return ""


def _sentences(table: pd.DataFrame, level: float) -> Iterator[str]:
    flagged = table["confounded"] | (table["inseparable_from"] != "")
    signal = table["kind"] == "mean signal"
    for row in table[flagged & ~signal].itertuples():
        evidence = f"{row.measure} {row.effect:.2f}, {p_text(row.q, 'q')}"
        if row.inseparable_from:
            yield (
                f"The subtypes follow {row.variable} ({evidence}), but that is nested in "
                f"{row.inseparable_from}: the two cannot be told apart, so it is no proof of an "
                "artefact."
            )
        elif row.kind == "technical":
            yield (
                f"The subtypes are confounded with {row.variable} ({evidence}) and may be an "
                f"artefact of it. To see what lies beyond it, set prepare.remove=[{row.variable}]."
            )
        else:
            yield (
                f"The subtypes are confounded with the pattern of missing layers ({evidence}): "
                "they may reflect who was measured on what."
            )
    if (flagged & signal).any():
        rows = table[flagged & signal].itertuples()
        names = listed(f"{row.variable} ({row.measure} {row.effect:.2f})" for row in rows)
        yield (
            f"The subtypes follow each patient's {names}. That can be sample quality or loading, "
            "or biology that affects the whole genome."
        )
    weak = ~flagged & (table["q"] < level)
    if weak.any():
        yield f"They are only weakly associated with {listed(table.loc[weak, 'variable'])}."
    clear = table[~flagged & ~weak]
    unrelated = list(clear.loc[~signal, "variable"])
    if len(clear) > len(unrelated):
        unrelated.append(
            "mean signal" + " in the other layers" * (flagged | weak)[signal].any().item()
        )
    if unrelated:
        yield f"No sign of confounding by {listed(unrelated)}."
    if not (table["kind"] == "technical").any():
        yield "No technical column, such as a batch, plate, site or platform, could be tested."
