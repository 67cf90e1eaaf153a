"""Consensus clustering as a Lightning callback."""

from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

import pytorch_lightning as pl
import torch
from torch import nn

from omicsnet.cluster.consensus import find_consensus
from omicsnet.encoders.batch import Batch
from omicsnet.settings.train import TrainSettings

Result = TypeVar("Result")
# Enough to follow PAC to about 0.02, at a tenth of the final consensus' cost.
_RESAMPLES = 100


class ConsensusCallback(pl.Callback, Generic[Result]):
    """Log the PAC of the members' codes as they train, and hand them to `cluster` at the end."""

    result: Result

    def __init__(
        self,
        everyone: Batch,
        settings: TrainSettings,
        cluster: Callable[[Sequence[nn.Module]], Result],
    ) -> None:
        self.everyone, self.settings, self.cluster = everyone, settings, cluster

    def on_validation_epoch_end(self, trainer: pl.Trainer, pl_module: Any) -> None:
        every, own = self.settings.autoencoder.pac_every, self.settings.cluster
        if every is None:
            return
        pac, k = torch.nan, own.min_k if self.settings.k in ("auto", 1) else int(self.settings.k)
        if (trainer.current_epoch + 1) % every == 0:
            with torch.no_grad():
                codes = [
                    member.encode(self.everyone.layers, self.everyone.present).nan_to_num().numpy()
                    for member in pl_module.ensemble.members()
                ]
            draws = max(_RESAMPLES, len(codes))
            found = find_consensus({k: codes}, resamples=draws, share=own.resample_share, seed=0)
            pac = found[k].pac(own.pac_bounds)
        pl_module.log("pac", pac)

    def on_fit_end(self, trainer: pl.Trainer, pl_module: Any) -> None:
        self.result = self.cluster(pl_module.ensemble.members())
