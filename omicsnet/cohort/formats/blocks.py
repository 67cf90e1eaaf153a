"""Wide tables with several columns for each sample, such as `P1` and `P1.Detection Pval`."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from omicsnet.cohort.cells import key
from omicsnet.cohort.formats.measures import Measure, choose_measure, mentions_measures, split_title
from omicsnet.cohort.identifiers import name_parts


class Block(NamedTuple):
    """One column for each sample."""

    # Empty where the titles are the samples' names alone.
    title: str
    measure: Measure
    # By column number.
    samples: dict[int, str]


def choose_block(
    source: str, titles: Mapping[int, str], wanted: str | None, *, sure: bool
) -> Block | None:
    """Return the columns to read, or None if the titles name no measures.

    With `sure`, a title that names no measure is known not to be a sample.
    """
    if not wanted and not mentions_measures(titles.values()):
        return None
    blocks: dict[str, dict[int, str]] = {}
    spellings: dict[str, str] = {}
    for column, title in titles.items():
        measure, sample = split_title(title)
        if key(sample):
            blocks.setdefault(spellings.setdefault(key(measure), measure), {})[column] = sample
    plain = blocks.pop("", {})
    if wanted and key(wanted) not in map(key, blocks) and (named := _named(titles, wanted)):
        return Block(wanted, Measure(), named)
    if not blocks:
        return None
    largest = max(map(len, blocks.values()))
    if not wanted:
        stems = {key(sample) for block in blocks.values() for sample in block.values()}
        own = {name for name in map(key, plain.values()) if _is_sample(name, stems)}
        if len(own & stems) >= largest / 2:
            return Block("", Measure(), plain)
        numbered = sum(map(_has_digit, stems)) > len(stems) / 2
        repeated = sum(map(len, blocks.values())) >= 2 * len(stems)
        credible = largest > 1 and (numbered or repeated or largest > len(plain))
        if not sure and (len(own) >= largest / 2 or not credible):
            return None
    offered = [title for title, block in blocks.items() if wanted or len(block) >= largest / 2]
    title, held = choose_measure(source, offered, wanted)
    return Block(title, held, blocks[title])


def _named(titles: Mapping[int, str], wanted: str) -> dict[int, str]:
    """Find a measure of the user's own at either end of the titles."""
    words = r"[\W_]+".join(map(re.escape, key(wanted).split("_")))
    pattern = re.compile(rf"{words}[\W_]+(.+)|(.+?)[\W_]+{words}\W*", re.IGNORECASE)
    found = {column: pattern.fullmatch(title) for column, title in titles.items()}
    return {column: match[1] or match[2] for column, match in found.items() if match}


def _is_sample(name: str, stems: set[str]) -> bool:
    return name in stems or (_has_digit(name) and stems.isdisjoint(name_parts(name)))


def _has_digit(name: str) -> bool:
    return any(map(str.isdigit, name))
