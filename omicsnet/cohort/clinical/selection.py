"""Choosing patients by `include` and `exclude`, in cohort.yaml or in a command."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from omicsnet.cohort.cells import as_text, examples
from omicsnet.cohort.clinical.roles import main_stage
from omicsnet.cohort.data import Cohort
from omicsnet.cohort.identifiers import Origins, origin, respell
from omicsnet.cohort.inputs import Inputs
from omicsnet.cohort.spec import Bounds, checked_spec
from omicsnet.cohort.tables import read_names
from omicsnet.errors import InputError

_FILE, _COMMAND = "cohort.yaml", "The command"


def subgroup(cohort: Cohort, include: Mapping[str, Any], exclude: Sequence[str]) -> Cohort:
    """Apply a command's `include` and `exclude`, which read as they do in cohort.yaml."""
    if not include and not exclude:
        return cohort
    spec = checked_spec({"include": _as_text(include), "exclude": list(exclude)}, _COMMAND)
    return choose_patients(cohort, Inputs(spec, Path(), cohort.name), {}, _COMMAND)


def _as_text(value: object) -> object:
    if isinstance(value, Mapping):
        return {str(name): _as_text(item) for name, item in value.items()}
    return [_as_text(item) for item in value] if isinstance(value, list) else as_text(value)


def choose_patients(
    cohort: Cohort, inputs: Inputs, origins: Origins, source: str = _FILE
) -> Cohort:
    """Apply each condition in turn, and record how many patients it leaves."""
    spec, kept = inputs.spec, pd.Series(True, cohort.patients)
    steps, notes = list(cohort.attrition or [("with any layer", len(kept))]), list(cohort.notes)
    for name, condition in spec.include.items():
        if name.lower() == "sample" and not isinstance(condition, Bounds):
            kept &= kept.index.isin(_listed(condition, cohort, inputs, origins, notes, source))
            step = "listed in `include`"
        else:
            kept &= _meets(cohort, name, condition, source)
            step = f"{name} is {_in_words(condition)}"
        steps.append((step, int(kept.sum())))
    if spec.exclude:
        kept &= ~kept.index.isin(_listed(spec.exclude, cohort, inputs, origins, notes, source))
        steps.append(("not listed in `exclude`", int(kept.sum())))
    if len(kept) and not kept.any():
        counts = "; ".join(f"{step}: {count}" for step, count in steps)
        raise InputError(f"{source} leaves no patients ({counts}). Loosen `include` or `exclude`.")
    if not kept.all():
        cohort = cohort.subset(kept.index[kept])
        notes += [f"No chosen patient has {n}." for n, v in cohort.layers.items() if v.values.empty]
    layers = {name: layer for name, layer in cohort.layers.items() if len(layer.patients)}
    return replace(cohort, layers=layers, attrition=tuple(steps), notes=tuple(notes))


def _listed(
    entries: Sequence[str],
    cohort: Cohort,
    inputs: Inputs,
    origins: Origins,
    notes: list[str],
    source: str,
) -> list[str]:
    """Return the patients named, directly or in files."""
    names = []
    for entry in entries:
        names += read_names(inputs.path(entry)) if inputs.is_list(entry) else [entry]
    patients = [origin(name, origins).patient for name in names]
    known = cohort.patients.union(cohort.clinical.index)
    spelling = respell(patients, known)
    patients = [spelling.get(name, name) for name in patients]
    if unknown := [name for name in patients if name not in known]:
        notes.append(
            f"{source} lists {len(unknown)} who are not in the cohort: {examples(unknown)}."
        )
        if source == _COMMAND and len(unknown) == len(patients):
            raise InputError(f"{notes[-1]} Its patients are named as in {examples(known, 3)}.")
    return patients


def _in_words(condition: list[str] | Bounds) -> str:
    if not isinstance(condition, Bounds):
        return " or ".join(condition)
    bounds = (("at least", condition.min), ("at most", condition.max))
    return " and ".join(f"{words} {bound:g}" for words, bound in bounds if bound is not None)


def _meets(cohort: Cohort, name: str, condition: list[str] | Bounds, source: str) -> pd.Series:
    values = cohort.column(name, setting=f"`include` in {source.lower()}")
    if isinstance(condition, Bounds):
        if not pd.api.types.is_numeric_dtype(values):
            raise InputError(f"{source} gives a range for {name}, which is text. List its values.")
        low = -np.inf if condition.min is None else condition.min
        return values.between(low, np.inf if condition.max is None else condition.max)
    everyone = cohort.clinical[values.name].dropna().unique()
    allowed = []
    for wanted in condition:
        matching = [value for value in everyone if _same(value, wanted, "stage" in name.lower())]
        if not matching:
            raise InputError(
                f"{source} includes {name} {wanted!r}, which no patient has. "
                f"Choose from: {examples(sorted(map(as_text, everyone)), 20)}."
            )
        allowed += matching
    return values.isin(allowed)


def _same(value: object, wanted: str, is_stage: bool) -> bool:
    text, wanted = (t.casefold().removeprefix("stage ") for t in (as_text(value), wanted))
    # Stage II takes in IIA and IIB, but IIA only itself.
    whole_stage = is_stage and wanted in ("i", "ii", "iii", "iv", "1", "2", "3", "4")
    return text == wanted or (whole_stage and main_stage(value) == main_stage(wanted))
