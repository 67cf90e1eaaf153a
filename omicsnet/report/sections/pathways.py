"""Pathways and co-expression."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection

from omicsnet.describe.results import Coexpression, Description, Unavailable
from omicsnet.report.blocks import Block, Plot, Table, Text
from omicsnet.report.charts.labels import label_points
from omicsnet.report.charts.matrix import matrix, symmetric_limits
from omicsnet.report.charts.points import scatter
from omicsnet.report.palette import Palette
from omicsnet.report.sections.scores import score_tables
from omicsnet.report.sheet import Sheet, add_key

_MAX_SETS = 24
_MAX_MODULES = 6
_MAX_EDGES = 600
_MAX_NAMED_GENES = 25


def set_name(gene_set: str) -> str:
    return gene_set.removeprefix("HALLMARK_").replace("_", " ")


def _draw_sets(
    table: pd.DataFrame,
    names: pd.Series,
    value: pd.Series,
    key: str,
    palette: Palette,
    sheet: Sheet,
) -> None:
    """Each subtype's strongest sets in turn, then grouped by the subtype where they peak."""
    table = table.assign(name=names, value=value, size=value.abs())
    table = table.sort_values(["significant", "size"], ascending=False, kind="stable")
    table = table.drop_duplicates(["name", "subtype"])
    turn = table.groupby("subtype", observed=True).cumcount()
    rows = table.assign(turn=turn).sort_values(["significant", "turn"], ascending=[False, True])
    subtypes = palette.among(table["subtype"])
    wide = table.pivot(index="name", columns="subtype", values=["value", "significant"])
    values = wide["value"].loc[rows["name"].unique()[:_MAX_SETS], subtypes].astype(float)
    filled = values.fillna(0).to_numpy()
    values = values.iloc[np.lexsort((-filled.max(axis=1), filled.argmax(axis=1)))]
    dots = wide["significant"].loc[values.index, subtypes].map(lambda s: "•" if s is True else "")
    values.columns = palette.labels(subtypes)
    limits = symmetric_limits(values)
    matrix(sheet, values, limits=limits, key=key, texts=dots, cell=(0.27, 0.15))


def _draw_networks(network: Coexpression, palette: Palette, sheet: Sheet) -> None:
    sheet.columns = 2
    for subtype in palette.among(network.nodes["subtype"]):
        nodes, edges, modules = (
            table[table["subtype"] == subtype]
            for table in (network.nodes, network.edges, network.modules)
        )
        nodes = nodes.set_index("gene").sort_values("degree", ascending=False, kind="stable")
        edges = edges.nlargest(_MAX_EDGES, "correlation")
        modules = modules.head(_MAX_MODULES)
        ax = sheet.panel(2.5, 2.3, title=palette.names[subtype], bare=True)
        ends = [nodes.loc[edges[end], ["x", "y"]].to_numpy() for end in ("first", "second")]
        ax.add_collection(
            LineCollection(list(np.stack(ends, 1)), color="#d9dde2", lw=0.3, zorder=0)
        )
        colours = dict(zip(modules["module"], _MODULE_COLOURS, strict=False))
        points = nodes[["x", "y"]].to_numpy()
        scatter(ax, points, [colours.get(module, "#c4cad1") for module in nodes["module"]], area=14)
        ax.margins(0.12)
        label_points(ax, points[:_MAX_NAMED_GENES], nodes.index[:_MAX_NAMED_GENES])
        key = {
            f"{row.module}: {set_name(row.gene_set) if _named(row.gene_set) else row.hub}": colours[
                row.module
            ]
            for row in modules.itertuples()
        }
        add_key(ax, key, marker="o", right=0.0)


def _named(gene_set: object) -> bool:
    return isinstance(gene_set, str) and bool(gene_set)


_MODULE_COLOURS = ("#a4553f", "#6f9e99", "#8e6c8a", "#c9a66b", "#6b7d3a", "#8f9bd0")


def _coexpression(network: Coexpression, palette: Palette) -> Iterator[Block]:
    if len(network.nodes):
        caption = f"{network.source} A module is named after its best gene set, or else its hub."
        yield Plot(
            "coexpression", "Co-expression", caption, partial(_draw_networks, network, palette)
        )
    modules = network.modules
    yield Table("modules", "Co-expression modules", modules, excerpt=modules.drop(columns="genes"))
    yield Table("coexpression_genes", "Co-expression: genes", network.nodes, show="file")
    edges = network.edges.rename(columns={"first": "first_gene", "second": "second_gene"})
    yield Table("coexpression_links", "Co-expression: links", edges, show="file")
    yield from map(Text, network.notes)


def _set_plot(
    name: str,
    title: str,
    source: str,
    table: pd.DataFrame,
    value: pd.Series,
    key: str,
    palette: Palette,
) -> Iterator[Block]:
    if value.notna().any():
        names = table["gene_set" if "gene_set" in table else "measure"].map(set_name)
        draw = partial(_draw_sets, table, names, value, key, palette)
        yield Plot(name, title, f"{source} A dot marks significance after FDR.", draw)


def pathway_blocks(description: Description, palette: Palette) -> Iterator[Block]:
    for name, title, result in (
        ("gsea", "Gene set enrichment", description.gsea),
        ("over_representation", "Over-representation", description.over_representation),
    ):
        if isinstance(result, Unavailable):
            yield Text(result.reason, "missing")
            continue
        table = result.table
        if "nes" in table:
            value, key = table["nes"], "NES"
        else:
            sign = np.where(table["direction"] == "down", -1, 1)
            value, key = sign * -np.log10(table["q"].clip(lower=1e-10)), "Signed -log10 q"
        yield from _set_plot(name, title, result.source, table, value, key, palette)
        excerpt = table.sort_values("q", kind="stable").drop(columns=["genes", "collection"])
        yield Table(name, title, table, excerpt=excerpt.head(200))
        yield from map(Text, result.notes)
    scores, name, title = description.pathway_scores, "pathway_scores", "Pathway scores"
    if isinstance(scores, Unavailable):
        yield Text(scores.reason, "missing")
    else:
        table = scores.table
        yield from _set_plot(
            name, title, scores.source, table, table["effect"], "Cohen's d", palette
        )
        yield from score_tables(name, title, scores)
    if isinstance(description.coexpression, Unavailable):
        yield Text(description.coexpression.reason, "missing")
    else:
        yield from _coexpression(description.coexpression, palette)
