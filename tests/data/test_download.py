"""A public file is downloaded once, and checked."""

import hashlib
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from subbench import SubbenchError
from subbench.data.download import Download

CONTENT = bytes(range(256)) * 1000


@pytest.fixture
def server(monkeypatch):
    monkeypatch.delenv("SUBBENCH_DATA", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.requests += 1
            self.send_response(404 if self.path == "/gone" else 200)
            self.send_header("Content-Length", str(len(CONTENT)))
            self.end_headers()
            self.wfile.write(
                {"/whole": CONTENT, "/cut": CONTENT[:1000], "/other": CONTENT[::-1], "/gone": b""}[self.path]
            )

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as running:
        running.requests = 0
        Thread(target=running.serve_forever, args=(0.01,)).start()
        yield running
        running.shutdown()


def make_download(server, path):
    return Download("set/file.gz", f"http://127.0.0.1:{server.server_port}{path}", hashlib.md5(CONTENT).hexdigest())


def test_a_file_is_fetched_once_with_progress(server, capsys):
    assert [make_download(server, "/whole").path().read_bytes() for _ in range(2)] == [CONTENT] * 2
    assert server.requests == 1
    assert "%" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("path", "cause"), [("/cut", "cut after 1,000 of 256,000"), ("/other", "checksum"), ("/gone", "404")]
)
def test_a_failed_download_is_named_and_leaves_nothing(server, tmp_path, path, cause):
    with pytest.raises(SubbenchError, match=cause):
        make_download(server, path).path()
    assert [file for file in (tmp_path / "cache").rglob("*") if file.is_file()] == []
