"""One thread count for torch, OpenMP, BLAS and Arrow, set where a command starts."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import joblib
from threadpoolctl import threadpool_limits

# Beyond this, matrices of a cohort's size gain nothing.
_MOST_BY_DEFAULT = 8


def free_cores() -> int:
    """Return the cores that this process may use, under its affinity, container and scheduler."""
    granted = os.environ.get("SLURM_CPUS_PER_TASK", "")
    cores: int = joblib.cpu_count()
    return min(cores, int(granted)) if granted.isdigit() else cores


def default_threads(parallel_jobs: int = 1) -> int:
    """Return each job's share of the cores.

    The machine's load is left out of this, so that a command gives the same result twice.
    """
    asked = os.environ.get("OMP_NUM_THREADS", "")
    most = int(asked) if asked.isdigit() else _MOST_BY_DEFAULT
    return 1 if most == 1 else max(1, min(most, free_cores() // parallel_jobs))


@contextmanager
def use_threads(threads: int | None) -> Iterator[None]:
    """Hold every numerical library to this many threads, and then put things back.

    BLAS gets one. NumPy and SciPy each have a pool whose idle threads spin, and on matrices of a
    cohort's size that costs the other pools several times what it gains.
    """
    import pyarrow

    threads = threads or default_threads()
    with ExitStack() as stack:
        # The variables reach the libraries that are loaded later, and spawned processes.
        variables = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS"), str(threads))
        stack.enter_context(environment(variables | {"OPENBLAS_NUM_THREADS": "1"}))
        if torch := sys.modules.get("torch"):
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(threads)
        stack.callback(pyarrow.set_cpu_count, pyarrow.cpu_count())
        stack.enter_context(threadpool_limits({"openmp": threads, "blas": 1}))
        pyarrow.set_cpu_count(threads)
        yield


@contextmanager
def environment(variables: dict[str, str]) -> Iterator[None]:
    """Set environment variables, and then put them back."""
    before = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            del os.environ[name]
        os.environ.update(before)
