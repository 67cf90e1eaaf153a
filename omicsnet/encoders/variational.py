"""A variational autoencoder whose posterior is a product of experts (Wu and Goodman, 2018)."""

import torch
from torch import Tensor, nn

from omicsnet.encoders.batch import Batch, Loss
from omicsnet.encoders.dense import ByLayer, dense_stack, joint_decoder
from omicsnet.settings.autoencoder import AutoencoderSettings


class VariationalAutoencoder(nn.Module):
    """Each layer that a patient has gives a Gaussian, and the standard normal prior is one more."""

    def __init__(self, inputs: dict[str, int], settings: AutoencoderSettings) -> None:
        super().__init__()
        self.settings = settings
        widths = [*settings.widths[:-1], 2 * settings.widths[-1]]
        self.experts = ByLayer(
            inputs, lambda width: dense_stack([width, *widths], settings, linear_end=True)
        )
        self.decoder = joint_decoder(inputs, settings)

    def posterior(self, layers: dict[str, Tensor], present: Tensor) -> tuple[Tensor, Tensor]:
        """Return the mean and the variance of each code."""
        means, raw = torch.stack(list(self.experts(layers).values()), dim=2).chunk(2, dim=1)
        precisions = raw.clamp(max=8).exp() * present[:, None]
        variance = 1 / (1 + precisions.sum(dim=2))
        return (means * precisions).sum(dim=2) * variance, variance

    def encode(self, layers: dict[str, Tensor], present: Tensor) -> Tensor:
        """Return the posterior mean."""
        return self.posterior(layers, present)[0]

    def decode(self, codes: Tensor) -> dict[str, Tensor]:
        """Return every layer's outputs."""
        return self.decoder(codes)  # type: ignore[no-any-return]

    def loss(self, batch: Batch) -> Loss:
        """Validation hides nothing, and decodes the mean."""
        own = self.settings
        seen = batch.hiding(own.hidden_layers, own.hidden_inputs) if self.training else batch
        mean, variance = self.posterior(seen.layers, seen.present)
        codes = mean + variance.sqrt() * torch.randn_like(mean) if self.training else mean
        divergence = (mean.square() + variance - variance.log() - 1).mean() / 2
        return Loss(batch.error(self.decode(codes)), own.kl_weight * divergence)
