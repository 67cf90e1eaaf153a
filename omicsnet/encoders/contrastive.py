"""A contrastive encoder, which learns to recognise a patient from their other layers."""

import torch
from torch import nn

from omicsnet.encoders.batch import Batch, Loss
from omicsnet.encoders.masked import MaskedAutoencoder


class ContrastiveEncoder(MaskedAutoencoder):
    """The masked network under the InfoNCE loss. Its decoder follows the codes, and moves none."""

    def loss(self, batch: Batch) -> Loss:  # type: ignore[override]
        """One view hides some layers. The other shows those, or all of them if none was hidden."""
        own = self.settings
        one = batch.hiding(own.hidden_layers, own.hidden_inputs)
        rest = batch.present - one.present
        rest = torch.where(rest.sum(dim=1, keepdim=True) > 0, rest, batch.present)
        other = batch.showing(rest, own.hidden_inputs)
        first, second = (self.encode(view.layers, view.present) for view in (one, other))
        similarity = first @ second.T / (own.widths[-1] * own.temperature)
        matched = sum(nn.functional.log_softmax(similarity, dim).diagonal() for dim in (0, 1))
        return Loss(-torch.as_tensor(matched).mean() / 2, batch.error(self.decode(first.detach())))
