"""What drives the subtypes: boosted trees on one layer's raw features, explained by SHAP."""

from collections.abc import Callable
from importlib.util import find_spec

import numpy as np
import pandas as pd
from scipy import special

from omicsnet.cohort.data import Cohort, Layer
from omicsnet.cohort.references import References
from omicsnet.describe.genes import feature_labels
from omicsnet.describe.panels import Candidates, find_panels
from omicsnet.describe.results import Booster, Drivers
from omicsnet.errors import InputError, import_extra
from omicsnet.settings.survival import DriverSettings, PanelSettings
from omicsnet.stats.arrays import Bools, Floats, Ints
from omicsnet.stats.categories import natural_order

# Takes training values and their subtypes, test values, the number of subtypes, the settings and
# a seed. Returns, for the test patients, SHAP values in log-odds: patients by outputs by features
# and, last, the base value. Two subtypes have one output, that of the second.
Explainer = Callable[[Floats, Ints, Floats, int, DriverSettings, int], Floats]
MODULES = ("xgboost", "lightgbm")


def check_drivers(cohort: Cohort, settings: DriverSettings) -> None:
    """Refuse an unknown layer or a missing library, before anything is fitted."""
    if not isinstance(settings.layers, list) or not settings.layers:
        return
    if not set(settings.layers) <= set(cohort.layers):
        raise InputError(
            f"drivers.layers={settings.layers} does not match {cohort.name}. "
            f"Choose from: {', '.join(cohort.layers)}."
        )
    for module in MODULES:
        import_extra(module, extra="boosting")


def find_drivers(
    cohort: Cohort,
    labels: pd.Series,
    settings: DriverSettings,
    *,
    references: References | None = None,
    seed: int = 0,
) -> dict[str, Drivers]:
    """Return the drivers in each layer asked for that has enough patients."""
    check_drivers(cohort, settings)
    if not settings.layers or not all(find_spec(module) for module in MODULES):
        return {}
    names = (
        _most_telling(cohort, labels, settings, seed)
        if settings.layers == "auto"
        else settings.layers
    )
    layers = ((name, Candidates.of(cohort.layers[name], labels)) for name in names)
    return {
        name: _drivers(cohort, name, candidates, settings, references or References(), seed)
        for name, candidates in layers
        if candidates.can_fill(settings.folds)
    }


def _most_telling(
    cohort: Cohort, labels: pd.Series, settings: DriverSettings, seed: int
) -> list[str]:
    """Name the layer, if any, whose few best features assign held-out patients best."""
    trial = PanelSettings(enabled=True, sizes=[settings.top], folds=settings.folds)
    panels = find_panels(cohort, labels, trial, seed=seed)
    return sorted(panels, key=lambda name: -panels[name].accuracy["balanced_accuracy"].max())[:1]


def _drivers(
    cohort: Cohort,
    layer: str,
    candidates: Candidates,
    settings: DriverSettings,
    references: References,
    seed: int,
) -> Drivers:
    folds = [
        (test, candidates.best(settings.max_features, ~test))
        for test in candidates.test_folds(settings.folds, seed)
    ]
    boosters = {
        name: _cross_validate(explainer, candidates, folds, settings, seed)
        for name, explainer in EXPLAINERS.items()
    }
    shares = [booster.importance / booster.importance.sum() for booster in boosters.values()]
    top = pd.concat(shares, axis=1).sum(axis=1).nlargest(settings.top).index
    shown = [name for b in boosters.values() for table in b.shap.values() for name in table]
    labels = pd.Series(np.array(candidates.subtypes)[candidates.codes], candidates.values.index)
    rows = [follow_up(cohort, cohort.layers[layer], feature, labels) for feature in top]
    values = candidates.values[list(dict.fromkeys([*top, *shown]))]
    names = feature_labels(cohort.layers[layer], values.columns, references)
    return Drivers(layer, boosters, values, pd.DataFrame(rows, top.rename("feature")), names)


