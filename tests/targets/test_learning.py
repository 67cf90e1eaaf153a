import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import safetensors.numpy
from lifelines import CoxPHFitter, KaplanMeierFitter
from lifelines.utils import concordance_index
from scipy.spatial.distance import cdist
from sklearn import metrics

import omicsnet
from omicsnet.cli.main import main

KINDS = ["classes", "risk", "numbers"]
TARGETS = {
    "classes": ({"labels": "pam"}, ["pam"]),
    "risk": ({"outcome": "os", "covariates": ["age"]}, ["os_time", "os_event"]),
    "numbers": ({"outcome": ["ic50", "auc"]}, ["ic50", "auc"]),
}


def summary(run):
    return json.loads((run / "summary.json").read_text())


def test_the_scores_are_those_of_the_held_out_table(target_runs, study, read_tsv):
    tables = {
        kind: read_tsv(run / "held_out.tsv").join(study.clinical, rsuffix="_true")
        for kind, run in target_runs.items()
    }
    found = {kind: summary(run)["target"] for kind, run in target_runs.items()}
    called = tables["classes"].dropna(subset="pam")
    folds = [own.dropna(subset="os_time") for _, own in tables["risk"].groupby("fold")]
    numbers = [own for _, own in tables["numbers"].groupby("fold")]
    expected = {
        "classes": metrics.balanced_accuracy_score(called["pam"], called["subtype"]),
        "risk": np.mean([concordance_index(f.os_time, -f.risk, f.os_event) for f in folds]),
        "numbers": np.mean([(f.IC50.corr(f.ic50), f.auc.corr(f.auc_true)) for f in numbers]),
    }

    assert {kind: own["score"] for kind, own in found.items()} == pytest.approx(expected)
    assert expected["classes"] > 0.9 and expected["risk"] > 0.65 and expected["numbers"] > 0.65
    assert all((table["fold"] == table["fold_true"]).all() for table in tables.values())
    area = metrics.roc_auc_score(called["pam"], called.filter(regex="^p_"), multi_class="ovr")
    assert found["classes"]["metrics"][0]["auc"] == pytest.approx(area, abs=1e-5)
    both = tables["numbers"][["ic50", "IC50"]].dropna().to_numpy().T
    assert found["numbers"]["metrics"][0]["r2"] == pytest.approx(metrics.r2_score(*both))
    assert metrics.r2_score(*both) > 0.4


@pytest.mark.parametrize("kind", KINDS)
def test_changing_a_folds_targets_changes_none_of_its_predictions(kind, study, changed):
    target, columns = TARGETS[kind]
    clinical = study.clinical.assign(fold=study.clinical["fold"].clip(upper=1))
    tested = clinical["fold"] == 0
    mixed = clinical.copy()
    for column in columns:
        mixed.loc[tested, column] = clinical.loc[tested, column].to_numpy()[::-1]

    before, after = (
        omicsnet.fit_subtypes(changed(study, **own), folds="fold", **target).held_out
        for own in (clinical, mixed)
    )

    pd.testing.assert_frame_equal(before[tested], after[tested], check_exact=True)
    assert not before[~tested].equals(after[~tested])


def test_test_patients_shape_nothing_and_the_saved_model_is_the_one_tested(study):
    test = study.clinical.index[study.clinical["split"] == "test"]
    layer, others = study.layers["rppa"], test[1::2]
    values = layer.values.copy()
    values[values.index.isin(others)] *= 3
    altered = replace(study, layers=study.layers | {"rppa": replace(layer, values=values)})

    run, again = (omicsnet.fit_subtypes(c, outcome="os", folds="split") for c in (study, altered))

    assert set(run.held_out.index) == set(test) and set(run.held_out["fold"]) == {"test"}
    pd.testing.assert_frame_equal(run.held_out.drop(others), again.held_out.drop(others))
    whole = run.held_out.filter(like="coverage").fillna(1).eq(1).all(axis=1)
    risk = omicsnet.predict(run, study.subset(test[whole[test]]), withhold=False)["risk"]
    assert risk.to_numpy() == pytest.approx(run.held_out.loc[risk.index, "risk"], abs=1e-5)


