"""Failures to read: which remote requests are tried again, and the error that names the file."""

from collections.abc import Callable
from typing import TypeVar

from triggerstudy.base.errors import FileError, StudyError, is_lack_of_memory
from triggerstudy.files.sources import Source

T = TypeVar("T")

TIMEOUT: float = 30  # seconds for which a server may be silent
PAUSES = (0.1, 0.2, 0.5, 1, 2)  # seconds before each further try of a request
MOST_TIMEOUTS = 3
NO_SUCH_FILE = "there is no such file"


class RequestFailed(Exception):
    """A remote request has failed for good.

    The reason is always in our own words. A library's or a server's can repeat the URL, its login or the headers.
    """


class TryAgain(RequestFailed):
    """A failure that may pass. The server may have asked for a `pause`, in seconds."""

    def __init__(self, reason: str, pause: float = 0) -> None:
        super().__init__(reason)
        self.pause = min(pause, TIMEOUT)


class TimedOut(TryAgain):
    """The server did not answer in time."""

    def __init__(self) -> None:
        super().__init__(f"the request timed out: the server was silent for {TIMEOUT:g} s")


class MissingPackage(Exception):
    """Names what must be installed to read this kind of URL."""


class Tries:
    """Counts the failures of one request."""

    def __init__(self) -> None:
        self._failures = 0
        self._timeouts = 0

    def pause_after(self, failure: RequestFailed) -> float:
        """The seconds to wait before the next try. Raises if there is to be none."""
        if not isinstance(failure, TryAgain):
            raise failure
        self._failures += 1
        if isinstance(failure, TimedOut):
            self._timeouts += 1
        if self._failures > len(PAUSES) or self._timeouts >= MOST_TIMEOUTS:
            raise RequestFailed(f"{failure} ({self._failures} tries)")
        return max(failure.pause, PAUSES[self._failures - 1])


def attempted(source: Source, action: Callable[[], T]) -> T:
    """The result of an action that reads `source`. If it fails, the error names the file."""
    try:
        return action()
    except StudyError:
        raise
    except MissingPackage as package:
        raise StudyError(f"{source.name} needs {package}.", source.place) from None
    except Exception as error:  # a damaged file fails in any part of uproot, or of a decompressor
        # Neither of these is the file's fault, so --skip-bad-files must not drop it.
        if is_lack_of_memory(error) or isinstance(error, ImportError):
            raise
        raise FileError(f"cannot read {source.name}: {_reason(error)}.", source.place) from None


def _reason(error: Exception) -> str:
    if isinstance(error, FileNotFoundError):
        return NO_SUCH_FILE
    first_line = str(error).strip().partition("\n")[0]
    return first_line.rstrip(".") or type(error).__name__
