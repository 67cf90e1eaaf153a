"""Prediction, from a model and a cohort to a table of calls. It imports no Lightning."""

import csv
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pandas as pd

from omicsnet.cohort.paths import user_path
from omicsnet.cohort.read import read_cohort
from omicsnet.errors import InputError
from omicsnet.model.calls import shown
from omicsnet.model.crossing import save_calibration
from omicsnet.model.subtype_model import SubtypeModel
from omicsnet.report.tsv import write_table
from omicsnet.runs.folder import new_file, writable
from omicsnet.runs.inputs import open_references
from omicsnet.settings.predict import PredictSettings

# Other programs would fail to open plain text under these endings.
_OTHER_FORMATS = {
    *(".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".numbers", ".json", ".html", ".pdf"),
    *(".parquet", ".feather", ".h5", ".h5ad", ".rds", ".pkl", ".gz", ".bz2", ".xz", ".zip"),
}


def named_model(settings: PredictSettings) -> SubtypeModel:
    if settings.model is None:
        raise InputError("predict needs model=RUN: the folder of a finished run.")
    return SubtypeModel.load(settings.model)


def predict_calls(
    settings: PredictSettings, model: SubtypeModel, source: Any = None
) -> pd.DataFrame:
    """`source` is a cohort held in memory, in place of `settings.cohort`."""
    if source is None and settings.cohort is None:
        raise InputError("predict needs cohort=DIR: the patients to assign.")
    source = settings.cohort if source is None else source
    expected = model.expected(settings)
    places = (settings.out, settings.embedding, settings.rebuilt, settings.save_calibration)
    paths = [user_path(place).resolve() for place in places if place is not None]
    if len(set(paths)) < len(paths):
        raise InputError("Two of the outputs name one place. Give each its own.")
    if settings.save_calibration is not None and paths[-1].exists():
        raise InputError(f"{paths[-1]} already exists. Choose another save_calibration.")
    # No file takes its name until all are written.
    with ExitStack() as files:
        write_calls = _claim(files, "out", settings.out)
        write_embedding = _claim(files, "embedding", settings.embedding)
        references = open_references(settings.reference)
        cohort = read_cohort(source, references, layers=settings.layers, expected=expected)
        reading = model.read(cohort, settings)
        calls = model.warned(shown(reading.calls, model.all_names))
        write_calls(calls)
        if settings.embedding is not None:
            write_embedding(reading.embedding())
        if settings.rebuilt is not None:
            if not (rebuilt := reading.rebuilt()):
                raise InputError(
                    "No called patient lacks a layer that the network reads, so there is nothing "
                    "to rebuild. Leave out rebuilt=, or hide a layer with layers=[...]."
                )
            for name, table in rebuilt.items():
                _claim(files, "rebuilt", f"{settings.rebuilt}/{quote(name, safe='')}.tsv")(table)
        if settings.save_calibration is not None:
            assert reading.level and reading.level.crossing
            with writable(paths[-1]):
                save_calibration(reading.level.crossing, model, paths[-1])
    return calls


def _claim(files: ExitStack, setting: str, path: str | None) -> Callable[[pd.DataFrame], None]:
    """Refuse a place that cannot be written, and return what writes a table there."""
    if path is None:
        return lambda table: None
    if (suffix := Path(path).suffix.lower()) in _OTHER_FORMATS:
        raise InputError(
            f"predict writes plain text, so {setting} cannot end in {suffix}. End it in .csv or "
            ".tsv; spreadsheets open both."
        )
    unfinished = files.enter_context(new_file(user_path(path), setting))

    def write(table: pd.DataFrame) -> None:
        write_table(table, unfinished, index=True)
        if suffix == ".csv":
            _use_commas(unfinished)

    return write


def _use_commas(table: Path) -> None:
    """Keep the cells as `write_table` guarded them. Quotes stop a split at a semicolon too."""
    with table.open(encoding="utf-8", newline="") as file:
        rows = list(csv.reader(file, delimiter="\t"))
    with table.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, quoting=csv.QUOTE_ALL, lineterminator="\n").writerows(rows)
