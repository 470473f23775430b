"""A chat model behind an OpenAI-compatible server."""

import os
from dataclasses import dataclass, replace
from typing import Self
from urllib.parse import urlsplit

import subbench
from subbench_generative.prompts import Prompting

_OPENAI = "https://api.openai.com/v1"


@dataclass(frozen=True)
class Served(Prompting):
    """Only the name of the key's variable is held here, since options go into the store."""

    name: str
    url: str | None = subbench.option(None, "The server, up to and with /v1.", shown="OPENAI_BASE_URL, or OpenAI's")
    temperature: float = subbench.option(0.0, "Some reasoning models take only 1.", ge=0)
    version: str = subbench.option(
        "", "Any text. Change it when the server has other weights under the same name.", public=True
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
        usual = (os.environ.get("OPENAI_BASE_URL") or _OPENAI).rstrip("/")
        url = (self.url or usual).rstrip("/")
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or "@" in url or parts.query or parts.fragment:
            raise subbench.SubbenchError(
                "The server's address must be a plain http or https URL, with no password or query, since the store "
                "keeps it. Put the key in a variable, and name that as key_env=NAME."
            )
        if self.key_env and not os.environ.get(self.key_env):
            # Not quoted, in case it is the key itself.
            raise subbench.SubbenchError("key_env= must be the name of a variable that is set to the key.")
        key_env = self.key_env or ("OPENAI_API_KEY" if url == usual else None)
        if url == _OPENAI and not os.environ.get(key_env or ""):
            raise subbench.SubbenchError("OpenAI's server needs a key. Set OPENAI_API_KEY, or give another as url=.")
        return replace(self, url=url, key_env=key_env).following(setup.recipe)

    def fingerprint(self) -> str:
        return self.name

    def load(self) -> subbench.Runner:
        from subbench_generative.client import Client

        return Client(self)
