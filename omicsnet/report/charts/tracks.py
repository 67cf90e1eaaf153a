"""Patients side by side, grouped by subtype, under tracks of their measurements."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array

from omicsnet.report.charts.labels import add_scale, beside
from omicsnet.report.charts.matrix import MISSING, Pixels, paint, shade
from omicsnet.report.layout import shown_levels
from omicsnet.report.palette import OTHER_COLOURS, Palette, other_colours
from omicsnet.report.sheet import Sheet, add_key, short

# More columns than this could not be told apart, on screen or on paper.
_MAX_PATIENTS = 1200
_WIDTH = 5.6


@dataclass(frozen=True)
class Track:
    """Rows of pixels, a column for each patient."""

    pixels: Pixels
    rows: Sequence[str] = ()
    row_height: float = 0.115
    # Written above the track.
    title: str = ""
    # Its key: colours by label, or a colour map with the values at its ends.
    key_title: str = ""
    key: Mapping[str, str] = field(default_factory=dict)
    scale: tuple[str, tuple[float, float]] | None = None
    # Written to the right of each row.
    notes: Sequence[str] = ()


def drawn_patients(labels: pd.Series, palette: Palette) -> pd.Series:
    """Group the patients by subtype, and thin a large cohort evenly."""
    arranged = palette.arrange(labels)
    return arranged.iloc[:: -(-len(arranged) // _MAX_PATIENTS)]


def category_pixels(
    values: pd.Series, colours: Mapping[str, str], missing: str = "white"
) -> Pixels:
    """One row of pixels, with `missing` where a value has no colour."""
    table = to_rgba_array([*colours.values(), missing])
    return np.array([255 * table[pd.Index(list(colours)).get_indexer(values)]], dtype=np.uint8)


def number_track(
    values: pd.DataFrame, colour_map: str, limits: tuple[float, float], *, title: str, key: str
) -> Track:
    """Patients by features, one row for each feature."""
    pixels = shade(values.to_numpy().T, colour_map, limits)
    scale = (colour_map, limits) if key else None
    return Track(pixels, list(values.columns), title=title, key_title=key, scale=scale)


def clinical_track(everyone: pd.Series, patients: pd.Index) -> Track:
    """The key comes from `everyone`, so that it serves any of their figures."""
    name = str(everyone.name)
    if everyone.dtype.kind in "iuf" and everyone.nunique() > 5:
        limits = (float(everyone.min()), float(everyone.max()))
        values = everyone.reindex(patients).to_frame()
        return number_track(values, "Purples", limits, title="", key=name)
    text = everyone.dropna().map(lambda v: f"{v:g}" if isinstance(v, float) else str(v))
    shown = shown_levels(text.value_counts(), len(OTHER_COLOURS))
    colours = other_colours(dict.fromkeys(shown.values()))
    pixels = category_pixels(text.map(shown).reindex(patients), colours, missing=MISSING)
    return Track(pixels, [name], key_title=name, key=colours)


def draw_tracks(
    sheet: Sheet,
    patients: pd.Series,
    palette: Palette,
    tracks: Sequence[Track],
    *,
    width: float = _WIDTH,
) -> Axes:
    """Stack `tracks`, whose columns are `patients`, under a strip of the subtypes' colours."""
    strip = category_pixels(patients, palette.colours)
    tracks = [Track(strip, ["Subtype"], 0.14, "", "Subtype", palette.legend(patients)), *tracks]
    gaps = np.array([0.0] + [0.22 if track.title else 0.025 for track in tracks[1:]])
    heights = np.array([len(track.pixels) * track.row_height for track in tracks])
    bottoms = np.cumsum(gaps + heights)
    tops = bottoms - heights
    ax = sheet.panel(width, bottoms[-1], bare=True)
    right, down = (0.5 if any(track.notes for track in tracks) else 0.15), 0.0
    for track, top, bottom in zip(tracks, tops, bottoms, strict=True):
        paint(ax, track.pixels, 0, len(patients), top, bottom)
        if track.title:
            ax.text(0, top - 0.05, short(track.title, 60), weight="bold")
        middles = top + (np.arange(len(track.pixels)) + 0.5) * track.row_height
        for y, row in zip(middles, track.rows, strict=False):
            beside(ax, y, short(row, 40), size=7)
        for y, note in zip(middles, track.notes, strict=False):
            beside(ax, y, note, right=True, size=7)
        if track.key:
            down = add_key(ax, track.key, title=track.key_title, right=right, down=down)
        if track.scale:
            down = add_scale(ax, *track.scale, track.key_title, down=down)
    borders = np.flatnonzero(patients.to_numpy()[1:] != patients.to_numpy()[:-1]) + 1
    ax.vlines(borders, 0, bottoms[-1], color="white", linewidth=1.2)
    ax.set(xlim=(0, len(patients)), ylim=(bottoms[-1], 0))
    return ax
