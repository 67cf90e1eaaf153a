"""The features that set each subtype apart."""

import numpy as np
import pandas as pd

from omicsnet.cohort.data import EXPRESSION_KINDS, Cohort, Layer
from omicsnet.cohort.references import References
from omicsnet.describe.clinical import choose_tracks
from omicsnet.describe.gene_lookup import features_of_genes
from omicsnet.describe.genes import HOW_TO_GET, feature_genes, first_genes, has_probes
from omicsnet.describe.grouping import (
    MIN_PATIENTS,
    Grouping,
    comparable,
    compare_pairs,
    needs_two_subtypes,
)
from omicsnet.describe.results import TOP_MARKERS, Markers, Unavailable, strongest_markers
from omicsnet.settings.describe import DescribeSettings
from omicsnet.stats.arrays import Bools, Ints
from omicsnet.stats.fdr import benjamini_hochberg
from omicsnet.stats.groups import Pairs, against_rest, anova
from omicsnet.stats.moderated import moderated_t

_HEATMAP_ROWS, _MAX_ROWS_EACH_WAY = 96, 10
_MAX_ROWS_PER_SUBTYPE = 25_000
_MAX_FEATURES_PER_NAME = 3


def find_markers(
    cohort: Cohort,
    grouping: Grouping,
    settings: DescribeSettings,
    references: References,
    like: Markers | Unavailable | None = None,
) -> Markers | Unavailable:
    """Test every feature of every layer but mutations and copy number, which have their own.

    With `like`, the heatmap has the same rows as that one's, so that the two can be compared.
    """
    layers = [layer for layer in cohort.layers.values() if layer.kind not in ("cnv", "mutation")]
    if not layers:
        return Unavailable("Markers need an expression, methylation or protein layer; add one.")
    tested = [layer for layer in layers if grouping.can_compare(layer.patients)]
    if not tested:
        return needs_two_subtypes("Finding markers", "the same layer")

    tables = [_test_layer(layer, grouping, settings, references) for layer in tested]
    table = pd.concat(tables, ignore_index=True)
    top: dict[str, dict[str, list[str]]] = {
        subtype: {layer.name: [] for layer in tested} for subtype in grouping.subtypes
    }
    # A name alone reads as "raised here", so a feature is not listed where it is lowered
    # if it is raised elsewhere.
    found = table[table["marker"]]
    is_up = found["direction"] == "up"
    listed = is_up | ~is_up.groupby([found["layer"], found["feature"]]).transform("any")
    raised_first = found[listed].sort_values("direction", ascending=False, kind="stable")
    for (subtype, name), rows in raised_first.groupby(["subtype", "layer"]):
        top[subtype][name] = rows["feature"].head(TOP_MARKERS).tolist()

    heatmap, each = {}, max(1, _HEATMAP_ROWS // (2 * len(grouping.subtypes) * len(tested)))
    for layer in tested:
        leading = _heatmap_rows(found[found["layer"] == layer.name], min(each, _MAX_ROWS_EACH_WAY))
        if isinstance(like, Markers):
            leading = list(like.heatmap.get(layer.name, leading))
        if leading:
            heatmap[layer.name] = _z_scores(layer, leading, grouping)

    named, absent = _named_genes(cohort, grouping, settings.genes, references)
    notes = [
        f"Too few of these patients have {layer.name} to look for markers in it."
        for layer in layers
        if layer not in tested
    ]
    if absent:
        notes.append(_unfound_note(absent, cohort, references))
    if any(has_probes(layer) and feature_genes(layer, references).empty for layer in tested):
        notes.append(f"To name the genes of methylation probes, {HOW_TO_GET}.")
    tracks = choose_tracks(cohort, grouping, settings.tracks)
    return Markers(table, top, heatmap, named, tracks, tuple(notes))


def _test_layer(
    layer: Layer, grouping: Grouping, settings: DescribeSettings, references: References
) -> pd.DataFrame:
    features, moments = layer.analysed.columns, grouping.moments(layer.analysed)
    tested = comparable(moments)
    tested[:, ~(moments.pooled().squares[0] > 0)] = np.nan
    if layer.kind in EXPRESSION_KINDS:
        tested[:, ~_is_detected(layer, grouping)] = np.nan

    contrast, pairs = against_rest(moments), compare_pairs(moments)
    p = (moderated_t(moments) if layer.kind == "methylation" else contrast).p * tested
    q = benjamini_hochberg(p)
    anova_q = benjamini_hochberg(anova(moments).p * np.fmax.reduce(tested, axis=0))
    is_up = contrast.difference > 0
    differs_from = _count_differences(pairs, is_up, settings.fdr)
    others = np.nansum(tested, axis=0) - 1
    marker = (
        (np.maximum(q, anova_q) <= settings.fdr)
        & (np.abs(contrast.effect) >= settings.marker_effect)
        & (differs_from > others / 2)
    )
    table = grouping.tidy(
        "feature",
        features,
        gene=first_genes(layer, features, references),
        direction=np.array(["down", "up"], dtype=object)[is_up.astype(int)],
        mean=moments.means,
        mean_rest=moments.means - contrast.difference,
        difference=contrast.difference,
        effect=contrast.effect,
        p=p,
        q=q,
        anova_q=anova_q,
        differs_from=differs_from,
        tukey_p=pairs.largest_p(len(grouping.subtypes)),
        marker=marker,
    )
    table.insert(0, "layer", layer.name)
    best_first = np.lexsort((-np.abs(contrast.effect), ~marker))
    rows = best_first[:, :_MAX_ROWS_PER_SUBTYPE] + len(features) * np.arange(len(p))[:, None]
    return table.iloc[rows.ravel()].dropna(subset="p")


def _is_detected(layer: Layer, grouping: Grouping) -> Bools:
    """Whether half of some subtype has a value other than zero, so that no outlier stands alone."""
    values, codes = layer.analysed.to_numpy(), grouping.codes(layer.patients)
    seen = (values != 0) & ~np.isnan(values)
    blocks = (seen[codes == code] for code in range(len(grouping.subtypes)))
    enough = [block.sum(axis=0) >= max(len(block) / 2, MIN_PATIENTS) for block in blocks]
    return np.asarray(np.any(enough, axis=0))


def _count_differences(pairs: Pairs, is_up: Bools, level: float) -> Ints:
    """Count the other subtypes from which each differs, in its own overall direction."""
    counts = np.zeros(is_up.shape, dtype=int)
    differs, first_is_higher = pairs.p <= level, pairs.difference > 0
    for pair, (first, second) in enumerate(zip(pairs.first, pairs.second, strict=True)):
        counts[first] += differs[pair] & (is_up[first] == first_is_higher[pair])
        counts[second] += differs[pair] & (is_up[second] != first_is_higher[pair])
    return counts


def _z_scores(layer: Layer, features: list[str], grouping: Grouping) -> pd.DataFrame:
    values = grouping.within(layer.analysed[features])
    return (values - values.mean()) / values.std()


def _heatmap_rows(markers: pd.DataFrame, count: int) -> list[str]:
    """Each subtype's strongest markers in one layer: its raised ones, then its lowered ones."""
    rows = strongest_markers(markers, count)
    place = np.lexsort((rows["direction"] == "down", rows["subtype"].factorize()[0]))
    return list(rows["feature"].iloc[place].unique())


def _named_genes(
    cohort: Cohort, grouping: Grouping, names: list[str], references: References
) -> tuple[pd.DataFrame, list[str]]:
    """Return the z-scores of the features that measure these genes, and the names unfound."""
    columns, found = {}, set()
    for layer in cohort.layers.values() if names else ():
        for name, features in features_of_genes(names, layer, references, cohort.genome).items():
            scores = _z_scores(layer, features[:_MAX_FEATURES_PER_NAME], grouping)
            for feature, values in scores.items():
                found.add(name)
                shown = feature if feature.upper() == name.upper() else f"{name}: {feature}"
                columns[f"{shown} ({layer.name})"] = values
    named = pd.DataFrame(columns, index=grouping.labels.index).dropna(axis=1, how="all")
    return named, [name for name in names if name not in found]


def _unfound_note(names: list[str], cohort: Cohort, references: References) -> str:
    kinds = {layer.kind for layer in cohort.layers.values()}
    note = f"describe.genes: no feature could be linked to {', '.join(names)}."
    if "rppa" in kinds:
        note += " For an uncommon antibody, give its own name, or give the layer a feature map."
    if "cnv" in kinds and references.gene_positions(cohort.genome) is None:
        note += f" To find a gene's cytoband, {HOW_TO_GET}."
    return note
