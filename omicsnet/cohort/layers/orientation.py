"""Which way round a table lies."""

import re
from collections.abc import Callable, Collection, Sequence

from omicsnet.cohort.cells import key
from omicsnet.cohort.formats.matrix import Matrix
from omicsnet.cohort.identifiers import loose, name_pattern
from omicsnet.cohort.naming import FEATURE_TITLE, SAMPLE_TITLE, kind_of_features

_SAMPLE = re.compile(
    r"tcga|gsm\d|[sed]r[rsx]\d|c3[ln]\W\d|(sample|patient|case|subject|donor)", re.I
)
_FEATURE = re.compile(
    r"(gene|feature|probe|protein|prot|antibody|cpg|mrna|mirna|rppa|meth[a-z]*|cnv)[\W_]?\d", re.I
)
# A few of the genes that any panel, and no list of patients, is likely to hold.
_GENES = frozenset(
    """A1BG A2M ACTB AKT1 ALK APC AR ATM BRAF BRCA1 BRCA2 CCND1 CD274 CD8A CDH1 CDKN2A CTNNB1 EGFR
    ERBB2 ESR1 GAPDH GATA3 IDH1 KRAS KRT5 MET MKI67 MYC NF1 PGR PIK3CA PTEN RB1 TP53 TP63 TTN VEGFA
    VIM XIST""".split()  # noqa: SIM905
)


def features_in_rows(
    matrix: Matrix, patients: Collection[str] = (), features: Collection[str] = ()
) -> bool | None:
    """Weigh the evidence, strongest first; None where there is none.

    `patients` and `features` are names known from elsewhere.
    """
    if matrix.features_in_rows is not None:
        return matrix.features_in_rows
    rows, columns = (_spread(axis.tolist()) for axis in matrix.values.axes)
    known, expected = {loose(name) for name in patients}, set(features)
    # Each is high for an axis of features.
    signs: list[tuple[Callable[[Sequence[str]], float], float]] = [
        (lambda names: -_share(names, lambda name: name[:4].upper() == "TCGA"), 0.5),
        (lambda names: _share(names, expected.__contains__), 0.1),
        (lambda names: -_share(names, lambda name: loose(name) in known), 0.1),
        (lambda names: kind_of_features(names) is not None, 0.5),
        (lambda names: _share(names, _FEATURE.match) - _share(names, _SAMPLE.match), 0.5),
    ]
    for sign, margin in signs:
        if abs(difference := sign(rows) - sign(columns)) >= margin:
            return difference > 0
    in_rows, in_columns = (not _GENES.isdisjoint(axis) for axis in matrix.values.axes)
    if in_rows != in_columns:
        return in_rows
    if min(len(rows), len(columns)) >= 5 and abs(gap := _variety(rows) - _variety(columns)) > 0.4:
        return gap > 0
    if FEATURE_TITLE.fullmatch(key(matrix.corner)) or matrix.genes is not None:
        return True
    if SAMPLE_TITLE.fullmatch(key(matrix.corner)):
        return False
    # A layer of one feature is no use, so a lone row or column is a patient.
    return len(columns) == 1 if min(len(rows), len(columns)) == 1 else None


def _spread(names: list[str]) -> list[str]:
    return names[:: max(1, len(names) // 500)]


def _share(names: Sequence[str], test: Callable[[str], object]) -> float:
    return sum(bool(test(name)) for name in names) / len(names)


def _variety(names: Sequence[str]) -> float:
    """Patients are numbered after a few patterns, whereas genes have names of their own."""
    return len(set(map(name_pattern, names))) / len(names)
