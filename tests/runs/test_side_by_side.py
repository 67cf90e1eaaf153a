"""The suite keeps to one thread, so these tests ask for two."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest

from omicsnet.cli.main import main
from omicsnet.errors import InputError
from omicsnet.parallel import in_background, side_by_side
from omicsnet.threads import free_cores, use_threads
from omicsnet.training import networks

ROOT = Path(__file__).parents[2]
FORKS = pytest.mark.skipif(
    sys.platform != "linux" or free_cores() < 2, reason="needs Linux and two cores"
)
TIMED = ("seconds", "networks")
BRIEF = ["cluster.resamples=20", "cluster.max_k=4", "verdict.refits=3", "verdict.seeds=1"]


def same_files(first, second):
    files = [path for path in first.rglob("*") if path.suffix in (".tsv", ".svg", ".csv")]
    assert len(files) > 5
    for path in (path for path in files if path.stem not in TIMED):
        assert path.read_bytes() == (second / path.relative_to(first)).read_bytes(), path.name
    summaries = (json.loads((run / "summary.json").read_text()) for run in (first, second))
    assert next(summaries) | {"seconds": 0} == next(summaries) | {"seconds": 0}


@FORKS
def test_workers_change_no_result(tmp_path, cohort_folder):
    arguments = [f"cohort={cohort_folder}", *BRIEF]
    assert main(["train", *arguments, "threads=1", f"out={tmp_path / 'one'}"]) == 0

    command = [
        sys.executable,
        ROOT / "train.py",
        *arguments,
        "threads=2",
        f"out={tmp_path / 'two'}",
    ]
    subprocess.run(command, check=True)

    same_files(tmp_path / "one", tmp_path / "two")


@FORKS
def test_a_workers_refusal_or_death_reaches_the_caller():
    def refuse():
        raise InputError("Too few patients.")

    with use_threads(2):
        found = side_by_side("", [os.getpid, lambda: "second"])
        with pytest.raises(InputError, match=r"^Too few patients\.$"):
            side_by_side("", [refuse, os.getpid])
        with pytest.raises(ChildProcessError, match="threads=1"):
            side_by_side("", [lambda: os.kill(os.getpid(), signal.SIGKILL), os.getpid])

    assert found[0] != os.getpid() and found[1] == "second"


@FORKS
def test_no_worker_outlives_an_interruption(tmp_path):
    def linger():
        (tmp_path / str(os.getpid())).touch()
        time.sleep(60)

    with use_threads(2), pytest.raises(KeyboardInterrupt), in_background([linger]):
        while not any(tmp_path.iterdir()):
            time.sleep(0.01)
        raise KeyboardInterrupt

    with pytest.raises(ProcessLookupError):
        os.kill(int(next(tmp_path.iterdir()).name), 0)


def test_a_sweep_over_k_trains_each_encoder_once(tmp_path, cohort_folder, monkeypatch):
    arguments = ["train", f"cohort={cohort_folder}", *BRIEF, "threads=1", "stop_after=verdict"]
    train, trained = networks.train, []
    monkeypatch.setattr(networks, "train", lambda *a, **k: trained.append(1) or train(*a, **k))
    assert (
        main([*arguments, "k=3", "classifier.refit_patients=0", f"out={tmp_path / 'alone'}"]) == 0
    )
    alone = len(trained)

    swept = ["-m", "k=2,3", "classifier.refit_patients=0", f"out={tmp_path / 'sweep'}"]
    assert main([*arguments, *swept]) == 0

    assert alone == 5 and len(trained) == 2 * alone
    same_files(tmp_path / "alone", tmp_path / "sweep" / "1")


def test_jobs_share_no_encoder_that_a_swept_setting_changes(tmp_path, quick):
    swept = ["k=2,3", "autoencoder.dropout=0,0.5", "cluster.refits=2,3", "stop_after=cluster"]
    assert main(["train", "-m", *quick[:1], *quick[3:], *swept, f"out={tmp_path / 'sweep'}"]) == 0
    last = ["autoencoder.dropout=0.5", "cluster.refits=3", f"out={tmp_path / 'alone'}"]
    assert main(["train", *quick, *last]) == 0

    same_files(tmp_path / "alone", tmp_path / "sweep" / "7")
    assert len(pd.read_csv(tmp_path / "sweep" / "7" / "curves.csv")) > 1
