from pathlib import Path

import pandas as pd
import pytest

import omicsnet
from omicsnet.cli.main import main

EXAMPLE = Path(__file__).parents[2] / "docs" / "example"


def tables(run):
    return {path.name: pd.read_table(path) for path in (run / "tables").iterdir()}


def test_every_public_name_loads():
    assert all(callable(getattr(omicsnet, name)) for name in omicsnet.__all__)


def test_dataframes_go_in_and_come_out_with_nothing_written(tmp_path, monkeypatch, make_cohort):
    monkeypatch.chdir(tmp_path)
    frames = {name: layer.values for name, layer in make_cohort().layers.items()}

    run = omicsnet.fit_subtypes(frames, k=3, stop_after="classify", report={"names": {"C1": "<b>"}})
    calls = omicsnet.predict(run, {"rppa": frames["rppa"]})

    assert not list(tmp_path.iterdir())
    assert (calls["subtype"] == run.subtypes["subtype"][calls.index]).mean() > 0.9
    assert "&lt;b&gt;" in run._repr_html_() and "&lt;b&gt;" in run.model._repr_html_()
    saved = omicsnet.save_run(run, "saved").folder
    assert omicsnet.predict(omicsnet.load_model(saved), {"rppa": frames["rppa"]}).equals(calls)
    with pytest.raises(omicsnet.InputError, match="given in Python"):
        omicsnet.train(config=saved / "config.yaml", out="again")


def test_a_fit_says_what_it_cannot_do(cohort_folder, tmp_path):
    options = {"autoencoder": "pca", "stop_after": "embed", "threads": 1}
    with pytest.raises(omicsnet.InputError, match="Use train, or save_run"):
        omicsnet.fit_subtypes(cohort_folder, out=tmp_path / "run", **options)
    with pytest.raises(omicsnet.InputError, match="has no model"):
        omicsnet.predict(omicsnet.fit_subtypes(cohort_folder, **options), cohort_folder)


def test_predict_never_replaces_a_file(finished_run, cohort_folder, tmp_path, refused):
    arguments = ["predict", f"model={finished_run}", f"cohort={cohort_folder}", "layers=[rppa]"]
    assert main([*arguments, f"out={tmp_path / 'calls.tsv'}"]) == 0

    assert "already exists" in refused(*arguments, f"out={tmp_path / 'calls.tsv'}")
    assert set(pd.read_table(tmp_path / "calls.tsv")["layers"]) == {"rppa"}


def test_calls_are_written_as_the_files_name_says(finished_run, make_cohort, tmp_path):
    names = ["=1+1", 'a,"b"', "c;=2", "d"]
    new = {"rppa": make_cohort().layers["rppa"].values[:4].set_axis(names)}
    for name in ("calls.tsv", "calls.CSV"):
        omicsnet.predict(finished_run, new, out=tmp_path / name)

    table = pd.read_csv(tmp_path / "calls.CSV")
    pd.testing.assert_frame_equal(table, pd.read_table(tmp_path / "calls.tsv"))
    assert set(table["sample"]) == {"'=1+1", *names[1:]}
    assert '"c;=2"' in (tmp_path / "calls.CSV").read_text()
    with pytest.raises(omicsnet.InputError, match=r"End it in \.csv or \.tsv"):
        omicsnet.predict(finished_run, new, out=tmp_path / "calls.xlsx")
    assert not (tmp_path / "calls.xlsx").exists()


def test_a_report_is_made_again_without_training(
    finished_run, cohort_folder, tmp_path, monkeypatch, refused
):
    monkeypatch.setattr("omicsnet.training.runner._fit", None)
    same = omicsnet.describe_subtypes(run=finished_run, out=tmp_path / "same")
    # A model given its own cohort has nothing to validate.
    named = omicsnet.describe_subtypes(
        cohort_folder, model=same.folder, report={"names": {"C1": "Basal"}}
    )

    before, after = tables(finished_run), tables(same.folder)
    assert before.keys() == after.keys()
    for name in before:
        if "seconds" not in before[name]:
            pd.testing.assert_frame_equal(before[name], after[name], atol=1e-4, obj=name)
    assert "Basal" in named.model.shown_names.values() and "p_Basal" in named.subtypes
    changed = ["describe", f"run={finished_run}", "k=4", f"out={tmp_path / 'other'}"]
    assert "k cannot change without training again" in refused(*changed)


def test_labels_made_anywhere_are_judged(make_cohort):
    cohort = make_cohort()
    summary = omicsnet.describe_subtypes(cohort, cohort.clinical["true_subtype"]).summary

    assert (summary["k"], summary["structure"], summary["replication"]) == (3, "distinct", None)
    assert set(summary["markers"]) == {"S1", "S2", "S3"}


def test_labels_name_a_file_or_else_a_clinical_column(
    cohort_folder, tmp_path, monkeypatch, refused
):
    monkeypatch.chdir(tmp_path)
    truth = omicsnet.read_cohort(cohort_folder).clinical["true_subtype"]

    # A folder of the same name, such as `out`, does not hide the column.
    run = omicsnet.describe_subtypes(cohort_folder, "true_subtype", out="true_subtype", threads=1)

    assert run.summary["sizes"] == truth.value_counts().to_dict()
    assert "labels: true_subtype" in (run.folder / "config.yaml").read_text()
    line = refused("describe", f"cohort={cohort_folder}", "labels=pam50", "out=other")
    assert "no file pam50" in line and "true_subtype" in line
    truth[truth != "S3"].rename("subtype").to_csv("os_event")
    assert set(omicsnet.describe_subtypes(cohort_folder, "os_event").summary["sizes"]) == {
        "S1",
        "S2",
    }


