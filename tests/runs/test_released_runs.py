"""Run folders that a release wrote must open in every later one."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
import yaml

import omicsnet
from omicsnet.cli.main import main
from omicsnet.runs.jobs import defining_values

RELEASES = Path(__file__).with_name("releases")
METHODS = ["khadirnaikar2023", "shared", "takahashi2020"]


@pytest.fixture
def release(request, tmp_path, monkeypatch):
    version = getattr(request, "param", "0.2.0")
    monkeypatch.chdir(shutil.copytree(RELEASES / version, tmp_path / "release"))


@pytest.fixture(params=METHODS)
def run(request, release):
    return Path(request.param)


def assert_same_table(path, expected):
    pd.testing.assert_frame_equal(pd.read_table(path), pd.read_table(expected), atol=1e-4, rtol=0)


def test_its_report_is_made_again(run):
    assert main(["describe", f"run={run}", "out=again", "threads=1"]) == 0

    before, after = (json.loads(Path(name, "summary.json").read_text()) for name in (run, "again"))
    for key in ("verdict", "sizes", "structure", "pac", "replication", "survival", "accuracy"):
        assert after[key] == before[key]
    assert_same_table("again/subtypes.tsv", run / "subtypes.tsv")
    assert Path("again/report.html").is_file()
    assert omicsnet.compare(".").agreement.loc["again", run.name] == 1


def test_its_sweep_is_not_run_again(release, capsys):
    config = yaml.safe_load(Path("shared/config.yaml").read_text())
    Path("sweep").mkdir()
    Path("shared").rename("sweep/0")
    Path("sweep/0/job.json").write_text(json.dumps(defining_values(config)))
    Path("sweep/multirun.yaml").touch()

    assert main(["train", "-m", "--config", "sweep/0/config.yaml", "out=sweep"]) == 0

    assert "already finished" in capsys.readouterr().out and not Path("sweep/1").exists()


def test_its_config_finds_the_same_subtypes_with_the_linear_axes(release):
    assert main(["train", "--config", "shared/config.yaml", "out=again", "stop_after=cluster"]) == 0

    before, after = (pd.read_table(f"{name}/subtypes.tsv") for name in ("shared", "again"))
    clustered = before["source"] == "clustered"
    assert after["subtype"][clustered].equals(before["subtype"][clustered])


def test_its_config_is_taken_whatever_settings_the_method_left_unread(run):
    assert main(["train", "--config", str(run / "config.yaml"), "--cfg", "job"]) == 0


def test_it_makes_the_same_calls(run):
    assert main(["predict", f"model={run}", "cohort=cohort", "layers=[rppa]", "out=calls.tsv"]) == 0

    assert_same_table("calls.tsv", run / "calls.tsv")


def test_it_is_validated_in_another_cohort(run):
    layers = omicsnet.read_cohort("cohort").layers
    renamed = {name: layer.values.add_prefix("new-", axis=0) for name, layer in layers.items()}

    summary = omicsnet.describe_subtypes(renamed, model=run, threads=1).summary

    assert summary["validated"] and "no independent test" not in summary["verdict"][0]


def test_its_runs_are_compared(release):
    table = omicsnet.compare(".").table

    assert sorted(table["method"]) == METHODS
    assert (table["subtypes"] == 2).all() and table["agreement"].notna().all()


def test_it_opens_as_a_run(run):
    opened = omicsnet.load_run(run)

    assert opened.subtypes["subtype"].equals(
        pd.read_table(run / "subtypes.tsv", index_col=0).subtype
    )
    assert opened.summary["k"] == len(opened.model.subtypes) == 2
    assert opened.embedding.equals(opened.results.discovery.embedding.coordinates)
    assert (
        list(opened.loadings["mrna"]) == list(opened.variance_explained) == list(opened.embedding)
    )
    assert opened.plot("loadings").axes


@pytest.mark.parametrize("release", ["0.3.0"], indirect=True)
@pytest.mark.parametrize("name", ["shared", "risk", "described"])
def test_every_kind_of_record_opens(release, name):
    opened, again = omicsnet.load_run(name), omicsnet.describe_subtypes(run=name, threads=1)

    for key in ("verdict", "sizes", "structure", "survival", "target", "labels_from"):
        assert again.summary[key] == opened.summary[key]
    table = "held_out" if name == "risk" else "subtypes"
    pd.testing.assert_frame_equal(getattr(again, table), getattr(opened, table), check_dtype=False)
    if opened.model:
        omicsnet.predict(opened, "cohort", layers=["rppa"], out="calls.tsv")
        assert_same_table("calls.tsv", Path(name, "calls.tsv"))
