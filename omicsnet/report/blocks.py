"""The parts of a page. Sections list them, and `write` turns them into files and HTML."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Literal

import pandas as pd

from omicsnet.report.sheet import Sheet

Tone = Literal["good", "mixed", "bad", "neutral"]


@dataclass(frozen=True)
class Text:
    """A paragraph."""

    text: str
    # `lead` opens the page, `missing` says what an analysis needs, and `warning` what looks wrong.
    style: Literal["plain", "lead", "heading", "note", "missing", "warning"] = "plain"


@dataclass(frozen=True)
class Items:
    """A list."""

    items: tuple[str, ...]
    numbered: bool = False


@dataclass(frozen=True)
class Outline:
    """Lines whose indents matter."""

    lines: tuple[str, ...]


@dataclass(frozen=True)
class Plot:
    """A figure, drawn only when it is written."""

    # The file's name, without folder or suffix.
    name: str
    title: str
    caption: str
    draw: Callable[[Sheet], object]


@dataclass(frozen=True)
class Table:
    """Rows for the page and for a file."""

    # The file's name, without folder or suffix.
    name: str
    title: str
    rows: pd.DataFrame
    caption: str = ""
    # A `folded` table opens on a click, and a `file` is only linked.
    show: Literal["open", "folded", "file"] = "folded"
    # The rows for the page, where the first of `rows` would not be the most telling.
    excerpt: pd.DataFrame | None = None
    # How many of them the page opens with. Its filter and its sorting reach further.
    first_rows: int = 200


@dataclass(frozen=True)
class Finding:
    """One line of the verdict."""

    topic: str
    text: str
    answer: str = ""
    tone: Tone = "neutral"
    # The section that holds the evidence.
    link: str = ""


@dataclass(frozen=True)
class Card:
    """One subtype at a glance."""

    name: str
    colour: str
    patients: int
    share: float
    # Lines of text, by heading.
    facts: dict[str, list[str]]


@dataclass(frozen=True)
class Fold:
    """Detail that opens on a click, and is always printed."""

    title: str
    blocks: Sequence[Text | Items | Finding]


Block = Text | Items | Outline | Plot | Table | Finding | Card | Fold


@dataclass(frozen=True)
class Section:
    """Blocks under one heading."""

    anchor: str
    title: str
    blocks: list[Block]


def notes(sentences: Iterable[str]) -> list[Text]:
    """Return each sentence as a note."""
    return [Text(sentence, "note") for sentence in sentences]


def figures_first(blocks: Iterable[Block]) -> list[Block]:
    """Opening text, figures, tables and then other text, with no sentence said twice."""
    parts = list(blocks)
    opening = dict.fromkeys(takewhile(lambda block: isinstance(block, Text), parts))
    closing = dict.fromkeys(b for b in parts if isinstance(b, Text) and b not in opening)
    plots = [block for block in parts if isinstance(block, Plot)]
    tables = [block for block in parts if isinstance(block, Table)]
    return [*opening, *plots, *tables, *closing]


def section(anchor: str, title: str, blocks: Iterable[Block]) -> Section:
    """Gather blocks under a heading."""
    return Section(anchor, title, list(blocks))
