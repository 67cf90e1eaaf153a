"""Consensus clustering as a Lightning callback."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

import pytorch_lightning as pl

from omicsnet.encoders.dense import freeze
from omicsnet.stats.arrays import Floats

Result = TypeVar("Result")


class ConsensusCallback(pl.Callback, Generic[Result]):
    """When training ends, cluster the bottleneck codes of `inputs` and keep the result.

    The module needs a `network.encoder`. `cluster` may be `ConsensusClustering().fit`.
    """

    def __init__(self, inputs: Floats, cluster: Callable[[Floats], Result]) -> None:
        self.inputs, self.cluster = inputs, cluster
        self.result: Result | None = None

    def on_fit_end(self, trainer: pl.Trainer, pl_module: Any) -> None:
        self.result = self.cluster(freeze(pl_module.network.encoder)(self.inputs))
