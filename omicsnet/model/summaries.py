"""What a model keeps of every well-measured feature, so that any of them can place a patient."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import fdtrc, ndtri

from omicsnet.cohort.data import Cohort, Layer
from omicsnet.cohort.scales import CALL_SCALES
from omicsnet.model.factors import standard_scores
from omicsnet.model.profiling import fit_factors
from omicsnet.prepare.components import principal_components
from omicsnet.stats.arrays import Floats, Ints
from omicsnet.stats.columns import column_summary
from omicsnet.stats.fdr import benjamini_hochberg

# These bound the time that the fit takes, and the model's size.
_MAX_PATIENTS, _MAX_FEATURES = 1000, 25_000
_MAX_MISSING, _MIN_CLASS = 0.2, 3
# Further factors come from the features that follow the target, which may be a faint pattern.
_MARKERS, _MARKER_FACTORS, _FDR = 200, 10, 0.05
# No feature is taken to be explained better than this, or it would outweigh the others.
_LEAST_NOISE = 0.1
_NODES = ndtri(np.arange(0.5, 9) / 9)


@dataclass(frozen=True)
class LayerSummary:
    """A layer as a mixture of factor analysers with common loadings, with a component per class.

    A patient's standard scores are `loadings @ factors` plus noise. The factors are normal about
    their class's centre.
    """

    features: tuple[str, ...]
    mean: Floats
    spread: Floats
    # Features by factors.
    loadings: Floats
    noise: Floats
    # Classes by factors, the covariance about them, and each class's share of the patients.
    centres: Floats
    within: Floats
    shares: Floats
    # Classes by features: the mean standard scores.
    class_means: Floats
    # Factors by targets: their correlations.
    readout: Floats

    def keeping(self, columns: Ints) -> Self:
        """Narrow the summary to some of its features."""
        arrays = {n: getattr(self, n)[columns] for n in ("mean", "spread", "loadings", "noise")}
        features = tuple(self.features[i] for i in columns)
        return replace(self, features=features, class_means=self.class_means[:, columns], **arrays)

    def moments(self, mix: Floats) -> tuple[Floats, Floats]:
        """Return the mean and SD of each standard score in a cohort of this case mix."""
        centre = mix @ self.centres
        apart = self.centres - centre
        covariance = self.within + apart.T * mix @ apart
        variances = (self.loadings @ covariance * self.loadings).sum(axis=1) + self.noise
        return self.loadings @ centre, np.sqrt(variances)

    def profile(self) -> Floats:
        """Return a typical patient's values, in rising order."""
        pooled = np.sort(self.mean[:, None] + self.spread[:, None] * _NODES, axis=None)
        return np.asarray(pooled.reshape(-1, len(_NODES)).mean(axis=1))


def summarise(
    cohort: Cohort, classes: pd.DataFrame, targets: pd.DataFrame | None = None
) -> dict[str, LayerSummary]:
    """`classes` is patients by classes, holding 0 and 1. `targets` holds what else is predicted.

    Mutations and copy-number calls mean the same on every platform, and get no summary.
    """
    found = {name: _summary(layer, classes, targets) for name, layer in cohort.layers.items()}
    return {name: summary for name, summary in found.items() if summary is not None}


def _summary(
    layer: Layer, classes: pd.DataFrame, targets: pd.DataFrame | None
) -> LayerSummary | None:
    generator = np.random.default_rng(0)
    patients = generator.permutation(layer.patients.intersection(classes.index).sort_values())
    if layer.scale in CALL_SCALES or len(patients) < 4 * classes.shape[1]:
        return None
    patients = patients[:_MAX_PATIENTS]
    frame = layer.analysed
    frame = frame if len(patients) == len(frame) else frame.loc[patients]
    summary = column_summary(frame)
    spread = summary.loc[(summary["missing"] <= _MAX_MISSING) & (summary["sd"] > 0), "sd"]
    features = spread.nlargest(_MAX_FEATURES).index.sort_values()
    if len(features) < 2:
        return None
    values = frame[features].loc[patients].to_numpy(np.float32)
    members = classes.loc[patients].to_numpy(float)
    model = fit_factors(values, generator)
    scores = np.nan_to_num(standard_scores(values, model.mean, model.spread))
    factors = _orthonormal(scores @ model.loadings)
    followed = members if targets is None else targets.reindex(patients).to_numpy(float)
    followed = np.nan_to_num(followed - np.nanmean(followed, axis=0))
    followed /= followed.std(axis=0) + 1e-12
    factors = np.hstack([factors, _marker_factors(scores, factors, followed)])
    count, size = len(values), factors.shape[1]
    loadings = scores.T @ factors.astype(np.float32) / np.sqrt(count, dtype=np.float32)
    left = np.einsum("ij,ij->j", scores, scores) - count * np.square(loadings).sum(axis=1)
    noise = np.maximum(left / max(count - size - 1, 1), _LEAST_NOISE)
    factors, sizes = factors * np.sqrt(count), members.sum(axis=0)
    centres = members.T @ factors / np.maximum(sizes, 1)[:, None]
    about = factors - members @ centres
    # The factors were fitted to these patients, so new ones will lie less neatly.
    within = about.T @ about / (count - len(sizes)) + np.eye(size) * size / count / 2
    # The mean of a smaller class would be little else than its patients' own values.
    means = np.where(sizes[:, None] >= _MIN_CLASS, members.T @ scores, 0) / sizes.clip(1)[:, None]
    return LayerSummary(
        tuple(features),
        model.mean,
        model.spread,
        loadings,
        noise,
        centres,
        within,
        sizes / count,
        means.astype(np.float32),
        factors.T @ followed / count,
    )


def _orthonormal(columns: Floats) -> Floats:
    left, singular, _ = np.linalg.svd(columns - columns.mean(axis=0), full_matrices=False)
    return np.asarray(left[:, singular > 1e-4 * singular[0]], float)


def _marker_factors(scores: Floats, factors: Floats, targets: Floats) -> Floats:
    """The leading components of the features that follow the targets, beyond `factors`."""
    basis = _orthonormal(targets)
    count, freedom = len(scores), basis.shape[1]
    explained = np.square(basis.T.astype(np.float32) @ scores).sum(axis=0)
    left = np.maximum(np.einsum("ij,ij->j", scores, scores) - explained, 1e-6)
    ratio = explained / left * (count - freedom - 1) / max(freedom, 1)
    passing = benjamini_hochberg(fdtrc(freedom, count - freedom - 1, ratio)) <= _FDR
    markers = scores[:, np.argsort(-ratio, kind="stable")[: min(_MARKERS, passing.sum())]]
    if (size := min(_MARKER_FACTORS, markers.shape[1] // 4, count // 20)) < 1:
        return factors[:, :0]
    markers = markers - factors @ (factors.T @ markers)
    found = principal_components(markers, size)
    return _orthonormal(markers @ found.loadings[:, : max(found.signal, 1)])
