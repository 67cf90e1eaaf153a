"""Consensus clustering as Lightning callbacks."""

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
    """When training ends, hand the members to `cluster` and keep the result."""

    result: Result

    def __init__(self, cluster: Callable[[Sequence[nn.Module]], Result]) -> None:
        self.cluster = cluster

    def on_fit_end(self, trainer: pl.Trainer, pl_module: Any) -> None:
        self.result = self.cluster(pl_module.ensemble.members())

    def release(self) -> Result:
        """Hand over the result. A Trainer outlives its fit, and would keep the cohort in memory."""
        result = self.result
        del self.result, self.cluster
        return result


class PacByEpoch(pl.Callback):
    """Every so many epochs, log the PAC of a consensus across the members' codes."""

    def __init__(self, everyone: Batch, every: int, settings: TrainSettings) -> None:
        self.layers, self.present = everyone.layers, everyone.present
        self.every, self.settings = every, settings

    @torch.no_grad()
    def on_train_epoch_end(self, trainer: pl.Trainer, pl_module: Any) -> None:
        epoch = trainer.current_epoch + 1
        if epoch % self.every and epoch != trainer.max_epochs:
            return
        own, members = self.settings.cluster, pl_module.ensemble.members()
        k = own.min_k if self.settings.k in ("auto", 1) else int(self.settings.k)
        codes = [each.encode(self.layers, self.present).nan_to_num().numpy() for each in members]
        draws = max(_RESAMPLES, len(codes))
        found = find_consensus(
            {k: codes}, resamples=draws, share=own.resample_share, seed=0, max_draw=own.max_draw
        )
        pl_module.log("pac", found[k].pac(own.pac_bounds))
