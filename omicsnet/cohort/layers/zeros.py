"""Zeros that stand for "not measured": among intensities, and where tables were merged."""

import numpy as np
import pandas as pd

from omicsnet.cohort.cells import examples
from omicsnet.cohort.data import Kind
from omicsnet.cohort.layers.features import plain_names
from omicsnet.cohort.layers.scale_inference import are_small_counts, some_features
from omicsnet.cohort.sex_genes import names_sex_feature
from omicsnet.stats.arrays import Bools, Floats
from omicsnet.wording import counted

# Intensities' base-2 logarithms lie between these. Scores and percentages do not.
_LOGGED = (10, 50)
# Fewer features or patients than these share their zeros for reasons of biology, or by chance.
_BLOCK_FEATURES = 10
_BLOCK_PATIENTS = 5
_BY_CHANCE = 1e-4


def blank_false_zeros(values: pd.DataFrame, kind: Kind, notes: list[str]) -> pd.DataFrame:
    """Make such zeros missing. `values` has its features in rows."""
    if kind in ("mutation", "cnv") or not (zero := values.to_numpy() == 0).any():
        return values
    if not ((sample := some_features(values))[~np.isnan(sample)] % 1 != 0).any() and (
        np.nanmax(np.abs(sample), initial=0) <= 2
    ):
        return values  # Calls, not amounts.
    if _are_intensities(sample, kind):
        notes.append(
            f"Read 0 as a code for a missing value in {counted(int(zero.sum()), 'cell')}: among "
            "intensities, it means that nothing was quantified."
        )
        return values.mask(zero)
    if (absent := zero.all(axis=0)).any() and len(values) >= _BLOCK_FEATURES and not absent.all():
        notes.append(
            f"Patients left out for having only zeros: {examples(values.columns[absent])} "
            f"({absent.sum()} in all)."
        )
        values, zero = values.loc[:, ~absent], zero[:, ~absent]
    if kind == "generic" or (merged := _blocks(zero)) is None:
        return values
    # Women do lack Y.
    rows = np.flatnonzero(merged.any(axis=1))
    merged[
        [row for row in rows if names_sex_feature(plain_names([values.index[row]], kind)[0][0])]
    ] = False
    features, patients = values.index[merged.any(axis=1)], values.columns[merged.any(axis=0)]
    if len(features) < _BLOCK_FEATURES:
        return values
    notes.append(
        f"Read 0 as a code for a missing value in a block of {len(features):,} features "
        f"({examples(features, 3)}) and {len(patients):,} patients ({examples(patients, 3)}): "
        "merging tables leaves such a block."
    )
    return values.mask(merged)


def _are_intensities(cells: Floats, kind: Kind) -> bool:
    positive = cells[cells > 0]
    if (cells < 0).any() or not positive.size or are_small_counts(positive):
        return False
    if kind == "generic":
        logs = np.log2(positive) if positive.max() > _LOGGED[1] else positive
        return bool(np.median(logs) > _LOGGED[0] and np.quantile(logs, 0.01) > _LOGGED[0] / 2)
    return kind == "protein"


def _blocks(zero: Bools) -> Bools | None:
    """Mark the zeros of patients who all lack the same features, which the others have."""
    counts, patients = zero.sum(axis=1), zero.shape[1]
    rows = np.flatnonzero((counts >= _BLOCK_PATIENTS) & (counts <= patients - _BLOCK_PATIENTS))
    left, found = zero[rows], None
    shared = pd.Series(map(bytes, np.packbits(left, axis=1)), dtype=object).value_counts()
    groups = [
        (np.unpackbits(np.frombuffer(pattern, np.uint8), count=patients).astype(bool), count)
        for pattern, count in shared[shared >= _BLOCK_FEATURES].items()
    ]
    for group, features in sorted(groups, key=lambda item: item[0].sum()):
        inside, outside = left[:, group].mean(axis=1), left[:, ~group].mean(axis=1)
        # Shallow sequencing leaves more features that most of a group lacks than that all do.
        if ((inside >= 0.5) & (inside < 1) & (outside == 0)).sum() < features:
            block = np.flatnonzero((inside == 1) & (outside ** group.sum() < _BY_CHANCE))
            found = np.zeros_like(zero) if found is None else found
            found[np.ix_(rows[block], group)] = True
            left[np.ix_(block, group)] = False
    return found
