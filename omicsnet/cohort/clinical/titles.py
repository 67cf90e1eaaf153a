"""What a column's title says about an outcome: whose it is, and which part of it."""

import re
from dataclasses import dataclass
from typing import Literal

from omicsnet.cohort.spec import TimeUnit

Part = Literal["event", "time", "date"]

# A title is a subject and some markers, in any order: `days_to_death`, `OS (months)`, `fustat`.
# The time of an endpoint is everyone's, whether or not they had its event.
ENDPOINTS = {
    "os": "os|stime|(overall )?surv(ival)?"
    "|death (last )?(followup|contact)|last (followup|contact) death",
    "dss": "dss|disease specific( survival)?",
    "dfs": "dfs|disease free( survival)?",
    "pfs": "pfs|progression free( survival)?",
    "rfs": "rfs|(relapse|recurrence) free( survival)?",
    "dfi": "dfi|disease free interval",
    "pfi": "pfi|progression free interval",
    "efs": "efs|free survival",
    "dmfs": "dmfs|distant metastasis free( survival)?",
    "css": "css|(cancer|cause) specific( survival)?",
    **{name: name for name in ("bcss", "rfi", "mfs", "drfs", "ttp")},
}
# The time of a happening may be known only for those to whom it happened. Each has its words,
# and the endpoints that it can serve.
HAPPENINGS = {
    "death": ("(any |all cause )?(death|dead|died|deceased|mortality)|dod", ("os",)),
    "recurrence": ("(first )?(recur(red|rence)?|relapsed?)", ("rfs", "rfi", "dfi", "dfs")),
    "progression": ("(first )?progress(ed|ion)", ("pfs", "pfi", "ttp")),
    "metastasis": ("(distant )?metastas[ie]s", ("dmfs", "mfs", "drfs")),
}
_ORIGINS = (
    "(initial |first |primary )?(pathologic )?(diag(nos(is|ed))?|dx)|surgery|operation|resection"
    "|randomi[sz](ation|ed)|enroll?(ment|ed)|(study )?entry|inclusion|registration|baseline|index"
    "|((treatment|therapy) )?start( treatment| therapy)?"
)
_SUBJECTS = {
    **ENDPOINTS,
    **{name: words for name, (words, _) in HAPPENINGS.items()},
    "vital": "(vital|life|dead alive|alive dead)( last (followup|contact))?",
    "alive": "alive|living|survived",
    "followup": "followup",
    "contact": "last (known )?(followup|contact|seen|visit|alive|news|seen alive)|lfu",
    "start": _ORIGINS,
}
# Titles that do not say of what they are the time or the event.
VAGUE = ("followup", "", "contact")
_CAUSE_OF_DEATH = re.compile(
    r"dss|css|bcss|.* specific survival"
    r"|(?!.*(recur|relaps|progress|metasta|free|early|late\b|\d))"
    r"(.+ )?(death|dead|died|mortality)( .+)?"
)
_UNITS: dict[str, TimeUnit] = {
    **dict.fromkeys(("days", "day"), "days"),
    **dict.fromkeys(("months", "month", "mo", "mos", "mths"), "months"),
    **dict.fromkeys(("years", "year", "yr", "yrs"), "years"),
    **dict.fromkeys(("weeks", "week", "wk", "wks"), "weeks"),
}
_TIME, _DATE = {"time", "times", "duration"}, {"date", "dt"}
_EVENT = {"event", "events", "observed", "occurred"}
_STATUS = {"status", "stat", "ind", "indicator", "flag"}
_CENSORING = {"cens", "censor", "censored", "censoring", "censorship", "cnsr"}
_FILLERS = {"of", "to", "in", "at", "or", "is", "has", "until", "patient", "donor"}
_MARKERS = {*_UNITS, *_TIME, *_DATE, *_EVENT, *_STATUS, *_CENSORING, *_FILLERS}
# For titles written without breaks, such as `OverallSurvival` and `futime`.
_WORDS = {*_MARKERS, *ENDPOINTS, *HAPPENINGS, "overall", "survival", "surv", "vital", "dead"}
_WORDS |= {"last", "known", "alive", "seen", "contact", "visit", "fu", "followup", "relapse"}
_WORDS |= {"disease", "free", "specific", "diagnosis", "diag", "dx", "surgery", "start"}
_WORD = re.compile("|".join(sorted(_WORDS, key=len, reverse=True)))
# Xena adds the GDC's entity to a title, and GEO the channel.
_PRODUCER = re.compile(r"_(demographic|diagnoses|ch1)$")
_SINCE = re.compile(rf" (from|since|after) ({_ORIGINS})\b")
_LEGEND = re.compile(r"(?:_\d_(?:no_|not_)?[a-z]+){2,}$|_\d_(?:alive|dead|censored|event)$")
_REVERSED_LEGEND = re.compile(r"(?:_[a-z]+_\d){2}$")
_CALENDAR = re.compile(r"(year|month|day)_of_.*|(death|diagnosis|dx)_(year|month|day)")
_ABOUT_DEATH = re.compile(r"(year|age|cause)_(of|at)_death|death_(year|age|cause)")
_OUTCOME_WORD = re.compile(
    r"surviv|death|relaps|recur|progress|censor|time_to|^duration$"
    rf"|(^|_)(died|event|{'|'.join(ENDPOINTS)})(_|$)"
)


