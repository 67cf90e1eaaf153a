"""The cells of an event column, as 1 for the event and 0 for censoring."""

import re
from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np
import pandas as pd

from omicsnet.cohort.cells import examples, key
from omicsnet.cohort.clinical.columns import ClinicalColumns, UnsettledError, is_unknown
from omicsnet.cohort.clinical.titles import Title
from omicsnet.cohort.data import Doubt
from omicsnet.errors import InputError

Sense = Literal["death", "cause", "other"]

_DEAD = "(dead|died|death|deceased)"
# What a word means for any death, for death from the disease, and for any other event. None is
# "it does not say". The first pattern to match holds.
_VITAL_WORDS: dict[str, tuple[int | None, ...]] = {
    rf"{_DEAD}|expired|dod|{_DEAD}_(of|from|with)_(disease|cancer|tumou?r)": (1, 1, 1),
    rf"doc|{_DEAD}_.*(other|unrelated|free|without).*": (1, 0, None),
    rf"{_DEAD}_(of|from|with)_.*": (1, None, None),
    r"awd|alive_with_(?!no_).*": (0, 0, None),
    r"alive(_.*)?|living|ned|not_dead": (0, 0, 0),
}
_WORDS = _VITAL_WORDS | {
    r"event|uncensored": (1, 1, 1),
    r"censor(ed)?|lost(_to_follow_?up)?|no_?event|(disease|progression|event)_?free": (0, 0, 0),
    r"no[nt]?_?(relaps|recur|progress|metasta)[a-z]*|(relapse|recurrence)_?free": (None, None, 0),
    r"recurred.*|recurrence|progress(ed|ion)|relapsed?|metastasis": (None, None, 1),
}
_SENSES: tuple[Sense, ...] = ("death", "cause", "other")
_ANSWERS = {
    **dict.fromkeys(("yes", "y", "true", "t"), "yes"),
    **dict.fromkeys(("no", "n", "false", "f"), "no"),
}
_WHOLE = re.compile(r"(-?\d+)([.,]0*)?(e\+?0+)?", re.IGNORECASE)
# cBioPortal's `1:DECEASED`, and `Dead (1)`.
_LABELLED = re.compile(r"\d_(?P<after>[a-z].*)|(?P<before>[a-z].*)_\d")


def is_flag(cells: pd.Series) -> bool:
    """Say whether nearly all cells are events or codes; reading reports the few others."""
    counts = cells.value_counts()
    codes = [_split(cell)[0] for cell in counts.index]
    digits = {code for code in codes if len(code) == 1}
    fits = [
        code in ("yes", "no", *(digits if len(digits) <= 4 else "01")) or bool(_entry(cell, _WORDS))
        for cell, code in zip(counts.index, codes, strict=True)
    ]
    return bool(counts[fits].sum() > 0.8 * counts.sum()) if any(fits) else False


def is_vital_status(cells: pd.Series) -> bool:
    """Say whether nearly all cells tell in words who is alive."""
    counts = cells.value_counts()
    fits = [bool(_entry(cell, _VITAL_WORDS)) for cell in counts.index[:12]]
    return any(fits) and bool(counts.iloc[:12][fits].sum() > 0.8 * counts.sum())


def certain_events(cells: pd.Series, title: Title, sense: Sense) -> pd.Series:
    """Return the events that words leave no doubt about, in the cells or in the title."""
    meanings = _by_words(cells, title, sense)
    if title.explicit:
        meanings = _by_title(cells, title) | meanings
    return cells.map(meanings).astype(float)


def read_events(
    table: ClinicalColumns,
    column: str,
    title: Title,
    sense: Sense,
    witnesses: Mapping[str, pd.Series],
    section: tuple[str, ...],
    notes: list[str],
) -> pd.Series:
    """Read words by their meaning, and codes by the `witnesses` or else by the title.

    Each witness is another column's account of the same event.
    """
    cells = table.known(column)
    worded = _by_words(cells, title, sense)
    coded = cells.mask(cells.isin(worded))
    usual, (witness, seen) = _by_title(coded, title), _by_witnesses(coded, witnesses)
    reversal = any(usual.get(cell, meaning) != meaning for cell, meaning in seen.items())
    meanings = worded | usual | seen
    unread = [cell for cell in coded.dropna().unique() if cell not in meanings]
    odd = [cell for cell in unread if _split(cell)[0] not in ("0", "1", "yes", "no")]
    line = "observed: [1]  # or [0]"
    if reversal and title.explicit:
        cause = f"{table.source}: {column} says the opposite of {witness} about who had the event."
    elif odd:
        line = f"observed: [VALUE]  # among {examples(cells.dropna().unique(), 8)}"
        cause = (
            f"{table.place((cells == odd[0]).idxmax())}: {column!r} is {odd[0]!r}, but an event "
            "must be 1 (observed) or 0 (censored). Recode it, empty the cell to leave this "
            "patient out of the survival analysis, or say which values are events."
        )
    elif unread:
        *others, last = sorted(unread)
        line = f"observed: [{last}]" + (f"  # or [{others[0]}]" if others else "")
        cause = (
            f"{table.source}: {last} in {column} may mean the event or its absence. Words such as "
            "Dead and Alive would leave no doubt."
        )
    else:
        if reversal or len(usual) < len(seen):
            events = examples(cell for cell, meaning in seen.items() if meaning) or "no value"
            notes.append(f"In {column}, {events} is the event, as {witness} shows.")
        return cells.map(meanings).astype(float)
    raise UnsettledError(Doubt("event", cause, line, section))


