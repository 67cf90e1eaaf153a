"""A run's results as one page, with every figure and table beside it as a file."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from omicsnet.report.blocks import Block, Plot, Section, Table, figures_first, section
from omicsnet.report.contents import Contents
from omicsnet.report.files import with_file_names, write_files
from omicsnet.report.page.html import render_page
from omicsnet.report.palette import Palette
from omicsnet.report.sections.assays import assay_blocks
from omicsnet.report.sections.cards import card_blocks
from omicsnet.report.sections.clustering import clustering_blocks
from omicsnet.report.sections.description import description_sections
from omicsnet.report.sections.drivers import driver_blocks, panel_blocks
from omicsnet.report.sections.embedding import embedding_blocks
from omicsnet.report.sections.evidence import evidence_blocks
from omicsnet.report.sections.inputs import input_blocks
from omicsnet.report.sections.loadings import loading_blocks
from omicsnet.report.sections.methods import method_blocks
from omicsnet.report.sections.survival import (
    assigned_survival_blocks,
    selection_blocks,
    survival_blocks,
)
from omicsnet.report.sections.target import target_sections
from omicsnet.report.sections.validation import validation_blocks
from omicsnet.report.sections.verdict import verdict_blocks
from omicsnet.stats.categories import natural_order
from omicsnet.wording import counted, listed, words

PAGE = "report.html"


def _palette(contents: Contents) -> Palette:
    subtypes = [] if contents.labels is None else list(contents.labels.dropna().unique())
    if (assessment := contents.assessment) and "confusion" in assessment.tables:
        subtypes = list(assessment.tables["confusion"])
    if contents.validation:
        subtypes += list(contents.validation.table["subtype"])
    return Palette.of(natural_order(subtypes), contents.settings.report)


def _survival(contents: Contents, palette: Palette) -> Iterator[Block]:
    if verdict := contents.verdict:
        if verdict.prognosis:
            yield from survival_blocks(verdict.prognosis, palette)
        if verdict.selection:
            yield from selection_blocks(verdict.selection, palette)
    if contents.assigned_survival:
        yield from assigned_survival_blocks(contents.assigned_survival, palette)


def _sections(contents: Contents, palette: Palette) -> Iterator[Section]:
    if contents.assessment:
        yield from target_sections(contents, contents.assessment, palette)
        return
    verdict = contents.verdict
    yield section("verdict", "Verdict", verdict_blocks(contents, palette))
    yield section("subtypes", "Subtypes", card_blocks(contents, palette))
    if contents.validation:
        both = contents.discovery_prognosis, verdict.prognosis if verdict else None
        blocks = validation_blocks(contents.validation, *both, palette)
        yield section("validation", "Validation", blocks)
    yield section("choice-of-k", "Choice of K", clustering_blocks(contents, palette))
    yield section("embedding", "Embedding", figures_first(embedding_blocks(contents, palette)))
    # A run that stops early is most often one of many in a sweep.
    if contents.settings.stop_after is None:
        yield section("axes", "What makes each axis", loading_blocks(contents))
    if verdict:
        yield section(
            "evidence", "Are they real?", figures_first(evidence_blocks(verdict, palette))
        )
    yield section("survival", "Survival", _survival(contents, palette))
    if contents.description:
        yield from description_sections(contents.description, palette)
    yield section("drivers", "What drives the split", driver_blocks(contents.drivers, palette))
    assays = assay_blocks(contents.assays, palette) if contents.assays else ()
    yield section("assays", "Which assay is enough?", [*assays, *panel_blocks(contents.panels)])
    yield section("inputs", "Input checks", input_blocks(contents))
    yield section("methods", "Methods", method_blocks(contents))


def _with_shown_names(block: Block, palette: Palette) -> Block:
    if not isinstance(block, Table):
        return block
    excerpt = None if block.excerpt is None else palette.in_table(block.excerpt)
    return replace(block, rows=palette.in_table(block.rows), excerpt=excerpt)


def _facts(contents: Contents) -> list[str]:
    cohort, source = contents.cohort, contents.labels_source
    origin = f"subtypes from {source}" if source else f"method {contents.settings.method_name}"
    if contents.assessment:
        origin = f"the model of {source}" if source else contents.assessment.metric
    return [
        *(["Simulated data"] if cohort.simulated else []),
        counted(len(cohort.patients), "patient"),
        listed(words(name) for name in cohort.layers),
        origin,
    ]


def plots_of(contents: Contents) -> dict[str, Plot]:
    """Return the report's figures, not yet drawn, by the names of their files."""
    sections = with_file_names(list(_sections(contents, _palette(contents))))
    return {b.name: b for part in sections for b in part.blocks if isinstance(b, Plot)}


def write_report(contents: Contents, folder: Path) -> None:
    """Write `tables`, `figures` and, unless the run stopped early, the page."""
    palette = _palette(contents)
    sections = [
        replace(part, blocks=[_with_shown_names(block, palette) for block in part.blocks])
        for part in with_file_names(list(_sections(contents, palette)))
    ]
    figures = write_files(sections, folder, contents.settings.report.formats)
    if contents.settings.stop_after is None:
        found = contents.assessment
        subject = f"Predicting {found.target.title} in" if found else "Subtypes of"
        page = render_page(
            sections,
            figures,
            title=contents.settings.report.title or f"{subject} {contents.cohort.name}",
            facts=_facts(contents),
            colours=palette.legend(palette.names),
            copies=folder / "figures",
        )
        (folder / PAGE).write_text(page, encoding="utf-8")
