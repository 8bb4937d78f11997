"""Files on web servers.

fsspec's reader, which uproot uses, will not do: it logs URLs, cannot repeat one request of several, and takes a whole
file for the range that it asked for.
"""

import atexit
import os
import re
import tempfile
import weakref
from collections.abc import Awaitable, Callable
from functools import cache
from http import HTTPStatus
from typing import IO, TYPE_CHECKING, Any, TypeVar

from triggerstudy.base.errors import SHARED_LINK
from triggerstudy.files import retries
from triggerstudy.files.byte_ranges import ByteRange
from triggerstudy.files.retries import NO_SUCH_FILE, MissingPackage, RequestFailed, TimedOut, Tries, TryAgain

if TYPE_CHECKING:
    from aiohttp import ClientResponse, ClientSession

T = TypeVar("T")

_CONNECTIONS_PER_HOST = 16
_ROOT_MAGIC = b"root"  # how every ROOT file starts
_CONTENT_RANGE = re.compile(r"bytes (?P<start>\d+)-\d+/(?P<size>\d+)")
_NO_RANGES = "the server does not support Range requests, which fetch parts of a file. Download the file first"


class HttpFile:
    """A file that is read by Range requests, each of which is repeated if it fails."""

    def __init__(self, url: str) -> None:
        self._url = url
        self._copy: IO[bytes] | None = None
        self.size = 0
        _wait_for(self._open)

    def read(self, ranges: list[ByteRange]) -> list[bytes]:
        return _wait_for(self._read, ranges)

    async def _open(self) -> None:
        # A GET, since a signed URL is not valid for HEAD.
        await self._request(ByteRange(0, len(_ROOT_MAGIC)), self._learn_size)

    async def _read(self, ranges: list[ByteRange]) -> list[bytes]:
        import asyncio

        if self._copy is not None:
            return [_part_of(self._copy, wanted) for wanted in ranges]
        requests = [asyncio.create_task(self._request(wanted, self._content)) for wanted in ranges]
        try:
            return await asyncio.gather(*requests)
        finally:
            for request in requests:
                request.cancel()

    async def _request(self, wanted: ByteRange, receive: Callable[["ClientResponse", ByteRange], Awaitable[T]]) -> T:
        import asyncio

        import aiohttp

        headers = {"Range": f"bytes={wanted.start}-{wanted.stop - 1}", "Accept-Encoding": "identity"}
        timeout = aiohttp.ClientTimeout(sock_connect=retries.TIMEOUT, sock_read=retries.TIMEOUT)
        tries = Tries()
        while True:
            try:
                async with _session(os.getpid()).get(self._url, headers=headers, timeout=timeout) as response:
                    _check_status(response)
                    return await receive(response, wanted)
            except MemoryError:
                raise
            except Exception as error:
                failure = _in_our_words(error)
            # Outside the handler, so that aiohttp's error, which holds the headers, is not chained to ours.
            await asyncio.sleep(tries.pause_after(failure))

    async def _learn_size(self, response: "ClientResponse", wanted: ByteRange) -> None:
        if response.status == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            raise RequestFailed("it is empty")
        is_part = response.status == HTTPStatus.PARTIAL_CONTENT
        if is_part:
            self.size = _file_size(response, wanted)
        if not is_part and response.content_length == 0:
            raise RequestFailed("it is empty")
        if await response.content.readexactly(len(_ROOT_MAGIC)) != _ROOT_MAGIC:
            raise RequestFailed("it is not a ROOT file; the server may have sent a web page in its place")
        if is_part:
            return
        if SHARED_LINK not in self._url:
            raise RequestFailed(_NO_RANGES)
        await self._download(response)

    async def _download(self, response: "ClientResponse") -> None:
        """Keeps the whole file on disk, as uproot does for CERNBox's and ownCloud's public links."""
        copy = tempfile.TemporaryFile()  # noqa: SIM115  (it lives as long as this object)
        weakref.finalize(self, copy.close)
        copy.write(_ROOT_MAGIC)
        async for block in response.content.iter_any():
            copy.write(block)
        self.size = copy.tell()
        self._copy = copy

    async def _content(self, response: "ClientResponse", wanted: ByteRange) -> bytes:
        if response.status == HTTPStatus.OK:
            raise TryAgain(_NO_RANGES)  # it did support them when the file was opened
        is_past_the_end = response.status == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE
        size = None if is_past_the_end else _file_size(response, wanted)
        content = await response.read()
        if size != self.size:
            raise RequestFailed("it changed while it was read")
        if len(content) != wanted.stop - wanted.start:
            raise TryAgain("the server sent other bytes than were asked for")
        return content


