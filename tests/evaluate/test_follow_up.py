import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from omicsnet.cohort.data import Cohort
from omicsnet.errors import InputError
from omicsnet.evaluate.prognosis import assess_prognosis, check_prognosis
from omicsnet.evaluate.sentences import median_text
from omicsnet.settings.survival import PrognosisSettings, ScreenSettings
from omicsnet.settings.train import TrainSettings

R = json.loads((Path(__file__).parents[1] / "reference" / "restricted_mean.json").read_text())


def assess(time=R["time"], event=R["event"], group=R["group"], **settings):
    cohort = Cohort({}, pd.DataFrame({"os_time": time, "os_event": event}))
    return assess_prognosis(cohort, pd.Series(group), PrognosisSettings(**settings))


@pytest.mark.parametrize(("cut_off", "expected"), [(900, R["means"][0]), (None, R["means"][1])])
def test_crossing_curves_get_the_restricted_means_of_r(cut_off, expected):
    mean, error = np.array(expected["mean"]), np.array(expected["error"])
    difference = stats.norm(mean[1:] - mean[0], np.hypot(error[1:], error[0]))

    prognosis = assess(censor_at_days=cut_off)

    found = prognosis.endpoints["os"].restricted_means
    assert (found.horizon, found.reference) == (expected["horizon"], "A")
    assert_allclose(found.table["mean"], mean, 1e-10)
    assert_allclose(found.table[["lower", "upper"]].T, stats.norm.interval(0.95, mean, error))
    others = found.table.drop("A")
    assert_allclose(others[["difference_lower", "difference_upper"]].T, difference.interval(0.95))
    assert_allclose(others["p"], 2 * np.minimum(difference.cdf(0), difference.sf(0)))
    assert f"is {mean[0] / 365.25:.2f} years in A" in " ".join(prognosis.sentences)


def test_a_tiny_subtype_with_short_follow_up_leaves_the_horizon_alone():
    prognosis = assess([*R["time"], 30, 60], [*R["event"], 1, 0], [*R["group"], "D", "D"])

    found = prognosis.endpoints["os"].restricted_means

    assert found.horizon == R["means"][1]["horizon"]
    assert found.table["mean"].isna().tolist() == [False, False, False, True]


def test_proportional_hazards_need_no_restricted_means():
    time = stats.expon.ppf(np.linspace(0.01, 0.99, 50))

    prognosis = assess([*1000 * time, *500 * time], 1, ["A"] * 50 + ["B"] * 50)

    assert prognosis.endpoints["os"].restricted_means is None


def test_a_cut_off_gives_the_test_and_ratios_of_rs_split_follow_up():
    prognosis = assess(censor_at_days=900)

    found, expected = prognosis.endpoints["os"], R["censored"]
    assert found.events == expected["events"]
    assert_allclose(found.p, expected["p"], 1e-8)
    assert_allclose(found.unadjusted.terms["hazard_ratio"], expected["hazard_ratios"], 1e-6)
    assert max(curve.index.max() for curve in found.curves.values()) == 900
    assert "censored at 2.5 years" in prognosis.sentences[0]


def test_a_cut_off_before_any_event_leaves_nothing_to_compare():
    assert assess(censor_at_days=1).endpoints["os"].p is None


def test_a_cut_off_is_refused_where_survival_chose_the_features():
    settings = TrainSettings(prognosis=PrognosisSettings(censor_at_days=900))

    with pytest.raises(InputError, match="censor_at_days cannot be used"):
        check_prognosis(Cohort({}), replace(settings, screen=ScreenSettings(enabled=True)))


def test_a_median_is_quoted_only_where_enough_patients_are_at_risk():
    years = np.tile(np.arange(1, 12), 3)
    event = [*[1] * 11, *[0] * 10, 1, *[0] * 11]

    found = assess(365.25 * years, event, np.repeat(["A", "B", "C"], 11)).endpoints["os"]

    assert [median_text(found, name) for name in "ABC"] == [
        "6 years",
        "not reliable (1 patient at risk)",
        "not reached",
    ]
