"""LightningModules for the joint autoencoders."""

from collections.abc import Iterable
from typing import Any

import pytorch_lightning as pl
import torch
from torch import Tensor, nn
from torchmetrics import MeanMetric

from omicsnet.encoders.autoencoders import SharedAutoencoder
from omicsnet.encoders.streaming import StreamingLinear
from omicsnet.settings.autoencoder import AutoencoderSettings
from omicsnet.training.data import Batch
from omicsnet.training.streaming_adam import StreamingAdam


class AutoencoderModule(pl.LightningModule):
    """Optimiser, penalties and logging. A subclass supplies the reconstruction error."""

    def __init__(self, network: Any, settings: AutoencoderSettings) -> None:
        super().__init__()
        self.network, self.settings = network, settings
        self.train_loss = MeanMetric(nan_strategy="disable")
        self.validation_loss = MeanMetric(nan_strategy="disable")

    def error_and_penalty(self, batch: Batch) -> tuple[Tensor, Tensor | float]:
        raise NotImplementedError

    def training_step(self, batch: Batch) -> Tensor:
        error, penalty = self.error_and_penalty(batch)
        self.train_loss.update(error.detach(), len(batch[0]))
        return error + penalty

    def validation_step(self, batch: Batch) -> None:
        self.validation_loss.update(self.error_and_penalty(batch)[0], len(batch[0]))
        self.log("validation_loss", self.validation_loss)

    def on_train_batch_end(self, outputs: object, batch: Batch, batch_idx: int) -> None:
        # Logging costs as much as a small network's step, and the metric holds the whole epoch.
        if self.trainer.is_last_batch:
            self.log("train_loss", self.train_loss, on_step=False, on_epoch=True)

    def configure_optimizers(self) -> Any:
        trained = [parameter for parameter in self.parameters() if parameter.requires_grad]
        optimiser, decay = self._optimiser(trained), self.settings.learning_rate_decay
        if not decay:
            return optimiser
        schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: 1 / (1 + decay * step))
        return {"optimizer": optimiser, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}

    def _optimiser(self, parameters: Iterable[nn.Parameter]) -> torch.optim.Optimizer:
        kinds = {"adam": torch.optim.Adam, "adamw": torch.optim.AdamW, "sgd": torch.optim.SGD}
        parameters = list(parameters)
        # The gradient of the penalty l2 * sum(w^2) is 2 * l2 * w; biases are not penalised.
        groups = [
            {
                "params": [p for p in parameters if p.ndim > 1],
                "weight_decay": 2 * self.settings.weight_l2,
            },
            {"params": [p for p in parameters if p.ndim <= 1], "weight_decay": 0.0},
        ]
        kind: Any = kinds[self.settings.optimiser]
        optimiser: torch.optim.Optimizer = kind(groups, lr=self.settings.learning_rate, fused=True)
        return optimiser


class ConcatenatedModule(AutoencoderModule):
    """Rebuilds all layers, side by side, through one bottleneck."""

    def _optimiser(self, parameters: Iterable[nn.Parameter]) -> torch.optim.Optimizer:
        own, trainer = self.settings, self.trainer
        plain_cpu = (self.device.type, trainer.world_size, trainer.precision) == (
            "cpu",
            1,
            "32-true",
        )
        if own.optimiser != "adam" or own.network is not None or not plain_cpu:
            return super()._optimiser(parameters)
        layers = [part for part in self.modules() if isinstance(part, StreamingLinear)]
        return StreamingAdam(layers, lr=own.learning_rate, weight_decay=2 * own.weight_l2)

    def on_train_start(self) -> None:
        # Streaming layers bring their own threads, against which torch's idle ones would spin.
        self._threads = torch.get_num_threads()
        if isinstance(self.trainer.optimizers[0], StreamingAdam):
            torch.set_num_threads(1)

    def on_train_end(self) -> None:
        torch.set_num_threads(self._threads)

    def error_and_penalty(self, batch: Batch) -> tuple[Tensor, Tensor | float]:
        codes = self.network.encoder(batch[0])
        error = nn.functional.mse_loss(self.network.decoder(codes), batch[0])
        weight = self.settings.activity_l1
        return error, weight * codes.abs().sum(dim=1).mean() if weight else 0.0


class SharedModule(AutoencoderModule):
    """Rebuilds each layer from the others. A batch is who has which layer, then the layers."""

    network: SharedAutoencoder

    def error_and_penalty(self, batch: Batch) -> tuple[Tensor, Tensor | float]:
        has, *layers = batch
        return self.network(layers, has).mean(), 0.0
