"""The features that mark each subtype."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from omicsnet.describe.results import (
    Description,
    Markers,
    Unavailable,
    strongest_markers,
    with_gene,
)
from omicsnet.report.blocks import Block, Plot, Table, Text, notes
from omicsnet.report.charts.matrix import DIVERGING
from omicsnet.report.charts.tracks import clinical_track, draw_tracks, drawn_patients, number_track
from omicsnet.report.palette import Palette
from omicsnet.report.sheet import Sheet
from omicsnet.wording import heading

_ROWS_ON_PAGE = 400
_MAX_EACH_WAY = 15
_COLUMNS_ON_PAGE = "subtype layer feature gene direction difference effect q marker"


def _draw_heatmap(
    clinical: pd.DataFrame,
    blocks: dict[str, pd.DataFrame],
    labels: pd.Series,
    palette: Palette,
    sheet: Sheet,
) -> None:
    patients = drawn_patients(labels, palette)
    tracks = [clinical_track(values, patients.index) for _, values in clinical.items()]
    for i, (title, values) in enumerate(blocks.items()):
        # Steps of an eighth look continuous, and halve the file.
        z = (values.reindex(patients.index) * 8).round() / 8
        tracks.append(number_track(z, DIVERGING, (-2, 2), title=title, key="" if i else "z-score"))
    draw_tracks(sheet, patients, palette, tracks)


def _tracks(own: Markers, both: list[Markers]) -> pd.DataFrame:
    """The columns of `own`, for the patients of `both`."""
    return pd.DataFrame(
        {
            name: pd.concat(part.tracks[name] for part in both if name in part.tracks)
            for name in own.tracks
        }
    )


def _with_genes(layer: str, values: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    rows = table[table["feature"].isin(values.columns) & (table["layer"] == layer)]
    return values.rename(
        columns={r.feature: with_gene(r.feature, r.gene) for r in rows.itertuples()}
    )


def _table(table: pd.DataFrame, palette: Palette) -> Table:
    """The strongest each way are shown, and the filter reaches the next strongest first."""
    groups = table["subtype"].nunique() * table["layer"].nunique() * 2
    each = min(_MAX_EACH_WAY, max(1, _ROWS_ON_PAGE // max(groups, 1)))
    leading = palette.by_subtype(strongest_markers(table, each))
    ranked = table.index[np.lexsort((-table["effect"].abs(), ~table["marker"]))]
    excerpt = table.loc[leading.index.append(ranked.difference(leading.index, sort=False))]
    excerpt = excerpt[_COLUMNS_ON_PAGE.split()]
    excerpt = excerpt.assign(gene=excerpt["gene"].mask(excerpt["gene"] == excerpt["feature"], ""))
    if excerpt["gene"].eq("").all():
        excerpt = excerpt.drop(columns="gene")
    caption = "Each subtype against the rest; effect is Cohen's d. " + (
        f"Up to {each} raised and {each} lowered markers of each subtype and layer come first."
        if len(leading)
        else "No feature is a marker."
    )
    return Table("markers", "Markers", table, caption, "open", excerpt, len(leading) or each)


def marker_blocks(description: Description, lead: Description, palette: Palette) -> Iterator[Block]:
    """Yield the heatmap and the table of markers."""
    markers = description.markers
    if isinstance(markers, Unavailable):
        yield Text(markers.reason, "missing")
        return
    yield Text(
        "Markers are ranked by the size of their effect, whether raised or lowered. The same "
        "features may have made the subtypes, so their p-values describe the subtypes and do not "
        "confirm them."
    )
    named = {
        heading(layer): _with_genes(layer, values, markers.table)
        for layer, values in markers.heatmap.items()
    }
    named["Genes of your choice"] = markers.named
    if blocks := {title: values for title, values in named.items() if values.size}:
        caption = (
            "Each subtype's strongest raised markers, then its strongest lowered ones. Each column "
            "is a patient; grey is not measured."
        )
        found = [part.markers for part in lead.both if isinstance(part.markers, Markers)]
        draw = partial(_draw_heatmap, _tracks(markers, found), blocks, description.labels, palette)
        yield Plot("markers", "Leading markers in every layer", caption, draw)
    yield _table(markers.table, palette)
    if blocks:
        z = pd.concat([v.add_prefix(f"{title}: ", axis=1) for title, v in blocks.items()], axis=1)
        yield Table(
            "marker_heatmap", "The heatmap's z-scores", z.reset_index(names="sample"), show="file"
        )
    yield from notes(markers.notes)
