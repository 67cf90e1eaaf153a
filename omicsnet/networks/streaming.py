"""A dense layer that can train without ever storing its weight gradient."""

from typing import Any

import numba
import torch
from torch import Tensor, nn

from omicsnet.networks import kernels
from omicsnet.stats.arrays import Floats


def as_array(tensor: Tensor) -> Floats:
    return tensor.detach().contiguous().numpy()


class StreamingLinear(nn.Linear):
    """An `nn.Linear`, until an optimiser sets `streaming` (float32 on the CPU only).

    A backward pass then leaves the gradient's two factors, inputs and output errors, in `factors`.
    """

    streaming = False
    factors: tuple[Tensor, Tensor] | None = None

    def forward(self, input: Tensor) -> Tensor:
        if not self.streaming:
            return super().forward(input)
        outputs: Tensor = _Product.apply(input, self.bias, self)  # type: ignore[no-untyped-call]
        return outputs


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, inputs: Tensor, bias: Tensor, layer: StreamingLinear) -> Tensor:
        ctx.inputs, ctx.layer = inputs.detach(), layer
        return torch.from_numpy(kernels.forward(as_array(inputs), as_array(layer.weight))) + bias

    @staticmethod
    def backward(ctx: Any, errors: Tensor) -> tuple[Tensor | None, Tensor, None]:
        ctx.layer.factors, earlier = (ctx.inputs, errors), None
        if ctx.needs_input_grad[0]:
            weight, threads = as_array(ctx.layer.weight), numba.get_num_threads()
            earlier = torch.from_numpy(kernels.backward(as_array(errors), weight, threads))
        return earlier, errors.sum(dim=0), None
