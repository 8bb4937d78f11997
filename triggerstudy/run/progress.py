"""The progress bar."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from typing import Any

_QUIET_SECONDS = 0.4  # work that ends sooner shows no bar, unless one is asked for


@contextmanager
def progress_bar(description: str, total: int, wanted: bool | None) -> Iterator[Callable[[int], None]]:
    """Gives a function that advances the bar. By default it shows on a terminal and in notebooks."""
    can_show = find_spec("ipywidgets") is not None if "ipykernel" in sys.modules else sys.stderr.isatty()
    shown = can_show if wanted is None else wanted
    due, done = time.monotonic() + (0 if wanted else _QUIET_SECONDS), 0
    bar: Any = None

    def advance(amount: int) -> None:
        nonlocal bar, done, due
        done += amount
        if shown and time.monotonic() >= due:
            bar = bar or stack.enter_context(_bar(description, total))
            bar.update(bar.task_ids[0], completed=done, refresh=True)
            due = time.monotonic() + 0.1

    with ExitStack() as stack:
        yield advance


def _bar(description: str, total: int) -> Any:
    from rich.console import Console
    from rich.progress import Progress

    # Without a thread of its own, which would rule out forking.
    options: dict[str, Any] = {"auto_refresh": False, "redirect_stdout": False, "redirect_stderr": False}
    bar = Progress(console=Console(stderr=True), transient=True, **options)
    bar.add_task(description, total=total)
    return bar
