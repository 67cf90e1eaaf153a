"""A dense layer that can train without ever storing its weight gradient."""

from dataclasses import dataclass
from typing import Any

import numba
import numpy as np
import torch
from torch import Tensor, nn

from omicsnet.encoders import kernels
from omicsnet.stats.arrays import Floats, Ints


@dataclass(frozen=True)
class Factors:
    """The weight gradient is `inputs.T @ errors` in the rows `active`, and zero in the others."""

    active: Ints
    inputs: Floats
    errors: Floats


class StreamingLinear(nn.Linear):
    """An `nn.Linear`, until an optimiser calls `stream` (float32 on the CPU only).

    A backward pass then leaves the weight gradient in `factors`. An input that is exactly zero
    throughout a batch counts as switched off, as by a ReLU or dropout, and is sent no gradient.
    """

    streaming = False
    factors: Factors | None = None

    def stream(self) -> None:
        # Unlike torch, NumPy asks for huge pages, which are cheaper to stream through.
        self.weight.data = torch.from_numpy(self.rows.copy()).T
        self.streaming = True

    @property
    def rows(self) -> Floats:
        """A view of the weights, as inputs by outputs."""
        return self.weight.detach().numpy().T

    def forward(self, input: Tensor) -> Tensor:
        if not self.streaming:
            return super().forward(input)
        outputs: Tensor = _Product.apply(input, self.bias, self)  # type: ignore[no-untyped-call]
        return outputs


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, inputs: Tensor, bias: Tensor, layer: StreamingLinear) -> Tensor:
        values = inputs.detach().numpy()
        ctx.layer, ctx.active = layer, np.flatnonzero(values.any(axis=0))
        ctx.inputs = values.take(ctx.active, axis=1)
        outputs = kernels.forward(ctx.inputs, layer.rows, ctx.active, numba.get_num_threads())
        return torch.from_numpy(outputs) + bias

    @staticmethod
    def backward(ctx: Any, errors: Tensor) -> tuple[Tensor | None, Tensor, None]:
        values, earlier = errors.contiguous().numpy(), None
        ctx.layer.factors = Factors(ctx.active, ctx.inputs, values)
        if ctx.needs_input_grad[0]:
            earlier = torch.from_numpy(kernels.backward(values, ctx.layer.rows, ctx.active))
        return earlier, errors.sum(dim=0), None
