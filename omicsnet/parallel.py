"""Independent tasks side by side: on threads where they free the GIL, else in forked processes."""

import multiprocessing
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from multiprocessing.connection import Connection
from typing import Any, TypeVar

import joblib

Item = TypeVar("Item")
Result = TypeVar("Result")
# Beyond this, matrices of a cohort's size gain nothing.
_MOST_BY_DEFAULT = 8
_THREAD_NAME = "omicsnet"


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


def in_threads(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Map a function that draws from no shared random state. Calls within it run in turn."""
    items = list(items)
    nested = threading.current_thread().name.startswith(_THREAD_NAME)
    if nested or len(items) < 2 or (threads := default_threads()) == 1:
        return [function(item) for item in items]
    with ExitStack() as stack:
        pool = ThreadPoolExecutor(threads, _THREAD_NAME)
        # Ctrl-C must not wait for the work that is queued.
        stack.callback(pool.shutdown, cancel_futures=True)
        return list(pool.map(function, items))


def can_fork() -> bool:
    """Elsewhere than on Linux, system libraries may crash in a forked process."""
    return sys.platform == "linux" and not multiprocessing.current_process().daemon


@contextmanager
def in_background(
    tasks: Sequence[Callable[[], Result]],
    workers: int,
    limits: Callable[[], AbstractContextManager[Any]] = nullcontext,
) -> Iterator[Callable[[], list[Result]]]:
    """Start tasks in forked workers, and yield the function that waits for their results.

    While it waits, this process takes the tasks that are left: with no worker, all of them.
    Workers inherit the libraries and the data, so only results are pickled. Where there are
    workers, `limits` holds for them and for this process, so it makes no odds who takes a task.
    """
    workers = min(workers, len(tasks)) * can_fork()
    if not workers:
        yield lambda: [task() for task in tasks]
        return
    context = multiprocessing.get_context("fork")
    # Each worker has its first task already.
    taken, pipes = context.Value("i", workers), []

    def left() -> Iterator[int]:
        while True:
            with taken.get_lock():
                number, taken.value = taken.value, taken.value + 1
            if number >= len(tasks):
                return
            yield number

    def work(first: int, pipe: Connection) -> None:
        _end_with_parent()
        try:
            found: Any = {first: tasks[first]()}
            found |= {number: tasks[number]() for number in left()}
        except Exception as error:
            found, taken.value = error, len(tasks)
        pipe.send(found)

    def results() -> list[Result]:
        found = {number: tasks[number]() for number in left()}
        for pipe in pipes:
            found |= _received(pipe)
        return [found[number] for number in range(len(tasks))]

    with limits(), ExitStack() as stack:
        for first in range(workers):
            ours, theirs = context.Pipe(duplex=False)
            worker = context.Process(target=work, args=(first, theirs), daemon=True)
            # Python warns of forking beside threads. Ours are idle pools, which no worker uses.
            with theirs, warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                worker.start()
            stack.callback(worker.join)
            stack.callback(worker.kill)
            pipes.append(stack.enter_context(ours))
        yield results


def _received(pipe: Connection) -> Any:
    try:
        found = pipe.recv()
    except EOFError:
        raise ChildProcessError(
            "A worker process was killed, perhaps for lack of memory. threads=1 uses none"
        ) from None
    if isinstance(found, Exception):
        raise found
    return found


def _end_with_parent() -> None:
    """The parent answers Ctrl-C. Should it be killed, no worker may keep its folder locked."""

    def watch() -> None:
        parent = multiprocessing.parent_process()
        assert parent is not None
        parent.join()
        os._exit(1)

    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
