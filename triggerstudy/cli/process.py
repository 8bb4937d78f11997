"""Settings of the whole process. Only the command line changes them: a library must leave its caller's alone."""

import ctypes
import gc
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from triggerstudy.base.garbage import OBJECTS_BETWEEN_COLLECTIONS

_MEGABYTE = 1 << 20

# The numbers of mallopt's options, from glibc's malloc.h.
_M_TRIM_THRESHOLD = -1
_M_TOP_PAD = -2
_M_MMAP_THRESHOLD = -3


@contextmanager
def tuned_process() -> Iterator[None]:
    """Tunes the process for one command. It must be entered before numpy is imported, and is never undone."""
    # The work is spread over workers of our own; the BLAS's would only slow the start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)  # start-up makes many objects and no garbage
    _keep_freed_memory()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # not every terminal has ε and −
    try:
        yield
    finally:
        gc.freeze()  # spares the exit a last collection


def _keep_freed_memory() -> None:
    """glibc hands large arrays back to the kernel, and every chunk then pays to touch fresh pages."""
    if sys.platform != "linux":
        return
    mallopt = getattr(ctypes.CDLL(None), "mallopt", None)
    if mallopt is None:  # another C library
        return
    mallopt(_M_TRIM_THRESHOLD, 256 * _MEGABYTE)
    mallopt(_M_TOP_PAD, 64 * _MEGABYTE)
    mallopt(_M_MMAP_THRESHOLD, 32 * _MEGABYTE)
