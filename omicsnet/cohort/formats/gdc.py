"""The GDC's sample sheet and clinical tables."""

import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from omicsnet.cohort.cells import Decimal, as_text, find_column, is_number, key
from omicsnet.cohort.tables import column_numbers, read_columns
from omicsnet.cohort.tables.sheets import Sheet

_ENTITY = re.compile(r"^(cases|project|demographic|diagnoses|follow_ups)_(?!id$)")
_CASE = ("case_submitter_id", "submitter_id")
_NOT_THE_CASES = ("treatments_", "follow_ups_submitter_id")
_SHEET = {
    "folder": ("file_id",),
    "file": ("file_name",),
    "patient": ("case_id",),
    "sample": ("sample_id",),
    "type": ("sample_type", "tissue_type"),
    "descriptor": ("tumor_descriptor",),
}


def is_sample_sheet(sheet: Sheet) -> bool:
    """Say whether a sheet lists files with their samples."""
    return {"file_id", "file_name", "sample_id"} <= set(map(key, sheet.header.cells[:30]))


def read_sample_sheet(sheet: Sheet) -> pd.DataFrame:
    """Return folder, file, patient, sample and type. Of a tumour and its normal, the tumour."""
    table = read_columns(sheet, **_SHEET).dropna(subset=["sample"]).fillna("")
    records = []
    for row in table.itertuples():
        samples, types = row.sample.split(", "), row.type.split(", ")
        tumours = [
            i for i, kind in enumerate(types[: len(samples)]) if "normal" not in kind.lower()
        ]
        chosen = tumours[0] if tumours else 0
        patient = row.patient.split(", ")[0] or samples[chosen]
        kind = f"{row.descriptor.split(', ')[: chosen + 1][-1]} {types[chosen]}".strip()
        records.append((row.folder, row.file, patient, samples[chosen], kind))
    return pd.DataFrame(records, columns=["folder", "file", "patient", "sample", "type"])


def samples_of_files(listing: pd.DataFrame, paths: Sequence[Path]) -> dict[Path, str]:
    """Match files by their folder, which is the file's identifier, or else by a unique name."""
    folders = dict(zip(listing["folder"], listing["sample"], strict=True))
    plain = listing.assign(file=listing["file"].str.removesuffix(".gz"))
    plain = plain.drop_duplicates("file", keep=False)
    names = dict(zip(plain["file"], plain["sample"], strict=True))
    found = {p: folders.get(p.parent.name) or names.get(p.name.removesuffix(".gz")) for p in paths}
    return {path: sample for path, sample in found.items() if sample}


def is_clinical(names: Sequence[str]) -> bool:
    """Say whether these are the titles of one of the GDC's tables of cases."""
    plain = {_ENTITY.sub("", key(name)) for name in names}
    # Xena's copy has these too, but a row for each sample.
    return "case_id" in plain and bool(plain & set(_CASE)) and "sample" not in plain


def is_follow_up(names: Sequence[str]) -> bool:
    """Say whether this is follow_up.tsv, which since 2025 holds the times of the living."""
    plain = {_ENTITY.sub("", key(name)) for name in names}
    return is_clinical(names) and "days_to_follow_up" in plain and "vital_status" not in plain


def one_row_per_case(source: str, table: pd.DataFrame, decimal: Decimal | None) -> pd.DataFrame:
    """Fold the rows of a case's diagnoses or visits into one, led by the primary disease."""
    visits = is_follow_up(table.columns)
    table = table.loc[:, [not key(name).startswith(_NOT_THE_CASES) for name in table]]
    table = table.set_axis([_ENTITY.sub("", key(name)) for name in table], axis=1)
    table = table.loc[:, ~table.columns.duplicated()]
    case = table.columns[find_column(table.columns, _CASE)]
    table = table.rename(columns={case: "sample"}).dropna(subset="sample")
    # The other columns of a visit describe that day, not the patient.
    described = table[["sample", "days_to_follow_up"]] if visits else table
    if "diagnosis_is_primary_disease" in table:
        # Another diagnosis, such as a prior cancer, must not lend its stage.
        primary = table["diagnosis_is_primary_disease"].fillna("").str.lower() == "true"
        described = table[primary | ~primary.groupby(table["sample"]).transform("any")]
    cases = described.groupby("sample", sort=False).first().reset_index()
    for name in ("days_to_last_follow_up", "days_to_follow_up", "days_to_death"):
        if name in table:
            days = column_numbers(
                source, table[name].where(table[name].fillna("").map(is_number)), decimal
            )
            latest = days.groupby(table["sample"]).max()
            cases[name] = cases["sample"].map(latest.dropna().round().map(as_text))
    lines = described.index[~described["sample"].duplicated()]
    return cases.set_axis(lines).astype(object)


def describe_sample_sheet(listing: pd.DataFrame) -> str:
    """Count the files, samples and patients in a sentence."""
    types = ", ".join(f"{n} {kind}" for kind, n in listing["type"].value_counts().items())
    return (
        f"The sample sheet lists {len(listing)} files of {listing['sample'].nunique()} samples "
        f"from {listing['patient'].nunique()} patients: {types}."
    )
