import errno
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from omicsnet.cli.main import main
from omicsnet.cohort.write import write_cohort
from omicsnet.runs.folder import open_run_folder

TRAIN = Path(__file__).parents[2] / "train.py"


def summary_of(run):
    return json.loads((run / "summary.json").read_text())


def same_results(first, second):
    names = ("subtypes.tsv", "embedding.tsv", "curves.csv")
    return all((first / name).read_bytes() == (second / name).read_bytes() for name in names)


def test_a_full_run_writes_the_promised_files(finished_run):
    summary, calls = summary_of(finished_run), pd.read_table(finished_run / "subtypes.tsv")

    assert list(calls)[:7] == ["sample", "subtype", "confidence", "layers", "p_C1", "p_C2", "p_C3"]
    assert (summary["k"], summary["structure"]) == (3, "distinct")
    assert 0 < summary["survival"]["os"]["p"] <= 1
    assert summary["markers"]["C1"]["mrna"]
    assert {"embed", "cluster", "classify", "verdict", "report"} <= set(summary["seconds"])
    assert "mrna.tsv" in summary["checksums"]
    assert {path.name for path in finished_run.iterdir()} == {
        *("config.yaml", "curves.csv", "embedding.tsv", "subtypes.tsv", "summary.json"),
        "levels.tsv",
        *("figures", "model", "record", "report.html", "tables"),
    }
    files = [path for path in (finished_run / "model").rglob("*") if path.is_file()]
    assert {path.suffix for path in files} == {".json", ".safetensors"}
    assert not any(calls["sample"][0].encode() in path.read_bytes() for path in files)


def test_config_yaml_repeats_a_run_from_awkward_paths(awkward_cohort, quick, paper_network):
    first, second = (awkward_cohort.with_name(f"{name}, k=3's") for name in ("one", "two"))
    assert main(["train", *quick, *paper_network, f"cohort={awkward_cohort}", f"out={first}"]) == 0
    assert main(["train", "-cp", str(first), "-cn", "config", f"out={second}"]) == 0

    assert same_results(first, second)
    assert not (first / "report.html").exists()


def test_stopping_after_the_embedding_is_a_complete_run(tmp_path, quick, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["train", *quick, "stop_after=embed"]) == 0

    (run,) = Path("runs").iterdir()
    assert summary_of(run)["k"] is None
    assert (run / "embedding.tsv").exists() and not (run / "subtypes.tsv").exists()


def test_finding_nothing_is_a_result(tmp_path, make_cohort, capfd):
    write_cohort(make_cohort(subtypes=1, gradients=0), tmp_path / "flat")
    run = tmp_path / "run"
    assert main(["train", f"cohort={tmp_path / 'flat'}", f"out={run}", "threads=1"]) == 0

    summary, (out, err) = summary_of(run), capfd.readouterr()
    assert (summary["k"], summary["survival"]["os"]["p"]) == (1, None)
    assert summary["reason"] and not (run / "model").exists()
    assert set(pd.read_table(run / "subtypes.tsv")["subtype"]) == {"C1"}
    assert " ".join(out.split()).startswith(summary["opening"][0]) and err == ""


def test_an_out_that_holds_anything_of_value_is_refused(finished_run, tmp_path, quick, refused):
    assert "already holds a run" in refused("train", *quick, f"out={finished_run}")
    assert "already holds a run" in refused("train", "-m", *quick, f"out={finished_run}")
    (tmp_path / "figures").mkdir()
    assert "already holds figures" in refused("train", *quick, f"out={tmp_path}")
    with open_run_folder(str(tmp_path / "busy")):
        assert "another process" in refused("train", *quick, f"out={tmp_path / 'busy'}")
    (tmp_path / "file").touch()
    assert "Cannot write to" in refused("train", *quick, f"out={tmp_path / 'file' / 'run'}")


@pytest.mark.parametrize("argument", ["cohort=absent", "k=80", "layers=[cnv]", "reference=absent"])
def test_bad_input_leaves_nothing_behind(tmp_path, quick, refused, argument):
    refused("train", *quick, argument, f"out={tmp_path / 'run'}")

    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("error", "status", "expected"),
    [
        (OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)), 1, "run: No space left on device."),
        (KeyboardInterrupt(), 130, "Interrupted."),
    ],
)
def test_a_failure_while_writing_leaves_no_run(
    tmp_path, quick, refused, monkeypatch, error, status, expected
):
    def fail(*_):
        raise error

    monkeypatch.setattr("omicsnet.report.write.write_report", fail)

    assert refused("train", *quick, f"out={tmp_path / 'run'}", status=status).endswith(expected)
    assert not list(tmp_path.iterdir())


