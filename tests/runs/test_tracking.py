"""The real W&B client, in a home folder of its own, with a stand-in server on loopback."""

import gzip
import json
import os
import shutil
import struct
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
import wandb
from wandb.sdk.lib.wbauth import write_netrc_auth

from omicsnet.cli.main import main
from omicsnet.runs.tracking import tracked
from omicsnet.settings.train import TrainSettings
from omicsnet.settings.trainer import LoggerSettings

OFFLINE = ["logger=wandb", "logger.offline=true"]
KEY = "0" * 40


class Handler(BaseHTTPRequestHandler):
    """As much of W&B's server as a run without artifacts needs."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = gzip.decompress(body) if body.startswith(b"\x1f\x8b") else body
        self.server.received.append((self.path, body))
        asked = json.loads(body) if self.path == "/graphql" else {}
        answer = json.dumps({"data": self.answer(asked.get("query", ""), asked.get("variables"))})
        self.send_response(200)
        self.send_header("Content-Length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer.encode())

    do_GET = do_PUT = do_POST

    def answer(self, query, variables):
        if "upsertBucket" in query:
            project = {"id": "1", "name": "omicsnet", "entity": {"id": "1", "name": "team"}}
            run = {"id": "1", "name": variables.get("name") or "run", "project": project}
            return {"upsertBucket": {"bucket": run, "inserted": True}}
        if "createRunFiles" in query:
            url = f"{self.server.url}/files"
            files = [{"name": name, "uploadUrl": f"{url}/{name}"} for name in variables["files"]]
            return {"createRunFiles": {"runID": "1", "uploadHeaders": [], "files": files}}
        return {"viewer": {"id": "1", "entity": "team", "username": "user"}}

    def log_message(self, *arguments):
        pass


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("home")
    for name in [name for name in os.environ if name.startswith(("WANDB_", "XDG_", "NETRC"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("WANDB_ERROR_REPORTING", "false")
    monkeypatch.chdir(tmp_path_factory.mktemp("project"))
    yield home
    wandb.teardown()


@pytest.fixture(autouse=True)
def server(home, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.received = f"http://127.0.0.1:{server.server_port}", []
        monkeypatch.setenv("WANDB_BASE_URL", server.url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def client(*words):
    """Run a command of the client's own, and return what it said."""
    command = [sys.executable, "-m", "wandb", *map(str, words)]
    done = subprocess.run(command, check=True, capture_output=True, text=True, timeout=120)
    return done.stdout + done.stderr


def contents(*folders):
    return {path for folder in folders for path in folder.rglob("*")}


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


def test_a_run_with_a_target_sends_its_score_and_no_patient(tmp_path, cohort_folder):
    target = [f"cohort={cohort_folder}", "outcome=os", "folds=2", "stop_after=verdict"]
    assert main(["train", *target, f"out={tmp_path}", *OFFLINE]) == 0

    keys = logged_keys(tmp_path)
    assert {"score", "settings_tried", "target.gain.plain", "head/validation_loss"} <= keys
    assert {key for key in keys if key.startswith("figures/")} == {"figures/scores"}
    assert "SIM-0" not in str(records(tmp_path)) + uploads(tmp_path)


def test_a_metric_that_appears_late_is_sent_against_its_networks_epochs(tmp_path):
    with tracked(TrainSettings(logger=LoggerSettings("wandb", offline=True)), tmp_path) as tracker:
        tracker.log_epoch("net", 0, {"train_loss": 2.0})
        tracker.log_epoch("net", 1, {"train_loss": 1.0, "pac": 0.5})

    axes = {record.metric.name: record.metric.step_metric for record in records(tmp_path)}
    assert "net/pac" in logged_keys(tmp_path) and axes["net/pac"] == "net/epoch"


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


def test_without_a_key_it_says_what_to_do(tmp_path, quick, refused, server):
    assert "wandb login" in refused("train", *quick, f"out={tmp_path}", "logger=wandb")
    assert server.received == []


