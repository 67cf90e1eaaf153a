"""Named groups: their order, their numbers, and folds that keep their shares."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from omicsnet.stats.arrays import Ints


def natural_order(names: Iterable[str]) -> list[str]:
    """Return the distinct names sorted with numbers by value, so that C10 follows C9."""

    def key(name: str) -> tuple[list[int | str], str]:
        parts = re.split(r"([0-9]+)", name.casefold())
        return [int(part) if i % 2 else part for i, part in enumerate(parts)], name

    return sorted(set(names), key=key)


def encode(labels: pd.Series) -> tuple[Ints, list[str]]:
    """Number the labels from 0 in natural order; a missing one is -1. Return the names too."""
    names = natural_order(labels.dropna())
    return pd.Categorical(labels, names).codes.astype(np.int64), names


def stratified_folds(groups: Ints, folds: int, seed: int) -> Ints:
    """Return each patient's fold, with every group dealt out as evenly as it can be."""
    # StratifiedKFold refuses groups that are all smaller than `folds`, as in a tiny cohort.
    order = np.lexsort((np.random.default_rng(seed).random(len(groups)), groups))
    return np.argsort(order) % folds
