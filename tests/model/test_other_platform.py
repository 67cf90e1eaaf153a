"""Patients from another platform, called from the saved model alone."""

import gzip
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from scipy.stats import multivariate_normal

import omicsnet
from omicsnet.cli.main import main
from omicsnet.cohort.write import write_cohort
from omicsnet.model.offsets import Evidence

GENES = {"mrna": 400}
QUICK = {"k": 3, "stop_after": "classify", "autoencoder": "linear", "cluster": {"resamples": 20}}


@pytest.fixture(scope="module")
def cohort():
    return omicsnet.simulate_cohort(
        patients=420, subtypes=3, seed=4, features=GENES, separation=2, missing_layers=0
    )


@pytest.fixture(scope="module")
def training(cohort):
    return cohort.subset(cohort.patients[::2])


@pytest.fixture(scope="module")
def run(training, tmp_path_factory):
    """It embeds few of the genes, so most of those that a platform has are known from summaries."""
    folder = tmp_path_factory.mktemp("run")
    return omicsnet.train(training, out=folder, prepare={"top_features": 150}, **QUICK)


@pytest.fixture(scope="module")
def model(run):
    return omicsnet.load_model(run.folder)


@pytest.fixture(scope="module")
def native(model, cohort):
    return model.predict(cohort.subset(cohort.patients[1::2]))["subtype"].dropna()


@pytest.fixture(scope="module")
def array(cohort, native):
    """Half of the genes, each with an offset and a slope, and a power for each sample."""
    rng = np.random.default_rng(0)
    values = cohort.analysed["mrna"].loc[native.index].iloc[:, ::2]
    values = (values - values.mean()) * rng.lognormal(0, 0.3, 200) + values.mean()
    values += rng.normal(0, 1, 200)
    return (values - values.min(axis=None) + 1) ** rng.uniform(0.7, 1.0, (len(values), 1))


def other(model, table, **settings):
    return omicsnet.predict(model, {"mrna": table}, platform="other", **settings)


def standing(calls, native):
    return (calls["subtype"] == native[calls.index]).mean()


def test_class_probabilities_are_those_of_the_gaussian_mixture(model):
    summary = model.summaries["mrna"].keeping(np.arange(12))
    scores = np.random.default_rng(0).normal(size=(5, 12))
    covariance = summary.loadings @ summary.within @ summary.loadings.T + np.diag(summary.noise + 1)
    densities = [
        multivariate_normal(summary.loadings @ centre, covariance).logpdf(scores)
        for centre in summary.centres
    ]

    products, gram = Evidence(summary, scores, summary.noise + 1, scores.T[:, :0]).discriminants()

    expected = softmax(np.transpose(densities), axis=1)
    np.testing.assert_allclose(softmax(products - gram.diagonal() / 2, axis=1), expected, atol=1e-5)


def test_such_data_are_declined_with_the_name_of_the_setting(model, array):
    calls = model.predict({"mrna": array})

    assert calls["subtype"].isna().all() and calls["reason"].str.contains("platform=other").all()


def test_one_patient_is_called_by_rank_whoever_else_is_in_a_small_file(model, array, native):
    calls = pd.concat(other(model, array[start : start + 9]) for start in range(0, 45, 9))

    assert standing(calls, native) > 0.9
    alone = other(model, np.exp(array[:1] / 2))
    np.testing.assert_allclose(alone.filter(like="p_"), calls.filter(like="p_")[:1], atol=1e-6)
    assert "200 mRNA features, each alone by the ranks" in alone["standardised_to"].iloc[0]


@pytest.mark.parametrize("subtypes", [["C1", "C2", "C3"], ["C1", "C3"], ["C2"]])
def test_a_cohort_keeps_its_case_mix(model, array, native, subtypes):
    calls = other(model, array[native.isin(subtypes)])

    assert standing(calls, native) > 0.95
    assert calls["confidence"].mean() == pytest.approx(standing(calls, native), abs=0.05)


