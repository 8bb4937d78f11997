"""Writes files that users go on to edit, and which are therefore never overwritten."""

import os
from collections.abc import Mapping
from pathlib import Path

from triggerstudy.base.errors import StudyError


def refuse_existing(path: Path) -> None:
    if os.path.lexists(path):
        raise StudyError(f"{path} exists; name another file with -o.")


def write_new_files(texts: Mapping[Path, str]) -> None:
    """None is written if one exists."""
    for path in texts:
        refuse_existing(path)
    for path, text in texts.items():
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("x", encoding="utf-8") as file:
                file.write(text)
        except OSError as error:
            raise StudyError(f"cannot write {path}: {error.strerror}.") from None
