"""The Python interface: each command as one call, with DataFrames in and out.

A cohort is a path, a `Cohort`, a dictionary of DataFrames by layer, or a MuData. A list of
them is joined as several studies. Further
keywords are the command line's settings: `k=5`, `method="takahashi2020"`,
`cluster={"resamples": 200}`. Libraries load on first use.
"""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from omicsnet.errors import InputError
from omicsnet.runs.configure import compose_settings, from_keywords, train_settings
from omicsnet.settings.predict import PredictSettings
from omicsnet.settings.train import IN_MEMORY, DescribeCommandSettings, Ranking, TrainSettings

if TYPE_CHECKING:
    import pandas as pd

    from omicsnet.cohort.data import Cohort
    from omicsnet.cohort.summary import Summary
    from omicsnet.model.subtype_model import SubtypeModel
    from omicsnet.runs.compare import Comparison
    from omicsnet.runs.result import Run

Place = str | os.PathLike[str]


def read_cohort(
    source: Any, *, reference: Place | None = None, layers: Sequence[str] | None = None
) -> Cohort:
    """Read a folder of tables, a cohort.yaml, a dictionary of DataFrames or a MuData."""
    from omicsnet.cohort import read
    from omicsnet.runs.inputs import open_references

    return read.read_cohort(source, open_references(reference), layers=layers)


def simulate_cohort(*, out: Place | None = None, **options: Any) -> Cohort:
    """`omicsnet simulate`: make a cohort whose `true_subtype` is known. Only `out=` writes."""
    from omicsnet.cohort import simulate
    from omicsnet.cohort.write import write_cohort

    cohort = simulate.simulate_cohort(**options)
    if out is not None:
        write_cohort(cohort, Path(out).expanduser())
    return cohort


def check_cohort(cohort: Any, *, reference: Place | None = None) -> Summary:
    """`omicsnet check`: return what was read, how, and what looks wrong."""
    from omicsnet.cohort.summary import check

    return check(cohort, reference=None if reference is None else Path(reference))


def train(cohort: Any = None, *, out: Place | None = None, **settings: Any) -> Run:
    """`omicsnet train`: find subtypes, or learn `labels=` or `outcome=`; write a run folder."""
    from omicsnet.runs.train import run_training

    (path, source), (named, labels) = _path_or_value(cohort), _labels(settings.pop("labels", None))
    checked = train_settings(cohort=path, out=out, labels=named, **settings)
    return run_training(checked, source=source, labels=labels)


def fit_subtypes(cohort: Any, **settings: Any) -> Run:
    """Do what `train` does, but write nothing. `save_run` writes the result later."""
    from omicsnet.runs.train import fit_in_memory

    if settings.get("out") is not None:
        raise InputError("fit_subtypes writes nothing, so it takes no out. Use train, or save_run.")
    (path, source), (named, labels) = _path_or_value(cohort), _labels(settings.pop("labels", None))
    return fit_in_memory(train_settings(cohort=path, labels=named, **settings), source, labels)


def describe_subtypes(
    cohort: Any = None, labels: Place | pd.Series | None = None, **settings: Any
) -> Run:
    """`omicsnet describe`, given `labels`, `model=RUN` or `run=RUN`. Only `out=` writes."""
    from omicsnet.runs.describe import describe, run_description

    (path, source), (labels_path, series) = _path_or_value(cohort), _labels(labels)
    given = {"cohort": path, "labels": labels_path, **settings}
    checked = compose_settings("describe", DescribeCommandSettings, given)
    return (describe if checked.out is None else run_description)(checked, source, series)


def save_run(run: Run, out: Place) -> Run:
    """Write a run folder, with its model and report."""
    from omicsnet.runs.folder import open_run_folder
    from omicsnet.runs.write import write_into

    with open_run_folder(os.fspath(out)) as folder:
        return write_into(folder, run)


def load_model(path: Place) -> SubtypeModel:
    """Open a run folder, or a folder that `SubtypeModel.save` wrote."""
    from omicsnet.model.subtype_model import SubtypeModel

    return SubtypeModel.load(Path(path))


def predict(model: Place | SubtypeModel | Run, cohort: Any, **settings: Any) -> pd.DataFrame:
    """`omicsnet predict`: return a row for each patient. Only `out=` writes."""
    from omicsnet.model.subtype_model import SubtypeModel
    from omicsnet.runs.predict import named_model, predict_calls

    (model_path, loaded), (path, source) = _path_or_value(model), _path_or_value(cohort)
    given = {"model": model_path, "cohort": path, **settings}
    checked = compose_settings("predict", PredictSettings, given)
    if loaded is not None and not isinstance(loaded, SubtypeModel):
        loaded = _model_of(loaded)
    return predict_calls(checked, loaded or named_model(checked), source)


def sweep(
    cohort: Place | None = None,
    *,
    over: Mapping[str, Sequence[Any]] | None = None,
    **settings: Any,
) -> Path:
    """`omicsnet train -m`: run every combination of the values in `over`; return the folder."""
    from omicsnet.runs.sweep import run_sweep

    return run_sweep(*from_keywords("train", TrainSettings, {"cohort": cohort, **settings}, over))


def compare(sweep: Place, *, rank_by: Ranking | None = None) -> Comparison:
    """`omicsnet compare`: rank a sweep's runs, and write its page."""
    from omicsnet.runs.compare import compare_runs

    return compare_runs(Path(sweep).expanduser(), rank_by)


def _model_of(run: object) -> SubtypeModel:
    from omicsnet.runs.result import Run

    if not isinstance(run, Run):
        raise InputError(
            f"model cannot be a {type(run).__name__}. Give a Run, its folder or its `.model`."
        )
    if run.model is None:
        raise InputError(
            "This run has no model. Only a training run that finds subtypes and reaches the "
            "classify stage has one."
        )
    return run.model


def _labels(given: Any) -> tuple[Any, Any]:
    import pandas as pd

    from omicsnet.runs.result import Run

    if isinstance(given, Run) and (table := given.subtypes) is not None:
        given = given.folder or table["subtype"]
    named, labels = (IN_MEMORY, given) if isinstance(given, list | tuple) else _path_or_value(given)
    if labels is not None and not isinstance(labels, pd.Series | pd.DataFrame):
        raise InputError(
            "labels must be a file, a clinical column's name, a run or a Series of subtypes."
        )
    return named, labels


def _path_or_value(given: Any) -> tuple[Any, Any]:
    """Return what the settings record, and the value itself if it is held in memory."""
    paths = given if isinstance(given, list | tuple) else [given]
    is_path = given is None or all(isinstance(path, str | os.PathLike) for path in paths)
    return (given, None) if is_path else (IN_MEMORY, given)
