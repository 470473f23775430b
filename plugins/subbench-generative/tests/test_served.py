"""`openai:` against a mock server: requests, retries, kept replies and the key."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import subbench

KEY = "sk-a-key-that-must-stay-secret"


def reply_with(text):
    return 200, {"choices": [{"message": {"content": text}, "finish_reason": "stop"}]}


class Handler(BaseHTTPRequestHandler):
    """Replies with its first demonstration's answer, unless `server.fault(number of the request)` gives another."""

    def do_POST(self):
        server = self.server
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with server.lock:
            server.requests.append((request, self.headers["Authorization"]))
            number = len(server.requests)
            server.open_requests += 1
            server.most_open_requests = max(server.most_open_requests, server.open_requests)
        time.sleep(0.02)
        status, body = server.fault(number) or reply_with(request["messages"][1]["content"])
        with server.lock:
            server.open_requests -= 1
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
        server.requests = []
        server.lock = threading.Lock()
        server.open_requests = 0
        server.most_open_requests = 0
        server.fault = lambda _: None
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        for name, value in {"OPENAI_BASE_URL": server.url, "OPENAI_API_KEY": KEY, "NO_PROXY": "127.0.0.1"}.items():
            monkeypatch.setenv(name, value)
        monkeypatch.setenv("SUBBENCH_CACHE", str(tmp_path / "cache"))
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def study(server, tmp_path):
    def run(options="", out="store", **changes):
        """Run two cells of 12 requests each."""
        settings = {
            "axis": "answer_length",
            "dataset": "demo",
            "sizes": [4],
            "seeds": 1,
            "eval_size": 12,
            "control": False,
        }
        return subbench.run(
            model=f"openai:chat{options}", metric="predicted_length", out=tmp_path / out, **settings | changes
        )

    return run


def test_demonstrations_come_from_the_training_subdomain_and_requests_overlap(study, server):
    lengths = {row["trained_on"]: row["score"] for row in study().rows}
    assert lengths["short"] == 1 < lengths["long"]
    assert {(len(request["messages"]), key) for request, key in server.requests} == {(9, f"Bearer {KEY}")}
    assert 1 < server.most_open_requests <= 8


def test_429_and_5xx_are_retried(study, server):
    server.fault = lambda number: ([429, 500, 503][number % 3], {}) if number <= 6 else None
    study()
    assert len(server.requests) == 24 + 6


def test_without_a_version_a_new_store_gets_the_replies_of_new_weights(study, server):
    study()
    server.fault = lambda _: reply_with("seven words from the new weights here")
    results = study(out="another")
    assert {row["score"] for row in results.rows} == {7}
    assert len(server.requests) == 24 + 24
    assert not [note for note in results.notes if "earlier try" in note]


def test_with_a_version_replies_are_kept_until_it_changes(study, server):
    rows = study(":version=one").rows
    server.fault = lambda _: reply_with("seven words from the new weights here")
    assert study(":version=one,concurrency=2", out="another").rows == rows
    assert len(server.requests) == 24
    assert {row["score"] for row in study(":version=two", out="third").rows} == {7}


def test_a_resumed_cell_says_so_and_then_keeps_nothing(study, server):
    server.fault = lambda number: (400, {}) if number > 17 else None
    with pytest.raises(subbench.StudyFailed):
        study()
    server.fault = lambda _: None
    assert any("5 of the replies came from an earlier try" in note for note in study().notes)
    server.requests.clear()
    study(out="another")
    assert len(server.requests) == 24


def test_sizes_above_shots_cost_no_requests_and_the_results_say_what_was_shown(study, server):
    results = study(sizes=[4, 410])
    assert len(server.requests) == 24
    (note,) = [note for note in results.notes if "prompt" in note]
    assert "4 of the sample's examples went into its prompt, and it was trained on none." in note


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
    server.fault = lambda _: None
    server.requests.clear()
    study()
    assert len(server.requests) == 24 - 17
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
