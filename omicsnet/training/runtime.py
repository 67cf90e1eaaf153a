"""The surroundings of a fit. Importing this imports neither torch nor Lightning."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self, TypeVar, cast

import pandas as pd

from omicsnet.settings.trainer import TrainerSettings

Result = TypeVar("Result")
LOSSES = ("train_loss", "validation_loss")
# Takes a network's name, an epoch and that epoch's metrics.
EpochLogger = Callable[[str, int, Mapping[str, float]], None]


@dataclass(frozen=True)
class Runtime:
    """Where a fit runs and what it leaves. By default: no log, no checkpoints and no cache."""

    trainer: TrainerSettings = field(default_factory=TrainerSettings)
    seed: int = 0
    log_epoch: EpochLogger | None = None
    # A file for each network, in the order in which they train.
    checkpoints: Iterator[Path] | None = None
    cache: Callable[..., Any] | None = None
    # The same for embeddings, which are large: set only where jobs differ in later settings.
    embeddings: Callable[[object, Callable[[], Any]], Any] | None = None
    # Tells apart the jobs that run side by side, so that they take different GPUs.
    slot: int = 0

    def cached(self, function: Callable[..., Result], *arguments: object) -> Result:
        """Call a pure, module-level function, sharing its result with the other jobs of a sweep."""
        if self.cache is None:
            return function(*arguments)
        return cast(Result, self.cache(function, *arguments))

    def replay(self, histories: Mapping[str, "History"]) -> None:
        """Log the epochs of networks that another job trained, and pass over their checkpoints."""
        for name, history in histories.items():
            if self.checkpoints is not None:
                next(self.checkpoints)
            if self.log_epoch is not None:
                for epoch, metrics in enumerate(history.losses.to_dict("records")):
                    logged = {k: v for k, v in metrics.items() if k in LOSSES or pd.notna(v)}
                    self.log_epoch(name, epoch, logged)

    def on_one_device(self) -> Self:
        """For networks too small to repay starting several processes."""
        return replace(self, trainer=replace(self.trainer, devices=1))

    def for_refit(self, seed: int) -> Self:
        """For fits that only measure: one device, no log and no checkpoints."""
        trainer = self.on_one_device().trainer
        return type(self)(trainer, seed, embeddings=self.embeddings, slot=self.slot)


@dataclass(frozen=True)
class History:
    """What a fit logged."""

    # Indexed by epoch: train_loss, validation_loss, then any other metric; NaN where not logged.
    losses: pd.DataFrame
    # The epoch whose weights were kept.
    best_epoch: int
    seconds: float
    # The kept weights' validation error as a share of that of predicting each feature's mean.
    loss_share: float | None = None
