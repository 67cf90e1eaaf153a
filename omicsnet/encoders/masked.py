"""A denoising joint autoencoder, which rebuilds the layers and features that are hidden from it."""

from torch import Tensor, nn

from omicsnet.encoders.batch import Batch
from omicsnet.encoders.dense import ACTIVATIONS, ByLayer, dense_stack, joint_decoder
from omicsnet.settings.autoencoder import AutoencoderSettings


class MaskedAutoencoder(nn.Module):
    """The layers that a patient has are averaged in the first hidden layer."""

    def __init__(self, inputs: dict[str, int], settings: AutoencoderSettings) -> None:
        super().__init__()
        self.settings, widths = settings, settings.widths
        self.first = ByLayer(inputs, lambda width: nn.Linear(width, widths[0], bias=False))
        self.rest = nn.Sequential()
        if len(widths) > 1:
            self.rest.append(ACTIVATIONS[settings.activation]())
            self.rest.append(nn.Dropout(settings.dropout))
            self.rest.extend(dense_stack(widths, settings, linear_end=True))
        self.decoder = joint_decoder(inputs, settings)

    def encode(self, layers: dict[str, Tensor], present: Tensor) -> Tensor:
        """Codes have one length, so that they hold a tumour's pattern and not its strength."""
        first, *others = self.first(layers).values()
        weight = len(layers) ** 0.5 / present.sum(dim=1, keepdim=True).clamp(min=1)
        codes = self.rest(sum(others, first) * weight)
        return nn.functional.normalize(codes, dim=1) * self.settings.widths[-1] ** 0.5  # type: ignore[no-any-return]

    def decode(self, codes: Tensor) -> dict[str, Tensor]:
        """Return every layer's outputs."""
        return self.decoder(codes)  # type: ignore[no-any-return]

    def loss(self, batch: Batch) -> Tensor:
        """Validation hides nothing."""
        own = self.settings
        seen = batch.hiding(own.hidden_layers, own.hidden_inputs) if self.training else batch
        return batch.error(self.decode(self.encode(seen.layers, seen.present)))
