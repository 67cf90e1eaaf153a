"""Whether a model is being tested on patients that it learned from."""

from pathlib import Path

import pandas as pd

from omicsnet.cohort.tables import read_table
from omicsnet.model.subtype_model import model_folder
from omicsnet.runs.folder import PREDICTIONS, SUBTYPES
from omicsnet.runs.jobs import read_subtypes


def overlap_caution(run: Path, tested: pd.Index) -> str:
    """Return a sentence if any of `tested` trained the model in `run`, and else nothing."""
    if not (seen := _training_patients(model_folder(run)).isin(tested).sum()):
        return ""
    return (
        f"This is no independent test: {seen:,} of the patients have the identifiers of those "
        "that the model learned from."
    )


def _training_patients(model: Path) -> pd.Index:
    """A model that was copied out of its run names nobody."""
    run, in_a_run = model.parent, model.name == "model"
    if in_a_run and (run / PREDICTIONS).is_file():
        table = read_table(run / PREDICTIONS)
        return pd.Index(table.loc[table["source"] == "training", "sample"])
    return read_subtypes(run).index if in_a_run and (run / SUBTYPES).is_file() else pd.Index([])