def _part_of(copy: IO[bytes], wanted: ByteRange) -> bytes:
    copy.seek(wanted.start)
    return copy.read(wanted.stop - wanted.start)


def _file_size(response: "ClientResponse", wanted: ByteRange) -> int:
    """The size of the whole file, from the answer to a Range request."""
    found = _CONTENT_RANGE.fullmatch(response.headers.get("Content-Range", ""))
    if found is None or int(found["start"]) != wanted.start:
        raise TryAgain("the server sent other bytes than were asked for")
    return int(found["size"])


def _check_status(response: "ClientResponse") -> None:
    status = response.status
    if status in (HTTPStatus.OK, HTTPStatus.PARTIAL_CONTENT, HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE):
        return
    if status == HTTPStatus.NOT_FOUND:
        raise RequestFailed(NO_SUCH_FILE)
    phrases = {known.value: known.phrase for known in HTTPStatus}
    reason = f"the server answered {status} {phrases.get(status, '')}".strip()
    is_busy = status in (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)
    if is_busy or status >= HTTPStatus.INTERNAL_SERVER_ERROR:
        pause = response.headers.get("Retry-After", "")
        raise TryAgain(reason, int(pause) if pause.isdecimal() else 0)
    raise RequestFailed(reason)


def _in_our_words(error: Exception) -> RequestFailed:
    import aiohttp

    match error:
        case RequestFailed():
            return error
        case TimeoutError():
            return TimedOut()
        case aiohttp.ClientConnectorCertificateError():
            return RequestFailed("the server's certificate is not trusted; SSL_CERT_FILE can name its authority's")
        case aiohttp.ClientSSLError():
            return TryAgain("no secure connection could be made")
        case aiohttp.ClientConnectorDNSError():
            return TryAgain("the server's name is not known")
        case aiohttp.ClientConnectorError():
            return TryAgain("no connection could be made to the server")
        case aiohttp.TooManyRedirects() | aiohttp.RedirectClientError():
            return RequestFailed("the server's redirects lead to no file")
        case aiohttp.ClientResponseError():
            return TryAgain("the server's answer is not valid HTTP")
        case aiohttp.InvalidURL():
            return RequestFailed("it is not a valid URL. In a login, write / as %2F, ? as %3F and # as %23")
        case aiohttp.ClientError() | EOFError() | ConnectionError():
            return TryAgain("the connection was lost")
        case OSError(errno=int(code)):
            return RequestFailed(os.strerror(code))
        case _:
            return RequestFailed(f"the request failed with a {type(error).__name__}")


def _wait_for(action: Callable[..., Awaitable[T]], *arguments: Any) -> T:
    """Does the action in fsspec's event loop, which has a thread of its own and so works in notebooks too."""
    try:
        import aiohttp  # noqa: F401
    except ModuleNotFoundError:
        raise MissingPackage("triggerstudy's `http` extra") from None
    from fsspec.asyn import get_loop, sync

    return sync(get_loop(), action, *arguments)


@cache
def _session(process: int) -> "ClientSession":
    """The connections that all files share. A forked process must not use its parent's."""
    import aiohttp

    session = aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit_per_host=_CONNECTIONS_PER_HOST))
    atexit.register(_close, session, process)
    return session


def _close(session: "ClientSession", process: int) -> None:
    if process == os.getpid():
        _wait_for(session.close)
