"""The progress bar."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from importlib.util import find_spec
from typing import Any

_QUIET_SECONDS = 0.4  # work that ends sooner shows no bar, unless one is asked for
_SECONDS_BETWEEN_DRAWINGS = 0.1


@contextmanager
def progress_bar(description: str, total: int, wanted: bool | None) -> Iterator[Callable[[int], None]]:
    """Gives a function that advances the bar. With `wanted` None, it shows on a terminal and in notebooks."""
    is_shown = _can_show() if wanted is None else wanted
    if not is_shown:
        yield lambda amount: None
        return
    with closing(_Bar(description, total, delay=0 if wanted else _QUIET_SECONDS)) as bar:
        yield bar.advance


def _can_show() -> bool:
    is_notebook = "ipykernel" in sys.modules
    return find_spec("ipywidgets") is not None if is_notebook else sys.stderr.isatty()


class _Bar:
    """Appears on the first advance after its delay, so that quick work does not even load rich."""

    def __init__(self, description: str, total: int, delay: float) -> None:
        self._description = description
        self._total = total
        self._done = 0
        self._next_drawing = time.monotonic() + delay
        self._display: Any = None

    def advance(self, amount: int) -> None:
        self._done += amount
        if time.monotonic() < self._next_drawing:
            return
        if self._display is None:
            self._start()
        self._display.update(self._display.task_ids[0], completed=self._done, refresh=True)
        self._next_drawing = time.monotonic() + _SECONDS_BETWEEN_DRAWINGS

    def _start(self) -> None:
        from rich.console import Console
        from rich.progress import Progress

        self._display = Progress(
            console=Console(stderr=True),
            transient=True,
            auto_refresh=False,  # its thread would rule out forking
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._display.add_task(self._description, total=self._total)
        self._display.start()

    def close(self) -> None:
        if self._display is not None:
            self._display.stop()
