"""Workers on this machine: how many there can be, and a pool of threads or of forked processes."""

import math
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import cache, partial
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from queue import SimpleQueue
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from triggerstudy.base.cgroups import cpu_quota
from triggerstudy.base.errors import OutOfMemoryError, StudyError, memory_guard

T = TypeVar("T")
KILLED_WORKER = "a worker was killed, perhaps for lack of memory. Try fewer --workers."
_SECONDS_BETWEEN_THREAD_SWITCHES = 0.0002  # in the parent of a pool. Python's usual is 0.005.


def cores() -> int:
    """How many cores this process may use, given its affinity and its container's or batch job's quota."""
    if sys.platform != "linux":
        return os.cpu_count() or 1
    allowed = len(os.sched_getaffinity(0))
    quota = cpu_quota()
    return allowed if quota is None else min(allowed, math.ceil(quota))


def can_fork() -> bool:
    """Forking is safe only on Linux and without threads. A fresh process would run the user's script again."""
    return sys.platform == "linux" and threading.active_count() == 1 and not multiprocessing.current_process().daemon


@contextmanager
def local_pool(workers: int, fork: bool) -> Iterator[Executor]:
    """A pool of processes, for a caller that has asked `can_fork`, or else of threads.

    However the block is left, the processes have ended by then. A killed process and a lack of memory are raised
    as a StudyError.
    """
    # The BLAS's own threads would fight the workers for the cores.
    with memory_guard(), _blas().limit(limits=1):
        if fork:
            with _quick_thread_switches(), closing(_ForkedPool(workers)) as processes:
                processes.start()
                yield processes
        else:
            threads = ThreadPoolExecutor(workers, "triggerstudy")
            try:
                yield threads
                threads.shutdown()
            finally:
                threads.shutdown(wait=False, cancel_futures=True)


@contextmanager
def _quick_thread_switches() -> Iterator[None]:
    """A process stands idle until a thread of its parent has had several turns, to take its result and hand it more."""
    usual = sys.getswitchinterval()
    sys.setswitchinterval(_SECONDS_BETWEEN_THREAD_SWITCHES)
    try:
        yield
    finally:
        sys.setswitchinterval(usual)


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")


class _ForkedPool(Executor):
    """Forked processes, each with a pipe of its own.

    ProcessPoolExecutor will not do. It cannot end its processes before Python 3.14, and they share one pipe, so
    that it hangs for good when one is killed while it sends a result.
    """

    def __init__(self, workers: int) -> None:
        self._workers = workers
        self._processes: list[BaseProcess] = []
        self._idle: SimpleQueue[Connection] = SimpleQueue()
        # Two threads to a process, so that its next task is pickled before it has finished the last.
        self._threads = ThreadPoolExecutor(2 * workers, "triggerstudy")

    def start(self) -> None:
        context = multiprocessing.get_context("fork")
        for _ in range(self._workers):
            parent_end, worker_end = context.Pipe()
            process = context.Process(target=_serve, args=(worker_end,), daemon=True)
            process.start()
            worker_end.close()  # or the pipe would stay open after the process's death
            self._processes.append(process)
            self._idle.put(parent_end)

    def submit(self, function: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        return self._threads.submit(self._delegate, partial(function, *args, **kwargs))

    def _delegate(self, task: Callable[[], T]) -> T:
        """Has the next idle process do the task."""
        request = pickle.dumps(task, pickle.HIGHEST_PROTOCOL)
        pipe = self._idle.get()
        try:
            pipe.send_bytes(request)
            reply = pipe.recv_bytes()
        except (EOFError, OSError):
            self._kill_all()  # the caller may be waiting for another's result, which is now of no use
            raise OutOfMemoryError(KILLED_WORKER) from None
        except MemoryError:
            pipe.close()  # it holds the rest of a reply
            raise
        finally:
            self._idle.put(pipe)
        result, error = pickle.loads(reply)
        if error is not None:
            raise error
        return result

    def _kill_all(self) -> None:
        for process in self._processes:
            process.kill()

    def close(self) -> None:
        self._kill_all()
        self._threads.shutdown(cancel_futures=True)
        for process in self._processes:
            process.join()
        while not self._idle.empty():
            self._idle.get().close()


def _serve(pipe: Connection) -> None:
    """A worker's life: it answers each task with a pair, of its result and its error."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    try:
        with memory_guard():
            threading.Thread(target=_end_with_parent, daemon=True).start()
            while True:
                pipe.send_bytes(_reply_to(pipe.recv_bytes()))
    except (EOFError, OSError, OutOfMemoryError):
        os._exit(1)  # the parent, if it still lives, reports the loss


def _reply_to(request: bytes) -> bytes:
    try:
        with memory_guard():
            task = pickle.loads(request)
            return pickle.dumps((task(), None), pickle.HIGHEST_PROTOCOL)
    except Exception as error:
        if not isinstance(error, StudyError):
            error.add_note(f"In a worker:\n{traceback.format_exc()}")  # pickling drops the traceback
        return pickle.dumps((None, error))


def _end_with_parent() -> None:
    """Ends this process when its parent ends, however that is killed."""
    parent = multiprocessing.parent_process()
    if parent is not None:
        parent.join()
        os._exit(1)
