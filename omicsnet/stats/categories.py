"""Named groups: their numbers, and folds that keep their shares."""

import numpy as np
import pandas as pd

from omicsnet.stats.arrays import Ints
from omicsnet.stats.order import natural_order


def encode(labels: pd.Series) -> tuple[Ints, list[str]]:
    """Number the labels from 0 in natural order; a missing one is -1. Return the names too."""
    names = natural_order(labels.dropna())
    return pd.Categorical(labels, names).codes.astype(np.int64), names


def stratified_folds(groups: Ints, folds: int, seed: int) -> Ints:
    """Return each patient's fold, with every group dealt out as evenly as it can be."""
    # StratifiedKFold refuses groups that are all smaller than `folds`, as in a tiny cohort.
    order = np.lexsort((np.random.default_rng(seed).random(len(groups)), groups))
    return np.argsort(order) % folds
