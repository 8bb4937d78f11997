"""A file as ranges of bytes, wherever it lies."""

from pathlib import Path
from typing import NamedTuple, Protocol


class ByteRange(NamedTuple):
    """The bytes from `start` up to, but without, `stop`."""

    start: int
    stop: int


class ByteFile(Protocol):
    """A file that several threads can read at once, and that needs no closing."""

    size: int

    def read(self, ranges: list[ByteRange]) -> list[bytes]:
        """The content of each range. None is empty or passes the end of the file."""


class LocalFile:
    """Holds no descriptor between reads, so that any number of files can be open."""

    def __init__(self, path: str) -> None:
        self._path = Path(path)
        self.size = self._path.stat().st_size

    def read(self, ranges: list[ByteRange]) -> list[bytes]:
        contents = []
        with self._path.open("rb") as file:
            for wanted in ranges:
                file.seek(wanted.start)
                contents.append(file.read(wanted.stop - wanted.start))
        return contents


class FewerRequests:
    """A remote file whose neighbouring ranges are fetched as one."""

    WIDEST_GAP = 32_000  # bytes that cost less to fetch in vain than another request does
    LONGEST_REQUEST = 10_000_000  # bytes

    def __init__(self, file: ByteFile) -> None:
        self._file = file
        self.size = file.size

    def read(self, ranges: list[ByteRange]) -> list[bytes]:
        groups = self._neighbours(ranges)
        contents = self._file.read([request for request, _ in groups])
        found = {}
        for (request, members), content in zip(groups, contents):
            for member in members:
                found[member] = content[member.start - request.start : member.stop - request.start]
        return [found[wanted] for wanted in ranges]

    def _neighbours(self, ranges: list[ByteRange]) -> list[tuple[ByteRange, list[ByteRange]]]:
        """Each request, with the ranges that it covers."""
        groups: list[tuple[ByteRange, list[ByteRange]]] = []
        for wanted in sorted(ranges):
            if groups:
                request, members = groups[-1]
                is_near = wanted.start - request.stop <= self.WIDEST_GAP
                if is_near and wanted.stop - request.start <= self.LONGEST_REQUEST:
                    members.append(wanted)
                    groups[-1] = (ByteRange(request.start, max(request.stop, wanted.stop)), members)
                    continue
            groups.append((wanted, [wanted]))
        return groups
