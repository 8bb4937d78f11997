"""Runs tasks on any executor: a bounded number at a time, with results in order."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from triggerstudy.errors import FileError, StudyError

T = TypeVar("T")
_CLUSTER_TASKS = 256  # in flight, where the number of workers is not known


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _caught(task: Callable[[], T]) -> T | FileError:
    try:
        return task()
    except FileError as error:
        return error


@dataclass(frozen=True)
class Engine:
    executor: Executor
    in_flight: int

    def map(self, tasks: Iterable[Callable[[], T]]) -> Iterator[T | FileError]:
        """Each task's result. An unreadable file is a result too, since the caller may go on without it."""
        running: deque[Future[T | FileError]] = deque()
        try:
            for task in tasks:
                running.append(self.executor.submit(_caught, task))
                if len(running) >= self.in_flight:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()
        finally:
            for future in running:
                future.cancel()


@contextmanager
def engine_for(executor: Any, workers: int | None) -> Iterator[Engine]:
    """On an executor, a Dask client or a Dask scheduler's address; or, with none, on threads."""
    if isinstance(executor, str):
        with _connected(executor) as client, engine_for(client, workers) as engine:
            yield engine
    elif executor is not None:
        own = executor.get_executor(pure=False) if hasattr(executor, "get_executor") else executor
        yield Engine(own, 3 * workers if workers else _CLUSTER_TASKS)
    else:
        threads = ThreadPoolExecutor(workers or cores(), "triggerstudy")
        try:
            yield Engine(threads, 3 * (workers or cores()))
            threads.shutdown()
        finally:
            threads.shutdown(wait=False, cancel_futures=True)


def _connected(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise StudyError("a scheduler needs triggerstudy's `dask` extra.") from None
    try:
        return Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise StudyError(f"cannot reach the scheduler at {address}: {error}") from None


@contextmanager
def progress_bar(description: str, total: int, wanted: bool | None) -> Iterator[Callable[[int], None]]:
    """Gives a function that advances the bar. By default it shows on a terminal and in notebooks."""
    if not (wanted or (wanted is None and (sys.stderr.isatty() or "ipykernel" in sys.modules))):
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False, redirect_stderr=False) as bar:
        task = bar.add_task(description, total=total)
        yield lambda amount: bar.advance(task, amount)
