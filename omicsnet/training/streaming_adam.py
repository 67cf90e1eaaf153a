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
_MOMENTS = ("exp_avg", "exp_avg_sq")


class StreamingAdam(torch.optim.Adam):
    """Takes the steps of `torch.optim.Adam` from the factors that a backward pass leaves.

    Each layer must run once in a step. Its `state_dict` and Adam's are interchangeable, so a
    checkpoint resumes on another device.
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
            self.state[layer.weight] = _new_state(layer)

    def state_dict(self) -> dict[str, Any]:
        # Adam ignores `resting`, which spares a resumption on the CPU any rounding.
        saved: dict[str, Any] = super().state_dict() | {"resting": []}
        for index in range(len(self._layers)):
            step, means, squares, idle = map(saved["state"][index].get, ("step", *_MOMENTS, "idle"))
            saved["resting"].append((idle, squares[:, idle > _COASTING]))
            squares = squares * self.param_groups[0]["betas"][1] ** (idle - _COASTING).clamp(min=0)
            # Fused Adam takes for granted that the moments are laid out as its weights are.
            moments = {"exp_avg": means.contiguous(), "exp_avg_sq": squares.contiguous()}
            saved["state"][index] = {"step": step, **moments}
        return saved

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        super().load_state_dict(state_dict)
        for index, layer in enumerate(self._layers):
            state = _new_state(layer)
            for name, saved in self.state[layer.weight].items():
                state[name].copy_(saved)
            if "resting" in state_dict:
                idle, squares = state_dict["resting"][index]
                state["exp_avg_sq"][:, state["idle"].copy_(idle) > _COASTING] = squares
            self.state[layer.weight] = state

    def step(self, closure: Any = None) -> Any:
        loss = super().step(closure)  # the biases: no weight has a gradient
        for layer in self._layers:
            self._step_weights(layer)
        return loss

    def _step_weights(self, layer: StreamingLinear) -> None:
        group, state, factors = self.param_groups[0], self.state[layer.weight], layer.factors
        (keep_mean, keep_square), decay = group["betas"], group["weight_decay"]
        assert factors is not None
        means, squares, idle = (state[name].numpy().T for name in (*_MOMENTS, "idle"))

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


def _new_state(layer: StreamingLinear) -> dict[str, torch.Tensor]:
    """Adam's state, laid out as the streamed weights are, and each input's steps at rest."""
    moments = torch.from_numpy(np.zeros((2, *layer.rows.shape), np.float32)).mT
    counts = {"step": torch.tensor(0.0), "idle": torch.zeros(len(layer.rows))}
    return dict(zip(_MOMENTS, moments, strict=True)) | counts