def test_noise_claims_nothing_and_says_so_first(study, changed):
    noise = changed(study, ic50=np.random.default_rng(1).normal(size=len(study.clinical)))

    run = omicsnet.fit_subtypes(noise, outcome="ic50")

    assert "better" not in {c["result"] for c in run.summary["target"]["comparisons"].values()}
    assert run.summary["verdict"][0].startswith("The omics do not clearly beat chance")
    with pytest.warns(UserWarning, match="did not clearly beat chance"):
        omicsnet.predict(run, study)


def test_a_risk_that_one_feature_carries_is_found_and_its_layer_weighs_most(study, changed):
    driver = study.analysed["rppa"].iloc[:, 3].reindex(study.clinical.index)
    hazard = np.exp(1.5 * (driver - driver.mean()) / driver.std()).fillna(1)
    days = np.ceil(np.random.default_rng(0).exponential(900 / hazard))

    run = omicsnet.fit_subtypes(changed(study, os_time=days, os_event=1.0), outcome="os", folds=3)

    found = run.results.assessment
    assert found.score["score"] > concordance_index(days, -hazard) - 0.04
    assert found.score["score"] > found.scores.loc["plain", "score"] + 0.03
    assert found.explanation.layer_weights.idxmax() == "rppa"


def test_a_covariate_enters_unpenalised_and_earns_the_omics_nothing(study, changed):
    generator, count = np.random.default_rng(0), len(study.clinical)
    dose = generator.normal(size=count)
    days = np.ceil(generator.exponential(900 / np.exp(1.5 * dose)))
    cohort = changed(study, dose=dose, os_time=days, os_event=1.0)

    run = omicsnet.fit_subtypes(cohort, outcome="os", covariates="dose", folds=3)

    with pytest.warns(UserWarning, match="chance"):
        low, high = (omicsnet.predict(run, changed(cohort, dose=x))["risk"] for x in (0.0, 1.0))
    cox = CoxPHFitter().fit(cohort.clinical[["dose", "os_time", "os_event"]], "os_time", "os_event")
    assert (high - low).dropna().to_numpy() == pytest.approx(cox.params_["dose"], rel=0.25)
    assert run.summary["target"]["score"] > 0.75
    assert "better" not in {c["result"] for c in run.summary["target"]["comparisons"].values()}


def test_patients_without_a_target_train_the_encoder_and_get_a_prediction(study, quick_labels):
    labelled = study.subset(study.clinical.index[study.clinical["pam"].notna()])

    whole, part = (
        omicsnet.fit_subtypes(own, labels="pam", folds=2, **quick_labels)
        for own in (study, labelled)
    )

    assert list(whole.held_out.index) == list(part.held_out.index) == list(labelled.patients)
    assert not np.allclose(whole.held_out["p_S1"], part.held_out["p_S1"])
    guessed = whole.predictions.query("source == 'predicted'")["subtype"]
    assert set(guessed.index) == set(study.patients.difference(labelled.patients))
    assert (guessed == study.clinical.loc[guessed.index, "true_subtype"]).mean() > 0.85


def test_weights_find_more_of_a_rare_class(study, changed, quick_labels):
    blurred = study.clinical["ic50"] + np.random.default_rng(0).normal(0, 60, len(study.clinical))
    rare = blurred > blurred.quantile(0.85)
    cohort = changed(study, rare=np.where(rare, "yes", "no"))

    even, weighted = (
        omicsnet.fit_subtypes(
            cohort, labels="rare", folds=2, head={"balance": power}, **quick_labels
        ).held_out.loc[rare, "subtype"]
        for power in (0, 1)
    )

    assert (weighted == "yes").sum() > (even == "yes").sum() + 2


