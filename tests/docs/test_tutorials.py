"""The tutorials, on the real cohorts. Each test checks the conclusions that its tutorial draws."""

import json
import re
import shutil
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from nbclient import NotebookClient

import omicsnet

TUTORIALS = Path(__file__).parents[2] / "docs" / "tutorials"
# Each folder that data.md has the reader make: the example cohort and layers that stand for it.
EXTRACTS = {
    "luad": ("lung", ["mrna", "mirna"]),
    "gse50081": ("lung_gse50081", ["mrna"]),
    "breast": ("tcga_brca", ["mrna", "mirna", "rppa"]),
}


@pytest.fixture
def cohorts(shared_data, tmp_path):
    for folder, (source, layers) in EXTRACTS.items():
        (tmp_path / folder).mkdir()
        for file in ["clinical.tsv", *(f"{layer}.tsv.gz" for layer in layers)]:
            shutil.copyfile(shared_data / source / file, tmp_path / folder / file)
    (tmp_path / "luad" / "cohort.yaml").write_text("include: {histology: LUAD}\n")


def summary(run):
    return json.loads(Path(run, "summary.json").read_text())


def comparisons(run):
    return {name: row["result"] for name, row in summary(run)["target"]["comparisons"].items()}


def test_discover_and_validate(cohorts, follow):
    follow(TUTORIALS / "discover.md")

    found = summary("subtypes")
    assert found["structure"] == "continuum"
    assert found["replication"]["resamples"] == pytest.approx(0.92, abs=0.05)
    assert "AURKA" in found["markers"]["C3"]["mrna"]
    assert summary("validation")["validated"]
    assert summary("validation")["survival"]["os"]["p"] < 0.05
    assert pd.read_table("calls.tsv")["subtype"].count() == 129


def test_a_risk_score(cohorts, follow):
    follow(TUTORIALS / "risk.md")

    assert summary("risk")["target"]["score"] == pytest.approx(0.70, abs=0.02)
    assert comparisons("risk")["chance"] == "better"
    assert comparisons("risk")["clinical"] == "unproven"
    assert summary("risk-validation")["target"]["score"] == pytest.approx(0.68, abs=0.02)
    assert pd.read_table("risks.tsv")["survival_730"].count() == 129


def test_a_sweep(cohorts, follow, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    # Whatever the page comes to say, the test must stay offline.
    monkeypatch.setenv("WANDB_MODE", "offline")

    follow(TUTORIALS / "sweep.md")

    linear_2, linear_4, masked_2, masked_4 = jobs = [summary(f"sweep/{n}") for n in range(4)]
    assert [job["structure"] for job in jobs] == ["distinct", "continuum"] * 2
    for linear, masked in [(linear_2, masked_2), (linear_4, masked_4)]:
        assert linear["replication"]["resamples"] > masked["replication"]["resamples"]
    assert len(list(Path().glob("sweep/*/wandb/offline-run-*"))) == 4
    assert Path("sweep/compare.html").exists()


def test_your_own_network(cohorts, follow):
    follow(TUTORIALS / "network.md")

    assert summary("own")["losses"]["share"] < 0.8
    assert pd.read_table("own-calls.tsv")["subtype"].nunique() == 4
    assert sorted(path.stem for path in Path("imputed").iterdir()) == ["mirna", "mrna"]


def test_the_notebook(cohorts, tmp_path):
    notebook = nbformat.read(TUTORIALS / "labels.ipynb", as_version=4)
    resources = {"metadata": {"path": tmp_path}}

    NotebookClient(notebook, resources=resources, record_timing=False).execute()

    nbformat.write(notebook, tmp_path / "labels.ipynb")
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum("image/png" in output.get("data", {}) for output in outputs) == 2
    assert comparisons(tmp_path / "pam50") == {
        "chance": "better",
        "clinical": "better",
        "plain": "unproven",
        "layer": "unproven",
    }


def test_the_cohort_yaml_for_geo_reads_a_series_with_those_columns(tmp_path):
    samples = ["GSM1", "GSM2", "GSM3"]
    traits = {
        "histology": ["adenocarcinoma", "adenocarcinoma", "squamous cell carcinoma"],
        "survival time": [2, 4, 1],
        "disease-free survival time": [1, 4, 1],
        "status": ["dead", "alive", "dead"],
        "recurrence": ["Y", "N", "U"],
    }
    rows = [
        ["!Series_type", "Expression profiling by array"],
        *(
            ["!Sample_characteristics_ch1", *(f"{name}: {value}" for value in values)]
            for name, values in traits.items()
        ),
        ["ID_REF", *samples],
        ["1007_s_at", "9.1", "8.2", "7.3"],
        ["1053_at", "5.4", "6.5", "4.6"],
    ]
    (tmp_path / "GSE50081_series_matrix.txt").write_text("\n".join(map("\t".join, rows)))
    spec = re.search(r"```yaml\n(.*?)```", (TUTORIALS / "data.md").read_text(), re.DOTALL)[1]
    (tmp_path / "cohort.yaml").write_text(spec)

    clinical = omicsnet.read_cohort(tmp_path).clinical

    assert clinical[["os_time", "os_event"]].to_numpy().tolist() == [[730.5, 1], [1461, 0]]
