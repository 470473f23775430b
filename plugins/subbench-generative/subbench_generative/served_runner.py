"""Asks a server a cell's questions, many at once, and decides which earlier replies may stand in for new ones.

subbench can't see a server's weights. With `version=` the user vouches for them, so replies are kept for good.
Without it, a reply is kept on disk only until its cell is finished, so that a cell that failed can be resumed.
"""

import json
from collections.abc import Mapping, Sequence
from hashlib import sha256
from multiprocessing.pool import ThreadPool

from subbench import Answer, Example, SubbenchError, monitor
from subbench_generative import reply_cache
from subbench_generative.served import Served
from subbench_generative.server import Request, Server


class ServedRunner:
    """The runner of `openai:`. It lives for one run, and asks nothing twice in that time."""

    def __init__(self, model: Served) -> None:
        self._model = model
        self._server = Server(model)
        self._replies: dict[str, str] = {}
        """The replies of this run, by the hashes of their requests. Sizes above `shots` repeat the same requests."""

    def run(self, sample: Sequence[Example], test: Sequence[Example], seed: int) -> list[Answer]:
        """If a request fails for good, so does the cell. The replies so far are kept for the next try."""
        monitor.progress("predicting", 0.0)
        model = self._model
        requests = [self._server.build_request(messages, seed) for messages in model.build_conversations(sample, test)]
        hashes = [_hash([model.url, model.version, request]) for request in requests]
        cell_prefix = "" if model.version else _hash([hashes, len(sample), seed])
        cache_keys = {request_hash: cell_prefix + request_hash for request_hash in hashes}

        self._read_cached_replies(cache_keys)
        self._ask_for_missing_replies(dict(zip(hashes, requests, strict=True)), cache_keys)
        if not model.version:
            reply_cache.delete_replies(cache_keys.values())
        replies = [self._replies[request_hash] for request_hash in hashes]
        return [model.parse_reply(reply, example) for reply, example in zip(replies, test, strict=True)]

    def _read_cached_replies(self, cache_keys: Mapping[str, str]) -> None:
        cached = reply_cache.read_replies(cache_keys.values())
        self._replies |= {request_hash: cached[key] for request_hash, key in cache_keys.items() if key in cached}
        if cached and not self._model.version:
            monitor.note(
                f"{len(cached):,} of the replies came from an earlier try that did not finish. "
                "If the server's weights have changed since then, run it again with version=NAME."
            )

    def _ask_for_missing_replies(self, requests: Mapping[str, Request], cache_keys: Mapping[str, str]) -> None:
        """After a failure no more requests are sent, but the replies to those under way are still kept."""
        missing = [request_hash for request_hash in requests if request_hash not in self._replies]
        failures: list[SubbenchError] = []

        def ask_and_keep(request_hash: str) -> None:
            if failures:
                return
            try:
                reply = self._server.ask(requests[request_hash])
            except SubbenchError as error:
                failures.append(error)
                return
            self._replies[request_hash] = reply
            reply_cache.write_reply(cache_keys[request_hash], reply)

        answered = len(requests) - len(missing)
        with ThreadPool(self._model.concurrency) as pool:  # Unlike an executor's, its threads don't delay Ctrl-C.
            for _ in pool.imap_unordered(ask_and_keep, missing):
                if not failures:
                    answered += 1
                    monitor.progress("predicting", answered / len(requests))
        if failures:
            raise failures[0]


def _hash(value: object) -> str:
    return sha256(json.dumps(value).encode()).hexdigest()
