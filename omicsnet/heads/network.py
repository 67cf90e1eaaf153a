"""Many small feed-forward classifiers as one batched network."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from omicsnet.stats.perceptron import DenseStep, Perceptron


class BatchedClassifiers(nn.Module):
    """A ReLU network for each learning rate and each fit, all starting from the same weights.

    Parameters are stored divided by their network's rate. Adam's steps do not depend on the scale
    of the gradient, so one optimiser at a rate of 1 then trains each network at its own rate.
    """

    rates: Tensor

    def __init__(
        self, widths: Sequence[int], rates: Sequence[float], fits: int, dropout: float, seed: int
    ) -> None:
        super().__init__()
        self.dropout = dropout
        self.register_buffer("rates", torch.tensor(rates).view(1, -1, 1, 1))
        generator = torch.Generator().manual_seed(seed)
        self.weights, self.biases = nn.ParameterList(), nn.ParameterList()
        for inputs, outputs in pairwise(widths):
            start = nn.init.xavier_uniform_(torch.empty(outputs, inputs), generator=generator)
            self.weights.append(start.repeat(fits, 1, 1, 1) / self.rates)
            self.biases.append(torch.zeros(fits, len(rates), outputs, 1))

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """Map fits (or 1) by inputs by rows to the scores, and each row's squared activity.

        The scores are fits by rates by classes by rows: with rows last, small layers vectorise.
        """
        weights = [weight * self.rates for weight in self.weights]
        biases = [bias * self.rates for bias in self.biases]
        first = weights[0].flatten(1, 2) @ inputs
        values = first.unflatten(1, weights[0].shape[1:3]) + biases[0]
        activity = inputs.new_zeros(())
        for weight, bias in zip(weights[1:], biases[1:], strict=True):
            values = values.relu()
            activity = activity + (values * values).sum(dim=2)
            # One mask for all the networks: drawing it would otherwise cost the most.
            mask = values.new_ones(values.shape[-2:])
            mask = nn.functional.dropout(mask, self.dropout, self.training)
            values = weight @ (values * mask) + bias
        return values, activity

    def weight_norms(self) -> Tensor:
        """The L1 norm of each network's weights: fits by rates."""
        norms = torch.stack([weight.abs().sum(dim=(2, 3)) for weight in self.weights])
        return norms.sum(dim=0) * self.rates.flatten()

    def member(self, rate: int, fit: int) -> Perceptron:
        """Return one of the networks as arrays."""
        steps = []
        for depth, layer in enumerate(zip(self.weights, self.biases, strict=True), 1):
            weight, bias = (
                (part[fit, rate] * self.rates[0, rate]).numpy(force=True).T for part in layer
            )
            last = depth == len(self.weights)
            steps.append(DenseStep(weight, bias[0], "linear" if last else "relu"))
        return Perceptron(tuple(steps))
