"""Several studies in one run, and runs within a subgroup."""

import json

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter
from sklearn.metrics import adjusted_rand_score

import omicsnet
from omicsnet.cli.main import main
from omicsnet.cohort.write import write_cohort

GENES = 200
RNG = np.random.default_rng(0)
LEVELS, GRADIENTS = RNG.normal(8, 2, GENES), RNG.normal(0, 0.3, (2, GENES))
EFFECTS = RNG.normal(0, 1.5, (4, GENES)) * (RNG.random((4, GENES)) < 0.25)
QUICK = {"autoencoder": "linear", "cluster": {"resamples": 20}}
BRIEF = QUICK | {"stop_after": "verdict", "verdict": {"seeds": 0, "refits": 3}}


def tumours(mix, size, seed, effects=EFFECTS):
    rng = np.random.default_rng(seed)
    truth = rng.choice(len(mix), size, p=np.divide(mix, sum(mix)))
    values = effects[truth] + rng.normal(size=(size, 2)) @ GRADIENTS
    return values + rng.normal(size=values.shape), truth


def study(name, values, truth, hazard=1):
    """It has its own offsets, slopes, genes and baseline hazard."""
    rng, patients = np.random.default_rng(ord(name)), [f"{name}{i}" for i in range(len(truth))]
    values = values * rng.lognormal(0, 0.2, GENES) + LEVELS + rng.normal(0, 1, GENES)
    table = pd.DataFrame(values, patients).add_prefix("G").loc[:, rng.random(GENES) < 0.9]
    days = np.ceil(rng.exponential(1000 / hazard, len(truth)))
    clinical = pd.DataFrame({"planted": truth, "os_days": days, "os_event": 1}, patients)
    return {"mrna": table, "clinical": clinical}


def agreement(run):
    truth = run.results.cohort.clinical["planted"]
    return adjusted_rand_score(truth, run.subtypes["subtype"][truth.index])


@pytest.fixture(scope="module")
def pair():
    return [study("A", *tumours([7, 2, 1], 100, 1)), study("B", *tumours([1, 2, 7], 90, 2), 6)]


@pytest.fixture(scope="module")
def joined(pair, tmp_path_factory):
    folder = tmp_path_factory.mktemp("studies")
    for name, tables in zip("AB", pair, strict=True):
        write_cohort(omicsnet.read_cohort(tables), folder / name)
    options = BRIEF | {"stop_after": None}
    return omicsnet.train([folder / "A", folder / "B"], out=folder / "run", k=3, **options)


def test_studies_of_different_mixes_give_the_planted_subtypes(joined, pair):
    shared = pair[0]["mrna"].columns.intersection(pair[1]["mrna"].columns)

    assert agreement(joined) > 0.95
    assert set(joined.model.profiles()["mrna"].features) <= set(shared)
    assert joined.results.cohort.clinical["study"].value_counts().to_dict() == {"A": 100, "B": 90}


def test_survival_is_compared_within_studies(joined):
    survival, cohort = joined.results.verdict.prognosis.endpoints["os"], joined.results.cohort
    rows = cohort.endpoints["os"].assign(first=joined.results.labels == "C1", study=cohort.study)
    theirs = CoxPHFitter().fit(rows, "time", "event", strata="study")

    pooled = survival.by_study.query("subtype == 'C1'").iloc[-1]
    assert pooled["hazard_ratio"] == pytest.approx(theirs.hazard_ratios_["first"], rel=1e-3)
    assert survival.p > 0.01
    assert (joined.folder / "figures" / "forest_by_study_os.svg").exists()


def test_the_command_takes_a_list_and_its_report_can_be_made_again(joined, tmp_path):
    studies = f"cohort=[{joined.folder.parent}/A,{joined.folder.parent}/B]"

    assert main(["describe", f"run={joined.folder}", studies, f"out={tmp_path}"]) == 0

    assert (
        json.loads((tmp_path / "summary.json").read_text())["verdict"] == joined.summary["verdict"]
    )


