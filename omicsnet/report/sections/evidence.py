"""The evidence behind the verdict: structure, replication, confounding and contribution."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from omicsnet.cluster.results import Structure
from omicsnet.evaluate.results import Replication, Verdict
from omicsnet.report.blocks import Block, Plot, Table
from omicsnet.report.charts.groups import bars, pair_cells
from omicsnet.report.charts.matrix import matrix
from omicsnet.report.palette import DOUBTED, FAINT, GREY, HIGH, PARTLY, SUPPORTED, Palette
from omicsnet.report.sheet import Sheet, short
from omicsnet.wording import heading, p_text

_KINDS = {
    "Distinct": SUPPORTED,
    "Suspect": DOUBTED,
    "Continuum": PARTLY,
    "None": FAINT,
    "Untested": FAINT,
}
_MAX_BARS = 15


def _draw_pairs(pairs: pd.DataFrame, palette: Palette, sheet: Sheet) -> None:
    kinds = pairs["kind"].str.capitalize()
    colours = {kind: colour for kind, colour in _KINDS.items() if (kinds == kind).any()}
    pair_cells(sheet, pairs, pairs["p"], kinds, colours, palette)


def _structure(structure: Structure, palette: Palette) -> Iterator[Block]:
    if len(structure.pairs):
        caption = (
            "Each cell tests whether few patients lie between two subtypes: a small p-value means "
            f"a gap, and a large one that they may blend. The largest is {p_text(structure.gap_p)}."
        )
        draw = partial(_draw_pairs, structure.pairs, palette)
        yield Plot("structure", "Structure by pair", caption, draw)
        yield Table("structure", "Structure by pair", structure.pairs)


def _draw_replication(by_subtype: pd.DataFrame, palette: Palette, sheet: Sheet) -> None:
    subtypes = palette.among(by_subtype.index)
    for column, overlap in by_subtype.loc[subtypes].dropna(axis=1, how="all").items():
        colours = [palette.colours[subtype] for subtype in subtypes]
        values = overlap.set_axis(palette.labels(subtypes))
        ax = bars(sheet, values, label="Jaccard overlap", colours=colours, title=f"Across {column}")
        ax.set_xlim(0, 1)


def _replication(replication: Replication, palette: Palette) -> Iterator[Block]:
    if replication.by_subtype.notna().any(axis=None):
        caption = (
            "Each subtype's mean Jaccard overlap with its closest match when the analysis is "
            "repeated, with other random seeds or resampled patients. 1 means the same patients."
        )
        draw = partial(_draw_replication, replication.by_subtype, palette)
        yield Plot("replication", "Replication", caption, draw)
    rows = replication.by_subtype.reset_index(names="subtype")
    yield Table("replication", "Replication by subtype", rows)
    rows = replication.by_patient.reset_index(names="sample")
    caption = "The share of repeated analyses in which a patient kept their subtype, lowest first."
    excerpt = rows.sort_values("resamples", kind="stable")
    yield Table("replication_by_patient", "Replication by patient", rows, caption, excerpt=excerpt)


def _draw_recurrence(table: pd.DataFrame, palette: Palette, sheet: Sheet) -> None:
    rows, subtypes = table.set_index(["study", "subtype"]), palette.among(table["subtype"])
    recurs = rows["recurs"].unstack(sort=False)[subtypes].set_axis(palette.labels(subtypes), axis=1)
    shade = (
        recurs.map({"yes": 0.6, "no": -0.6}.get)
        .astype(float)
        .rename(index=partial(short, limit=28))
    )
    matrix(sheet, -shade, limits=(-1, 1), key="", texts=recurs, cell=(0.6, 0.2))


def _draw_confounding(table: pd.DataFrame, sheet: Sheet) -> None:
    rows = table.sort_values("effect", ascending=False, kind="stable").head(_MAX_BARS)
    colours = [HIGH if confounded else GREY for confounded in rows["confounded"]]
    effects = rows.set_index("variable")["effect"]
    bars(sheet, effects, label="Strength of association", colours=colours).set_xlim(0, 1)


def _draw_contribution(contribution: pd.DataFrame, sheet: Sheet) -> None:
    rows = contribution.rename(index=heading)
    bars(sheet, rows["share"], label="Share of the separation").set_xlim(0, 1)
    bars(sheet, rows["accuracy"], label="Balanced accuracy from this layer alone").set_xlim(0, 1)


def evidence_blocks(verdict: Verdict, palette: Palette) -> Iterator[Block]:
    """Yield the figures and tables of each part that was measured."""
    if verdict.structure:
        yield from _structure(verdict.structure, palette)
    if verdict.replication:
        yield from _replication(verdict.replication, palette)
    if verdict.recurrence:
        title, rows = "Recurrence in each study", verdict.recurrence.table
        caption = "The subtypes were found again without each study, and then tested in it."
        yield Plot("recurrence", title, caption, partial(_draw_recurrence, rows, palette))
        yield Table("recurrence", title, rows)
    if verdict.confounding and len(table := verdict.confounding.table):
        caption = (
            "How strongly each technical variable is associated with the subtypes, from 0 to 1. "
            "Red marks a possible confounder."
        )
        yield Plot("confounding", "Confounding", caption, partial(_draw_confounding, table))
        yield Table("confounding", "Confounding", table)
    if verdict.contribution is not None and len(table := verdict.contribution) > 1:
        caption = (
            "Each layer's share of the separation between the subtypes, and how well that layer "
            "alone tells them apart in these patients."
        )
        yield Plot("contribution", "Contribution", caption, partial(_draw_contribution, table))
        yield Table("contribution", "Contribution", table.reset_index(names="layer"))
