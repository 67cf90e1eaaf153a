"""Tables with one row for each patient, in the layouts that their producers give them."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

import pandas as pd

from omicsnet.cohort.cells import MISSING, examples, find_column, is_number, key
from omicsnet.cohort.clinical.columns import ClinicalColumns
from omicsnet.cohort.clinical.titles import plain, read_title
from omicsnet.cohort.codes import blank_clinical_codes
from omicsnet.cohort.formats import gdc
from omicsnet.cohort.identifiers import (
    Origin,
    Origins,
    choose_samples,
    loose,
    origin,
    repeats,
    tissue_of,
)
from omicsnet.cohort.naming import SAMPLE_TITLE
from omicsnet.cohort.spec import ClinicalSpec
from omicsnet.cohort.tables import read_cells, read_columns
from omicsnet.cohort.tables.sheets import Sheet
from omicsnet.errors import InputError

_IDENTIFIERS = ("sample", "sample_id", "sampleid", "bcr_patient_barcode", "patient_id", "patient")
_VARIABLES = re.compile(
    r"(os|dss|pfs|pfi|dfs|rfs)_(time|event|status|months)|vital_status|days_to_death"
    r"|overall_survival.*|age|sex|gender|stage|grade|histology|subtype|batch"
)

# A wide table with these may be a layer that has a few annotations.
_LIKELY_VARIABLES = re.compile(rf"{_VARIABLES.pattern}|age_.*|.*_(stage|grade|status)|follow_?up.*")
_NARROW = 50
_WORKBOOK = re.compile(r"\.(xls[xmb]?|ods)$", re.IGNORECASE)


def looks_clinical(sheet: Sheet) -> bool:
    """Say whether a table names clinical variables, along either edge."""
    edges = (sheet.header.cells[:300], [row.cells[0] for row in sheet.head])
    if gdc.is_clinical(edges[0]):
        return True
    rows = [row for row in sheet.head if row.line > sheet.header.line]
    cells = [cell for row in rows for cell in row.cells[1:40] if cell not in MISSING]
    mostly_words = len(rows) > 1 and sum(map(is_number, cells)) < 0.2 * len(cells)
    titles = _LIKELY_VARIABLES if len(edges[0]) < _NARROW else _VARIABLES
    outcomes = [read_title(key(name)) for name in edges[0]] if len(edges[0]) < _NARROW else []
    return (
        mostly_words
        or sum(title.known and title.part is not None for title in outcomes) > 1
        or _count_variables(edges[0], titles) > 1
        or _count_variables(edges[1]) > 1
    )


def _count_variables(names: Sequence[str], titles: re.Pattern[str] = _VARIABLES) -> int:
    return sum(bool(titles.fullmatch(plain(key(name)))) for name in names)


def read_patient_rows(
    sheet: Sheet, spec: ClinicalSpec, known: Collection[str], origins: Origins, notes: list[str]
) -> ClinicalColumns:
    """Read a clinical table as text. `known` holds names that may be patients of the layers."""
    line, names = sheet.header
    table = _without_further_headers(read_cells(sheet, line, names))
    notes.extend(sheet.notes)
    # Many of the GDC's projects have no visits to list.
    if table.empty and gdc.is_follow_up(names):
        notes.append(f"{sheet.name} lists no visits.")
        return patient_rows(sheet.name, pd.DataFrame(), spec, origins, notes)
    if table.empty:
        raise InputError(f"{sheet.name} has a header but no rows of data. Export it again.")
    patients = {loose(name) for name in known}
    if not patients and {"sample_id", "patient_id"} <= set(map(key, names)):
        origins = read_origins(sheet)
    sideways = _on_its_side(table, patients)
    if gdc.is_clinical(names):
        rows, table = len(table), gdc.one_row_per_case(sheet.name, table, spec.decimal)
        visits = " Of their visits, only the latest day is used." * gdc.is_follow_up(names)
        notes.append(f"{rows} rows of the GDC's table gave {len(table)} patients.{visits}")
    elif sideways:
        notes.append("Patients are in columns.")
        variables = table.iloc[:, 0].fillna("").tolist()
        table = table.iloc[:, 1:].T.set_axis(variables, axis=1)
        table = table.loc[:, table.columns != "sample"].reset_index(names="sample")
    table = _with_keys(table, sheet.name)
    identifier = _identifier_column(table, spec, patients, origins, sheet.name)
    samples = table.pop(identifier)
    places = pd.Series(["" if sideways else f", line {n}" for n in table.index], table.index)
    kept = samples.notna() & ~samples.fillna("").str.fullmatch(r"(?i)(grand )?totals?|sum")
    if not kept.all():
        notes.append(f"Rows left out as totals, or for having no identifier: {(~kept).sum()}.")
    marked = kept & samples.fillna("").str.startswith("#")
    # Where the layers or all the rows have the mark, it is part of the name.
    commented = marked & ~samples.isin({*known, *origins})
    if commented.any() and not marked.equals(kept):
        notes.append(f"Rows left out as comments: {examples(samples[commented])}.")
        kept &= ~commented
    read = patient_rows(
        sheet.name, table[kept].set_axis(samples[kept]), spec, origins, notes, places[kept]
    )
    used = {"id": identifier == key(spec.id or ""), "sheet": bool(_WORKBOOK.search(sheet.name))}
    return replace(read, settings=read.settings.union(filter(used.get, used)))


def patient_rows(
    source: str,
    table: pd.DataFrame,
    spec: ClinicalSpec,
    origins: Origins,
    notes: list[str],
    places: pd.Series | None = None,
) -> ClinicalColumns:
    """Keep one row for each patient of a table of text that is indexed by sample."""
    table = _with_keys(table, source)
    chosen, said = choose_samples(table.index.tolist(), origins, normals=True)
    notes.extend(said)
    index, rows = pd.Index(list(chosen), name="sample", dtype=object), list(chosen.values())
    text = table.iloc[rows].set_axis(index).drop(columns="sample", errors="ignore")
    # In a column with gaps, pandas writes a code such as -999 as -999.0.
    missing = {code: text.isin((code, f"{code}.0", f"{code},0")) for code in spec.missing}
    for cells in (text.isin(MISSING), *missing.values()):
        text = text.mask(cells)
    text = blank_clinical_codes(text.astype(object), spec.decimal, notes)
    where = "" if places is None else places.iloc[rows].to_numpy()
    return ClinicalColumns(
        source,
        text,
        pd.Series(where, index, dtype=object),
        spec,
        repeats(source, table.index.tolist()),
        frozenset(f"missing.{code}" for code, cells in missing.items() if cells.any(axis=None)),
    )


def _without_further_headers(table: pd.DataFrame) -> pd.DataFrame:
    """Drop Biotab's second and third header rows, and Firehose's second."""
    for position, row in enumerate(table.head(2).fillna("").to_numpy()):
        if row[0].startswith("CDE_ID") or key(row[0]) == "composite_element_ref":
            return table.iloc[position + 1 :]
    return table


def _on_its_side(table: pd.DataFrame, patients: Collection[str]) -> bool:
    across, down = table.columns[1:].tolist(), table.iloc[:, 0].dropna().tolist()
    if _count_variables(across) != _count_variables(down):
        return not _count_variables(across) and _matches(down, patients) == 0
    if _matches(across, patients) > max(1, _matches(down, patients)):
        return True
    return key(table.columns[0]) in ("attrib_name", "hybridization_ref")


def _matches(
    names: Sequence[str], patients: Collection[str], origins: Origins | None = None
) -> int:
    found = {origin(name, origins).patient for name in names[:5000]}
    if not patients:
        return sum(name.startswith("TCGA-") for name in found)
    return sum(loose(name) in patients for name in found)


def _with_keys(table: pd.DataFrame, source: str) -> pd.DataFrame:
    """Name the columns in lower case. A repeated name is an error unless its values agree."""
    columns: dict[str, pd.Series] = {}
    for position, title in enumerate(map(str, table.columns)):
        name, cells = key(title) or f"column_{position + 1}", table.iloc[:, position]
        if not key(title) and cells.isna().all():
            continue
        if name in columns and not columns[name].equals(cells):
            if list(table.columns).count(title) > 1 and _VARIABLES.fullmatch(name):
                raise InputError(f"{source} has two different columns called {title!r}. Keep one.")
            name = f"{name}_{position + 1}"
        columns[name] = cells
    return pd.DataFrame(columns, table.index)


def _identifier_column(
    table: pd.DataFrame,
    spec: ClinicalSpec,
    patients: Collection[str],
    origins: Origins,
    source: str,
) -> str:
    names: list[str] = table.columns.tolist()
    if spec.id and key(spec.id) in names:
        return key(spec.id)
    if spec.id and len(spec.file) == 1:
        raise InputError(f"{source} has no column {spec.id!r}. Choose from: {examples(names, 40)}.")
    titled = [name for name in _IDENTIFIERS if name in names]
    titled += [name for name in names if SAMPLE_TITLE.fullmatch(name) or name in ("id", "name")]
    first = [] if not names or _VARIABLES.fullmatch(names[0]) else names[:1]
    wordy = [name for name in names[:60] if not any(map(is_number, table[name].dropna()[:5]))]
    candidates = [
        name for name in dict.fromkeys(titled + first + wordy) if table[name].notna().any()
    ]
    counts = {c: _matches(table[c].dropna().tolist(), patients, origins) for c in candidates}
    best = max(counts.values(), default=0)
    usable = [c for c in candidates if (counts[c] > 0.9 * best if best else c in titled + first)]
    if not usable:
        raise InputError(
            f"{source} has no filled column of identifiers among {examples(names, 8)}. "
            "Call that column `sample`, or name it with `id:` under `clinical:` in cohort.yaml."
        )
    return usable[0]


def read_origins(sheet: Sheet) -> dict[str, Origin]:
    """Read a table of samples and their patients: the GDC's, cBioPortal's or the user's."""
    if gdc.is_sample_sheet(sheet):
        table = gdc.read_sample_sheet(sheet)
    else:
        wanted = {
            "sample": ("sample_id", "sample"),
            "patient": ("patient_id", "patient", "case_id"),
        }
        if any(find_column(sheet.header.cells, names) is None for names in wanted.values()):
            raise InputError(f"{sheet.name} needs the columns `sample` and `patient`. Add them.")
        table = read_columns(sheet, **wanted, type=("sample_type", "tissue_type", "type"))
    rows = table.dropna(subset=["sample", "patient"]).itertuples()
    return {
        row.sample: Origin(origin(row.patient).patient, tissue_of(str(row.type))) for row in rows
    }
