"""Errors in a user's input, and the places in the study file that they point to."""

import difflib
import errno
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import field
from functools import wraps
from pathlib import Path
from typing import ParamSpec, TypeVar

from triggerstudy.base.frozen import frozen

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

Span = tuple[int, int]  # the start and stop of some characters in a text

SHARED_LINK = "/remote.php/dav/public-files/"  # in a public link of CERNBox or ownCloud, a token follows this

_URL_START = re.compile(r"\s*[\w+:]+://")
_URL_LOGIN = re.compile(
    r"""(?<=://)
    # A colon that no port follows starts a password, in which people leave / ? and # unescaped.
    (?: [^/\s:@\[]* : (?!\d+(?:[/?\#\s]|$)) [^\s@]{0,2000} @ )?
    (?: [^/\s?]* @ )?""",
    re.VERBOSE,
)
_URL_QUERY = re.compile(r"(://[^\s?#]{0,2000})[?#][^\s'\"]*")
_SHARED_LINK_TOKEN = re.compile(rf"(?<={re.escape(SHARED_LINK)})[^/\s]+(?=/)")

_EXCERPT_MARGIN = 60  # characters shown on each side of a fault
_LONGEST_NAME_COMPARED = 200  # difflib's time is quadratic
_MOST_CHOICES_LISTED = 25
_MOST_NAMES_LISTED = 8
_MOST_FILES_LISTED = 3


def redact(text: str) -> str:
    """The text without the logins, queries and share tokens of its URLs."""
    text = _URL_LOGIN.sub("", text)
    text = _URL_QUERY.sub(r"\1", text)
    return _SHARED_LINK_TOKEN.sub("...", text)


def without_secrets(value: str) -> str:
    """As `redact`, for a value that may be one URL: then its query goes whatever it holds, even spaces."""
    if _URL_START.match(value):
        value = _URL_LOGIN.sub("", value.strip().replace(" ", "%20")).partition("?")[0]
    return redact(value)


@frozen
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
    """Something that the user can mend: a fault in a study, an option or an input file, or a lack of memory.

    Its text says where the fault is, what it is and, if possible, how to mend it. It never holds a URL's login or
    query. On the command line it is printed without a traceback, and the exit status is 2.

    Args:
        message: What is wrong.
        place: Where it was written, which is put before the message as `file:line: key`.
    """

    file: str = ""  # the event file against which the study was being checked, if any

    def __init__(self, message: str, place: Place | None = None) -> None:
        where = str(place or "")
        super().__init__(redact(f"{where}: {message}" if where else message))

    def _render_traceback_(self) -> list[str]:
        """The lines that IPython and Jupyter show in place of a traceback."""
        return [f"{type(self).__name__}: {self}"]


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


def without_inner_frames(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """For what users call. A fault in their input is not found by reading our code, so its traceback ends here."""

    @wraps(function)
    def call(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        try:
            with memory_guard():
                return function(*args, **kwargs)
        except StudyError as error:
            raise error.with_traceback(None) from None

    return call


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
    """An error at a piece of the study, with carets under `span` if one is given."""
    if span is not None:
        message += excerpt(text, span)
    return StudyError(message, text.place)


def excerpt(text: str, span: Span) -> str:
    """Two lines to end a message with: the text around the span, and carets under it."""
    start, stop = span
    line_start = text.rfind("\n", 0, start) + 1
    first = max(line_start, start - _EXCERPT_MARGIN)
    last = min(stop, start + _EXCERPT_MARGIN) + _EXCERPT_MARGIN
    line = text[first:last].partition("\n")[0].replace("\t", " ")
    indent = start - first
    width = min(stop - first, len(line)) - indent
    return f"\n    {line}\n    {' ' * indent}{'^' * max(1, width)}"


def listed(names: Sequence[str], most: int = _MOST_NAMES_LISTED) -> str:
    """The first few names, and the number of the rest."""
    shown = ", ".join(names[:most])
    rest = len(names) - most
    return f"{shown} and {rest:,} more" if rest > 0 else shown


def suggest(name: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest of the choices, or all of a few; it starts with a space."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    wanted = name.lower()[:_LONGEST_NAME_COMPARED]
    # Swapped letters are the commonest slip, and difflib undervalues them.
    same_length = [choice for choice in by_lower_case if len(choice) == len(wanted)]
    same_letters = [choice for choice in same_length if sorted(choice) == sorted(wanted)]
    nearest = difflib.get_close_matches(wanted, same_letters, n=1, cutoff=0.5)
    if not nearest:
        nearest = difflib.get_close_matches(wanted, by_lower_case, n=1)
    if nearest:
        return f" Did you mean {by_lower_case[nearest[0]]}?"
    if 0 < len(by_lower_case) <= _MOST_CHOICES_LISTED:
        return f" Choose from: {', '.join(by_lower_case.values())}."
    return ""


class Faults:
    """Collects errors, so that one run reports all of them."""

    MOST_SHOWN = 20

    def __init__(self) -> None:
        self._added = 0
        self._messages: dict[str, str] = {}  # by their text without the name of their event file
        self._files: dict[str, list[str]] = {}  # of each of those, the event files that gave it

    def add(self, error: StudyError) -> None:
        """Notes the error, and raises them all once there are as many as can be shown."""
        for message in str(error).split("\n\n"):
            file = error.file if error.file in message else ""
            key = message.replace(file, "")
            self._messages.setdefault(key, message)
            files = self._files.setdefault(key, [])
            if file not in files:
                files.append(file)
                self._added += 1
        if self._added >= self.MOST_SHOWN:
            self.raise_any()

    @contextmanager
    def collect(self) -> Iterator[None]:
        """Notes an error that the block raises, and goes on after the block."""
        try:
            yield
        except StudyError as error:
            if self._added >= self.MOST_SHOWN:
                raise  # the block's own `add` has already raised them all
            self.add(error)

    def raise_any(self) -> None:
        """Raises one error that holds all those noted, if there are any."""
        if self._messages:
            messages = [message + _also_in(self._files[key][1:]) for key, message in self._messages.items()]
            raise StudyError("\n\n".join(messages)) from None


def _also_in(files: list[str]) -> str:
    """A line for the further files that have the same fault."""
    if not files:
        return ""
    others = " and others" if len(files) > _MOST_FILES_LISTED else ""
    return f"\nThe same holds for {', '.join(files[:_MOST_FILES_LISTED])}{others}."
