"""Turns any failure to read into an error that names the file."""

import time
from collections.abc import Callable
from typing import TypeVar

from triggerstudy.base.errors import FileError, StudyError
from triggerstudy.files.sources import Source

ATTEMPTS = 3
T = TypeVar("T")


def attempted(source: Source, action: Callable[[], T]) -> T:
    """The action's result. Any failure names the file; a remote file is tried a few times first."""
    for attempt in range(1, ATTEMPTS + 1):
        try:
            return action()
        except (StudyError, MemoryError):
            raise
        except ImportError as error:
            extra = "http" if source.location.startswith("http") else "xrootd"
            raise StudyError(f"{source.name} needs triggerstudy's `{extra}` extra ({error}).", source.place) from None
        except Exception as error:  # a damaged file fails in any part of uproot, or of a decompressor
            if source.remote and attempt < ATTEMPTS and not isinstance(error, FileNotFoundError | PermissionError):
                from triggerstudy.files.event_file import forget

                forget(source)
                time.sleep(attempt / 2)
                continue
            reason = (
                "there is no such file" if isinstance(error, FileNotFoundError) else str(error).strip().split("\n")[0]
            )
            reason = reason.replace(source.location, source.name) or type(error).__name__
            raise FileError(f"cannot read {source.name}: {reason}.", source.place) from None
    raise AssertionError
