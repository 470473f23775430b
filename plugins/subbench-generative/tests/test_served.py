import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import subbench

KEY = "sk-a-key-that-must-stay-secret"


class Handler(BaseHTTPRequestHandler):
    """Replies with its first demonstration's answer, unless `server.fault(number of the request)` gives another."""

    def do_POST(self):
        server, request = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with server.lock:
            server.requests.append((request, self.headers["Authorization"]))
            number, server.open = len(server.requests), server.open + 1
            server.most = max(server.most, server.open)
        time.sleep(0.02)
        reply = {"choices": [{"message": {"content": request["messages"][1]["content"]}, "finish_reason": "stop"}]}
        status, body = server.fault(number) or (200, reply)
        with server.lock:
            server.open -= 1
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        vars(server).update(requests=[], lock=threading.Lock(), open=0, most=0, fault=lambda _: None)
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        for name, value in {"OPENAI_BASE_URL": server.url, "OPENAI_API_KEY": KEY, "NO_PROXY": "127.0.0.1"}.items():
            monkeypatch.setenv(name, value)
        monkeypatch.setenv("SUBBENCH_CACHE", str(tmp_path / "cache"))
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def study(server, tmp_path):
    def run(options="", out="store"):
        usual = {
            "axis": "answer_length",
            "dataset": "demo",
            "sizes": [4],
            "seeds": 1,
            "eval_size": 12,
            "control": False,
        }
        return subbench.run(model=f"openai:chat{options}", metric="predicted_length", out=tmp_path / out, **usual)

    return run


def test_demonstrations_come_from_the_training_subdomain_and_requests_overlap(study, server):
    lengths = {row["trained_on"]: row["score"] for row in study().rows}
    assert lengths["short"] == 1 < lengths["long"]
    assert {(len(request["messages"]), key) for request, key in server.requests} == {(9, f"Bearer {KEY}")}
    assert 1 < server.most <= 8


def test_429_and_5xx_are_retried_and_replies_are_cached(study, server):
    server.fault = lambda number: ([429, 500, 503][number % 3], {}) if number <= 6 else None
    rows = study().rows
    assert len(server.requests) == 24 + 6
    assert study(":concurrency=2", out="another").rows == rows
    assert len(server.requests) == 24 + 6


@pytest.mark.parametrize(
    "fault",
    [
        (500, {}),
        (401, {"error": {"message": f"Bad key {KEY}"}}),
        (200, {"choices": []}),
        (200, "busy"),
        (200, {"choices": [{"message": {"content": None}, "finish_reason": "content_filter"}]}),
        (200, {"choices": [{"message": {"content": ""}, "finish_reason": "length"}]}),
    ],
)
def test_a_failed_request_fails_its_cell_and_the_key_is_nowhere(study, server, tmp_path, capsys, fault):
    server.fault = lambda number: fault if number > 17 else None
    with pytest.raises(subbench.StudyFailed) as raised:
        study(":retries=1")
    assert {row["trained_on"] for row in raised.value.results.rows} == {"short"}
    server.fault, before = lambda _: None, len(server.requests)
    study()
    assert len(server.requests) - before == 24 - 17
    assert KEY not in str(raised.value) + raised.value.failures[0].traceback + "".join(capsys.readouterr())
    assert not [file for file in tmp_path.rglob("*") if file.is_file() and KEY.encode() in file.read_bytes()]


def test_the_usual_key_goes_to_no_other_server(study, server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url + "/elsewhere")
    study(f":url={server.url}")
    assert KEY not in str(server.requests)


def test_an_address_that_holds_a_secret_is_refused(study, server):
    for url in server.url.replace("//", f"//me:{KEY}@"), f"{server.url}?key={KEY}":
        with pytest.raises(subbench.SubbenchError, match="no password or query") as raised:
            study(f":url={url}")
        assert KEY not in str(raised.value)
