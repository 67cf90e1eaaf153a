"""Which features and which layers make each axis of the embedding."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

import pandas as pd

from omicsnet.describe.results import Markers, with_gene
from omicsnet.model.loadings import Loadings
from omicsnet.report.blocks import Block, Plot, Table, Text
from omicsnet.report.charts.matrix import matrix
from omicsnet.report.contents import Contents
from omicsnet.report.sheet import Sheet, short
from omicsnet.wording import heading, words

_AXES, _DRAWN_AXES, _DRAWN_FEATURES, _LISTED_FEATURES = 10, 6, 3, 5


def _draw_layers(found: Loadings, axes: pd.Index, sheet: Sheet) -> None:
    sheet.columns = 1
    tables = {
        "Variance of the layer explained (%)": found.variance_explained,
        "The layer's share in making the axis (%)": found.layer_shares,
    }
    for title, table in tables.items():
        values = 100 * table[axes].rename(index=heading)
        texts = values.map(lambda value: f"{value:.1f}" if value < 9.95 else f"{value:.0f}")
        limits = 0, values.max(axis=None)
        matrix(sheet, values, limits=limits, key="", texts=texts, title=title)


def _draw_features(layers: Mapping[str, pd.DataFrame], sheet: Sheet) -> None:
    for name, table in layers.items():
        sizes = table.abs()
        leaders = [f for axis in table for f in sizes[axis].nlargest(_DRAWN_FEATURES).index]
        values = table.loc[list(dict.fromkeys(leaders))].rename(index=partial(short, limit=24))
        reach = float(f"{sizes.max(axis=None):.2g}")
        options = {"key": "Loading", "title": heading(name), "cell": (0.2, 0.14)}
        matrix(sheet, values, limits=(-reach, reach), **options)  # type: ignore[arg-type]


def _leaders(found: Loadings, axes: pd.Index) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "axis": axis,
            "layer": words(name),
            "share_of_axis": found.layer_shares.at[name, axis],
            "variance_explained": found.variance_explained.at[name, axis],
            "raising_it": ", ".join(own[own > 0].nlargest(_LISTED_FEATURES).index),
            "lowering_it": ", ".join(own[own < 0].nsmallest(_LISTED_FEATURES).index),
        }
        for axis in axes
        for name, table in found.features.items()
        if (own := table[axis]).any()
    )


def _with_genes(found: Loadings, contents: Contents) -> Loadings:
    """The table of markers already holds each probe's gene."""
    markers = contents.description.markers if contents.description else None
    if not isinstance(markers, Markers):
        return found
    rows = markers.table[["feature", "gene"]].drop_duplicates("feature")
    names = {feature: with_gene(feature, gene) for feature, gene in rows.to_numpy()}
    return replace(
        found, features={n: own.rename(index=names) for n, own in found.features.items()}
    )


def loading_blocks(contents: Contents) -> Iterator[Block]:
    if contents.discovery is None or contents.discovery.embedding.failure:
        return
    if (found := contents.loadings(_AXES)) is None:
        return
    explained = found.variance_explained
    axes = found.layer_shares.columns
    drawn = axes[axes.isin(found.leading[:_DRAWN_AXES])]
    network = bool(contents.discovery.embedding.histories)
    yield Text(
        "The axes are the columns of `embedding.tsv`. A feature's loading is how far an axis moves "
        "when that feature alone rises by one standard deviation, in standard deviations of the "
        "axis."
        + " For the network it is an attribution: the gradient, averaged over a sample of patients."
        * network
        + " Correlated features share their weight, so a wide layer has smaller loadings: compare "
        "them within a layer. The sign of an axis is arbitrary."
    )
    caption = (
        f"For the {len(axes)} of {explained.shape[1]} axes that explain most. Above: the share of "
        "each layer's variance that an axis accounts for on its own; correlated axes overlap. "
        "Below: how much of each axis comes from each layer."
    )
    title = "Layers and axes"
    yield Plot("variance_explained", title, caption, partial(_draw_layers, found, axes))
    named = _with_genes(found, contents)
    layers = {n: own[drawn] for n, own in named.features.items() if own[drawn].any(axis=None)}
    if layers:
        caption = f"In each layer, the {_DRAWN_FEATURES} features that weigh most on each axis."
        yield Plot("loadings", "Features and axes", caption, partial(_draw_features, layers))
    yield Table("leading_loadings", "The leading features of each axis", _leaders(named, axes))
    every = pd.concat(found.features, names=["layer"]).astype("float32").reset_index()
    yield Table("loadings", f"Loadings on these {len(axes)} axes", every, show="file")
    yield Table("variance_explained", "Variance explained", explained.reset_index(), show="file")
