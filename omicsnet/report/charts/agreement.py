"""Predictions against what was observed."""

from collections.abc import Mapping

import pandas as pd
from matplotlib.axes import Axes

from omicsnet.report.charts.matrix import matrix
from omicsnet.report.palette import GREY, Palette
from omicsnet.report.sheet import Sheet


def unit_square(sheet: Sheet, across: str, up: str) -> Axes:
    """A panel for two shares, with the line on which they agree."""
    ax = sheet.panel(1.9, 1.9)
    ax.plot([0, 1], [0, 1], color=GREY, linewidth=0.6, linestyle="--")
    ax.set(xlim=(0, 1), ylim=(0, 1), xlabel=across, ylabel=up)
    return ax


def roc(sheet: Sheet, curves: Mapping[str, pd.DataFrame], palette: Palette) -> Axes:
    """Each subtype against the rest."""
    ax = unit_square(sheet, "False positive rate", "True positive rate")
    for subtype, curve in curves.items():
        rates = curve["false_positive_rate"], curve["true_positive_rate"]
        ax.plot(*rates, color=palette.colours[subtype], clip_on=False)
    return ax


def confusion(
    sheet: Sheet, counts: pd.DataFrame, palette: Palette, *, title: str = "", least: float = 0.9
) -> Axes:
    """Subtypes in rows and calls in columns, shaded by their share of the row."""
    rows, columns = palette.among(counts.index), palette.among(counts.columns)
    counts = counts.loc[rows, columns].set_axis(palette.labels(rows))
    counts.columns = palette.labels(columns)
    side = max(0.25, least / len(rows))
    return matrix(
        sheet,
        counts.div(counts.sum(axis=1), axis=0),
        limits=(0, 1),
        key="",
        texts=counts.map(lambda count: f"{count:.0f}" if count else ""),
        title=title,
        across="Called",
        cell=(side, side),
    )
