"""Analyses of outcomes, and of the few features that carry the subtypes."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from annotated_types import Ge, MinLen

from omicsnet.settings.ranges import Count, Natural, Positive, ProperShare, Share

Folds = Annotated[int, Ge(2)]


@dataclass(frozen=True)
class ScreenSettings:
    # Keep only the coordinates that are associated with survival.
    enabled: bool = False
    # The endpoint that chooses them.
    endpoint: str = "os"
    # A coordinate passes where its Cox score test is below this.
    p: ProperShare = 0.01
    # So do this many of each layer's best, if they are below `top_p`.
    top: Natural = 3
    # The looser threshold for a layer's best coordinates.
    top_p: ProperShare = 0.05
    # Shuffles of survival, each with its own screen and clustering, behind the valid p-value.
    permutations: Count = 999
    # Shuffling stops once this many have done as well as the real data; the p-value stays valid.
    stop_after_exceeding: Count = 20
    # Clinical columns to test for independence from the subtypes; null takes histology if present.
    independent_of: list[str] | None = None
    # Layers whose raw features go through the same screen and clustering, as a control;
    # null takes the layer that contributes most to the split.
    controls: list[str] | None = None
    # The most shuffles behind a control's valid p-value; raw layers are wide.
    control_permutations: Count = 199


@dataclass(frozen=True)
class PrognosisSettings:
    # A clinical column: survival is also compared within each of its levels.
    strata: str | None = None
    # A clinical column: tests whether its effect on survival differs between the subtypes.
    treatment: str | None = None
    # Censor every patient at this many days, such as 1826 for five years; null uses all follow-up.
    censor_at_days: Positive | None = None
    # The log-rank p-value comes from permutations where a subtype expects and has fewer events.
    min_expected_events: Natural = 10
    # The most permutations behind such a p-value.
    permutations: Count = 9999
    # Cross-validation folds behind the gain in concordance.
    folds: Folds = 5


@dataclass(frozen=True)
class DriverSettings:
    # The layers whose raw features boosted trees explain the subtypes with. `auto` takes the one
    # that separates them best, if the boosting extra is installed; null takes none.
    layers: Literal["auto"] | list[str] | None = None
    # Cross-validation folds behind the ROC curves and SHAP values.
    folds: Folds = 5
    # A wider layer is cut to this many features by ANOVA, within each training fold.
    max_features: Count = 500
    # Boosting rounds.
    rounds: Count = 100
    # The features in each SHAP summary and in the follow-up.
    top: Count = 15
    # XGBoost's learning rate.
    xgboost_rate: Positive = 0.2
    # The depth of XGBoost's trees.
    xgboost_depth: Count = 3
    # The share of patients that each XGBoost tree sees.
    xgboost_subsample: Annotated[Share, Ge(0.01)] = 0.5
    # LightGBM's learning rate.
    lightgbm_rate: Positive = 0.05
    # The leaves of each LightGBM tree.
    lightgbm_leaves: Annotated[int, Ge(2)] = 10
    # The most bins that LightGBM puts a feature's values in.
    lightgbm_bins: Annotated[int, Ge(2)] = 256


@dataclass(frozen=True)
class PanelSettings:
    # Find each layer's smallest useful panel of features, and store it for `predict panel=LAYER`.
    enabled: bool = False
    # The numbers of features to try.
    sizes: Annotated[list[Count], MinLen(1)] = field(default_factory=lambda: [5, 10, 20, 50])
    # The smallest size is chosen whose held-out balanced accuracy is within this of the best.
    tolerance: Share = 0.02
    # Cross-validation folds; features are chosen anew in each.
    folds: Folds = 5
