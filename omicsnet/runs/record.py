"""The results that took training, stored so that a report can be made again without it."""

from dataclasses import dataclass, fields, is_dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic import ConfigDict, TypeAdapter, ValidationError

from omicsnet.cohort.data import Cohort
from omicsnet.describe.results import Panel
from omicsnet.describe.signatures import SubtypeSignatures
from omicsnet.errors import InputError
from omicsnet.evaluate.outcomes import AssignedSurvival, Prognosis
from omicsnet.evaluate.results import Verdict
from omicsnet.evaluate.target_results import Assessment
from omicsnet.heads.metrics import AssayTable
from omicsnet.model import storage
from omicsnet.model.migration import migrate_record
from omicsnet.model.subtype_model import SubtypeModel, model_folder
from omicsnet.runs.inputs import cohort_identity
from omicsnet.runs.result import Run
from omicsnet.training.results import Discovery

_RECORD = "record"


@dataclass(frozen=True)
class Record:
    # The digest of the cohort that these results are about.
    cohort: str
    calls: pd.DataFrame
    # Both are None in a run with a target, which has an `assessment`.
    discovery: Discovery | None
    verdict: Verdict | None
    assays: AssayTable | None
    assigned_survival: AssignedSurvival | None
    panels: dict[str, Panel]
    assessment: Assessment | None = None
    labels_source: str | None = None


def save_record(run: Run, folder: Path) -> None:
    results = run.results
    values = {item.name: getattr(results, item.name, None) for item in fields(Record)}
    values |= {"cohort": cohort_identity(results.cohort), "calls": run.calls}
    outside = {}
    if (found := results.discovery) is not None:
        embedding = replace(found.embedding, variants=(), layer_scores={}, layer_codes={})
        values["discovery"] = replace(found, embedding=embedding)
        outside = _outside(embedding.cohort, run.model)
    storage.save(_pack(values, outside), folder / _RECORD)


def has_record(run: Path) -> bool:
    return (run / _RECORD).is_dir()


def is_record_of(run: Path, cohort: Cohort) -> bool:
    """Say whether the run kept a record, and that is about this cohort."""
    if not has_record(run):
        return False
    values = _read(run)
    # A subset made in Python keeps the checksums of the whole cohort's files.
    patients = _unpack(values["calls"], {}).index
    return bool(
        values["cohort"] == cohort_identity(cohort) and patients.isin(cohort.patients).all()
    )


def load_record(run: Path, embedded: Cohort, model: SubtypeModel | None) -> Record:
    """`embedded` is the run's cohort, cut to the layers that it embedded."""
    try:
        values = _unpack(_read(run), _outside(embedded, model))
    except KeyError:
        raise InputError(f"{run} has lost its model folder. Copy the run again.") from None
    return _build(Record, values, run)  # type: ignore[no-any-return]


def load_coordinates(run: Path) -> pd.DataFrame | None:
    discovery = _read(run)["discovery"]
    return discovery and _unpack(discovery["embedding"]["coordinates"], {}).rename_axis("sample")


def load_prognosis(run: Path) -> Prognosis | None:
    if not has_record(run):
        return None
    return _build(Prognosis | None, _unpack(_read(run)["verdict"]["prognosis"], {}), run)  # type: ignore[no-any-return]


def save_profile(profile: SubtypeSignatures, run: Path) -> None:
    """The profile holds nothing about any one patient, and travels with the model."""
    storage.save(profile, run / "model" / "profile")


def load_profile(path: Path) -> SubtypeSignatures:
    """`path` is a run folder, or its model folder."""
    folder = model_folder(path) / "profile"
    if not folder.is_dir():
        raise InputError(f"{path} holds a model alone. Give model= the folder of its whole run.")
    return storage.load(SubtypeSignatures, folder)


def _read(run: Path) -> dict[str, Any]:
    return storage.load(dict[str, Any], run / _RECORD, migrate_record)


def _build(kind: Any, values: Any, run: Path) -> Any:
    rules = ConfigDict(arbitrary_types_allowed=True)
    try:
        return TypeAdapter(list[kind], config=rules).validate_python([values])[0]
    except ValidationError as error:
        raise InputError(f"The record in {run} does not fit this omicsnet. Train again.") from error


def _outside(cohort: Cohort, model: SubtypeModel | None) -> dict[str, object]:
    """What is large and is kept elsewhere: the record only names it."""
    embedder = model and model.embedder
    return {"cohort": cohort} | ({"embedder": embedder} if embedder else {})


def _pack(value: Any, outside: dict[str, object]) -> Any:
    if name := next((name for name, kept in outside.items() if kept is value), None):
        return {"$outside": name}
    if isinstance(value, pd.DataFrame):
        cells = [_pack_cells(column) for _, column in value.items()]
        return {"$frame": [cells, _pack_index(value.index), _pack_index(value.columns)]}
    if isinstance(value, pd.Series):
        return {"$series": [_pack_cells(value), _pack_index(value.index), value.name]}
    if is_dataclass(value):
        value = {item.name: getattr(value, item.name) for item in fields(value)}
    if isinstance(value, dict):
        return {str(key): _pack(item, outside) for key, item in value.items()}
    return [_pack(item, outside) for item in value] if isinstance(value, list | tuple) else value


def _pack_cells(cells: pd.Series | pd.Index) -> Any:
    array = np.asarray(cells)
    return [None if cell is pd.NA else cell for cell in array] if array.dtype == object else array


def _pack_index(index: pd.Index) -> list[Any]:
    levels = [_pack_cells(index.get_level_values(level)) for level in range(index.nlevels)]
    return [levels, list(index.names)]


def _unpack(value: Any, outside: dict[str, object]) -> Any:
    match value:
        case {"$outside": name}:
            return outside[name]
        case {"$frame": [cells, index, columns]}:
            frame = pd.DataFrame(dict(enumerate(cells)), index=_unpack_index(*index))
            return frame.set_axis(_unpack_index(*columns), axis=1)
        case {"$series": [cells, index, name]}:
            return pd.Series(cells, _unpack_index(*index), name=name)
        case dict():
            return {key: _unpack(item, outside) for key, item in value.items()}
        case list():
            return [_unpack(item, outside) for item in value]
    return value


def _unpack_index(levels: list[Any], names: list[str | None]) -> pd.Index:
    if len(levels) == 1:
        return pd.Index(levels[0], name=names[0])
    return pd.MultiIndex.from_arrays(levels, names=names)
