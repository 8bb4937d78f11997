"""Output files that appear together and whole, or not at all."""

import contextlib
import json
import re
import shutil
import signal
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path

from triggerstudy.base.errors import StudyError

_OWN_NAME = re.compile(r"(?:(?:plots|tables|exports)/)?\w[\w.+-]*")


class Staging:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._stems: set[str] = set()

    def stem(self, directory: str, name: str) -> Path:
        """A path without its suffix for a user's name: harmless, and unlike any other even where case is ignored."""
        base = re.sub(r"[^A-Za-z0-9+-]+", "_", name).strip("_+-")[:80] or "unnamed"
        number, stem = 1, base
        while f"{directory}/{stem}".lower() in self._stems:
            stem = f"{base}_{(number := number + 1)}"
        self._stems.add(f"{directory}/{stem}".lower())
        (self.folder / directory).mkdir(exist_ok=True)
        return self.folder / directory / stem


@contextlib.contextmanager
def staged(folder: Path, kind: str) -> Iterator[Staging]:
    """Files are written aside, and moved into `folder` once all are done.

    Files that an earlier output of this kind left there, and this one lacks, are removed; no others are touched.
    """
    try:
        folder.mkdir(parents=True, exist_ok=True)
        temporary = Path(tempfile.mkdtemp(prefix=".unfinished-", dir=folder))
        try:
            yield Staging(temporary)
            _publish(temporary, folder, f".triggerstudy-{kind}")
        finally:
            shutil.rmtree(temporary, ignore_errors=True)
    except OSError as error:
        raise StudyError(
            f"cannot write to {folder}: {error.strerror or error}. Earlier outputs are unchanged."
        ) from None


def _publish(temporary: Path, folder: Path, manifest: str) -> None:
    names = [path.relative_to(temporary).as_posix() for path in temporary.rglob("*") if path.is_file()]
    # A study is never removed: it may have been edited since.
    (temporary / manifest).write_text(json.dumps([name for name in names if not name.endswith(".yaml")]))
    try:
        earlier = [name for name in json.loads((folder / manifest).read_bytes()) if _OWN_NAME.fullmatch(name)]
    except (OSError, ValueError, TypeError):
        earlier = []
    for name in names:
        (folder / name).parent.mkdir(exist_ok=True)
        if (folder / name).is_dir():
            raise IsADirectoryError(0, f"{name} is a folder")
    with _uninterrupted():
        for name in (*names, manifest):
            (temporary / name).replace(folder / name)
        for name in set(earlier) - set(names):
            with contextlib.suppress(OSError):
                (folder / name).unlink()


@contextlib.contextmanager
def _uninterrupted() -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
