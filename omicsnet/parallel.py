"""Independent tasks side by side: on threads where they free the GIL, else in forked processes."""

import gc
import multiprocessing
import os
import pickle
import signal
import sys
import tempfile
import threading
import traceback
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from itertools import chain
from multiprocessing.process import BaseProcess
from typing import IO, Any, Generic, TypeVar

from omicsnet.errors import InputError
from omicsnet.progress import progress_bar
from omicsnet.threads import default_threads, use_threads

Item = TypeVar("Item")
Result = TypeVar("Result")
_THREAD_NAME = "omicsnet"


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


@dataclass(frozen=True)
class Pending(Generic[Result]):
    """Tasks that workers may have begun."""

    tasks: Sequence[Callable[[], Result]]
    # The numbers of the tasks that nobody has taken yet.
    left: Iterator[int]
    # Each worker, with the nameless file in which it leaves its results.
    workers: Sequence[tuple[BaseProcess, IO[bytes]]] = ()

    @property
    def running(self) -> bool:
        """Whether any worker is still at work."""
        return any(worker.is_alive() for worker, _ in self.workers)

    def results(self, description: str) -> list[Result]:
        """Take on the tasks that are left, and wait for the others. Call it once."""
        found, shown = {}, 0
        with progress_bar(description, len(self.tasks)) as advance:
            for number in self.left:
                advance(number - shown)
                found[number], shown = self.tasks[number](), number
            for worker, file in self.workers:
                found |= _received(worker, file)
        return [found[number] for number in range(len(self.tasks))]


@contextmanager
def in_workers(tasks: Sequence[Callable[[], Result]], workers: int) -> Iterator[Pending[Result]]:
    """Start tasks in forked workers. They inherit libraries and data, so only results are pickled.

    A task that uses OpenMP must keep to one thread: its pool does not survive a fork.
    """
    if not (workers := min(workers, len(tasks)) * _can_fork()):
        yield Pending(tasks, iter(range(len(tasks))))
        return
    context = multiprocessing.get_context("fork")
    # Each worker has its first task already.
    taken, started = context.Value("i", workers), []

    def left() -> Iterator[int]:
        while True:
            with taken.get_lock():
                number, taken.value = taken.value, taken.value + 1
            if number >= len(tasks):
                return
            yield number

    def work(first: int, file: IO[bytes]) -> None:
        _detach()
        try:
            found: Any = {number: tasks[number]() for number in chain([first], left())}
        except Exception as error:
            # Not every exception survives pickling.
            plain = isinstance(error, InputError | OSError | MemoryError)
            found = error if plain else RuntimeError(f"In a worker:\n{traceback.format_exc()}")
            taken.value = len(tasks)
        # A pipe would take seconds over a large cohort, and hold the worker until it was read.
        with file:
            pickle.dump(found, file, pickle.HIGHEST_PROTOCOL)

    with ExitStack() as stack:
        for first in range(workers):
            file = stack.enter_context(tempfile.TemporaryFile())
            worker = context.Process(target=work, args=(first, file), daemon=True)
            # Python warns of forking beside threads. A worker uses none of their pools or locks.
            with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                worker.start()
            stack.callback(worker.join)
            stack.callback(worker.kill)
            started.append((worker, file))
        yield Pending(tasks, left(), started)


@contextmanager
def in_background(
    tasks: Sequence[Callable[[], Result]], *, most: int | None = None
) -> Iterator[Pending[Result]]:
    """Trade this process's threads for up to `most` workers.

    All then keep to one thread, so that it makes no odds who takes a task.
    """
    workers = min(default_threads() - 1, len(tasks) if most is None else most) * _can_fork()
    workers *= bool(tasks)
    with use_threads(1) if workers else nullcontext(), in_workers(tasks, workers) as pending:
        yield pending


def side_by_side(
    description: str, tasks: Sequence[Callable[[], Result]], *, most: int | None = None
) -> list[Result]:
    """Return the results of the tasks, which this process and its workers share out."""
    with in_background(tasks, most=most if len(tasks) > 1 else 0) as pending:
        return pending.results(description)


def _can_fork() -> bool:
    """Elsewhere than on Linux, system libraries may crash in a forked process."""
    return sys.platform == "linux" and not multiprocessing.current_process().daemon


def _received(worker: BaseProcess, file: IO[bytes]) -> Any:
    worker.join()
    if worker.exitcode:
        raise ChildProcessError(
            "A worker process ended early, perhaps for lack of memory or of room in the temporary "
            "folder. threads=1 uses none"
        )
    with file:
        file.seek(0)
        found = pickle.load(file)
    if isinstance(found, Exception):
        raise found
    return found


def _detach() -> None:
    """Leave Ctrl-C to the parent, and end with it, so that no worker keeps its folder locked."""

    def watch() -> None:
        parent = multiprocessing.parent_process()
        assert parent is not None
        parent.join()
        os._exit(1)

    # Collecting the parent's garbage would copy its memory, and could free a tensor on its GPU.
    gc.freeze()
    # A progress bar or a notebook may have been writing, and so holding these streams' locks.
    sys.stdout = sys.stderr = open(2, "w", buffering=1, closefd=False)  # noqa: SIM115
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
