"""Keeps a server's replies on disk, by key. Any thread or process may call these functions."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager

import subbench

_SECONDS_FOR_A_LOCK = 60


def read_replies(keys: Iterable[str]) -> dict[str, str]:
    """Return the replies that are kept under any of `keys`."""
    replies = {}
    with _open_transaction() as database:
        for key in keys:
            row = database.execute("SELECT reply FROM replies WHERE key = ?", [key]).fetchone()
            if row is not None:
                replies[key] = row[0]
    return replies


def write_reply(key: str, reply: str) -> None:
    with _open_transaction() as database:
        database.execute("INSERT OR REPLACE INTO replies VALUES (?, ?)", [key, reply])


def delete_replies(keys: Iterable[str]) -> None:
    with _open_transaction() as database:
        database.executemany("DELETE FROM replies WHERE key = ?", [[key] for key in keys])


@contextmanager
def _open_transaction() -> Iterator[sqlite3.Connection]:
    folder = subbench.cache_folder()
    folder.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(folder / "openai-replies.sqlite", timeout=_SECONDS_FOR_A_LOCK)) as database:
        database.execute("CREATE TABLE IF NOT EXISTS replies (key TEXT PRIMARY KEY, reply TEXT NOT NULL)")
        with database:
            yield database
