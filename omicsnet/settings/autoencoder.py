"""The embedding."""

from dataclasses import dataclass, field
from typing import Literal

from omicsnet.settings.ranges import Count, NonNegative, Positive, ProperShare, Share

Activation = Literal["relu", "leaky_relu", "elu", "tanh", "sigmoid", "linear"]


@dataclass(frozen=True)
class AutoencoderSettings:
    # `shared`: an encoder per layer into one space. `concatenated`: one network on all layers.
    # `per_layer`: a network for each. `pca` and `none` are comparisons without a network.
    kind: Literal["shared", "concatenated", "per_layer", "pca", "none"] = "shared"
    # Encoder widths; the last is the bottleneck, and the decoder mirrors them.
    widths: list[Count] = field(default_factory=lambda: [64, 20])
    activation: Activation = "tanh"
    dropout: Share = 0.0
    weight_l2: NonNegative = 0.0
    activity_l1: NonNegative = 0.0
    optimiser: Literal["adam", "adamw", "sgd"] = "adam"
    learning_rate: Positive = 1e-3
    # The rate after t steps is learning_rate / (1 + learning_rate_decay * t).
    learning_rate_decay: NonNegative = 0.0
    batch_size: Count = 128
    max_epochs: Count = 40
    # Epochs without a better validation loss before training stops; null never stops early.
    patience: Count | None = 5
    validation_share: ProperShare = 0.2
    # For `concatenated`: the import path of a class to use in place of the built-in network.
    network: str | None = None
