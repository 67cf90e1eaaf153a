"""Hand a sheet to the reader of its format."""

from dataclasses import replace

from omicsnet.cohort.cells import Decimal, key
from omicsnet.cohort.formats import firehose, gct, geo, gistic, long, maf, seg, single
from omicsnet.cohort.formats.matrix import Matrix
from omicsnet.cohort.formats.table import read_grid
from omicsnet.cohort.sheets import Sheet

_READERS = (gct, geo, gistic, maf, seg, long)
_READERS_WITH_A_CHOICE = (firehose, single)


def has_known_format(sheet: Sheet) -> bool:
    return any(reader.recognises(sheet) for reader in (*_READERS, *_READERS_WITH_A_CHOICE))


def read_matrix(
    sheet: Sheet, *, column: str | None = None, decimal: Decimal | None = None
) -> Matrix:
    """Read measurements. `column` picks among several that a file has for each sample."""
    matrix: Matrix
    for reader in _READERS:
        if sheet.head and reader.recognises(sheet):
            matrix = reader.read(sheet)
            return matrix
    for reader in _READERS_WITH_A_CHOICE:
        if reader.recognises(sheet):
            matrix = reader.read(sheet, column)
            return matrix
    matrix = read_grid(sheet, decimal)
    titles = [key(title) for title in sheet.header.cells[:3]]
    if titles[0] == "chromosome_arm" or titles[2:] == ["cytoband"]:
        return replace(matrix, format="GISTIC", kind="cnv", features_in_rows=True)
    if titles == ["sample_id", "cancer_type", "sample_type"]:
        return replace(matrix, format="TCPA", kind="rppa", scale="log", features_in_rows=False)
    return matrix
