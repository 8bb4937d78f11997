"""Remote inputs, from real servers on loopback."""

import asyncio
import base64
import logging
import os
import random
import shutil
import socket
import ssl
import subprocess
import sys
import tempfile
import threading
import time
import traceback
from pathlib import Path

import pytest
from aiohttp import web
from helpers import assert_same, error_of, random_events, write

from triggerstudy import Results, Study, StudyError, inspect
from triggerstudy.files import retries

TOKEN = "s3cr3t:t0ken"
LOGIN = "us3r:passw0rd"
SHARE = "remote.php/dav/public-files/sh4r3"
SECRETS = ("t0ken", "us3r", "passw0rd", "sh4r3", base64.b64encode(LOGIN.encode()).decode()[:12])


def study(files):
    cuts = {"c": "count(Jet.pt > 20) >= 2", "x": "x > 1"}
    return Study({"samples": {"s": {"role": "signal", "files": files}}, "cuts": cuts})


def secrets_in(text):
    return [secret for secret in SECRETS if secret in text]


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(retries, "PAUSES", [0] * len(retries.PAUSES))


@pytest.fixture(scope="module")
def served():
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o777)  # xrootd will not run as root
        write(Path(name, "a.root"), 2000, **random_events(1, 20_000))
        yield Path(name)


@pytest.fixture(scope="module")
def expected(served):
    return study(served / "a.root").run()


class Web:
    """Serves a folder to requests that carry the token. `fault` may answer a request in its place."""

    def __init__(self, folder, tls=None):
        self.folder = folder
        self.requests = []
        self.fault = None
        app = web.Application()
        app.router.add_get("/{path:.*}", self._answer)
        self._loop = asyncio.new_event_loop()
        self._runner = web.AppRunner(app, shutdown_timeout=0.01, access_log=None, handler_cancellation=True)
        self._loop.run_until_complete(self._runner.setup())
        self._loop.run_until_complete(web.TCPSite(self._runner, "127.0.0.1", 0, ssl_context=tls).start())
        self._scheme = "https" if tls else "http"
        self._thread = threading.Thread(target=self._loop.run_forever)

    def url(self, path="a.root", token=TOKEN):
        return f"{self._scheme}://{LOGIN}@127.0.0.1:{self._runner.addresses[0][1]}/{path}?token={token}"

    async def _answer(self, request):
        self.requests.append(request)
        if request.query.get("token") != TOKEN:
            raise web.HTTPForbidden
        response = await self.fault(request) if self.fault else None
        return web.FileResponse(self.folder / request.url.name) if response is None else response

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()


@pytest.fixture
def server(served):
    with Web(served) as running:
        yield running


def status(code):
    async def answer(request):
        # A server may repeat anything that it was sent.
        return web.Response(status=code, reason=f"for {request.query_string}", text=str(request.headers))

    return answer


async def hang(request):
    await asyncio.sleep(60)


async def hang_up(request):
    request.transport.close()
    return web.Response()


async def cut_short(request):
    wanted = request.http_range
    headers = {"Content-Range": f"bytes {wanted.start}-{wanted.stop - 1}/{10**9}"}
    response = web.StreamResponse(status=206, headers=headers)
    response.content_length = wanted.stop - wanted.start
    await response.prepare(request)
    await response.write(b"r")
    request.transport.close()
    return response


async def garbage(request):
    request.transport.write(f"{request.query_string} {request.headers}\r\n\r\n".encode())
    return await hang_up(request)


async def redirect_to_itself(request):
    return web.Response(status=302, headers={"Location": str(request.rel_url)})


async def login_page(request):
    return web.Response(text=f"<html>Sign in to see {request.url}</html>")


async def other_bytes(request):
    return web.Response(status=206, body=b"root", headers={"Content-Range": "bytes 7-10/1000"})


def without_ranges(folder):
    async def answer(request):
        return web.Response(body=(folder / request.url.name).read_bytes())

    return answer


