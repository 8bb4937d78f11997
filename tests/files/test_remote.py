"""Remote inputs, from real servers on loopback."""

import asyncio
import os
import shutil
import socket
import ssl
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import pytest
from aiohttp import web
from helpers import assert_same, error_of, random_events, write

from triggerstudy import Results, Study
from triggerstudy.files import access as event_files

TOKEN = "s3cr3t:t0ken"


def study(files):
    return Study(
        {"samples": {"s": {"role": "signal", "files": files}}, "cuts": {"c": "count(Jet.pt > 20) >= 2", "x": "x > 1"}}
    )


@pytest.fixture(scope="module")
def served():
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o777)  # xrootd will not run as root
        write(Path(name, "a.root"), 5000, **random_events(1, 20_000))
        yield Path(name)


class Web:
    """Serves a folder to requests that carry the token, and fails or hangs on demand."""

    def __init__(self, folder, tls=None):
        self.folder, self.requests, self.failing, self.hanging = folder, 0, (), False
        app = web.Application()
        app.router.add_get("/{name}", self._file)
        self._loop, self._runner = asyncio.new_event_loop(), web.AppRunner(app, shutdown_timeout=0.1)
        self._loop.run_until_complete(self._runner.setup())
        self._loop.run_until_complete(web.TCPSite(self._runner, "127.0.0.1", 0, ssl_context=tls).start())
        self.url = f"http{'s' * bool(tls)}://127.0.0.1:{self._runner.addresses[0][1]}"
        self._thread = threading.Thread(target=self._loop.run_forever)

    async def _file(self, request):
        self.requests += 1
        if self.hanging:
            await asyncio.sleep(20)
        if request.query.get("token") != TOKEN:
            raise web.HTTPForbidden
        if self.requests in self.failing:
            raise web.HTTPServiceUnavailable
        return web.FileResponse(self.folder / request.match_info["name"])

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()


def test_http_gives_the_local_result_through_passing_failures(served):
    with Web(served) as server:
        url = f"{server.url}/a.root?token={TOKEN}"
        assert_same(study(url).run(), expected := study(served / "a.root").run())
        for failing in (1, server.requests - 1):
            server.requests, server.failing = 0, {failing}
            assert_same(study(url).run(), expected)


def test_retries_and_waiting_are_bounded_and_errors_hold_no_token(served, monkeypatch):
    monkeypatch.setattr(event_files, "TIMEOUT", 0.2)
    with Web(served) as server:
        messages = [
            error_of(study(f"{server.url}/{name}").run) for name in (f"b.root?token={TOKEN}", f"a.root?token={TOKEN}x")
        ]
        server.requests, server.failing = 0, range(10**6)
        messages.append(error_of(study(f"{server.url}/a.root?token={TOKEN}").run))
        assert server.requests <= 12
        server.hanging = True
        messages.append(error_of(study(f"{server.url}/a.root?token={TOKEN}").run))
    assert all("cannot read" in message and ".root" in message and TOKEN[-5:] not in message for message in messages)


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl is needed to make a certificate")
def test_https_works_and_no_output_holds_the_token(served, tmp_path):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with Web(served, tls) as server:
        url = f"{server.url.replace('//', f'//me:{TOKEN[-5:]}@')}/a.root?token={TOKEN}"
        (tmp_path / "study.yaml").write_text(
            f"samples:\n  s:\n    role: signal\n    files: {url}\ncuts: {{c: count(Jet.pt > 20) >= 2, x: x > 1}}\n"
        )
        command = [sys.executable, "-m", "triggerstudy", "run", tmp_path / "study.yaml", "-o", tmp_path / "out"]
        done = subprocess.run(
            command, env=os.environ | {"SSL_CERT_FILE": str(certificate)}, capture_output=True, check=True
        )
    assert_same(Results.load(tmp_path / "out"), study(served / "a.root").run())
    outputs = [
        done.stdout,
        done.stderr,
        *(path.read_bytes() for path in (tmp_path / "out").rglob("*") if path.is_file()),
    ]
    assert not any(TOKEN[-5:].encode() in output for output in outputs)


@pytest.mark.skipif(not shutil.which("xrootd"), reason="the xrootd server is not installed")
def test_xrootd(served):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    (served / "xrootd.cfg").write_text(
        f"all.export {served}\nall.adminpath {served}/admin\nall.pidpath {served}/admin\n"
    )
    user = "nobody" if os.geteuid() == 0 else None
    command = [shutil.which("xrootd"), "-p", str(port), "-I", "v4", "-c", served / "xrootd.cfg"]
    with subprocess.Popen(
        command, user=user, cwd=served, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as server:
        try:
            for _ in range(100):
                with socket.socket() as client:
                    if not client.connect_ex(("127.0.0.1", port)):
                        break
                time.sleep(0.1)
            results = study(f"root://127.0.0.1:{port}/{served}/a.root?authz={TOKEN}").run()
            message = error_of(study(f"root://127.0.0.1:{port}/{served}/b.root?authz={TOKEN}").run)
        finally:
            server.kill()
    assert_same(results, study(served / "a.root").run())
    assert "b.root" in message and TOKEN[-5:] not in message + results.to_json()
