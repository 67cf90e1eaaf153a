"""What is known of a model of a target."""

from dataclasses import dataclass
from typing import Literal

import pandas as pd

from omicsnet.prepare.target import Target

MODEL = "model"
Result = Literal["better", "unproven", "worse"]


@dataclass(frozen=True)
class Comparison:
    """The model against chance, or against one simpler model."""

    # `chance`, `clinical`, `plain` or `layer`.
    topic: str
    rival: str
    # Our score and the rival's on the same patients, and the difference with its 95% interval.
    ours: float
    theirs: float
    gain: float
    low: float
    high: float
    result: Result


@dataclass(frozen=True)
class Explanation:
    """What a trained model rests on."""

    # output, layer, feature, effect, and the share of folds that also have it among their leaders.
    features: pd.DataFrame
    # feature and layer of the smallest panel that `suffices`, or else of the best, with the share
    # of folds that chose the feature too.
    panel: pd.DataFrame
    suffices: bool
    # By layer, its share of the prior variance; by learner, its weight in the stack.
    layer_weights: pd.Series
    learner_weights: pd.Series


@dataclass(frozen=True)
class Assessment:
    """Predictions for patients whom their model never saw, and how good they are."""

    target: Target
    # By patient: `fold`, then `predict`'s columns.
    held_out: pd.DataFrame
    # Such as `concordance`.
    metric: str
    # By model, ours first: patients, score, low, high; and our gain, gain_low, gain_high.
    scores: pd.DataFrame
    by_fold: pd.DataFrame
    comparisons: tuple[Comparison, ...]
    # The further figures that suit the kind of target, and the curves of classes or risk groups.
    tables: dict[str, pd.DataFrame]
    curves: dict[str, pd.DataFrame]
    # The verdict by topic, with what went against the model first.
    sentences: dict[str, str]
    covariates: tuple[str, ...]
    # How the patients were held out, as in "in 5 folds".
    scheme: str
    # None for a saved model in another cohort.
    explanation: Explanation | None = None
    notes: tuple[str, ...] = ()

    @property
    def score(self) -> pd.Series:
        """The model's own row of `scores`."""
        return self.scores.loc[MODEL]

    @property
    def beats_chance(self) -> bool:
        """Whether the omics clearly do, without any covariates."""
        return any((each.topic, each.result) == ("chance", "better") for each in self.comparisons)
