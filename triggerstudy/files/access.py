"""Opens a local or remote ROOT file."""

from pathlib import Path
from typing import Any

import uproot

from triggerstudy.files.sources import is_url

TIMEOUT = 30  # seconds for one remote request


class _LocalFile(uproot.source.chunk.Source):  # type: ignore[misc]
    """Holds no descriptor between reads, so that any number of files can be open, and none needs closing."""

    closed = False

    def __init__(self, file_path: str, **options: Any) -> None:
        super().__init__()
        self._file_path, self._num_bytes = file_path, Path(file_path).stat().st_size

    def __enter__(self) -> "_LocalFile":
        return self

    def __exit__(self, *error: object) -> None:
        pass

    def chunk(self, start: int, stop: int) -> Any:
        with Path(self._file_path).open("rb") as file:
            file.seek(start)
            content = file.read(max(0, min(stop, self._num_bytes) - start))
        return uproot.source.chunk.Chunk(self, start, stop, uproot.source.futures.TrivialFuture(content))

    def chunks(self, ranges: list[tuple[int, int]], notifications: Any) -> list[Any]:
        chunks = [self.chunk(*span) for span in ranges]
        for chunk in chunks:
            notifications.put(chunk)
        return chunks


def open_file(location: str) -> Any:
    """A file's top directory, once it is known to be whole."""
    options: dict[str, Any] = {"handler": _LocalFile}
    if location.startswith("http") and is_url(location):
        from aiohttp import ClientTimeout

        options = {"client_kwargs": {"timeout": ClientTimeout(sock_connect=TIMEOUT, sock_read=TIMEOUT)}}
    elif is_url(location):
        options = {"timeout": TIMEOUT}
    file = uproot.ReadOnlyFile(location, array_cache=None, object_cache=None, **options)
    if (size := file.source.num_bytes) is not None and size < file.fEND:
        raise ValueError(f"it is truncated: {size:,} of {file.fEND:,} bytes")
    if not file.root_directory.fSeekKeys:
        raise ValueError("the job that wrote it never closed it")
    return file.root_directory
