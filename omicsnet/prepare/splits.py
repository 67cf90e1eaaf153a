"""The outer folds: who tests a model that never saw them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from omicsnet.cohort.cells import examples, key
from omicsnet.cohort.data import Cohort
from omicsnet.errors import InputError
from omicsnet.prepare.design import without_unknowns
from omicsnet.prepare.target import MIN_EVENTS, MIN_PATIENTS, Target
from omicsnet.stats.categories import natural_order, stratified_folds
from omicsnet.wording import counted

DEFAULT_FOLDS, _MAX_FOLDS = 5, 20
_TRAIN = re.compile(r"(tr|train(ing)?|discovery|dev(elopment)?|derivation)(_?(set|cohort|data))?")
_TEST = re.compile(
    r"(te|test(ing)?|val(id(ation|ate)?)?|h[eo]ld_?out|external|eval(uation)?)"
    r"(_?(set|cohort|data))?"
)


@dataclass(frozen=True)
class Splits:
    """Cross-validation folds, or one split into training and test patients."""

    # By patient: the fold that tests them; NaN for those who always train.
    fold: pd.Series
    # With one split, the saved model is the one that was tested.
    single: bool
    # The clinical column that they came from.
    column: str | None = None
    notes: tuple[str, ...] = ()

    def __iter__(self) -> Iterator[tuple[str, pd.Index, pd.Index]]:
        """Yield each fit's name, training patients and test patients."""
        for name in ["test"] if self.single else natural_order(self.fold.dropna()):
            tested = self.fold.notna() if self.single else self.fold == name
            yield name, self.fold.index[~tested], self.fold.index[tested]


def plan_splits(
    cohort: Cohort, target: Target, folds: str | None, patients: pd.Index, seed: int
) -> Splits:
    """`folds` names a clinical column, or is a number of folds to deal."""
    if folds is None or (folds.isdecimal() and folds not in cohort.clinical):
        count, most = int(folds or DEFAULT_FOLDS), min(_MAX_FOLDS, len(target.patients) // 4)
        if not 2 <= count <= most:
            raise InputError(f"folds={folds} is out of range. Give 2 to {most}, or a column.")
        dealt = pd.Series(stratified_folds(target.strata, count, seed) + 1, target.patients)
        splits = Splits(dealt.astype(str).astype(object).reindex(patients), single=False)
    else:
        splits = _given(cohort.column(folds, setting="folds").loc[patients], target)
    where = f"folds={folds or DEFAULT_FOLDS}"
    for name, training, _ in splits:
        if lack := target.among(training).lack(MIN_PATIENTS // 2, MIN_EVENTS // 2):
            raise InputError(
                f"{where} leaves too little to learn from: outside fold {name!r}, {lack}. "
                "Choose other folds."
            )
    if all(target.among(test).lack(3, 1) for _, _, test in splits):
        lack = target.among(next(iter(splits))[2]).lack(3, 1)
        raise InputError(
            f"{where} leaves nothing to score: in the first test fold, {lack}. Choose other folds. "
            "Patients without a target need no fold: they are all in predictions.tsv."
        )
    return splits


def _given(column: pd.Series, target: Target) -> Splits:
    name, text = str(column.name), without_unknowns(column)
    levels = natural_order(text.dropna())
    trains, tests = ([x for x in levels if words.fullmatch(key(x))] for words in (_TRAIN, _TEST))
    if single := bool(trains or tests):
        if odd := [level for level in levels if level not in trains + tests]:
            raise InputError(
                f"folds={name}: patient {text.index[text == odd[0]][0]!r} has {odd[0]!r}, which is "
                "neither train nor test. Use those two words, or a fold number for everyone."
            )
        if not tests:
            raise InputError(f"folds={name} marks no patient as test. Mark some, or leave it out.")
    elif not 2 <= len(levels) <= _MAX_FOLDS:
        raise InputError(
            f"folds={name} has {counted(len(levels), 'value')} ({examples(levels)}). It must hold "
            f"2 to {_MAX_FOLDS} fold numbers, or train and test."
        )
    notes = []
    if blank := int(text[target.patients].isna().sum()):
        notes.append(
            f"Not used, as test patients: {blank:,} with the target have no value in {name}, and "
            "only train."
        )
    return Splits(text.mask(text.isin(trains)), single, name, tuple(notes))
