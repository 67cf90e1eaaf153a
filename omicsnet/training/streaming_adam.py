"""Adam for wide dense layers at a small batch size on the CPU, where memory traffic is the cost."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from omicsnet.networks.kernels import adam_update
from omicsnet.networks.streaming import StreamingLinear, as_array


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
            layer.streaming = True
            # Unlike torch, NumPy asks for huge pages, which are cheaper to stream through.
            layer.weight.data = torch.from_numpy(as_array(layer.weight).copy())

    def step(self, closure: Any = None) -> Any:
        loss = super().step(closure)  # the biases: no weight has a gradient
        group = self.param_groups[0]
        (keep_mean, keep_square), rate = group["betas"], group["lr"]
        for layer in self._layers:
            assert layer.factors is not None
            (inputs, errors), state = layer.factors, self.state[layer.weight]
            if not state:
                means, squares = torch.from_numpy(np.zeros((2, *layer.weight.shape), np.float32))
                state.update(step=torch.tensor(0.0), exp_avg=means, exp_avg_sq=squares)
            steps = float(state["step"].add_(1))
            unbias = math.sqrt(1 - keep_square**steps)
            size, epsilon = rate * unbias / (1 - keep_mean**steps), group["eps"] * unbias
            constants = (size, epsilon, 1 - keep_mean, 1 - keep_square, group["weight_decay"])
            tensors = (layer.weight, state["exp_avg"], state["exp_avg_sq"], inputs, errors.T)
            adam_update(*map(as_array, (*tensors, torch.tensor(constants))))
        return loss
