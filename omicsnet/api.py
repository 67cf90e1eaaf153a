"""The Python interface: each command as one call, with DataFrames in and out.

A **cohort** is a folder of tables, a cohort.yaml, a `Cohort`, an AnnData, a MuData, or a
dictionary of DataFrames by layer, with `"clinical"` for the clinical table. A list of cohorts is
joined as several studies.

Further **keywords** are the command line's settings, with a section as a dictionary: `k=5`,
`method="takahashi2020"`, `cluster={"resamples": 200}`. A setting that names a file also takes the
value: `features=["TP53", "EGFR"]`, `within={"run": run, "subtype": "C1"}`.

Bad input raises `omicsnet.InputError`. Libraries load on first use.
"""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from omicsnet.errors import InputError, refusing_bad_paths, wrong_type
from omicsnet.runs.configure import compose_settings, from_keywords, train_settings
from omicsnet.runs.schema import validate
from omicsnet.runs.values import as_files, as_path, is_path
from omicsnet.settings.fetch import FetchSettings
from omicsnet.settings.predict import Held, PredictSettings
from omicsnet.settings.simulate import SimulatorSettings
from omicsnet.settings.train import IN_MEMORY, DescribeCommandSettings, Ranking, TrainSettings

if TYPE_CHECKING:
    import pandas as pd

    from omicsnet.cohort.data import Cohort
    from omicsnet.cohort.fetch.cohorts import Fetched
    from omicsnet.cohort.summary import Summary
    from omicsnet.model.subtype_model import SubtypeModel
    from omicsnet.runs.compare import Comparison
    from omicsnet.runs.result import Run

Place = str | os.PathLike[str]
Reference = Place | Mapping[str, Sequence[str]]
_Matching = TypeVar("_Matching", PredictSettings, DescribeCommandSettings)


@refusing_bad_paths()
def read_cohort(
    source: Any, *, reference: Reference | None = None, layers: Sequence[str] | None = None
) -> Cohort:
    """Read omics layers and a clinical table, and join them by patient.

    Give values as they come: counts, TPM, log expression, beta values or log ratios. Each layer's
    scale is inferred, and counts and linear values are logged before analysis. Tables may have
    patients in rows or in columns, and a patient may lack some layers.

    Args:
        source: A cohort, in any of its forms. A layer's name, such as `mrna`, tells its kind.
        reference: A folder of reference sets, whose gene table translates Ensembl or Entrez
            identifiers.
        layers: The layers to read; None reads all.

    Returns:
        A `Cohort`. `layers[NAME].values` is patients by features as read, `layers[NAME].analysed`
        is the same on the scale that is analysed, and `clinical` has survival times in days.
    """
    from omicsnet.cohort import read
    from omicsnet.runs.inputs import open_references

    names = validate(PredictSettings, {"layers": _as_list(layers)}).layers
    with as_files({"reference": reference}) as given:
        return read.read_cohort(source, open_references(given["reference"]), layers=names)


@refusing_bad_paths()
def simulate_cohort(*, out: Place | None = None, **options: Any) -> Cohort:
    """Make a cohort with known subtypes, as `omicsnet simulate` does.

    Args:
        out: A new folder to write its tables into; None writes nothing.
        **options: `patients` (600), `subtypes` (4; 1 plants none), `seed` (0), `separation` (a
            marker's shift in standard deviations, 1.5), `features` (their number by layer, as in
            `{"mrna": 500, "rppa": 100}`), `informative`, `carriers`, `gradients`,
            `gradient_strength`, `missing_layers`, `missing_cells`, `batch_effect`, `hazard_ratio`
            and `artefact`.

    Returns:
        A `Cohort` whose clinical column `true_subtype` holds the planted subtypes. Its reports
        say that it is simulated.
    """
    from omicsnet.cohort import simulate
    from omicsnet.cohort.write import write_cohort

    checked = vars(validate(SimulatorSettings, options))
    cohort = simulate.simulate_cohort(**{k: v for k, v in checked.items() if v is not None})
    if out is not None:
        write_cohort(cohort, as_path("out", out))
    return cohort


@refusing_bad_paths()
def check_cohort(cohort: Any, *, reference: Reference | None = None) -> Summary:
    """Say what was read, how, and what looks wrong, as `omicsnet check` does.

    Args:
        cohort: One cohort, or a single file.
        reference: As in `read_cohort`.

    Returns:
        A summary to print or show, with `.findings` and `.as_dict()`. Sample swaps, duplicates,
        outliers and batch effects are listed, and nothing is corrected.
    """
    from omicsnet.cohort.summary import check
    from omicsnet.runs.inputs import open_references

    with as_files({"reference": reference}) as given:
        return check(cohort, reference=open_references(given["reference"]).location)


