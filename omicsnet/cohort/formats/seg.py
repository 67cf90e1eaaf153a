"""Copy-number segments."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from omicsnet.cohort.cells import find_column
from omicsnet.cohort.data import Genome
from omicsnet.cohort.formats.matrix import Matrix
from omicsnet.cohort.scales import COPIES_NOTE, are_copies, copies_to_ratio
from omicsnet.cohort.spec import LayerSpec
from omicsnet.cohort.tables import column_numbers, columns_note, read_columns
from omicsnet.cohort.tables.sheets import Sheet
from omicsnet.errors import InputError

_COLUMNS = {
    "sample": ("sample", "id", "sample_id", "sampleid", "barcode", "gdc_aliquot", "gdc_aliquot_id"),
    "chrom": ("chromosome", "chrom", "chr"),
    "start": ("start", "loc_start", "start_bp", "start_position", "start_pos", "startpos"),
    "end": ("end", "loc_end", "end_bp", "stop", "end_position", "end_pos", "endpos"),
    "value": ("segment_mean", "seg_mean", "seg_cn", "value", "log2", "log2_ratio", "copy_number"),
}


def recognises(sheet: Sheet) -> bool:
    """Say whether a sheet has the five columns of a segment."""
    names = sheet.header.cells
    return len(names) < 15 and all(find_column(names, k) is not None for k in _COLUMNS.values())


def read(sheet: Sheet, spec: LayerSpec) -> Matrix:
    """Read the segments as log2 ratios. Values by band are made later."""
    table = read_columns(sheet, **_COLUMNS)
    for name in ("start", "end", "value"):
        table[name] = column_numbers(sheet.name, table[name], spec.decimal)
    notes = [*sheet.notes, columns_note(sheet, _COLUMNS)]
    if incomplete := int(table.isna().any(axis=1).sum()):
        notes.append(f"Segments left out for an empty cell: {incomplete:,}.")
    table = table.dropna()
    if table.empty:
        raise InputError(f"{sheet.name} has a header but no complete segments. Export it again.")
    if len(backward := table.index[(table["end"] < table["start"]) | (table["end"] > 1e10)]):
        raise InputError(
            f"{sheet.name}, line {backward[0]}: the segment ends before it starts, or beyond "
            "any chromosome. Correct it."
        )
    chromosomes = {name: chromosome(name) for name in table["chrom"].unique()}
    table = table.assign(chrom=table["chrom"].map(chromosomes))
    if are_copies(table["value"].to_numpy()):
        table["value"] = copies_to_ratio(table["value"])
        notes.append(COPIES_NOTE)
    # Only the current GDC, which is on hg38, heads its first column so.
    current_gdc = sheet.header.cells[0].startswith("GDC_Aliquot")
    return Matrix(
        pd.DataFrame(columns=table["sample"].unique(), dtype=np.float32),
        sheet.name,
        "segments",
        kind="cnv",
        scale="log",
        segments=table.astype({"start": np.int64, "end": np.int64}).reset_index(drop=True),
        genome="hg38" if current_gdc else named_genome(Path(sheet.name).name),
        notes=tuple(notes),
    )


def chromosome(name: str) -> str:
    """Write a chromosome as UCSC does, so that 23 is chrX."""
    bare = re.sub(r"^chr|\.0$", "", name, flags=re.IGNORECASE).upper()
    return "chr" + {"23": "X", "24": "Y"}.get(bare, bare)


def named_genome(text: str) -> Genome | None:
    """Return the genome build that a text mentions."""
    if re.search("hg38|grch38", text, re.IGNORECASE):
        return "hg38"
    return "hg19" if re.search("hg19|grch37", text, re.IGNORECASE) else None