def test_http_gives_the_local_result_and_sends_the_login(server, expected):
    assert_same(study(server.url()).run(), expected)
    header = "Basic " + base64.b64encode(LOGIN.encode()).decode()
    assert {request.headers["Authorization"] for request in server.requests} == {header}
    assert not secrets_in(repr(inspect(server.url())))


@pytest.mark.parametrize("fault", [status(503), status(429), hang_up, cut_short], ids=["503", "429", "reset", "short"])
def test_only_the_request_that_failed_is_repeated(server, expected, fault):
    study(server.url()).run(workers=1)
    needed = len(server.requests)
    server.requests.clear()
    chance = random.Random(1)
    failed = []

    async def often(request):
        if chance.random() > 0.25:
            return None
        failed.append(request)
        return await fault(request)

    server.fault = often
    assert_same(study(server.url()).run(workers=1), expected)
    assert len(failed) >= 3
    assert len(server.requests) == needed + len(failed)


@pytest.mark.parametrize("first_bad_request", [1, 8], ids=["on opening", "later"])
@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (status(401), "401 Unauthorized"),
        (status(404), "there is no such file"),
        (status(503), "503 Service Unavailable"),
        (status(599), "599"),
        (hang_up, "connection"),
        (garbage, "not valid HTTP"),
        (redirect_to_itself, "redirect"),
        (other_bytes, "other bytes"),
    ],
)
def test_a_failure_is_explained_without_secrets(server, caplog, fault, words, first_bad_request):
    async def from_then_on(request):
        return await fault(request) if len(server.requests) >= first_bad_request else None

    server.fault = from_then_on
    with caplog.at_level(logging.DEBUG), pytest.raises(StudyError) as caught:
        study(server.url(f"{SHARE}/a.root")).run()
    assert "a.root" in str(caught.value) and words in str(caught.value)
    assert not secrets_in("".join(traceback.format_exception(caught.value)) + repr(caught.value) + caplog.text)


def test_a_refusal_is_final_and_other_failures_are_tried_six_times(server):
    assert "403 Forbidden" in error_of(study(server.url(token="wrong")).run)
    assert len(server.requests) == 1
    server.fault = status(503)
    assert "6 tries" in error_of(study(server.url()).run)
    assert len(server.requests) == 1 + 6


def test_a_skipped_file_leaves_no_secret_in_the_outputs(server, served, tmp_path):
    async def after_opening(request):
        return await status(503)(request) if len(server.requests) >= 8 else None

    server.fault = after_opening
    results = study([server.url(), write(tmp_path / "b.root", **random_events(2, 50))]).run(skip_bad_files=True)
    assert "503" in results.to_json()
    assert not secrets_in(results.to_json() + repr(results))


@pytest.mark.parametrize("path", ["a.root", f"{SHARE}/a.root"])
def test_a_silent_server_times_out(server, monkeypatch, path):
    monkeypatch.setattr(retries, "TIMEOUT", 0.1)
    server.fault = hang
    assert "timed out: the server was silent for 0.1 s (3 tries)" in error_of(study(server.url(path)).run)


def test_a_server_without_ranges_is_named_and_a_shared_link_is_fetched_whole(server, served, expected):
    server.fault = without_ranges(served)
    assert "does not support Range requests" in error_of(study(server.url()).run)
    assert_same(study(server.url(f"{SHARE}/a.root")).run(), expected)
    assert len(server.requests) == 2
    server.fault = login_page
    assert "not a ROOT file" in error_of(study(server.url()).run)


def test_empty_truncated_and_changing_files(server, served):
    content = (served / "a.root").read_bytes()
    (served / "empty.root").touch()
    (served / "half.root").write_bytes(content[:5000])
    (served / "longer.root").write_bytes(content + b"more")
    assert "it is empty" in error_of(study(server.url("empty.root")).run)
    assert "truncated: 5,000 of" in error_of(study(server.url("half.root")).run)

    async def replaced(request):
        return web.FileResponse(served / "longer.root") if len(server.requests) > 1 else None

    server.requests.clear()
    server.fault = replaced
    assert "it changed" in error_of(study(server.url()).run)


