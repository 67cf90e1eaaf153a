"""Stacks of dense layers, and their conversion to plain arrays."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
from torch import nn

from omicsnet.errors import InputError
from omicsnet.settings.autoencoder import Activation
from omicsnet.stats.perceptron import DenseStep, Perceptron

ACTIVATIONS: dict[Activation, type[nn.Module]] = {
    "relu": nn.ReLU,
    "leaky_relu": nn.LeakyReLU,
    "elu": nn.ELU,
    "tanh": nn.Tanh,
    "sigmoid": nn.Sigmoid,
    "linear": nn.Identity,
}


def dense_stack(
    widths: Sequence[int],
    activation: Activation,
    *,
    dropout: float = 0.0,
    linear_end: bool = False,
    linear: type[nn.Linear] = nn.Linear,
) -> nn.Sequential:
    """Dense layers from `widths[0]` inputs, each with its activation, and dropout between them."""
    parts: list[nn.Module] = []
    for inputs, outputs in pairwise(widths):
        if parts and dropout:
            parts.append(nn.Dropout(dropout))
        parts += [linear(inputs, outputs), ACTIVATIONS[activation]()]
    return nn.Sequential(*(parts[:-1] if linear_end else parts))


def freeze(network: nn.Module) -> Perceptron:
    """Copy a sequence of dense layers, activations and dropout into arrays."""
    names = {repr(kind()): name for name, kind in ACTIVATIONS.items()}
    steps: list[DenseStep] = []
    for part in _flatten(network):
        if isinstance(part, nn.Linear):
            weight = part.weight.detach().float().cpu().numpy().T.copy()
            bias = np.zeros(part.out_features, np.float32)
            if part.bias is not None:
                bias[:] = part.bias.detach().float().cpu().numpy()
            steps.append(DenseStep(weight, bias))
        elif repr(part) in names and steps and steps[-1].activation == "linear":
            steps[-1] = replace(steps[-1], activation=names[repr(part)])
        elif not isinstance(part, nn.Dropout):
            raise InputError(
                f"The encoder holds {type(part).__name__}, which cannot be stored as plain arrays "
                f"there. Make it an nn.Sequential of Linear and Dropout, with at most one of "
                f"{', '.join(names)} after each Linear."
            )
    return Perceptron(tuple(steps))


def _flatten(network: nn.Module) -> Iterator[nn.Module]:
    if isinstance(network, nn.Sequential):
        for part in network:
            yield from _flatten(part)
    else:
        yield network
