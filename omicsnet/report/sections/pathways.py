"""Gene sets by subtype, and networks of markers that rise and fall together."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection

from omicsnet.describe.results import Coexpression, Description, Enrichment, Scores, Unavailable
from omicsnet.report.blocks import Block, Plot, Table, Text, notes
from omicsnet.report.charts.labels import label_points
from omicsnet.report.charts.matrix import matrix, symmetric_limits
from omicsnet.report.charts.points import scatter
from omicsnet.report.layout import leading
from omicsnet.report.palette import Palette
from omicsnet.report.sections.scores import score_tables
from omicsnet.report.sheet import Sheet, add_key
from omicsnet.wording import set_name

_MAX_SETS = 24
_MAX_EDGES = 600
_MODULE_COLOURS = ("#a4553f", "#6f9e99", "#8e6c8a", "#c9a66b", "#6b7d3a", "#8f9bd0")


def _strengths(result: Enrichment | Scores) -> tuple[pd.DataFrame, str]:
    """Each set's signed strength in each subtype, strongest first, and what it is measured in."""
    table = result.table.rename(columns={"measure": "gene_set"})
    if isinstance(result, Scores):
        value, key = table["effect"], "Cohen's d"
    elif "nes" in table:
        value, key = table["nes"], "NES"
    else:
        sign = np.where(table["direction"] == "down", -1, 1)
        value, key = sign * -np.log10(table["q"].astype(float).clip(lower=1e-10)), "±log10 q"
    table = table.assign(name=table["gene_set"].map(set_name), value=value, size=value.abs())
    table = table.dropna(subset="value").sort_values(["significant", "size"], ascending=False)
    return table.drop_duplicates(["name", "subtype"]), key


def _chosen_sets(table: pd.DataFrame, palette: Palette) -> list[str]:
    """Each subtype's strongest sets in turn, then grouped by the subtype where they peak."""
    table = table.assign(turn=table.groupby("subtype", observed=True).cumcount())
    names = table.sort_values(["significant", "turn"], ascending=[False, True])["name"].unique()
    peaks = table[table["name"].isin(names[:_MAX_SETS])].sort_values("value", ascending=False)
    peaks = peaks.drop_duplicates("name").set_index("name")["subtype"]
    return list(palette.arrange(peaks).index)


def _draw_sets(
    table: pd.DataFrame, lead: pd.DataFrame, key: str, palette: Palette, sheet: Sheet
) -> None:
    wide = table.pivot(index="name", columns="subtype", values=["value", "significant"])
    rows = leading(_chosen_sets(lead, palette), wide.index, _MAX_SETS)
    subtypes = palette.among(table["subtype"])
    values = wide["value"].loc[rows, subtypes].astype(float)
    dots = wide["significant"].loc[rows, subtypes].map(lambda s: "•" if s is True else "")
    values.columns = palette.labels(subtypes)
    matrix(sheet, values, limits=symmetric_limits(values), key=key, texts=dots, cell=(0.25, 0.15))


def _sets(
    name: str, title: str, result: Enrichment | Scores, lead: Enrichment | Scores, palette: Palette
) -> Iterator[Block]:
    table, key = _strengths(result)
    if len(table):
        caption = f"{result.source} Red is raised and blue lowered; a dot marks a significant set."
        draw = partial(_draw_sets, table, _strengths(lead)[0], key, palette)
        yield Plot(name, title, caption, draw)
    if isinstance(result, Scores):
        yield from score_tables(name, title, result)
    else:
        best = result.table.sort_values("q", kind="stable").drop(columns=["genes", "collection"])
        yield Table(name, title, result.table, excerpt=best)


def pathway_blocks(
    description: Description, lead: Description, palette: Palette
) -> Iterator[Block]:
    """Yield the three analyses of gene sets, and co-expression."""
    for name, title in (
        ("gsea", "Gene set enrichment"),
        ("over_representation", "Over-representation"),
        ("pathway_scores", "Pathway scores"),
    ):
        result, first = getattr(description, name), getattr(lead, name)
        if isinstance(result, Unavailable):
            yield Text(result.reason, "missing")
        else:
            first = result if isinstance(first, Unavailable) else first
            yield from _sets(name, title, result, first, palette)
    if isinstance(description.coexpression, Unavailable):
        yield Text(description.coexpression.reason, "missing")
    else:
        yield from _coexpression_blocks(description.coexpression, palette)


def _draw_network(network: Coexpression, subtype: str, title: str, sheet: Sheet) -> None:
    nodes, edges, modules = (
        table[table["subtype"] == subtype]
        for table in (network.nodes, network.edges, network.modules)
    )
    places = nodes.set_index("gene")[["x", "y"]]
    edges, modules = edges.nlargest(_MAX_EDGES, "correlation"), modules.head(len(_MODULE_COLOURS))
    ax = sheet.panel(2.1, 1.8, title=title, bare=True)
    ends = np.stack([places.loc[edges[end]].to_numpy() for end in ("first", "second")], axis=1)
    ax.add_collection(LineCollection(list(ends), color="#cbd2d9", linewidth=0.3, zorder=0))
    colours = dict(zip(modules["module"], _MODULE_COLOURS, strict=False))
    scatter(ax, places.to_numpy(), [colours.get(m, "#c4cad1") for m in nodes["module"]], area=11)
    ax.margins(0.15)
    label_points(ax, places.loc[modules["hub"]].to_numpy(), modules["hub"])
    sets = modules["gene_set"].fillna("").map(set_name).replace("", "no gene set")
    add_key(
        ax,
        dict(zip(modules["module"] + ": " + sets, colours.values(), strict=True)),
        marker="o",
        right=0,
    )


def _draw_networks(network: Coexpression, palette: Palette, sheet: Sheet) -> None:
    sheet.columns = 2
    for subtype in palette.among(network.nodes["subtype"]):
        _draw_network(network, subtype, palette.names[subtype], sheet)


def _coexpression_blocks(network: Coexpression, palette: Palette) -> Iterator[Block]:
    if len(network.nodes):
        caption = (
            f"{network.source} Up to {len(_MODULE_COLOURS)} modules show their hub gene and best "
            "gene set; smaller ones are grey."
        )
        draw = partial(_draw_networks, network, palette)
        yield Plot("coexpression", "Co-expression", caption, draw)
    modules = network.modules
    yield Table("modules", "Co-expression modules", modules, excerpt=modules.drop(columns="genes"))
    yield Table("coexpression_genes", "Co-expression: genes", network.nodes, show="file")
    edges = network.edges.rename(columns={"first": "first_gene", "second": "second_gene"})
    yield Table("coexpression_links", "Co-expression: links", edges, show="file")
    yield from notes(network.notes)
