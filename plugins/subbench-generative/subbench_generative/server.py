"""Sends one request to an OpenAI-compatible server, and keeps the key out of all that comes back."""

import os
from typing import Any

import openai

from subbench import SubbenchError
from subbench_generative.prompts import Message
from subbench_generative.served import Served

Request = dict[str, Any]

_USUAL_FINISH_REASONS = ("stop", "length", "eos", "end_turn", None)
_SHORTEST_REAL_KEY = 16  # A shorter one, such as "none", is a placeholder that an answer may well contain.


class Server:
    """OpenAI's library retries on 429, 5xx and lost connections, and obeys Retry-After."""

    def __init__(self, model: Served) -> None:
        self._model = model
        self._api_key = os.environ.get(model.key_env or "", "").strip()
        self._api = openai.OpenAI(
            base_url=model.url, api_key=self._api_key or "none", max_retries=model.retries, timeout=model.timeout
        )

    def build_request(self, messages: list[Message], seed: int) -> Request:
        model = self._model
        # OpenAI's newer models refuse the older name, and not every other server knows the newer.
        limit_name = "max_completion_tokens" if self._api.base_url.host == "api.openai.com" else "max_tokens"
        name_on_server = model.name.partition(":")[2]
        request: Request = {"model": name_on_server, "temperature": model.temperature, limit_name: model.max_tokens}
        if model.temperature:
            request["seed"] = seed
        request["messages"] = messages
        return request

    def ask(self, request: Request) -> str:
        """Return the reply, or raise `SubbenchError` if there is none that can be scored."""
        try:
            choice = self._api.chat.completions.create(**request).choices[0]
            reply = choice.message.content
            finish_reason = choice.finish_reason
        except (openai.OpenAIError, AttributeError, IndexError, TypeError, ValueError) as error:
            # A server may quote the key back, so the exception that holds its words must not go on.
            raise self._explain_failure(error) from None
        if finish_reason == "length" and (not reply or _is_still_reasoning(reply)):
            raise SubbenchError("A reply ran out of tokens before it gave an answer. Raise max_tokens=.")
        if not isinstance(reply, str) or finish_reason not in _USUAL_FINISH_REASONS:
            raise SubbenchError(
                f"The server withheld a reply (its reason: {finish_reason}), which is no answer to score."
            )
        return self._hide_key(reply) if len(self._api_key) >= _SHORTEST_REAL_KEY else reply

    def _explain_failure(self, error: Exception) -> SubbenchError:
        cause = self._hide_key(str(error))[:300].rstrip(".")
        message = f"A request to {self._model.url} failed ({cause})."
        if isinstance(error, openai.AuthenticationError):
            message += " Name the key's variable as key_env=NAME."
        return SubbenchError(message)

    def _hide_key(self, text: str) -> str:
        return text.replace(self._api_key, "[key]") if self._api_key else text


def _is_still_reasoning(reply: str) -> bool:
    return "<think>" in reply and "</think>" not in reply
