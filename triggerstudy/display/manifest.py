"""Which files in an output folder are ours to replace.

Each kind of output, such as "results" or "optimization", leaves a hidden manifest in the folder, with the name and the
checksum of every file that it wrote. Any other file is the user's, and so is one that has changed since.
"""

import hashlib
import json
import os
import re
from pathlib import Path

from triggerstudy.base.frozen import frozen

_PREFIX = ".triggerstudy-"
# At most one folder deep, so that no manifest can point outside its own folder.
_OUTPUT_NAME = re.compile(r"(?:\w[\w-]*/)?\w[\w.+-]*")
# Copying a folder gives its files slightly different times.
_SECONDS_TO_COPY = 60


def checksum(path: Path) -> str:
    """The SHA-256 of a file's content."""
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


@frozen
class Manifest:
    """The files that one kind of output last wrote into a folder."""

    folder: Path
    kind: str
    checksums: dict[str, str | None]  # by the file's name within the folder; None if only names were recorded

    @classmethod
    def read(cls, folder: Path, kind: str) -> "Manifest":
        """The manifest in a folder. One that is missing or unreadable claims no file."""
        try:
            content = json.loads((folder / f"{_PREFIX}{kind}").read_bytes())
            recorded = content if isinstance(content, dict) else dict.fromkeys(content)
            checksums = {name: value for name, value in recorded.items() if _OUTPUT_NAME.fullmatch(name)}
        except (OSError, ValueError, TypeError):
            checksums = {}
        return cls(folder, kind, checksums)

    @property
    def path(self) -> Path:
        """The manifest's own file."""
        return self.folder / f"{_PREFIX}{self.kind}"

    def write(self) -> None:
        """Writes the manifest into its folder."""
        self.path.write_text(json.dumps(self.checksums, indent=0), encoding="utf-8")

    def files_of_other_kinds(self) -> set[str]:
        """The names of the files in the folder that other kinds of output wrote."""
        names: set[str] = set()
        for path in self.folder.glob(f"{_PREFIX}*"):
            if path != self.path:
                other = Manifest.read(self.folder, path.name.removeprefix(_PREFIX))
                names.update(name for name in other.checksums if (self.folder / name).exists())
        return names

    def is_unchanged(self, name: str) -> bool:
        """Whether we wrote the file, and it is still as we left it."""
        path = self.folder / name
        if name not in self.checksums or not path.is_file():
            return False
        if self.checksums[name] is None:  # the manifest was written last, so a later file has been edited
            return path.stat().st_mtime <= self.path.stat().st_mtime + _SECONDS_TO_COPY
        return checksum(path) == self.checksums[name]

    def may_write(self, name: str) -> bool:
        """Whether a file of this name can be written without any loss to the user."""
        path = self.folder / name
        if not os.path.lexists(path):
            return True
        if name in self.checksums:
            return self.is_unchanged(name)
        # Some file systems ignore letter case, and there it may be one of ours under another spelling.
        spellings = [known for known in self.checksums if known.lower() == name.lower()]
        return any(self.is_unchanged(known) and path.samefile(self.folder / known) for known in spellings)
