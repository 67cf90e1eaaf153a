"""Several copies of any network, trained as one batched network."""

import copy
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.func import functional_call, vmap

from omicsnet.encoders.batch import Batch, Loss


class Ensemble(nn.Module):
    """With several members, every tensor of `network` gains a first axis for the member."""

    def __init__(self, members: Sequence[nn.Module]) -> None:
        super().__init__()
        self.size = len(members)
        self.network: Any = members[0] if self.size == 1 else copy.deepcopy(members[0])
        if self.size > 1:
            states = [_tensors(member) for member in members]
            for name, tensor in _tensors(self.network).items():
                tensor.data = torch.stack([state[name].detach() for state in states])

    def forward(self, batch: Batch) -> Loss:
        """Return one member's loss."""
        loss = self.network.loss(batch)
        return Loss(loss, torch.zeros_like(loss)) if isinstance(loss, Tensor) else Loss(*loss)

    def losses(self, batch: Batch) -> Loss:
        """Return every member's loss. They see the same patients, under noise of their own."""
        if self.size == 1:
            return self.forward(batch)
        each = vmap(lambda own: functional_call(self, own, (batch,)), randomness="different")
        return each(_tensors(self))  # type: ignore[no-any-return]

    def members(self) -> list[nn.Module]:
        """Return the members as separate networks on the CPU, ready to encode."""
        members = [copy.deepcopy(self.network).cpu().eval() for _ in range(self.size)]
        for number, member in enumerate(members if self.size > 1 else ()):
            for tensor in _tensors(member).values():
                tensor.data = tensor.data[number].clone()
        return members


def _tensors(module: nn.Module) -> dict[str, Tensor]:
    return dict(module.named_parameters()) | dict(module.named_buffers())
