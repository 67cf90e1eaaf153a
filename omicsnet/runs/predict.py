"""Prediction, from a model and a cohort to a table of calls. It imports no torch."""

from pathlib import Path
from typing import Any

import pandas as pd

from omicsnet.cohort.data import Cohort
from omicsnet.cohort.read import Expected, read_cohort
from omicsnet.errors import InputError
from omicsnet.model.subtype_model import SubtypeModel
from omicsnet.report.tsv import write_table
from omicsnet.runs.folder import new_file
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
    if settings.out is None:
        return model.predict(_read_for(model, source, settings), settings)
    with new_file(Path(settings.out).expanduser()) as unfinished:
        calls = model.predict(_read_for(model, source, settings), settings)
        write_table(calls, unfinished, index=True)
    return calls


def _read_for(
    model: SubtypeModel,
    source: Any,
    settings: PredictSettings,
) -> Cohort:
    """Read a cohort with the model's help: one patient's values cannot show their own scale."""
    expected = {
        name: Expected(profile.kind, profile.scale, profile.features)
        for name, profile in model.profiles(settings).items()
    }
    return read_cohort(source, layers=settings.layers, expected=expected)
