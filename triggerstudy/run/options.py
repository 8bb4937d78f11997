"""How a study's events are read."""

import os
from numbers import Integral, Real
from typing import Any

from triggerstudy.base.errors import StudyError
from triggerstudy.base.frozen import frozen
from triggerstudy.files.sources import Reader, default_reader, reader_named

CHUNK_EVENTS = 300_000
CACHE_GB = 20.0

# Added to the docstring of each method that takes these options, and so indented as its arguments are.
DESCRIPTION = """
            workers: How many threads or processes read the events. Every core by default.
            chunk_size: The most events that are evaluated at a time. No count depends on it.
            executor: A concurrent.futures executor, a Dask client, or a Dask scheduler's address.
            cache: A folder that keeps decoded branches between runs, and lets a killed run go on.
            cache_gb: The most that this folder holds; 20 by default.
            max_events: For a quick look: how many events of each sample to read, spread over its files.
            skip_bad_files: Whether to list unreadable files in the results, and go on without them.
            progress: Whether to show a bar. By default it shows on terminals and in notebooks.
            reader: "uproot" reads everything through uproot and awkward. "fast", the default, takes short cuts
                for plain branches of local files.
"""


@frozen
class RunOptions:
    """Only `max_events` and `skip_bad_files` can change a number. None stands for the default."""

    workers: int | None = None
    chunk_size: int | None = None
    executor: Any = None
    cache: str | os.PathLike[str] | None = None
    cache_gb: float | None = None
    max_events: int | None = None
    skip_bad_files: bool = False
    progress: bool | None = None
    reader: str | None = None

    def __post_init__(self) -> None:
        for name in ("workers", "chunk_size", "max_events"):
            value = getattr(self, name)
            if value is not None and not (isinstance(value, Integral) and int(value) > 0):
                raise StudyError(f"{name} must be positive, and a whole number.")
        if self.cache is not None and not isinstance(self.cache, str | os.PathLike):
            raise StudyError(f'cache is the path of a folder, such as "cache", or None. It cannot be {self.cache!r}.')
        if self.cache_gb is not None and not (isinstance(self.cache_gb, Real) and 0 < self.cache_gb < float("inf")):
            raise StudyError("cache_gb must be positive.")
        if self.cache_gb is not None and self.cache is None:
            raise StudyError("cache_gb (--cache-gb) has a meaning only beside cache (--cache).")
        if self.reader is not None:
            reader_named(self.reader)

    @property
    def chosen_reader(self) -> Reader:
        return default_reader() if self.reader is None else reader_named(self.reader)
