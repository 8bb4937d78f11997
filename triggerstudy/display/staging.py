"""Output files that appear together and whole, or not at all, and never in place of a user's."""

import contextlib
import os
import platform
import re
import shutil
import signal
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from triggerstudy.base.errors import StudyError
from triggerstudy.display.manifest import Manifest, checksum
from triggerstudy.display.names import UniqueNames, harmless

_UNFINISHED = re.compile(r"\.unfinished-(?P<process>\d{1,9})@(?P<host>.*)@\w+")
_SECONDS_UNTIL_ABANDONED = 24 * 3600
_REMOVAL_ATTEMPTS = 10
_MOST_FILES_NAMED = 5


class Staging:
    """A hidden `folder` to write into. `earlier` lists what this kind of output last wrote to the real one."""

    def __init__(self, folder: Path, earlier: Manifest) -> None:
        self.folder = folder
        self.earlier = earlier
        self._stems: dict[str, UniqueNames] = defaultdict(UniqueNames)

    def stem(self, directory: str, name: str) -> Path:
        """A path without its suffix for a user's name. It is harmless, and unlike any other in the directory."""
        (self.folder / directory).mkdir(exist_ok=True)
        return self.folder / directory / self._stems[directory].claim(harmless(name))


@contextlib.contextmanager
def staged(folder: Path, kind: str) -> Iterator[Staging]:
    """Files are written aside, and moved into `folder` once all are done.

    If one of them would replace a file of the user's, nothing is moved. Files that an earlier output of this kind left
    there, and this one lacks, are removed unless they have been edited.
    """
    with write_errors_explained(folder):
        folder.mkdir(parents=True, exist_ok=True)
        _remove_abandoned(folder)
        hidden = Path(tempfile.mkdtemp(prefix=f".unfinished-{os.getpid()}@{platform.node()}@", dir=folder))
        try:
            yield Staging(hidden, Manifest.read(folder, kind))
            _publish(hidden, Manifest.read(folder, kind))
        finally:
            _remove(hidden)


@contextlib.contextmanager
def write_errors_explained(folder: Path) -> Iterator[None]:
    """Turns an OSError into an error for the user."""
    try:
        yield
    except OSError as error:
        reason = error.strerror or error
        raise StudyError(f"cannot write to {folder}: {reason}. Earlier outputs are unchanged.") from None


def refuse_users_files(earlier: Manifest, names: Iterable[str]) -> None:
    """Raises an error if writing files of these names would replace any of the user's."""
    in_the_way = [name for name in sorted(set(names)) if not earlier.may_write(name)]
    if not in_the_way:
        return
    lines = []
    for name in in_the_way[:_MOST_FILES_NAMED]:
        reason = "has been edited since it was written" if name in earlier.checksums else "is not an earlier output"
        lines.append(f"{earlier.folder / name} would be overwritten, and {reason}.")
    if len(in_the_way) > _MOST_FILES_NAMED:
        lines.append(f"So would {len(in_the_way) - _MOST_FILES_NAMED} more files.")
    lines.append("Nothing was changed. Move or delete what is in the way, or write to another folder.")
    raise StudyError("\n".join(lines))


def _publish(hidden: Path, earlier: Manifest) -> None:
    folder = earlier.folder
    written = {path.relative_to(hidden).as_posix(): checksum(path) for path in hidden.rglob("*") if path.is_file()}
    of_user = [name for name in written if not earlier.may_write(name)]
    # Nothing is lost where the file that is there has the very same content.
    different = [name for name in of_user if not _has_checksum(folder / name, written[name])]
    refuse_users_files(earlier, different)

    # A study is never removed: it is an input too, and a result that was loaded cannot write it again.
    studies = {name: value for name, value in earlier.checksums.items() if name.endswith(".yaml")}
    left_over = earlier.checksums.keys() - written.keys() - studies.keys() - earlier.files_of_other_kinds()
    stale = [folder / name for name in left_over if earlier.is_unchanged(name)]

    older_studies = {name: value for name, value in studies.items() if name not in written}
    manifest = Manifest(hidden, earlier.kind, {**older_studies, **written})  # so the newest study is listed last
    manifest.write()
    for name in written:
        (folder / name).parent.mkdir(exist_ok=True)
    with _uninterrupted():
        for path in stale:
            with contextlib.suppress(OSError):
                path.unlink()
        for name in written:
            (hidden / name).replace(folder / name)
        manifest.path.replace(earlier.path)


def _has_checksum(path: Path, expected: str) -> bool:
    return path.is_file() and checksum(path) == expected


def _remove(hidden: Path) -> None:
    with _uninterrupted():
        # After Ctrl-C, a worker that is still drawing may add a file while the others are being removed.
        for _ in range(_REMOVAL_ATTEMPTS):
            shutil.rmtree(hidden, ignore_errors=True)
            if not hidden.exists():
                return


def _remove_abandoned(folder: Path) -> None:
    """Removes the hidden folders of runs that were killed, and leaves those of runs that are still writing."""
    for path in folder.glob(".unfinished-*"):
        owner = _UNFINISHED.fullmatch(path.name)
        if owner is None:
            continue
        with contextlib.suppress(FileNotFoundError):  # its run has just finished
            has_died = owner["host"] == platform.node() and not _may_be_running(int(owner["process"]))
            if has_died or time.time() - path.stat().st_mtime > _SECONDS_UNTIL_ABANDONED:
                _remove(path)


def _may_be_running(process: int) -> bool:
    if os.name != "posix":  # elsewhere, signal 0 is not a mere question
        return True
    try:
        os.kill(process, 0)
    except OSError as error:
        return not isinstance(error, ProcessLookupError)
    return True


@contextlib.contextmanager
def _uninterrupted() -> Iterator[None]:
    """Ignores Ctrl-C, which only ever reaches the main thread."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