def test_centred_values_leave_the_mix_to_the_user(model, array, native, training, tmp_path):
    ranks = array.rank(axis=1)
    mixed, pure = ((x - x.mean()) / x.std() for x in (ranks, ranks[native == "C2"]))
    write_cohort(training, tmp_path / "cohort")
    planted = training.clinical["true_subtype"][model.predict(training)["subtype"] == "C2"].mode()
    named = {"cohort": tmp_path / "cohort", "column": "true_subtype", "values": list(planted)}

    calls = other(model, mixed)
    assert standing(calls, native) > 0.9
    assert "case mix of training was assumed" in calls["standardised_to"].iloc[0]
    for match in ({}, {"everyone": True}, {"cohort": tmp_path / "cohort", "everyone": True}):
        calls = other(model, pure, match=match)
        assert calls["subtype"].isna().all() and "match.mix" in calls["reason"].iloc[0]
    for match in ({"mix": {"C2": 1}}, named):
        assert standing(omicsnet.predict(model, {"mrna": pure}, match=match), native) > 0.95
    assert "centred" in other(model, mixed[:1])["reason"].iloc[0]


def test_a_model_of_format_1_is_matched_through_its_training_cohort(
    model, array, native, training, tmp_path
):
    old, match = replace(model, summaries={}), {"cohort": tmp_path, "everyone": True}
    write_cohort(training, tmp_path)

    assert standing(omicsnet.predict(old, {"mrna": array}, match=match), native) > 0.95
    with pytest.raises(omicsnet.InputError, match=r"give match\.cohort"):
        other(old, array)


def test_a_saved_calibration_serves_single_patients(model, array, native, training, tmp_path):
    together = other(model, array, save_calibration=tmp_path / "lab")

    alone = omicsnet.predict(model, {"mrna": array[:1]}, calibration=tmp_path / "lab")

    np.testing.assert_allclose(alone.filter(like="p_"), together.filter(like="p_")[:1], atol=1e-6)
    another = omicsnet.fit_subtypes(training, **QUICK | {"k": 2})
    with pytest.raises(omicsnet.InputError, match="another model"):
        omicsnet.predict(another, {"mrna": array[:1]}, calibration=tmp_path / "lab")
    with pytest.raises(omicsnet.InputError, match="no calibration to save"):
        other(model, array[:3], save_calibration=tmp_path / "few", out=tmp_path / "calls.tsv")
    assert [path.name for path in tmp_path.iterdir()] == ["lab"]


@pytest.mark.parametrize("patients", [3, 100])
def test_shuffled_names_get_no_call(model, array, patients):
    names = np.random.default_rng(0).permutation(array.columns)

    assert other(model, array[:patients].set_axis(names, axis=1))["subtype"].isna().all()


def test_features_that_say_too_little_are_withheld(model, array):
    summary = model.summaries["mrna"]
    telling = pd.Series(np.abs(summary.class_means).max(axis=0), summary.features)
    weak = array[telling[array.columns].nsmallest(25).index]

    calls = other(model, weak)

    assert calls["subtype"].isna().all() and "min_accuracy" in calls["reason"].iloc[0]
    assert calls["expected_accuracy"].max() < 0.6 < other(model, array)["expected_accuracy"].min()
    assert other(model, weak, min_accuracy=0)["subtype"].notna().all()


PLATFORMS = {
    "GPL1-123.txt": "#ID = probe\n#Gene Symbol = gene\nID\tGB_ACC\tGene Symbol\n{}",
    "GPL1.annot.gz": "^Annotation\n!Annotation_date = 2016\n#ID = ID\n!platform_table_begin\n"
    "ID\tGene title\tGene symbol\n{}!platform_table_end\n",
    "GPL1_family.soft": "^PLATFORM = GPL1\n!platform_table_begin\nID\tSTART\tgene_assignment\n{}"
    "!platform_table_end\n^SAMPLE = GSM1\nID_REF\tVALUE\tCALL\n0_at\t1\tP\n",
}


