import json
import pickle
import shutil
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from joblib import Parallel, delayed
from sklearn.metrics import adjusted_rand_score

import omicsnet
from omicsnet.cli.main import main
from omicsnet.cohort import checks
from omicsnet.runs.cache import Cache
from omicsnet.runs.jobs import objective


def test_a_failed_job_spares_the_rest_and_a_repeat_does_what_is_missing(tmp_path, quick, refused):
    arguments = ["train", "-m", *quick, f"out={tmp_path}"]
    assert "failed: 0" in refused(*arguments, "k=80,3", status=1)
    assert "too large" in (tmp_path / "0" / "error.txt").read_text()
    written = (tmp_path / "1" / "summary.json").stat().st_mtime_ns

    assert main([*arguments, "k=3,2"]) == 0

    assert (tmp_path / "1" / "summary.json").stat().st_mtime_ns == written
    comparison = omicsnet.compare(tmp_path)
    assert comparison.varied == ("k",)
    assert comparison.table.set_index("run")["subtypes"].to_dict() == {"1": 3, "2": 2}
    labels = [pd.read_table(tmp_path / job / "subtypes.tsv")["subtype"].dropna() for job in "12"]
    assert comparison.agreement.loc["1", "2"] == pytest.approx(adjusted_rand_score(*labels))
    assert any(note.startswith("Job 0 failed") for note in comparison.notes)
    assert "<p>Job 0 failed" in comparison._repr_html_()
    assert "<table" in (tmp_path / "compare.html").read_text()


def test_runs_whose_settings_changed_nothing_are_called_identical(tmp_path, quick, capsys):
    # A title changes no result, and k changes the subtypes but not the embedding.
    assert main(["train", "-m", *quick, "k=2,3", "report.title=a,b", f"out={tmp_path}"]) == 0
    capsys.readouterr()

    assert main(["compare", str(tmp_path)]) == 0

    shown = " ".join(capsys.readouterr().out.split())
    said = [note for note in omicsnet.compare(tmp_path).notes if "identical" in note]
    assert said == [
        f"Runs {runs} are identical: they have the same embedding and subtypes, although they "
        "differ in report.title."
        for runs in ("0 and 1", "2 and 3")
    ]
    assert all(note in shown and note in (tmp_path / "compare.html").read_text() for note in said)


def test_runs_with_the_same_figures_tie(tmp_path, quick, paper_network, capsys):
    varied = ["k=2,3", "autoencoder.max_epochs=1,8"]
    assert (
        main(["train", "-m", *quick[:1], *quick[2:], *paper_network, *varied, f"out={tmp_path}"])
        == 0
    )

    table = omicsnet.compare(tmp_path).table
    assert table["rank"].tolist() == [1, 1, 3, 3]
    assert table.groupby("rank")["autoencoder.max_epochs"].nunique().eq(1).all()
    capsys.readouterr()
    assert main(["compare", str(tmp_path)]) == 0
    assert "are tied" in capsys.readouterr().out


@pytest.mark.parametrize("width", [50, 80])
def test_a_comparison_fits_the_terminal(finished_run, tmp_path, monkeypatch, width):
    monkeypatch.setenv("COLUMNS", str(width))
    for name in "01":
        shutil.copytree(finished_run, tmp_path / name)

    shown = repr(omicsnet.compare(tmp_path))

    assert max(map(len, shown.splitlines())) <= width
    assert shown.startswith("run ") and "replication" in shown and "agreement" in shown


def test_the_layers_study_takes_every_subset(tmp_path, quick):
    assert (
        main(["train", *quick, "experiment=layers", "autoencoder.kind=pca", f"out={tmp_path}"]) == 0
    )

    table = omicsnet.compare(tmp_path).table
    assert sorted(table["layers"]) == ["[mrna, rppa]", "[mrna]", "[rppa]"]
    assert table["pac"].between(0, 1).all()


def test_widths_can_be_swept_and_ranked_by_the_gap(tmp_path, cohort_folder):
    over = {"autoencoder.widths": [[16, 4], [8]]}
    options = {"experiment": "architecture", "stop_after": "embed", "threads": 1}
    table = omicsnet.compare(
        omicsnet.sweep(cohort_folder, over=over, out=tmp_path, **options)
    ).table

    assert sorted(table["autoencoder.widths"]) == ["[16, 4]", "[8]"]
    assert table["loss_gap"].is_monotonic_increasing


def test_even_the_thread_count_can_be_swept(tmp_path, quick):
    assert main(["train", "-m", *quick, "autoencoder=pca", "threads=1,2", f"out={tmp_path}"]) == 0

    assert omicsnet.compare(tmp_path).varied == ("threads",)


