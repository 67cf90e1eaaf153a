import shutil

import pytest

from omicsnet.cli.main import main
from omicsnet.cohort.simulate import simulate_cohort
from omicsnet.cohort.write import write_cohort


def small_cohort(**options):
    features = {"mrna": 80, "rppa": 60}
    defaults = {"patients": 90, "subtypes": 3, "separation": 3, "features": features}
    return simulate_cohort(**defaults | options)


@pytest.fixture(scope="session")
def make_cohort():
    return small_cohort


@pytest.fixture(scope="session")
def cohort_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data") / "cohort"
    write_cohort(small_cohort(), folder)
    return folder


@pytest.fixture(scope="session")
def quick(cohort_folder):
    """Arguments for a run that clusters and stops."""
    return [
        f"cohort={cohort_folder}",
        *("k=3", "stop_after=cluster", "threads=1", "cluster.resamples=20", "cluster.max_k=3"),
    ]


@pytest.fixture(scope="session")
def paper_network():
    """Arguments for a small network whose codes depend on every step of its training."""
    return ["method=khadirnaikar2023", "autoencoder.widths=[32,6]", "autoencoder.dropout=0.1"]


@pytest.fixture(scope="session")
def finished_run(tmp_path_factory, cohort_folder):
    out = tmp_path_factory.mktemp("finished") / "run"
    assert main(["train", f"cohort={cohort_folder}", f"out={out}", "threads=1"]) == 0
    return out


@pytest.fixture
def awkward_cohort(tmp_path, cohort_folder):
    return shutil.copytree(cohort_folder, tmp_path / "Données (v2), final" / "a=b's [#1] ~&")


@pytest.fixture
def refused(capsys):
    """Run a command that must fail with one line, and return that line."""

    def run(*arguments, status=2):
        capsys.readouterr()
        assert main(list(arguments)) == status
        lines = capsys.readouterr().err.splitlines()
        assert len(lines) == 1
        return lines[0]

    return run
