"""Are a partition's groups distinct, suspect, slices of a continuum, or nothing at all?"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Self

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components
from scipy.special import ndtr, stdtr

from omicsnet.cluster.artefacts import Artefact, Explanations
from omicsnet.cluster.gaps import OVERWHELMING, TELLS_APART, TESTABLE, Valley, measure_valley
from omicsnet.cluster.kmeans import kmeans, some_rows, within_squares
from omicsnet.cluster.results import PAIR_COLUMNS, Structure, StructureKind, undivided
from omicsnet.stats.arrays import Floats
from omicsnet.stats.categories import encode

# Enough for a mean and an SD, from which Student's t gives the tail.
_NULL_CLOUDS = 20
_BANDWIDTHS = np.geomspace(0.15, 3, 14)
_BINS = 64
# Bumps lower than this share of the highest peak are stray patients, not modes.
_MINOR_PEAK = 0.02


@dataclass(frozen=True)
class Evidence:
    """What structure is tested on."""

    # Linear, unscaled coordinates of the clustered patients.
    points: pd.DataFrame
    has_signal: bool
    level: float
    explanations: Explanations
    # Says whether these patients still vary more than noise does.
    has_signal_among: Callable[[pd.Index], bool]

    def assess(self, labels: pd.Series, seed: int) -> Structure:
        """Test the labels of those who have coordinates for gaps, and the gaps for other causes."""
        labels = labels.reindex(self.points.index).dropna()
        if labels.nunique() < 2:
            return self.undivided()
        points = self.points.loc[labels.index].to_numpy()
        found = assess_structure(
            points, labels, has_signal=self.has_signal, level=self.level, seed=seed
        )
        apart = found.pairs[found.pairs["kind"] == "distinct"]
        causes = {
            row.Index: self.explanations.of(
                labels[labels.isin((row.first, row.second))] == row.second
            )
            for row in apart.itertuples()
        }
        explained = {row: cause for row, cause in causes.items() if cause}
        if not explained:
            return found
        # A named batch says more than the layer that it shows in.
        artefact = min(explained.values(), key=lambda cause: cause.kind == "one layer")
        return suspect(found, artefact, list(explained))

    def undivided(self) -> Structure:
        return undivided("continuum" if self.has_signal else "none")

    def among(self, patients: pd.Index) -> Self:
        points = self.points[self.points.index.isin(patients)]
        return replace(self, points=points, has_signal=self.has_signal_among(patients))


def suspect(
    structure: Structure, artefact: Artefact, rows: Sequence[int] | None = None
) -> Structure:
    """Blame the gaps in these rows of the table of pairs, by default all, on the artefact."""
    pairs = structure.pairs
    blamed = pairs["kind"] == "distinct" if rows is None else pairs.index.isin(rows)
    pairs = pairs.assign(kind=pairs["kind"].mask(blamed, "suspect"))
    return replace(structure, kind="suspect", pairs=pairs, artefact=artefact)


def assess_structure(
    points: Floats, labels: pd.Series, *, has_signal: bool, level: float, seed: int
) -> Structure:
    """Test every pair of groups for a gap. The partition is `distinct` if every pair has one.

    `points` are unscaled coordinates, and `has_signal` says whether any of them stands above
    noise. Two groups that are joined through a chain of others are not distinct, however far apart.
    A group too small to show a gap counts neither for nor against.
    """
    codes, names = encode(labels)
    pairs = list(combinations(range(len(names)), 2))
    both = {pair: np.isin(codes, pair) for pair in pairs}
    valleys = {
        pair: measure_valley(points[rows], codes[rows] == pair[1]) for pair, rows in both.items()
    }
    p = {pair: float(ndtr(-valley.score)) for pair, valley in valleys.items()}
    sizes, links = np.bincount(codes), np.zeros((len(names), len(names)))
    testable = {pair: sizes[list(pair)].min() >= TESTABLE for pair in pairs}
    for pair in pairs:
        links[pair] = p[pair] > level and testable[pair]
    clouds = connected_components(links, directed=False)[1]
    rng, rows = np.random.default_rng(seed), []
    for pair in pairs:
        valley, joined = valleys[pair], clouds[pair[0]] == clouds[pair[1]]
        if p[pair] <= level and not joined and valley.score < OVERWHELMING:
            p[pair] = max(p[pair], _p_against_null(points[both[pair]], valley, rng))
        kind: str = _kind(p[pair] <= level and not joined, valley.accuracy, has_signal)
        if kind == "distinct" or testable[pair]:
            rows.append((names[pair[0]], names[pair[1]], valley.depth, p[pair], kind))
        else:
            rows.append((names[pair[0]], names[pair[1]], np.nan, np.nan, "untested"))
    table = pd.DataFrame(rows, columns=PAIR_COLUMNS)
    tested = (table["kind"] != "untested").to_numpy()
    if not tested.any():
        return Structure("none", 1.0, table)
    accuracy = float(np.mean([valley.accuracy for valley in valleys.values()], where=tested))
    whole = _kind(bool((table["kind"][tested] == "distinct").all()), accuracy, has_signal)
    return Structure(whole, float(table["p"].max()), table)


def _kind(has_gap: bool, accuracy: float, has_signal: bool) -> StructureKind:
    if not has_signal:
        return "none"
    if has_gap:
        return "distinct"
    return "continuum" if accuracy >= TELLS_APART else "none"


def _p_against_null(points: Floats, valley: Valley, rng: np.random.Generator) -> float:
    """k-means puts its border where a sample happens to be thin, so it cuts null data too."""
    clouds = null_clouds(points, _NULL_CLOUDS, rng)
    scores = [
        measure_valley(cloud, kmeans(cloud, 2, seed=0, starts=3) == 1).score for cloud in clouds
    ]
    return _exceeding(valley.score, scores)


def tightness_p(points: Floats, ks: Sequence[int], *, seed: int) -> dict[int, float]:
    """By K: could null data of the same covariance and marginals be cut as tightly?"""
    rng = np.random.default_rng(seed)
    points = points[some_rows(len(points), rng)]
    clouds = null_clouds(points, _NULL_CLOUDS, rng)

    def tightness(cloud: Floats, k: int) -> float:
        within = within_squares(cloud, kmeans(cloud, k, seed=0, starts=5))
        return float(np.log((len(cloud) * cloud.var(axis=0).sum() + 1e-12) / (within + 1e-12)))

    return {k: _exceeding(tightness(points, k), [tightness(c, k) for c in clouds]) for k in ks}


def _exceeding(observed: float, null: Sequence[float]) -> float:
    """The chance that one more null value is as large, by Student's prediction interval."""
    spread = np.std(null, ddof=1) * np.sqrt(1 + 1 / len(null)) + 1e-12
    return float(stdtr(len(null) - 1, (np.mean(null) - observed) / spread))


