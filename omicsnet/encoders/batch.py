"""What a network's `loss` is given: some patients' layers, and the likelihood of each."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import torch
from torch import Tensor, nn

from omicsnet.encoders.readers import Reader

# Beyond this on the log or logit scale, a fitted value would overflow.
_LARGEST_OUTPUT = 15


class Loss(NamedTuple):
    """The error is what is logged and validated. Training minimises the sum of both."""

    error: Tensor
    penalty: Tensor


class Deviance(nn.Module):
    """Twice the log likelihood that a decoder's outputs lose against a perfect fit.

    Outputs of zero predict each feature's mean. Missing cells (NaN) cost nothing.
    """

    offset: Tensor
    dispersion: Tensor

    def __init__(self, reader: Reader) -> None:
        super().__init__()
        self.likelihood, self.baseline = reader.likelihood, 1.0
        for name, values in (("offset", reader.offset), ("dispersion", reader.dispersion)):
            self.register_buffer(name, torch.tensor(values).float(), persistent=False)

    def forward(self, outputs: Tensor, target: Tensor) -> Tensor:
        """Return each patient's deviance over `baseline`. Counts end in a column of depths."""
        if self.likelihood == "gaussian":
            return (outputs - target).square().sum(dim=1) / self.baseline
        linked = self.offset + outputs.float().clamp(-_LARGEST_OUTPUT, _LARGEST_OUTPUT)
        cells = target[:, : len(self.offset)]
        y = cells.nan_to_num()
        if self.likelihood == "binomial":
            perfect = torch.xlogy(y, y) + torch.xlogy(1 - y, 1 - y)
            lost = perfect + nn.functional.softplus(linked) - y * linked
        else:
            log_mean, size = linked + target[:, -1:].nan_to_num(1).log(), 1 / self.dispersion
            spread = (y + size) * ((y + size) / (log_mean.exp() + size)).log()
            lost = torch.xlogy(y, y) - y * log_mean - spread
        return 2 * (lost * ~cells.isnan()).sum(dim=1) / self.baseline


@dataclass(frozen=True)
class Batch:
    """Some patients, in the same order in every tensor."""

    # By layer: patients by inputs, centred, and zero for a patient who lacks the layer.
    layers: dict[str, Tensor]
    # Patients by layers: 1 where the patient has the layer, and 0 where not.
    present: Tensor
    targets: Mapping[str, Tensor]
    deviances: Mapping[str, Deviance]

    def error(self, outputs: Mapping[str, Tensor]) -> Tensor:
        """Score a decoder's outputs on the layers measured, each by its own likelihood.

        Predicting each feature's mean scores about 1, and a perfect fit 0.
        """
        lost = [self.deviances[name](outputs[name], self.targets[name]) for name in self.layers]
        return (torch.stack(lost, dim=1) * self.present).sum() / self.present.sum()

    def hiding(self, layers: float, inputs: float) -> Self:
        """Hide each layer and each input with these chances, but never a patient's last layer."""
        draws = (1 - torch.rand_like(self.present)) * self.present
        kept = (draws > layers) | (draws == draws.amax(dim=1, keepdim=True))
        return self.showing(kept * self.present, inputs)

    def showing(self, present: Tensor, hidden_inputs: float) -> Self:
        """Show only these layers, less a random share of their inputs."""
        layers = {
            name: values * (torch.rand_like(values) >= hidden_inputs) * shown[:, None]
            for (name, values), shown in zip(
                self.layers.items(), present.T / (1 - hidden_inputs), strict=True
            )
        }
        return replace(self, layers=layers, present=present)
