"""Patients and features as points."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from omicsnet.report.charts.labels import label_rows
from omicsnet.report.palette import FAINT, GREY, Palette
from omicsnet.report.sheet import Sheet, short
from omicsnet.stats.arrays import Floats

# Past this many, points become one image inside the SVG.
_MAX_VECTOR_POINTS = 1200


def scatter(ax: Axes, points: Floats, colours: Sequence[str] | Floats, *, area: float = 0) -> None:
    """Draw points, smaller the more there are."""
    area = area or float(np.clip(4000 / max(len(points), 1), 1.5, 16))
    dense = len(points) > _MAX_VECTOR_POINTS
    x, y = points.T
    dots = ax.scatter(x, y, s=area, c=colours, linewidths=0, alpha=0.85)
    if dense:
        # Without blended pixels the image is a fifth of the size.
        dots.set(rasterized=True, alpha=1, antialiased=False)


def subtype_colours(labels: pd.Series, palette: Palette) -> list[str]:
    """Return each patient's colour; grey without a subtype."""
    return [palette.colours.get(label, GREY) for label in labels]


def patient_map(
    sheet: Sheet, points: Floats, colours: Sequence[str], *, axes: Sequence[str], title: str = ""
) -> Axes:
    """A scatter whose units mean nothing."""
    ax = sheet.panel(2.2, 2.2, title=title)
    scatter(ax, points, colours)
    ax.set(xticks=[], yticks=[], xlabel=axes[0], ylabel=axes[1])
    return ax


def cube(sheet: Sheet, points: pd.DataFrame, colours: Sequence[str]) -> Axes:
    """Three columns in a box, seen from above and to one side."""
    ax = sheet.panel(3.0, 2.8, bare=True)
    # From a point in the unit cube to its place on the page, and its nearness to the eye.
    view = np.array([[0.85, -0.22, 0.5], [-0.53, -0.35, 0.8], [0.0, 0.92, 0.4]])
    unit = ((points - points.min()) / (points.max() - points.min())).fillna(0.5).to_numpy()
    corners = np.array(list(product((0, 1), repeat=3)))
    edges = [(a, b) for a in corners for b in corners if sorted(b - a) == [0, 0, 1]]
    behind = [edge for edge in edges if not edge[1].all()]
    ax.add_collection(LineCollection(list(np.array(behind) @ view[:, :2]), color=GREY, lw=0.5))
    seen = unit @ view
    order = np.argsort(seen[:, 2])
    scatter(ax, seen[order, :2], [colours[i] for i in order])
    places = np.array([[0.5, 1.1, 0], [1.08, 0.5, 0], [-0.03, 1.03, 0.5]]) @ view[:, :2]
    for name, (x, y), align in zip(points.columns, places, ("right", "left", "right"), strict=True):
        ax.text(x, y, short(name), ha=align, va="top")
    return ax


def swarm(sheet: Sheet, shap: pd.DataFrame, values: pd.DataFrame, *, title: str) -> Axes:
    """A SHAP summary: each patient's value for each feature, coloured by the feature's own."""
    ax = sheet.panel(2.3, 0.2 * max(shap.shape[1], 3), title=title)
    own = values.loc[shap.index, shap.columns]
    low, high = own.quantile(0.05), own.quantile(0.95)
    flat = low == high
    low, high = low.mask(flat, own.min()), high.mask(flat, own.max())
    x = shap.to_numpy(dtype=float)
    # Points spread out where many share a value.
    bins = pd.DataFrame(np.round(60 * x / (np.ptp(x) or 1)))
    crowd = bins.apply(lambda column: column.map(column.value_counts())).to_numpy()
    spread = 0.4 * np.sqrt(crowd / crowd.max(axis=0))
    y = np.arange(x.shape[1]) + spread * np.random.default_rng(0).uniform(-1, 1, x.shape)
    scaled = ((own - low) / (high - low)).to_numpy(dtype=float).ravel()
    colours = colormaps["coolwarm"].resampled(16).with_extremes(bad=GREY)(scaled)
    ax.axvline(0, color=FAINT, linewidth=0.8, zorder=0)
    scatter(ax, np.column_stack([x.ravel(), y.ravel()]), colours, area=3)
    label_rows(ax, list(shap.columns), limit=24)
    ax.spines["left"].set_visible(False)
    ax.set_xlabel("SHAP value")
    ax.locator_params(nbins=4)
    return ax
