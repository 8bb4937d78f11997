"""Files on XRootD servers, and at any other kind of URL that fsspec knows."""

import time
from collections.abc import Callable
from typing import TypeVar

from triggerstudy.files import retries
from triggerstudy.files.byte_ranges import ByteRange
from triggerstudy.files.retries import NO_SUCH_FILE, MissingPackage, RequestFailed, TimedOut, Tries, TryAgain

T = TypeVar("T")


class FsspecFile:
    """A file whose ranges are asked for together, which XRootD answers in one vector read."""

    def __init__(self, url: str) -> None:
        import fsspec

        scheme = url.partition("://")[0].rpartition("::")[2]
        is_xrootd = scheme == "root"
        try:
            fsspec.get_filesystem_class(scheme)
        except ImportError:
            needed = "triggerstudy's `xrootd` extra" if is_xrootd else f"the package that fsspec uses for {scheme}://"
            raise MissingPackage(needed) from None
        except ValueError:
            raise RequestFailed(f"{scheme}:// is not a known kind of URL; https:// and root:// are") from None
        options = {"timeout": round(retries.TIMEOUT)} if is_xrootd else {}
        self._files, self._path = _repeated(lambda: fsspec.url_to_fs(url, **options))
        self.size: int = _repeated(lambda: self._files.size(self._path))

    def read(self, ranges: list[ByteRange]) -> list[bytes]:
        return _repeated(lambda: self._request(ranges))

    def _request(self, ranges: list[ByteRange]) -> list[bytes]:
        starts = [wanted.start for wanted in ranges]
        stops = [wanted.stop for wanted in ranges]
        if len(ranges) == 1:
            return [self._files.cat_file(self._path, start=starts[0], end=stops[0])]
        contents = self._files.cat_ranges([self._path] * len(ranges), starts, stops)
        for content in contents:
            if isinstance(content, Exception):  # fsspec returns these in place of bytes
                raise content
        return contents


def _repeated(request: Callable[[], T]) -> T:
    tries = Tries()
    while True:
        try:
            return request()
        except MemoryError:
            raise
        except Exception as error:
            failure = _in_our_words(error)
        # Outside the handler, so that the library's error, which may hold the URL, is not chained to ours.
        time.sleep(tries.pause_after(failure))


def _in_our_words(error: Exception) -> RequestFailed:
    # XRootD's failures are all plain OSErrors, which hold the client's phrase or the server's error number.
    text = str(error)
    if isinstance(error, FileNotFoundError) or "[3011]" in text:
        return RequestFailed(NO_SUCH_FILE)
    if isinstance(error, PermissionError) or "[3010]" in text or "Auth failed" in text:
        return RequestFailed("the server refused access; check your token or grid proxy")
    if isinstance(error, TimeoutError) or "Operation expired" in text or "Socket timeout" in text:
        return TimedOut()
    if "Invalid address" in text:
        return TryAgain("the server's name is not known")
    if isinstance(error, ConnectionError) or "Connection error" in text:
        return TryAgain("no connection could be made to the server")
    if isinstance(error, ValueError):
        return RequestFailed("it is not a valid URL")
    return TryAgain(f"the request failed ({type(error).__name__})")
