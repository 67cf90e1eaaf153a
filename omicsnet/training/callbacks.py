"""The callbacks of every fit, beside Lightning's early stopping."""

import io
import math
import os
import signal
import threading
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pytorch_lightning as pl
import torch
from pytorch_lightning.callbacks import Checkpoint, EarlyStopping, ModelCheckpoint
from pytorch_lightning.plugins.io import TorchCheckpointIO
from torch import Tensor

from omicsnet.training.runtime import LOSSES

# Weights times patients in a step: about ten milliseconds of one core.
_WORK_PER_THREAD = 10**8


class SeedEachEpoch(pl.Callback):
    """Makes an epoch's random draws depend on no earlier epoch, so a resumed fit repeats them."""

    def __init__(self, seed: int) -> None:
        self.seed = seed

    def on_train_epoch_start(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        entropy = np.random.SeedSequence([self.seed, trainer.current_epoch, trainer.global_rank])
        seed = int(entropy.generate_state(1)[0])
        torch.default_generator.manual_seed(seed)
        if pl_module.device.type == "cuda":
            torch.cuda.manual_seed(seed)


class FewThreads(pl.Callback):
    """A small network gains nothing from threads, and beside a busy core they cost it tenfold."""

    def __init__(self, batch_size: int) -> None:
        self.batch_size, self._threads = batch_size, torch.get_num_threads()

    def on_train_start(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        work = self.batch_size * sum(weights.numel() for weights in pl_module.parameters())
        torch.set_num_threads(min(self._threads, 1 + work // _WORK_PER_THREAD))

    def on_train_end(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        torch.set_num_threads(self._threads)


class Recorder(Checkpoint):
    """Keeps each epoch's metrics, and ends the fit on the weights that `stopping` found best.

    As a `Checkpoint` it runs after all that log. `ModelCheckpoint` would write at each improvement.
    """

    def __init__(self, stopping: EarlyStopping | None) -> None:
        self.stopping = stopping
        self.on_epoch: Callable[[int, Mapping[str, float]], None] | None = None
        self.epochs: list[dict[str, float]] = []
        self.best_epoch = 0
        self._best_weights: dict[str, Tensor] = {}
        self._reported = 0

    def on_train_epoch_start(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        # A metric that is not logged in every epoch would otherwise repeat its last value.
        trainer.callback_metrics.clear()

    def on_train_epoch_end(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        logged = {name: float(value) for name, value in trainer.callback_metrics.items()}
        self.epochs.append(dict.fromkeys(LOSSES, math.nan) | logged)
        self.report()
        if self.stopping is None:
            self.best_epoch = trainer.current_epoch
        elif self.stopping.wait_count == 0:
            self.best_epoch = trainer.current_epoch
            for name, weights in pl_module.state_dict().items():
                if name in self._best_weights:
                    self._best_weights[name].copy_(weights)
                else:
                    self._best_weights[name] = weights.clone()

    def on_train_end(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        if self._best_weights and self.best_epoch < len(self.epochs) - 1:
            pl_module.load_state_dict(self._best_weights)
        self._best_weights = {}

    def report(self) -> None:
        """Pass on the epochs not yet reported, those from before a resumption included."""
        if self.on_epoch is not None:
            for epoch in range(self._reported, len(self.epochs)):
                self.on_epoch(epoch, self.epochs[epoch])
            self._reported = len(self.epochs)

    def state_dict(self) -> dict[str, Any]:
        return {"epochs": self.epochs, "best": (self.best_epoch, self._best_weights)}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.epochs = state_dict["epochs"]
        self.best_epoch, self._best_weights = state_dict["best"]


class BetweenEpochs(ModelCheckpoint):
    """Saves on the clock and on SIGTERM, once the epoch has ended.

    Lightning's `train_time_interval` and its SIGTERM handler act within an epoch, from where no
    resumption is exact.
    """

    def __init__(self, path: Path, seconds: float) -> None:
        super().__init__(
            path.parent, path.stem, save_on_train_epoch_end=True, enable_version_counter=False
        )
        self.seconds, self._saved_at, self._terminated = seconds, time.monotonic(), False

    def on_train_start(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        # Lightning puts back the earlier handler when training ends.
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, lambda *_: setattr(self, "_terminated", True))

    def on_train_epoch_end(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        due = time.monotonic() - self._saved_at >= self.seconds
        due, terminated = trainer.strategy.broadcast((due, self._terminated))
        # A checkpoint of the last epoch would resume into one epoch too many.
        last = trainer.should_stop or trainer.current_epoch + 1 == trainer.max_epochs
        if (due or terminated) and not last:
            super().on_train_epoch_end(trainer, pl_module)
            self._saved_at = time.monotonic()
        if terminated:
            raise SystemExit(128 + signal.SIGTERM)

    def on_fit_end(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        if self._terminated:
            raise SystemExit(128 + signal.SIGTERM)


class AtomicCheckpointIO(TorchCheckpointIO):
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
