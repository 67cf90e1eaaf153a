"""One autoencoder on all layers side by side, as in Khadirnaikar et al. (2023)."""

from typing import Any

import torch
from torch import Tensor, nn

from omicsnet.encoders.batch import Batch, Loss
from omicsnet.encoders.dense import dense_stack
from omicsnet.encoders.streaming import StreamingLinear
from omicsnet.registry import from_model
from omicsnet.settings.autoencoder import AutoencoderSettings


class DenseAutoencoder(nn.Module):
    """An encoder, and a decoder that mirrors it and ends in a linear layer."""

    def __init__(self, inputs: int, settings: AutoencoderSettings) -> None:
        super().__init__()
        widths = [inputs, *settings.widths]
        self.encoder = dense_stack(widths, settings, linear=StreamingLinear)
        self.decoder = dense_stack(widths[::-1], settings, linear=StreamingLinear, linear_end=True)


class ConcatenatedAutoencoder(nn.Module):
    """An absent layer stands at its training means. `settings.network` replaces the dense body."""

    def __init__(self, inputs: dict[str, int], settings: AutoencoderSettings) -> None:
        super().__init__()
        self.inputs, self.activity_l1 = inputs, settings.activity_l1
        body = from_model(settings.network) if settings.network else DenseAutoencoder
        self.body: Any = body(sum(inputs.values()), settings)

    def encode(self, layers: dict[str, Tensor], present: Tensor) -> Tensor:
        """Return the bottleneck."""
        return self.body.encoder(torch.cat(list(layers.values()), dim=1))  # type: ignore[no-any-return]

    def decode(self, codes: Tensor) -> dict[str, Tensor]:
        """Return every layer's outputs."""
        parts = self.body.decoder(codes).split(list(self.inputs.values()), dim=1)
        return dict(zip(self.inputs, parts, strict=True))

    def loss(self, batch: Batch) -> Loss:
        """The mean squared error over all features."""
        values = torch.cat(list(batch.layers.values()), dim=1)
        codes = self.body.encoder(values)
        error = nn.functional.mse_loss(self.body.decoder(codes), values)
        return Loss(error, self.activity_l1 * codes.abs().sum(dim=1).mean())
