"""Patients with their subtypes, and the comparisons that several analyses share."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from omicsnet.describe.results import Scores, Unavailable
from omicsnet.stats.arrays import Floats, Ints
from omicsnet.stats.contingency import fisher_exact, odds_ratio
from omicsnet.stats.fdr import benjamini_hochberg
from omicsnet.stats.groups import Moments, Pairs, against_rest, anova, divide, group_moments, tukey

# A subtype is compared with the rest only where both have this many measured patients.
MIN_PATIENTS = 3
_FEATURES_AT_ONCE = 4096


@dataclass(frozen=True, eq=False)
class Grouping:
    """Patients with their subtypes."""

    # Sorted by subtype.
    labels: pd.Series
    subtypes: tuple[str, ...]

    @classmethod
    def of(cls, labels: pd.Series, subtypes: tuple[str, ...]) -> "Grouping":
        place = {subtype: i for i, subtype in enumerate(subtypes)}
        return cls(labels.sort_values(key=lambda s: s.map(place), kind="stable"), subtypes)

    def within(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Keep the rows of these patients, sorted by subtype."""
        return frame.iloc[self.rows(frame.index)]

    def rows(self, patients: pd.Index) -> Ints:
        """Return where these patients are in `patients`, sorted by subtype."""
        positions = patients.get_indexer(self.labels.index)
        return np.asarray(positions[positions >= 0])

    def codes(self, patients: pd.Index) -> Ints:
        """Number each patient's subtype from 0; -1 for a patient who has none."""
        return np.asarray(pd.Index(self.subtypes).get_indexer(self.labels.reindex(patients)))

    def moments(self, frame: pd.DataFrame) -> Moments:
        """Summarise patients by features. Rows of other patients are ignored."""
        values, codes = frame.to_numpy(), self.codes(frame.index)
        return Moments.join(
            [
                group_moments(
                    values[:, start : start + _FEATURES_AT_ONCE], codes, len(self.subtypes)
                )
                for start in range(0, max(values.shape[1], 1), _FEATURES_AT_ONCE)
            ],
            axis=1,
        )

    def can_compare(self, patients: pd.Index) -> bool:
        """Whether two or more subtypes have enough of these patients."""
        codes = self.codes(patients)
        return bool(np.count_nonzero(np.bincount(codes[codes >= 0]) >= MIN_PATIENTS) >= 2)

    def tidy(self, key: str, names: ArrayLike, /, **columns: ArrayLike) -> pd.DataFrame:
        """Lay out arrays of subtypes by names, with a row for each subtype and name."""
        index = pd.MultiIndex.from_product([self.subtypes, names], names=["subtype", key])
        shape = (len(self.subtypes), len(index) // len(self.subtypes))
        flat = {name: np.broadcast_to(values, shape).ravel() for name, values in columns.items()}
        return pd.DataFrame(flat, index=index).swaplevel().reset_index()


def needs_two_subtypes(analysis: str, data: str) -> Unavailable:
    """Say that an analysis has too few patients to compare."""
    return Unavailable(
        f"{analysis} needs two or more subtypes that each have {MIN_PATIENTS} patients with {data}."
    )


def comparable(moments: Moments) -> Floats:
    """Subtypes by features: 1 where there are enough patients to compare, else NaN."""
    smaller = np.minimum(moments.counts, moments.counts.sum(axis=0) - moments.counts)
    return np.where(smaller >= MIN_PATIENTS, 1.0, np.nan)


def compare_pairs(moments: Moments) -> Pairs:
    """Tukey's test, with p NaN where either subtype has too few patients."""
    pairs, enough = tukey(moments), comparable(moments)
    return replace(pairs, p=pairs.p * enough[pairs.first] * enough[pairs.second])


def compare_frequencies(events: pd.DataFrame, grouping: Grouping, key: str) -> pd.DataFrame:
    """Fisher's test of each column of 1, 0 and NaN, in each subtype against the rest."""
    moments = grouping.moments(events)
    patients = moments.counts
    altered = np.rint(np.nan_to_num(moments.means) * patients)
    rest, altered_rest = patients.sum(axis=0) - patients, altered.sum(axis=0) - altered
    cells = (altered, patients - altered, altered_rest, rest - altered_rest)
    tested = comparable(moments)
    return grouping.tidy(
        key,
        events.columns,
        altered=altered.astype(int),
        patients=patients.astype(int),
        frequency=divide(altered, patients),
        frequency_rest=divide(altered_rest, rest),
        odds_ratio=odds_ratio(*cells) * tested,
        p=fisher_exact(*cells) * tested,
    )


def compare_scores(
    values: pd.DataFrame,
    grouping: Grouping,
    *,
    source: str,
    fdr: float,
    min_log2_fold_change: float | None = None,
    tested: pd.DataFrame | None = None,
) -> Scores:
    """Compare patients by measures between the subtypes, by ANOVA and Tukey's test.

    Fold changes are given only with `min_log2_fold_change`. `tested` holds the same measures
    on a scale that suits the tests better.
    """
    values = grouping.within(values).astype(float)
    shown = grouping.moments(values)
    moments = shown if tested is None else grouping.moments(tested)
    contrast, pairs, enough = against_rest(moments), compare_pairs(moments), comparable(moments)
    anova_p = anova(moments).p
    anova_q, q = benjamini_hochberg(anova_p), benjamini_hochberg(contrast.p * enough)

    def judge(one: Floats, other: Floats, p: Floats) -> dict[str, ArrayLike]:
        change, passes = np.full(p.shape, np.nan), (p <= fdr) & (anova_q <= fdr)
        if min_log2_fold_change is not None:
            with np.errstate(divide="ignore", invalid="ignore"):
                change = np.log2(one / other)
            passes &= np.abs(change) >= min_log2_fold_change
        return {"log2_fold_change": change, "significant": passes}

    rest = shown.rest().means
    table = grouping.tidy(
        "measure",
        values.columns,
        patients=shown.counts.astype(int),
        mean=shown.means,
        mean_rest=rest,
        median=values.groupby(grouping.labels).median().reindex(grouping.subtypes),
        effect=contrast.effect * enough,
        p=contrast.p * enough,
        q=q,
        anova_p=anova_p,
        anova_q=anova_q,
        **judge(shown.means, rest, q),
    )
    first, second = shown.means[pairs.first], shown.means[pairs.second]
    names = np.array(grouping.subtypes, dtype=object)[:, None]
    columns = {
        "measure": values.columns,
        "first": names[pairs.first],
        "second": names[pairs.second],
        "difference": first - second,
        "p": pairs.p,
        **judge(first, second, pairs.p),
    }
    flat = {name: np.broadcast_to(part, pairs.p.shape).ravel() for name, part in columns.items()}
    return Scores(values, table, pd.DataFrame(flat), source)
