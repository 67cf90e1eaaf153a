"""The real W&B client, offline."""

import os
import struct

import pytest

from omicsnet.cli.main import main

OFFLINE = ["logger=wandb", "logger.offline=true"]


@pytest.fixture(autouse=True)
def own_home(tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("home")
    for name in [name for name in os.environ if name.startswith("WANDB_")]:
        monkeypatch.delenv(name)
    for name in ("WANDB_CONFIG_DIR", "WANDB_CACHE_DIR", "WANDB_DATA_DIR"):
        monkeypatch.setenv(name, str(home))
    monkeypatch.setenv("NETRC", str(home / "netrc"))
    monkeypatch.setenv("WANDB_ERROR_REPORTING", "false")
    return home


def records(run):
    """Read the client's log: LevelDB's framing, in blocks of 32 KiB, round protobuf records."""
    from wandb.proto.wandb_internal_pb2 import Record

    (path,) = run.glob("wandb/offline-run-*/run-*.wandb")
    data, at, pending, found = path.read_bytes(), 7, b"", []
    while at + 7 <= len(data):
        if (left := -at % 32768) < 7:
            at += left
        length, kind = struct.unpack_from("<HB", data, at + 4)
        pending, at = pending + data[at + 7 : at + 7 + length], at + 7 + length
        if kind in (1, 4):
            found.append(Record.FromString(pending))
            pending = b""
    return found


def logged_keys(run):
    items = [
        item for record in records(run) for item in [*record.history.item, *record.summary.update]
    ]
    return {item.key or "/".join(item.nested_key[:1]) for item in items}


def uploads(run):
    files = run.glob("wandb/offline-run-*/files/**/*")
    return "".join(path.read_text() for path in files if path.is_file())


def test_a_run_sends_its_metrics_and_nothing_private(tmp_path, cohort_folder):
    assert main(["train", f"cohort={cohort_folder}", f"out={tmp_path}", "threads=1", *OFFLINE]) == 0

    keys = logged_keys(tmp_path)
    assert {"pac", "k", "verdict", "survival.os.p", "tables/assays", "figures/pac"} <= keys
    assert any(key.endswith("/validation_loss") for key in keys)
    sent = str(records(tmp_path)) + uploads(tmp_path)
    assert "cluster.resamples" in sent
    assert not any(text in sent for text in ("SIM-0", str(cohort_folder), str(tmp_path)))


def test_patient_data_goes_only_on_request(tmp_path, quick):
    assert (
        main(["train", *quick, f"out={tmp_path}", *OFFLINE, "logger.send_patient_data=true"]) == 0
    )

    assert "SIM-00001" in uploads(tmp_path)


def test_a_sweep_is_one_group_and_a_failed_job_is_closed(tmp_path, quick):
    assert main(["train", "-m", *quick, "k=80,3", f"out={tmp_path}", *OFFLINE]) == 1

    jobs = [records(tmp_path / job) for job in "01"]
    runs = [next(r.run for r in job if r.HasField("run")) for job in jobs]
    assert runs[0].run_id != runs[1].run_id and runs[0].run_group == runs[1].run_group != ""
    assert [[r.exit.exit_code for r in job if r.HasField("exit")] for job in jobs] == [[1], [0]]


def test_without_a_key_it_says_what_to_do(tmp_path, quick, refused, monkeypatch):
    # Should the check ever fail, the client still cannot start.
    monkeypatch.setattr("omicsnet.runs.train.tracked", None)

    assert "wandb login" in refused("train", *quick, f"out={tmp_path}", "logger=wandb")
