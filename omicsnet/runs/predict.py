"""Prediction, from a model and a cohort to a table of calls. It imports no torch."""

from contextlib import nullcontext
from pathlib import Path
from typing import Any

import pandas as pd

from omicsnet.cohort.read import read_cohort
from omicsnet.errors import InputError
from omicsnet.model.profiles import expectations
from omicsnet.model.subtype_model import SubtypeModel
from omicsnet.report.tsv import write_table
from omicsnet.runs.folder import new_file
from omicsnet.runs.inputs import open_references
from omicsnet.settings.predict import PredictSettings


def predict_calls(
    settings: PredictSettings, *, model: SubtypeModel | None = None, source: Any = None
) -> pd.DataFrame:
    """`model` and `source` are held in memory, in place of the settings' paths."""
    if model is None and settings.model is None:
        raise InputError("predict needs model=RUN: the folder of a finished run.")
    if source is None and settings.cohort is None:
        raise InputError("predict needs cohort=DIR: the patients to assign.")
    model = model or SubtypeModel.load(Path(str(settings.model)).expanduser())
    source = Path(str(settings.cohort)).expanduser() if source is None else source
    expected = expectations(model.profiles(settings))
    out = nullcontext() if settings.out is None else new_file(Path(settings.out).expanduser())
    with out as unfinished:
        references = open_references(settings.reference)
        cohort = read_cohort(source, references, layers=settings.layers, expected=expected)
        calls = model.predict(cohort, settings)
        if unfinished is not None:
            write_table(calls, unfinished, index=True)
    return calls
