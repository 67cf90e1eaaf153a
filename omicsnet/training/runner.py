"""Training: every network goes through `train`."""

import errno
import signal
import tempfile
import time
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pandas as pd
import pytorch_lightning as pl
import torch
from pytorch_lightning.callbacks import EarlyStopping
from pytorch_lightning.plugins.environments import LightningEnvironment  # type: ignore[attr-defined]
from pytorch_lightning.utilities.exceptions import SIGTERMException
from pytorch_lightning.utilities.model_helpers import is_overridden
from torch.multiprocessing.spawn import ProcessExitedException

from omicsnet.progress import progress_bar
from omicsnet.training.callbacks import (
    AtomicCheckpointIO,
    BetweenEpochs,
    FewThreads,
    Recorder,
    SeedEachEpoch,
)
from omicsnet.training.data import TensorData
from omicsnet.training.devices import choose_gpus
from omicsnet.training.distributed import LocalDDP, silence_lightning
from omicsnet.training.runtime import LOSSES, History, Runtime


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
    On several devices, a callback that has this hook gets no other, and gets it in this process;
    the other callbacks are pickled, and each training process has its own copy.
    """
    start, stopping = time.perf_counter(), None
    if patience is not None and data.has_validation:
        stopping = EarlyStopping("validation_loss", patience=patience, check_finite=False)
    recorder = Recorder(stopping)
    fit = partial(_fit, module, data, runtime, max_epochs, recorder)
    with progress_bar(f"Training {name}", max_epochs) as advance, _without_lightning_habits():

        def on_epoch(epoch: int, metrics: Mapping[str, float]) -> None:
            advance(1)
            if runtime.log_epoch is not None:
                runtime.log_epoch(name, epoch, metrics)

        if runtime.trainer.devices == 1:
            recorder.on_epoch = on_epoch
            trainer = fit(callbacks)
        else:
            here = [each for each in callbacks if is_overridden("on_fit_end", each)]
            with tempfile.TemporaryDirectory() as folder:
                strategy = LocalDDP(Path(folder), recorder)
                trainer = fit([each for each in callbacks if each not in here], strategy)
                recorder.load_state_dict(torch.load(strategy.record, weights_only=True))
            recorder.on_epoch = on_epoch
            recorder.report()
            for callback in here:
                callback.on_fit_end(trainer, module)
    _release(trainer, module, data)
    losses = pd.DataFrame(recorder.epochs or {loss: [] for loss in LOSSES}).rename_axis("epoch")
    return History(losses, recorder.best_epoch, time.perf_counter() - start)


def _fit(
    module: pl.LightningModule,
    data: TensorData,
    runtime: Runtime,
    max_epochs: int,
    recorder: Recorder,
    callbacks: Sequence[pl.Callback],
    strategy: LocalDDP | None = None,
) -> pl.Trainer:
    settings, (gpus, _) = runtime.trainer, choose_gpus(runtime)
    checkpoint = None if runtime.checkpoints is None else next(runtime.checkpoints)
    saving = BetweenEpochs(checkpoint, settings.checkpoint_seconds) if checkpoint else None
    hooks = [
        SeedEachEpoch(runtime.seed),
        FewThreads(data.batch_size),
        *callbacks,
        recorder.stopping,
        recorder,
        saving,
    ]
    trainer = pl.Trainer(
        accelerator="cuda" if gpus else "cpu",
        devices=gpus or settings.devices,
        strategy=strategy or "auto",
        precision=settings.precision,
        max_epochs=max_epochs,
        callbacks=[hook for hook in hooks if hook is not None],
        # A job under Slurm is one task; Lightning must not take it for a rank of a larger one.
        plugins=[LightningEnvironment(), AtomicCheckpointIO()],
        limit_val_batches=None if data.has_validation else 0,
        num_sanity_val_steps=0,
        use_distributed_sampler=False,
        # The recorder reports instead, since a log must also get the epochs before a resumption.
        logger=False,
        enable_model_summary=False,
        enable_progress_bar=False,
    )
    saved = checkpoint if checkpoint and checkpoint.exists() else None
    try:
        trainer.fit(module.train(), datamodule=data, ckpt_path=saved, weights_only=True)
    except ProcessExitedException as error:
        raise ChildProcessError(errno.ECHILD, f"Training {error}") from None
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
