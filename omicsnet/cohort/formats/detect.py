"""Hand a sheet to the reader of its format."""

from dataclasses import replace

from omicsnet.cohort.cells import key
from omicsnet.cohort.formats import firehose, gct, geo, gistic, long, maf, seg, single
from omicsnet.cohort.formats.matrix import Matrix
from omicsnet.cohort.formats.producers import producer_of
from omicsnet.cohort.formats.table import read_grid
from omicsnet.cohort.spec import LayerSpec
from omicsnet.cohort.tables.sheets import Sheet

_FORMATS = (gct, geo, gistic, maf, seg, long, firehose)


def has_known_format(sheet: Sheet) -> bool:
    """Say whether a sheet is in a named format, or from a known program."""
    known = any(module.recognises(sheet) for module in (*_FORMATS, single))
    return known or producer_of(sheet.header.cells[:100]) is not None


def read_matrix(sheet: Sheet, spec: LayerSpec) -> Matrix:
    """Read a sheet by its format, or else as a plain table."""
    for module in _FORMATS:
        if module.recognises(sheet):
            return module.read(sheet, spec)  # type: ignore[no-any-return]
    if producer_of(sheet.header.cells[:100]) is None:
        if melted := long.read_untitled(sheet, spec):
            return melted
        if spec.orientation != "samples_in_rows" and single.recognises(sheet, spec.column):
            return single.read(sheet, spec)
    matrix = read_grid(sheet, spec)
    titles = [key(title) for title in sheet.header.cells[:3]]
    if titles[0] == "chromosome_arm" or titles[2:] == ["cytoband"]:
        return replace(matrix, format="GISTIC", kind="cnv", features_in_rows=True)
    if titles == ["sample_id", "cancer_type", "sample_type"]:
        return replace(matrix, format="TCPA", kind="rppa", scale="log", features_in_rows=False)
    return matrix
