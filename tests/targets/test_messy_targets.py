from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import omicsnet
from omicsnet.cli.main import main
from omicsnet.cohort.write import write_cohort


def first_is(value):
    return lambda column: column.astype(object).where(np.arange(len(column)) != 1, value)


@pytest.mark.parametrize(
    ("settings", "columns", "message"),
    [
        ({"labels": "pam"}, {"pam": first_is("S9")}, r"class of one patient: 'S9' \(patient"),
        ({"labels": "pam"}, {"pam": "S1"}, "pam is 'S1' in every patient"),
        ({"labels": "ic50"}, {}, "holds no classes. For a measurement, use outcome="),
        ({"labels": "pam5"}, {}, "no file pam5, .* not a clinical column"),
        ({"labels": "pam", "outcome": "os"}, {}, "one target"),
        ({"outcome": "os"}, {"os_event": 0.0}, "overall survival has 0 events"),
        ({"outcome": "auc"}, {"auc": 2.5}, "auc is '2.5' in every patient"),
        ({"outcome": ["ic50", "auc"]}, {"auc": np.nan}, "auc is known for 0 patients"),
        ({"outcome": "ic50"}, {"ic50": first_is(">10")}, r"\(patient .*\): '>10' was not read"),
        ({"outcome": "pam"}, {}, "For classes, give labels=pam"),
        ({"outcome": "os_time"}, {}, "ignore censoring. Give outcome=os"),
        ({"outcome": ["os", "auc"]}, {}, "one endpoint"),
        ({"outcome": ["auc", "AUC"]}, {}, "twice"),
        ({"outcome": "rfs"}, {}, "The endpoints are: os"),
        ({"outcome": "auc", "covariates": ["age", "AUC"]}, {}, "'AUC', which is the target"),
        ({"outcome": "os", "covariates": ["os_event"]}, {}, "which is the target"),
        ({"labels": "pam", "covariates": ["true_subtype"]}, {}, "gives it away"),
        ({"outcome": "os", "covariates": ["arm"]}, {"arm": "drug"}, "'arm', which has 1 value"),
        ({"outcome": "os", "folds": "split"}, {"split": first_is("trian")}, "'trian', which is"),
        ({"outcome": "os", "folds": "split"}, {"split": "train"}, "marks no patient as test"),
        ({"outcome": "os", "folds": "ic50"}, {}, "2 to 20 fold numbers"),
        ({"outcome": "os", "folds": 1}, {}, "out of range"),
        ({"labels": "pam", "folds": "true_subtype"}, {}, "leaves nothing to score"),
        ({"outcome": "os", "times": [99999]}, {}, "followed for at most"),
        ({"outcome": "auc", "times": [365]}, {}, "names an endpoint"),
        ({"outcome": "os", "k": 3}, {}, "k would have no effect"),
        ({"outcome": "os", "classifier": {"folds": 4}}, {}, "read with labels="),
        ({"outcome": "os", "autoencoder": {"widths": [8]}}, {}, "read with autoencoder=masked"),
        ({"outcome": "os", "method": "takahashi2020"}, {}, "Leave out method="),
        ({"labels": "pam", "head": {"width": 8}}, {}, "head.width would have no effect"),
        ({"covariates": ["age"]}, {}, "covariates would have no effect"),
        ({"folds": "fold"}, {}, "folds would have no effect"),
    ],
)
def test_bad_input_is_refused_with_its_cause(settings, columns, message, study, changed, tmp_path):
    edits = {n: new(study.clinical[n]) if callable(new) else new for n, new in columns.items()}

    with pytest.raises(omicsnet.InputError, match=message):
        omicsnet.train(changed(study, **edits), out=tmp_path / "run", **settings)
    assert not (tmp_path / "run").exists()


def test_messy_files_give_the_tidy_files_predictions(study, study_folder, tmp_path, read_tsv):
    write_cohort(study, tmp_path / "messy")
    clinical = read_tsv(tmp_path / "messy" / "clinical.tsv")
    (tmp_path / "messy" / "clinical.tsv").unlink()
    clinical["split"] = clinical["split"].map({"train": "Training ", "test": "VALIDATION"})
    clinical.loc["no omics"] = clinical.iloc[1]
    clinical.to_csv(tmp_path / "messy" / "clinical.csv", sep=";", decimal=",")
    labels = clinical["pam"].fillna("Unknown")
    labels.iloc[1::5] = " " + labels.iloc[1::5].str.lower()
    labels.rename("Subtype").to_csv(tmp_path / "calls.csv")
    common = {"covariates": ["ic50"], "folds": "split", "classifier": {"learners": ["logistic"]}}

    tidy = omicsnet.fit_subtypes(study_folder, labels="pam", **common)
    messy = omicsnet.fit_subtypes(tmp_path / "messy", labels=tmp_path / "calls.csv", **common)

    pd.testing.assert_frame_equal(messy.held_out.replace("VALIDATION", "test"), tidy.held_out)
    assert "1 of the labels" in repr(messy) and "'Unknown', which counts" in repr(messy)


def test_a_measurement_whose_decimal_mark_is_unclear_is_refused(study, changed, tmp_path):
    write_cohort(changed(study, ic50=[f"1,{100 + n}" for n in range(170)]), tmp_path / "cohort")

    with pytest.raises(omicsnet.InputError, match="ic50 1,100 may set off decimals or thousands"):
        omicsnet.fit_subtypes(tmp_path / "cohort", outcome="ic50")


def test_a_patient_who_is_there_twice_never_trains_their_own_test(study):
    twin = study.complete_patients[0]

    def doubled(table, **changes):
        return pd.concat([table, table.loc[[twin]].set_axis(["zz copy"]).assign(**changes)])

    layers = {name: replace(own, values=doubled(own.values)) for name, own in study.layers.items()}
    other_fold = (study.clinical.loc[twin, "fold"] + 1) % 3
    cohort = replace(study, layers=layers, clinical=doubled(study.clinical, fold=other_fold))

    run = omicsnet.fit_subtypes(cohort, outcome="os", folds="fold", head={"network": False})

    first, second = run.held_out.loc[[twin, "zz copy"]].itertuples()
    assert (first.fold, first.risk) == (second.fold, pytest.approx(second.risk))
    assert run.summary["target"]["patients"] == len(study.endpoints["os"])


def test_a_class_of_one_fold_and_names_like_markup_are_reported(study, changed, tmp_path):
    names = {"S1": "<script>alert(1)</script>", "S2": "=1+1", "S3": "$x^$"}
    labels = study.clinical["true_subtype"].map(names)
    labels[study.clinical.query("fold == 0").index[:2]] = "rare"
    write_cohort(changed(study, pam=labels), tmp_path / "cohort")
    arguments = [f"cohort={tmp_path}/cohort", "labels=pam", "folds=fold", f"out={tmp_path}/run"]

    assert main(["train", *arguments, "classifier.learners=[forest]"]) == 0

    held_out = pd.read_csv(tmp_path / "run" / "held_out.tsv", sep="\t")
    assert held_out.filter(regex="^p_").sum(axis=1).to_numpy() == pytest.approx(1)
    assert (held_out.query("fold == 0")["p_rare"] == 0).all()
    assert "'=1+1" in set(held_out["subtype"])
    assert "<script>alert" not in (tmp_path / "run" / "report.html").read_text()