@pytest.mark.parametrize("name", PLATFORMS)
def test_probes_are_named_by_a_geo_platform_table(run, array, native, name, tmp_path):
    probes = {gene: f"{number}_at" for number, gene in enumerate(array.columns)}
    cell = "NM_1 // {0} // a gene // 1p1 // 1 /// ENST1 // {0} // a gene // 1p1 // 1"
    cell = cell if name.endswith("soft") else "{0}"
    rows = "".join(f"{probe}\tx\t{cell.format(gene)}\n" for gene, probe in probes.items())
    text = PLATFORMS[name].format(rows).encode()
    (tmp_path / name).write_bytes(gzip.compress(text) if name.endswith("gz") else text)
    table = array.rename(columns=probes).T.to_csv(sep="\t", index_label="ID_REF")
    head = '!Series_type\t"Expression profiling by array"\n!series_matrix_table_begin\n'
    (tmp_path / "GSE1_series_matrix.txt").write_text(f"{head}{table}!series_matrix_table_end\n")

    assert standing(omicsnet.predict(run, tmp_path, platform="other"), native) > 0.95


def test_one_command_validates_and_says_how_it_matched(run, array, tmp_path):
    shutil.copytree(run.folder / "model", tmp_path / "model")
    (tmp_path / "new").mkdir()
    array.to_csv(tmp_path / "new" / "mrna.tsv", sep="\t")
    given = [f"{name}={tmp_path / name}" for name in ("model", "out")]

    assert main(["describe", *given, f"cohort={tmp_path / 'new'}", "platform=other"]) == 0

    page = Path(tmp_path, "out", "report.html").read_text()
    assert "Validated: the markers of 3 of the 3" in page
    assert page.count("on 200 mRNA features") >= 2


@pytest.mark.filterwarnings("ignore:The model's verdict")
def test_a_risk_is_carried_over_too(cohort, training, array):
    model = omicsnet.fit_subtypes(training, outcome="os", stop_after="verdict", folds=2).model
    risk = model.predict(cohort.subset(array.index))["risk"]

    for calls in (other(model, array), other(model, array[:9])):
        assert calls["risk"].astype(float).corr(risk) > max(
            calls["expected_accuracy"].mean() - 0.1, 0.6
        )


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"min_accuracy": 0.5}, "only with platform=other"),
        ({"match": {"column": "site"}}, "in one way"),
        ({"match": {"mix": {"C9": 1}}}, "groups are C1, C2 and C3"),
        ({"calibration": "nowhere"}, "no folder that save_calibration"),
    ],
)
def test_settings_that_cannot_serve_are_refused(model, array, settings, message):
    with pytest.raises(omicsnet.InputError, match=message):
        omicsnet.predict(model, {"mrna": array}, **settings)


@pytest.mark.parametrize("patients", [3, 100])
def test_a_calibration_does_not_serve_other_names(model, array, patients, tmp_path):
    other(model, array, save_calibration=tmp_path / "lab")
    shuffled = array[:patients].set_axis(
        np.random.default_rng(0).permutation(array.columns), axis=1
    )

    calls = omicsnet.predict(model, {"mrna": shuffled}, calibration=tmp_path / "lab")

    assert calls["subtype"].isna().all()


def test_each_study_keeps_its_own_case_mix(model, array, native):
    studies = [{"mrna": array[native == subtype]} for subtype in ("C1", "C2")]

    assert standing(omicsnet.predict(model, studies, platform="other"), native) > 0.95
    run = omicsnet.predict(model, studies, platform="other", study=None)
    assert run["standardised_to"].nunique() == 1


def test_small_centred_samples_of_the_training_mix_are_called(model, array, native):
    samples = (array.rank(axis=1).sample(20, random_state=seed) for seed in range(6))

    calls = pd.concat(other(model, (x - x.mean()) / x.std()) for x in samples)

    assert (calls["subtype"].to_numpy() == native[calls.index]).mean() > 0.9
