"""The few raw features that carry the subtypes."""

from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True)
class Booster:
    # Over the held-out folds; one subtype against the rest, averaged over the subtypes.
    auc: float
    auc_sd: float
    # By subtype, from held-out probabilities: false_positive_rate, true_positive_rate.
    roc: dict[str, pd.DataFrame]
    # Mean absolute SHAP value of each feature that the trees use, largest first.
    importance: pd.Series
    # By subtype (only the second where there are two): held-out patients by its top features.
    shap: dict[str, pd.DataFrame]


@dataclass(frozen=True)
class Drivers:
    layer: str
    # By name: `XGBoost`, `LightGBM`.
    boosters: dict[str, Booster]
    # Patients by every feature in `shap` or `follow_up`: the colours of a SHAP summary plot.
    values: pd.DataFrame
    # Indexed by top feature: subtype (the one it marks best), point_biserial, welch_t, welch_p,
    # and for a protein with a mapped gene: gene, pearson, pearson_p, gene_point_biserial,
    # gene_welch_p.
    follow_up: pd.DataFrame


@dataclass(frozen=True)
class Panel:
    layer: str
    # Indexed by size, on held-out patients: accuracy, accuracy_sd (over the folds),
    # balanced_accuracy.
    accuracy: pd.DataFrame
    # Balanced accuracy by guessing is 1/K; this is the accuracy of naming the largest subtype.
    chance: float
    # The chosen panel, in the order in which its features were picked from all patients.
    features: tuple[str, ...]
