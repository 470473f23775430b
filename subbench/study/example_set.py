"""Orders and hashes examples by their contents alone, so that nothing depends on the order of a file."""

import json
from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from hashlib import blake2b
from typing import Self

from subbench.core.example import Example
from subbench.core.garbage_collection import collector_paused
from subbench.core.hashing import digest

_HASH_BYTES = 12


class ExampleSet:
    """One split. Its `examples` are in an order of our own, which keeps each passage's questions together."""

    def __init__(self, in_file_order: Sequence[Example]) -> None:
        self.in_file_order = in_file_order
        self._shuffles: dict[int | str, list[int]] = {}

    def __len__(self) -> int:
        return len(self.in_file_order)

    @cached_property
    def examples(self) -> list[Example]:
        return [example for _, example in self._keyed_examples]

    @cached_property
    def _keys(self) -> list[bytes]:
        return [key for key, _ in self._keyed_examples]

    @cached_property
    @collector_paused()
    def _keyed_examples(self) -> list[tuple[bytes, Example]]:
        """Each example with its key, sorted by that.

        A key is three hashes in a row: of the context, of the question with its first answer, and of the rest. It
        leaves out what `extras_hash` covers.
        """
        hash_context = cache(_hash)
        keyed = []
        for example in self.in_file_order:
            answers = [(answer.text, answer.start) for answer in example.answers]
            first_answer = answers[0][0] if answers else ""
            real_id = "" if _is_row_number(example.id) else example.id
            rest = f"{real_id}\0{example.title}\0{example.language}\0{answers!a}\0{example.accepted!a}\0"
            key = hash_context(example.context) + _hash(f"{example.question}\0{first_answer}") + _hash(rest)
            keyed.append((key, example))
        has_twins = len({key for key, _ in keyed}) < len(keyed)
        if has_twins:
            keyed.sort(key=lambda pair: _fields_as_text(pair[1]))
        return sorted(keyed, key=lambda pair: pair[0])

    @cached_property
    def hash(self) -> str:
        """A name for the examples. It stays the same when a file without ids is sorted, or gets another column."""
        return self.hash_selection(range(len(self)))

    @cached_property
    def row_numbers_hash(self) -> str:
        """A hash of the ids that only number a file's rows. It is empty if there are none."""
        return _hash_all([example.id if _is_row_number(example.id) else "" for example in self.examples])

    @cached_property
    def extras_hash(self) -> str:
        """A hash of the row numbers and the extra fields, which only a plugin reads. It is empty if there are none."""
        return _hash_all([self.row_numbers_hash, *map(_fields_as_text, self.examples)])

    def hash_selection(self, indices: Iterable[int]) -> str:
        """Return a name for these examples in this order."""
        return blake2b(b"".join([self._keys[index] for index in indices]), digest_size=16).hexdigest()

    def shuffle(self, seed: int | str) -> list[int]:
        """Return the indices in a seeded order. Adding or removing an example leaves the others in the same order.

        Ids and titles play no part, so the same examples give the same samples from any file format.
        """
        if seed not in self._shuffles:
            salt = f"{seed}:".encode()
            draws = [blake2b(salt + key[: 2 * _HASH_BYTES], digest_size=8).digest() for key in self._keys]
            self._shuffles[seed] = sorted(range(len(self)), key=draws.__getitem__)
        return self._shuffles[seed]

    def sample_for_testing(self, size: int | None) -> Self:
        """Draw the sample that `--eval-size` asks for. It is the same in every study."""
        if size is None or size >= len(self):
            return self
        return type(self)([self.examples[index] for index in self.shuffle("test")[:size]])


def extend_key(key: str, *hashes: str) -> str:
    """Return a key that also covers these hashes. It is `key` itself if they are all empty."""
    return digest(key, hashes) if any(hashes) else key


def _is_row_number(example_id: str) -> bool:
    return example_id.startswith("row-") and example_id[4:].isdigit()


def _fields_as_text(example: Example) -> str:
    return json.dumps(dict(example.fields), sort_keys=True, default=str) if example.fields else ""


def _hash_all(texts: Sequence[str]) -> str:
    return _hash("\0".join(texts)).hex() if any(texts) else ""


def _hash(text: str) -> bytes:
    return blake2b(text.encode(), digest_size=_HASH_BYTES).digest()
