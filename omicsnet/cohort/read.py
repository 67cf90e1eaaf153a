"""Read a cohort, and further tables about its patients."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from omicsnet.cohort.cells import examples, find_column
from omicsnet.cohort.clinical.columns import one_spelling
from omicsnet.cohort.data import Cohort, Expected
from omicsnet.cohort.formats.table import read_numbers
from omicsnet.cohort.identifiers import loose, match_patients
from omicsnet.cohort.naming import names_identifiers
from omicsnet.cohort.references import References
from omicsnet.cohort.studies import join_studies
from omicsnet.cohort.survey import survey_cohort
from omicsnet.cohort.tables import open_sheet, read_rows
from omicsnet.cohort.unread import unread_notes
from omicsnet.errors import InputError

__all__ = ["Expected", "read_cohort", "read_labels", "read_patient_numbers"]

_LABEL_TITLES = ("subtype", "label", "cluster", "class", "group")


def read_cohort(
    source: Any,
    references: References | None = None,
    *,
    layers: Sequence[str] | None = None,
    shared: Sequence[str] | None = None,
    expected: Mapping[str, Expected] | None = None,
) -> Cohort:
    """Read a folder, a file, a cohort.yaml, an AnnData, a MuData or a dict of DataFrames.

    A list of these is joined as several studies. `layers` names the layers to read. Studies must
    have features in common in each of those, or else of `shared`, or else in all. `expected`
    describes a model's layers, for patients who are to be assigned; their layers then need not
    have anyone in common.
    """
    if isinstance(source, Cohort):
        return source.select(layers)
    if isinstance(source, list | tuple):
        studies = [read_cohort(each, references, expected=expected) for each in source]
        return join_studies(studies, shared if layers is None else layers).select(layers)
    survey = survey_cohort(source, references or References(), layers, expected)
    cohort = survey.cohort
    for doubt in survey.doubts:
        if not (expected and doubt.topic in ("time_unit", "time", "event")):
            raise InputError(doubt.message)
        # Assigning patients does not need their survival.
        cohort = replace(cohort, notes=(*cohort.notes, doubt.message))
    if not cohort.layers:
        raise InputError(
            f"{cohort.name} has no layer. Name each table after its layer, as in mrna.tsv, "
            f"or list the files in a cohort.yaml. {' '.join(unread_notes(survey.unread))}".strip()
        )
    return cohort


def read_labels(
    source: str | Path | pd.Series | pd.DataFrame,
    patients: pd.Index,
    notes: list[str] | None = None,
) -> pd.Series:
    """Return the subtypes in a table of sample and subtype, for those of `patients` in it."""
    notes = [] if notes is None else notes
    if isinstance(source, pd.Series):
        source = source.rename("subtype").rename_axis("sample").to_frame()
    sheet = open_sheet(source, name="the table of labels")
    path, table = sheet.name, read_rows(sheet).dropna(axis=1, how="all")
    if table.shape[1] < 2:
        raise InputError(
            f"{path} needs two columns, sample and subtype, and a row for each patient."
        )
    known, titles = {loose(patient) for patient in patients}, table.iloc[0].fillna("").tolist()
    matches = table.map(lambda cell: loose(cell) in known, na_action="ignore").eq(True)
    sample = int(matches.sum().argmax())
    others = [column for column in range(table.shape[1]) if column != sample]
    label = find_column([titles[column] for column in others], _LABEL_TITLES)
    if label is None and len(others) > 1:
        raise InputError(f"{path} has several columns ({examples(titles, 8)}). Call one `subtype`.")
    if label is not None or names_identifiers(titles[sample]):
        table = table.iloc[1:]
    pairs = table.iloc[:, [sample, others[label or 0]]].dropna()
    if pairs.empty:
        raise InputError(f"{path} has no row with both a sample and a subtype. Fill them in.")
    found = match_patients(path, pairs.iloc[:, 0].tolist(), patients)
    labels = pairs.iloc[list(found.values()), 1].set_axis(pd.Index(list(found), name="sample"))
    if others_labelled := len(pairs) - len(labels):
        notes.append(f"Not used: {others_labelled:,} of the labels in {path} match no patient.")
    return one_spelling(labels.rename("subtype"), notes)


def read_patient_numbers(path: str | Path, patients: pd.Index) -> pd.DataFrame:
    """Return patients by variables from a numeric table in either orientation."""
    table, known = read_numbers(path), {loose(patient) for patient in patients}
    down, across = (sum(loose(name) in known for name in axis) for axis in table.axes)
    table = table.T if across > down else table
    found = match_patients(str(path), table.index.tolist(), patients)
    return table.iloc[list(found.values())].set_axis(pd.Index(list(found), name="sample"))
