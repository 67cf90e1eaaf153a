"""Lists of mutations: MAF, and Xena's shorter form of it."""

import numpy as np
import pandas as pd

from omicsnet.cohort.cells import examples, find_column, key
from omicsnet.cohort.formats.matrix import Matrix
from omicsnet.cohort.spec import LayerSpec
from omicsnet.cohort.tables import columns_note, read_columns
from omicsnet.cohort.tables.limits import check_layer_size
from omicsnet.cohort.tables.sheets import Sheet

_COLUMNS = {
    "sample": ("tumor_sample_barcode", "sample_id", "sample"),
    "gene": ("hugo_symbol", "gene"),
    "effect": ("variant_classification", "effect"),
}
# MAF's classes, and the Sequence Ontology's terms, that change a protein.
_DAMAGING = (
    r"missense|nonsense|nonstop|frame_?shift|in_?frame|splice_(?:site|acceptor|donor_variant)"
    r"|translation_start|stop_(?:gained|lost)|start_lost|protein_altering|non_?synonymous"
    r"|stopgain|stoploss|truncating|indel"
)


def recognises(sheet: Sheet) -> bool:
    """Say whether a sheet has a row for each mutation."""
    names = sheet.header.cells[:300]
    found = {title for title, keys in _COLUMNS.items() if find_column(names, keys) is not None}
    barcode = find_column(names, ["tumor_sample_barcode"]) is not None
    return len(found) == 3 or (barcode and "gene" in found)


def read(sheet: Sheet, spec: LayerSpec) -> Matrix:
    """Return genes by samples: 1 where a mutation changes the protein."""
    calls = read_columns(sheet, **_COLUMNS).dropna(subset=["sample", "gene"])
    effects = calls["effect"].fillna("missense")
    kinds = pd.Series(effects.unique(), dtype=object)
    harmless = kinds[~kinds.map(key).astype(object).str.contains(_DAMAGING).astype(bool)]
    counted = ~effects.isin(harmless).to_numpy()
    rows, genes = pd.factorize(calls["gene"], sort=True)
    columns, samples = pd.factorize(calls["sample"], sort=True)
    check_layer_size(sheet.name, patients=len(samples), features=len(genes))
    values = np.zeros((len(genes), len(samples)), np.float32)
    values[rows[counted], columns[counted]] = 1
    note = f"{len(calls)} mutations, of which {counted.sum()} change a protein and count as 1"
    note += f"; not counted: {examples(sorted(harmless), 8)}." if len(harmless) else "."
    return Matrix(
        pd.DataFrame(values, genes, samples).drop(index="Unknown", errors="ignore"),
        sheet.name,
        "MAF",
        kind="mutation",
        scale="binary",
        absent_is_zero=True,
        notes=(*sheet.notes, columns_note(sheet, _COLUMNS), note),
    )