@refusing_bad_paths()
def train(cohort: Any = None, *, out: Place | None = None, **settings: Any) -> Run:
    """Find subtypes, or learn labels or an outcome, and write a run folder: `omicsnet train`.

    Args:
        cohort: A cohort, with values as `read_cohort` takes them; None simulates one.
        out: A new folder; None makes one under `runs/`.
        **settings: Any setting. `k` fixes the number of subtypes, and `layers` chooses what is
            embedded. `labels` (a clinical column's name, a file, a `Run`, or a Series or
            dictionary by patient) or `outcome` (an endpoint such as `"os"`, or numeric columns)
            learns a target in place of finding subtypes. `config` is a file to start from, and
            `config_dir` a folder of your own options.

    Returns:
        The `Run`. Any cohort can be cut into `k` groups, so read its verdict before you use them.
    """
    from omicsnet.runs.train import run_training

    with _training(cohort, {**settings, "out": out}) as (checked, source, labels):
        return run_training(checked, source=source, labels=labels)


@refusing_bad_paths()
def fit_subtypes(cohort: Any, **settings: Any) -> Run:
    """Do what `train` does, but write no run folder and draw no report.

    Args:
        cohort: A cohort, with values as `read_cohort` takes them.
        **settings: As in `train`, without `out`. `stop_after="classify"` skips the verdict, which
            takes most of the time.

    Returns:
        The `Run`, which draws figures on request. `save_run` writes it later.
    """
    from omicsnet.runs.train import fit_in_memory

    if settings.get("out") is not None:
        raise InputError("fit_subtypes writes nothing, so it takes no out. Use train, or save_run.")
    with _training(cohort, settings) as arguments:
        return fit_in_memory(*arguments)


@refusing_bad_paths()
def describe_subtypes(
    cohort: Any = None, labels: Place | pd.Series | Run | None = None, **settings: Any
) -> Run:
    """Report on given subtypes, validate a run, or redraw one, as `omicsnet describe` does.

    Give exactly one of `labels`, `model` and `run`.

    Args:
        cohort: The patients to describe. With `run`, None takes the run's own.
        labels: Subtypes made anywhere: a Series or dictionary by patient, a file, a clinical
            column's name or a `Run`. Their structure, survival and markers are tested.
        **settings: `model`, a `Run` or its folder, assigns this cohort's patients and tests whether
            its subtypes or predictions hold here; add `platform="other"` for another assay. `run`,
            a `Run` or its folder, makes its report again without training, as with other
            `report` settings. Only `out` writes a folder.

    Returns:
        The `Run`. Markers are found in the data that the groups may have come from, so their
        p-values describe the groups and do not show that they are real.
    """
    from omicsnet.runs.describe import describe, run_description
    from omicsnet.runs.result import Run

    if cohort is None and type(again := settings.get("run")) is Run:
        cohort = again.results.cohort if again.results.settings.cohort == IN_MEMORY else None
    (path, source), (labels_path, series) = _path_or_value(cohort), _labels(labels)
    given = {"cohort": path, "labels": labels_path, **settings}
    with as_files(given, DescribeCommandSettings) as values:
        checked = _with_match("describe", DescribeCommandSettings, values)
        return (describe if checked.out is None else run_description)(checked, source, series)


@refusing_bad_paths()
def save_run(run: Run, out: Place) -> Run:
    """Write a run folder, with its model, tables, figures and report.

    Args:
        run: What `fit_subtypes` or `describe_subtypes` returned.
        out: A new folder. It will name patients, though it holds no copy of the cohort.

    Returns:
        The same run, with its `folder`.
    """
    from omicsnet.runs.folder import open_run_folder
    from omicsnet.runs.result import Run
    from omicsnet.runs.write import write_into

    if not isinstance(run, Run):
        raise wrong_type("run", run, "what fit_subtypes or describe_subtypes returned")
    with open_run_folder(str(as_path("out", out))) as folder:
        return write_into(folder, run)


