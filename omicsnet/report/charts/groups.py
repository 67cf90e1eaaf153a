"""Comparisons between groups: boxes, bars, intervals and flows."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cbook import boxplot_stats
from matplotlib.collections import PolyCollection
from matplotlib.ticker import PercentFormatter

from omicsnet.report.charts.labels import beside, label_columns, label_rows
from omicsnet.report.palette import FAINT, GREY, INK, Palette
from omicsnet.report.sheet import LINE, Sheet, add_key, inches_from, short, size_of
from omicsnet.stats.arrays import Floats

ROW = 0.2
# Further outliers are thinned, keeping the extremes.
_MAX_OUTLIERS = 40


def rectangles(
    ax: Axes, left: Floats, right: Floats, low: Floats, high: Floats, colours: str | Sequence[str]
) -> None:
    """Draw many rectangles as one collection."""
    corners = np.stack([[left, low], [right, low], [right, high], [left, high]]).transpose(2, 0, 1)
    ax.add_collection(PolyCollection(list(corners), facecolors=colours, linewidths=0))


def note_above(ax: Axes, title: str, note: str) -> None:
    """A small title, with a line such as a p-value under it."""
    corner = inches_from(ax, 0, 1)
    ax.text(0, 0.2 if note else 0.07, short(title, 30), transform=corner, weight="bold")
    ax.text(0, 0.07, note, transform=corner, size=7, color=GREY)


def boxes(sheet: Sheet, values: pd.Series, labels: pd.Series, palette: Palette) -> Axes:
    """Tukey's box plot of one measure in each subtype."""
    subtypes = palette.among(labels)
    ax = sheet.panel(max(1.1, 0.24 * len(subtypes)), 1.3)
    values = values.reindex(labels.index)
    stats = pd.DataFrame(boxplot_stats([values[labels == s].dropna().to_numpy() for s in subtypes]))
    x = np.arange(len(subtypes), dtype=float)
    ax.vlines(x, stats["whislo"], stats["whishi"], color=INK, linewidth=0.6, zorder=0)
    colours = [palette.colours[subtype] for subtype in subtypes]
    rectangles(ax, x - 0.34, x + 0.34, stats["q1"], stats["q3"], colours)
    ax.hlines(stats["med"], x - 0.34, x + 0.34, color=INK, linewidth=1.1)
    outliers = [
        np.quantile(f, np.linspace(0, 1, _MAX_OUTLIERS), method="nearest")
        if len(f) > _MAX_OUTLIERS
        else f
        for f in stats["fliers"]
    ]
    places = np.repeat(x, [len(group) for group in outliers])
    ax.plot(places, np.concatenate(outliers), "o", color=GREY, markersize=1.8)
    label_columns(ax, palette.labels(subtypes))
    if not values.any():
        ax.set_ylim(-0.05, 1)
    return ax


def bars(
    sheet: Sheet,
    values: pd.Series,
    *,
    label: str,
    colours: str | Sequence[str] = GREY,
    title: str = "",
) -> Axes:
    """Horizontal bars, each with its value."""
    ax = sheet.panel(2.0, ROW * max(len(values), 2), title=title)
    y, lengths = np.arange(len(values), dtype=float), values.fillna(0).to_numpy(dtype=float)
    rectangles(ax, 0 * y, lengths, y - 0.36, y + 0.36, colours)
    label_rows(ax, list(values.index))
    for row, value in enumerate(values):
        beside(ax, row, f"{value:,}" if values.dtype.kind == "i" else f"{value:.2f}", right=True)
    ax.set(xlim=(lengths.min(initial=0), lengths.max(initial=0) or 1), xlabel=label)
    ax.locator_params(nbins=4)
    return ax


def stacked_shares(
    sheet: Sheet, counts: pd.DataFrame, colours: Sequence[str], *, width: float = 2.0
) -> Axes:
    """One bar for each row of `counts`, divided among its columns."""
    ax = sheet.panel(width, ROW * max(len(counts), 2))
    shares = counts.div(counts.sum(axis=1), axis=0).fillna(0).to_numpy(dtype=float)
    ends = shares.cumsum(axis=1).ravel()
    y = np.repeat(np.arange(len(counts), dtype=float), counts.shape[1])
    rectangles(ax, ends - shares.ravel(), ends, y - 0.38, y + 0.38, list(colours) * len(counts))
    label_rows(ax, list(counts.index), limit=24)
    ax.set(xlim=(0, 1), xticks=[0, 0.5, 1])
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    return ax


