"""The choice of K."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.colors import to_hex

from omicsnet.cluster.results import Clustering
from omicsnet.evaluate.sentences import drawn_tree
from omicsnet.report.blocks import Block, Items, Outline, Plot, Table, Text
from omicsnet.report.charts.labels import label_columns
from omicsnet.report.charts.matrix import SEQUENTIAL, shade
from omicsnet.report.charts.tracks import Track, draw_tracks, drawn_patients
from omicsnet.report.contents import Contents
from omicsnet.report.layout import similar_together
from omicsnet.report.palette import FAINT, HIGH, INK, Palette
from omicsnet.report.sheet import Sheet, add_key
from omicsnet.settings.train import TrainSettings
from omicsnet.wording import listed

_CURVES = {
    "silhouette": "Silhouette",
    "calinski_harabasz": "Calinski-Harabasz",
    "inertia": "Within-cluster sum of squares",
}
_RULES = {
    "evidence": "as the largest K whose groups are reproducible in subsamples and separated by "
    "gaps or, if there is none, as the most reproducible K",
    "pac": "by the lowest proportion of ambiguous clustering (PAC)",
    "silhouette": "by the silhouette and the Calinski-Harabasz index",
}
_SIDE = 2.3


def _draw_by_k(clustering: Clustering, curves: dict[str, str], sheet: Sheet) -> None:
    for column, label in curves.items():
        values = clustering.scores[column].astype(float)
        ax = sheet.panel(2.1, 1.7)
        ax.plot(values.to_numpy(), "o-", color=INK)
        chosen = np.flatnonzero(values.index == clustering.k)
        ax.plot(chosen, values.to_numpy()[chosen], "o", color=HIGH, markersize=7.5)
        label_columns(ax, list(values.index), title="Number of subtypes, K")
        ax.set_ylabel(label)
    if len(chosen):
        add_key(ax, {"Chosen": HIGH}, marker="o")


def _draw_cdf(cdf: pd.DataFrame, k: int, bounds: tuple[float, float], sheet: Sheet) -> None:
    ax = sheet.panel(2.3, 1.7)
    ax.axvspan(*bounds, color=FAINT, alpha=0.4, linewidth=0)
    key = {}
    for tried, place in zip(cdf.columns, np.linspace(0, 0.92, cdf.shape[1]), strict=True):
        chosen = tried == k
        key[f"K = {tried}"] = colour = HIGH if chosen else to_hex(colormaps["viridis"](place))
        ax.plot(cdf[tried], color=colour, linewidth=2 if chosen else 0.9, zorder=2 + chosen)
    ax.set(xlim=(0, 1), ylim=(0, 1), xlabel="Consensus", ylabel="Cumulative share of pairs")
    add_key(ax, key)


def _draw_consensus(
    consensus: pd.DataFrame, clustering: Clustering, palette: Palette, sheet: Sheet
) -> None:
    patients = drawn_patients(clustering.labels[consensus.index], palette)
    patients = patients[similar_together(consensus, patients)]
    values = consensus.loc[patients.index, patients.index].to_numpy()
    # Few shades look the same, and compress far better.
    pixels = shade(np.round(values * 20) / 20, SEQUENTIAL, (0, 1))
    scale = SEQUENTIAL, (0, 1)
    track = Track(pixels, row_height=_SIDE / len(patients), key_title="Consensus", scale=scale)
    draw_tracks(sheet, patients, palette, [track], width=_SIDE)


def _choice(clustering: Clustering, settings: TrainSettings) -> str:
    if clustering.reason:
        return clustering.reason
    if settings.k == "auto":
        text = f"K = {clustering.k} was chosen {_RULES[settings.cluster.choose_by]}."
    else:
        text = f"K = {clustering.k} was fixed in the settings."
        if len(clustering.scores) == 1:
            text += " To see the other K beside it, set cluster.always_try_all=true."
    if clustering.also_supported:
        text += f" The data also support K = {listed(clustering.also_supported)}."
    return text


def clustering_blocks(contents: Contents, palette: Palette) -> Iterator[Block]:
    """Yield the scores by K, and the consensus."""
    clustering = contents.discovery.clustering if contents.discovery else None
    if clustering is None:
        return
    yield Text(_choice(clustering, contents.settings))
    if clustering.skipped:
        yield Items(tuple(clustering.skipped.values()))
    if (tree := contents.tree) and len(tree.splits) > 1:
        yield Text(
            "These coarser and finer groupings are reproducible too. The file levels.tsv gives "
            "each patient's group at every level."
        )
        yield Outline(tuple(map(palette.in_text, drawn_tree(tree))))
    scores, cdf, consensus = clustering.scores, clustering.consensus_cdf, clustering.consensus
    if scores.empty:
        return
    if "pac" in scores and len(scores) > 1:
        caption = (
            "The proportion of ambiguous clustering: the share of pairs of patients who cluster "
            "together in only some subsamples. Lower is more stable, but data with a gradient and "
            "no clusters can score well too."
        )
        yield Plot("pac", "PAC by K", caption, partial(_draw_by_k, clustering, {"pac": "PAC"}))
    if cdf is not None:
        caption = "PAC is a curve's rise across the shaded band. Flat means stable clusters."
        draw = partial(_draw_cdf, cdf, clustering.k, contents.settings.cluster.pac_bounds)
        yield Plot("consensus_cdf", "Consensus distributions", caption, draw)
    if consensus is not None:
        caption = "The share of subsamples in which each pair of patients clustered together."
        draw = partial(_draw_consensus, consensus, clustering, palette)
        yield Plot("consensus_heatmap", f"Consensus at K = {clustering.k}", caption, draw)
    if len(scores) > 1:
        caption = "Higher is better in the first two; in the third, look for an elbow."
        draw = partial(_draw_by_k, clustering, _CURVES)
        yield Plot("cluster_scores", "Separation by K", caption, draw)
    yield Table("choice_of_k", "Scores by K", scores.reset_index(names="k"), show="open")
    by_k = clustering.labels_by_k.add_prefix("k").reset_index(names="sample")
    yield Table("labels_by_k", "Each patient's cluster at each K", by_k, show="file")
    if cdf is not None:
        rows = cdf.add_prefix("k").reset_index(names="consensus")
        yield Table("consensus_cdf", "Consensus distributions", rows, show="file")
    if consensus is not None:
        rows = consensus.reset_index(names="sample", allow_duplicates=True)
        yield Table("consensus", "Consensus matrix", rows, show="file")
