"""Large things that every task needs, such as models, sent only to the workers that lack them.

A task carries a parcel's key alone. Threads and forked processes have the content already. A cluster's worker answers
that it has not, and is sent the task again with the content, which it keeps. So workers may join at any time, and need
not see this machine's files.
"""

import pickle
from collections import deque
from collections.abc import Callable
from concurrent.futures import Executor, Future, InvalidStateError
from contextlib import suppress
from functools import partial
from typing import Any, Generic, NamedTuple, TypeVar
from weakref import WeakValueDictionary

T = TypeVar("T")
_DELIVERIES_KEPT = 4  # by a worker, which may serve several runs at once

_contents: WeakValueDictionary[str, Any] = WeakValueDictionary()  # all that this process holds, by key
_deliveries: deque[list[Any]] = deque(maxlen=_DELIVERIES_KEPT)


class _NotHere(Exception):
    def __init__(self, key: str) -> None:
        self.key = key


class _Request(NamedTuple):
    """A worker's answer in place of a result."""

    key: str


class Parcel(Generic[T]):
    """Pickles as its key, which must differ whenever the content does."""

    def __init__(self, key: str, content: T | None = None) -> None:
        self.key = key
        self._content: T | None = None if content is None else _contents.setdefault(key, content)

    def __reduce__(self) -> tuple[Any, ...]:
        return Parcel, (self.key,)

    @property
    def content(self) -> T:
        if self._content is None:
            self._content = _contents.get(self.key)
        if self._content is None:
            raise _NotHere(self.key)
        return self._content


class Delivering(Executor):
    """Another executor, whose workers get the parcels that they ask for."""

    def __init__(self, executor: Executor) -> None:
        self._executor = executor
        self._requested: dict[str, bytes] = {}  # a worker that lacks one of them mostly lacks them all

    def submit(self, function: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        outcome: Future[T] = Future()
        self._send(partial(function, *args, **kwargs), {}, outcome)
        return outcome

    def _send(self, task: Callable[[], T], pickled: dict[str, bytes], outcome: Future[T]) -> None:
        def cancel_too(_: Future[T]) -> None:
            if outcome.cancelled():
                attempt.cancel()

        attempt = self._executor.submit(_result_or_request, task, pickled)
        outcome.add_done_callback(cancel_too)
        attempt.add_done_callback(partial(self._take_answer, task, outcome))

    def _take_answer(self, task: Callable[[], T], outcome: Future[T], attempt: Future[T | _Request]) -> None:
        if outcome.cancelled():
            return
        with suppress(InvalidStateError):  # it has been cancelled since
            try:
                answer = attempt.result()
                if not isinstance(answer, _Request):
                    outcome.set_result(answer)
                    return
                if answer.key not in self._requested:
                    self._requested[answer.key] = pickle.dumps(_contents[answer.key])
                self._send(task, dict(self._requested), outcome)
            except BaseException as error:  # or whoever waits for the outcome would wait for ever
                outcome.set_exception(error)


def _result_or_request(task: Callable[[], T], pickled: dict[str, bytes]) -> T | _Request:
    """Runs in the worker."""
    delivery = []
    for key, content in pickled.items():
        delivery.append(_contents.get(key) or _contents.setdefault(key, pickle.loads(content)))
    if delivery and delivery not in _deliveries:
        _deliveries.append(delivery)
    try:
        return task()
    except _NotHere as error:
        return _Request(error.key)
