"""One feature against the subtype that it marks, and a protein against its mRNA."""

import numpy as np
import pandas as pd
from scipy import stats

from omicsnet.cohort.data import Cohort, Layer
from omicsnet.stats.order import natural_order


def follow_up(cohort: Cohort, layer: Layer, feature: str, labels: pd.Series) -> dict[str, object]:
    """Relate a feature to the subtype that it marks best, and a protein to its gene's mRNA."""
    values = layer.analysed.loc[labels.index, feature].astype(np.float64)
    # Of two subtypes the second is taken, as in the SHAP values.
    names = natural_order(labels)
    strength = {name: abs(_pearson(values, labels == name)[0]) for name in names}
    subtype = names[1] if len(names) == 2 else max(names, key=lambda n: np.nan_to_num(strength[n]))
    member = labels == subtype
    t, p = _welch(values, member)
    row = {
        "subtype": subtype,
        "point_biserial": _pearson(values, member)[0],
        "welch_t": t,
        "welch_p": p,
    }
    if (mrna := _transcript(cohort, layer, feature)) is not None:
        levels = mrna.reindex(labels.index).astype(np.float64)
        row["gene"] = mrna.name
        row["pearson"], row["pearson_p"] = _pearson(values, levels)
        row["gene_point_biserial"] = _pearson(levels, member)[0]
        row["gene_welch_p"] = _welch(levels, member)[1]
    return row


def _transcript(cohort: Cohort, layer: Layer, feature: str) -> pd.Series | None:
    """An antibody's name is not a gene's, so only a feature map links the layers."""
    if layer.kind not in ("rppa", "protein") or layer.feature_map is None:
        return None
    for gene in layer.feature_map[layer.feature_map.index == feature]:
        for mrna in (other for other in cohort.layers.values() if other.kind == "mrna"):
            mapped = (
                [] if mrna.feature_map is None else mrna.feature_map.index[mrna.feature_map == gene]
            )
            for name in mrna.values.columns.intersection([gene, *mapped]):
                return mrna.analysed[name].rename(gene)
    return None


def _pearson(first: pd.Series, second: pd.Series) -> tuple[float, float]:
    both = pd.concat([first, second], axis=1).astype(np.float64).dropna()
    if both.nunique().min() < 2:
        return np.nan, np.nan
    r, p = stats.pearsonr(*both.to_numpy().T)
    return float(r), float(p)


def _welch(values: pd.Series, member: pd.Series) -> tuple[float, float]:
    t, p = stats.ttest_ind(values[member].dropna(), values[~member].dropna(), equal_var=False)
    return float(t), float(p)
