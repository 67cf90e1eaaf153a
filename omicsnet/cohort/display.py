"""One wording, laid out for a terminal or a notebook."""

import textwrap
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape

# Notebooks align cells to the right, and a finding may end in indented lines of YAML.
_STYLE = 'style="text-align: left; white-space: pre-wrap"'


@dataclass(frozen=True)
class Section:
    """A title over labelled rows and a list."""

    title: str
    # Each a label, which may be empty, and its text.
    rows: Sequence[tuple[str, str]] = ()
    items: Sequence[str] = ()

    def text(self) -> str:
        width = max((len(label) + 2 for label, _ in self.rows if label), default=0)
        rows = (f"  {label:<{width}}{text}" for label, text in self.rows)
        return "\n".join((self.title, *rows, *map(_item, self.items)))

    def html(self) -> str:
        rows = "".join(
            f"<tr><th {_STYLE}>{escape(label)}</th><td {_STYLE}>{escape(text)}</td></tr>"
            for label, text in self.rows
        )
        items = "".join(f"<li {_STYLE}>{escape(item)}</li>" for item in self.items)
        body = (rows and f"<table>{rows}</table>") + (items and f"<ul>{items}</ul>")
        return f"<p><b>{escape(self.title)}</b></p>{body}"


class Shown(ABC):
    """Displays as a few sections, in place of a dump of its fields."""

    @abstractmethod
    def sections(self) -> Iterable[Section]: ...

    def __repr__(self) -> str:
        return "\n\n".join(section.text() for section in self.sections())

    def _repr_html_(self) -> str:
        return "".join(section.html() for section in self.sections())


def _item(text: str) -> str:
    sentence, *settings = text.split("\n")
    wrapped = textwrap.wrap(sentence, 96, break_on_hyphens=False, break_long_words=False)
    return "  - " + "\n    ".join((*wrapped, *settings))
