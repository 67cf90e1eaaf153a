"""From the names of samples to the names of patients."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePath, PureWindowsPath
from typing import NamedTuple

import pandas as pd

from omicsnet.cohort.cells import examples, key
from omicsnet.cohort.data import Doubt
from omicsnet.errors import InputError

BARCODE = re.compile(
    r"TCGA[-._ ]?(?P<site>[A-Z0-9]{2})[-._ ]?(?P<person>[A-Z0-9]{4})"
    r"(?:[-._ ]?(?P<type>\d\d)(?:[A-Z](?:[-._ ]?\d\d[A-Z]?(?:[-._ ]?\w{4}(?:[-._ ]?\d\d)?)?)?)?)?",
    re.IGNORECASE | re.ASCII,
)
UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_RAW_FILE = re.compile(r"\.([bs]am|cram|raw|mzx?ml|wiff|dia|cel|idat)(\.gz)?$", re.IGNORECASE)
_ABSOLUTE = re.compile(r"/|\\|[A-Za-z]:[/\\]")
# What programs add to a sample's name in the names of their files.
_PIPELINE_WORDS = re.compile(
    r"(?:(?:^|[._-])(?:quant|abundance|genes?|isoforms|results|rsem|salmon|kallisto|star|htseq|out"
    r"|feature_?counts?|counts?|sorted|sortedbycoord|markdup|dedup|accepted_hits|sf|tab|[ct]sv|txt"
    r"|xlsx?|gz|[bs]am|cram|raw|mzx?ml|wiff|dia|cel|idat)|\.d$|[._-]?(?:readspergene|aligned))+$",
    re.IGNORECASE,
)
# TCGA's sample types: primary solid, blood and marrow tumours come before all other tumours.
_PRIMARY_TYPES = ("01", "03", "09")
PRIMARY, OTHER_TUMOUR, NORMAL = range(3)


class Origin(NamedTuple):
    """The patient and the tissue that a sample came from."""

    patient: str
    tissue: int = PRIMARY


Origins = Mapping[str, Origin]


def origin(sample: str, origins: Origins | None = None) -> Origin:
    """Return whose sample this is, by its TCGA barcode or by a table of samples."""
    barcode = BARCODE.match(sample)
    if barcode is None or not (barcode["type"] or re.match(r"$|[-._ ]", sample[barcode.end() :])):
        return (origins or {}).get(sample) or Origin(sample)
    kind = barcode["type"] or "01"
    tissue = PRIMARY if kind in _PRIMARY_TYPES else NORMAL if kind[0] in "12" else OTHER_TUMOUR
    return Origin(f"TCGA-{barcode['site']}-{barcode['person']}".upper(), tissue)


def tissue_of(description: str) -> int:
    """Classify a sample type in words, as the GDC and cBioPortal give it."""
    if re.search("normal|control", description, re.IGNORECASE):
        return NORMAL
    return OTHER_TUMOUR if re.search("metasta|recurr|additional", description, re.I) else PRIMARY


def repeats(source: str, samples: Sequence[str]) -> list[Doubt]:
    """Return a doubt if any patient is listed twice."""
    repeated = [name for name, count in Counter(samples).items() if count > 1]
    cause = f"{source} lists the same patient more than once: {examples(repeated)}."
    return [Doubt("repeats", f"{cause} Keep one entry for each.")] if repeated else []


def choose_samples(
    samples: Sequence[str], origins: Origins | None = None, *, normals: bool = False
) -> tuple[dict[str, int], list[str]]:
    """Return the position of each patient's one sample, and sentences on the others.

    A primary tumour goes before any other; among equals, the first name in alphabetical order.
    With `normals`, a normal sample stands for a patient who has no other.
    """
    found = [origin(sample, origins) for sample in samples]
    best: dict[str, int] = {}
    for position in sorted(range(len(found)), key=lambda i: (found[i].tissue, key(samples[i]))):
        if normals or found[position].tissue != NORMAL:
            best.setdefault(found[position].patient, position)
    chosen = dict(sorted(best.items(), key=lambda item: item[1]))
    if len(chosen) == len(samples) and all(item.tissue == PRIMARY for item in found):
        return chosen, []
    normal = 0 if normals else sum(item.tissue == NORMAL for item in found)
    note = f"{len(samples)} samples gave {len(chosen)} patients"
    note += f"; normal samples dropped: {normal}" if normal else ""
    if further := len(samples) - len(chosen) - normal:
        note += (
            f"; further samples of a patient dropped: {further} (kept: primary, then first by name)"
        )
    if other := sum(found[position].tissue == OTHER_TUMOUR for position in chosen.values()):
        note += f"; patients with only a metastasis, recurrence or other tumour: {other}"
    return chosen, [note + "."]


def loose(name: str) -> str:
    """Return what is left of a patient's name after R or a spreadsheet has been at it."""
    return re.sub(r"^x(?=\d)", "", key(origin(name).patient))


