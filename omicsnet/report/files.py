"""Each figure and table of some sections as a file."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from omicsnet.parallel import side_by_side
from omicsnet.report.blocks import Block, Plot, Section, Table
from omicsnet.report.sheet import render, to_figure
from omicsnet.report.tsv import write_table


def with_file_names(sections: Sequence[Section]) -> list[Section]:
    """Make each name safe and distinct on any file system: some hold a layer's or endpoint's."""
    taken: set[tuple[type, str]] = set()

    def named(block: Block) -> Block:
        if not isinstance(block, Plot | Table):
            return block
        name = re.sub(r"[^a-z0-9]+", "_", block.name.lower())[:80]
        while (type(block), name) in taken:
            name += "_"
        taken.add((type(block), name))
        return replace(block, name=name)

    return [replace(s, blocks=[named(block) for block in s.blocks]) for s in sections if s.blocks]


def write_files(
    sections: Sequence[Section], folder: Path, formats: Sequence[str] = ()
) -> dict[str, str]:
    """Fill `figures` and `tables` under `folder`, and return each figure's SVG by name.

    The page is made from the SVGs, so they are written whatever the `formats`.
    """
    others = set(formats) - {"svg"}
    blocks = [b for section in sections for b in section.blocks if isinstance(b, Plot | Table)]
    for name in ("figures", "tables"):
        (folder / name).mkdir(parents=True, exist_ok=True)

    def write(block: Plot | Table) -> dict[str, str]:
        if isinstance(block, Table):
            write_table(block.rows, folder / "tables" / f"{block.name}.tsv")
            return {}
        svg = render(block.draw)
        (folder / "figures" / f"{block.name}.svg").write_text(svg, encoding="utf-8")
        if others:
            figure = to_figure(block.draw)
            for suffix in others:
                figure.savefig(folder / "figures" / f"{block.name}.{suffix}")
        return {block.name: svg}

    drawn = side_by_side("Writing figures and tables", [partial(write, b) for b in blocks])
    return {name: svg for figure in drawn for name, svg in figure.items()}
