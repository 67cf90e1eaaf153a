"""Two autoencoders, a clustering algorithm and a learner of your own. See docs/extending.md."""

import torch
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from torch import nn


class LinearDecoderAutoencoder(nn.Module):
    def __init__(self, inputs, settings):
        super().__init__()
        hidden, bottleneck = settings.widths
        self.encoder = nn.Sequential(
            nn.Linear(inputs, hidden), nn.Tanh(), nn.Linear(hidden, bottleneck)
        )
        self.decoder = nn.Linear(bottleneck, inputs)


class CorrelationLinkage(ClusterMixin, BaseEstimator):
    def __init__(self, n_clusters=2):
        self.n_clusters = n_clusters

    def fit(self, coordinates, target=None):
        tree = linkage(coordinates, "average", metric="correlation")
        self.labels_ = fcluster(tree, self.n_clusters, "maxclust")
        return self


class ShrunkenDiscriminant:
    def __init__(self, shrinkage):
        self.model = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=shrinkage)

    def fit(self, inputs, target):
        self.model.fit(inputs, target)

    def predict_proba(self, inputs):
        return self.model.predict_proba(inputs)


class AttentionAutoencoder(nn.Module):
    """Each layer is a token, and a learned query attends to the tokens that a patient has."""

    def __init__(self, inputs, settings):
        super().__init__()
        width = settings.widths[-1]
        self.names = list(inputs)
        self.tokens = nn.ModuleList(nn.Linear(size, width) for size in inputs.values())
        self.query = nn.Parameter(torch.randn(1, 1, width))
        self.attention = nn.MultiheadAttention(
            width, settings.parameters["heads"], batch_first=True
        )
        self.norm = nn.BatchNorm1d(width)
        self.outputs = nn.ModuleList(nn.Linear(width, size) for size in inputs.values())
        self.hidden = settings.hidden_layers, settings.hidden_inputs

    def encode(self, layers, present):
        pairs = zip(self.tokens, layers.values(), strict=True)
        tokens = torch.stack([token(values) for token, values in pairs], dim=1)
        query = self.query.expand(len(tokens), -1, -1)
        pooled, _ = self.attention(query, tokens, tokens, key_padding_mask=(present - 1) * 1e4)
        return self.norm(pooled[:, 0])

    def decode(self, codes):
        return {name: output(codes) for name, output in zip(self.names, self.outputs, strict=True)}

    def loss(self, batch):
        seen = batch.hiding(*self.hidden) if self.training else batch
        return batch.error(self.decode(self.encode(seen.layers, seen.present)))
