"""The features that drive a model of a target, and how often its folds agree on them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from omicsnet.evaluate.target_results import Explanation
from omicsnet.model.head import PANEL
from omicsnet.training.head import FittedHead


def explain(
    final: FittedHead, folds: Sequence[FittedHead], scores: pd.DataFrame, tolerance: float
) -> Explanation:
    """With no `folds`, the ridge models of the final fit's inner folds stand in for them."""
    others = [fit.leaders for fit in folds] or final.inner_leaders
    signed = [table.assign(effect=table["effect"] > 0) for table in (final.leaders, *others)]
    own, *rest = (pd.MultiIndex.from_frame(table) for table in signed)
    features = final.leaders.assign(folds_agreeing=np.mean([own.isin(x) for x in rest], axis=0))

    panels = scores[scores.index.str.startswith(PANEL)]
    loss = panels["gain"].rename(lambda name: int(name.removeprefix(PANEL))).sort_index()
    suffices = bool((loss <= tolerance).any())
    size = (loss <= tolerance).idxmax() if suffices else loss.idxmin()
    chosen = final.panel[:size]
    panel = chosen.to_frame(index=False)[["feature", "layer"]]
    if folds:
        panel["folds_agreeing"] = np.mean([chosen.isin(fit.panel[:size]) for fit in folds], axis=0)
    return Explanation(features, panel, suffices, final.layer_weights, final.learner_weights)