def test_a_study_with_other_groups_is_named_as_one_where_the_subtypes_do_not_recur():
    parts = [study(name, *tumours([1, 1, 1], 70, ord(name))) for name in "ABC"]
    parts.append(study("D", *tumours([1, 1, 1], 60, 9, EFFECTS[:, ::-1] / 2)))

    verdict = omicsnet.fit_subtypes(parts, k=3, **BRIEF).results.verdict

    recurs = verdict.recurrence.table.groupby("study")["recurs"].agg(set)
    assert list(recurs[:3]) == [{"yes"}] * 3 and "yes" not in recurs.iloc[3]


def test_a_study_column_does_the_same_and_features_that_a_study_lacks_place_nobody(pair):
    tables = {name: pd.concat(part[name] for part in pair) for name in ("mrna", "clinical")}
    tables["clinical"]["Study"] = tables["clinical"].index.str[0]
    options = QUICK | {"k": 3, "stop_after": "cluster"}

    run = omicsnet.fit_subtypes(tables, prepare={"max_missing_share": 1}, **options)

    assert agreement(run) > 0.95
    embedded = run.results.discovery.embedding.embedder.transforms["mrna"].features
    assert tables["mrna"][list(embedded)].notna().all(axis=None)
    assert agreement(omicsnet.fit_subtypes(tables, prepare={"study": None}, **options)) < 0.8


def test_patients_of_two_studies_count_once_under_any_names():
    values, truth = tumours([1, 1, 1], 130, 3)
    again = values[60:] + np.random.default_rng(0).normal(0, 0.7, values[60:].shape)
    first, second = study("A", values[:80], truth[:80]), study("B", again, truth[60:])
    names = {f"B{i}": f"A{i + 60}" for i in range(20)}
    strangers = {f"B{i + 20}": f"A{i}" for i in range(20)}

    run = omicsnet.fit_subtypes([first, second], k=3, stop_after="cluster", **QUICK)

    assert run.results.discovery.set_aside.repeats == names
    for renamed, patients in ((names, 130), (strangers, 150)):
        tables = {name: table.rename(renamed) for name, table in second.items()}
        assert len(omicsnet.read_cohort([first, tables]).patients) == patients


def test_studies_without_a_feature_in_common_are_refused(pair):
    other = {"mrna": pair[1]["mrna"].add_suffix("X"), "clinical": pair[1]["clinical"]}

    with pytest.raises(omicsnet.InputError, match=r"no mrna feature in common.*G\d+X"):
        omicsnet.read_cohort([pair[0], other])


def test_a_target_is_learned_across_studies_from_the_training_patients_alone(pair):
    def held_out(parts):
        run = omicsnet.fit_subtypes(parts, labels="planted", folds="part", stop_after="verdict")
        return run.results.assessment.held_out

    def split(part):
        which = np.where(np.arange(len(part["mrna"])) % 3, "train", "test")
        return part | {"clinical": part["clinical"].assign(part=which)}

    parts = [split(part) for part in pair]
    moved = parts[1]["mrna"].copy()
    moved.loc["B0"] += np.linspace(-3, 3, moved.shape[1])

    before, after = held_out(parts), held_out([parts[0], parts[1] | {"mrna": moved}])

    truth = pd.concat(part["clinical"]["planted"] for part in pair).astype(str)
    assert (before["subtype"] == truth[before.index]).mean() > 0.9
    pd.testing.assert_frame_equal(after.drop("B0"), before.drop("B0"), atol=1e-5)


@pytest.fixture(scope="module")
def nested(tmp_path_factory):
    """Two subtypes, the larger with two finer ones."""
    effects = EFFECTS[[0, 0, 1]] * 2 + EFFECTS[[2, 3, 3]] * [[1], [1], [0]]
    folder, tables = (
        tmp_path_factory.mktemp("nested"),
        study("A", *tumours([1, 1, 1], 150, 5, effects)),
    )
    tables["clinical"]["age"] = np.arange(150) // 3 + 30
    write_cohort(omicsnet.read_cohort(tables), folder / "cohort")
    omicsnet.train(folder / "cohort", out=folder / "run", k=2, stop_after="classify", **QUICK)
    return folder


