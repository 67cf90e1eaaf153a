"""GEO series matrices, and the platform tables that name their probes."""

import re
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

import pandas as pd

from omicsnet.cohort.cells import examples, find_column, key
from omicsnet.cohort.formats.matrix import Matrix
from omicsnet.cohort.formats.table import read_layout
from omicsnet.cohort.spec import LayerSpec
from omicsnet.cohort.tables.files import open_text
from omicsnet.cohort.tables.sheets import Layout, Row, Sheet
from omicsnet.errors import InputError

FORMAT = "GEO series matrix"
_SYMBOL_TITLES = ("gene_symbol", "symbol", "genesymbol", "ilmn_gene", "gene_assignment")
_SINGLE_TRAITS = {"!Sample_title": "title", "!Sample_source_name_ch1": "source"}


def recognises(sheet: Sheet) -> bool:
    """Say whether a sheet opens with GEO's tags."""
    return sheet.head[0].cells[0].lower().startswith(("!series_", "!sample_"))


def read(sheet: Sheet, spec: LayerSpec) -> Matrix:
    """Read the values, and the samples' characteristics."""
    table = [row for row in sheet.head if not row.cells[0].startswith("!")]
    if len(table) < 2 or len(table[0].cells) < 2:
        raise InputError(
            f"{sheet.name} describes samples but holds no measurements. For sequencing, GEO "
            "keeps those in the series' supplementary files: use one of them."
        )
    line, names = table[0]
    matrix = read_layout(
        sheet, Layout(line, names, [0], range(1, len(names))), FORMAT, spec.decimal
    )
    described = [row for row in sheet.head if row.line < line]
    expression = any(
        row.cells[0] == "!Series_type" and row.cell(1).startswith("Expression profiling")
        for row in described
    )
    return replace(
        matrix, traits=_traits(described, names[1:]), kind="mrna" if expression else None
    )


def _traits(rows: list[Row], samples: list[str]) -> pd.DataFrame:
    """Each cell names its own trait, since GEO shifts cells up where a sample lacks one."""
    records: list[dict[str, str]] = [{} for _ in samples]
    for _, (tag, *cells) in rows:
        for record, cell in zip(records, cells, strict=False):
            trait, colon, value = cell.partition(":")
            if tag in _SINGLE_TRAITS:
                record[_SINGLE_TRAITS[tag]] = cell
            elif tag.startswith("!Sample_characteristics") and colon:
                record.setdefault(trait.strip(), value.strip())
    return pd.DataFrame(records, index=samples).fillna("")


def is_platform(path: Path) -> bool:
    """Say whether a file is named as GEO names a platform's table."""
    return bool(re.match(r"gpl\d", path.name, re.IGNORECASE))


def platform_genes(path: Path) -> pd.Series | None:
    """Return each probe's genes from a table as GEO serves it; None if it was saved otherwise."""
    with open_text(path) as (stream, _):
        lines = takewhile(lambda line: not line.startswith("!platform_table_end"), stream)
        rows = (line.rstrip("\r\n").split("\t") for line in lines if line.strip()[:1] not in "^!#")
        titles = next(rows, [""])
        if key(titles[0]) != "id" or len(titles) < 2:
            return None
        if (column := find_column(titles, _SYMBOL_TITLES)) is None:
            raise InputError(
                f"{path} has no column of gene symbols, only {examples(titles, 12)}. Use the "
                "platform's annotation file (GPL....annot.gz), or a table of probe and gene."
            )
        pairs = {row[0].strip('" '): row[column].strip('" ') for row in rows if len(row) > column}
    genes = pd.Series(pairs, dtype=object)
    if key(titles[column]) == "gene_assignment":
        # Each of a probe's assignments reads: transcript // symbol // title // band // number.
        genes = genes.str.findall(r"(?:^|/// )[^/]* // ([^/ ]+)").str.join(";")
    return genes
