"""Gains and losses along the genome."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from omicsnet.describe.results import enriched
from omicsnet.report.charts.groups import rectangles
from omicsnet.report.charts.labels import beside
from omicsnet.report.palette import GREY, HIGH, LOW, Palette
from omicsnet.report.sheet import Sheet, add_key, short, text_width
from omicsnet.stats.arrays import Floats

_WIDTH = 6.6
# Each subtype's baseline lies this far below the last, in units of frequency.
_STEP = 2.5
_COLOURS = {"gain": ("#f0b3aa", HIGH), "loss": ("#a9cbe6", LOW)}


def _skyline(ax: Axes, regions: pd.DataFrame, base: float, heights: Floats, colour: str) -> None:
    """Draw bars as one outline, which drops to the baseline only between separate regions."""
    start, end = regions["start"].to_numpy(), regions["end"].to_numpy()
    x = np.column_stack([start, start, end, end])
    y = base + np.outer(heights, [0, 1, 1, 0])
    kept = np.ones(x.shape, dtype=bool)
    kept[1:, 0] = kept[:-1, 3] = np.abs(start[1:] - end[:-1]) > 1
    outline = np.column_stack([x[kept], y[kept]])
    ax.add_collection(PolyCollection([outline], facecolors=colour, linewidths=0), autolim=False)


def genome_frequencies(
    sheet: Sheet, table: pd.DataFrame, chromosomes: pd.DataFrame, palette: Palette
) -> None:
    """A track for each subtype, with gains above the line and losses below."""
    subtypes = palette.among(table["subtype"])
    lengths = chromosomes.set_index("chrom")["length"].astype(float)
    offsets, total = lengths.cumsum() - lengths, lengths.sum()
    shift = table["chrom"].map(offsets)
    placed = table.assign(start=table["start"] + shift, end=table["end"] + shift)
    placed = placed.dropna(subset=["start", "frequency"])
    bases = -_STEP * np.arange(len(subtypes))
    top, bottom = 1.0, bases[-1] - 1
    ax = sheet.panel(_WIDTH, 0.36 * (top - bottom), bare=True)
    left, right = offsets.to_numpy()[::2], lengths.cumsum().to_numpy()[::2]
    rectangles(ax, left, right, 0 * left + bottom, 0 * left + top, "#f3f4f6")
    for subtype, base in zip(subtypes, bases, strict=True):
        for change, sign in (("gain", 1), ("loss", -1)):
            regions = placed[(placed["subtype"] == subtype) & (placed["change"] == change)]
            common = enriched(regions).sort_index()
            for rows, colour in zip((regions, common), _COLOURS[change], strict=True):
                if len(rows):
                    _skyline(ax, rows, base, sign * rows["frequency"].to_numpy(), colour)
            beside(ax, base + sign * 0.9, "100%", size=7)
        beside(ax, base, short(palette.names[subtype], 24), size=9)
        ax.plot([0, 0], [base - 1, base + 1], color=palette.colours[subtype], lw=3, clip_on=False)
    ax.hlines(bases, 0, total, color=GREY, linewidth=0.5)
    free = 0.0
    for chromosome, middle in (offsets + lengths / 2).items():
        name = chromosome.removeprefix("chr")
        half = (text_width(name, 7) + 0.02) / 2 * total / _WIDTH
        if middle - half >= free:
            ax.text(middle, bottom - 0.12, name, ha="center", va="top", size=7)
            free = middle + half
    ax.set(xlim=(0, total), ylim=(bottom, top))
    key: dict[str, str] = {}
    for change, (pale, strong) in _COLOURS.items():
        key |= {change.capitalize(): pale, f"{change.capitalize()}, enriched": strong}
    add_key(ax, key)
