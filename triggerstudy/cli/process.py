"""Settings of the whole process. Only the command line changes them: a library must leave its caller's alone."""

import ctypes
import gc
import io
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import LazyLoader

from triggerstudy.base.garbage import OBJECTS_BETWEEN_COLLECTIONS

_MEGABYTE = 1 << 20
# scipy imports all of numpy's modules. These take as long as scipy's own, and neither it nor a study runs them.
_SELDOM_USED_MODULES = ("numpy.f2py", "numpy.testing")

# The numbers of mallopt's options, from glibc's malloc.h.
_M_TRIM_THRESHOLD = -1
_M_TOP_PAD = -2
_M_MMAP_THRESHOLD = -3
_M_ARENA_MAX = -8


@contextmanager
def tuned_process() -> Iterator[None]:
    """Tunes the process for one command. It must be entered before numpy is imported, and is never undone."""
    # The work is spread over workers of our own; the BLAS's would only slow the start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")  # it would look for them in every installed package
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)  # start-up makes many objects and no garbage
    sys.meta_path.insert(0, _LoadedOnFirstUse())
    if sys.platform == "linux":
        os.register_at_fork(before=gc.freeze)  # a collection would make a copy of every page that is shared with a fork
        _keep_freed_memory()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # not every terminal has ε and −
    try:
        yield
    finally:
        gc.freeze()  # spares the exit a last collection


class _LoadedOnFirstUse:
    """Has `import` put off running the seldom used modules until one of their names is asked for."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name in _SELDOM_USED_MODULES else None
        if spec is not None and spec.loader is not None:
            spec.loader = LazyLoader(spec.loader)
        return spec


def _keep_freed_memory() -> None:
    """glibc hands large arrays back to the kernel, and every chunk then pays to touch fresh pages."""
    mallopt = getattr(ctypes.CDLL(None), "mallopt", None)
    if mallopt is None:  # another C library
        return
    mallopt(_M_TRIM_THRESHOLD, 256 * _MEGABYTE)
    mallopt(_M_TOP_PAD, 64 * _MEGABYTE)
    mallopt(_M_MMAP_THRESHOLD, 32 * _MEGABYTE)
    mallopt(_M_ARENA_MAX, 1)  # or each thread would keep freed memory of its own
