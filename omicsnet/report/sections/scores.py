"""Any per-patient measures, compared between the subtypes."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from omicsnet.describe.results import Description, Scores, Unavailable
from omicsnet.report.blocks import Block, Plot, Table, Text
from omicsnet.report.charts.groups import boxes, note_above
from omicsnet.report.palette import Palette
from omicsnet.report.sheet import Sheet
from omicsnet.wording import heading, p_text

_MAX_PANELS = 24


def _draw_boxes(scores: Scores, labels: pd.Series, palette: Palette, sheet: Sheet) -> None:
    sheet.columns = 5 if labels.nunique() <= 5 else 4
    q = scores.table.groupby("measure")["anova_q"].first()
    for measure in scores.values.columns[:_MAX_PANELS]:
        ax = boxes(sheet, scores.values[measure], labels, palette)
        test = "" if pd.isna(q.get(measure)) else f"ANOVA {p_text(q[measure], 'q')}"
        note_above(ax, "ESTIMATE" if measure == "estimate" else heading(measure), test)


def score_plot(name: str, title: str, scores: Scores, labels: pd.Series, palette: Palette) -> Plot:
    """Return a box plot of each measure."""
    return Plot(name, title, scores.source, partial(_draw_boxes, scores, labels, palette))


def score_tables(name: str, title: str, scores: Scores) -> Iterator[Block]:
    """Yield the tests, the pairs and each patient's values."""
    yield Table(name, title, scores.table, "Each subtype against the rest. Effect is Cohen's d.")
    if len(scores.pairs):
        yield Table(f"{name}_pairs", f"{title}: Tukey's tests", scores.pairs, show="file")
    values = scores.values.reset_index(names="sample", allow_duplicates=True)
    yield Table(f"{name}_by_patient", f"{title}: each patient", values, show="file")


def microenvironment_blocks(
    description: Description, _: Description, palette: Palette
) -> Iterator[Block]:
    """Yield the ESTIMATE scores and the cell fractions."""
    for name, title, scores in (
        ("estimate", "Stromal and immune scores", description.estimate),
        ("cell_fractions", "Cell fractions", description.cell_fractions),
    ):
        if isinstance(scores, Unavailable):
            yield Text(scores.reason, "missing")
        else:
            yield score_plot(name, title, scores, description.labels, palette)
            yield from score_tables(name, title, scores)