def null_clouds(points: Floats, count: int, rng: np.random.Generator) -> list[Floats]:
    """Draw data sets the size of `points`, in which there is nothing to find.

    Each principal axis keeps its variance, skew and tails, but is smoothed just enough to have one
    peak (Silverman's critical bandwidth) and is drawn independently of the others.
    """
    centred = points - points.mean(axis=0)
    variances, axes = np.linalg.eigh(centred.T @ centred / len(points))
    spread = np.sqrt(variances.clip(min=1e-24))
    standard = centred @ axes / spread
    bandwidths = np.array([_critical_bandwidth(column) for column in standard.T])
    clouds = []
    for _ in range(count):
        drawn = np.take_along_axis(standard, rng.integers(len(points), size=points.shape), axis=0)
        drawn += bandwidths * rng.standard_normal(points.shape)
        clouds.append(drawn * spread / np.sqrt(1 + bandwidths**2))
    return clouds


def _critical_bandwidth(values: Floats) -> float:
    counts, edges = np.histogram(values, _BINS)
    distances = np.square(edges[:-1, None] - edges[:-1])
    for bandwidth in _BANDWIDTHS:
        density = np.pad(np.exp(-distances / (2 * bandwidth**2)) @ counts, 1)
        inner = density[1:-1]
        peaks = (
            (inner > density[:-2]) & (inner >= density[2:]) & (inner > _MINOR_PEAK * inner.max())
        )
        if peaks.sum() <= 1:
            break
    return float(bandwidth)
