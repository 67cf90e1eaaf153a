"""The model of a target, which `labels=` or `outcome=` names."""

from dataclasses import dataclass
from typing import Annotated

from annotated_types import Ge, Interval

from omicsnet.settings.ranges import Count, Positive, Share


@dataclass(frozen=True)
class HeadSettings:
    # The principal components, of the features most related to the target, that the network or
    # the classifiers read.
    components: Count = 32
    # For labels: a class is weighted by its size to the power of minus this. 0 weighs all
    # patients alike, and 1 all classes.
    balance: Share = 0.5
    # For an outcome: the folds inside each training set, for stopping and stacking.
    folds: Annotated[int, Ge(2)] = 3
    # For an outcome: false stacks only the linear models.
    network: bool = True
    # The network's hidden units.
    width: Count = 64
    # The share of them that is dropped in training.
    dropout: Annotated[float, Interval(ge=0, lt=1)] = 0.3
    # Adam's rate.
    learning_rate: Positive = 0.01
    # Training ends after this many epochs,
    max_epochs: Count = 60
    # or this many without a lower loss in the inner folds.
    patience: Count = 5

    def unread(self, *, labels: bool) -> dict[str, str]:
        """Map each key that the other values leave unread to the setting that would read it."""
        network = ("width", "dropout", "learning_rate", "max_epochs", "patience")
        if labels:
            return dict.fromkeys(("folds", "network", *network), "outcome=; see classifier.*")
        idle = () if self.network else ("components", *network)
        return {"balance": "labels="} | dict.fromkeys(idle, "head.network=true")
