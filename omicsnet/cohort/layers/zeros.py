"""Zeros that stand for "not measured": among intensities, and where tables were merged."""

import numpy as np
import pandas as pd

from omicsnet.cohort.cells import examples
from omicsnet.cohort.data import Kind
from omicsnet.cohort.layers.scale_inference import some_features
from omicsnet.stats.arrays import Bools
from omicsnet.wording import counted

# A zero this many SDs below its feature's other values, on a log scale, was not measured.
_FAR = 4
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
    if kind in ("protein", "generic") and _lie_apart(sample):
        notes.append(
            f"Read 0 as a code for a missing value in {counted(int(zero.sum()), 'cell')}: it lies "
            "far below the other intensities, so it means that nothing was quantified."
        )
        return values.mask(zero)
    if (merged := _blocks(zero)) is None:
        return values
    features, patients = values.index[merged.any(axis=1)], values.columns[merged.any(axis=0)]
    notes.append(
        f"Read 0 as a code for a missing value in a block of {len(features):,} features "
        f"({examples(features, 3)}) and {len(patients):,} patients ({examples(patients, 3)}): "
        "merging tables leaves such a block."
    )
    return values.mask(merged)


def _lie_apart(cells: np.ndarray) -> bool:
    """Say whether most zeros are far below the values of their own features."""
    positive = pd.DataFrame(np.where(cells > 0, cells, np.nan))
    if (cells < 0).any() or not (zeros := (cells == 0).sum(axis=1)).any():
        return False
    logs = np.log2(positive + 1) if positive.max(axis=None) > 100 else positive
    # With one or two patients, the features must stand in for each other.
    spread = logs.std(axis=1).median() if cells.shape[1] > 2 else logs.stack().std()
    level = logs.median(axis=1).fillna(logs.min(axis=None))
    return bool(zeros[level > _FAR * spread].sum() > zeros.sum() / 2 and not (cells == 1).any())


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
