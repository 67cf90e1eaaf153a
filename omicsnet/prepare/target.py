"""What a run learns to predict: classes, a censored time, or numbers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
import pandas as pd

from omicsnet.cohort.cells import as_text, examples, is_number, key
from omicsnet.cohort.data import Cohort, Doubt
from omicsnet.errors import InputError
from omicsnet.prepare.design import MIN_LEVEL, fit_design, without_unknowns
from omicsnet.stats.arrays import Ints
from omicsnet.stats.categories import encode
from omicsnet.wording import counted, endpoint_name, listed

TargetKind = Literal["classes", "risk", "numbers"]
MIN_PATIENTS, MIN_EVENTS = 20, 10
# What the table of predictions calls its other columns.
_RESERVED = ("sample", "fold", "layers", "source", "reason", "warning")


@dataclass(frozen=True)
class Target:
    """The known values of the patients who have any."""

    kind: TargetKind
    # The labels' column or file, the endpoint, or the numeric columns.
    names: tuple[str, ...]
    # By patient: `subtype`; `time` and `event`; or a column for each name, NaN where unknown.
    values: pd.DataFrame
    # The clinical columns that hold it.
    columns: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def patients(self) -> pd.Index:
        """Those who have it."""
        return self.values.index

    @property
    def title(self) -> str:
        """Its name in a sentence."""
        if self.kind == "risk":
            name = endpoint_name(self.names[0])
            return name[0].lower() + name[1:]
        return listed(self.names) if len(self.names) < 4 else f"{len(self.names)} measurements"

    @property
    def strata(self) -> Ints:
        """The groups whose shares every fold should keep."""
        if self.kind == "classes":
            return encode(self.values["subtype"])[0]
        if self.kind == "risk":
            return np.asarray(pd.factorize(self.values["event"], sort=True)[0])
        return np.asarray(np.unique(self.values.notna(), axis=0, return_inverse=True)[1])

    def among(self, patients: pd.Index) -> Self:
        """Keep those of `patients` who have it, in that order."""
        return replace(self, values=self.values.loc[patients[patients.isin(self.patients)]])

    def lack(self, patients: int = MIN_PATIENTS, events: int = MIN_EVENTS) -> str | None:
        """Say why these values are too few, or too alike, to learn from or to score."""
        for name, column in self.values.items():
            title = name if self.kind == "numbers" else self.title
            if column.count() < patients:
                return f"{title} is known for {counted(column.count(), 'patient')}"
            if name == "event":
                if column.sum() < events:
                    return f"{title} has {counted(int(column.sum()), 'event')}"
            elif column.nunique() < 2:
                return f"{title} is {as_text(column.dropna().iloc[0])!r} in every patient"
        return None


def classes(labels: pd.Series, name: str, column: str | None = None) -> Target:
    """Take labels as they were read, by patient."""
    text = without_unknowns(labels.dropna())
    notes = []
    if len(words := labels.dropna()[text.isna()]):
        notes.append(
            f"Not used: the label of {counted(len(words), 'patient')} is "
            f"{examples(map(repr, words.unique()))}, which counts as missing."
        )
    values = text.dropna().rename("subtype").to_frame()
    return Target("classes", (name,), values, (column,) if column else (), tuple(notes))


def outcome(cohort: Cohort, names: Sequence[str]) -> Target:
    """Take an endpoint, or numeric clinical columns under the names given."""
    endpoints = [name for name in names if key(name) in cohort.endpoints]
    if endpoints and len(names) > 1:
        raise InputError(
            f"outcome names the endpoint {endpoints[0]} among others. A run learns one endpoint, "
            "or any number of numeric columns."
        )
    if endpoints:
        name = key(names[0])
        columns = f"{name}_time", f"{name}_event"
        return Target("risk", (name,), cohort.endpoints[name], columns).among(cohort.patients)
    found = {name: _measurement(cohort, name) for name in names}
    columns_found = tuple(str(column.name) for column in found.values())
    if len(set(columns_found)) < len(names):
        raise InputError(f"outcome={list(names)} names a column twice. Name each once.")
    values = pd.DataFrame(found, dtype=float).dropna(how="all")
    return Target("numbers", tuple(names), values, columns_found)


def _measurement(cohort: Cohort, name: str) -> pd.Series:
    try:
        column = cohort.column(name, setting="outcome")
    except InputError as error:
        untested = [note for note in cohort.notes if "is not tested" in note]
        endpoints = ", ".join(cohort.endpoints) or "none"
        raise InputError(
            " ".join([f"{error} The endpoints are: {endpoints}.", *untested])
        ) from None
    endpoint, _, part = str(column.name).rpartition("_")
    if endpoint in cohort.endpoints and part in ("time", "event"):
        raise InputError(
            f"outcome names {name!r}, which is half of an endpoint, and alone would ignore "
            f"censoring. Give outcome={endpoint}."
        )
    _refuse_unclear_numbers(cohort, column)
    if name in _RESERVED:
        raise InputError(f"outcome names {name!r}, as predict does a column of its own. Rename it.")
    if not pd.api.types.is_numeric_dtype(column):
        text = column.dropna().map(as_text)
        words = text[~text.map(is_number).astype(bool)]
        if len(words) > len(text) / 2:
            raise InputError(
                f"outcome names {name!r}, which holds text, such as {examples(words.unique())}. "
                f"For classes, give labels={name}."
            )
        patient = (words if len(words) else text).index[0]
        raise InputError(
            f"{cohort.name}, clinical column {name!r} (patient {patient!r}): {text[patient]!r} "
            "was not read as a number. Correct it, or leave the cell empty."
        )
    return column


def _refuse_unclear_numbers(cohort: Cohort, column: pd.Series) -> None:
    """Reading lets a doubtful decimal mark pass with a note, not knowing that the column counts."""
    for note in cohort.notes:
        if f": the mark in {column.name} " in note:
            cause = note.partition(" It was read")[0]
            raise InputError(
                Doubt("decimal", cause, 'decimal: "."  # or ","', ("clinical",)).message
            )


def check_target(target: Target) -> None:
    """Refuse a target that nothing could be learned from."""
    if lack := target.lack():
        events = f", {MIN_EVENTS} of them with an event" if target.kind == "risk" else ""
        raise InputError(
            f"Among the patients with omics, {lack}. Learning takes a target that varies in "
            f"{MIN_PATIENTS} or more patients{events}. Check the column, or choose another."
        )
    if target.kind != "classes":
        return
    labels = target.values["subtype"]
    sizes = labels.value_counts()
    if len(sizes) > len(labels) / 3:
        raise InputError(
            f"{target.title} has {len(sizes)} different values in {len(labels)} patients, so it "
            "holds no classes. For a measurement, use outcome= in place of labels=."
        )
    if len(alone := labels[labels.map(sizes) == 1]):
        named = examples(f"{label!r} (patient {patient})" for patient, label in alone.items())
        raise InputError(
            f"{target.title} has a class of one patient: {named}. It cannot be both learned and "
            "tested. Correct the spelling, merge it into another class, or leave the cell empty."
        )


def covariate_table(cohort: Cohort, names: Sequence[str], target: Target) -> pd.DataFrame:
    """Return the clinical columns that `covariates` names, or refuse one that cannot serve."""
    columns = {}
    for name in names:
        if key(name) in cohort.endpoints:
            name = f"{key(name)}_time"
        column = cohort.column(name, setting="covariates")
        if gives_away(column, target, cohort):
            raise InputError(
                f"covariates names {name!r}, which is the target ({target.title}) or gives it "
                "away. Leave it out."
            )
        _refuse_unclear_numbers(cohort, column)
        known = column.reindex(target.patients).dropna()
        text = not pd.api.types.is_numeric_dtype(known)
        if not fit_design(known.to_frame()).covariates or (
            text and known.nunique() > len(known) / MIN_LEVEL
        ):
            raise InputError(
                f"covariates names {name!r}, which has {counted(known.nunique(), 'value')} "
                f"({examples(map(as_text, known.unique()))}) in {counted(len(known), 'patient')} "
                f"with the target. Name a column of numbers that vary, or of groups with "
                f"{MIN_LEVEL} or more patients."
            )
        columns[str(column.name)] = column
    return pd.DataFrame(columns, cohort.patients)


def gives_away(column: pd.Series, target: Target, cohort: Cohort) -> bool:
    """Say whether a clinical column is the target, a copy of it, or follow-up beside survival."""
    if column.name in target.columns:
        return True
    if target.kind == "risk" and str(column.name).rpartition("_")[0] in cohort.endpoints:
        return str(column.name).endswith(("_time", "_event"))
    for _, own in target.values.items():
        both = pd.DataFrame({"own": own, "other": column}).dropna()
        if len(both) < MIN_PATIENTS or (levels := both.nunique()).min() < 2:
            continue
        if all(map(pd.api.types.is_float_dtype, both.dtypes)) and levels.min() > 2:
            if abs(both.rank().corr().iloc[0, 1]) > 0.999:
                return True
        elif len(both) / 3 > len(both.drop_duplicates()) == levels.min():
            return True
    return False
