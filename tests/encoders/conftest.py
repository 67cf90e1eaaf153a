from pathlib import Path

import pytest

from omicsnet.cohort.simulate import simulate_cohort

FEATURES = {"mrna": 160, "methylation": 30, "rppa": 24, "mutation": 12}


@pytest.fixture(scope="package", autouse=True)
def examples():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(Path(__file__).parents[2] / "docs" / "example")
        yield


@pytest.fixture(scope="package")
def cohort():
    return simulate_cohort(
        patients=150, subtypes=3, seed=2, features=FEATURES, separation=3, informative=0.5
    )