@dataclass(frozen=True)
class Title:
    """What a column's title says about an endpoint."""

    # A key of `_SUBJECTS`, or else the title's own words. Empty for `time` and `status`.
    subject: str
    # None where only the cells can tell, as under `OS`.
    part: Part | None = None
    unit: TimeUnit | None = None
    # Whether 1, and whether yes, means the event. None where either may.
    one: bool | None = True
    yes: bool | None = True
    # The title says so in words, where `status` only follows a custom.
    explicit: bool = False
    # The codes that the title explains, as in `Status (0 = dead, 1 = alive)`.
    legend: tuple[tuple[str, str], ...] = ()

    @property
    def known(self) -> bool:
        return self.subject in _SUBJECTS or not self.subject


def plain(name: str) -> str:
    """Return a column's key without what a producer adds to all its titles."""
    return _PRODUCER.sub("", name)


def read_title(name: str) -> Title:
    """Work out a title's subject, and which part of an endpoint it names."""
    name, legend = _without_legend(plain(name))
    if _CALENDAR.fullmatch(name):
        return Title(name)
    words = _words(name)
    markers, rest = _MARKERS.intersection(words), " ".join(w for w in words if w not in _MARKERS)
    subject = next((s for s, form in _SUBJECTS.items() if re.fullmatch(form, rest)), rest)
    unit = unit_of(words)
    if markers & (_DATE | _TIME) or unit:
        part: Part = "date" if markers & _DATE else "time"
        visit = subject == "followup" and markers & {*_DATE, "to"}
        if visit or (subject in VAGUE and markers & _CENSORING):
            subject = "contact"
        elif not subject and (part == "date" or not markers & {"time", *_EVENT}):
            subject = name
        return Title(subject, part, unit)
    if not (rest or markers - _FILLERS):
        return Title(name)
    marked = bool(markers & (_EVENT | _STATUS | _CENSORING))
    one, yes = _polarity(subject, rest, markers)
    explicit = bool(markers & _EVENT) or (not marked and subject not in ENDPOINTS)
    return Title(subject, "event" if marked else None, None, one, yes, explicit, legend)


def unit_of(words: list[str]) -> TimeUnit | None:
    """Return the first unit of time among the words."""
    return next(filter(None, map(_UNITS.get, words)), None)


def is_cause_of_death(subject: str) -> bool:
    """Say whether an event is some of the deaths, so that overall survival's time is its own."""
    return subject != "death" and bool(_CAUSE_OF_DEATH.fullmatch(subject))


def only_the_dead_have(name: str) -> bool:
    """Say whether a column is filled in only at death."""
    return plain(name) in ("days_to_death", "death_days_to") or bool(
        _ABOUT_DEATH.fullmatch(plain(name))
    )


def mentions_an_outcome(name: str) -> bool:
    """Say whether a title has a word that outcomes use."""
    return bool(_OUTCOME_WORD.search(name))


def _without_legend(name: str) -> tuple[str, tuple[tuple[str, str], ...]]:
    if found := _LEGEND.search(name):
        return name[: found.start()], tuple(re.findall(r"(\d)_(\D+)(?:_|$)", found[0]))
    if found := _REVERSED_LEGEND.search(name):
        pairs = re.findall(r"([a-z]+)_(\d)", found[0])
        return name[: found.start()], tuple((code, word) for word, code in pairs)
    return name, ()


def _words(name: str) -> list[str]:
    words: list[str] = []
    for word in re.sub(r"follow_up|(?<![a-z])f_u(?![a-z])", "followup", name).split("_"):
        pieces = _WORD.findall(word)
        words += pieces if "".join(pieces) == word else [word]
    return _SINCE.sub("", " ".join("followup" if w == "fu" else w for w in words)).split()


def _polarity(subject: str, words: str, markers: set[str]) -> tuple[bool | None, bool | None]:
    if markers & _CENSORING:
        # `cens` is 1 for an event in many of R's data sets, and for no event in CDISC's.
        return None, False if "censored" in markers else None
    if markers & _EVENT:
        return True, True
    if subject == "alive":
        return (None, None) if "status" in markers else (False, False)
    # Cancer registries code the living as 1.
    if (
        subject in ("vital", "contact")
        or words in ("survival", "surv")
        or (not words and "patient" in markers)
    ):
        return None, None
    if "survival" in words or "free" in words:
        # cBioPortal spells out `Overall Survival Status`, where 1 is the event.
        return True if markers & _STATUS else None, None
    return True, True
