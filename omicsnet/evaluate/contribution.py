"""How much each layer supports the subtypes."""

import numpy as np
import pandas as pd

from omicsnet.cluster.kmeans import centres
from omicsnet.stats.categories import encode, stratified_folds
from omicsnet.training.results import Embedding

_FOLDS = 5


def assess_contribution(default: Embedding, labels: pd.Series, *, seed: int) -> pd.DataFrame:
    """Return, by layer, its share of the subtypes' separation and its accuracy alone.

    The share is that of the between-subtype spread of the layer's part of the linear axes.
    The accuracy is the balanced, cross-validated one of the nearest centre in that part. The
    embedding saw every patient, so it describes these subtypes and does not forecast new calls.
    """
    rows = {}
    for name, everyone in default.layer_codes.items():
        codes = everyone[everyone.index.isin(labels.index)]
        groups, names = encode(labels[codes.index])
        if len(names) < 2:
            rows[name] = (0.0, np.nan)
            continue
        points = codes.to_numpy() - codes.to_numpy().mean(axis=0)
        folds, called = stratified_folds(groups, _FOLDS, seed), np.empty_like(groups)
        for held in (folds == fold for fold in np.unique(folds)):
            means = centres(points[~held], groups[~held])
            called[held] = np.square(points[held, None] - means).sum(axis=2).argmin(axis=1)
        between = np.square(centres(points, groups)[groups]).sum(axis=1).mean()
        recall = np.bincount(groups, called == groups) / np.bincount(groups)
        # Parts add up in the coordinates, so their lengths are what is shared out.
        rows[name] = (float(np.sqrt(between)), recall.mean())
    table = pd.DataFrame.from_dict(rows, "index", columns=["share", "accuracy"]).rename_axis(
        "layer"
    )
    table["share"] /= max(table["share"].sum(), 1e-12)
    return table.sort_values("share", ascending=False, kind="stable")
