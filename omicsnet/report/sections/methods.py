"""The Methods, written to be pasted into a paper: no file, folder or setting is named."""

import re
from collections.abc import Iterable, Iterator

import pandas as pd

from omicsnet.prepare.studies import study_of
from omicsnet.report.blocks import Block, Items, Table, Text
from omicsnet.report.citations import cite
from omicsnet.report.contents import Contents
from omicsnet.report.sections import discovery_methods, evaluation_methods
from omicsnet.wording import counted, listed, words

# Sentences by heading.
Paragraphs = dict[str, Iterable[str]]

_STEPS = {
    "with any layer": "had omics data",
    "listed in `include`": "were on a list of eligible patients",
    "not listed in `exclude`": "were not on a list of exclusions",
}
# By a phrase of the run's account of the matching, which also names studies and settings.
_MATCHING = {
    "each alone by the ranks": "Patients were mapped to the training distribution one at a time, "
    "by the ranks of their values.",
    "an earlier cohort's": "Each feature's offset and scale had been estimated in an earlier "
    "cohort from the same platform.",
    "together with the case mix": "Each feature's offset and scale were estimated jointly with "
    "the case mix.",
    "that was stated": "Each feature's offset and scale were estimated under a prespecified case "
    "mix.",
    "was assumed": "Each feature's offset and scale were estimated assuming the case mix of the "
    "training cohort.",
    "matched apart": "Each study was matched separately.",
}


def data_sentences(contents: Contents) -> Iterator[str]:
    """Say what was analysed, how the patients were chosen, and how studies were combined."""
    cohort, settings = contents.cohort, contents.settings
    software = f"omicsnet {contents.versions.get('omicsnet', '')}".strip()
    layers = listed(
        f"{words(name)} (n = {len(layer.patients):,})" for name, layer in cohort.layers.items()
    )
    yield (
        f"We analysed {'simulated ' * cohort.simulated}{layers} data from "
        f"{counted(len(cohort.patients), 'patient')} with {software} (random seed {settings.seed})."
    )
    if len(cohort.attrition) > 1:
        steps = "; ".join(f"{count:,} {_step(step)}" for step, count in cohort.attrition)
        yield f"Patients were selected in turn: {steps}."
    if aside := contents.discovery and contents.discovery.set_aside:
        if aside.normals:
            yield f"We excluded {counted(len(aside.normals), 'sample')} of normal tissue."
        if aside.repeats:
            repeats = counted(len(aside.repeats), "sample")
            yield f"We set aside {repeats} that nearly duplicated another."
    rescored = contents.assessment and contents.labels_source
    if (study := study_of(cohort, settings.prepare.study)) is not None and not rescored:
        when = "For the characterisation of the subtypes, the" if contents.validation else "The"
        yield (
            f"{when} {study.nunique()} studies were combined on the features common to all, "
            "with any counts or linear-scale values log-transformed. Each continuous feature's "
            "mean and standard deviation were matched to the largest study within the components "
            "of a shared Gaussian mixture, so that differences in case mix "
            f"were preserved{'; this was fitted in each training set' * bool(contents.assessment)}."
        )


def _step(step: str) -> str:
    if step in _STEPS:
        return _STEPS[step]
    return f"were {step}" if step.startswith("in ") else f"met the criterion that {step}"


def matching_sentences(matching: str | None) -> Iterator[str]:
    """Say how a cohort from another platform was put on the training scale."""
    if matching:
        counts = set(re.findall(r"training data on (.*?) features", matching))
        shared = f"{counts.pop()} features" if len(counts) == 1 else "the features"
        yield f"As the platforms differed, the cohorts were matched on {shared} that both had."
        yield from (text for phrase, text in _MATCHING.items() if phrase in matching)


def _origin(contents: Contents) -> Iterator[str]:
    if contents.validation:
        yield "Patients were assigned to subtypes by a model trained on the discovery cohort."
        yield from matching_sentences(contents.matching)
        if contents.matching:
            yield (
                "Subtypes were then called by linear discriminant analysis in a factor model of "
                "the discovery cohort."
            )
    elif contents.labels_source and contents.labels is not None:
        yield (
            f"The subtypes of {counted(len(contents.labels), 'patient')} had been defined "
            "beforehand; the embedding below served only to evaluate them."
        )


def _paragraphs(contents: Contents) -> Paragraphs:
    settings, discovery, verdict = contents.settings, contents.discovery, contents.verdict
    paragraphs: Paragraphs = {"Data": [*data_sentences(contents), *_origin(contents)]}
    if discovery:
        paragraphs["Preprocessing"] = discovery_methods.preprocessing(discovery.embedding, settings)
        paragraphs["Integration"] = discovery_methods.integration(discovery.embedding, settings)
        if discovery.clustering:
            paragraphs["Clustering"] = discovery_methods.clustering(discovery.clustering, settings)
    if contents.assays and len(contents.assays.scores):
        paragraphs["Classification"] = discovery_methods.classification(contents, contents.assays)
    if contents.validation:
        paragraphs["Validation"] = evaluation_methods.validation(settings.describe)
    if verdict and contents.labels is not None and contents.labels.nunique() > 1:
        paragraphs["Evaluation of the subtypes"] = evaluation_methods.evidence(contents, verdict)
        paragraphs["Survival analysis"] = evaluation_methods.survival(contents, verdict)
        paragraphs["Characterisation"] = evaluation_methods.characterisation(contents)
    return paragraphs


def method_blocks(contents: Contents, paragraphs: Paragraphs | None = None) -> Iterator[Block]:
    """Yield the paragraphs, by default those of subtypes, with references, timings and versions."""
    if contents.settings.stop_after:
        return
    texts = {title: " ".join(said) for title, said in (paragraphs or _paragraphs(contents)).items()}
    numbered, references = cite(texts.values())
    for title, text in zip(texts, numbered, strict=True):
        if text:
            yield from (Text(title, "heading"), Text(text))
    if references:
        yield Text("References", "heading")
        yield Items(references, numbered=True)
    if contents.seconds:
        yield Table(
            "seconds",
            "Time by stage",
            pd.DataFrame(contents.seconds.items(), columns=["stage", "seconds"]),
        )
    if contents.versions:
        yield Table(
            "versions",
            "Versions",
            pd.DataFrame(contents.versions.items(), columns=["library", "version"]),
        )
