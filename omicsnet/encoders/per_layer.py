"""Takahashi's autoencoder of one layer."""

import copy
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from omicsnet.encoders.dense import dense_stack
from omicsnet.settings.autoencoder import AutoencoderSettings

# Ridge penalties, as multiples of a hidden unit's mean sum of squares.
_PENALTIES = np.logspace(-1, 4, 16)


class LayerAutoencoder(nn.Module):
    """Mirrored hidden layers with dropout between them, and a linear output."""

    def __init__(self, features: int, settings: AutoencoderSettings, seed: int) -> None:
        super().__init__()
        widths = [features, *settings.widths, *settings.widths[-2::-1]]
        self.features = features
        self.hidden = dense_stack(widths, settings.activation, dropout=settings.dropout)
        self.output = nn.Linear(widths[-1], features)
        generator = torch.Generator().manual_seed(seed)
        for part in self.modules():
            if isinstance(part, nn.Linear):
                nn.init.xavier_uniform_(part.weight, generator=generator)
                nn.init.zeros_(part.bias)

    def forward(self, values: Tensor) -> tuple[Tensor, Tensor]:
        """Return the reconstruction, and a patient's mean total of absolute hidden activity."""
        activity = []
        for part in self.hidden:
            values = part(values)
            if not isinstance(part, nn.Linear | nn.Dropout):
                activity.append(values)
        return self.output(values), torch.cat(activity, dim=1).abs().sum() / len(values)

    @torch.no_grad()
    def start_output(self, inputs: Tensor) -> None:
        """Set the output layer by ridge regression, choosing the penalty by leave-one-out.

        The mean squared error of a wide layer gives each output weight so small a gradient that,
        from a random start, the paper's SGD ends no better than each feature's mean.
        """
        from sklearn.linear_model import RidgeCV

        hidden = self.eval().hidden(inputs).double().numpy()
        penalties = _PENALTIES * max(hidden.var(axis=0).mean() * len(hidden), 1e-12)
        ridge = RidgeCV(penalties).fit(hidden, inputs.double().numpy())
        self.output.weight.copy_(torch.as_tensor(ridge.coef_))
        self.output.bias.copy_(torch.as_tensor(ridge.intercept_))

    @torch.no_grad()
    def in_basis(self, basis: Tensor) -> Self:
        """Return a copy for coordinates in an orthonormal basis. It needs `start_output`."""
        narrow = copy.deepcopy(self)
        narrow.hidden[0].weight = nn.Parameter(self.get_parameter("hidden.0.weight") @ basis)
        narrow.output = nn.Linear(self.output.in_features, basis.shape[1])
        return narrow
