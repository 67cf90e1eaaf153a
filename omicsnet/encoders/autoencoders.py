"""The autoencoders, as plain modules."""

from collections.abc import Sequence
from functools import partial

import torch
from torch import Tensor, nn

from omicsnet.encoders.dense import dense_stack
from omicsnet.encoders.streaming import StreamingLinear
from omicsnet.settings.autoencoder import AutoencoderSettings


class DenseAutoencoder(nn.Module):
    """An encoder, and a decoder that mirrors it and ends in a linear layer.

    A class named by `autoencoder.network` has this constructor and these two attributes.
    """

    def __init__(self, inputs: int, settings: AutoencoderSettings) -> None:
        super().__init__()
        widths = [inputs, *settings.widths]
        stack = partial(dense_stack, dropout=settings.dropout, linear=StreamingLinear)
        self.encoder = stack(widths, settings.activation)
        self.decoder = stack(widths[::-1], settings.activation, linear_end=True)


class SharedAutoencoder(nn.Module):
    """An encoder per layer, whose averaged codes rebuild the other layers.

    Each encoder is a fixed linear start plus a non-linear path that begins at zero. The decoders
    are linear, so whatever is gained over the start is gained by the encoders.
    """

    def __init__(self, starts: Sequence[Tensor], settings: AutoencoderSettings) -> None:
        """`starts` take each layer's inputs to its code."""
        super().__init__()
        self.starts = nn.ParameterList(nn.Parameter(start, requires_grad=False) for start in starts)
        self.decoders = nn.ParameterList(
            nn.Parameter(torch.zeros_like(start.T), requires_grad=False) for start in starts
        )
        self.paths = nn.ModuleList()
        for start in starts:
            widths = [len(start), *settings.widths[:-1], start.shape[1]]
            path = dense_stack(
                widths, settings.activation, dropout=settings.dropout, linear_end=True
            )
            for parameter in path[-1].parameters():
                nn.init.zeros_(parameter)
            self.paths.append(path)

    def context(
        self, layers: Sequence[Tensor], has: Tensor, strength: float
    ) -> tuple[Tensor, Tensor]:
        """For each layer, the mean code of the patient's other layers, and who can be scored.

        `has` is patients by layers, 1 or 0. A lone layer rebuilds itself.
        """
        encoders = zip(layers, self.starts, self.paths, strict=True)
        codes = torch.stack([x @ start + strength * path(x) for x, start, path in encoders])
        weights = has.T[:, :, None]
        if len(layers) == 1:
            return codes, weights
        others = weights.sum(dim=0) - weights
        codes = codes * weights
        return (codes.sum(dim=0) - codes) / others.clamp(min=1), weights * (others > 0)

    @torch.no_grad()
    def fit_decoders(self, layers: Sequence[Tensor], has: Tensor) -> None:
        """Set the decoders to the best ones for the linear start, by ridge regression."""
        contexts, scored = self.context(layers, has, strength=0)
        for decoder, context, target in zip(self.decoders, contexts * scored, layers, strict=True):
            gram = context.T @ context
            ridge = (1e-2 * gram.diagonal().mean() + 1e-6) * torch.eye(len(gram))
            decoder.copy_(torch.linalg.solve(gram + ridge, context.T @ target))

    def forward(self, layers: Sequence[Tensor], has: Tensor, strength: float = 1.0) -> Tensor:
        """Each patient's squared error, summed over the layers that can be rebuilt."""
        contexts, scored = self.context(layers, has, strength)
        parts = zip(contexts, scored, self.decoders, layers, strict=True)
        errors = [(mask * (z @ decoder - x) ** 2).sum(dim=1) for z, mask, decoder, x in parts]
        return torch.stack(errors).sum(dim=0)
