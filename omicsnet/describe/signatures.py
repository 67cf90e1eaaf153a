"""What a run keeps about its subtypes, so that another cohort can be checked against them."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from omicsnet.cohort.data import Cohort
from omicsnet.describe.grouping import Grouping, comparable
from omicsnet.model.embedder import LayerValues
from omicsnet.model.summaries import LayerSummary
from omicsnet.stats.arrays import Floats, Ints
from omicsnet.stats.categories import natural_order
from omicsnet.stats.fdr import benjamini_hochberg
from omicsnet.stats.groups import Moments, against_rest, divide

_MARKERS_PER_SUBTYPE = 50
_FDR = 0.05
# A feature that barely varies within subtypes must not outweigh all the others.
_LARGEST_EFFECT = 5
# Finding nearest neighbours is quadratic.
_MAX_PATIENTS = 2000


@dataclass(frozen=True)
class LayerMarkers:
    """The strongest markers in one layer."""

    features: tuple[str, ...]
    # Subtypes by features: Cohen's d against the rest.
    effects: Floats
    # Each subtype's in-group proportion on these features.
    in_group: Floats


@dataclass(frozen=True)
class SubtypeSignatures:
    """Figures for whole subtypes only: it holds no patient's identifier or values."""

    subtypes: tuple[str, ...]
    patients: tuple[int, ...]
    # The layer with the strongest markers comes first.
    layers: dict[str, LayerMarkers]


def find_signatures(cohort: Cohort, labels: pd.Series) -> SubtypeSignatures:
    """Keep each subtype's strongest markers in each layer, with their effects."""
    labels = labels.dropna().astype(str)
    grouping = Grouping.of(labels, tuple(natural_order(labels)))
    sampled = labels.sample(min(len(labels), _MAX_PATIENTS), random_state=0).index
    layers = {}
    for name, values in cohort.analysed.items():
        moments = grouping.moments(values)
        effects = marker_effects(moments)
        if len(kept := _leading(effects, against_rest(moments).p)):
            markers = values.iloc[values.index.isin(sampled), kept]
            in_group = in_group_proportions(
                markers.to_numpy(), grouping.codes(markers.index), len(grouping.subtypes)
            )
            layers[name] = LayerMarkers(tuple(markers.columns), effects[:, kept], in_group)
    sizes = labels.value_counts()
    return SubtypeSignatures(
        grouping.subtypes, tuple(int(sizes[s]) for s in grouping.subtypes), _strongest_first(layers)
    )


def summarised_signatures(
    summaries: Mapping[str, LayerSummary], values: LayerValues, sizes: pd.Series
) -> SubtypeSignatures:
    """Choose the markers among the features in `values`. `sizes` counts each subtype's patients."""
    layers = {}
    for name, frame in values.items():
        summary = summaries[name]
        summary = summary.keeping(np.flatnonzero(pd.Index(summary.features).isin(frame.columns)))
        shares, means = summary.shares[:, None], summary.class_means
        apart = divide(means, 1 - shares + 0 * means)
        within = np.maximum(1 - shares * (1 - shares) * apart**2, 1e-3)
        effects = np.clip(apart / np.sqrt(within), -_LARGEST_EFFECT, _LARGEST_EFFECT)
        statistics = np.square(effects) * shares * (1 - shares) * sizes.sum()
        if len(kept := _leading(effects, chdtrc(1, statistics))):
            features, unknown = (
                tuple(summary.features[i] for i in kept),
                np.full(len(sizes), np.nan),
            )
            layers[name] = LayerMarkers(features, effects[:, kept], unknown)
    return SubtypeSignatures(tuple(sizes.index), tuple(sizes), _strongest_first(layers))


def _leading(effects: Floats, p: Floats) -> Ints:
    """Return the columns that are among any subtype's strongest markers."""
    strength = np.abs(effects) * (benjamini_hochberg(p) <= _FDR)
    leading = np.argsort(-strength, axis=1, kind="stable")[:, :_MARKERS_PER_SUBTYPE]
    return np.unique(leading[np.take_along_axis(strength, leading, axis=1) > 0])


def _strongest_first(layers: dict[str, LayerMarkers]) -> dict[str, LayerMarkers]:
    return dict(sorted(layers.items(), key=lambda item: -np.nansum(item[1].effects ** 2)))


def marker_effects(moments: Moments) -> Floats:
    """Return subtypes by features: Cohen's d, or NaN where there are too few patients."""
    effects = against_rest(moments).effect * comparable(moments)
    return np.clip(effects, -_LARGEST_EFFECT, _LARGEST_EFFECT)


def in_group_proportions(values: Floats, codes: Ints, groups: int) -> Floats:
    """Return each group's share of patients whose nearest neighbour is in the same group.

    From Kapp and Tibshirani (2007), with Euclidean distance on standardised features.
    Tied neighbours, common with mutations, count equally.
    """
    if len(values) < 2:
        return np.full(groups, np.nan)
    frame = pd.DataFrame(values, dtype=float)
    points = ((frame - frame.mean()) / frame.std()).fillna(0).to_numpy()
    # The squared distance, less the term that is the same for every candidate.
    distance = (points**2).sum(axis=1) - 2 * points @ points.T
    np.fill_diagonal(distance, np.inf)
    is_nearest = distance <= distance.min(axis=1, keepdims=True) + 1e-9
    shares = (is_nearest & (codes == codes[:, None])).sum(axis=1) / is_nearest.sum(axis=1)
    inside = np.bincount(codes, shares, minlength=groups)
    return divide(inside, np.bincount(codes, minlength=groups))
