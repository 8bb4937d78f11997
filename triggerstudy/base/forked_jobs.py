"""Spreads jobs over forked processes, which find the jobs and all that they work on in their own memory."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from triggerstudy.base.workers import can_fork, local_pool

T = TypeVar("T")

# A process inherits these when it is forked, so that only a job's number and its result are ever pickled.
_jobs: list[Callable[[], Any]] = []


def results_of_jobs(jobs: Sequence[Callable[[], T]], forks: int) -> list[T]:
    """Each job's result, from up to `forks` processes. Where forking is unsafe, this process does them all."""
    processes = min(forks, len(jobs))
    if processes < 2 or not can_fork():
        return [job() for job in jobs]
    _jobs.extend(jobs)
    try:
        with local_pool(processes, fork=True) as pool:
            return list(pool.map(_result_of_job, range(len(jobs))))
    finally:
        _jobs.clear()


def _result_of_job(number: int) -> Any:
    return _jobs[number]()
