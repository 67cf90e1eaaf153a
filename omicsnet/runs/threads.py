"""One thread count for torch, numba and Arrow, set where a command starts."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from threadpoolctl import threadpool_limits

from omicsnet.parallel import default_threads
from omicsnet.progress import Stopwatch


@contextmanager
def use_threads(threads: int | None, stopwatch: Stopwatch) -> Iterator[None]:
    """Hold every numerical library to this many threads, and then put things back.

    BLAS gets one. NumPy and SciPy each have a pool whose idle threads spin, and on matrices of a
    cohort's size that costs the other pools several times what it gains.
    """
    with stopwatch.stage("start"):
        import numba
        import pyarrow
        import torch

    threads = threads or default_threads()
    with ExitStack() as stack:
        # The variables reach the libraries that are loaded later, and spawned processes.
        variables = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS"), str(threads))
        stack.enter_context(environment(variables | {"OPENBLAS_NUM_THREADS": "1"}))
        stack.callback(numba.set_num_threads, numba.get_num_threads())
        stack.callback(torch.set_num_threads, torch.get_num_threads())
        stack.callback(pyarrow.set_cpu_count, pyarrow.cpu_count())
        stack.enter_context(threadpool_limits({"openmp": threads, "blas": 1}))
        numba.set_num_threads(min(threads, numba.config.NUMBA_NUM_THREADS))  # type: ignore[attr-defined]
        torch.set_num_threads(threads)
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
