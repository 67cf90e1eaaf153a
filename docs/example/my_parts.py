"""An autoencoder, a clustering algorithm and a learner of your own. See docs/python.md."""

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
