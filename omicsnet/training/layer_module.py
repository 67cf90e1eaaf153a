"""The LightningModule that trains one layer's autoencoder."""

from torch import Tensor
from torch.nn.functional import mse_loss

from omicsnet.encoders.per_layer import LayerAutoencoder
from omicsnet.training.autoencoders import AutoencoderModule
from omicsnet.training.data import Batch


class LayerModule(AutoencoderModule):
    """The error is a mean over the layer's own features, even where a batch holds coordinates."""

    network: LayerAutoencoder

    def error_and_penalty(self, batch: Batch) -> tuple[Tensor, Tensor]:
        (inputs,) = batch
        rebuilt, activity = self.network(inputs)
        error = mse_loss(rebuilt, inputs, reduction="sum") / (len(inputs) * self.network.features)
        return error, self.settings.activity_l1 * activity
