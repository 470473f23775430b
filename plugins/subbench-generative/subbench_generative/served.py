"""The options of `openai:`, a chat model behind an OpenAI-compatible server."""

import os
from dataclasses import dataclass, replace
from typing import Self
from urllib.parse import urlsplit

import subbench
from subbench_generative.prompts import Prompting

_OPENAI_URL = "https://api.openai.com/v1"


@dataclass(frozen=True)
class Served(Prompting):
    """Only the name of the key's variable is held here, since options go into the store."""

    name: str
    url: str | None = subbench.option(None, "The server, up to and with /v1.", shown="OPENAI_BASE_URL, or OpenAI's")
    temperature: float = subbench.option(0.0, "Some reasoning models take only 1.", ge=0)
    version: str = subbench.option(
        "", "Any text that names the server's weights. With one, replies are kept for later studies.", public=True
    )
    key_env: str | None = subbench.option(
        None,
        "The variable that holds the key.",
        shown="OPENAI_API_KEY, unless url= names another server",
        affects_results=False,
    )
    concurrency: int = subbench.option(8, "Requests at once.", ge=1, affects_results=False)
    retries: int = subbench.option(8, "Further tries of a request that fails.", ge=0, affects_results=False)
    timeout: float = subbench.option(120.0, "Seconds to wait for a reply.", gt=0, affects_results=False)

    def prepare(self, setup: subbench.Setup) -> Self:
        default_url = (os.environ.get("OPENAI_BASE_URL") or _OPENAI_URL).rstrip("/")
        url = (self.url or default_url).rstrip("/")
        _check_url(url)
        key_env = self._choose_key_variable(is_default_server=url == default_url)
        if url == _OPENAI_URL and not (key_env and os.environ.get(key_env)):
            raise subbench.SubbenchError("OpenAI's server needs a key. Set OPENAI_API_KEY, or give another as url=.")
        return replace(self, url=url, key_env=key_env).with_recipe(setup.recipe)

    def fingerprint(self) -> str:
        return self.name

    def load(self) -> subbench.Runner:
        from subbench_generative.served_runner import ServedRunner

        return ServedRunner(self)

    def _choose_key_variable(self, is_default_server: bool) -> str | None:
        """OPENAI_API_KEY goes to no server but the default one, unless the user names that variable."""
        if not self.key_env:
            return "OPENAI_API_KEY" if is_default_server else None
        if not os.environ.get(self.key_env):
            # The value is not quoted, in case it is the key itself.
            raise subbench.SubbenchError("key_env= must be the name of a variable that is set to the key.")
        return self.key_env


def _check_url(url: str) -> None:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or "@" in url or parts.query or parts.fragment:
        raise subbench.SubbenchError(
            "The server's address must be a plain http or https URL, with no password or query, since the store "
            "keeps it. Put the key in a variable, and name that as key_env=NAME."
        )
