"""`.ci/slurm pytest tests/runs/test_launchers.py` adds a real Slurm."""

import os

import pytest
import yaml

from omicsnet.cli.main import main
from omicsnet.runs.threads import free_cores

SLURM = pytest.mark.skipif("SLURM_CONF" not in os.environ, reason="needs .ci/slurm")


@pytest.mark.parametrize(
    "launcher", ["basic", "joblib", "submitit_local", pytest.param("submitit_slurm", marks=SLURM)]
)
def test_a_job_equals_that_run_alone(awkward_cohort, quick, paper_network, launcher):
    if launcher.startswith("submitit"):
        pytest.importorskip("submitit")
    alone, sweep = (awkward_cohort.with_name(f"{name}, k=3's") for name in ("alone", "sweep"))
    arguments = ["train", *quick, *paper_network, f"cohort={awkward_cohort}"]

    assert main([*arguments, "seed=1", f"out={alone}"]) == 0
    assert main([*arguments, "-m", "seed=0,1", f"hydra/launcher={launcher}", f"out={sweep}"]) == 0

    for name in ("subtypes.tsv", "embedding.tsv"):
        assert (sweep / "1" / name).read_text() == (alone / name).read_text()
        assert (sweep / "0" / name).read_text() != (alone / name).read_text()


def test_an_optuna_search_goes_on_from_its_sqlite_file(tmp_path, quick):
    optuna = pytest.importorskip("optuna")
    storage = f"sqlite:///{tmp_path / 'search.db'}"
    sweeper = {"storage": storage, "study_name": "rates", "n_trials": 1, "n_jobs": 1}
    search = ["hydra/sweeper=optuna", *(f"hydra.sweeper.{k}={v}" for k, v in sweeper.items())]
    search += ["autoencoder.learning_rate=interval(0.001,0.01)", "stop_after=embed"]

    for _ in range(2):
        assert main(["train", "-m", *quick, *search, f"out={tmp_path / 'search'}"]) == 0

    trials = optuna.load_study(study_name="rates", storage=storage).trials
    assert [trial.state.name for trial in trials] == ["COMPLETE"] * 2


def test_parallel_jobs_never_outnumber_the_cores(tmp_path, quick):
    greedy = ["hydra/launcher=joblib", "hydra.launcher.n_jobs=64", f"threads={free_cores()}"]
    assert main(["train", "-m", *quick, "stop_after=embed", *greedy, f"out={tmp_path}"]) == 0

    launched = yaml.safe_load((tmp_path / "multirun.yaml").read_text())["hydra"]["launcher"]
    assert launched["n_jobs"] == 1
