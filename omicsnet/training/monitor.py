"""The callback behind every fit: losses, early stopping, the best weights and checkpoints."""

import io
import logging
import math
import os
import signal
import threading
import time
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pytorch_lightning as pl
import torch
from pytorch_lightning.plugins.io import TorchCheckpointIO
from torch import Tensor

LOSSES = ("train_loss", "validation_loss")


def silence_lightning() -> None:
    for library in ("pytorch_lightning", "lightning_fabric"):
        logging.getLogger(library).setLevel(logging.ERROR)
        warnings.filterwarnings("ignore", module=library)


class CheckpointFiles(TorchCheckpointIO):
    """Lightning would write by way of the system's temporary folder, and so not atomically."""

    def save_checkpoint(
        self, checkpoint: dict[str, Any], path: str | Path, storage_options: object = None
    ) -> None:
        content, unfinished = io.BytesIO(), Path(path).with_suffix(".part")
        torch.save(checkpoint, content)
        with unfinished.open("wb") as file:
            file.write(content.getbuffer())
            # A machine that is pre-empted loses what has not reached its disk.
            file.flush()
            os.fsync(file.fileno())
        unfinished.replace(path)


class Monitor(pl.Callback):
    def __init__(
        self, *, seed: int, patience: int | None, checkpoint: Path | None, checkpoint_seconds: float
    ) -> None:
        self.seed, self.patience = seed, patience
        self.checkpoint, self.checkpoint_seconds = checkpoint, checkpoint_seconds
        self.on_epoch: Callable[[int, Mapping[str, float]], None] | None = None
        # Where a spawned process leaves its record for the one that started it.
        self.handover: Path | None = None
        self.losses: list[dict[str, float]] = []
        self.best_epoch = 0
        self._best_loss = math.inf
        self._best_weights: dict[str, Tensor] = {}
        self._reported = 0
        self._saved_at = time.monotonic()
        self._terminated = False

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Unpickling is the first thing that a spawned process does, before any hook.
        silence_lightning()
        self.__dict__.update(state)

    def on_train_start(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        # Lightning would stop within the epoch, from where no resumption is exact.
        # It puts back the earlier handler when the fit ends.
        if self.checkpoint and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, lambda *_: setattr(self, "_terminated", True))

    def on_train_epoch_start(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        entropy = np.random.SeedSequence([self.seed, trainer.current_epoch, trainer.global_rank])
        seed = int(entropy.generate_state(1)[0])
        torch.default_generator.manual_seed(seed)
        if pl_module.device.type == "cuda":
            torch.cuda.manual_seed(seed)

    def on_train_epoch_end(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        metrics = trainer.callback_metrics
        losses = {name: float(metrics.get(name, math.nan)) for name in LOSSES}
        # All processes must stop at the same epoch.
        self.losses.append(trainer.strategy.broadcast(losses))
        self.report()
        if self.patience is None:
            self.best_epoch = trainer.current_epoch
        else:
            self._keep_if_best(trainer.current_epoch, pl_module)
            trainer.should_stop |= trainer.current_epoch - self.best_epoch >= self.patience
        if self.checkpoint is not None:
            self._save_if_due(trainer, self.checkpoint)

    def on_train_end(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        if self._best_weights and self.best_epoch < len(self.losses) - 1:
            pl_module.load_state_dict(self._best_weights)
        self._best_weights = {}
        if self.handover is not None and trainer.is_global_zero:
            torch.save(self.state_dict(), self.handover)

    def report(self) -> None:
        """Pass on the epochs not yet reported, those from before a resumption included."""
        if self.on_epoch is not None:
            for epoch in range(self._reported, len(self.losses)):
                self.on_epoch(epoch, self.losses[epoch])
            self._reported = len(self.losses)

    def state_dict(self) -> dict[str, Any]:
        return {
            "losses": self.losses,
            "best": (self.best_epoch, self._best_loss, self._best_weights),
        }

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.losses = state_dict["losses"]
        self.best_epoch, self._best_loss, self._best_weights = state_dict["best"]

    def _keep_if_best(self, epoch: int, module: pl.LightningModule) -> None:
        loss = self.losses[-1]["validation_loss"]
        if not loss < self._best_loss:
            return
        self.best_epoch, self._best_loss = epoch, loss
        for name, weights in module.state_dict().items():
            if name in self._best_weights:
                self._best_weights[name].copy_(weights)
            else:
                self._best_weights[name] = weights.clone()

    def _save_if_due(self, trainer: pl.Trainer, checkpoint: Path) -> None:
        due = time.monotonic() - self._saved_at >= self.checkpoint_seconds
        due, terminated = trainer.strategy.broadcast((due, self._terminated))
        # A checkpoint of the last epoch would resume into one epoch too many.
        last = trainer.should_stop or trainer.current_epoch + 1 == trainer.max_epochs
        if (due or terminated) and not last:
            trainer.save_checkpoint(checkpoint, weights_only=False)
            self._saved_at = time.monotonic()
        if terminated:
            raise SystemExit(128 + signal.SIGTERM)
