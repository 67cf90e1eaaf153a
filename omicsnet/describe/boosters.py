"""XGBoost and LightGBM behind one signature. Both compute TreeSHAP themselves."""

from collections.abc import Callable

import numpy as np

from omicsnet.errors import import_extra
from omicsnet.settings.survival import DriverSettings
from omicsnet.stats.arrays import Floats, Ints

# Takes training values and their subtypes, test values, the number of subtypes, the settings and
# a seed. Returns, for the test patients, SHAP values in log-odds: patients by outputs by features
# and, last, the base value. Two subtypes have one output, that of the second.
Explainer = Callable[[Floats, Ints, Floats, int, DriverSettings, int], Floats]
MODULES = ("xgboost", "lightgbm")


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
