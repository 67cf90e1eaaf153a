"""The columns that producers write for each sample, and what each holds."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from omicsnet.cohort.cells import examples, find_column, key
from omicsnet.cohort.data import Kind
from omicsnet.cohort.scales import Scale
from omicsnet.errors import InputError


class Measure(NamedTuple):
    """The kind and the scale that a column's title implies."""

    kind: Kind | None = None
    scale: Scale | None = None


# In order of preference, where a file has several.
MEASURES = {
    "unstranded": Measure("mrna", "counts"),
    "read_count": Measure("mirna", "counts"),
    "normalized_count": Measure("mrna", "linear"),
    **dict.fromkeys(
        ("raw_count", "raw_counts", "numreads", "est_counts", "expected_count"),
        Measure("mrna", "counts"),
    ),
    **dict.fromkeys(("beta_value", "avg_beta"), Measure("methylation", "beta")),
    "protein_expression": Measure("rppa", "log"),
    "copy_number": Measure("cnv"),
    **dict.fromkeys(("stranded_first", "stranded_second"), Measure("mrna", "counts")),
    **dict.fromkeys(
        ("tpm_unstranded", "fpkm_unstranded", "fpkm_uq_unstranded"), Measure("mrna", "linear")
    ),
    "reads_per_million_mirna_mapped": Measure("mirna", "linear"),
    "npx": Measure("protein", "log"),
    # Perseus logs these and keeps their titles, so the values must tell the scale.
    **dict.fromkeys(
        (
            *("lfq_intensity", "maxlfq_intensity", "pg_maxlfq", "pg_quantity"),
            *("reporter_intensity_corrected", "abundances_normalized"),
        ),
        Measure("protein"),
    ),
    **dict.fromkeys(
        (
            *("value", "beta", "counts", "count", "tpm", "fpkm", "rpkm", "cpm", "expression"),
            *("avg_signal", "signal", "intensity", "abundance", "ibaq"),
        ),
        Measure(),
    ),
}

# The words that such titles are made of: amounts, their quality, and what qualifies either.
_AMOUNTS = (
    r"intensit(?:y|ies)|signal|abundances?|quantity|counts?|(?:num)?reads|[tc]pm|[fr]pkm|betas?"
    r"|(?:max)?lfq|ibaq|npx|expression|values?|ratio|raw|normali[sz]ed"
)
_QUALITIES = (
    r"detection|[pq][\W_]?val(?:ue)?s?|det[\W_]?p|padj|fdr|peptides|psms?|coverage|identification"
    r"|call|flags?|nbeads|std(?:err|ev)|score|probability"
)
_QUALIFIERS = (
    r"avg|mean|(?:un)?methylated|unique|razor|total|combined|spectral|ms|reporter|corrected|pg"
    r"|sequence|type|log2|log10|expected|est|read|abs|bead|grouped|scaled"
)
_END = r"(?![^\W_])"
_PHRASE = re.compile(
    rf"(?<![^\W_])(?:(?:{_QUALIFIERS})[\W_]+){{0,3}}(?:{_QUALITIES}|{_AMOUNTS}){_END}"
    rf"(?:[\W_]+(?:{_QUALITIES}|{_AMOUNTS}|{_QUALIFIERS}){_END}){{0,4}}\)?",
    re.IGNORECASE,
)
_QUALITY = re.compile(rf"(^|_)({_QUALITIES})(_|$)")
_JOINTS = " ._:-"


def split_title(title: str) -> tuple[str, str]:
    """Return the measure and the sample in `LFQ intensity P1` or `P1.Detection Pval`.

    Either is empty where the title does not name it.
    """
    found = _PHRASE.search(title)
    if found and not key(title[: found.start()]):
        return found.group(), title[found.end() :].strip(_JOINTS)
    if found and not re.search(r"\d", title[found.end() :]):
        return title[found.start() :], title[: found.start()].strip(_JOINTS)
    return "", title


def mentions_measures(titles: Iterable[str]) -> bool:
    """Say whether any title names a measure."""
    return bool(_PHRASE.search("\n".join(titles)))


def is_quality(title: str) -> bool:
    """Say whether a column tells how good a measurement is, as a detection p-value does."""
    return bool(_QUALITY.search(key(title)))


def find_measure(titles: Sequence[str], wanted: str | None = None) -> int | None:
    """Return the position of the wanted measure, or else of the preferred known one."""
    names = [wanted] if wanted else MEASURES
    return find_column(map(_joined, titles), [_joined(name) for name in names])


def measure_of(title: str) -> Measure:
    """Return what a title implies, which may be nothing."""
    if title.startswith("log2 lowess"):
        return Measure("mrna", "log")
    return next((m for name, m in MEASURES.items() if _joined(name) == _joined(title)), Measure())


def _joined(title: str) -> str:
    return key(title).replace("_", "")


def choose_measure(source: str, titles: Iterable[str], wanted: str | None) -> tuple[str, Measure]:
    """Return the title that the user wants, or else the preferred one, or else the only one."""
    offered = list(dict.fromkeys(titles))
    if wanted is None:
        offered = [title for title in offered if not is_quality(title)] or offered
    position = find_measure(offered, wanted)
    if wanted and position is None:
        raise InputError(f"{source} has no column {wanted!r}. Choose from: {', '.join(offered)}.")
    if position is None and len(offered) > 1:
        raise several_measures(source, offered)
    title = offered[position or 0]
    return title, measure_of(title)


def several_measures(source: str, titles: Iterable[str]) -> InputError:
    """Return the error for a file in which no measure is the obvious one."""
    return InputError(
        f"{source} has several values for each feature and sample. Work out the one that you "
        f"want, or choose with `column:` in cohort.yaml: {examples(titles, 10)}."
    )


def choice_note(title: str, others: Iterable[str]) -> str:
    """Say which measure was taken, and which were not."""
    unused = [other for other in dict.fromkeys(others) if other and other != title]
    rest = f" Columns not used: {examples(unused, 40)}." if unused else ""
    return f"Took each sample's {repr(title) if title else 'own column'}.{rest}"
