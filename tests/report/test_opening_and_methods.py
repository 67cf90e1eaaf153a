"""The opening and the Methods must be true to the run, whatever it found."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import omicsnet
from omicsnet.cluster.artefacts import Artefact
from omicsnet.cluster.results import no_subtypes
from omicsnet.cluster.structure import suspect
from omicsnet.cohort.data import Cohort
from omicsnet.evaluate.prognosis import assess_prognosis
from omicsnet.report.blocks import Fold, Items, Text
from omicsnet.report.palette import Palette
from omicsnet.report.sections.methods import method_blocks
from omicsnet.report.sections.survival import survival_blocks
from omicsnet.report.sections.target_methods import target_method_blocks
from omicsnet.report.sections.verdict import verdict_blocks
from omicsnet.runs.record import save_profile
from omicsnet.runs.result import Run
from omicsnet.settings.report import ReportSettings
from omicsnet.settings.survival import PrognosisSettings

FEATURES = {"mrna": 60, "rppa": 30}
COHORT = replace(
    omicsnet.simulate_cohort(patients=150, subtypes=3, features=FEATURES, separation=5),
    name="my_folder",
)
TIMES = -np.log(np.linspace(0.02, 0.98, 30))


@pytest.fixture(scope="module")
def run():
    return omicsnet.fit_subtypes(
        COHORT,
        k=3,
        autoencoder="linear",
        cluster={"resamples": 20},
        classifier={"learners": ["logistic"], "refit_patients": 0},
        verdict={"refits": 3, "seeds": 0},
        threads=1,
    )


def opening(results, **verdict):
    return Run(replace(results, verdict=replace(results.verdict, **verdict))).summary["opening"]


def methods(results):
    found = results.assessment
    blocks = list(target_method_blocks(results, found) if found else method_blocks(results))
    text = " ".join(block.text for block in blocks if isinstance(block, Text))
    (references,) = (block.items for block in blocks if isinstance(block, Items))
    assert sorted({*map(int, re.findall(r"\[(\d+)\]", text))}) == [*range(1, len(references) + 1)]
    assert all(re.search(r" doi:10\.\d{4}/\S+$", reference) for reference in references)
    assert not re.search(r"my_folder|[a-z]_[a-z]|[a-z]\.[a-z*]|\w=|`|\[[a-z]|\bos\b", text)
    return text


def prognosis_of(censor_at_days=None, **endpoints):
    """Each endpoint has the mean years to an event in C1, C2 and C3."""
    columns = {f"{n}_time": 365.25 * np.outer(v, TIMES).ravel() for n, v in endpoints.items()}
    clinical = pd.DataFrame(columns | {f"{name}_event": 1 for name in endpoints})
    labels = pd.Series(np.repeat(["C1", "C2", "C3"], len(TIMES)))
    settings = PrognosisSettings(censor_at_days=censor_at_days)
    return assess_prognosis(Cohort({}, clinical), labels, settings)


def test_the_page_and_the_terminal_open_alike_and_fold_the_statistics(run):
    groups, marks, survival = said = run.summary["opening"]
    palette = Palette.of(["C1", "C2", "C3"], ReportSettings())

    *leads, fold = list(verdict_blocks(run.results, palette))[:4]

    assert "3 groups, which are clearly separate" in groups and "nearly the same" in groups
    assert survival.startswith("Overall survival") and "p =" not in " ".join(said)
    assert leads == [Text(sentence, "lead") for sentence in said] and isinstance(fold, Fold)
    assert [finding.text for finding in fold.blocks] == run.summary["verdict"]
    assert " ".join(repr(run).split()).startswith(" ".join(said)) and "p =" not in repr(run)
    found = re.findall(r"(C\d) \(.*?by (high|low) (\S+).*?\((mRNA|RPPA)\)", marks)
    assert len(found) == 3
    for subtype, level, feature, layer in found:
        values, labels = COHORT.analysed[layer.lower()][feature], run.results.labels
        rest, own = values.groupby(labels == subtype).mean()
        assert (own > rest) == (level == "high")


def test_doubts_about_the_groups_are_in_the_first_sentence(run):
    results, structure = run.results, run.results.verdict.structure
    batch = suspect(structure, Artefact("technical", "plate", "they follow plate", "Remove it."))
    blended = replace(structure, kind="continuum", pairs=structure.pairs.assign(kind="continuum"))
    unsteady = replace(results.verdict.replication, resample_agreement=0.3)

    assert "may be an artefact, because they follow plate" in opening(results, structure=batch)[0]
    assert "which shade into one another" in opening(results, structure=blended)[0]
    assert "gave different groups" in opening(results, replication=unsteady)[0]
    assert "repeating" not in opening(results, replication=None)[0]
    first, _ = opening(results, structure=replace(blended, kind="none"))
    assert "do not support them" in first
    assert "Remove it." in repr(
        Run(replace(results, verdict=replace(results.verdict, structure=batch)))
    )


def test_one_group_has_no_markers_and_no_outlook(run):
    clustering = no_subtypes(run.results.labels.index, "It is all noise.")
    discovery = replace(run.results.discovery, clustering=clustering)

    (said,) = opening(replace(run.results, discovery=discovery, labels=clustering.labels))

    assert said.startswith("No subtypes were found") and said.endswith("It is all noise.")


@pytest.mark.parametrize(
    ("endpoints", "expected"),
    [
        ({"os": [9, 1, 9]}, "Overall survival differs between the groups, and is worst in Grim ("),
        (
            {"os": [9, 1, 1.1]},
            "worst in Grim (median 0.69 years), though not clearly worse than in C3",
        ),
        ({"os": [2, 2, 2]}, "Overall survival does not clearly differ between the groups."),
        ({"os": [2, 2, 2], "pfi": [1, 9, 9]}, "progression-free interval does, and is worst in C1"),
        ({"os": [9, 1, 9], "censor_at_days": 1826}, "Overall survival up to 5 years differs"),
        ({}, "Survival could not be compared"),
    ],
)
def test_a_group_is_called_the_worst_only_on_evidence(run, endpoints, expected):
    settings = replace(run.results.settings, report=ReportSettings(names={"C2": "Grim"}))

    said = opening(replace(run.results, settings=settings), prognosis=prognosis_of(**endpoints))

    assert expected in said[-1]


def test_where_survival_chose_the_features_the_corrected_p_value_decides(run):
    prognosis = prognosis_of(os=[9, 1, 9])
    plain = prognosis.endpoints["os"]
    corrected = replace(plain, p=0.3, test="selection", optimistic_p=plain.p)

    said = opening(run.results, prognosis=replace(prognosis, endpoints={"os": corrected}))

    assert "does not clearly differ between the groups, after allowing for" in said[-1]


def test_survival_tables_spell_out_endpoints_and_show_years():
    palette = Palette.of(["C1", "C2", "C3"], ReportSettings())

    blocks = survival_blocks(prognosis_of(os=[9, 1, 9], pfi=[1, 1, 1]), palette)

    medians = next(block for block in blocks if block.name == "survival")
    assert set(medians.excerpt["endpoint"]) == {"Overall survival", "Progression-free interval"}
    assert medians.excerpt["median"][0].startswith(f"{9 * np.median(TIMES):.1f} years (95% CI")
    assert medians.rows["median"][0] == pytest.approx(365.25 * 9 * np.median(TIMES))


def test_the_methods_say_what_ran_and_no_more(run):
    steps = ("with any layer", 160), ("not listed in `exclude`", 150)

    text = methods(replace(run.results, cohort=replace(COHORT, attrition=steps)))

    for said in ("20 subsamples", "fixed at 3", "each of 3 folds", "150 were not on a list"):
        assert said in text
    assert not re.search("autoencoder|other random seed|support vector|ESTIMATE", text)


def test_a_validation_on_another_platform_names_no_run(run, tmp_path):
    folder = tmp_path / "my_folder"
    run.model.save(folder / "model")
    save_profile(run.profile, folder)
    centred = {"mrna": COHORT.analysed["mrna"].pipe(lambda values: values - values.mean())}

    found = omicsnet.describe_subtypes(centred, model=folder, platform="other", threads=1)

    assert "assuming the case mix of the training cohort" in methods(found.results)
    assert "matched on 60 mRNA features" in methods(found.results)
    assert re.match("Validated|Not validated", found.summary["opening"][0])
    assert "match.mix" not in found.summary["opening"][0] and "match.mix" in repr(found)


def test_a_run_with_a_target_opens_with_its_score():
    found = omicsnet.fit_subtypes(COHORT, outcome="os", folds=2, head={"network": False}, threads=1)

    text, score = methods(found.results), found.summary["target"]["score"]

    assert f"ranked {score:.0%} of pairs" in found.summary["opening"][0]
    assert "nested 2-fold cross-validation" in text and "neural network" not in text
