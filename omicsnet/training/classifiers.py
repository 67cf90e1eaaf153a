"""The FFNN as a base learner and as a fusion head, and stacking as its callback."""

import math
from collections.abc import Sequence

import numpy as np
import pytorch_lightning as pl
import torch
from torch import Tensor

from omicsnet.heads.folds import Learned, Problem
from omicsnet.heads.network import BatchedClassifiers
from omicsnet.heads.predictors import NetworkClassifier
from omicsnet.heads.stacking import Stacked, fit_stack
from omicsnet.settings.classifier import ClassifierSettings, FfnnSettings
from omicsnet.training.data import Batch, TensorData
from omicsnet.training.runner import train
from omicsnet.training.runtime import Runtime


class FfnnModule(pl.LightningModule):
    """Trains every learning rate on every fold, and on all rows, at once.

    The folds' held-out loss chooses the rate and the epoch.
    """

    held_losses: Tensor

    def __init__(self, problem: Problem, settings: FfnnSettings, hidden: Sequence[int]) -> None:
        super().__init__()
        self.problem, self.settings = problem, settings
        self.networks = BatchedClassifiers(
            [problem.views.shape[2], *hidden, problem.plan.classes],
            settings.learning_rates,
            len(problem.plan.training),
            settings.dropout,
            problem.seed,
        )
        # A buffer, so that it returns with the best epoch's weights.
        self.register_buffer("held_losses", torch.zeros(len(settings.learning_rates)))

    def training_step(self, batch: Batch) -> Tensor:
        inputs, target, trains = batch
        errors, activity = self._errors(inputs, target)
        weights = trains.T / trains.sum(dim=0).clamp(min=1)[:, None]
        losses = ((errors + self.settings.activity_l2 * activity) * weights[:, None]).sum(dim=2)
        least = losses.detach().mean(dim=0).min()
        self.log("train_loss", least, on_step=False, on_epoch=True, batch_size=len(target))
        return (losses + self.settings.weight_l1 * self.networks.weight_norms()).sum()

    def validation_step(self, batch: Batch) -> None:
        inputs, target, held = batch
        errors = self._errors(inputs, target)[0][:-1]
        losses = (errors * held.T[:, None]).sum(dim=(0, 2)) / held.sum()
        self.held_losses = losses.nan_to_num(math.inf)
        self.log("validation_loss", self.held_losses.min(), batch_size=len(target))

    def configure_optimizers(self) -> torch.optim.Optimizer:
        # The networks apply their own rates, which also scale their gradients: hence the epsilon.
        return torch.optim.Adam(self.parameters(), lr=1.0, eps=1e-13, fused=True)

    def learned(self) -> Learned:
        """Return the network of the best rate."""
        rate = int(self.held_losses.argmin())

        def member(fit: int) -> NetworkClassifier:
            return NetworkClassifier(self.networks.member(rate, fit))

        chosen = self.settings.learning_rates[rate]
        return Learned(member(-1), self.problem.out_of_fold(member), {"learning_rate": chosen})

    def _errors(self, inputs: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
        scores, activity = self.networks(inputs.permute(1, 2, 0))
        wanted = target.expand(*scores.shape[:2], 1, -1)
        return -scores.log_softmax(dim=2).gather(2, wanted).squeeze(2), activity


class StackingCallback(pl.Callback):
    """Trains the other learners on the FFNN's folds, and fuses them all into `stacked`."""

    stacked: Stacked

    def __init__(self, settings: ClassifierSettings, runtime: Runtime, name: str) -> None:
        self.settings, self.runtime, self.name = settings, runtime, name

    def on_fit_end(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        assert isinstance(pl_module, FfnnModule)
        self.stack(pl_module.problem, {"ffnn": pl_module.learned()})

    def stack(self, problem: Problem, trained: dict[str, Learned]) -> None:
        self.stacked = fit_stack(problem, self.settings, trained=trained, learn_head=self._head)

    def _head(self, problem: Problem) -> Learned:
        # Its inputs are the base learners' probabilities, which need only one small layer.
        module = FfnnModule(problem, self.settings.ffnn, [max(16, problem.views.shape[2])])
        _train(module, self.runtime, name=f"fusion head {self.name}")
        return module.learned()


def train_stack(
    problem: Problem, settings: ClassifierSettings, runtime: Runtime, *, name: str
) -> Stacked:
    """Train every learner and fusion."""
    callback = StackingCallback(settings, runtime, name)
    if "ffnn" in settings.learners:
        inputs = problem.views.shape[2]
        width = int(np.clip(2 ** math.ceil(math.log2(inputs) / 2 + 1), 16, 64))
        module = FfnnModule(problem, settings.ffnn, [width, width // 2][: 1 + (inputs > 50)])
        _train(module, runtime, name=f"classifier {name}", callbacks=[callback])
    else:
        callback.stack(problem, {})
    return callback.stacked


def _train(
    module: FfnnModule, runtime: Runtime, *, name: str, callbacks: Sequence[pl.Callback] = ()
) -> None:
    plan, settings = module.problem.plan, module.settings
    rows = plan.training[-1]
    inputs = torch.tensor(module.problem.views[:, rows].swapaxes(0, 1), dtype=torch.float32)
    target = torch.tensor(plan.target[rows], dtype=torch.long)
    trains, held = (
        torch.tensor((mask * plan.row_weights)[:, rows].T).float()
        for mask in (plan.training, plan.held)
    )
    data = TensorData(
        (inputs.contiguous(), target, trains),
        (inputs, target, held),
        batch_size=math.ceil(len(target) / settings.batches),
        seed=module.problem.seed,
    )
    train(
        module,
        data,
        runtime.on_one_device(),
        name=name,
        max_epochs=settings.max_epochs,
        patience=settings.patience,
        callbacks=callbacks,
    )
