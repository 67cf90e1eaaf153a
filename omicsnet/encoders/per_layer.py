"""The autoencoder of one layer, as in Takahashi et al. (2020)."""

import copy
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from omicsnet.encoders.batch import Batch, Loss
from omicsnet.encoders.dense import dense_stack
from omicsnet.settings.autoencoder import AutoencoderSettings

# Ridge penalties, as multiples of a hidden unit's mean sum of squares.
_PENALTIES = np.logspace(-1, 4, 16)


class LayerAutoencoder(nn.Module):
    """Mirrored hidden layers with dropout between them, and a linear output."""

    def __init__(self, inputs: dict[str, int], settings: AutoencoderSettings) -> None:
        super().__init__()
        ((self.layer, self.features),) = inputs.items()
        widths = [self.features, *settings.widths, *settings.widths[-2::-1]]
        self.hidden: Any = dense_stack(widths, settings)
        self.output = nn.Linear(widths[-1], self.features)
        self.activity_l1 = settings.activity_l1
        self.bottleneck = len(dense_stack([1] * (len(settings.widths) + 1), settings))
        for part in self.modules():
            if isinstance(part, nn.Linear):
                nn.init.xavier_uniform_(part.weight)
                nn.init.zeros_(part.bias)

    @torch.no_grad()
    def start(self, batch: Batch) -> None:
        """Set the output layer by ridge regression, choosing the penalty by leave-one-out.

        The mean squared error of a wide layer gives each output weight so small a gradient that,
        from a random start, the paper's SGD ends no better than each feature's mean.
        """
        from sklearn.linear_model import RidgeCV

        inputs = batch.layers[self.layer]
        hidden = self.eval().hidden(inputs).double().numpy()
        penalties = _PENALTIES * max(hidden.var(axis=0).mean() * len(hidden), 1e-12)
        ridge = RidgeCV(penalties).fit(hidden, inputs.double().numpy())
        self.output.weight.copy_(torch.as_tensor(ridge.coef_))
        self.output.bias.copy_(torch.as_tensor(ridge.intercept_))

    def encode(self, layers: dict[str, Tensor], present: Tensor) -> Tensor:
        """Return the bottleneck."""
        return self.hidden[: self.bottleneck](layers[self.layer])  # type: ignore[no-any-return]

    def decode(self, codes: Tensor) -> dict[str, Tensor]:
        """Return the layer's outputs."""
        return {self.layer: self.output(self.hidden[self.bottleneck :](codes))}

    def loss(self, batch: Batch) -> Loss:
        """The error is a mean over the layer's own features, even in a `PatientSpan`."""
        values = inputs = batch.layers[self.layer]
        activity = []
        for part in self.hidden:
            values = part(values)
            if not isinstance(part, nn.Linear | nn.Dropout):
                activity.append(values)
        error = (self.output(values) - inputs).square().sum() / (len(inputs) * self.features)
        return Loss(error, self.activity_l1 * torch.cat(activity, dim=1).abs().sum() / len(inputs))


class PatientSpan:
    """The few hundred coordinates in which SGD trains the very same network as on a wide layer.

    SGD is indifferent to rotation, and moves the two outer layers only within the span of the
    patients. Outside it their weights just decay, which a last input of zeros keeps track of.
    """

    def __init__(self, values: Tensor) -> None:
        self.basis, triangle = torch.linalg.qr(values.T)
        self.inputs = nn.functional.pad(triangle.T, (0, 1))

    @torch.no_grad()
    def narrow(self, wide: LayerAutoencoder) -> LayerAutoencoder:
        """Return a copy that reads `inputs`. It needs `start`."""
        narrow, inside = copy.deepcopy(wide), wide.hidden[0].weight @ self.basis
        narrow.hidden[0].weight = nn.Parameter(nn.functional.pad(inside, (0, 1), value=1))
        narrow.output = nn.Linear(wide.output.in_features, self.inputs.shape[1])
        return narrow

    @torch.no_grad()
    def widen(self, narrow: LayerAutoencoder, untrained: LayerAutoencoder) -> LayerAutoencoder:
        """Return the trained network for the layer's own features."""
        wide, start, trained = copy.deepcopy(narrow), untrained.hidden[0], narrow.hidden[0].weight
        decayed = start.weight * trained[:, -1:]
        weight = decayed + (trained[:, :-1] - decayed @ self.basis) @ self.basis.T
        wide.hidden[0].weight = nn.Parameter(weight)
        wide.output.weight = nn.Parameter(self.basis @ narrow.output.weight[:-1])
        wide.output.bias = nn.Parameter(self.basis @ narrow.output.bias[:-1])
        return wide
