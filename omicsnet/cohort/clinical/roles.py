"""What clinical columns are for."""

import re
from collections.abc import Mapping

import pandas as pd

from omicsnet.cohort.cells import key
from omicsnet.cohort.clinical.titles import plain
from omicsnet.cohort.codes import CODES
from omicsnet.cohort.data import Roles
from omicsnet.cohort.spec import ClinicalSpec

_TECHNICAL = re.compile(
    r"(.*_)?(batch|plate|platform|cent(er|re)|flow_?cell|sequencer|chip|instrument)(_id|_number)?"
    r"|((treating|referring|recruiting|study)_)?(hospital|clinic|institut(e|ion)|cent(er|re))"
    r"(_id|_name|_code)?"
    r"|site|tss|(tissue_source|collection|study)_site(_code)?|cohort|set_?id|batch_.*"
    r"|(run|seq(uencing)?|scan|processing|hybridi[sz]ation|extraction|prep|assay)_(date|day|run)"
    r"|date_(processed|sequenced|scanned|run)|(.*_)?(lane|operator|technician|kit|scanner)"
    r"|lib(rary)?_(prep\w*|type|protocol|selection)|(preservation|fixation)(_method)?|(is_)?ffpe"
    r"|(run|lab(oratory)?|sentrix|study|dataset)(_id)?"
)
_REFERENCE = re.compile(r".*(subtype|pam50).*|histology|histological_type|project|intclust")
_ADJUSTMENT = ("age", "sex", "stage", "grade")
# What producers call the columns that analyses adjust for.
_SYNONYMS = {
    "age": (
        "age_at_initial_pathologic_diagnosis",
        "age_at_index",
        "years_to_birth",
        "age_years",
        "diagnosis_age",
        "age_at_diagnosis",
    ),
    "sex": ("gender", "sex_at_birth"),
    "stage": (
        "ajcc_pathologic_tumor_stage",
        "ajcc_pathologic_stage",
        "pathologic_stage",
        "tumor_stage",
        "pathological_stage",
        "tumour_stage",
        "ajcc_stage",
        "figo_stage",
        "clinical_stage",
        "ajcc_clinical_stage",
    ),
}
_STAGE = re.compile(r"(?:stage_?)?(iv|i{1,3}|[0-4])(?:[a-c]\d?)?")
_ROMAN = {"1": "I", "2": "II", "3": "III", "4": "IV"}


def is_technical(column: str, spec: ClinicalSpec) -> bool:
    """Say whether a column is technical: as declared, or else by its title."""
    if spec.technical is not None:
        return column in map(key, spec.technical)
    declared = map(key, (*(spec.reference or ()), *(spec.adjustment or ())))
    return bool(_TECHNICAL.fullmatch(column)) and column not in declared


def main_stage(cell: object) -> str | None:
    """Return I for `Stage IB` and for 1."""
    stage = _STAGE.fullmatch(key(f"{cell:g}" if isinstance(cell, float) else str(cell)))
    return _ROMAN.get(stage[1], stage[1].upper()) if stage else None


def usual_sources(table: pd.DataFrame) -> dict[str, str]:
    """Return the columns that are `age`, `sex` or `stage` under another name, with that name."""
    sources = {}
    for name, synonyms in _SYNONYMS.items():
        columns = [c for synonym in (name, *synonyms) for c in table if plain(c) == synonym]
        known = table[columns].map(main_stage) if name == "stage" else table[columns]
        counts = known.count()
        # A mostly empty column gives way, as pathologic stage is without surgery.
        if name not in table and counts.any():
            sources[counts.gt(counts.max() / 2).idxmax()] = name
    return sources


def add_usual_columns(
    clinical: pd.DataFrame, sources: Mapping[str, str], notes: list[str]
) -> pd.DataFrame:
    """Add `age` in years, `sex` and `stage` from their sources."""
    added = {}
    for found, name in sources.items():
        values = clinical[found]
        if name == "stage":
            values = values.map(main_stage, na_action="ignore").astype(object)
        elif name == "age" and values.dtype == float and values.median() > 1500:
            values = values / 365.25  # The GDC counts age in days.
        added[name] = values
        notes.append(f"Took {name} from {found}.")
    clinical = clinical.assign(**added)
    if "age" in clinical and clinical["age"].dtype == float:
        ages = clinical["age"][~clinical["age"].isin(CODES)]
        if ages.max() > 125:
            notes.append(f"age runs from {ages.min():g} to {ages.max():g}, so it is not in years.")
    return clinical


def assign_roles(clinical: pd.DataFrame, spec: ClinicalSpec) -> Roles:
    """Take the roles as declared, or else as the names plainly say."""
    lists = (spec.technical, spec.reference, spec.adjustment)
    declared = {key(name) for names in lists for name in names or ()}
    free = [name for name in clinical if name not in declared and clinical[name].nunique() > 1]
    guessed = (
        [name for name in free if _TECHNICAL.fullmatch(name)],
        [name for name in free if _REFERENCE.fullmatch(name) and clinical[name].nunique() <= 30],
        [name for name in free if name in _ADJUSTMENT],
    )
    chosen = (
        guess if names is None else names for names, guess in zip(lists, guessed, strict=True)
    )
    return Roles(*(tuple(map(key, names)) for names in chosen))