def test_the_objective_is_blind_to_pac_and_survival(finished_run):
    summary = json.loads((finished_run / "summary.json").read_text())
    blind = {key: summary[key] for key in ("failure", "losses", "replication")}
    worse = blind | {"replication": {"resamples": 0.2}}
    unmeasured = blind | {"replication": None}

    ranks = [objective(run, "replication") for run in (blind, worse, unmeasured)]
    assert ranks[0] < ranks[1] < ranks[2]


def test_optuna_minimises_the_objective(tmp_path, quick):
    pytest.importorskip("optuna")
    search = ["hydra/sweeper=optuna", "hydra.sweeper.n_trials=2", "hydra.sweeper.n_jobs=1"]
    space = ["autoencoder.learning_rate=interval(0.001,0.01)", "stop_after=embed"]
    assert main(["train", "-m", *quick, *search, *space, f"out={tmp_path}"]) == 0

    summaries = [json.loads(path.read_text()) for path in tmp_path.glob("*/summary.json")]
    best = min(objective(summary, "replication") for summary in summaries)
    assert f"best_value: {best}" in (tmp_path / "optimization_results.yaml").read_text()


def total(frame, log):
    with log.open("a") as file:
        file.write("called\n")
    return frame.to_numpy().sum()


def test_the_cache_computes_once_for_each_content(tmp_path):
    cache, log, frame = Cache(tmp_path / "cache"), tmp_path / "log", pd.DataFrame(np.eye(3))
    calls = (delayed(cache)(total, value, log) for value in [frame, frame.copy(), 2 * frame] * 3)

    assert Parallel(4, prefer="threads")(calls) == [3, 3, 6] * 3
    assert log.read_text().count("called") == 2


def test_the_jobs_of_a_sweep_check_their_cohort_once(tmp_path, quick, monkeypatch):
    inspect = Mock(wraps=checks.inspect_cohort)
    monkeypatch.setattr(checks, "inspect_cohort", inspect)

    assert main(["train", "-m", *quick, "autoencoder=pca", "seed=0,1", f"out={tmp_path}"]) == 0
    assert inspect.call_count == 1


def test_the_cache_ignores_an_entry_that_it_did_not_write(tmp_path):
    cache = Cache(tmp_path)
    cache(Path.joinpath, Path("a"), "b")
    (entry,) = (path for path in tmp_path.iterdir() if not path.suffix)
    entry.write_bytes(entry.read_bytes()[:32] + pickle.dumps("stale"))

    assert cache(Path.joinpath, Path("a"), "b") == Path("a/b")


@pytest.mark.parametrize("rank_by", ["replication", "gap"])
def test_runs_without_refits_or_finite_losses_still_rank(tmp_path, quick, paper_network, rank_by):
    sweep = ["train", "-m", *quick, f"rank_by={rank_by}", f"out={tmp_path}"]
    unmeasured = ["stop_after=verdict", "verdict.refits=0", "classifier.learners=[logistic]"]
    diverging = [*paper_network, "autoencoder.optimiser=sgd", "autoencoder.learning_rate=1e12"]
    assert main([*sweep, *unmeasured]) == 0
    assert main([*sweep, *diverging]) == 0

    assert omicsnet.compare(tmp_path).table["subtypes"].tolist() == [3, 1]


def test_a_job_that_bad_input_stopped_gives_the_whole_reason(tmp_path, quick, monkeypatch, capsys):
    def fail(*_):
        raise omicsnet.InputError("The scale is unclear. Settle it:\n  scale: log")

    monkeypatch.setattr("omicsnet.runs.stages.analyse", fail)

    assert main(["train", "-m", *quick, f"out={tmp_path}"]) == 1
    assert "failed: The scale is unclear. Settle it: scale: log" in capsys.readouterr().out


def test_a_sweep_leaves_the_other_files_in_its_folder(tmp_path, quick):
    own = [tmp_path / ".cache" / "download", tmp_path / ".lock", tmp_path / "0" / "notes"]
    for path in own:
        path.parent.mkdir(exist_ok=True)
        path.write_text("mine")

    assert main(["train", "-m", *quick, "autoencoder=pca", f"out={tmp_path}"]) == 0
    assert all(path.read_text() == "mine" for path in own)


def test_a_finished_job_says_that_its_data_have_changed(awkward_cohort, tmp_path, quick, capsys):
    arguments = [*quick, "autoencoder=pca", f"cohort={awkward_cohort}", f"out={tmp_path / 'sweep'}"]
    for _ in range(2):
        assert main(["train", "-m", *arguments]) == 0
    assert "already finished\n" in capsys.readouterr().out
    table = awkward_cohort / "rppa.tsv"
    table.write_text("".join(table.read_text().splitlines(keepends=True)[:-1]))

    assert main(["train", "-m", *arguments]) == 0
    assert "already finished, but rppa.tsv changed" in capsys.readouterr().out