@refusing_bad_paths()
def load_run(path: Place, cohort: Any = None, **settings: Any) -> Run:
    """Open a run folder. Nothing is trained, and nothing in the folder is run as code.

    The patients' tables, `summary` and `model` need the folder alone. `plot`, `plots`, `loadings`,
    `variance_explained` and `results` read the cohort again on first use, which takes some
    seconds, and need a run that reached its verdict.

    Args:
        path: The folder of a finished run, of this release or an earlier one.
        cohort: The run's cohort, if it has moved or was given in Python. Other data is refused.
        **settings: `reference`, `report`, `describe`, `drivers` or `threads`, where the figures
            are to be drawn with others than the run's own.

    Returns:
        The `Run`.
    """
    from omicsnet.runs.saved import SavedRun

    folder = as_path("path", path).absolute()
    free = ("reference", "report", "describe", "drivers", "threads")
    if fixed := [key for key in settings if key.split(".")[0] not in free]:
        raise InputError(f"load_run takes no {fixed[0]}. Choose from: cohort, {', '.join(free)}.")
    return SavedRun(folder, partial(describe_subtypes, cohort, run=folder, **settings))


@refusing_bad_paths()
def load_model(path: Place | Run) -> SubtypeModel:
    """Open a model. Loading runs no code from the folder.

    Args:
        path: A run folder, its `model` folder, a folder that `SubtypeModel.save` wrote, or a `Run`.

    Returns:
        The `SubtypeModel`, for `predict`. If it has a network or a learner of your own, `register`
        that class first.
    """
    from omicsnet.model.subtype_model import SubtypeModel

    return SubtypeModel.load(Path(path)) if is_path(path) else _model_of(path)


@refusing_bad_paths()
def predict(model: Place | SubtypeModel | Run, cohort: Any, **settings: Any) -> pd.DataFrame:
    """Give new patients a subtype, a risk or numbers, as `omicsnet predict` does.

    Args:
        model: A run folder, a `Run` or a `SubtypeModel`.
        cohort: One or more patients, with any of the model's layers. Features are matched by name.
            Values must be on the training data's platform, and not centred or scaled.
        **settings: `platform="other"` reads another assay, and `match` states its case mix, as in
            `{"cohort": training, "column": "histology", "values": ["LUAD"]}`. `layers` hides the
            others. Only `out`, `embedding`, `rebuilt` and `save_calibration` write.

    Returns:
        A row for each patient: `subtype`, `confidence` and `p_NAME` for subtypes or labels; `risk`
        (higher is worse) for an endpoint; or a column for each number. A patient who is unlike the
        training data gets NaN, and `reason` says why.
    """
    from omicsnet.runs.predict import named_model, predict_calls

    loaded = None if model is None or is_path(model) else _model_of(model)
    path, source = _path_or_value(cohort)
    with as_files({"cohort": path, **settings}, PredictSettings) as values:
        values["model"] = IN_MEMORY if loaded else model
        checked = _with_match("predict", PredictSettings, values)
        return predict_calls(checked, loaded or named_model(checked), source)


@refusing_bad_paths()
def sweep(
    cohort: Place | None = None,
    *,
    over: Mapping[str, Sequence[Any]] | None = None,
    **settings: Any,
) -> Path:
    """Train once for every combination of some settings, as `omicsnet train -m` does.

    Args:
        cohort: A path. Jobs may run in other processes or be resumed later, so a sweep takes
            no table or run that is held only in memory.
        over: The values to try, by dotted key: `{"seed": [0, 1], "cluster.max_k": [6, 10]}`.
        **settings: As in `train`, for every job. `out` is the sweep's folder.

    Returns:
        The sweep's folder, for `compare`. It has a run folder for each job.
    """
    from omicsnet.runs.sweep import run_sweep

    if not isinstance(over, Mapping | None):
        raise wrong_type("over", over, "a dictionary of lists, such as {'seed': [0, 1]}")
    return run_sweep(*from_keywords("train", TrainSettings, {"cohort": cohort, **settings}, over))


@refusing_bad_paths()
def compare(sweep: Place, *, rank_by: Ranking | None = None) -> Comparison:
    """Rank a sweep's runs, and write its page into its folder, as `omicsnet compare` does.

    Args:
        sweep: A folder of run folders.
        rank_by: `replication` or `gap`; None takes the sweep's own. Runs with a target rank by
            their held-out score, of which the best is a little optimistic for having been chosen.

    Returns:
        A comparison: `.table` has a row for each run, best first; `.agreement` is the adjusted Rand
        index between runs; `.notes` are cautions.
    """
    from omicsnet.runs.compare import compare_runs

    if rank_by is not None:
        validate(TrainSettings, {"rank_by": rank_by})
    return compare_runs(as_path("sweep", sweep), rank_by)


