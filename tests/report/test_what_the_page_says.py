import re
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from omicsnet.cohort.data import Cohort, Layer
from omicsnet.cohort.references import References
from omicsnet.describe.subtypes import describe_subtypes
from omicsnet.evaluate.confounding import Confounding
from omicsnet.evaluate.results import Verdict
from omicsnet.heads.metrics import AssayTable
from omicsnet.report.contents import Contents
from omicsnet.report.write import write_report
from omicsnet.settings.describe import DescribeSettings
from omicsnet.settings.train import TrainSettings

PATIENTS = pd.Index([f"P{i}" for i in range(61)], name="sample")
LABELS = pd.Series(["C3", *["C1", "C2"] * 30], PATIENTS)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """C3 is one patient, and the 20 assigned patients lack one of discovery's levels."""
    rng = np.random.default_rng(0)
    values = pd.DataFrame(rng.normal(size=(61, 2)), PATIENTS, ["A", "B"])
    values["A"] += 5 * (LABELS == "C1")
    site = ["east"] * 10 + ["north", "west"] * 25 + ["west"]
    cohort = Cohort(
        {"rppa": Layer("rppa", "rppa", values, "log")}, pd.DataFrame({"site": site}, PATIENTS)
    )
    settings = DescribeSettings(fdr=0.001, genes=["5`UTR", "3`UTR"])
    labels, assigned = LABELS[:41], LABELS[41:]
    nested = {"variable": ["site"], "effect": 0.9, "confounded": False, "inseparable_from": "type"}
    confounding = Confounding(pd.DataFrame(nested).assign(kind="technical"), ())
    contents = Contents(
        cohort,
        replace(TrainSettings(), describe=settings),
        labels,
        assigned,
        assays=AssayTable(pd.DataFrame(), {}, pd.DataFrame()),
        verdict=Verdict(None, None, None, confounding, None, None, {"confounding": "Nested."}),
        description=describe_subtypes(cohort, labels, settings, References(), assigned=assigned),
    )
    folder = tmp_path_factory.mktemp("report")
    write_report(contents, folder)
    return folder


@pytest.fixture(scope="module")
def page(folder):
    return (folder / "report.html").read_text(encoding="utf-8")


def test_the_methods_give_a_small_rate_in_full(page):
    assert "controlled at 0.1%" in page


def test_the_methods_claim_no_scores_where_there_are_none(page):
    assert "Agreement with the clusters" not in page


def test_a_variable_that_cannot_be_told_from_the_diagnosis_is_not_an_all_clear(page):
    assert re.findall(r'class="answer">([^<]*)', page) == ["Cannot tell"]


def test_a_card_tells_an_untested_subtype_from_one_with_no_markers(page):
    first, _, lone = re.findall(r"<article.*?</article>", page, re.DOTALL)

    assert "A↑" in first
    assert "Too few patients" in lone
    assert "None stands out" not in lone


def test_backticks_in_a_name_stay_and_those_around_a_command_make_code(page):
    assert "5`UTR, 3`UTR" in page
    assert "<code>omicsnet fetch reference out=DIR</code>" in page


@pytest.mark.parametrize("figure", ["markers", "clinical"])
def test_a_level_has_one_colour_for_discovery_and_assigned_patients(folder, figure):
    def colour_of_west(name):
        parts = list(ElementTree.parse(folder / f"figures/{name}.svg").iter())
        before = parts[: [part.text for part in parts].index("west")]
        # Swatches are drawn before texts, and west is the last entry of the last key.
        swatches = [part for part in before if part.tag.endswith("use")]
        return swatches[-1].get("style")

    assert colour_of_west(figure) == colour_of_west(f"assigned_{figure}")
