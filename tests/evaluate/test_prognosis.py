import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter
from lifelines.statistics import logrank_test
from numpy.testing import assert_allclose

from omicsnet.cohort.data import Cohort, Roles
from omicsnet.cohort.simulate import simulate_cohort
from omicsnet.errors import InputError
from omicsnet.evaluate.prognosis import assess_prognosis, check_prognosis
from omicsnet.settings.survival import PrognosisSettings
from omicsnet.settings.train import TrainSettings

COHORT = simulate_cohort(patients=400, subtypes=3, features={"rppa": 5})
LABELS = COHORT.clinical["true_subtype"]


def assess(labels=LABELS, cohort=COHORT, **settings):
    return assess_prognosis(cohort, labels, PrognosisSettings(**settings))


def with_columns(**columns):
    return replace(COHORT, clinical=COHORT.clinical.assign(**columns))


def test_adjusted_ratios_and_pairs_match_lifelines_with_patients_missing():
    clinical = COHORT.clinical
    cohort = with_columns(age=clinical["age"].iloc[20:], os_time=clinical["os_time"].iloc[:-7])
    table = cohort.clinical[["os_time", "os_event", "true_subtype", "age", "sex", "stage"]]
    fit = CoxPHFitter().fit(pd.get_dummies(table.dropna(), drop_first=True), "os_time", "os_event")
    first, second = (table.iloc[:-7].query(f"true_subtype == '{s}'") for s in ("S1", "S3"))
    pair = logrank_test(first["os_time"], second["os_time"], first["os_event"], second["os_event"])

    result = assess(cohort=cohort).endpoints["os"]

    assert (result.patients, result.excluded, result.adjusted.patients) == (393, 7, 373)
    expected = fit.summary.loc[["true_subtype_S3", "stage_IV", "age"]]
    found = result.adjusted.terms.loc[["subtype S3", "stage IV", "age"]]
    assert_allclose(found["hazard_ratio"], expected["exp(coef)"], 1e-4)
    assert_allclose(found["lower"], expected["exp(coef) lower 95%"], 1e-4)
    assert_allclose(
        result.pairs.set_index(["first", "second"]).loc[("S1", "S3"), "p"], pair.p_value
    )


def test_strata_and_interaction_match_r():
    r = json.loads((Path(__file__).parents[1] / "reference" / "survival.json").read_text())
    clinical = pd.DataFrame({"os_time": r["time"], "os_event": r["event"], "site": r["site"]})
    labels = pd.Series(r["group"]).astype(str)

    result = assess(labels, Cohort({}, clinical), strata="site", treatment="site").endpoints["os"]

    assert_allclose(result.strata.p, r["stratified_p"], 1e-8)
    assert_allclose(result.interaction.p, r["interaction"]["p"], 1e-6)
    found = np.log(result.interaction.effects["hazard_ratio"])
    assert_allclose(found, r["interaction"]["coefficients"], 1e-6)


def test_real_subtypes_gain_concordance_and_many_random_ones_do_not():
    random = pd.Series(np.random.default_rng(0).integers(15, size=400), LABELS.index).astype(str)

    assert assess().endpoints["os"].concordance.gain > 0.03
    assert assess(random, permutations=99).endpoints["os"].concordance.gain < 0.005


def test_a_tiny_group_without_events_is_permuted_and_not_estimable():
    labels = LABELS.copy()
    labels[COHORT.clinical.query("os_event == 0").index[:2]] = "S10"

    result = assess(labels).endpoints["os"]

    assert list(result.groups.index) == ["S1", "S2", "S3", "S10"]
    assert result.test == "permutation"
    assert result.adjusted.terms["hazard_ratio"].isna().pipe(lambda x: list(x.index[x])) == [
        "subtype S10"
    ]


def test_a_large_group_that_dies_early_keeps_the_chi_squared_test():
    early = LABELS.index[:40]
    cohort = with_columns(
        os_time=COHORT.clinical["os_time"].mask(LABELS.index.isin(early), lambda time: time / 100)
    )

    result = assess(LABELS.mask(LABELS.index.isin(early), "S4"), cohort).endpoints["os"]

    assert result.groups.loc["S4", "expected"] < 10 < result.groups.loc["S4", "events"]
    assert result.test == "log-rank"


def test_crossing_hazards_are_named():
    rng = np.random.default_rng(0)
    time = 1000 * rng.weibull(np.where(LABELS == "S1", 0.5, 3))

    prognosis = assess(cohort=with_columns(os_time=time))

    assert any("not proportional" in sentence for sentence in prognosis.sentences)


def test_subtypes_that_repeat_an_adjustment_column_have_no_adjusted_ratio():
    cohort = replace(COHORT, roles=Roles(adjustment=("true_subtype",)))

    prognosis = assess(cohort=cohort)

    assert prognosis.endpoints["os"].adjusted.terms["hazard_ratio"].isna().all()
    assert "not estimable" in prognosis.sentences[1]


@pytest.mark.parametrize(
    ("labels", "cohort"),
    [
        (pd.Series("C1", LABELS.index), COHORT),
        (LABELS, with_columns(os_event=0)),
        (LABELS, with_columns(os_time=np.nan)),
    ],
)
def test_nothing_to_compare_gives_no_p_value(labels, cohort):
    prognosis = assess(labels, cohort, strata="stage", treatment="treatment")

    assert prognosis.endpoints["os"].p is None
    assert "compared" in prognosis.sentences[0]


def test_no_clinical_table_says_what_is_needed():
    assert "os_time" in assess(cohort=Cohort(COHORT.layers)).sentences[0]


@pytest.mark.parametrize(("column", "cause"), [("stag", "not a clinical"), ("age", "distinct")])
def test_a_column_that_cannot_stratify_is_refused(column, cause):
    with pytest.raises(InputError, match=cause):
        check_prognosis(COHORT, TrainSettings(prognosis=PrognosisSettings(strata=column)))


def test_a_column_left_out_of_the_model_is_named_with_its_own_reason():
    clinical = COHORT.clinical.assign(age=COHORT.clinical["age"].astype(str), country="one")
    cohort = replace(COHORT, clinical=clinical, roles=Roles(adjustment=("age", "country")))

    said = " ".join(
        assess_prognosis(cohort, clinical["true_subtype"], PrognosisSettings()).sentences
    )

    assert "age, which holds text" in said
    assert "country, which is constant" in said
