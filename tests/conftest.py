import signal
from pathlib import Path

import pytest

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real cohorts, reference sets and formats that lies beside the checkout."""
    if not SHARED_DATA.is_dir():
        pytest.skip("needs the example data in ../shared/data")
    return SHARED_DATA


@pytest.fixture(scope="session", autouse=True)
def ctrl_c():
    """A shell starts background jobs with SIGINT ignored, and the tests of Ctrl-C need it."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
