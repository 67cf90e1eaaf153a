"""The embedding."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from annotated_types import MinLen

from omicsnet.settings.ranges import Count, NonNegative, Positive, ProperShare, Share

Activation = Literal["relu", "leaky_relu", "elu", "tanh", "sigmoid", "linear"]


@dataclass(frozen=True)
class AutoencoderSettings:
    # `shared`: an encoder per layer into one space. `concatenated`: one network on all layers.
    # `per_layer`: a network for each. `pca` and `none` are comparisons without a network.
    kind: Literal["shared", "concatenated", "per_layer", "pca", "none"] = "shared"
    # Encoder widths; the last is the bottleneck, or the number of components for `pca`.
    widths: Annotated[list[Count], MinLen(1)] = field(default_factory=lambda: [64, 20])
    # After each hidden layer.
    activation: Activation = "tanh"
    # The share of units dropped between layers.
    dropout: Share = 0.0
    # The penalty on the sum of squared weights.
    weight_l2: NonNegative = 0.0
    # The penalty on the sum of absolute activations.
    activity_l1: NonNegative = 0.0
    # `per_layer` networks always use SGD.
    optimiser: Literal["adam", "adamw", "sgd"] = "adam"
    # The optimiser's step size.
    learning_rate: Positive = 1e-2
    # The rate after t steps is learning_rate / (1 + learning_rate_decay * t).
    learning_rate_decay: NonNegative = 0.0
    # Patients per step.
    batch_size: Count = 128
    # The most passes over the patients.
    max_epochs: Count = 30
    # Epochs without a better validation loss before training stops; null never stops early.
    patience: Count | None = 5
    # The share of the patients who are kept from training to measure the validation loss.
    validation_share: ProperShare = 0.2
    # For `shared`: the most principal components that a layer's encoder reads.
    components: Count = 40
    # For `shared`: a layer's components count alike down to about this one.
    flatten: Count = 15
    # For `shared`: false keeps the linear start and trains no network.
    nonlinear: bool = True
    # For `concatenated`: the import path of a class to use in place of the built-in network.
    network: str | None = None