def test_a_run_validates_in_like_patients_only(finished_run, make_cohort, tmp_path):
    cohort = make_cohort()
    half = cohort.subset(cohort.patients[::2])
    like = omicsnet.describe_subtypes(half, model=finished_run, out=tmp_path / "like")
    other = make_cohort(seed=1, subtypes=1)
    unlike = omicsnet.describe_subtypes(other, model=finished_run, out=tmp_path / "unlike")

    assert (like.summary["validated"], unlike.summary["validated"]) == (True, False)
    assert repr(unlike).startswith("Not validated")


def test_users_add_an_autoencoder_a_clusterer_and_a_learner(cohort_folder, monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLE)
    mine = dict.fromkeys(("autoencoder", "cluster", "classifier"), "mine")

    run = omicsnet.fit_subtypes(
        cohort_folder, config_dir=EXAMPLE, k=3, stop_after="classify", **mine
    )

    assert run.embedding.shape[1] == 8
    assert "discriminant" in set(run.results.assays.scores["learner"])
    truth = omicsnet.read_cohort(cohort_folder).clinical["true_subtype"]
    assert pd.crosstab(run.subtypes["subtype"], truth).max().sum() > 0.75 * len(truth)


def test_a_run_says_that_a_users_learner_keeps_patients(cohort_folder, tmp_path):
    near = {"estimator": "sklearn.neighbors.KNeighborsClassifier"}
    classifier = {"learners": [], "own_learners": {"near": near}}

    run = omicsnet.train(
        cohort_folder, out=tmp_path / "run", k=3, stop_after="classify", classifier=classifier
    )

    assert any("near keeps rows" in note for note in run.summary["notes"])
    assert "near keeps rows" in " ".join(repr(run).split())
    saved = omicsnet.predict(tmp_path / "run", cohort_folder)
    pd.testing.assert_frame_equal(saved, omicsnet.predict(run, cohort_folder))


def test_part_of_a_cohort_does_not_pass_for_the_whole(finished_run, cohort_folder):
    cohort = omicsnet.read_cohort(cohort_folder)
    half = cohort.subset(cohort.patients[::2])

    summary = omicsnet.describe_subtypes(half, model=finished_run).summary

    assert summary["validated"] is not None and sum(summary["sizes"].values()) <= 45
    with pytest.raises(omicsnet.InputError, match="not the data that"):
        omicsnet.describe_subtypes(half, run=finished_run)


def test_a_validation_in_the_training_patients_says_so(finished_run, cohort_folder):
    run = omicsnet.describe_subtypes(cohort_folder, model=finished_run / "model")

    assert "no independent test" in run.summary["verdict"][0]


def test_the_matched_cohort_is_read_with_the_reference(finished_run, cohort_folder, tmp_path):
    mrna = pd.read_table(cohort_folder / "mrna.tsv", index_col=0)
    ensembl = [f"ENSG{number:011}" for number in range(len(mrna))]
    genes = pd.DataFrame({"ensgene": ensembl, "symbol": mrna.index, "biotype": "protein_coding"})
    genes.to_csv(tmp_path / "genes.csv", index=False)
    (cohort := tmp_path / "cohort").mkdir()
    mrna.set_axis(ensembl).to_csv(cohort / "mrna.csv", index_label="gene")
    (cohort / "cohort.yaml").write_text("layers: {mrna: {file: mrna.csv, identifiers: symbol}}")
    options = {"reference": tmp_path / "genes.csv", "layers": ["mrna"]}

    match = {"cohort": cohort, "everyone": True}
    calls = omicsnet.predict(finished_run, cohort, match=match, **options)

    assert calls["subtype"].notna().mean() > 0.9


def test_a_sweep_starts_from_a_file_that_names_its_cohort(cohort_folder, tmp_path):
    file = tmp_path / "mine.yaml"
    file.write_text(f"cohort: {cohort_folder}\nstop_after: embed\nautoencoder: {{kind: pca}}")

    sweep = omicsnet.sweep(config=file, out=tmp_path / "sweep", threads=1)

    assert len(pd.read_table(sweep / "0" / "embedding.tsv")) <= 90


def test_an_argument_of_the_wrong_type_is_refused(finished_run, make_cohort):
    with pytest.raises(omicsnet.InputError, match="Series of subtypes"):
        omicsnet.describe_subtypes(make_cohort(), ["A", "B"] * 45)
    with pytest.raises(omicsnet.InputError, match="give method a list"):
        omicsnet.sweep(over={"method": "shared"})
    with pytest.raises(omicsnet.InputError, match="cohort cannot take a Cohort"):
        omicsnet.sweep(make_cohort())
    with pytest.raises(omicsnet.InputError, match="holds a model alone"):
        omicsnet.describe_subtypes(make_cohort(), model=omicsnet.load_model(finished_run))
    with pytest.raises(omicsnet.InputError, match="model cannot be a Cohort"):
        omicsnet.predict(make_cohort(), finished_run)


def test_a_subtype_that_nobody_is_called_as_keeps_its_name(finished_run, make_cohort):
    few = {"rppa": make_cohort().layers["rppa"].values[:1]}
    names = {"C1": "a", "C2": "b", "C3": "c"}

    run = omicsnet.describe_subtypes(few, model=finished_run, report={"names": names})

    assert list(run.subtypes.filter(regex="^p_")) == ["p_a", "p_b", "p_c"]
