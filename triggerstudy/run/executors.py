"""Runs tasks on any executor: a bounded number at a time, with results in order."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from triggerstudy.base.errors import FileError, StudyError

T = TypeVar("T")
_CLUSTER_TASKS = 256  # in flight, where the number of workers is not known


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _caught(task: Callable[[], T]) -> T | FileError:
    try:
        return task()
    except FileError as error:
        return error


def can_fork() -> bool:
    """Forking is safe only on Linux and without threads. A fresh process would run the user's script again."""
    return sys.platform == "linux" and threading.active_count() == 1 and not multiprocessing.current_process().daemon


def _follow_parent() -> None:
    """A worker leaves Ctrl-C to its parent, and ends when that does, however it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=wait, daemon=True).start()


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def local_pool(workers: int, fork: bool) -> Iterator[Executor]:
    """Processes, for a caller that has asked `can_fork`, or else threads."""
    pool: Executor
    if fork:
        pool = ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _follow_parent)
    else:
        pool = ThreadPoolExecutor(workers, "triggerstudy")
    try:
        with _blas().limit(limits=1):  # its threads would fight the workers for the cores
            yield pool
            pool.shutdown()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


@dataclass(frozen=True)
class Engine:
    executor: Executor | None  # without one, tasks run on this machine
    workers: int | None

    def map(self, tasks: Iterable[Callable[[], T]], forks: int = 0) -> Generator[T | FileError, None, None]:
        """Each task's result. An unreadable file is a result too, since the caller may go on without it.

        Threads share memory and start at once, but about a quarter of the work holds the GIL. `forks` is how many
        processes the tasks would repay.
        """
        workers, running = self.workers or cores(), deque[Future[T | FileError]]()
        fork = min(workers, forks) > 1 and can_fork()
        local = local_pool(min(workers, forks) if fork else workers, fork)
        in_flight = _CLUSTER_TASKS if self.executor and not self.workers else 3 * workers
        with nullcontext(self.executor) if self.executor else local as executor:
            try:
                for task in tasks:
                    running.append(executor.submit(_caught, task))
                    if len(running) >= in_flight:
                        yield running.popleft().result()
                while running:
                    yield running.popleft().result()
            except BrokenProcessPool:
                raise StudyError("a worker was killed, perhaps for lack of memory. Try fewer --workers.") from None
            finally:
                for future in running:
                    future.cancel()


@contextmanager
def engine_for(executor: Any, workers: int | None) -> Iterator[Engine]:
    """On an executor, a Dask client or a Dask scheduler's address; or, with none, on this machine."""
    with _connected(executor) if isinstance(executor, str) else nullcontext(executor) as given:
        yield Engine(given.get_executor(pure=False) if hasattr(given, "get_executor") else given, workers)


def _connected(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise StudyError("a scheduler needs triggerstudy's `dask` extra.") from None
    try:
        return Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise StudyError(f"cannot reach the scheduler at {address}: {error}") from None