@refusing_bad_paths()
def fetch_tcga(
    projects: Sequence[str],
    out: Place,
    *,
    layers: Sequence[str] | None = None,
    cache: Place | None = None,
    mirror: str | None = None,
) -> Fetched:
    """Download TCGA projects from UCSC Xena as one cohort, as `omicsnet fetch tcga` does.

    Args:
        projects: TCGA codes, such as `["LUAD", "LUSC"]`.
        out: A new folder.
        layers: The layers to download; None takes all.
        cache: The folder that keeps downloads; None takes the usual one.
        mirror: An address to download from in place of the usual hosts.

    Returns:
        The cohort's `.folder`, and `.notes` with the terms of use.
    """
    from omicsnet.cohort.fetch import cohorts

    lists = {"projects": _as_list(projects), "layers": _as_list(layers)}
    own = _fetching("tcga", out, cache, mirror=mirror, **lists)
    return cohorts.fetch_tcga(
        own.projects or [], own.out, layers=own.layers, cache=own.cache, mirror=own.mirror
    )


@refusing_bad_paths()
def fetch_cbioportal(
    study: str, out: Place, *, cache: Place | None = None, mirror: str | None = None
) -> Fetched:
    """Download a cBioPortal study, as `omicsnet fetch cbioportal` does.

    Args:
        study: Its identifier, such as `brca_metabric`.
        out: A new folder.
        cache: As in `fetch_tcga`.
        mirror: As in `fetch_tcga`.

    Returns:
        The cohort's `.folder`, and `.notes` with the terms of use. `.ready` is False until you add
        what the notes name, such as a gene panel.
    """
    from omicsnet.cohort.fetch import cohorts

    own = _fetching("cbioportal", out, cache, study=study, mirror=mirror)
    return cohorts.fetch_cbioportal(own.study or "", own.out, cache=own.cache, mirror=own.mirror)


@refusing_bad_paths()
def fetch_references(
    out: Place,
    *,
    sets: Sequence[str] | None = None,
    cache: Place | None = None,
    mirror: str | None = None,
) -> Fetched:
    """Download the gene table, gene sets and other references, as `omicsnet fetch reference` does.

    Args:
        out: The folder to add them to. Sets that it has are kept.
        sets: The sets to download; None takes all.
        cache: As in `fetch_tcga`.
        mirror: As in `fetch_tcga`.

    Returns:
        The `.folder` to give as `reference`, and `.notes` with each set's licence.
    """
    from omicsnet.cohort.fetch.sets import fetch_references

    own = _fetching("reference", out, cache, sets=_as_list(sets), mirror=mirror)
    return fetch_references(own.out, sets=own.sets, cache=own.cache, mirror=own.mirror)


def _fetching(source: str, out: Place, cache: Place | None, **given: Any) -> FetchSettings:
    paths = {
        "out": as_path("out", out),
        "cache": None if cache is None else as_path("cache", cache),
    }
    return validate(FetchSettings, {"source": source, **paths, **given})


@contextmanager
def _training(cohort: Any, settings: dict[str, Any]) -> Iterator[tuple[TrainSettings, Any, Any]]:
    """Yield the settings, and the cohort and the labels where they are held in memory."""
    (path, source), (named, labels) = _path_or_value(cohort), _labels(settings.get("labels"))
    with as_files({**settings, "cohort": path, "labels": named}, TrainSettings) as values:
        yield train_settings(**values), source, labels


def _with_match(command: str, schema: type[_Matching], values: dict[str, Any]) -> _Matching:
    """Compose settings whose `match.cohort` may be held in memory."""
    path, source = _path_or_value(values.get("match.cohort"))
    if source is None:
        return compose_settings(command, schema, values)
    settings = compose_settings(command, schema, values | {"match.cohort": path})
    return replace(settings, match=replace(settings.match, cohort=Held(path).holding(source)))


def _model_of(run: object) -> SubtypeModel:
    from omicsnet.model.subtype_model import SubtypeModel
    from omicsnet.runs.result import Run

    if isinstance(run, SubtypeModel):
        return run
    if not isinstance(run, Run):
        raise wrong_type("model", run, "a Run, its folder or its `.model`")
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
    if given is None or is_path(given):
        return given, None
    by_patient = isinstance(given, Mapping) and all(map(pd.api.types.is_scalar, given.values()))
    labels = pd.Series(given, dtype=object) if by_patient else given
    if not isinstance(labels, pd.Series | pd.DataFrame):
        raise InputError(
            "labels must be a file, a clinical column's name, a run or a Series of subtypes."
        )
    return IN_MEMORY, labels


def _path_or_value(given: Any) -> tuple[Any, Any]:
    """Return what the settings record, and the value itself if it is held in memory."""
    paths = given if isinstance(given, list | tuple) else [given]
    return (given, None) if given is None or all(map(is_path, paths)) else (IN_MEMORY, given)


def _as_list(names: Any) -> Any:
    return [names] if isinstance(names, str) else names
