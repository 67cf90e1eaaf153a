import copy
import signal
from pathlib import Path

import pytest

from omicsnet.threads import use_threads

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real cohorts, reference sets and formats that lies beside the checkout."""
    if not SHARED_DATA.is_dir():
        pytest.skip("needs the example data in ../shared/data")
    return SHARED_DATA


@pytest.fixture(scope="session", autouse=True)
def few_threads():
    """numba ignores OMP_NUM_THREADS and passes its own count on to torch. Workers then fight."""
    with use_threads(None):
        yield


@pytest.fixture(scope="session", autouse=True)
def ctrl_c():
    """A shell starts background jobs with SIGINT ignored, and the tests of Ctrl-C need it."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def check_placement():
    """`check_placement(module, batch)` takes a LightningModule's steps away from the CPU.

    A copy runs on fake tensors on the meta device, so a tensor that is made on the CPU or left
    there raises, as on a GPU. So does reading a value, as `.item()` and boolean masks do.
    """
    import torch
    from torch._subclasses import FakeTensorMode

    def check(module, batch):
        module = copy.deepcopy(module).to("meta")
        module.log = lambda *_, **__: None
        batch = tuple(tensor.to("meta") for tensor in batch)
        with FakeTensorMode(allow_non_fake_inputs=True):
            module.train().training_step(batch).backward()
            with torch.no_grad():
                module.eval().validation_step(batch)

    return check


@pytest.fixture
def gpus(monkeypatch):
    """`gpus(count, broken)` has torch count cards; `torch.ones` fails on the broken ones."""
    import torch

    def pretend(count, broken=(), real=torch.ones):
        def ones(*shape, device=None, **options):
            if not str(device).startswith("cuda"):
                return real(*shape, device=device, **options)
            if torch.device(device).index in broken:
                raise RuntimeError("The NVIDIA driver on your system is too old. Please\nupdate.")
            return real(*shape, **options)

        monkeypatch.setattr(torch.cuda, "device_count", lambda: count)
        monkeypatch.setattr(torch, "ones", ones)

    return pretend