def test_a_network_can_be_the_encoder(study, later):
    network = {"kind": "masked", "widths": [16, 4], "max_epochs": 30, "members": 1}

    run = omicsnet.fit_subtypes(study, outcome="auc", folds="split", autoencoder=network)

    assert run.model.embed(later).shape[1] == 4
    assert run.summary["target"]["comparisons"]["chance"]["result"] == "better"


def test_a_runs_subtypes_are_learned_from_another_layer(study_folder, tmp_path, quick_labels):
    found = omicsnet.train(
        study_folder, out=tmp_path / "found", layers=["mrna"], k=3, stop_after="cluster"
    )

    run = omicsnet.fit_subtypes(
        study_folder, labels=found.folder, layers=["rppa"], folds=2, **quick_labels
    )

    assert run.model.layers == ["rppa"] and run.model.subtypes == ("C1", "C2", "C3")
    assert (run.held_out["subtype"] == found.subtypes["subtype"][run.held_out.index]).mean() > 0.8
    assert "no evidence that they are real" in " ".join(run.summary["notes"])


def test_the_planted_feature_leads_in_every_fold_and_opens_the_panel(target_runs, study, read_tsv):
    tables, planted = target_runs["numbers"] / "tables", study.layers["mrna"].values.columns[7]

    first = read_tsv(tables / "features.tsv").loc["IC50"].iloc[0]

    assert (first["feature"], first["folds_agreeing"]) == (planted, 1) and first["effect"] > 0
    assert planted in read_tsv(tables / "panel.tsv").index[:2]


@pytest.mark.parametrize("kind", KINDS)
def test_a_patient_is_predicted_alone_with_the_held_out_columns(kind, target_runs, later, read_tsv):
    calls = omicsnet.predict(target_runs[kind], later)
    alone = omicsnet.predict(target_runs[kind], later.subset(later.patients[3:4]))

    assert ["fold", *calls] == list(read_tsv(target_runs[kind] / "held_out.tsv"))
    pd.testing.assert_frame_equal(alone, calls.iloc[3:4], check_dtype=False)
    assert (calls["source"] == "predicted").mean() > 0.9


def test_one_layer_is_enough_and_noise_gets_no_number(target_runs, later):
    rppa = later.layers["rppa"].values
    noise = pd.DataFrame(np.random.default_rng(0).permuted(rppa, axis=1), rppa.index, rppa.columns)

    calls = omicsnet.predict(target_runs["classes"], {"rppa": rppa}).dropna(subset="subtype")
    refused = omicsnet.predict(target_runs["numbers"], {"rppa": noise + 5})

    right = calls["subtype"] == later.clinical.loc[calls.index, "true_subtype"]
    assert right.mean() > 0.85 and calls["confidence"].mean() == pytest.approx(
        right.mean(), abs=0.1
    )
    assert refused[["IC50", "auc"]].isna().all(axis=None)
    assert refused["reason"].str.contains("far from the training").all()


def test_risk_groups_and_survival_follow_the_training_patients(target_runs, study):
    calls = omicsnet.predict(target_runs["risk"], study, times=[400, 1500]).dropna(subset="risk")

    ranges = calls.groupby("risk_group")["risk"].agg(["min", "max", "size"])
    assert ranges.loc[["low", "medium", "high"], ["min", "max"]].stack().is_monotonic_increasing
    assert ranges["size"].min() > len(calls) / 6
    observed = KaplanMeierFitter().fit(*study.endpoints["os"].to_numpy(float).T)
    for day in (400, 1500):
        assert calls[f"survival_{day}"].mean() == pytest.approx(observed.predict(day), abs=0.04)
        assert calls["risk"].corr(calls[f"survival_{day}"], method="spearman") < -0.999


