"""The classifiers that assign patients."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from annotated_types import Ge, Interval, MinLen

from omicsnet.settings.ranges import Count, Natural, NonNegative, Positive, ProperShare

Fusion = Literal["linear", "logistic", "ffnn"]
Grid = Annotated[list[Positive], MinLen(1)]


@dataclass(frozen=True)
class SelectionSettings:
    # The false discovery rate of ANOVA or the moderated t, and the level of Tukey's test.
    level: ProperShare = 0.05
    # A layer gives the features that pass, but no fewer than this,
    min_features: Count = 10
    # and no more than this.
    max_features: Count = 200
    # Methylation probes must have a standard deviation of betas above this.
    min_beta_sd: NonNegative = 0.2


@dataclass(frozen=True)
class LogisticSettings:
    # Inverse strengths of the L2 penalty to try.
    costs: Grid = field(default_factory=lambda: [0.03, 0.3, 3.0])


@dataclass(frozen=True)
class SvmSettings:
    # Values of C to try.
    costs: Grid = field(default_factory=lambda: [1.0, 10.0])
    # Kernel widths to try, as multiples of 1 / (number of inputs).
    gammas: Grid = field(default_factory=lambda: [0.3])


@dataclass(frozen=True)
class ForestSettings:
    # The number of trees.
    trees: Count = 100
    # The inputs offered at each split: their square root, or a share of them.
    features: Annotated[list[Literal["sqrt"] | ProperShare], MinLen(1)] = field(
        default_factory=lambda: ["sqrt"]
    )
    # Smallest leaves to try.
    leaf_sizes: Annotated[list[Count], MinLen(1)] = field(default_factory=lambda: [1])


@dataclass(frozen=True)
class FfnnSettings:
    # Adam's rates to try.
    learning_rates: Grid = field(default_factory=lambda: [1e-1, 1e-2])
    # The share of each hidden layer that is dropped in training.
    dropout: Annotated[float, Interval(ge=0, lt=1)] = 0.1
    # The penalty on the hidden layers' squared activity.
    activity_l2: NonNegative = 1e-4
    # The penalty on the absolute weights.
    weight_l1: NonNegative = 1e-5
    # Each epoch is cut into this many batches.
    batches: Count = 6
    # Training ends after this many epochs,
    max_epochs: Count = 60
    # or this many without a lower held-out loss.
    patience: Count = 6


@dataclass(frozen=True)
class OwnLearner:
    # The import path of a class with scikit-learn's `fit` and `predict_proba`.
    estimator: str
    # Keyword arguments for that class.
    parameters: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class ClassifierSettings:
    # What to classify from: a layer, layers joined by +, or `bottleneck`.
    # Null takes each layer alone, then all of them together.
    inputs: list[str] | None = None
    # What stands for a layer: its codes in the embedding, or its subtype-specific features.
    source: Literal["codes", "features"] = "codes"
    # The base learners.
    learners: list[Literal["svm", "forest", "ffnn", "logistic"]] = field(
        default_factory=lambda: ["logistic", "svm", "ffnn"]
    )
    # Further learners from your own modules, by name.
    own_learners: dict[str, OwnLearner] = field(default_factory=dict)
    # Ways to fuse the learners. All are scored, and the first makes the calls.
    fusions: Annotated[list[Fusion], MinLen(1)] = field(default_factory=lambda: ["linear"])
    # What the fusion learns from: out-of-fold probabilities, those of the learners' own
    # training patients (`no_holdout`), or those of patients kept from the learners (`holdout`).
    scheme: Literal["out_of_fold", "no_holdout", "holdout"] = "out_of_fold"
    # The share of training patients that `holdout` keeps for the fusion.
    holdout_share: Annotated[float, Interval(gt=0, le=0.5)] = 0.4
    # Folds for tuning and for out-of-fold probabilities.
    folds: Annotated[int, Ge(2)] = 3
    # The share of patients who only score the classifiers.
    test_share: Annotated[float, Interval(gt=0, le=0.5)] = 0.1
    # With several splits, scores are averaged and the stored classifiers learn from everyone.
    test_splits: Count = 1
    # A classifier learns from at most this many rows; larger cohorts are sampled.
    max_rows: Annotated[int, Ge(100)] = 2400
    # With the shared embedding: calibrate on this many patients placed by refits without them.
    refit_patients: Natural = 150
    selection: SelectionSettings = field(default_factory=SelectionSettings)
    logistic: LogisticSettings = field(default_factory=LogisticSettings)
    svm: SvmSettings = field(default_factory=SvmSettings)
    forest: ForestSettings = field(default_factory=ForestSettings)
    ffnn: FfnnSettings = field(default_factory=FfnnSettings)

    def __post_init__(self) -> None:
        if not 1 <= len({*self.learners, *self.own_learners}) <= 6:
            raise ValueError("classifier.learners and own_learners must name 1 to 6 learners.")

    def unread(self) -> dict[str, str]:
        """Map each key that the other values leave unread to the setting that would read it."""
        unread = {
            name: f"classifier.learners with {name}"
            for name in ("logistic", "svm", "forest", "ffnn")
            if name not in self.learners
        }
        if "ffnn" in self.fusions:
            unread.pop("ffnn", None)
        if self.scheme != "holdout":
            unread["holdout_share"] = "classifier.scheme=holdout"
        linear = set(self.fusions) == {"linear"}
        alone = len({*self.learners, *self.own_learners}) == 1
        if linear and alone and self.scheme == "no_holdout":
            unread["scheme"] = "classifier.learners with a second learner to fuse"
        tuned = {"svm", "ffnn"} | ({"logistic"} if len(self.logistic.costs) > 1 else set())
        if linear and self.scheme == "holdout" and not tuned & set(self.learners):
            unread["folds"] = "classifier.scheme=out_of_fold"
        if set(self.inputs or ()) == {"bottleneck"}:
            unread |= dict.fromkeys(("source", "selection"), "classifier.inputs with a layer")
        if self.source == "features" and self.inputs and "bottleneck" not in self.inputs:
            unread["refit_patients"] = "classifier.source=codes"
        return unread
