"""The embedding."""

import math
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Literal, Self

from annotated_types import Interval, MinLen

from omicsnet.settings.ranges import Count, NonNegative, Positive, ProperShare, Share
from omicsnet.wording import listed

Activation = Literal["relu", "leaky_relu", "elu", "gelu", "tanh", "sigmoid", "linear"]
Kind = Literal[
    "shared",
    "linear",
    "masked",
    "variational",
    "contrastive",
    "own",
    "concatenated",
    "per_layer",
    "pca",
    "none",
]
Dropped = Annotated[float, Interval(ge=0, lt=1)]

_EPOCHS, _STEPS, _MOST_STEPS = 15, 150, 3000
_MASKING = ("shared", "masked", "variational", "contrastive")
_JOINT = (*_MASKING, "own")
_NEURAL = (*_JOINT, "concatenated", "per_layer")
# The kinds that read each setting. Any other is read by every network.
_READ_BY = {
    "widths": (*_NEURAL, "pca"),
    "activity_l1": ("concatenated", "per_layer", "own"),
    "hidden_layers": _JOINT,
    "hidden_inputs": _JOINT,
    "features_per_patient": _JOINT,
    "kl_weight": ("variational",),
    "temperature": ("contrastive",),
    "network_share": ("shared",),
    "max_inputs": ("shared",),
    "nonlinear": ("shared",),
    "axes": ("linear", *_JOINT),
    "components": ("linear", *_JOINT),
    "flatten": ("linear", *_JOINT),
    "network": ("shared", "own", "concatenated"),
    "start_from": _JOINT,
}


@dataclass(frozen=True)
class AutoencoderSettings:
    # `shared` puts a `masked` ensemble beside the `linear` axes. `own` is the class in `network`.
    # `concatenated` and `per_layer` are the papers' networks; `pca` and `none` are comparisons.
    kind: Kind = "shared"
    # Encoder widths; the last is the size of the embedding, for `pca` too.
    widths: Annotated[list[Count], MinLen(1)] = field(default_factory=lambda: [256, 32])
    # Networks that train as one batch; null is 4, but 1 for the papers' networks and your own,
    # and 1 in the refits that test `shared`.
    members: Count | None = None
    # After each hidden layer.
    activation: Activation = "gelu"
    # The share of units dropped between layers.
    dropout: Share = 0.0
    # The chance that training hides one of a patient's layers; one always stays.
    hidden_layers: Share = 0.3
    # The share of the inputs that training hides.
    hidden_inputs: Dropped = 0.3
    # A layer with more features than this for each patient is read by its principal components.
    features_per_patient: NonNegative = 0.25
    # For `shared`: any other layer with more features than this is read by as many components.
    max_inputs: Count | None = 128
    # The penalty on the sum of squared weights.
    weight_l2: NonNegative = 0.0
    # The penalty on the sum of absolute activations.
    activity_l1: NonNegative = 0.0
    # For `variational`: the weight of each code's divergence from the prior.
    kl_weight: NonNegative = 0.03
    # For `contrastive`: what cosine similarities are divided by.
    temperature: Positive = 0.5
    # How the weights are updated.
    optimiser: Literal["adam", "adamw", "sgd"] = "adam"
    # The optimiser's largest step size.
    learning_rate: Positive = 5e-3
    # The rate after t steps is divided by 1 + learning_rate_decay * t.
    learning_rate_decay: NonNegative = 0.0
    # Patients per step.
    batch_size: Count = 128
    # The most passes over the patients. Null is 15, or for a network that stands alone, as many
    # as give it 150 steps; the patience then grows in proportion. Null also ends with the epoch
    # that reaches 3,000 steps.
    max_epochs: Count | None = None
    # Epochs without a better validation loss before training stops; null never stops early.
    patience: Count | None = 5
    # The share of the patients who are kept from training to measure the validation loss.
    validation_share: ProperShare = 0.1
    # Log the PAC of the codes every so many epochs and at the last, at `k` or `cluster.min_k`.
    pac_every: Count | None = None
    # A run whose network gives the starting weights.
    start_from: str | None = None
    # The import path of a class to use in place of the built-in network.
    network: str | None = None
    # Further values for that class, which reads them from `settings.parameters`.
    parameters: dict[str, Any] = field(default_factory=dict)
    # The number of linear axes.
    axes: Count = 20
    # The most principal components that are read from a layer.
    components: Count = 40
    # For the linear axes, a layer's components count alike down to about this one.
    flatten: Count = 15
    # For `shared`: the network's share of the variance; null lets it grow with the cohort.
    network_share: ProperShare | None = None
    # For `shared`: false trains no network, as `autoencoder=linear` does.
    nonlinear: bool = True

    def __post_init__(self) -> None:
        if self.kind == "own" and self.network is None:
            raise ValueError("autoencoder.kind=own needs autoencoder.network=module.Class.")

    @property
    def encoder(self) -> Kind:
        """The kind that is fitted."""
        return "linear" if self.kind == "shared" and not self.nonlinear else self.kind

    @property
    def any_layers(self) -> bool:
        """Whether it learns from patients who lack some layers."""
        return self.encoder in ("linear", *_JOINT)

    @property
    def ensemble_size(self) -> int:
        """The number of members."""
        return self.members or (4 if self.kind in _MASKING and self.network is None else 1)

    def for_refit(self) -> Self:
        """Beside the linear axes, one member shows what comes back, at a quarter of the cost."""
        return replace(self, members=self.members or 1) if self.kind == "shared" else self

    def schedule(self, patients: int) -> tuple[int, int | None]:
        """Return the most epochs for this many training patients, and the patience."""
        steps = math.ceil(patients / self.batch_size)
        usual = min(_EPOCHS, math.ceil(_MOST_STEPS / steps))
        if self.max_epochs or (self.kind == "shared" and self.network is None):
            return self.max_epochs or usual, self.patience
        epochs = max(usual, _STEPS // steps)
        return epochs, self.patience and self.patience * max(epochs, _EPOCHS) // _EPOCHS

    def unread(self) -> dict[str, str]:
        """Return the settings that play no part, each with what would read it."""
        unread = {}
        for name in vars(self).keys() - {"kind"}:
            kinds = _READ_BY.get(name, _NEURAL)
            if (self.kind if name == "nonlinear" else self.encoder) not in kinds:
                unread[name] = f"autoencoder.kind={listed(kinds, 'or')}"
        if self.network is None:
            unread["parameters"] = "a class in autoencoder.network"
        if len(self.widths) == 1 and self.network is None:
            idle = ["activation"] * (self.encoder in _MASKING)
            idle += ["dropout"] * (self.encoder in (*_MASKING, "concatenated"))
            unread |= dict.fromkeys(idle, "two or more autoencoder.widths")
        return unread
