"""Runs tasks on any executor: a bounded number at a time, with results in order."""

import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, TypeVar

from triggerstudy.base.errors import FileError, OutOfMemoryError, StudyError, memory_guard
from triggerstudy.base.frozen import frozen
from triggerstudy.base.parcels import Delivering
from triggerstudy.base.workers import KILLED_WORKER, can_fork, cores, local_pool

T = TypeVar("T")
_TASKS_PER_WORKER = 3  # in flight, so that no worker waits while a slow task holds up the results
_TASKS_OF_UNKNOWN_EXECUTOR = 256  # in flight, where the number of workers is not known
_CONNECT_SECONDS = 10
_LEAST_CLUSTER_THREADS = 4  # assumed, so that a cluster that grows on demand sees some demand
_SECONDS_BETWEEN_COUNTS = 5


class ClusterSize:
    """The number of threads in a Dask cluster, which changes as batch jobs start and end."""

    def __init__(self, client: Any) -> None:
        self._client = client
        self._threads = 0
        self._next_count = time.monotonic()

    def threads(self) -> int:
        if time.monotonic() >= self._next_count:
            self._threads = sum(self._client.nthreads().values())
            self._next_count = time.monotonic() + _SECONDS_BETWEEN_COUNTS
        return max(self._threads, _LEAST_CLUSTER_THREADS)


@frozen
class Engine:
    """Where a run's tasks are done."""

    executor: Executor | None  # without one, tasks run on this machine
    workers: int | None
    cluster: ClusterSize | None = None

    def map(
        self, tasks: Iterable[Callable[[], T]], forks: int = 0, meanwhile: Callable[[], object] | None = None
    ) -> Generator[T | FileError, None, None]:
        """Each task's result. An unreadable file is a result too, since the caller may go on without it.

        Threads share memory and start at once, but about a quarter of the work holds the GIL. `forks` is how many
        processes the tasks would repay. `meanwhile` is called once, while the workers are busy.
        """
        workers = self.workers or cores()
        running: deque[Future[T | FileError]] = deque()
        with memory_guard(), self._pool(workers, forks) as pool:
            try:
                for task in tasks:
                    running.append(pool.submit(_result_or_file_error, task))
                    while len(running) >= self._most_in_flight(workers):
                        if meanwhile is not None:
                            meanwhile()
                            meanwhile = None
                        yield running.popleft().result()
                while running:
                    yield running.popleft().result()
            except Exception as error:
                # Dask's class is known by name, since Dask may not be installed.
                if isinstance(error, BrokenExecutor) or type(error).__name__ == "KilledWorker":
                    raise OutOfMemoryError(KILLED_WORKER) from None
                raise
            finally:
                for future in running:
                    future.cancel()

    def processes(self, forks: int) -> int:
        """How many `map` would fork for tasks that repay so many. It is 0 if threads or an executor would do them."""
        processes = min(self.workers or cores(), forks)
        return processes if self.executor is None and processes > 1 and can_fork() else 0

    def _most_in_flight(self, workers: int) -> int:
        """Finished results wait in memory for those before them, so no more are started than keep the workers busy."""
        if self.executor is None or self.workers is not None:
            return _TASKS_PER_WORKER * workers
        if self.cluster is not None:
            return _TASKS_PER_WORKER * self.cluster.threads()
        return _TASKS_OF_UNKNOWN_EXECUTOR

    def _pool(self, workers: int, forks: int) -> AbstractContextManager[Executor]:
        if self.executor is not None:
            return nullcontext(Delivering(self.executor))
        processes = self.processes(forks)
        if processes:
            return local_pool(processes, fork=True)
        return local_pool(workers, fork=False)


def _result_or_file_error(task: Callable[[], T]) -> T | FileError:
    try:
        return task()
    except FileError as error:
        return error


@contextmanager
def engine_for(executor: Any, workers: int | None) -> Iterator[Engine]:
    """On an executor, a Dask client or a Dask scheduler's address; or, with none, on this machine."""
    if isinstance(executor, str):
        with _dask_client(executor) as client:
            yield Engine(client.get_executor(pure=False), workers, ClusterSize(client))
    elif hasattr(executor, "get_executor"):
        yield Engine(executor.get_executor(pure=False), workers, ClusterSize(executor))
    elif executor is None or hasattr(executor, "submit"):
        yield Engine(executor, workers)
    else:
        raise StudyError(
            "executor must be a concurrent.futures executor, a Dask client or a scheduler's address, "
            f"not {type(executor).__name__}."
        )


def _dask_client(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise StudyError("a scheduler needs triggerstudy's `dask` extra.") from None
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise StudyError(f"cannot reach the scheduler at {address}: {error}") from None
