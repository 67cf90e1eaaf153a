"""Filling a patient's missing cells from training patients."""

import numpy as np

from omicsnet.stats.arrays import Floats


def impute_from_neighbours(values: Floats, reference: Floats, neighbours: int) -> Floats:
    """Fill each missing cell with the mean of the nearest reference patients who have it.

    Distance is the mean squared difference over the features that both have. A cell that no
    reference patient can fill stays missing.
    """
    missing = np.isnan(values)
    rows = np.flatnonzero(missing.any(axis=1) & ~missing.all(axis=1))
    if not rows.size:
        return values
    has, known = (~missing[rows]).astype(float), ~np.isnan(reference)
    own, theirs = np.nan_to_num(values[rows]).astype(float), np.nan_to_num(reference).astype(float)
    squares = own**2 @ known.T + has @ (theirs**2).T - 2 * own @ theirs.T
    overlap = has @ known.T
    distances = np.divide(squares, overlap, out=np.full_like(squares, np.inf), where=overlap > 0)
    filled = values.copy()
    lacking = (~known).sum(axis=0)
    for row, order in zip(rows, np.argsort(distances, axis=1, kind="stable"), strict=True):
        columns = np.flatnonzero(missing[row])
        cells = np.ix_(order[: neighbours + lacking[columns].max()], columns)
        donors = known[cells] & (known[cells].cumsum(axis=0) <= neighbours)
        with np.errstate(invalid="ignore"):
            filled[row, columns] = (theirs[cells] * donors).sum(axis=0) / donors.sum(axis=0)
    return filled
