"""Modules of markers that rise and fall together."""

import numpy as np
import pandas as pd
from scipy.cluster import hierarchy

from omicsnet.describe.genes import Expression
from omicsnet.describe.grouping import Grouping
from omicsnet.describe.pathways import NEEDS_EXPRESSION, MatchedSets, marker_genes
from omicsnet.describe.results import Coexpression, Markers, Unavailable
from omicsnet.settings.describe import DescribeSettings
from omicsnet.stats.arrays import Floats, Ints
from omicsnet.stats.groups import divide

_MARKERS = 150
_MIN_MODULE = 5
_MIN_CORRELATION = 0.3
_EDGES_PER_GENE = 3
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


def find_modules(
    expression: Expression | None,
    markers: Markers | Unavailable,
    sets: MatchedSets | Unavailable,
    grouping: Grouping,
    settings: DescribeSettings,
) -> Coexpression | Unavailable:
    """Correlate within subtypes: across them, any two markers of one subtype correlate."""
    if expression is None:
        return Unavailable(f"A co-expression network {NEEDS_EXPRESSION}")
    if isinstance(markers, Unavailable):
        return markers
    # In a small cohort, chance alone reaches the usual threshold.
    threshold = max(_MIN_CORRELATION, 3 / np.sqrt(len(expression.values)))
    nodes, edges, modules = [], [], []
    for subtype, rows in marker_genes(markers, expression).groupby("subtype", sort=False):
        leading = rows.loc[rows["effect"].abs().nlargest(_MARKERS).index]
        values = expression.values.iloc[:, leading["column"]].astype(float)
        correlation = _correlate_within(values, grouping)
        groups = _cut(correlation, threshold)
        links = _strongest_links(correlation, groups, threshold)
        degree, genes = np.bincount(links.ravel(), minlength=len(leading)), values.columns
        edges += [(subtype, genes[a], genes[b], correlation[a, b]) for a, b in links]
        for number, (members, places) in enumerate(zip(groups, _lay_out(groups), strict=True), 1):
            name, effects = f"M{number}", leading["effect"].to_numpy()[members]
            nodes += [
                (subtype, genes[gene], name, degree[gene], effect, *place)
                for gene, effect, place in zip(members, effects, places, strict=True)
            ]
            modules.append(
                {
                    "subtype": subtype,
                    "module": name,
                    "size": len(members),
                    "hub": genes[members[0]],
                    "mean_correlation": np.nanmean(correlation[np.ix_(members, members)]),
                    "mean_effect": effects.mean(),
                    **_annotate(leading["column"].to_numpy()[members], sets, settings.fdr),
                    "genes": ",".join(genes[members]),
                }
            )
    if not modules:
        return Unavailable(
            f"A co-expression network needs {_MIN_MODULE} {expression.layer.name} markers of one "
            f"subtype that correlate at {threshold:.2f} within subtypes, and there are none."
        )
    return Coexpression(
        pd.DataFrame(nodes, columns=["subtype", "gene", "module", "degree", "effect", "x", "y"]),
        pd.DataFrame(edges, columns=["subtype", "first", "second", "correlation"]),
        pd.DataFrame(modules),
        f"Each subtype's {_MARKERS} strongest {expression.layer.name} markers, correlated within "
        f"subtypes and joined by average linkage down to r = {threshold:.2f}.",
        (f"The modules are not annotated. {sets.reason}",) if isinstance(sets, Unavailable) else (),
    )


def _correlate_within(values: pd.DataFrame, grouping: Grouping) -> Floats:
    """Return the correlations after removing subtype means, with NaN on the diagonal."""
    residuals = values.to_numpy() - grouping.moments(values).means[grouping.codes(values.index)]
    units = np.nan_to_num(divide(residuals, np.linalg.norm(residuals, axis=0)))
    return np.where(np.eye(values.shape[1]), np.nan, np.clip(units.T @ units, -1, 1))


def _cut(correlation: Floats, threshold: float) -> list[Ints]:
    """Return the modules by falling size, each with its best-connected genes first."""
    if len(correlation) < _MIN_MODULE:
        return []
    tree = hierarchy.average(1 - correlation[np.triu_indices_from(correlation, k=1)])
    branch = hierarchy.fcluster(tree, 1 - threshold, criterion="distance")
    groups = (np.flatnonzero(branch == one) for one in np.unique(branch))
    return [
        members[np.argsort(-np.nansum(correlation[np.ix_(members, members)], axis=0))]
        for members in sorted(groups, key=len, reverse=True)
        if len(members) >= _MIN_MODULE
    ]


def _strongest_links(correlation: Floats, groups: list[Ints], threshold: float) -> Ints:
    """Return the pairs that join each gene in a module to its closest partners in any module."""
    kept = np.array([gene for members in groups for gene in members], dtype=int)
    closest = kept[np.argsort(-correlation[np.ix_(kept, kept)], axis=1)[:, :_EDGES_PER_GENE]]
    pairs = np.column_stack([np.repeat(kept, closest.shape[1]), closest.ravel()])
    pairs = pairs[correlation[pairs[:, 0], pairs[:, 1]] >= threshold]
    return np.unique(np.sort(pairs, axis=1), axis=0)


def _lay_out(groups: list[Ints]) -> list[Floats]:
    """Give each module a disc on a grid, with its hub at the centre."""
    across = int(np.ceil(np.sqrt(len(groups))))
    discs = []
    for number, members in enumerate(groups):
        step = np.arange(len(members))
        radius = 0.42 * np.sqrt(step / len(members)) * (len(members) / len(groups[0])) ** 0.25
        points = radius * np.exp(1j * _GOLDEN_ANGLE * step) + complex(
            number % across, -(number // across)
        )
        discs.append(np.column_stack([points.real, points.imag]))
    return discs


def _annotate(genes: Ints, sets: MatchedSets | Unavailable, fdr: float) -> dict[str, object]:
    blank = {"gene_set": "", "overlap": 0, "fold_enrichment": np.nan, "p": np.nan, "q": np.nan}
    if isinstance(sets, Unavailable):
        return blank
    found = sets.overlaps(genes)
    found = found[(found["q"] <= fdr) & (found["overlap"] > 1)]
    return blank if found.empty else dict(found.iloc[0][list(blank)])
