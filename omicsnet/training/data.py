"""The one DataModule: tensors that stay on the device, cut into batches without a DataLoader."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import pytorch_lightning as pl
import torch
from torch import Tensor

Batch = tuple[Tensor, ...]


class TensorData(pl.LightningDataModule):
    """Tensors with one row per patient. A batch is the same rows of each, as a tuple.

    The validation rows come as one batch. With none, training runs without validation.
    """

    def __init__(
        self,
        training: Sequence[Tensor],
        validation: Sequence[Tensor] = (),
        *,
        batch_size: int,
        seed: int = 0,
    ) -> None:
        super().__init__()
        self.training = tuple(training)
        self.validation = tuple(validation)
        self.batch_size = batch_size
        self.seed = seed

    @property
    def has_validation(self) -> bool:
        """Whether any row is held out."""
        return bool(self.validation) and len(self.validation[0]) > 0

    def train_dataloader(self) -> "_ShuffledBatches":
        assert self.trainer is not None
        return _ShuffledBatches(self._on_device(self.training), self, self.trainer)

    def val_dataloader(self) -> "_WholeBatch":
        return _WholeBatch(self._on_device(self.validation))

    def transfer_batch_to_device(self, batch: Batch, device: object, dataloader_idx: int) -> Batch:
        return batch

    def _on_device(self, tensors: Batch) -> Batch:
        assert self.trainer is not None
        return tuple(tensor.to(self.trainer.strategy.root_device) for tensor in tensors)


class _WholeBatch:
    """Not a list, which Lightning would take for several loaders."""

    def __init__(self, tensors: Batch) -> None:
        self.tensors = tensors

    def __len__(self) -> int:
        return 1

    def __iter__(self) -> Iterator[Batch]:
        yield self.tensors


class _ShuffledBatches:
    """The order depends on the seed and the epoch alone, so a resumed fit sees the same batches."""

    def __init__(self, tensors: Batch, data: TensorData, trainer: pl.Trainer) -> None:
        self.tensors, self.data, self.trainer = tensors, data, trainer

    def __len__(self) -> int:
        # A last patient alone joins the batch before: BatchNorm cannot train on one.
        spare = 1 if self.data.batch_size > 1 else 0
        return max(1, math.ceil((len(self.tensors[0]) - spare) / self.data.batch_size))

    def __iter__(self) -> Iterator[Batch]:
        generator = np.random.default_rng([self.data.seed, self.trainer.current_epoch])
        order = torch.from_numpy(generator.permutation(len(self.tensors[0])))
        rank, processes = self.trainer.global_rank, self.trainer.world_size
        cuts = [self.data.batch_size * number for number in range(1, len(self))]
        for rows in order.to(self.tensors[0].device).tensor_split(cuts):
            # Every process must take every step, even where a batch has too few rows to go round.
            share = rows[rank % len(rows) :: processes]
            yield tuple(tensor.index_select(0, share) for tensor in self.tensors)
