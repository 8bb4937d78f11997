"""Spreads jobs over forked processes, which find the jobs and all that they work on in their own memory."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from triggerstudy.base.workers import can_fork, local_pool

T = TypeVar("T")

# A process inherits these when it is forked, so that only a job's number and its result are ever pickled.
_jobs: list[Callable[[], Any]] = []


def results_of_jobs(jobs: Sequence[Callable[[], T]], processes: int) -> list[T]:
    """Each job's result, from this process and up to `processes` − 1 forks of it, where forking is safe.

    The forks start with the first job, and this process with the last. Results that are large are best made last,
    since this process need not pickle its own.
    """
    forks = min(processes, len(jobs)) - 1
    if forks < 1 or not can_fork():
        return [job() for job in jobs]
    _jobs.extend(jobs)
    try:
        with local_pool(forks, fork=True) as pool:
            futures = [pool.submit(_result_of_job, number) for number in range(len(jobs))]
            own = {}
            for number in reversed(range(len(jobs))):
                if futures[number].cancel():  # no fork has been given it yet
                    own[number] = jobs[number]()
            return [own[number] if number in own else future.result() for number, future in enumerate(futures)]
    finally:
        _jobs.clear()


def _result_of_job(number: int) -> Any:
    return _jobs[number]()
