"""Seeded orders and samples that depend on the examples' contents alone, never on the order of a file."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from hashlib import blake2b
from typing import Self

from subbench.core.contracts import MIXED
from subbench.core.example import Example
from subbench.core.garbage_collection import collector_paused
from subbench.core.hashing import digest

_BYTES = 12


class ExampleSet:
    """Examples, as they were `given` and in an order of our own, which keeps each passage's questions together."""

    def __init__(self, given: Sequence[Example]) -> None:
        self.given = given
        self._orders: dict[int | str, list[int]] = {}

    def __len__(self) -> int:
        return len(self.given)

    @cached_property
    def examples(self) -> list[Example]:
        return [example for _, example in self._keyed]

    @cached_property
    def _keys(self) -> list[bytes]:
        return [key for key, _ in self._keyed]

    @cached_property
    @collector_paused()
    def _keyed(self) -> list[tuple[bytes, Example]]:
        """A key hashes the context, then the question and first answer, then the rest but for `extras_hash`'s part."""
        context_hash = cache(_hash)
        keyed = []
        for example in self.given:
            answers = [(answer.text, answer.start) for answer in example.answers]
            asked = _hash(f"{example.question}\0{answers[0][0] if answers else ''}")
            own_id = "" if _is_row_number(example.id) else example.id
            rest = f"{own_id}\0{example.title}\0{example.language}\0{answers!a}\0{example.accepted!a}\0"
            keyed.append((context_hash(example.context) + asked + _hash(rest), example))
        if len({key for key, _ in keyed}) < len(keyed):  # Twins are ordered by their fields.
            keyed.sort(key=lambda pair: _fields_as_text(pair[1]))
        return sorted(keyed, key=lambda pair: pair[0])

    @cached_property
    def hash(self) -> str:
        """It is the same when a file without ids is sorted, or gets another column."""
        return self.hash_of(range(len(self)))

    @cached_property
    def row_numbers_hash(self) -> str:
        """Of the ids that only number a file's rows. Empty if there are none."""
        return _hash_all([example.id if _is_row_number(example.id) else "" for example in self.examples])

    @cached_property
    def extras_hash(self) -> str:
        """Of what `hash` leaves out: row numbers and extra fields. Only a plugin can read those. Empty if none."""
        return _hash_all([self.row_numbers_hash, *map(_fields_as_text, self.examples)])

    def hash_of(self, indices: Iterable[int]) -> str:
        """A name for these examples in this order."""
        return blake2b(b"".join([self._keys[index] for index in indices]), digest_size=16).hexdigest()

    def order(self, seed: int | str) -> list[int]:
        """A shuffle of the indices. Adding or removing an example leaves the others in the same order.

        Ids and titles play no part, so the same examples give the same samples from any file format.
        """
        if seed not in self._orders:
            salt = f"{seed}:".encode()
            draws = [blake2b(salt + key[: 2 * _BYTES], digest_size=8).digest() for key in self._keys]
            self._orders[seed] = sorted(range(len(self)), key=draws.__getitem__)
        return self._orders[seed]

    def first(self, size: int | None) -> Self:
        """A sample for testing, the same in every study."""
        if size is None or size >= len(self):
            return self
        return type(self)([self.examples[index] for index in self.order("test")[:size]])

    def orders(self, seed: int, labels: Sequence[str | None], subdomains: Iterable[str]) -> dict[str, list[int]]:
        """The order in which each subdomain, and the control, draws the examples that can be trained on."""
        mixed = [index for index in self.order(seed) if labels[index] and self.examples[index].trainable]
        return {name: [index for index in mixed if labels[index] == name] for name in subdomains} | {MIXED: mixed}


@dataclass(frozen=True)
class Sample:
    """The first `size` of an order of a pool's examples."""

    pool: ExampleSet
    order: Sequence[int]
    size: int

    @cached_property
    def hash(self) -> str:
        return self.pool.hash_of(self.order[: self.size])


def with_extras(key: str, *extras: str) -> str:
    """A key that also covers these hashes. It is `key` itself if they are empty."""
    return digest(key, extras) if any(extras) else key


def _is_row_number(example_id: str) -> bool:
    return example_id.startswith("row-") and example_id[4:].isdigit()


def _fields_as_text(example: Example) -> str:
    return json.dumps(dict(example.fields), sort_keys=True, default=str) if example.fields else ""


def _hash_all(texts: Sequence[str]) -> str:
    return _hash("\0".join(texts)).hex() if any(texts) else ""


def _hash(text: str) -> bytes:
    return blake2b(text.encode(), digest_size=_BYTES).digest()
