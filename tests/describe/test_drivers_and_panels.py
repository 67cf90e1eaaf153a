from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from omicsnet.cohort.simulate import simulate_cohort
from omicsnet.describe.drivers import find_drivers
from omicsnet.describe.panels import find_panels
from omicsnet.errors import InputError
from omicsnet.settings.survival import DriverSettings, PanelSettings

NOISE = simulate_cohort(patients=150, subtypes=1, features={"mrna": 1500, "rppa": 40})
PROTEINS = NOISE.layers["rppa"].values


def quantile_groups(values, groups):
    return pd.qcut(values, groups, labels=[f"C{i + 1}" for i in range(groups)]).astype(object)


@pytest.mark.parametrize("groups", [2, 3])
def test_both_boosters_find_the_feature_that_made_the_subtypes(groups):
    labels = quantile_groups(PROTEINS["Protein7"], groups).dropna()

    found = find_drivers(NOISE, labels, DriverSettings(layers="auto", rounds=20))

    assert list(found) == ["rppa"]
    for booster in found["rppa"].boosters.values():
        assert booster.importance.index[0] == "Protein7"
        assert booster.auc > 0.95
        shap = booster.shap[f"C{groups}"]["Protein7"]
        assert shap.corr(found["rppa"].values["Protein7"]) > 0.6


def test_the_follow_up_matches_scipy_and_links_only_through_the_feature_map():
    labels = quantile_groups(PROTEINS["Protein7"], 2).dropna()
    mapped = replace(NOISE.layers["rppa"], feature_map=pd.Series({"Protein7": "GENE3"}))
    cohort = replace(NOISE, layers=NOISE.layers | {"rppa": mapped})
    values, high = PROTEINS.loc[labels.index, "Protein7"].astype(float), labels == "C2"
    both = pd.concat([values, NOISE.layers["mrna"].analysed["GENE3"]], axis=1).dropna()

    table = find_drivers(cohort, labels, DriverSettings(["rppa"], rounds=20))["rppa"].follow_up

    row = table.loc["Protein7"]
    assert row["point_biserial"] == pytest.approx(stats.pointbiserialr(high, values).statistic)
    welch = stats.ttest_ind(values[high], values[~high], equal_var=False)
    assert np.log(row["welch_p"]) == pytest.approx(np.log(welch.pvalue))
    assert (row["pearson"], row["pearson_p"]) == pytest.approx(stats.pearsonr(*both.to_numpy().T))
    assert table["gene"].dropna().to_dict() == {"Protein7": "GENE3"}


def test_random_labels_leave_boosters_and_panels_at_chance():
    cohort = NOISE.select(["mrna"])
    labels = pd.Series(np.random.default_rng(0).choice(["C1", "C2"], 150), NOISE.patients)

    drivers = find_drivers(cohort, labels, DriverSettings(["mrna"], max_features=20, rounds=20))
    panel = find_panels(cohort, labels, PanelSettings(enabled=True))["mrna"]

    assert all(booster.auc < 0.65 for booster in drivers["mrna"].boosters.values())
    assert panel.accuracy["balanced_accuracy"].max() < 0.65


def test_the_panel_is_small_and_passes_over_copies_of_a_chosen_feature():
    labels = quantile_groups(PROTEINS["Protein7"] + 0.6 * PROTEINS["Protein31"], 2)
    copies = PROTEINS.assign(**{f"copy{i}": PROTEINS["Protein7"] for i in range(10)})
    cohort = replace(NOISE, layers={"rppa": replace(NOISE.layers["rppa"], values=copies)})

    panel = find_panels(cohort, labels, PanelSettings(enabled=True, tolerance=0.05))["rppa"]

    assert list(panel.accuracy.index) == [5, 10, 20, 50]
    assert len(panel.features) == 5
    assert panel.features[:2] == ("Protein7", "Protein31")
    assert panel.accuracy.loc[5, "accuracy"] > 0.9


def test_one_subtype_gives_nothing_and_an_unknown_layer_is_refused():
    labels = NOISE.clinical["true_subtype"]

    assert find_drivers(NOISE, labels, DriverSettings("auto")) == {}
    assert find_panels(NOISE, labels, PanelSettings(enabled=True)) == {}
    with pytest.raises(InputError, match="Choose from"):
        find_drivers(NOISE, labels, DriverSettings(["cnv"]))
