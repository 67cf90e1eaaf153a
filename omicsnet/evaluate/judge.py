"""The verdict on a set of subtypes."""

from dataclasses import replace
from functools import cache

import pandas as pd

from omicsnet.cluster.artefacts import Artefact
from omicsnet.cluster.results import REPLICATES, Structure, undivided
from omicsnet.cluster.structure import suspect
from omicsnet.cohort.cells import examples
from omicsnet.cohort.data import Cohort
from omicsnet.cohort.references import References
from omicsnet.evaluate.confounding import assess_confounding
from omicsnet.evaluate.contribution import assess_contribution
from omicsnet.evaluate.prognosis import assess_prognosis
from omicsnet.evaluate.replication import Refits, assess_replication
from omicsnet.evaluate.results import Verdict
from omicsnet.evaluate.selection import assess_selection
from omicsnet.evaluate.sentences import on_contribution, on_replication, on_structure
from omicsnet.settings.train import TrainSettings
from omicsnet.training.discover import default_embedding, structure_evidence
from omicsnet.training.results import Discovery
from omicsnet.wording import counted

# Slices that agree less than this with refits to other patients are not repeatable at all.
_RANDOM = 0.2


def judge(
    cohort: Cohort,
    labels: pd.Series,
    discovery: Discovery,
    settings: TrainSettings,
    *,
    references: References | None = None,
    refits: Refits = lambda: ([], []),
) -> Verdict:
    """Judge the subtypes of the clustered patients, or, without `refits`, labels made anywhere."""
    references = references or References()
    embedding, clustering = discovery.embedding, discovery.clustering
    k, seed, level = labels.nunique(), settings.seed, settings.verdict.level
    structure = None if clustering is None else clustering.structure
    if k == 1:
        structure = structure or undivided("none")
        prognosis = assess_prognosis(cohort, labels, settings.prognosis, seed=seed, level=level)
        sentences = {"structure": on_structure(structure, k, clustering)} | _left_out(discovery)
        return Verdict(structure, None, prognosis, None, None, None, sentences)

    default = default_embedding(embedding, settings, references)
    evidence = structure_evidence(default, settings, references)
    structure = structure or evidence.assess(labels, seed)
    # The refits may still be running, so they are asked for last.
    refits = cache(refits)
    selection = None
    if embedding.screen is not None:
        selection = assess_selection(cohort, discovery, refits, settings, references)
    prognosis = assess_prognosis(
        cohort, labels, settings.prognosis, seed=seed, level=level, selection=selection
    )
    confounding = assess_confounding(
        cohort,
        labels,
        level=level,
        explanations=evidence.explanations,
        removed=settings.prepare.remove,
    )
    # A screen reports the layers' shares of its own codes.
    contribution = None if selection else assess_contribution(default, labels, seed=seed)
    seeds, resamples = refits()
    replication = assess_replication(labels, seeds, resamples) if seeds or resamples else None
    if replication:
        structure = _after_refits(structure, replication.resample_agreement)
    said = {
        "structure": on_structure(structure, k, clustering),
        "replication": on_replication(replication) if replication else "",
        "prognosis": " ".join((*prognosis.sentences, *(selection.sentences if selection else ()))),
        "confounding": " ".join(confounding.sentences),
        "contribution": "" if contribution is None else on_contribution(contribution),
    }
    sentences = {topic: text for topic, text in said.items() if text} | _left_out(discovery)
    return Verdict(
        structure, replication, prognosis, confounding, contribution, selection, sentences
    )


def _left_out(discovery: Discovery) -> dict[str, str]:
    notes = [*discovery.set_aside.notes]
    if linked := discovery.embedding.sex_linked:
        notes.append(
            f"Left out {counted(len(linked), 'feature')} on the X or Y chromosome, or separating "
            f"the sexes ({examples(linked, 3)}); prepare.sex_chromosomes changes that."
        )
    return {"left_out": " ".join(notes)} if notes else {}


def _after_refits(structure: Structure, agreement: float) -> Structure:
    """A gap that refits do not find may be chance, and slices that they never find are nothing."""
    if structure.kind == "distinct" and agreement < REPLICATES:
        cause = f"refits to other patients find other groups (agreement under {REPLICATES})"
        remedy = "Fewer groups, or more patients, may give groups that come back."
        return suspect(structure, Artefact("chance", "", cause, remedy))
    if structure.kind == "continuum" and agreement < _RANDOM:
        pairs = structure.pairs.replace({"kind": {"continuum": "none"}})
        return replace(structure, kind="none", pairs=pairs)
    return structure
