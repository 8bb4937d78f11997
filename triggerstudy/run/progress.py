"""The progress bar."""

import html
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

_QUIET_SECONDS = 0.4  # work that ends sooner shows no bar, unless one is asked for
_SECONDS_BETWEEN_DRAWINGS = 0.1


@contextmanager
def progress_bar(description: str, total: int, wanted: bool | None) -> Iterator[Callable[[int], None]]:
    """Gives a function that advances the bar. With `wanted` None, it shows on a terminal and in notebooks."""
    is_shown = (_is_notebook() or sys.stderr.isatty()) if wanted is None else wanted
    if not is_shown:
        yield lambda amount: None
        return
    with closing(_Progress(description, total, delay=0 if wanted else _QUIET_SECONDS)) as progress:
        yield progress.advance


def _is_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


class _Progress:
    """Its bar appears on the first advance after the delay, so that quick work does not even load rich."""

    def __init__(self, description: str, total: int, delay: float) -> None:
        self._description = description
        self._total = total
        self._done = 0
        self._next_drawing = time.monotonic() + delay
        self._bar: _NotebookBar | _TerminalBar | None = None

    def advance(self, amount: int) -> None:
        self._done += amount
        if time.monotonic() < self._next_drawing:
            return
        if self._bar is None:
            kind = _NotebookBar if _is_notebook() else _TerminalBar
            self._bar = kind(self._description, self._total)
        self._bar.draw(self._done)
        self._next_drawing = time.monotonic() + _SECONDS_BETWEEN_DRAWINGS

    def close(self) -> None:
        if self._bar is not None:
            self._bar.erase()


class _TerminalBar:
    def __init__(self, description: str, total: int) -> None:
        from rich.console import Console
        from rich.progress import Progress

        self._display = Progress(
            console=Console(stderr=True),
            transient=True,
            auto_refresh=False,  # its thread would rule out forking
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._task = self._display.add_task(description, total=total)
        self._display.start()

    def draw(self, done: int) -> None:
        self._display.update(self._task, completed=done, refresh=True)

    def erase(self) -> None:
        self._display.stop()


class _NotebookBar:
    """Plain HTML. rich would use a widget, which stays in a saved notebook and shows an error when that is opened."""

    def __init__(self, description: str, total: int) -> None:
        from IPython.display import display

        self._description = html.escape(description)
        self._total = total
        self._output = display({"text/plain": ""}, raw=True, display_id=True)

    def draw(self, done: int) -> None:
        bar = f'{self._description} <progress value="{done}" max="{self._total}"></progress>'
        self._output.update({"text/html": bar, "text/plain": ""}, raw=True)

    def erase(self) -> None:
        self._output.update({"text/plain": ""}, raw=True)
