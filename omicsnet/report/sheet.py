"""A figure as a grid of panels of fixed size, measured once and drawn once.

Matplotlib's layout engines shrink the panels to fit their labels, and draw several times to
do it. Here the figure grows around the labels instead, so none is ever clipped.
"""

import io
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache, lru_cache
from typing import Any, cast

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_mixed import MixedModeRenderer
from matplotlib.backends.backend_svg import FigureCanvasSVG, RendererSVG
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.textpath import text_to_path
from matplotlib.transforms import (
    Affine2DBase,
    IdentityTransform,
    ScaledTranslation,
    Transform,
    TransformedPath,
)

from omicsnet.report.palette import GREY, INK
from omicsnet.stats.arrays import Floats, Ints

# All lengths are in inches, and font sizes in points.
POINTS = 72
FONT = 8
LINE = 0.15
_GAP = 0.25
_EDGE = 0.08
_RASTER_DPI = 300
_SCREEN_DPI = 144
_UNUSED_CLIP = TransformedPath(Path.unit_rectangle(), IdentityTransform())

# Text stays text in a file. Journals refuse Matplotlib's default, Type 3 fonts; 42 is TrueType.
_EXPORT: dict[Any, Any] = {"svg.fonttype": "none", "pdf.fonttype": 42, "ps.fonttype": 42}
_STYLE: dict[Any, Any] = {
    **{key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"},
    **_EXPORT,
    "font.family": "sans-serif",
    "font.sans-serif": ["Arial", "Helvetica", "Liberation Sans", "DejaVu Sans"],
    "font.size": FONT,
    "text.color": INK,
    # Names such as $x^$ are text, never mathematics.
    "text.parse_math": False,
    "svg.hashsalt": "omicsnet",
    "image.composite_image": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.facecolor": "none",
    "axes.titlesize": 9,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.titley": 1.0,
    "axes.formatter.useoffset": False,
    "lines.linewidth": 1.3,
    "lines.markersize": 4,
    "lines.markeredgewidth": 0,
    **{f"{axis}tick.color": GREY for axis in "xy"},
    **{f"{axis}tick.labelcolor": INK for axis in "xy"},
    **{f"{axis}tick.major.size": 2.5 for axis in "xy"},
    **{f"{axis}tick.major.width": 0.6 for axis in "xy"},
}


class _Renderer(RendererSVG):
    """Measures a text once for all figures, where Matplotlib does so anew for each."""

    def __init__(self, width: float, height: float, file: io.StringIO) -> None:
        metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        super().__init__(  # type: ignore[no-untyped-call]
            width * POINTS, height * POINTS, file, image_dpi=_RASTER_DPI, metadata=metadata
        )

    def get_text_width_height_descent(
        self, s: str, prop: FontProperties, ismath: Any
    ) -> tuple[float, float, float]:
        return _extent(s, prop, ismath)


class StyledFigure(Figure):
    """Keeps the report's look wherever it is drawn, as fonts and ticks are settled only then."""

    def draw(self, renderer: Any) -> None:
        with matplotlib.rc_context(_STYLE):
            super().draw(renderer)

    def get_tightbbox(self, *args: Any, **options: Any) -> Any:
        with matplotlib.rc_context(_STYLE):
            return super().get_tightbbox(*args, **options)

    def savefig(self, *args: Any, **options: Any) -> None:
        options.setdefault("dpi", _RASTER_DPI)
        with matplotlib.rc_context(_EXPORT):
            super().savefig(*args, **options)

    def _repr_png_(self) -> bytes:
        """A notebook knows how to show a plain Figure only once pyplot has made one."""
        self.savefig(image := io.BytesIO(), format="png", dpi="figure")
        return image.getvalue()


class _Panel(Axes):
    def text(self, *args: Any, **options: Any) -> Text:
        # Text is not clipped, but making it a clip path of its own would double its cost.
        return super().text(*args, clip_path=_UNUSED_CLIP, **options)


@lru_cache(maxsize=8192)
def _extent(text: str, font: FontProperties, is_math: Any) -> tuple[float, float, float]:
    return text_to_path.get_text_width_height_descent(text, font, is_math)


@cache
def _ruler() -> RendererSVG:
    return _Renderer(1, 1, io.StringIO())


def short(label: object, limit: int = 32) -> str:
    """Return one printable line; a long label loses its middle, as names often differ last."""
    text = "".join(c if c.isprintable() else " " for c in str(label))
    tail = limit // 3
    return text if len(text) <= limit else f"{text[: limit - tail - 1]}…{text[-tail:]}"


def text_width(text: str, size: float = FONT) -> float:
    """Return a text's width in inches."""
    return float(_extent(text, FontProperties(size=size), False)[0]) / POINTS


def size_of(ax: Axes) -> tuple[float, float]:
    """Return a panel's width and height in inches."""
    return ax.bbox.width / POINTS, ax.bbox.height / POINTS


def inches_from(ax: Axes, x: float, y: float) -> Transform:
    """Coordinates in inches from a point of the panel, where (1, 1) is its top right corner."""
    return ax.figure.dpi_scale_trans + ScaledTranslation(x, y, cast(Affine2DBase, ax.transAxes))


def add_key(
    ax: Axes,
    entries: Mapping[str, str],
    *,
    title: str = "",
    marker: str = "s",
    right: float = 0.15,
    down: float = 0.0,
) -> float:
    """List colours by label to the right of the panel, and return how far down the list ends."""
    corner = inches_from(ax, 1, 1)
    if title:
        down += LINE
        ax.text(right, 0.04 - down, short(title), transform=corner, weight="bold")
    for label, colour in entries.items():
        down += LINE
        swatch = Line2D([right + 0.04], [0.08 - down], marker=marker, markersize=6, color=colour)
        swatch.set(transform=corner, clip_on=False)
        ax.add_artist(swatch)
        ax.text(right + 0.14, 0.04 - down, short(label, 44), transform=corner)
    return down + LINE / 2


class Sheet:
    """Panels fill the grid row by row. Labels and keys belong to a panel, and move with it."""

    def __init__(self, kind: type[Figure] = Figure) -> None:
        self.columns = 3
        self._figure = kind(figsize=(1, 1), dpi=POINTS)
        self._panels: list[Axes] = []
        FigureCanvasSVG(self._figure)

    def panel(self, width: float, height: float, *, title: str = "", bare: bool = False) -> Axes:
        ax = self._figure.add_axes((0, 0, width, height), axes_class=_Panel)
        if bare:
            ax.set_axis_off()
        else:
            ax.locator_params(nbins=5, steps=[1, 2, 2.5, 5, 10])
        if title:
            ax.set_title(short(title, 48))
        self._panels.append(ax)
        return ax

    def _arrange(self) -> None:
        sizes = np.array([size_of(ax) for ax in self._panels])
        boxes = [ax.get_tightbbox(_ruler()) or ax.bbox for ax in self._panels]
        x0, y0, x1, y1 = np.array([box.extents for box in boxes]).T / POINTS
        rows, columns = np.divmod(np.arange(len(boxes)), self.columns)
        lefts, width = _pack(columns, before=-x0, after=x1)
        tops, height = _pack(rows, before=y1 - sizes[:, 1], after=sizes[:, 1] - y0)
        self._figure.set_size_inches(width, height)
        for ax, left, top, (w, h) in zip(self._panels, lefts, tops, sizes, strict=True):
            ax.set_position((left / width, 1 - (top + h) / height, w / width, h / height))

    def figure(self) -> Figure:
        self._arrange()
        self._figure.set_dpi(_SCREEN_DPI)
        return self._figure

    def svg(self) -> str:
        self._arrange()
        text, (width, height) = io.StringIO(), self._figure.get_size_inches()
        vector = _Renderer(width, height, text)
        mixed: Any = MixedModeRenderer(self._figure, width, height, _RASTER_DPI, vector)
        self._figure.draw(mixed)
        mixed.finalize()
        return text.getvalue()


def _pack(tracks: Ints, *, before: Floats, after: Floats) -> tuple[list[float], float]:
    """Place rows or columns, given how far each panel reaches on either side of its origin."""
    origins, end = [], _EDGE - _GAP
    for track in range(tracks.max() + 1):
        origins.append(end + _GAP + max(before[tracks == track].max(), 0))
        end = origins[-1] + after[tracks == track].max()
    return [origins[track] for track in tracks], end + _EDGE


@contextmanager
def _own_style() -> Iterator[None]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        # Text stays text in an SVG, so the viewer's fonts supply what ours lack.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def render(draw: Callable[[Sheet], object]) -> str:
    """Return the SVG of what `draw` puts on a new sheet, whatever the user's own style is."""
    with _own_style():
        draw(sheet := Sheet())
        return sheet.svg()


def to_figure(draw: Callable[[Sheet], object]) -> Figure:
    """Return the same drawing as a figure that can be shown, changed and saved."""
    with _own_style():
        draw(sheet := Sheet(StyledFigure))
        return sheet.figure()
