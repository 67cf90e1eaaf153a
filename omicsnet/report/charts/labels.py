"""Labels that fit. They are plain texts, which cost a fraction of what ticks do."""

from collections.abc import Iterable, Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.transforms import Bbox, blended_transform_factory

from omicsnet.report.sheet import FONT, LINE, POINTS, inches_from, short, size_of, text_width
from omicsnet.stats.arrays import Floats
from omicsnet.wording import number

_BACKING = {"facecolor": "white", "linewidth": 0, "alpha": 0.85, "pad": 0.8}


def beside(ax: Axes, y: float, text: str, *, right: bool = False, size: float = FONT) -> None:
    """Write outside the panel, at a height in data coordinates."""
    across = blended_transform_factory(inches_from(ax, float(right), 0), ax.transData)
    x, align = (0.06, "left") if right else (-0.06, "right")
    ax.text(x, y, text, transform=across, ha=align, va="center_baseline", size=size)


def label_rows(ax: Axes, labels: Sequence[object], *, limit: int = 44) -> None:
    """Name the rows, which lie at 0, 1, ... from the top."""
    ax.set_ylim(len(labels) - 0.5, -0.5)
    ax.yaxis.set_visible(False)
    for row, label in enumerate(labels):
        beside(ax, row, short(label, limit))


def label_columns(ax: Axes, labels: Sequence[object], *, title: str = "") -> None:
    """Name the columns, which lie at 0, 1, ...; the names turn where they would touch."""
    ax.set_xlim(-0.5, len(labels) - 0.5)
    ax.xaxis.set_visible(False)
    texts = [short(label, 24) for label in labels]
    room, widest = size_of(ax)[0] / len(texts), max(map(text_width, texts))
    angle = 0 if widest + 0.05 < room else 45 if room > 1.3 * LINE else 90
    below = blended_transform_factory(ax.transData, inches_from(ax, 0, 0))
    ha, va = ("right", "center") if angle else ("center", "top")
    for column, text in enumerate(texts):
        y = -0.09 if angle == 45 else -0.06
        ax.text(
            column, y, text, transform=below, rotation=angle, rotation_mode="anchor", ha=ha, va=va
        )
    if title:
        depth = 0.12 + (widest * np.sin(np.radians(angle)) + 0.05 if angle else 0.11)
        ax.text(0, -depth, title, transform=inches_from(ax, 0.5, 0), ha="center", va="top")


def label_points(ax: Axes, points: Floats, labels: Iterable[str], *, size: float = 7) -> None:
    """Name points in order of importance, passing over those that have no room left."""
    ax.autoscale_view()
    taken: list[Bbox] = []
    for point, label in zip(points, labels, strict=True):
        text = short(label, 16)
        x, y = ax.transData.transform(point)
        half = text_width(text, size) * POINTS / 2 + 2
        box = Bbox.from_extents(x - half, y + 2, x + half, y + size + 5)
        if not box.count_overlaps(taken) and ax.bbox.x0 < box.x0 and box.x1 < ax.bbox.x1:
            taken.append(box)
            ax.annotate(
                text,
                point,
                (0, 4),
                textcoords="offset points",
                ha="center",
                size=size,
                bbox=_BACKING,
            )


def add_scale(
    ax: Axes, colour_map: str, ends: Sequence[float | str], title: str, *, down: float = 0.0
) -> float:
    """Put a colour scale to the right of the panel, and return how far down it ends."""
    corner, left, length, steps = inches_from(ax, 1, 1), 0.15, 0.8, 24
    top = -down - LINE - 0.02
    strips = [
        [(x, top), (left + length, top), (left + length, top - 0.09), (x, top - 0.09)]
        for x in left + length * np.arange(steps) / steps
    ]
    colours = colormaps[colour_map](np.linspace(0, 1, steps))
    scale = PolyCollection(strips, facecolors=colours, linewidths=0, transform=corner)
    scale.set(clip_on=False, in_layout=False)
    ax.add_collection(scale, autolim=False)
    ax.text(left, top + 0.06, short(title), transform=corner, weight="bold")
    for x, align, end in zip((left, left + length), ("left", "right"), ends, strict=True):
        text = end if isinstance(end, str) else number(end)
        ax.text(x, top - 0.21, text, transform=corner, ha=align, size=7)
    return 0.3 - top
