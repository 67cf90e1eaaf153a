"""Which of a matrix's columns are patients."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from omicsnet.cohort.cells import examples, key
from omicsnet.cohort.formats.matrix import Matrix
from omicsnet.cohort.formats.measures import is_quality, several_measures, split_title
from omicsnet.cohort.identifiers import loose, name_parts, name_pattern
from omicsnet.stats.arrays import Bools, Ints

# With this share of the columns plainly patients, the rest stand out.
_NEARLY_ALL = 0.75
# Over fewer features than this, a correlation says little.
_ENOUGH_FEATURES = 20
# Fewer patients than this have no usual range or profile.
_ENOUGH_PATIENTS = 4
_NO_PATIENT = re.compile(
    r"(^|_)(pool(ed)?|qc|blank|reference|bridge|ntc|(base)?mean|median|average|avg|aveexpr"
    r"|log2?_?f(c|old_?change))\d*(_|$)"
)


def patients_only(matrix: Matrix, known: Collection[str]) -> Matrix:
    """Leave out, and list, the columns that are not patients.

    `known` holds the other tables' patients, loosely spelt. A patient may be in one table alone,
    so that never decides by itself. The column's name must also be unlike the patients', and its
    values or its words must say that it is something else.
    """
    matrix = _as_other_tables_write_it(matrix, known)
    names = matrix.values.columns.tolist()
    if len(names) < 2 or matrix.segments is not None or matrix.absent_is_zero:
        return matrix
    matched = np.array([loose(name) in known for name in names])
    left_out = np.array([_is_statistic(name) for name in names])
    values, notes = matrix.values, list(matrix.notes)
    for companions, others in _companions(names):
        left_out[companions] |= ~matched[companions] & _unlike(values, companions[0], others)
    if not matched.any() and (measures := _unknown_measures(values, ~left_out)):
        raise several_measures(matrix.source, measures)
    if (regular := _regular(names, matched, ~left_out)).any():
        usual = np.compress(regular, names)
        patterns = set(map(name_pattern, usual))
        numbered = matched.any() and np.mean([bool(re.search(r"\d", n)) for n in usual]) > 0.95
        strangers = np.flatnonzero(~left_out & ~matched).tolist()
        odd = [column for column in strangers if name_pattern(names[column]) not in patterns]
        for column in odd:
            name = names[column]
            worded = _NO_PATIENT.search(key(name)) or (numbered and not re.search(r"\d", name))
            left_out[column] = bool(worded) or _unlike(values, column, np.flatnonzero(regular))
        if kept := [names[column] for column in odd if not left_out[column]]:
            notes.append(
                f"Taken for patients, though named unlike the others and in no other table: "
                f"{examples(kept, 40)}. List any that are not under `exclude:` in cohort.yaml."
            )
    if not left_out.any() or left_out.all():
        return replace(matrix, notes=tuple(notes))
    titles = dict.fromkeys(np.compress(left_out, names))
    notes.append(
        f"Not used, as they are not patients: {examples(titles, 40)}. "
        "If one is a patient, give it a row in the clinical table."
    )
    return replace(matrix, values=matrix.values.loc[:, ~left_out], notes=tuple(notes))


def _as_other_tables_write_it(matrix: Matrix, known: Collection[str]) -> Matrix:
    """Names are shortened, as `P1.bam` to `P1`, unless other tables have the long ones."""
    long, short = (
        sum(loose(name) in known for name in names)
        for names in (matrix.written, matrix.values.columns if matrix.written else ())
    )
    if long > short and len(matrix.written) == matrix.values.shape[1]:
        return replace(matrix, values=matrix.values.set_axis(list(matrix.written), axis=1))
    return matrix


def _is_statistic(name: str) -> bool:
    """Such as `Intensity`, or `Detection Pval.2` as R and pandas number a repeated title."""
    measure, sample = split_title(name)
    numbered = sample.isdigit() and is_quality(measure) and f".{sample}" in name
    return bool(measure) and (not key(sample) or numbered)


def _companions(names: list[str]) -> Iterator[tuple[Ints, Ints]]:
    """Yield the columns that add the same words to most others' names, and those others."""
    columns = {key(name): column for column, name in enumerate(names)}
    pairs: dict[str, list[tuple[int, int]]] = {}
    for name, column in columns.items():
        if part := next((part for part in name_parts(name) if part in columns), None):
            pairs.setdefault(key(name.replace(part, "", 1)), []).append((column, columns[part]))
    plain = len(columns) - sum(map(len, pairs.values()))
    for found in pairs.values():
        if len(found) > max(1, plain / 2):
            companions, others = np.array(found).T
            yield companions, others


def _unknown_measures(values: pd.DataFrame, candidates: Bools) -> list[str]:
    """Return the endings, as in `P1_area` and `P1_rt`, if they head values of different sorts."""
    endings: dict[str, dict[str, int]] = {}
    for column in np.flatnonzero(candidates).tolist():
        if found := re.fullmatch(r"(.*\d)[\W_]+(\D{2,})", values.columns[column]):
            endings.setdefault(found[2], {})[found[1]] = column
    # A measure heads a whole block of columns, unlike the letters at the end of a barcode.
    endings = {name: block for name, block in endings.items() if len(block) >= _ENOUGH_PATIENTS}
    if len(endings) < 2 or sum(map(len, endings.values())) < _NEARLY_ALL * candidates.sum():
        return []
    first, *others = endings.values()
    columns = np.array(list(first.values()))
    unlike = (
        o.keys() == first.keys() and _unlike(values, min(o.values()), columns) for o in others
    )
    return list(endings) if any(unlike) else []


def _regular(names: list[str], matched: Bools, candidates: Bools) -> Bools:
    """Mark those plainly patients: by other tables, or else by a pattern that their names share."""
    counts = Counter(map(name_pattern, np.compress(candidates, names)))
    patterned = np.array([counts[name_pattern(name)] > 2 for name in names])
    for sign in (matched & candidates, (matched | patterned) & candidates):
        if sign.sum() >= _NEARLY_ALL * candidates.sum():
            return sign
    return np.zeros(len(names), bool)


def _unlike(values: pd.DataFrame, column: int, patients: Ints) -> bool:
    """Say whether a column mostly lies beyond all the patients, or lacks the profile they share."""
    if len(patients) < _ENOUGH_PATIENTS:
        return False
    cells = values.to_numpy()[:: max(1, len(values) // 500)]
    own, others = cells[:, column], cells[:, patients[:200]]
    outside = (own < np.fmin.reduce(others, axis=1)) | (own > np.fmax.reduce(others, axis=1))
    # Among n patients, one more lies outside their range for 2 in n + 1 features.
    if outside.sum() > max(0.5, 4 / (len(patients) + 1)) * np.isfinite(own).sum():
        return True
    if len(cells) < _ENOUGH_FEATURES:
        return False
    ranks = pd.DataFrame(np.column_stack([own, others])).rank()
    with np.errstate(invalid="ignore", divide="ignore"):
        alike = ranks.corrwith(ranks.iloc[:, 1:].mean(axis=1)).fillna(0)
    least = alike[1:].min()
    return bool((least > 0.7 and alike[0] < least / 2) or (own[0] != 0 and (own == own[0]).all()))
