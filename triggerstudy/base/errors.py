"""Errors in a user's input, and the places in the study file that they point to."""

import difflib
import errno
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

Span = tuple[int, int]

_URL_LOGIN = re.compile(r"(?<=://)[^/\s]*@")
_URL_QUERY = re.compile(r"(://[^\s?]{0,2000})\?[^\s'\"]*")
_EXCERPT_MARGIN = 60


def redact(text: str) -> str:
    """The text without the logins and query strings of its URLs, which is where tokens travel."""
    return _URL_QUERY.sub(r"\1", _URL_LOGIN.sub("", text))


def without_secrets(value: str) -> str:
    """As `redact`, for a value that may be one URL: then its query goes whatever it holds."""
    return redact(value.partition("?")[0] if re.match(r"\s*[\w+]+://", value) else value)


@dataclass(frozen=True)
class Place:
    """Where a value was written. A study made from a dict has keys, but no file or line."""

    key: str = ""
    file: str = ""
    line: int = 0
    span: Span = (0, 0)
    folder: Path = field(default_factory=Path.cwd)

    def __str__(self) -> str:
        position = f"{self.file}:{self.line}" if self.line else self.file
        return ": ".join(part for part in (position, self.key) if part)


class Text(str):
    """A string that remembers its place, through includes, merges and validation."""

    place: Place

    def __new__(cls, text: str, place: Place | None = None) -> "Text":
        self = super().__new__(cls, text)
        self.place = place or Place()
        return self


class StudyError(Exception):
    """Something that the user can mend. The message says where, what, and if possible how."""

    def __init__(self, message: str, place: Place | None = None) -> None:
        where = str(place or "")
        super().__init__(redact(f"{where}: {message}" if where else message))


class FileError(StudyError):
    """An event file that cannot be read."""


class OutOfMemoryError(StudyError):
    """The job needs more memory than it may have."""


@contextmanager
def memory_guard() -> Iterator[None]:
    """Turns a lack of memory into a StudyError. Use it as `with memory_guard():` or as `@memory_guard()`."""
    try:
        yield
    except Exception as error:
        if not is_lack_of_memory(error):
            raise
        raise OutOfMemoryError("out of memory. Try fewer --workers or a smaller --chunk-size.") from None


def is_lack_of_memory(error: BaseException) -> bool:
    """Besides MemoryError, it shows as a failure to fork, to map a file, to start a thread or to load a library."""
    if isinstance(error, OSError):
        return error.errno == errno.ENOMEM
    if isinstance(error, RuntimeError):
        return "can't start new thread" in str(error)
    if isinstance(error, ImportError):
        return "failed to map segment" in str(error) or "cannot map zero-fill pages" in str(error)
    return isinstance(error, MemoryError)


def error_at(text: Text, message: str, span: Span | None = None) -> StudyError:
    """An error at a piece of the study, with a caret under `span` if one is given."""
    return StudyError(message + (excerpt(text, span) if span else ""), text.place)


def excerpt(text: str, span: Span) -> str:
    start, stop = span
    first = max(text.rfind("\n", 0, start) + 1, start - _EXCERPT_MARGIN)
    line = text[first : min(stop, start + _EXCERPT_MARGIN) + _EXCERPT_MARGIN].split("\n")[0].replace("\t", " ")
    carets = "^" * max(1, min(stop - first, len(line)) - (start - first))
    return f"\n    {line}\n    {' ' * (start - first)}{carets}"


def suggest(name: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest of the choices, or all of a few; it starts with a space."""
    by_case = {choice.lower(): choice for choice in choices}
    wanted = name.lower()[:200]
    # Swapped letters are the commonest slip, and difflib undervalues them.
    swapped = [choice for choice in by_case if len(choice) == len(wanted) and sorted(choice) == sorted(wanted)]
    if close := difflib.get_close_matches(wanted, swapped, 1, 0.5) or difflib.get_close_matches(wanted, by_case, 1):
        return f" Did you mean {by_case[close[0]]}?"
    return f" Choose from: {', '.join(by_case.values())}." if 0 < len(by_case) <= 25 else ""


class Faults:
    """Collects errors, so that one run reports all of them."""

    MOST_SHOWN = 20

    def __init__(self) -> None:
        self._messages: dict[str, None] = {}

    def add(self, error: StudyError) -> None:
        self._messages[str(error)] = None
        if len(self._messages) >= self.MOST_SHOWN:
            self.raise_any()

    @contextmanager
    def collect(self) -> Iterator[None]:
        try:
            yield
        except StudyError as error:
            if len(self._messages) >= self.MOST_SHOWN:
                raise
            self.add(error)

    def raise_any(self) -> None:
        if self._messages:
            raise StudyError("\n\n".join(self._messages)) from None
