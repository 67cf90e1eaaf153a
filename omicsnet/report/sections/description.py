"""The description's sections, with the assigned patients' results beside those of discovery."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import pandas as pd

from omicsnet.describe.results import Description
from omicsnet.report.blocks import Block, Plot, Section, Table, Text, figures_first
from omicsnet.report.palette import Palette
from omicsnet.report.sections.clinical import clinical_blocks
from omicsnet.report.sections.genomics import copy_number_blocks, mutation_blocks
from omicsnet.report.sections.markers import marker_blocks
from omicsnet.report.sections.pathways import pathway_blocks
from omicsnet.report.sections.scores import microenvironment_blocks
from omicsnet.wording import listed

# Fewer assigned patients than this get their tables, but no figures.
_MIN_DRAWN = 15
# Given a description, and the one that chooses what its figures show: that of discovery, so
# that the two groups of patients can be compared row by row.
_Blocks = Callable[[Description, Description, Palette], Iterator[Block]]
_SECTIONS: tuple[tuple[str, str, _Blocks], ...] = (
    ("markers", "Markers", marker_blocks),
    ("mutations", "Mutations", mutation_blocks),
    ("copy-number", "Copy number", copy_number_blocks),
    ("microenvironment", "Microenvironment", microenvironment_blocks),
    ("pathways", "Pathways", pathway_blocks),
    ("clinical", "Clinical variables", clinical_blocks),
)


def _for_assigned(block: Plot | Table, caption: str) -> Block:
    name, title = f"assigned_{block.name}", f"{block.title} (assigned patients)"
    if isinstance(block, Plot):
        return replace(block, name=name, title=title, caption=caption)
    return replace(block, name=name, title=title, show="folded" if block.show == "open" else "file")


def _caption(labels: pd.Series, palette: Palette) -> str:
    """Give the sizes: a share of two patients looks like any other."""
    sizes = listed(f"{(labels == s).sum():,} in {palette.names[s]}" for s in palette.among(labels))
    return f"The same among the patients assigned from fewer layers: {sizes}."


def _beside(
    main: Sequence[Block], assigned: Sequence[Block], labels: pd.Series, palette: Palette
) -> Iterator[Block]:
    caption = _caption(labels, palette)
    twins = {(type(b), b.name): b for b in assigned if isinstance(b, Plot | Table)}
    if len(labels) < _MIN_DRAWN:
        twins = {key: block for key, block in twins.items() if isinstance(block, Table)}
    for block in main:
        yield block
        if isinstance(block, Plot | Table) and (twin := twins.pop((type(block), block.name), None)):
            yield _for_assigned(twin, caption)
    yield from (_for_assigned(twin, caption) for twin in twins.values())
    said = [block for block in main if isinstance(block, Text)]
    if len(said) == len(main):
        return
    for block in assigned:
        if isinstance(block, Text) and block.style == "missing" and block not in said:
            yield Text(f"Assigned patients: {block.text}", "note")


def description_sections(description: Description, palette: Palette) -> Iterator[Section]:
    """Yield a section for each kind of analysis."""
    for anchor, title, blocks_of in _SECTIONS:
        blocks = list(blocks_of(description, description, palette))
        if assigned := description.assigned:
            twins = list(blocks_of(assigned, description, palette))
            blocks = list(_beside(blocks, twins, assigned.labels, palette))
        yield Section(anchor, title, figures_first(blocks))
