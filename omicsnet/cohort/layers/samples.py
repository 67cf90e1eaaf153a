"""Which of a matrix's columns are patients."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from omicsnet.cohort.cells import examples, key
from omicsnet.cohort.formats.matrix import Matrix
from omicsnet.cohort.formats.measures import is_quality, split_title
from omicsnet.cohort.identifiers import loose, name_parts, name_pattern
from omicsnet.stats.arrays import Bools

# With this share of the columns plainly patients, the rest stand out.
_NEARLY_ALL = 0.75
# Among fewer patients than this, a real one often lies outside the range of the others.
_ENOUGH = 10
_CONTROL = re.compile(r"(^|_)(pool(ed)?|qc|blank|reference|bridge|ntc)\d*(_|$)")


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
    left_out = np.array([_is_statistic(name) for name in names]) | (_companions(names) & ~matched)
    notes = list(matrix.notes)
    if (regular := _regular(names, matched, ~left_out)).any():
        patterns = {name_pattern(name) for name in np.compress(regular, names)}
        numbered = np.mean([bool(re.search(r"\d", n)) for n in np.compress(regular, names)]) > 0.95
        odd = [
            c
            for c in np.flatnonzero(~left_out & ~matched).tolist()
            if name_pattern(names[c]) not in patterns
        ]
        for column in odd:
            word = numbered and not re.search(r"\d", names[column])
            control = bool(_CONTROL.search(key(names[column])))
            left_out[column] = word or control or _out_of_range(matrix.values, column, regular)
        if kept := [names[column] for column in odd if matched.any() and not left_out[column]]:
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


def _companions(names: list[str]) -> Bools:
    """Mark the names that add the same words to most other columns' names, as `P1 SD` does."""
    names = [key(name) for name in names]
    present = set(names)
    additions = [
        next((key(name.replace(part, "", 1)) for part in name_parts(name) if part in present), "")
        for name in names
    ]
    counts = Counter(additions)
    common = {words for words, count in counts.items() if words and count > max(1, counts[""] / 2)}
    return np.array([words in common for words in additions])


def _regular(names: list[str], matched: Bools, candidates: Bools) -> Bools:
    """Mark those plainly patients: by other tables, or else by a pattern that their names share."""
    counts = Counter(map(name_pattern, np.compress(candidates, names)))
    patterned = np.array([counts[name_pattern(name)] > 2 for name in names])
    for sign in (matched & candidates, (matched | patterned) & candidates):
        if sign.sum() >= _NEARLY_ALL * candidates.sum():
            return sign
    return np.zeros(len(names), bool)


def _out_of_range(values: pd.DataFrame, column: int, patients: Bools) -> bool:
    """Say whether, for most features, the column lies beyond every patient."""
    cells = values.to_numpy()[:: max(1, len(values) // 500)]
    own, others = cells[:, column], cells[:, patients]
    outside = (own < np.fmin.reduce(others, axis=1)) | (own > np.fmax.reduce(others, axis=1))
    return bool(patients.sum() >= _ENOUGH and outside.sum() > np.isfinite(own).sum() / 2)
