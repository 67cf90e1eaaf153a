"""A model whose verdict was against its subtypes says so wherever it makes calls."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import omicsnet
from omicsnet.cli.main import main

SAID = "The model's verdict was 'none'"


@pytest.fixture(scope="module")
def noise(tmp_path_factory):
    """A folder with a run on pure noise, and new patients of the same noise."""
    folder = tmp_path_factory.mktemp("noise")
    values = pd.DataFrame(np.random.default_rng(0).normal(8, 1, (160, 100)))
    values = values.add_prefix("G").add_prefix("P", axis=0).rename_axis("sample")
    options = {"cluster": {"resamples": 20}, "stop_after": "verdict", "threads": 1}
    omicsnet.train({"mrna": values[:100]}, k=3, out=folder / "run", **options)
    (folder / "new").mkdir()
    values[100:].to_csv(folder / "new" / "mrna.tsv", sep="\t")
    return folder


def test_the_command_and_its_table_say_so(noise, tmp_path, capsys):
    out = tmp_path / "calls.tsv"

    assert main(["predict", f"model={noise / 'run'}", f"cohort={noise / 'new'}", f"out={out}"]) == 0

    assert SAID in capsys.readouterr().out
    assert pd.read_table(out)["warning"].str.startswith(SAID).all()


def test_python_warns(noise):
    with pytest.warns(UserWarning, match=SAID):
        omicsnet.predict(noise / "run", noise / "new")


def test_a_validation_says_so(noise):
    with pytest.warns(UserWarning, match=SAID):
        run = omicsnet.describe_subtypes(noise / "new", model=noise / "run", threads=1)

    assert SAID in run.summary["verdict"][0]
    assert run.subtypes["warning"].str.startswith(SAID).all()


def test_a_saved_suspect_model_names_the_cause(model, new, tmp_path):
    replace(model, structure="suspect", cause="a batch in mrna").save(tmp_path)

    with pytest.warns(UserWarning, match="'suspect'.*a batch in mrna"):
        omicsnet.load_model(tmp_path).predict(new)


@pytest.mark.filterwarnings("error:The model's verdict")
def test_distinct_subtypes_are_recorded_before_the_verdict_and_need_no_warning(training, new):
    options = {"autoencoder": {"nonlinear": False}, "cluster": {"resamples": 20}}
    model = omicsnet.fit_subtypes(training, stop_after="classify", **options).model

    assert model.structure == "distinct"
    assert "warning" not in model.predict(new)


def test_a_model_of_format_1_takes_the_verdict_from_its_run(tmp_path):
    released = Path(__file__).parents[1] / "runs" / "releases" / "0.2.0" / "shared"
    summary = shutil.copytree(released, tmp_path / "run") / "summary.json"
    summary.write_text(json.dumps(json.loads(summary.read_text()) | {"structure": "none"}))

    assert omicsnet.load_model(tmp_path / "run").warning.startswith(SAID)
    summary.unlink()
    assert omicsnet.load_model(tmp_path / "run").warning is None
