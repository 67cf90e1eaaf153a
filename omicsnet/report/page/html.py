"""Sections in, one self-contained HTML file out."""

import base64
import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.resources import files
from itertools import groupby
from pathlib import Path

import jinja2
import numpy as np
import pandas as pd
from markupsafe import Markup

from omicsnet.report.blocks import Section, Table
from omicsnet.report.palette import SUBTYPE_COLUMNS
from omicsnet.wording import heading, number

# The page can search this much of a table; its file holds the rest.
_MAX_ROWS = 15_000
# Past this size the page links its heaviest figures, so that it can still be sent by e-mail.
_MAX_BYTES = 9_500_000
# A backtick within a word belongs to someone's name.
_CODE = re.compile(r"(?<!\w)`([^`]+)`(?!\w)")
# Matplotlib escapes all text, so what reaches a > before any < lies inside a tag.
_IDENTIFIER = re.compile(r'(?: id="|href="#|url\(#)(?=[^<>]*>)')
_WIDTH = re.compile(r'<svg[^<>]* width="([\d.]+pt)"')


@dataclass(frozen=True)
class _Column:
    title: str
    numeric: bool
    subtypes: bool


@dataclass(frozen=True)
class _Grid:
    columns: list[_Column]
    # Each cell's text, and the value that it sorts by where that is a number.
    rows: list[tuple[tuple[str, str], ...]]
    # The rows that only the script shows, as lines of tab-separated text.
    reserve: list[str]


def _cell(value: object) -> tuple[str, str]:
    if isinstance(value, bool | np.bool_):
        return ("yes" if value else "no"), ""
    if isinstance(value, int | float | np.integer | np.floating):
        return ("", "") if np.isnan(value) else (number(float(value)), f"{value:.7g}")
    return ("" if value is None or value is pd.NA else str(value)), ""


def _texts(column: pd.Series) -> list[str]:
    """Write each distinct value once: a long table repeats most of them."""
    codes, values = pd.factorize(column, use_na_sentinel=False)
    if column.dtype.kind in "iuf":
        texts = [number(value) if value == value else "" for value in values.astype(float).tolist()]
    else:
        texts = ["" if pd.isna(value) else " ".join(_cell(value)[0].split()) for value in values]
    return [texts[code] for code in codes.tolist()]


def _grid(table: Table, verbatim: Mapping[str, str]) -> _Grid:
    rows = table.rows if table.excerpt is None else table.excerpt
    rows = rows.iloc[:_MAX_ROWS]
    columns = [
        _Column(
            name if name in verbatim or "." in name else heading(name),
            dtype.kind in "iuf",
            name in SUBTYPE_COLUMNS,
        )
        for name, dtype in rows.dtypes.items()
    ]
    first, rest = rows.iloc[: table.first_rows], rows.iloc[table.first_rows :]
    cells = [tuple(map(_cell, row)) for row in first.itertuples(index=False, name=None)]
    texts = (_texts(values) for _, values in rest.items())
    return _Grid(columns, cells, list(map("\t".join, zip(*texts, strict=True))))


def _inline(svg: str, name: str) -> Markup:
    """Drop the XML prologue, and keep this figure's identifiers apart from those of the others."""
    return Markup(_IDENTIFIER.sub(rf"\g<0>{name}-", svg[svg.index("<svg") :]))


def _width(svg: str) -> str:
    found = _WIDTH.search(svg)
    return found[1] if found else "auto"


def _copies(name: str, folder: Path) -> list[Path]:
    return [path for suffix in ("pdf", "png") if (path := folder / f"{name}.{suffix}").is_file()]


def _carried(paths: Sequence[Path], room: int) -> dict[Path, str]:
    """Encode the files that fit, smallest first. A page on disk can save only what it holds."""
    carried = {}
    for path in sorted(paths, key=lambda path: path.stat().st_size):
        text = base64.b64encode(path.read_bytes()).decode()
        if (room := room - len(text)) < 0:
            break
        carried[path] = text
    return carried


def render_page(
    sections: Sequence[Section],
    figures: Mapping[str, str],
    *,
    title: str,
    facts: Sequence[str],
    colours: Mapping[str, str],
    folder: str = "",
    copies: Path | None = None,
) -> str:
    """Return the page. `figures` holds each plot's SVG, and `colours` each subtype's colour.

    `copies` is the folder that may hold the figures as PDF and PNG.
    """
    others = {name: _copies(name, copies) if copies else [] for name in figures}
    assets = files("omicsnet.report.page")
    script, style, template = (
        (assets / name).read_text(encoding="utf-8") for name in ("page.js", "page.css", "page.html")
    )
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    render = partial(
        environment.from_string(template).render,
        title=title,
        facts=facts,
        sections=sections,
        anchors={section.anchor for section in sections},
        colours=colours,
        folder=folder,
        others=others,
        width_of=_width,
        runs_of=lambda blocks: groupby(blocks, key=lambda block: type(block).__name__),
        split_at_code=_CODE.split,
        grid=lambda table: _grid(table, colours),
        style=Markup(style),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    drawings = {name: _inline(svg, name) for name, svg in figures.items()}
    page = render(drawings=drawings, carried={})
    excess = len(page.encode()) - _MAX_BYTES
    carried = _carried([path for paths in others.values() for path in paths], room=-excess)
    if excess <= 0 and not carried:
        return page
    while excess > 0 and drawings:
        excess -= len(drawings.pop(max(drawings, key=lambda name: len(drawings[name]))))
    return render(drawings=drawings, carried=carried)