def intervals(ax: Axes, rows: pd.DataFrame, colours: Sequence[str]) -> None:
    """A point and a line for each row of estimate, lower and upper, named by its index."""
    estimate, lower, upper = rows.to_numpy(dtype=float).T
    y = np.arange(len(rows))
    ax.hlines(y, 0, 1, transform=ax.get_yaxis_transform(), color=FAINT, linewidth=0.5, zorder=0)
    ax.hlines(y, lower, upper, color=list(colours), linewidth=1.3)
    ax.scatter(estimate, y, s=22, c=list(colours), marker="s", linewidths=0, zorder=3)
    label_rows(ax, list(rows.index))
    ax.spines["left"].set_visible(False)


def pair_cells(
    sheet: Sheet,
    pairs: pd.DataFrame,
    p: pd.Series,
    kinds: pd.Series,
    colours: Mapping[str, str],
    palette: Palette,
) -> None:
    """A triangle with a cell for each `first` and `second` subtype, coloured by its kind."""
    subtypes = palette.among([*pairs["first"], *pairs["second"]])
    places = pairs[["first", "second"]].map(subtypes.index).to_numpy()
    x, y, cells = places.min(axis=1), places.max(axis=1) - 1, len(subtypes) - 1
    ax = sheet.panel(max(0.46 * cells, 0.8), max(0.28 * cells, 0.45), bare=True)
    rectangles(ax, x - 0.48, x + 0.48, y - 0.47, y + 0.47, list(kinds.map(colours)))
    for column, row, value in zip(x, y, p, strict=True):
        text = "" if pd.isna(value) else "<0.001" if value < 0.001 else f"{value:.2g}"
        ax.text(column, row, text, ha="center", va="center_baseline", size=7)
    label_rows(ax, palette.labels(subtypes[1:]), limit=24)
    label_columns(ax, palette.labels(subtypes[:-1]))
    add_key(ax, colours)


def flows(
    sheet: Sheet, counts: pd.DataFrame, colours: Mapping[str, str], *, title: str, note: str
) -> None:
    """Ribbons from the rows of `counts` on the left to its columns on the right."""
    # Columns that follow the rows they draw on keep the ribbons from crossing.
    centres = counts.mul(np.arange(len(counts)), axis=0).sum() / counts.sum()
    counts = counts[centres.sort_values(kind="stable").index]
    sizes = counts.to_numpy(dtype=float) * 1.8 / counts.to_numpy().sum()
    slots = [np.maximum(sizes.sum(axis=axis) + 0.06, LINE) for axis in (1, 0)]
    height = max(side.sum() for side in slots)
    ax = sheet.panel(1.7, height, bare=True)
    starts = []
    for side, names in enumerate((counts.index, counts.columns)):
        thickness = sizes.sum(axis=1 - side)
        middles = (slots[side].cumsum() - slots[side] / 2) * height / slots[side].sum()
        starts.append(middles - thickness / 2)
        x = np.full(len(names), 0.94 * side)
        fill = INK if side else [colours[name] for name in names]
        rectangles(ax, x, x + 0.06, starts[-1], starts[-1] + thickness, fill)
        for y, name, total in zip(middles, names, counts.sum(axis=1 - side), strict=True):
            beside(ax, y, f"{short(name, 24)} ({total:,.0f})", right=bool(side))
    along = np.linspace(0, 1, 16)
    x, bend = 0.06 + 0.88 * along, along**2 * (3 - 2 * along)
    ribbons, fills = [], []
    for row, column in np.argwhere(sizes > 0):
        left = starts[0][row] + sizes[row, :column].sum()
        right = starts[1][column] + sizes[:row, column].sum()
        edge = left + (right - left) * bend
        ribbons.append(np.c_[np.r_[x, x[::-1]], np.r_[edge, edge[::-1] + sizes[row, column]]])
        fills.append(colours[counts.index[row]])
    ax.add_collection(PolyCollection(ribbons, facecolors=fills, alpha=0.5, linewidths=0))
    ax.set(xlim=(0, 1), ylim=(size_of(ax)[1], 0))
    note_above(ax, title, note)