def _cross_validate(
    explainer: Explainer,
    candidates: Candidates,
    folds: list[tuple[Bools, pd.DataFrame]],
    settings: DriverSettings,
    seed: int,
) -> Booster:
    from sklearn.metrics import roc_auc_score, roc_curve

    codes, k = candidates.codes, len(candidates.subtypes)
    outputs = candidates.subtypes[1:] if k == 2 else candidates.subtypes
    members = codes[:, None] == np.arange(k - len(outputs), k)
    probabilities, aucs = np.zeros(members.shape), []
    parts: dict[str, list[pd.DataFrame]] = {name: [] for name in outputs}
    for test, values in folds:
        x = values.to_numpy()
        shap = explainer(x[~test], codes[~test], x[test], k, settings, seed)
        log_odds = shap.sum(axis=2)
        probabilities[test] = special.expit(log_odds) if k == 2 else special.softmax(log_odds, 1)
        present = np.flatnonzero(members[test].any(axis=0))
        aucs.append(
            np.mean([roc_auc_score(members[test, i], probabilities[test, i]) for i in present])
        )
        for i, name in enumerate(outputs):
            parts[name].append(pd.DataFrame(shap[:, i, :-1], values.index[test], values.columns))

    tables = {name: pd.concat(part).fillna(0).loc[values.index] for name, part in parts.items()}
    sizes = pd.DataFrame({name: table.abs().mean() for name, table in tables.items()})
    importance = sizes.mean(axis=1).sort_values(ascending=False, kind="stable")
    roc = {
        name: pd.DataFrame(
            np.column_stack(roc_curve(members[:, i], probabilities[:, i])[:2]),
            columns=["false_positive_rate", "true_positive_rate"],
        )
        for i, name in enumerate(outputs)
    }
    top = {name: table[sizes[name].nlargest(settings.top).index] for name, table in tables.items()}
    spread = float(np.std(aucs, ddof=1))
    return Booster(float(np.mean(aucs)), spread, roc, importance[importance > 0], top)


def _xgboost(
    x: Floats, codes: Ints, test: Floats, k: int, settings: DriverSettings, seed: int
) -> Floats:
    xgboost = import_extra("xgboost", extra="boosting")
    task = (
        {"objective": "multi:softprob", "num_class": k}
        if k > 2
        else {"objective": "binary:logistic"}
    )
    parameters = {
        "eta": settings.xgboost_rate,
        "max_depth": settings.xgboost_depth,
        "subsample": settings.xgboost_subsample,
        "seed": seed,
        # The subsample would otherwise depend on the thread count.
        "nthread": 1,
    }
    trees = xgboost.train(task | parameters, xgboost.DMatrix(x, codes), settings.rounds)
    shap = trees.predict(xgboost.DMatrix(test), pred_contribs=True)
    return np.reshape(shap, (len(test), -1, x.shape[1] + 1))


def _lightgbm(
    x: Floats, codes: Ints, test: Floats, k: int, settings: DriverSettings, seed: int
) -> Floats:
    lightgbm = import_extra("lightgbm", extra="boosting")
    task = {"objective": "multiclass", "num_class": k} if k > 2 else {"objective": "binary"}
    parameters = {
        "learning_rate": settings.lightgbm_rate,
        "num_leaves": settings.lightgbm_leaves,
        "max_bin": settings.lightgbm_bins,
        # The default of 20 would allow no split at all in a small cohort.
        "min_data_in_leaf": int(np.clip(len(x) // 10, 1, 20)),
        "seed": seed,
        "num_threads": 1,
        "force_col_wise": True,
        "verbose": -1,
    }
    trees = lightgbm.train(task | parameters, lightgbm.Dataset(x, codes), settings.rounds)
    shap = trees.predict(test, pred_contrib=True, num_threads=1)
    return np.reshape(shap, (len(test), -1, x.shape[1] + 1))


EXPLAINERS: dict[str, Explainer] = {"XGBoost": _xgboost, "LightGBM": _lightgbm}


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
    from scipy.stats import pearsonr

    both = pd.concat([first, second], axis=1).astype(np.float64).dropna()
    if both.nunique().min() < 2:
        return np.nan, np.nan
    r, p = pearsonr(*both.to_numpy().T)
    return float(r), float(p)


def _welch(values: pd.Series, member: pd.Series) -> tuple[float, float]:
    from scipy.stats import ttest_ind

    t, p = ttest_ind(values[member].dropna(), values[~member].dropna(), equal_var=False)
    return float(t), float(p)