def test_include_and_exclude_choose_patients_on_the_command_line(nested, tmp_path):
    (tmp_path / "out.txt").write_text("A100\nA101\n")
    given = ["include.planted=[0,1]", "include.age.min=40", f"exclude=[A50,{tmp_path}/out.txt]"]
    quick = ["autoencoder=linear", "stop_after=embed", f"out={tmp_path / 'run'}"]

    assert main(["train", f"cohort={nested / 'cohort'}", *given, *quick]) == 0

    clinical = omicsnet.read_cohort(nested / "cohort").clinical
    expected = set(clinical.query("planted < 2 and age >= 40").index) - {"A50", "A100", "A101"}
    assert set(pd.read_table(tmp_path / "run" / "embedding.tsv")["sample"]) == expected


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"include": {"planted": 7}}, "Choose from: 0, 1, 2"),
        ({"include": {"plantd": 1}}, "not a clinical column"),
        ({"include": {"age": {"least": 1}}}, "not a setting"),
        ({"exclude": ["nobody"]}, "not in the cohort"),
        ({"within": {"subtype": "C1"}}, "go together"),
    ],
)
def test_a_subgroup_that_cannot_be_chosen_is_refused(nested, settings, message):
    with pytest.raises(omicsnet.InputError, match=message):
        omicsnet.fit_subtypes(nested / "cohort", **settings)


def test_a_run_within_a_subtype_gives_a_model_of_both_levels(nested, tmp_path):
    within = {"run": nested / "run", "subtype": "C1"}

    run = omicsnet.train(out=tmp_path, within=within, k=2, **BRIEF)

    assert set(run.summary["sizes"]) == {"C1.1", "C1.2"}
    for options in ({}, {"platform": "other"}):
        calls = omicsnet.predict(tmp_path, nested / "cohort", **options).dropna(subset="subtype")
        truth = omicsnet.read_cohort(nested / "cohort").clinical["planted"][calls.index]
        assert len(calls) > 140 and adjusted_rand_score(truth, calls["subtype"]) > 0.95
        assert list(calls.filter(like="p_")) == ["p_C1.1", "p_C1.2", "p_C2"]
        np.testing.assert_allclose(calls.filter(like="p_").sum(axis=1), 1, atol=1e-5)
        assert (calls["subtype"].str[:2] == calls["parent_subtype"]).all()
    with pytest.raises(omicsnet.InputError, match="are C1 and C2"):
        omicsnet.fit_subtypes(None, within=within | {"subtype": "C3"})


def test_the_verdict_tests_a_removed_column_again(nested):
    run = omicsnet.fit_subtypes(nested / "cohort", k=2, prepare={"remove": ["age"]}, **BRIEF)

    assert "the subtypes do not follow age" in run.results.verdict.sentences["confounding"]


def test_the_repeats_of_two_pairs_of_ovarian_series_are_found(shared_data):
    from omicsnet.prepare.set_aside import find_set_aside

    cohort = omicsnet.read_cohort(shared_data / "benchmarks" / "consensus_ov")

    repeats, study = find_set_aside(cohort, ["duplicates"]).repeats, cohort.clinical["study"]

    pairs = pd.Series([tuple(sorted(study[list(pair)])) for pair in repeats.items()]).value_counts()
    assert pairs["GSE20565", "GSE26193"] >= 40 and pairs["GSE17260", "GSE32062"] >= 20
    assert len(repeats) < 120


def test_a_run_within_a_subtype_keeps_the_earlier_runs_patients_and_scale(pair, tmp_path):
    options = QUICK | {"stop_after": "classify"}
    earlier = omicsnet.train(pair, out=tmp_path, k=3, exclude=["A1", "A2", "B1", "B2"], **options)

    run = omicsnet.fit_subtypes(pair, within={"run": tmp_path, "subtype": "C2"}, k=2, **options)

    assert set(run.subtypes.index) == set(earlier.subtypes.query("subtype == 'C2'").index)
    ours, theirs = (each.results.cohort.analysed["mrna"] for each in (run, earlier))
    pd.testing.assert_frame_equal(ours, theirs.loc[ours.index], atol=1e-4)


def test_small_studies_are_adjusted_or_left_out(pair):
    small, tiny = study("C", *tumours([1, 1, 1], 8, 3)), study("D", *tumours([1, 1, 1], 4, 4))

    run = omicsnet.fit_subtypes([*pair, small, tiny], k=3, stop_after="cluster", **QUICK)

    assert agreement(run) > 0.95 and set(run.subtypes.index.str[0]) == set("ABC")
    assert any("Left out 4 patients" in note for note in run.results.cohort.notes)
