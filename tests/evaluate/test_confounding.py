from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from omicsnet.cohort.data import Cohort, Roles
from omicsnet.cohort.simulate import simulate_cohort
from omicsnet.evaluate.confounding import assess_confounding

COHORT = simulate_cohort(patients=300, features={"mrna": 200, "rppa": 100}, missing_layers=0.4)
TRUTH = COHORT.clinical["true_subtype"]


def confounders(labels, cohort=COHORT):
    table = assess_confounding(cohort, labels).table
    return list(table.loc[table["confounded"], "variable"])


def with_site(site, **columns):
    clinical = COHORT.clinical[["age", "sex"]].assign(site=site, **columns)
    return replace(COHORT, clinical=clinical, roles=Roles(technical=("site",)))


def test_true_subtypes_and_clinical_findings_are_not_confounded():
    expected = stats.chi2_contingency(pd.crosstab(TRUTH, COHORT.clinical["batch"])).pvalue

    assert assess_confounding(COHORT, TRUTH).table["p"].iloc[0] == pytest.approx(expected)
    assert confounders(TRUTH) == []
    assert confounders(COHORT.clinical["stage"]) == []


def test_a_batch_and_a_missing_layer_are_each_named():
    has_rppa = COHORT.presence["rppa"].astype(str)

    assert confounders(COHORT.clinical["batch"]) == ["batch"]
    assert (
        "prepare.remove=[batch]"
        in assess_confounding(COHORT, COHORT.clinical["batch"]).sentences[0]
    )
    assert confounders(has_rppa) == ["missing layers"]


def test_a_site_nested_in_a_diagnosis_is_inseparable_unless_it_matters_within_it():
    diagnosis = TRUTH.isin(["S1", "S2"]).astype(str)
    site = diagnosis + np.random.default_rng(0).choice(list("abc"), 300)
    cohort = with_site(site, diagnosis=diagnosis)

    nested = assess_confounding(cohort, TRUTH).table.iloc[0]

    assert (nested["confounded"], nested["inseparable_from"]) == (False, "diagnosis")
    assert confounders(site, cohort) == ["site"]


def test_many_small_sites_do_not_inflate_the_effect():
    site = np.random.default_rng(0).integers(70, size=300).astype(str)

    assert assess_confounding(with_site(site), TRUTH).table["effect"].iloc[0] < 0.2


def test_one_subtype_or_no_clinical_table_is_handled():
    assert assess_confounding(COHORT, pd.Series("C1", TRUTH.index)).table.empty
    assert "No technical column" in assess_confounding(Cohort(COHORT.layers), TRUTH).sentences[-1]
