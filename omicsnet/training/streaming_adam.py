"""Adam for wide dense layers at a small batch size on the CPU, where memory traffic is the cost."""

import math
from collections.abc import Sequence
from typing import Any

import numba
import numpy as np
import torch

from omicsnet.encoders.kernels import adam_update
from omicsnet.encoders.streaming import StreamingLinear

# After this many steps without a gradient, all the momentum that is left would add up to 0.03% of
# one step, so the row's weights are left alone until it has a gradient again.
_COASTING = 100


class StreamingAdam(torch.optim.Adam):
    """Takes the steps of `torch.optim.Adam` from the factors that a backward pass leaves.

    Each layer must run once in a step.
    """

    def __init__(
        self, layers: Sequence[StreamingLinear], *, lr: float, weight_decay: float
    ) -> None:
        groups: list[dict[str, Any]] = [
            {"params": [layer.weight for layer in layers], "weight_decay": weight_decay},
            {"params": [layer.bias for layer in layers]},
        ]
        super().__init__(groups, lr, fused=True)
        self._layers = layers
        for layer in layers:
            layer.stream()

    def step(self, closure: Any = None) -> Any:
        loss = super().step(closure)  # the biases: no weight has a gradient
        for layer in self._layers:
            self._step_weights(layer)
        return loss

    def _step_weights(self, layer: StreamingLinear) -> None:
        group, state, factors = self.param_groups[0], self.state[layer.weight], layer.factors
        (keep_mean, keep_square), decay = group["betas"], group["weight_decay"]
        assert factors is not None
        if not state:
            moments = torch.from_numpy(np.zeros((2, *layer.rows.shape), np.float32))
            state.update(step=torch.tensor(0.0), moments=moments, idle=torch.zeros(len(layer.rows)))
        (means, squares), idle = state["moments"].numpy(), state["idle"].numpy()

        waking = factors.active[idle[factors.active] > _COASTING]
        squares[waking] *= keep_square ** (idle[waking, None] - _COASTING)
        # Weight decay is a gradient, so under it no row comes to rest.
        idle[:] = 1 if decay else idle + 1
        idle[factors.active] = 0
        rows = np.append(factors.active, np.flatnonzero((idle > 0) & (idle <= _COASTING)))

        steps = float(state["step"].add_(1))
        unbias = math.sqrt(1 - keep_square**steps)
        size, epsilon = group["lr"] * unbias / (1 - keep_mean**steps), group["eps"] * unbias
        constants = np.array([size, epsilon, 1 - keep_mean, 1 - keep_square, decay], np.float32)
        gradient = factors.inputs.T.copy(), factors.errors
        adam_update(layer.rows, means, squares, *gradient, rows, constants, numba.get_num_threads())
