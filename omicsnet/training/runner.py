"""Training: every network goes through `train`."""

import signal
import tempfile
import time
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pytorch_lightning as pl
import torch
from pytorch_lightning.plugins.environments import LightningEnvironment  # type: ignore[attr-defined]
from pytorch_lightning.utilities.exceptions import SIGTERMException

from omicsnet.progress import progress_bar
from omicsnet.training.data import TensorData
from omicsnet.training.devices import choose_accelerator
from omicsnet.training.monitor import LOSSES, CheckpointFiles, Monitor, silence_lightning
from omicsnet.training.runtime import History, Runtime


def train(
    module: pl.LightningModule,
    data: TensorData,
    runtime: Runtime,
    *,
    name: str,
    max_epochs: int,
    patience: int | None,
    callbacks: Sequence[pl.Callback] = (),
) -> History:
    """Fit a module that logs `train_loss` and `validation_loss`; leave it on the CPU, in eval mode.

    With a patience, the best epoch's weights are back before any callback's `on_fit_end`.
    On several devices that is the only hook that the callbacks get, once, in this process.
    """
    start = time.perf_counter()
    monitor = Monitor(
        seed=runtime.seed,
        patience=patience if data.has_validation else None,
        checkpoint=None if runtime.checkpoints is None else next(runtime.checkpoints),
        checkpoint_seconds=runtime.trainer.checkpoint_seconds,
    )
    with progress_bar(f"Training {name}", max_epochs) as advance, _without_lightning_habits():

        def on_epoch(epoch: int, losses: Mapping[str, float]) -> None:
            advance(1)
            if runtime.log_epoch is not None:
                runtime.log_epoch(name, epoch, losses)

        if runtime.trainer.devices == 1:
            monitor.on_epoch = on_epoch
            trainer = _fit(module, data, runtime, max_epochs, monitor, callbacks)
        else:
            with tempfile.TemporaryDirectory() as folder:
                monitor.handover = Path(folder, "record.pt")
                trainer = _fit(module, data, runtime, max_epochs, monitor, ())
                monitor.load_state_dict(torch.load(monitor.handover, weights_only=True))
            monitor.on_epoch = on_epoch
            monitor.report()
            for callback in callbacks:
                callback.on_fit_end(trainer, module)
    _release(trainer, module, data)
    losses = pd.DataFrame(monitor.losses, columns=list(LOSSES)).rename_axis("epoch")
    return History(losses, monitor.best_epoch, time.perf_counter() - start)


def _fit(
    module: pl.LightningModule,
    data: TensorData,
    runtime: Runtime,
    max_epochs: int,
    monitor: Monitor,
    callbacks: Sequence[pl.Callback],
) -> pl.Trainer:
    settings = runtime.trainer
    trainer = pl.Trainer(
        accelerator=choose_accelerator(settings),
        devices=settings.devices,
        # Spawned processes only train: everything else happens once, in this one.
        strategy="auto" if settings.devices == 1 else "ddp_spawn",
        precision=settings.precision,
        max_epochs=max_epochs,
        callbacks=[monitor, *callbacks],
        # A job under Slurm is one task; Lightning must not take it for a rank of a larger one.
        plugins=[LightningEnvironment(), CheckpointFiles()],
        limit_val_batches=None if data.has_validation else 0,
        num_sanity_val_steps=0,
        use_distributed_sampler=False,
        logger=False,
        enable_checkpointing=False,
        enable_model_summary=False,
        enable_progress_bar=False,
    )
    saved = monitor.checkpoint if monitor.checkpoint and monitor.checkpoint.exists() else None
    try:
        trainer.fit(module.train(), datamodule=data, ckpt_path=saved, weights_only=True)
    finally:
        # Spawned processes would otherwise train on after this one was told to stop.
        if trainer.strategy.launcher is not None:
            trainer.strategy.launcher.kill(signal.SIGKILL)
    return trainer


def _release(trainer: pl.Trainer, module: pl.LightningModule, data: TensorData) -> None:
    """A Trainer is a knot of references, which would keep the optimiser's state in memory."""
    module.eval().zero_grad()
    module.trainer = data.trainer = None
    for optimiser in trainer.optimizers:
        optimiser.state.clear()


@contextmanager
def _without_lightning_habits() -> Iterator[None]:
    """Silence Lightning's advice, and undo its turning signals into exits with status 0 or 1."""
    on_interrupt = signal.getsignal(signal.SIGINT)
    with warnings.catch_warnings():
        silence_lightning()
        try:
            yield
        except SIGTERMException:
            raise SystemExit(128 + signal.SIGTERM) from None
        except SystemExit as error:
            if not isinstance(error.__context__, KeyboardInterrupt):
                raise
            signal.signal(signal.SIGINT, on_interrupt)
            raise KeyboardInterrupt from None
