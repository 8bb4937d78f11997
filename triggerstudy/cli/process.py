"""Settings of the whole process, which only the command line may change."""

import ctypes
import sys


def keep_freed_memory() -> None:
    """glibc hands large arrays back to the kernel, and every chunk then pays to touch fresh pages."""
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        trim_threshold, top_pad, mmap_threshold = -1, -2, -3
        for option, size in ((trim_threshold, 256 << 20), (top_pad, 64 << 20), (mmap_threshold, 32 << 20)):
            mallopt(option, size)
