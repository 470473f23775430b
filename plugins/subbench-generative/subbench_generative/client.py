"""Asks a server many questions at once, and keeps its replies."""

import json
import os
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from hashlib import sha256
from multiprocessing.pool import ThreadPool
from typing import Any

import openai

import subbench
from subbench import Answer, Example, SubbenchError, monitor
from subbench_generative.served import Served

_SECONDS_FOR_A_LOCK = 60


class Client:
    """OpenAI's library retries on 429, 5xx and lost connections, and obeys Retry-After."""

    def __init__(self, model: Served) -> None:
        self._model = model
        self._key = os.environ.get(model.key_env or "", "").strip()
        self._api = openai.OpenAI(
            base_url=model.url, api_key=self._key or "none", max_retries=model.retries, timeout=model.timeout
        )

    def run(self, sample: Sequence[Example], test: Sequence[Example], seed: int) -> list[Answer]:
        """If a request fails for good, so does the cell. The replies so far are kept for the next try."""
        model = self._model
        # OpenAI's newer models refuse the older name, and not every other server knows the newer.
        limit = "max_completion_tokens" if self._api.base_url.host == "api.openai.com" else "max_tokens"
        common = {"model": model.name.partition(":")[2], "temperature": model.temperature, limit: model.max_tokens}
        common |= {"seed": seed} if model.temperature else {}
        requests = [{**common, "messages": messages} for messages in model.conversations(sample, test)]
        keys = [sha256(json.dumps([model.url, model.version, one]).encode()).hexdigest() for one in requests]
        replies = self._replies(dict(zip(keys, requests, strict=True)))
        return [model.prediction(replies[key], example) for key, example in zip(keys, test, strict=True)]

    def _replies(self, requests: dict[str, dict[str, Any]]) -> dict[str, str]:
        monitor.progress("predicting", 0.0)
        with closing(_cache()) as cache:
            replies = {
                key: row[0]
                for key in requests
                for row in cache.execute("SELECT reply FROM replies WHERE key = ?", [key])
            }
        faults: list[SubbenchError] = []

        def ask(key: str) -> None:
            if not faults:
                try:
                    replies[key] = self._ask(requests[key])
                except SubbenchError as error:
                    faults.append(error)
                else:
                    with closing(_cache()) as cache, cache:
                        cache.execute("INSERT OR REPLACE INTO replies VALUES (?, ?)", [key, replies[key]])

        with ThreadPool(self._model.concurrency) as pool:  # Unlike an executor's, its threads don't delay Ctrl-C.
            for _ in pool.imap_unordered(ask, [key for key in requests if key not in replies]):
                monitor.progress("predicting", len(replies) / len(requests))
        if faults:
            raise faults[0]
        return replies

    def _ask(self, request: dict[str, Any]) -> str:
        try:
            choice = self._api.chat.completions.create(**request).choices[0]
            reply, ended = choice.message.content, choice.finish_reason
        except (openai.OpenAIError, AttributeError, IndexError, TypeError, ValueError) as error:
            # A server may quote the key back, so neither its words nor the exception that holds them go on as they are.
            said = str(error).replace(self._key, "[key]") if self._key else str(error)
            advice = " Name the key's variable as key_env=NAME." * isinstance(error, openai.AuthenticationError)
            raise SubbenchError(f"A request to {self._model.url} failed ({said[:300].rstrip('.')}).{advice}") from None
        thinking = "<think>" in (reply or "") and "</think>" not in (reply or "")
        if ended == "length" and (thinking or not reply):
            raise SubbenchError("A reply ran out of tokens before it gave an answer. Raise max_tokens=.")
        if not isinstance(reply, str) or ended not in ("stop", "length", "eos", "end_turn", None):
            raise SubbenchError(f"The server withheld a reply (its reason: {ended}), which is no answer to score.")
        return reply.replace(self._key, "[key]") if len(self._key) >= 16 else reply


def _cache() -> sqlite3.Connection:
    (folder := subbench.cache_folder()).mkdir(parents=True, exist_ok=True)
    cache = sqlite3.connect(folder / "openai-replies.sqlite", timeout=_SECONDS_FOR_A_LOCK)
    cache.execute("CREATE TABLE IF NOT EXISTS replies (key TEXT PRIMARY KEY, reply TEXT NOT NULL)")
    return cache