def test_covariates_are_read_as_people_write_them_or_explained(target_runs, later, changed):
    model, clinical = omicsnet.load_model(target_runs["risk"]), later.clinical
    respelt = changed(
        later, arm=clinical["arm"].str.upper(), stage="Stage " + clinical["stage"] + "A"
    )
    odd = changed(later, arm="vaccine", stage=np.nan, age=clinical["age"] * 365)

    pd.testing.assert_frame_equal(model.predict(respelt), model.predict(later))
    reason = model.predict(odd)["reason"].iloc[0]
    assert "'vaccine'" in reason and "stage is missing" in reason and "check its unit" in reason
    with pytest.raises(omicsnet.InputError, match="no clinical column arm"):
        model.predict(replace(later, clinical=clinical.drop(columns="arm")))
    with pytest.raises(omicsnet.InputError, match="followed for at most"):
        omicsnet.predict(model, later, times=[99999])


def test_describe_scores_the_model_in_another_cohort(target_runs, study, later, changed, tmp_path):
    run = omicsnet.describe_subtypes(later, model=target_runs["risk"], out=tmp_path / "out")
    own = omicsnet.describe_subtypes(study, model=target_runs["numbers"])
    renamed = changed(later, call=later.clinical["true_subtype"].str.lower())
    labels = omicsnet.describe_subtypes(renamed, "call", model=target_runs["classes"])

    table = (
        omicsnet.predict(target_runs["risk"], later)[["risk"]].join(later.endpoints["os"]).dropna()
    )
    expected = concordance_index(table["time"], -table["risk"], table["event"])
    assert run.summary["target"]["score"] == pytest.approx(expected)
    assert set(run.summary["target"]["comparisons"]) == {"chance", "clinical", "plain", "layer"}
    assert (tmp_path / "out" / "figures" / "risk_groups.svg").exists()
    assert own.summary["verdict"][0].startswith("This is no independent test")
    assert labels.summary["target"]["score"] > 0.9
    with pytest.raises(omicsnet.InputError, match="fdr plays no part"):
        omicsnet.describe_subtypes(later, model=target_runs["risk"], describe={"fdr": 0.1})
    with pytest.raises(omicsnet.InputError, match="say where that is with labels="):
        omicsnet.describe_subtypes(
            {"rppa": later.layers["rppa"].values}, model=target_runs["classes"]
        )


@pytest.mark.parametrize("kind", KINDS)
def test_the_model_holds_no_patient(kind, target_runs, study):
    folder, model = target_runs[kind] / "model", omicsnet.load_model(target_runs[kind])
    arrays = safetensors.numpy.load_file(folder / "arrays.safetensors").values()
    tables = [np.atleast_2d(side) for array in arrays for side in (array, array.T)]

    assert not any(patient in (folder / "model.json").read_text() for patient in study.patients)
    assert not any(len(study.patients) in array.shape for array in arrays)
    for name, transform in model.embedder.transforms.items():
        values = study.analysed[name][list(transform.features)]
        for rows in (values.fillna(0), transform.apply(values)):
            alike = np.vstack([table for table in tables if table.shape[1] == rows.shape[1]])
            assert cdist(rows, alike, "chebyshev").min() > 1e-3


def test_predict_prints_risks_without_importing_lightning(target_runs, study_folder):
    code = (
        "import sys; from omicsnet.cli.main import main; "
        "assert main(sys.argv[1:]) == 0 and 'pytorch_lightning' not in sys.modules"
    )
    arguments = ["predict", f"model={target_runs['risk']}", f"cohort={study_folder}"]

    done = subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True)

    assert done.returncode == 0, done.stderr
    assert done.stdout.split()[:4] == ["sample", "risk", "risk_group", "survival_365"]


def test_a_sweep_ranks_by_the_held_out_score(study_folder, tmp_path):
    sweep = [f"cohort={study_folder}", "outcome=ic50", "folds=split", "stop_after=verdict"]
    assert main(["train", "-m", *sweep, "layers=[rppa],[mrna]", f"out={tmp_path}/sweep"]) == 0

    compared = omicsnet.compare(tmp_path / "sweep")

    assert list(compared.table["layers"]) == ["[mrna]", "[rppa]"]
    assert compared.table["score"][0] == summary(tmp_path / "sweep" / "1")["target"]["score"]
    assert "2 settings were tried" in repr(compared).replace("\n", " ")