def test_a_run_killed_three_times_ends_as_if_undisturbed(tmp_path, quick, paper_network, refused):
    arguments = [*quick, *paper_network, "autoencoder.max_epochs=60", "autoencoder.patience=60"]
    whole, killed = tmp_path / "whole", tmp_path / "killed"
    assert main(["train", *arguments, f"out={whole}"]) == 0
    arguments += [f"out={killed}", "trainer.checkpoint_seconds=0"]

    staged = killed / ".incomplete" / "results"

    def epochs():
        curves = staged / "curves.csv"
        return curves.read_text().count("\n") if curves.exists() else 0

    moments = [
        (signal.SIGTERM, lambda: epochs() > 5),
        (signal.SIGKILL, lambda: epochs() > 30),
        (signal.SIGKILL, (staged / "subtypes.tsv").exists),
    ]
    for number, is_time in moments:
        with subprocess.Popen([sys.executable, TRAIN, "threads=1", *arguments]) as process:
            while process.poll() is None and not is_time():
                time.sleep(0.01)
            process.send_signal(number)
        assert process.returncode in (-number, 128 + number)
        assert [path.name for path in killed.iterdir()] == [".incomplete"]

    assert "other settings" in refused("train", *arguments, "seed=1")
    assert main(["train", *arguments]) == 0
    assert same_results(whole, killed)
    assert not (killed / ".incomplete").exists()


def test_two_processes_train_one_network_and_write_one_run(tmp_path, quick, paper_network, capfd):
    arguments = ["train", *quick, *paper_network, "autoencoder.dropout=0"]
    one, two = tmp_path / "one", tmp_path / "two"
    assert main([*arguments, f"out={one}", "trainer=cpu"]) == 0
    assert main([*arguments, f"out={two}", "trainer=ddp", "trainer.accelerator=cpu"]) == 0

    assert sorted(tmp_path.iterdir()) == [one, two]
    assert summary_of(two)["losses"] == pytest.approx(summary_of(one)["losses"], rel=0.05)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    ("name", "content", "command"),
    [
        ("summary.json", '{"format": 1}', "compare"),
        ("subtypes.tsv", "patient\tcall\nP1\tC1\n", "compare"),
        ("config.yaml", "[]", "compare"),
        ("job.json", "{", "compare"),
        ("config.yaml", None, "describe"),
        ("model", None, "describe"),
    ],
)
def test_a_damaged_run_is_refused(finished_run, tmp_path, refused, name, content, command):
    run = shutil.copytree(finished_run, tmp_path / "run", ignore=shutil.ignore_patterns(name))
    if content is not None:
        (run / name).write_text(content)
    arguments = {"compare": [str(tmp_path)], "describe": [f"run={run}", f"out={tmp_path}/again"]}

    line = refused(command, *arguments[command])

    assert str(run) in line and name in line


def test_the_summary_names_unused_and_doubtful_inputs(awkward_cohort, tmp_path, quick, capsys):
    mrna = pd.read_table(awkward_cohort / "mrna.tsv", index_col=0)
    (tmp_path / "genes.txt").write_text("\n".join(mrna.index[:40]))
    mrna.iloc[:, 1] = mrna.iloc[:, 0]
    mrna.to_csv(awkward_cohort / "mrna.tsv", sep="\t")
    noise = np.random.default_rng(0).normal(size=mrna.shape)
    pd.DataFrame(noise, columns=mrna.columns).add_prefix("p", axis=0).to_csv(
        awkward_cohort / "protein.csv", index_label="protein"
    )
    (awkward_cohort / "cohort.yaml").unlink(missing_ok=True)
    (awkward_cohort / "plates.csv").write_text("a,b\n1,2\n")
    given = [f"cohort={awkward_cohort}", f"features={tmp_path / 'genes.txt'}"]

    assert main(["train", *quick, *given, f"out={tmp_path / 'run'}"]) == 0

    *_, unread, cut, idle, checks, _ = capsys.readouterr().out.split("\n\n")
    assert unread.startswith("Not read") and "plates.csv" in unread
    assert cut == "mrna: the list of features leaves 40 of 80."
    assert idle.startswith("protein:") and "plays no part" in idle
    assert "nearly identical samples" in checks