@pytest.mark.parametrize("login", [LOGIN, "us3r:pass/w0rd", "us3r:pass?w0rd", "us3r:pass#w0rd", "us3r:p@ssw0rd"])
def test_a_closed_port_and_an_unescaped_password(login):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}/a.root"
        message = error_of(study(f"http://{login}@{address}?token={TOKEN}").run)
    assert f"cannot read http://{address}: " in message
    assert not secrets_in(message) and "w0rd" not in message


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl is needed to make a certificate")
def test_https_checks_the_certificate_and_no_output_holds_a_secret(served, expected, tmp_path):
    certificate = tmp_path / "certificate.pem"
    key = tmp_path / "key.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with Web(served, tls) as server:
        assert "certificate is not trusted" in error_of(study(server.url()).run)
        (tmp_path / "study.yaml").write_text(study([server.url(), server.url("b.root")]).to_yaml())
        command = [sys.executable, "-m", "triggerstudy", "run", "study.yaml", "-o", "out", "--skip-bad-files"]
        trusting = os.environ | {"SSL_CERT_FILE": str(certificate)}
        done = subprocess.run(command, env=trusting, cwd=tmp_path, capture_output=True, check=True)
    assert_same(Results.load(tmp_path / "out"), expected)
    assert done.stderr == b""
    written = [path.read_bytes() for path in (tmp_path / "out").rglob("*") if path.is_file()]
    assert not secrets_in(b"".join([done.stdout, *written]).decode("latin-1"))


def test_an_unknown_scheme_is_named():
    assert "htps://" in error_of(study("htps://127.0.0.1/a.root").run)


def wait_for_port(port):
    for _ in range(100):
        with socket.socket() as client:
            if client.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.1)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("xrootd"), reason="the xrootd server is not installed")
def test_xrootd(served, expected):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    settings = f"all.export {served}\nall.adminpath {served}/admin\nall.pidpath {served}/admin\n"
    (served / "xrootd.cfg").write_text(settings)
    user = "nobody" if os.geteuid() == 0 else None
    command = [shutil.which("xrootd"), "-p", str(port), "-I", "v4", "-c", served / "xrootd.cfg"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, user=user, cwd=served, **quiet) as server:
        try:
            wait_for_port(port)
            results = study(f"root://127.0.0.1:{port}/{served}/a.root?authz={TOKEN}").run()
            absent = error_of(study(f"root://127.0.0.1:{port}/{served}/b.root?authz={TOKEN}").run)
            refused = error_of(study(f"root://127.0.0.1:{port}//unexported/b.root?authz={TOKEN}").run)
        finally:
            server.kill()
    assert_same(results, expected)
    assert "b.root: there is no such file" in absent
    assert "refused access" in refused
    assert not secrets_in(absent + refused + results.to_json())


@pytest.mark.parametrize("remote", ["tree", "friend"])
def test_a_tree_or_its_friend_may_be_remote_and_leaks_no_login(tmp_path, remote):
    write(tmp_path / "tree.root", x=[1.0, 2.0])
    with Web(tmp_path) as server:
        files = {name: str(tmp_path / f"{name}.root") for name in ("tree", "friend")}
        files[remote] = server.url(f"{remote}.root")
        sample = {"role": "signal", "files": files["tree"], "friends": {"f": files["friend"]}}
        paired = Study({"samples": {"s": sample}, "cuts": {"c": "f.y > x"}})
        for scores, passed in (([5.0, 5.0], 2), ([5.0, 0.0], 1)):
            write(tmp_path / "friend.root", y=scores)
            results = paired.run(cache=tmp_path / "cache")
            assert results.cuts["c"].alone.samples["s"].passed == passed
        write(tmp_path / "friend.root", y=[1.0])
        message = error_of(paired.run)
    assert "has 1 entries" in message
    cached = "".join(path.read_text("latin1") for path in (tmp_path / "cache").iterdir())
    assert not secrets_in(message + results.to_json() + repr(results) + repr(paired) + cached)
