"""Opens a local or remote ROOT file with uproot, which gets its bytes from us."""

from functools import cache
from typing import Any

from triggerstudy.base.errors import without_secrets
from triggerstudy.files.byte_ranges import ByteFile, ByteRange, FewerRequests, LocalFile
from triggerstudy.files.over_fsspec import FsspecFile
from triggerstudy.files.over_http import HttpFile
from triggerstudy.files.sources import is_url


def open_file(location: str) -> Any:
    """A file's top directory, once it is known to be whole. It needs no closing."""
    import uproot

    content = _bytes_at(location)
    # uproot never learns a URL's login or query, so none of its errors can show them.
    name = without_secrets(location) if is_url(location) else location
    file = uproot.ReadOnlyFile(name, array_cache=None, object_cache=None, handler=_handler(), content=content)
    if content.size < file.fEND:
        raise ValueError(f"it is truncated: {content.size:,} of {file.fEND:,} bytes")
    if not file.root_directory.fSeekKeys:
        raise ValueError("the job that wrote it never closed it")
    return file.root_directory


def _bytes_at(location: str) -> ByteFile:
    if not is_url(location):
        return LocalFile(location)
    if location.lower().startswith(("http://", "https://")):
        return FewerRequests(HttpFile(location))
    return FewerRequests(FsspecFile(location))


def _read_up_to_the_end(content: ByteFile, ranges: list[tuple[int, int]]) -> list[bytes]:
    """uproot asks for more than a small file holds, and a damaged file points anywhere."""
    clipped = [ByteRange(start, min(stop, content.size)) for start, stop in ranges]
    inside = [wanted for wanted in clipped if 0 <= wanted.start < wanted.stop]
    found = dict(zip(inside, content.read(inside))) if inside else {}
    return [found.get(wanted, b"") for wanted in clipped]


@cache
def _handler() -> type:
    """The class for uproot's `handler` option. It is made on first use, because uproot is slow to load.

    A file-like object would be simpler, but uproot reads one basket at a time from those, which is slow over a network.
    """
    from uproot.source.chunk import Chunk, Source
    from uproot.source.futures import TrivialFuture

    class Handler(Source):  # type: ignore[misc]
        closed = False
        file_path = ""
        num_bytes = 0

        def __init__(self, file_path: str, content: ByteFile, **other_options: Any) -> None:
            super().__init__()
            self.file_path = file_path
            self.num_bytes = content.size
            self._content = content

        def __enter__(self) -> "Handler":
            return self

        def __exit__(self, *error: object) -> None:
            pass

        def chunk(self, start: int, stop: int) -> Any:
            return self._filled([(start, stop)])[0]

        def chunks(self, ranges: list[tuple[int, int]], notifications: Any) -> list[Any]:
            chunks = self._filled(ranges)
            for chunk in chunks:
                notifications.put(chunk)
            return chunks

        def _filled(self, ranges: list[tuple[int, int]]) -> list[Any]:
            contents = _read_up_to_the_end(self._content, ranges)
            return [Chunk(self, start, stop, TrivialFuture(data)) for (start, stop), data in zip(ranges, contents)]

    return Handler
