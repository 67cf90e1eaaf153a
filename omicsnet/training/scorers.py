"""The network that gives a risk or numbers."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pytorch_lightning as pl
import torch
from torch import Tensor

from omicsnet.heads.folds import Problem
from omicsnet.heads.losses import LOSSES, Loss
from omicsnet.heads.network import BatchedClassifiers
from omicsnet.heads.response import Response
from omicsnet.settings.head import HeadSettings
from omicsnet.stats.arrays import Floats
from omicsnet.stats.perceptron import Perceptron
from omicsnet.training.data import Batch, TensorData
from omicsnet.training.runner import train
from omicsnet.training.runtime import Runtime

# Risk sets are formed within a batch, so batches are large.
_BATCH = 1024
# The SD of the noise added to the inputs, whose mean variance is 1.
_NOISE = 0.5


class ScorerModule(pl.LightningModule):
    """Trains a network for each inner fold and one on all rows, at once.

    Each adds to an offset, which is the covariates' part of the score.
    """

    def __init__(
        self, widths: Sequence[int], fits: int, loss: Loss, settings: HeadSettings, seed: int
    ) -> None:
        super().__init__()
        self.loss = loss
        rates = [settings.learning_rate]
        self.networks = BatchedClassifiers(widths, rates, fits, settings.dropout, seed)
        # Starting from the offset, a network that stops at once does no harm.
        torch.nn.init.zeros_(self.networks.weights[-1])

    def training_step(self, batch: Batch) -> Tensor:
        inputs, *rest = batch
        loss = self._loss(inputs + _NOISE * torch.randn_like(inputs[:, :1]), *rest)
        self.log("train_loss", loss.detach(), on_step=False, on_epoch=True, batch_size=len(inputs))
        return loss

    def validation_step(self, batch: Batch) -> None:
        self.log("validation_loss", self._loss(*batch), batch_size=len(batch[0]))

    def configure_optimizers(self) -> torch.optim.Optimizer:
        # The networks apply their own rate, as those of `FfnnModule` do.
        return torch.optim.Adam(self.parameters(), lr=1.0, eps=1e-13, fused=True)

    def _loss(self, inputs: Tensor, offsets: Tensor, target: Tensor, rows: Tensor) -> Tensor:
        scores = self.networks(inputs.permute(1, 2, 0))[0][:, 0] + offsets.permute(1, 2, 0)
        return self.loss(scores, target, rows.T).sum() / rows.sum().clamp(min=1)


def train_scorers(
    problem: Problem, response: Response, offsets: Floats, settings: HeadSettings, runtime: Runtime
) -> list[Perceptron]:
    """Return a centred network for each fit. `offsets` is fits by rows by outputs."""
    plan = problem.plan
    widths = [problem.views.shape[2], settings.width, response.outputs]
    module = ScorerModule(widths, len(offsets), LOSSES[response.kind], settings, problem.seed)
    held = np.vstack([plan.held, np.zeros_like(plan.held[:1])])
    arrays = problem.views.swapaxes(0, 1), offsets.swapaxes(0, 1), response.values
    *shared, trains, tests = (
        torch.tensor(each, dtype=torch.float32) for each in (*arrays, plan.training.T, held.T)
    )
    train(
        module,
        TensorData((*shared, trains), (*shared, tests), batch_size=_BATCH, seed=problem.seed),
        runtime.on_one_device(),
        name="head",
        max_epochs=settings.max_epochs,
        patience=settings.patience,
    )
    networks = []
    for fit, rows in enumerate(plan.training):
        network = module.networks.member(0, fit)
        *hidden, last = network.steps
        # A Cox loss leaves each network's level free.
        level = network(problem.inputs(fit)[rows]).mean(axis=0)
        networks.append(Perceptron((*hidden, replace(last, bias=last.bias - level))))
    return networks