def declared_events(
    table: ClinicalColumns, column: str, observed: Sequence[str], notes: list[str]
) -> pd.Series:
    """Take `observed` for the event, and any other value that is known for censoring."""
    cells = table.text[column].dropna()
    forms = {c: {_plain(c), *_split(c), *re.findall(r"^\d(?=\s*[:=])", c)} for c in cells.unique()}
    matches = {value: {c for c in forms if _plain(value) in forms[c]} for value in observed}
    events = cells.isin(set().union(*matches.values()))
    events = events[events | ~cells.map(is_unknown).astype(bool)]
    if len(events) > 10 and not events.any():
        raise InputError(
            f"{table.source}: no {column} is {examples(observed)}, which cohort.yaml "
            f"gives as `observed`. Choose from: {examples(forms, 10)}."
        )
    if absent := [value for value, found in matches.items() if not found]:
        notes.append(f"No {column} is {examples(absent)}, which cohort.yaml gives as `observed`.")
    return events.astype(float).reindex(table.text.index)


def without_the_living(cells: pd.Series) -> pd.Series:
    """Blank words such as `alive` and `no`, which people write where an event's date would be."""
    words = cells.dropna().unique()
    return cells.mask(cells.isin([w for w in words if _meaning(w, "other") == 0 or key(w) == "no"]))


def _plain(cell: str) -> str:
    """Return a value in a form to compare: 2.0 is 2, and `DOD` is `dod`."""
    whole = _WHOLE.fullmatch(cell)
    return whole[1] if whole else _ANSWERS.get(key(cell), key(cell) or cell)


def _split(cell: str) -> tuple[str, str]:
    """Return a cell's code, which is a whole number, yes or no, and its word, if any."""
    plain = _plain(cell)
    if found := _LABELLED.fullmatch(plain):
        word = found["after"] or found["before"]
        return (_ANSWERS[word], "") if word in _ANSWERS else ("", word)
    return (plain, "") if _WHOLE.fullmatch(plain) or plain in _ANSWERS else ("", plain)


def _entry(cell: str, words: Mapping[str, tuple[int | None, ...]]) -> tuple[int | None, ...]:
    word = _split(cell)[1]
    return next((meanings for form, meanings in words.items() if re.fullmatch(form, word)), ())


def _meaning(cell: str, sense: Sense) -> float | None:
    if is_unknown(_split(cell)[1] or cell):
        return np.nan
    return dict(zip(_SENSES, _entry(cell, _WORDS), strict=False)).get(sense)


def _by_words(cells: pd.Series, title: Title, sense: Sense) -> dict[str, float]:
    legend = dict(title.legend)
    found = {c: _meaning(legend.get(_split(c)[0], c), sense) for c in cells.dropna().unique()}
    meanings = {cell: meaning for cell, meaning in found.items() if meaning is not None}
    digits = {cell: float(cell[0]) for cell in found if re.match(r"[01]\s*:", cell)}
    # Beside `0:LIVING`, a label that is new still has its digit.
    checks = [meanings[cell] == digit for cell, digit in digits.items() if cell in meanings]
    if checks and all(checks):
        return digits | meanings
    # A title may explain only one of its two codes.
    if len(legend) == len(meanings) == 1 and len(found) == 2:
        return dict.fromkeys(found, 1 - sum(meanings.values())) | meanings
    return meanings


def _by_title(cells: pd.Series, title: Title) -> dict[str, float]:
    sides = {"1": (title.one, True), "0": (title.one, False)}
    sides |= {"yes": (title.yes, True), "no": (title.yes, False)}
    legend, meanings = dict(title.legend), {}
    for cell in cells.dropna().unique():
        code = _split(cell)[0]
        is_event, affirms = sides.get(_plain(legend.get(code, code)), (None, False))
        if is_event is not None:
            meanings[cell] = float(is_event == affirms)
    return meanings


def _by_witnesses(
    cells: pd.Series, witnesses: Mapping[str, pd.Series]
) -> tuple[str, dict[str, float]]:
    """Return the first witness whose events all fall under one of two codes, and their meanings."""
    codes = cells.map(_plain, na_action="ignore")
    for name, events in witnesses.items() if codes.nunique() == 2 else ():
        shares = events.groupby(codes).mean().dropna()
        if len(shares) < 2:
            continue
        # A witness may know of few events, as where most dates of death are missing.
        chance = codes.dropna().eq(shares.idxmax()).mean() ** events[codes.notna()].sum()
        if (shares.min() <= 0.05 and shares.max() > 0.5) or (shares.min() == 0 and chance < 1e-3):
            return name, {c: float(_plain(c) == shares.idxmax()) for c in cells.dropna().unique()}
    return "", {}