@pytest.mark.parametrize(("name", "value"), [("WANDB_MODE", "off"), ("WANDB_API_KEY", "short")])
def test_a_mistake_in_the_clients_settings_stops_the_run(
    tmp_path, quick, refused, server, monkeypatch, name, value
):
    monkeypatch.setenv("WANDB_API_KEY", KEY)
    monkeypatch.setenv(name, value)

    assert "W&B" in refused("train", *quick, f"out={tmp_path}", "logger=wandb")
    assert server.received == []


def test_a_key_saved_by_the_client_is_found(tmp_path, quick, server, monkeypatch):
    write_netrc_auth(host=server.url, api_key=KEY)
    # Online, tables are artifacts, which the stand-in does not take.
    monkeypatch.setattr("omicsnet.runs.result.Run.aggregate_tables", lambda run: {})

    assert main(["train", *quick, f"out={tmp_path}", "logger=wandb"]) == 0

    assert any(b"tried_k" in body for _, body in server.received)


@pytest.mark.parametrize("mode", ["offline", "disabled"])
@pytest.mark.parametrize("way", ["command", "command with WANDB_DIR", "variable", "wandb.setup"])
def test_the_clients_own_mode_is_obeyed(
    tmp_path, quick, server, home, monkeypatch, capsys, mode, way
):
    monkeypatch.setenv("WANDB_API_KEY", KEY)
    if "WANDB_DIR" in way:
        monkeypatch.setenv("WANDB_DIR", str(home))
    if way == "variable":
        monkeypatch.setenv("WANDB_MODE", mode)
    elif way == "wandb.setup":
        wandb.setup(wandb.Settings(mode=mode))
    else:
        client(mode)
    before = contents(home, Path.cwd())

    assert main(["train", *quick, f"out={tmp_path}", "logger=wandb"]) == 0

    assert server.received == []
    assert contents(home, Path.cwd()) == before
    if mode == "offline":
        assert "tables/subtypes" in logged_keys(tmp_path)
    else:
        assert not (tmp_path / "wandb").exists()
    assert f"W&B is set to {mode}" in capsys.readouterr().err


def test_a_session_that_is_open_goes_offline_when_told_and_stays_open(tmp_path, quick, server):
    write_netrc_auth(host=server.url, api_key=KEY)
    with wandb.init(mode="offline") as own:
        client("offline")

        assert main(["train", *quick, f"out={tmp_path}", "logger=wandb"]) == 0

        own.log({"still_open": 1})
    assert server.received == [] and "still_open" in logged_keys(Path.cwd())


def test_an_offline_run_is_synced_whole_from_a_copy(
    tmp_path, cohort_folder, server, home, monkeypatch
):
    run, copy = tmp_path / "run [1]", tmp_path / "elsewhere"
    everything = ["logger.send_patient_data=true", "logger.send_model=true", "threads=1"]
    # Stands for a table of over 10,000 rows.
    monkeypatch.setattr(wandb.Table, "MAX_ROWS", 5)
    assert main(["train", f"cohort={cohort_folder}", f"out={run}", *OFFLINE, *everything]) == 0
    assert contents(home, Path.cwd()) == set()
    weights = (run / "model/arrays.safetensors").read_bytes()
    (offline,) = run.glob("wandb/offline-run-*")
    shutil.copytree(offline, copy / offline.name, symlinks=True)
    shutil.rmtree(run)
    write_netrc_auth(host=server.url, api_key=KEY)

    assert "ERROR" not in client("sync", copy / offline.name)

    files = dict(server.received)
    assert files["/files/model/arrays.safetensors"] == weights
    (subtypes,) = (body for path, body in files.items() if "/tables/subtypes_" in path)
    assert len(json.loads(subtypes)["data"]) == 90
    assert any(b"table-file" in body for path, body in server.received if "file_stream" in path)
