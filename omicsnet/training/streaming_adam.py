"""Adam for wide dense layers at a small batch size on the CPU, where memory traffic is the cost."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numba import njit, prange
from torch import Tensor, nn

from omicsnet.stats.arrays import Floats


class StreamingAdam(torch.optim.Adam):
    """Takes the steps of `torch.optim.Adam` without ever storing a weight gradient.

    A dense layer's gradient is the product of its inputs and its output errors. Each row is built
    in the cache, skipping the errors that ReLU zeroed, and is spent at once. Every layer needs a
    bias, through which autograd finds those errors, and must run once in a step.
    """

    def __init__(self, layers: Sequence[nn.Linear], *, lr: float, weight_decay: float) -> None:
        groups: list[dict[str, Any]] = [
            {"params": [layer.weight for layer in layers], "weight_decay": weight_decay},
            {"params": [layer.bias for layer in layers]},
        ]
        super().__init__(groups, lr, fused=True)
        self._factors: dict[Tensor, tuple[Tensor, Tensor]] = {}
        for layer in layers:
            layer.weight.requires_grad_(False)
            layer.register_forward_hook(self._watch)

    def _watch(self, layer: Any, inputs: tuple[Tensor, ...], output: Tensor) -> None:
        if output.requires_grad:
            seen = inputs[0].detach()
            output.register_hook(
                lambda errors: self._factors.update({layer.weight: (seen, errors)})
            )

    def step(self, closure: Any = None) -> Any:
        loss = super().step(closure)
        group = self.param_groups[0]
        (keep_mean, keep_square), rate = group["betas"], group["lr"]
        while self._factors:
            weight, (inputs, errors) = self._factors.popitem()
            state = self.state[weight]
            if not state:
                state.update(step=torch.tensor(0.0), exp_avg=0 * weight, exp_avg_sq=0 * weight)
            steps = float(state["step"].add_(1))
            unbias = math.sqrt(1 - keep_square**steps)
            size, epsilon = rate * unbias / (1 - keep_mean**steps), group["eps"] * unbias
            tensors = (weight, state["exp_avg"], state["exp_avg_sq"], inputs, errors.T)
            constants = (size, epsilon, 1 - keep_mean, 1 - keep_square, group["weight_decay"])
            arrays = [tensor.detach().contiguous().numpy() for tensor in tensors]
            _update(*arrays, np.array(constants, np.float32))  # type: ignore[call-arg]
        return loss


@njit(cache=True, parallel=True, fastmath=True, error_model="numpy")
def _update(
    weight: Floats,
    means: Floats,
    squares: Floats,
    inputs: Floats,
    errors: Floats,
    constants: Floats,
) -> None:
    block = 32
    for first in prange((len(weight) + block - 1) // block):
        gradient = np.empty(weight.shape[1], np.float32)
        for row in range(first * block, min(first * block + block, len(weight))):
            _update_row(
                weight[row], means[row], squares[row], inputs, errors[row], constants, gradient
            )


@njit(cache=True, fastmath=True, error_model="numpy")
def _update_row(
    weight: Floats,
    mean: Floats,
    square: Floats,
    inputs: Floats,
    errors: Floats,
    constants: Floats,
    gradient: Floats,
) -> None:
    size, epsilon, mean_rate, square_rate, decay = constants
    for i in range(len(weight)):
        gradient[i] = decay * weight[i]
    active = np.flatnonzero(errors)
    # Four patients at a time, so that the row is read and written a quarter as often.
    whole = len(active) // 4 * 4
    for first in range(0, whole, 4):
        p, q, r, s = active[first : first + 4]
        a, b, c, d = errors[p], errors[q], errors[r], errors[s]
        w, x, y, z = inputs[p], inputs[q], inputs[r], inputs[s]
        for i in range(len(weight)):
            gradient[i] += a * w[i] + b * x[i] + c * y[i] + d * z[i]
    for patient in active[whole:]:
        error, values = errors[patient], inputs[patient]
        for i in range(len(weight)):
            gradient[i] += error * values[i]
    for i in range(len(weight)):
        moved = mean[i] + mean_rate * (gradient[i] - mean[i])
        # A dead unit's mean would otherwise sink into the denormal numbers, which are slow.
        mean[i] = moved if abs(moved) > np.float32(1e-30) else np.float32(0)
        square[i] += square_rate * (gradient[i] * gradient[i] - square[i])
        weight[i] -= size * mean[i] / (np.sqrt(square[i]) + epsilon)
