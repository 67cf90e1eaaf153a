"""The verdict that opens the page."""

from collections.abc import Iterator

import pandas as pd

from omicsnet.evaluate.results import Verdict
from omicsnet.report.blocks import Block, Finding, Fold, Text, Tone
from omicsnet.report.contents import Contents
from omicsnet.report.opening import opening
from omicsnet.report.palette import Palette
from omicsnet.wording import counted, heading

Answer = tuple[str, Tone]

_STRUCTURE: dict[str, Answer] = {
    "distinct": ("Distinct", "good"),
    "suspect": ("Suspect", "bad"),
    "continuum": ("A continuum", "mixed"),
    "none": ("None found", "bad"),
}
_RESULTS: dict[str, Answer] = {
    "better": ("Better", "good"),
    "unproven": ("No clear gain", "mixed"),
    "worse": ("Worse", "bad"),
}
_TOPICS = {
    "chance": "Against chance",
    "clinical": "Against covariates",
    "plain": "Against plain ridge",
    "layer": "Against one layer",
}


def _confounding(table: pd.DataFrame) -> Answer:
    if table["confounded"].any():
        return "Possible", "bad"
    if (table["inseparable_from"] != "").any():
        return "Cannot tell", "mixed"
    return "None found", "good"


def _answers(verdict: Verdict, level: float) -> dict[str, Answer]:
    """A word or two for each topic that was measured."""
    answers = {}
    if verdict.structure:
        answers["structure"] = _STRUCTURE[verdict.structure.kind]
    if verdict.replication and verdict.replication.by_subtype["resamples"].notna().any():
        answers["replication"] = (
            f"Rand index {verdict.replication.resample_agreement:.2f}",
            "neutral",
        )
    if verdict.recurrence and verdict.recurrence.counts[1]:
        whole, tested = verdict.recurrence.counts
        tone: Tone = "good" if whole == tested else "mixed" if whole else "bad"
        answers["studies"] = f"Recur in {whole} of {tested}", tone
    endpoints = verdict.prognosis.endpoints.values() if verdict.prognosis else ()
    if differs := [survival.p < level for survival in endpoints if survival.p is not None]:
        partly: Answer = ("Some endpoints", "mixed") if any(differs) else ("No evidence", "neutral")
        answers["prognosis"] = ("Differs", "good") if all(differs) else partly
    if verdict.confounding and len(table := verdict.confounding.table):
        answers["confounding"] = _confounding(table)
    return answers


def verdict_blocks(contents: Contents, palette: Palette) -> Iterator[Block]:
    """Yield the opening, the statistics folded under it, and any warning about the input."""
    yield from (Text(paragraph, "lead") for paragraph in opening(contents))
    if findings := list(_findings(contents, palette)):
        yield Fold("The statistics behind this", findings)
    if contents.cohort.simulated:
        yield Text("These patients are simulated: nothing here describes a real tumour.", "warning")
    if contents.checks:
        text = f"The checks of the input found {counted(len(contents.checks), 'possible problem')}."
        yield Finding("Input", text, "Have a look", "mixed", "inputs")


def _findings(contents: Contents, palette: Palette) -> Iterator[Finding]:
    if validation := contents.validation:
        answer: Answer = ("Holds", "good") if validation.validated else ("Fails", "bad")
        yield Finding("Validation", palette.in_text(validation.conclusion), *answer, "validation")
    if verdict := contents.verdict:
        answers = _answers(verdict, contents.settings.verdict.level)
        for topic, sentence in verdict.sentences.items():
            link = "survival" if topic in ("prognosis", "selection") else "evidence"
            link = "methods" if topic == "left_out" else link
            answer = answers.get(topic, ("", "neutral"))
            yield Finding(heading(topic), palette.in_text(sentence), *answer, link)
    if assessment := contents.assessment:
        results = {each.topic: _RESULTS[each.result] for each in assessment.comparisons}
        results["overall"] = f"{assessment.score['score']:.2f}", "neutral"
        results["caution"] = "Have a look", "mixed"
        for topic, sentence in assessment.sentences.items():
            answer = results.get(topic, ("Not tested", "neutral"))
            yield Finding(_TOPICS.get(topic, heading(topic)), sentence, *answer, "scores")
