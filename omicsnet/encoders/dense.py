"""Building blocks of the networks."""

from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from omicsnet.settings.autoencoder import Activation, AutoencoderSettings

ACTIVATIONS: dict[Activation, type[nn.Module]] = {
    "relu": nn.ReLU,
    "leaky_relu": nn.LeakyReLU,
    "elu": nn.ELU,
    "gelu": nn.GELU,
    "tanh": nn.Tanh,
    "sigmoid": nn.Sigmoid,
    "linear": nn.Identity,
}


class Dropout(nn.Dropout):
    """On a CPU, torch's own draws its mask three times more slowly."""

    def forward(self, input: Tensor) -> Tensor:
        if not self.training or not 0 < self.p < 1 or input.is_cuda:
            return super().forward(input)
        return input * ((torch.rand_like(input) >= self.p) / (1 - self.p)).to(input.dtype)


def dense_stack(
    widths: Sequence[int],
    settings: AutoencoderSettings,
    *,
    linear_end: bool = False,
    linear: type[nn.Linear] = nn.Linear,
) -> nn.Sequential:
    """Dense layers from `widths[0]` inputs, each with its activation, and dropout between them."""
    parts: list[nn.Module] = []
    for inputs, outputs in pairwise(widths):
        if parts and settings.dropout:
            parts.append(Dropout(settings.dropout))
        parts += [linear(inputs, outputs), ACTIVATIONS[settings.activation]()]
    return nn.Sequential(*(parts[:-1] if linear_end else parts))


class ByLayer(nn.Module):
    """A module for each omics layer, kept under its name so that other cohorts can start there."""

    def __init__(self, inputs: Mapping[str, int], build: Callable[[int], nn.Module]) -> None:
        super().__init__()
        self.names = list(inputs)
        for name, width in inputs.items():
            self.add_module(f"of_{name.replace('.', '%2E')}", build(width))

    def forward(self, values: Mapping[str, Tensor] | Tensor) -> dict[str, Tensor]:
        """Give each module its own layer, or all of them one tensor."""
        return {
            name: module(values if isinstance(values, Tensor) else values[name])
            for name, module in zip(self.names, self.children(), strict=True)
        }


def joint_decoder(inputs: Mapping[str, int], settings: AutoencoderSettings) -> nn.Sequential:
    """From codes, through the encoder's hidden widths in reverse, to every layer."""
    outputs = ByLayer(inputs, lambda width: nn.Linear(settings.widths[0], width))
    for parameter in outputs.parameters():
        # Training then starts from predicting each feature's mean.
        parameter.data *= 0.1
    return nn.Sequential(dense_stack(settings.widths[::-1], settings), outputs)
