"""The LightningModule that trains every neural encoder."""

from collections.abc import Mapping, Sequence
from typing import Any

import numba
import pytorch_lightning as pl
import torch
from torch import Tensor, nn
from torchmetrics import MeanMetric

from omicsnet.encoders.batch import Batch, Deviance
from omicsnet.encoders.ensemble import Ensemble
from omicsnet.encoders.streaming import StreamingLinear
from omicsnet.settings.autoencoder import AutoencoderSettings
from omicsnet.threads import default_threads
from omicsnet.training.streaming_adam import StreamingAdam

_OPTIMISERS = {"adam": torch.optim.Adam, "adamw": torch.optim.AdamW, "sgd": torch.optim.SGD}
# The share of the steps over which the joint encoders' rate rises, before it falls to zero.
_WARM_UP = 0.1


def as_batch(tensors: Sequence[Tensor], deviances: Mapping[str, Deviance]) -> Batch:
    """The tensors are who has which layer, the layers, and the targets that are not Gaussian."""
    present, *rest = tensors
    layers = dict(zip(deviances, rest, strict=False))
    others = [name for name, own in deviances.items() if own.likelihood != "gaussian"]
    targets = layers | dict(zip(others, rest[len(layers) :], strict=True))
    return Batch(layers, present, targets, deviances)


class EncoderModule(pl.LightningModule):
    """The optimiser, its schedule and the logging. The networks bring their own loss."""

    def __init__(
        self, ensemble: Ensemble, deviances: dict[str, Deviance], settings: AutoencoderSettings
    ) -> None:
        super().__init__()
        self.ensemble, self.deviances, self.settings = ensemble, deviances, settings
        self.on_device = nn.ModuleList(deviances.values())
        self.train_loss = MeanMetric(nan_strategy="disable")
        self.validation_loss = MeanMetric(nan_strategy="disable")

    def training_step(self, tensors: Sequence[Tensor]) -> Tensor:
        error, penalty = self.ensemble.losses(as_batch(tensors, self.deviances))
        self.train_loss.update(error.detach().mean(), len(tensors[0]))
        # In a sum, each member gets the gradient that it would have alone.
        return (error + penalty).sum()

    def validation_step(self, tensors: Sequence[Tensor]) -> None:
        error = self.ensemble.losses(as_batch(tensors, self.deviances)).error
        self.validation_loss.update(error.mean(), len(tensors[0]))
        self.log("validation_loss", self.validation_loss)

    def on_train_batch_end(self, outputs: object, batch: object, batch_idx: int) -> None:
        # Logging costs as much as a small network's step, and the metric holds the whole epoch.
        if self.trainer.is_last_batch:
            self.log("train_loss", self.train_loss, on_step=False, on_epoch=True)

    def configure_optimizers(self) -> Any:
        own, optimiser = self.settings, self._optimiser()
        if not own.any_layers and not own.learning_rate_decay:
            return optimiser
        steps = self.trainer.estimated_stepping_batches

        def factor(step: int) -> float:
            cycle = min((step + 1) / (_WARM_UP * steps), (1 - step / steps) / (1 - _WARM_UP), 1)
            return (cycle if own.any_layers else 1) / (1 + own.learning_rate_decay * step)

        schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, factor)
        return {"optimizer": optimiser, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}

    def on_train_start(self) -> None:
        # Streaming layers bring their own threads, against which torch's idle ones would spin.
        # `FewThreads` gives torch its own back.
        if isinstance(self.trainer.optimizers[0], StreamingAdam):
            self._numba_threads = numba.get_num_threads()
            numba.set_num_threads(min(default_threads(), numba.config.NUMBA_NUM_THREADS))  # type: ignore[attr-defined]
            torch.set_num_threads(1)

    def on_train_end(self) -> None:
        if isinstance(self.trainer.optimizers[0], StreamingAdam):
            threads = torch.get_num_threads()  # numba may set it too
            numba.set_num_threads(self._numba_threads)
            torch.set_num_threads(threads)

    def _optimiser(self) -> torch.optim.Optimizer:
        own, trainer = self.settings, self.trainer
        # The gradient of the penalty l2 * sum(w^2) is 2 * l2 * w.
        rate, decay = own.learning_rate, 2 * own.weight_l2
        layers = [part for part in self.modules() if isinstance(part, StreamingLinear)]
        alone = self.ensemble.size == trainer.world_size == 1
        plain_cpu = alone and (self.device.type, trainer.precision) == ("cpu", "32-true")
        if layers and plain_cpu and own.optimiser == "adam":
            return StreamingAdam(layers, lr=rate, weight_decay=decay)
        trained = [parameter for parameter in self.parameters() if parameter.requires_grad]
        bias = 1 if self.ensemble.size == 1 else 2
        groups = [
            {"params": [p for p in trained if p.ndim > bias], "weight_decay": decay},
            {"params": [p for p in trained if p.ndim <= bias], "weight_decay": 0.0},
        ]
        return _OPTIMISERS[own.optimiser](groups, lr=rate, fused=True)  # type: ignore[no-any-return]
