"""`.ci/slurm pytest tests/runs/test_launchers.py` adds a real Slurm."""

import os
from contextlib import ExitStack, contextmanager

import pytest
import yaml

from omicsnet.cli.main import main
from omicsnet.runs.jobs import job_slot, read_summary
from omicsnet.threads import free_cores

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


@pytest.mark.parametrize(
    "where",
    ["hydra/launcher=submitit_local", pytest.param("hydra/launcher=submitit_slurm", marks=SLURM)],
)
def test_a_run_with_a_target_trains_on_two_devices_under_a_launcher(tmp_path, cohort_folder, where):
    pytest.importorskip("submitit")
    network = ["autoencoder=masked", "autoencoder.max_epochs=10"]
    target = ["labels=true_subtype", "folds=3", "stop_after=verdict", "threads=1"]
    options = [*network, *target, "trainer=ddp", "trainer.accelerator=cpu", where]

    assert main(["train", "-m", f"cohort={cohort_folder}", *options, f"out={tmp_path}"]) == 0

    assert read_summary(tmp_path / "0")["target"]["score"] > 0.8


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


def test_running_jobs_hold_different_slots_and_a_freed_one_is_taken_again(tmp_path):
    with ExitStack() as second:
        with job_slot(tmp_path) as first:
            assert (first, second.enter_context(job_slot(tmp_path))) == (0, 1)
        with job_slot(tmp_path) as third, job_slot(tmp_path) as fourth:
            assert (third, fourth) == (0, 2)


def test_a_job_goes_to_the_gpu_of_its_slot(tmp_path, quick, gpus, monkeypatch):
    @contextmanager
    def beside_another(folder):
        with job_slot(folder), job_slot(folder) as slot:
            yield slot

    gpus(2, broken=[0, 1])
    monkeypatch.setattr("omicsnet.runs.sweep.job_slot", beside_another)

    assert main(["train", "-m", *quick, "trainer=gpu", f"out={tmp_path}"]) == 1
    assert (tmp_path / "0" / "error.txt").read_text().startswith("GPU 1 ")
