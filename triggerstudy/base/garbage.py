"""Keeps Python's garbage collector from searching again and again while many lasting objects are made."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

OBJECTS_BETWEEN_COLLECTIONS = 200_000


@contextmanager
def seldom_collecting() -> Iterator[None]:
    """For importing, compiling and finishing, which make many objects and little garbage.

    The caller's setting is restored.
    """
    usual = gc.get_threshold()[0]
    if not 0 < usual < OBJECTS_BETWEEN_COLLECTIONS:  # by the caller's choice, or within another such block
        yield
        return
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        gc.set_threshold(usual)
