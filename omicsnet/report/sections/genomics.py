"""Mutations and copy number."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from omicsnet.describe.results import CopyNumber, Description, Mutations, Unavailable
from omicsnet.report.blocks import Block, Plot, Table, Text, notes
from omicsnet.report.charts.genome import genome_frequencies
from omicsnet.report.charts.matrix import matrix
from omicsnet.report.charts.tracks import Track, category_pixels, draw_tracks, drawn_patients
from omicsnet.report.layout import leading
from omicsnet.report.palette import FAINT, INK, Palette
from omicsnet.report.sections.scores import score_plot, score_tables
from omicsnet.report.sheet import Sheet

_STATES = {"Mutated": INK, "Not mutated": FAINT}
_MAX_ROWS = 20


def _named(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(
        name=table["gene"] if "gene" in table else table["region"] + " " + table["change"]
    )


def _draw_frequencies(
    table: pd.DataFrame, lead: pd.DataFrame, palette: Palette, sheet: Sheet
) -> None:
    table = _named(table).drop_duplicates(["name", "subtype"])
    wide = table.pivot(index="name", columns="subtype", values=["frequency", "significant"])
    ranked = _named(lead).sort_values("p", kind="stable")["name"].unique()
    rows, subtypes = leading(ranked, wide.index, _MAX_ROWS), palette.among(table["subtype"])
    percent = 100 * wide["frequency"].loc[rows, subtypes].astype(float)
    stars = wide["significant"].loc[rows, subtypes].map(lambda s: "*" if s is True else "")
    texts = percent.map("{:.0f}".format, na_action="ignore").astype(object) + stars
    percent.columns = palette.labels(subtypes)
    matrix(sheet, percent, limits=(0, 100), key="Patients (%)", texts=texts, cell=(0.36, 0.17))


def _draw_oncoprint(
    mutations: Mutations, labels: pd.Series, palette: Palette, sheet: Sheet
) -> None:
    sequenced = mutations.oncoprint.dropna(how="all")
    patients = drawn_patients(labels[sequenced.index], palette)
    states = sequenced.loc[patients.index].map({1: "Mutated", 0: "Not mutated"}.get)
    tracks = [
        Track(
            category_pixels(states[gene], _STATES),
            [gene],
            row_height=0.1,
            key={} if i else _STATES,
            notes=[f"{sequenced[gene].mean():.0%}"],
        )
        for i, gene in enumerate(states)
    ]
    draw_tracks(sheet, patients, palette, tracks)


def mutation_blocks(
    description: Description, lead: Description, palette: Palette
) -> Iterator[Block]:
    """Yield the oncoprint, the frequencies and the burden."""
    mutations, labels = description.mutations, description.labels
    if isinstance(mutations, Unavailable):
        yield Text(mutations.reason, "missing")
        return
    yield Text(mutations.source)
    table = mutations.table
    first = lead.mutations if isinstance(lead.mutations, Mutations) else mutations
    if mutations.oncoprint.size:
        caption = "Each column is a sequenced patient; percentages are of them all."
        draw = partial(_draw_oncoprint, mutations, labels, palette)
        yield Plot("oncoprint", "Oncoprint", caption, draw)
    if len(table):
        caption = "A star marks a subtype that differs from the rest by Fisher's test, after FDR."
        draw = partial(_draw_frequencies, table, first.table, palette)
        yield Plot("mutation_frequencies", "Mutation frequencies", caption, draw)
    yield score_plot("mutation_burden", "Mutation burden", mutations.burden, labels, palette)
    yield Table("mutations", "Mutations", table, "Each subtype against the rest, by Fisher's test.")
    yield Table("mutation_pairs", "Mutations: each pair of subtypes", mutations.pairs, show="file")
    rows = mutations.oncoprint.reset_index(names="sample", allow_duplicates=True)
    yield Table("oncoprint", "The oncoprint's calls", rows, show="file")
    yield from score_tables("mutation_burden", "Mutation burden", mutations.burden)
    yield from notes(mutations.notes)


def _draw_genome(copy_number: CopyNumber, lead: CopyNumber, palette: Palette, sheet: Sheet) -> None:
    if len(copy_number.chromosomes):
        genome_frequencies(sheet, copy_number.table, copy_number.chromosomes, palette)
    else:
        _draw_frequencies(copy_number.table, lead.table, palette, sheet)


def copy_number_blocks(
    description: Description, lead: Description, palette: Palette
) -> Iterator[Block]:
    """Yield the gains and losses, and the fraction altered."""
    copy_number, labels = description.copy_number, description.labels
    if isinstance(copy_number, Unavailable):
        yield Text(copy_number.reason, "missing")
        return
    yield Text(copy_number.source)
    first = lead.copy_number if isinstance(lead.copy_number, CopyNumber) else copy_number
    table, title = copy_number.table, "Fraction of the genome altered"
    if len(table):
        caption = "The share of each subtype's patients with a gain or a loss. " + (
            "A dark region is changed more often than in the rest."
            if len(copy_number.chromosomes)
            else "A star marks a subtype that differs from the rest."
        )
        yield Plot(
            "copy_number",
            "Gains and losses",
            caption,
            partial(_draw_genome, copy_number, first, palette),
        )
    yield score_plot("genome_altered", title, copy_number.burden, labels, palette)
    strongest = table.sort_values("p", kind="stable").drop(columns=["chrom", "start", "end"])
    caption = "Each subtype against the rest, by Fisher's test."
    yield Table("copy_number", "Gains and losses", table, caption, excerpt=strongest)
    yield from score_tables("genome_altered", title, copy_number.burden)
    yield from notes(copy_number.notes)