def name_pattern(name: str) -> str:
    """Return what names that are numbered in one series have in common."""
    return "tcga" if BARCODE.match(name) else re.sub(r"\d+", "0", name.casefold())


def name_parts(name: str) -> list[str]:
    """Return every shorter start and end of a name that stops at a break between words."""
    breaks = list(re.finditer(r"[\W_]+", name))
    return [name[: at.start()] for at in breaks] + [name[at.end() :] for at in breaks]


def names_of_paths(titles: Sequence[str]) -> list[str]:
    """Shorten titles that are files, as `/data/P1.sorted.bam`; return others as they are."""
    if not all(_RAW_FILE.search(title) or _ABSOLUTE.match(title) for title in titles):
        return list(titles)
    names = names_of_files([PureWindowsPath(title) for title in titles])
    return names if all(names) and len(set(names)) == len(set(titles)) else list(titles)


def names_of_files(paths: Sequence[PurePath], titles: Sequence[str] = ()) -> list[str]:
    """Name the sample in each file: by the file's name, its column's title, or a folder's name.

    The first of these that tells the most files apart serves for them all. A barcode in a file's
    name, or a GDC identifier, goes before any.
    """
    stems = [_PIPELINE_WORDS.sub("", path.name) for path in paths]
    folders = [[_PIPELINE_WORDS.sub("", part) for part in path.parts[-2::-1]] for path in paths]
    levels = [[stem.partition(".")[0] for stem in stems], stems, titles]
    levels += zip(*folders, strict=False)
    best = max(levels, key=lambda names: len(set(names)) if all(names) else 0)
    return [_identifier_in(path) or name for path, name in zip(paths, best, strict=True)]


def _identifier_in(path: PurePath) -> str | None:
    found = BARCODE.search(path.name) or UUID.fullmatch(path.parent.name) or UUID.search(path.name)
    return found.group() if found else None


def sample_keys(sample: str, origins: Origins | None = None) -> tuple[str, str]:
    """Return what other tables may call a sample, loosely spelt: itself, and then its patient."""
    barcode = BARCODE.match(sample)
    own = f"{loose(sample)}_{barcode['type']}" if barcode and barcode["type"] else loose(sample)
    return own, loose(origin(sample, origins).patient)


def respell(names: Iterable[str], known: Iterable[str]) -> dict[str, str]:
    """Match names to known ones that differ only in case or punctuation, where that is certain."""
    own, others = set(names), set(known)
    if not (own - others and others - own):
        return {}
    mine, theirs = (
        pd.Series({name: loose(name) for name in group}).drop_duplicates(keep=False)
        for group in (own, others)
    )
    spelling = {plain: name for name, plain in theirs.items() if name not in own}
    return {
        n: spelling[plain] for n, plain in mine.items() if n not in others and plain in spelling
    }


def match_patients(source: str, samples: Sequence[str], patients: Iterable[str]) -> dict[str, int]:
    """Return the position among `samples` of each of `patients` that is there."""
    wanted = list(patients)
    for doubt in repeats(source, samples):
        raise InputError(doubt.message)
    chosen, _ = choose_samples(samples)
    spelling, known = respell(chosen, wanted), set(wanted)
    renamed = {spelling.get(name, name): position for name, position in chosen.items()}
    if not (found := {name: position for name, position in renamed.items() if name in known}):
        raise InputError(no_overlap(source, samples, "the cohort", wanted))
    return found


def no_overlap(first: str, names: Iterable[str], second: str, others: Iterable[str]) -> str:
    """Say that two tables share no patient, with examples from each."""
    return (
        f"{first} and {second} have no patients in common. The first has {examples(names)}; "
        f"the second has {examples(others)}. Use the same identifiers in both."
    )
