"""Plain tables of numbers, with or without annotation columns, either way round.

This covers Xena, LinkedOmics, TCPA, cBioPortal and GISTIC matrices, and what R and pandas write.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from omicsnet.cohort.cells import (
    MISSING_NUMBER,
    Decimal,
    decimal_mark,
    examples,
    find_column,
    holds_numbers,
    is_number,
    key,
)
from omicsnet.cohort.data import Doubt
from omicsnet.cohort.formats.blocks import choose_block
from omicsnet.cohort.formats.matrix import Matrix
from omicsnet.cohort.formats.measures import choice_note, split_title
from omicsnet.cohort.formats.producers import Producer, producer_of, rejected_rows
from omicsnet.cohort.identifiers import names_of_paths
from omicsnet.cohort.naming import SAMPLE_TITLE, names_identifiers
from omicsnet.cohort.spec import LayerSpec
from omicsnet.cohort.tables import open_sheet
from omicsnet.cohort.tables.sheets import Layout, Row, Sheet
from omicsnet.errors import InputError

# Columns that describe a row, though they may hold numbers.
ANNOTATION = re.compile(
    r"entrez\w*|(locus|gene|set|ncbi_gene)_?id|chr(om(osome)?)?|(gene_)?(start|end|stop|length)"
    r"|pos(ition)?|strand|genomic_coordinate|mapinfo|cytoband|description|batch(_id)?|plate(_id)?"
    r"|hugo_symbol|gene_(symbol|name|(bio)?type)|biotype|(sample|cancer)_type"
    r"|age|sex|gender|stage|grade|subtype|vital_status|days_to_\w+"
    r"|(os|dss|pfs|pfi|dfs|dfi|rfs)(_(time|event|status|days|months|years))?"
)
SYMBOLS = (
    "hugo_symbol",
    "gene_symbol",
    "gene_name",
    "symbol",
    "hgnc_symbol",
    "pr_gene_symbol",
    "gene_names",
    "genes",
    "pg_genes",
    "gene",
)
_SUMMARY = re.compile(r"(grand_)?totals?|sum|mean|average", re.IGNORECASE)
# The tallies that STAR and HTSeq list among the genes.
_TALLY = ("__", "N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous")
_EDGE = 30


def read_numbers(path: str | Path) -> pd.DataFrame:
    """Return a table of numbers as it stands, indexed by its identifiers."""
    matrix = read_grid(open_sheet(path), None)
    for doubt in matrix.doubts:
        raise InputError(doubt.cause)
    return matrix.values.astype(float)


def read_grid(sheet: Sheet, spec: LayerSpec | None) -> Matrix:
    """Read a table whose layout has to be worked out: a layer, or with no `spec` any other."""
    line, names = sheet.header
    doubts: tuple[Doubt, ...] = ()
    if lacks_header(sheet):
        width = max(len(row.cells) for row in sheet.head)
        line, names = line - 1, ["", *(f"column {number}" for number in range(2, width + 1))]
        cause = (
            f"{sheet.name} has no header row, so there are no sample identifiers to match on. "
            "Add a first row that names the columns."
        )
        doubts = (Doubt("header", cause),)
    rows = sheet.sample(line)
    if rows and not rows[0].cells[0] and not any(map(is_number, rows[0].cells)):
        line, rows = rows[0].line, rows[1:]  # Units, or the title of pandas' index.
    layout = Layout(line, names, *_split_columns(sheet, names, rows))
    if (
        spec is None
        or spec.orientation == "samples_in_rows"
        or SAMPLE_TITLE.fullmatch(key(names[layout.labels[0]]))
    ):
        matrix = read_layout(sheet, layout, "table", spec.decimal if spec else None)
        matrix = replace(matrix, features_in_rows=None)
    else:
        matrix = _read_samples(sheet, layout, spec)
    return replace(matrix, doubts=doubts + matrix.doubts)


def _read_samples(sheet: Sheet, layout: Layout, spec: LayerSpec) -> Matrix:
    """Read one column for each sample, where the titles may name measures or files too."""
    names, producer = list(layout.names), producer_of(layout.names[:100])
    if producer:
        layout = _as_produced(layout, producer)
    titles = {column: names[column] for column in layout.values}
    sure = bool(producer and producer.titled_measures)
    block = choose_block(sheet.name, titles, spec.column, sure=sure)
    samples = block.samples if block else titles
    for column, name in zip(samples, names_of_paths(list(samples.values())), strict=True):
        names[column] = name
    chosen = replace(layout, names=names, values=list(samples))
    matrix = read_layout(
        sheet, chosen, producer.name if producer else "table", spec.decimal, producer
    )
    renamed = any(names[column] != titles[column] for column in samples)
    matrix = replace(
        matrix,
        features_in_rows=None,
        written=tuple(titles[column] for column in samples) if renamed else (),
    )
    if block:
        others = (split_title(t)[0] or t for c, t in titles.items() if c not in samples)
        matrix = replace(
            matrix,
            kind=block.measure.kind,
            scale=block.measure.scale,
            measure=block.title,
            notes=(*matrix.notes, choice_note(block.title, others)),
        )
    if producer is None or (sure and not block):
        return matrix
    return replace(
        matrix,
        features_in_rows=True,
        traits=None,
        kind=producer.kind,
        scale=producer.scale or matrix.scale,
        named_by_file=len(samples) == 1 and producer.scale == "counts",
    )


def _as_produced(layout: Layout, producer: Producer) -> Layout:
    keys = [key(name) for name in layout.names]
    feature = next(keys.index(title) for title in producer.feature if title in keys)
    described = (*producer.annotations, *producer.rejected, *SYMBOLS)
    labels = [feature, *layout.labels, *(c for c in layout.values if keys[c] in described)]
    values = [column for column in layout.values if column not in labels]
    return replace(layout, labels=list(dict.fromkeys(labels)), values=values or layout.values)


def lacks_header(sheet: Sheet) -> bool:
    """Say whether the first row is data. Distinct whole numbers may well be sample names."""
    first, *others = sheet.header.cells or [""]
    if not first or names_identifiers(first) or not holds_numbers(others[:1000]):
        return False
    whole = all(cell.isdigit() for cell in others) and len(set(others)) == len(others)
    alike = len({len(cell) for cell in others}) == 1 or others == sorted(others, key=len)
    return not (whole and alike and len(others) > 5)


def _split_columns(
    sheet: Sheet, names: Sequence[str], rows: Sequence[Row]
) -> tuple[list[int], list[int]]:
    """Return the label columns, identifiers first, and the columns of values."""

    def is_text(column: int) -> bool:
        cells = [row.cell(column) for row in rows if row.cell(column) not in MISSING_NUMBER]
        return bool(cells) and not any(map(is_number, cells))

    def describes(column: int) -> bool:
        title = names[column]
        if ANNOTATION.fullmatch(key(title)):
            return True
        if names_identifiers(title):
            # A sample or a chromosome may be called X.
            return title != "X" or is_text(column)
        return len(rows) > 1 and is_text(column)

    # Annotations lie at the edges. Text further in is an error, and is reported as one.
    edges = {c for c in range(len(names)) if min(c, len(names) - 1 - c) < _EDGE}
    described = {column for column in edges if describes(column)}
    titled = [c for c in sorted(described) if names_identifiers(names[c])]
    numbered = not key(names[0]) and [row.cells[0] for row in rows[:2]] in (["0", "1"], ["1", "2"])
    if titled and (numbered or not (is_text(0) or 0 in described or not names[0])):
        identifier = titled[0]
        described |= {0} if numbered else set()
    else:
        identifier = 1 if numbered and 1 in described else 0
        described.add(0)
    first = [row.cell(identifier) for row in rows]
    if (
        holds_numbers(first)
        and sum(not cell.isdigit() for cell in first) > len(first) / 2 > 1
        and not titled
        and names[identifier]
    ):
        raise InputError(
            f"{sheet.name} has no identifiers: its first column holds {examples(first)}. "
            "Save it again with its row names."
        )
    values = [column for column in range(len(names)) if column not in described]
    if not values:
        raise InputError(
            f"{sheet.name} has no columns of numbers: its header on line {sheet.header.line} is "
            f"{examples(names)}. A layer has identifiers in its first row and first column, "
            "separated by tabs, commas or semicolons."
        )
    known = {c for c in described if ANNOTATION.fullmatch(key(names[c])) or c in titled}
    values = sorted({*values, *(c for c in described - known if values[0] < c < values[-1])})
    return [identifier, *sorted(described - {identifier, *values})], values


def settle_decimal(
    sheet: Sheet, cells: Iterable[str], declared: Decimal | None
) -> tuple[Decimal, tuple[Doubt, ...]]:
    """Return the decimal mark of these cells. Where they fit both, the other columns may tell."""
    decimal, unclear = (declared, None) if declared else decimal_mark(cells)
    if unclear is None:
        return decimal, ()
    mark: Decimal = "," if "," in unclear else "."
    plain = re.compile(rf"-?(\d+[{mark}](\d\d?|\d{{4,}})|(0|\d{{4,}})[{mark}]\d+)")
    if any(plain.fullmatch(cell) for row in sheet.head for cell in row.cells[1:100]):
        return mark, ()
    cause = f"{sheet.name}: the mark in {unclear} may set off decimals or thousands."
    return decimal, (Doubt("decimal", cause, 'decimal: "."  # or ","'),)


def read_layout(
    sheet: Sheet,
    layout: Layout,
    format_name: str,
    decimal: Decimal | None = None,
    producer: Producer | None = None,
) -> Matrix:
    """Read the numbers of a known layout. Its first label column names the rows."""
    rows = sheet.sample(layout.after)
    cells = (row.cell(column) for row in rows for column in layout.values[:100])
    decimal, doubts = settle_decimal(sheet, cells, decimal)
    labels, numbers = sheet.numbers(replace(layout, decimal=decimal))
    titles = [layout.names[column] for column in layout.labels]
    annotations = pd.DataFrame(dict(enumerate(labels)), dtype=object).set_axis(titles, axis=1)
    notes = list(sheet.notes)
    if (rejected := rejected_rows(producer, annotations, notes)).any():
        annotations, numbers = annotations[~rejected], numbers[~rejected]
    index = pd.Index(_row_names(annotations), dtype=object)
    columns = pd.Index([layout.names[column] for column in layout.values], dtype=object)
    values, dropped = _without_filler(pd.DataFrame(numbers, index, columns, copy=False), sheet.name)
    notes += dropped
    if decimal == ",":
        notes.append("Numbers have a decimal comma.")
    if any(titles[1:]):
        notes.append(
            f"Columns that are not measurements: {examples(filter(None, titles[1:]), 40)}."
        )
    others = annotations.iloc[:, 1:].set_axis(index)
    return Matrix(
        values,
        sheet.name,
        format_name,
        corner=titles[0],
        genes=_annotation(others, SYMBOLS),
        biotypes=_annotation(others, ("gene_type", "gene_biotype", "biotype")),
        traits=others if others.shape[1] else None,
        notes=tuple(notes),
        doubts=doubts,
    )


def _row_names(annotations: pd.DataFrame) -> pd.Series:
    """cBioPortal leaves some symbols empty, and gives an Entrez identifier beside them."""
    names = annotations.iloc[:, 0]
    names = names.mask(names.isin(("NA", "NaN", "nan")), "")
    entrez = find_column(annotations.columns, ("entrez_gene_id",))
    return names if entrez is None else names.mask(names == "", annotations.iloc[:, entrez])


def _annotation(annotations: pd.DataFrame, titles: Sequence[str]) -> pd.Series | None:
    column = find_column(annotations.columns, titles)
    if column is None:
        return None
    cells = annotations.iloc[:, column]
    return cells[~cells.isin(MISSING_NUMBER)]


def _without_filler(values: pd.DataFrame, source: str) -> tuple[pd.DataFrame, list[str]]:
    notes = []
    if (unnamed := values.columns == "").any():
        if values.loc[:, unnamed].notna().any(axis=None):
            raise InputError(
                f"{source}: column {unnamed.argmax() + 2} holds numbers but has no name. "
                "Name it, or delete it."
            )
        values = values.loc[:, ~unnamed]
    if values.shape[1] > 1 and _SUMMARY.fullmatch(values.columns[-1]):
        notes.append(f"Left out the last column, {values.columns[-1]!r}.")
        values = values.iloc[:, :-1]
    nameless = values.index == ""
    if lost := int(values[nameless].notna().any(axis=1).sum()):
        if lost > len(values) / 2:
            raise InputError(f"{source}: {lost} rows have no identifier. Fill the first column.")
        notes.append(f"Rows left out for having no identifier: {lost}.")
    tally = np.zeros(len(values), bool)
    for position in {*range(len(values))[:5], *range(len(values))[-6:]}:
        name = values.index[position]
        tally[position] = name.startswith(_TALLY) or (
            position > 0 and bool(_SUMMARY.fullmatch(name))
        )
    if tally.any():
        notes.append(f"Left out rows that are tallies: {examples(values.index[tally], 6)}.")
    if (nameless | tally).any():
        values = values[~(nameless | tally)]
    if values.empty:
        raise InputError(f"{source} has a header but no rows of data. Export it again.")
    return values, notes
