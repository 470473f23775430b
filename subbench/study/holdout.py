"""Holds a test split out of one set of examples, a whole document at a time."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from functools import cache

from subbench.core.errors import SubbenchError
from subbench.core.example import Example
from subbench.core.grouping import group_items
from subbench.core.hashing import digest
from subbench.core.text import composed
from subbench.data.near_duplicates import bare_text, connected_groups, near_identical_pairs
from subbench.store.test_groups import BUILT_IN_GROUPINGS, field_groups

HELD_OUT_SHARE = 0.2
_LARGEST_SHARE = 0.4
"""A document with more of the examples than this would leave no fair split."""

Links = list[tuple[int, int]]
"""Pairs of passages, by their numbers, that belong on the same side."""


def hold_out(examples: Sequence[Example], group_by: str | None) -> tuple[list[Example], list[Example]]:
    """The training split and the test split. They depend on the examples alone, and not on their order."""
    documents = _documents(examples, group_by)
    # An interval needs two groups in the test, and training needs a third.
    fewest_documents = 2 if group_by and len(documents) > 2 else 1
    held_out: set[int] = set()
    for taken, document in enumerate(documents):
        if len(held_out) >= HELD_OUT_SHARE * len(examples) and taken >= fewest_documents:
            break
        held_out.update(document)
    if len(held_out) == len(examples):
        units = "passages" if group_by in (None, "passage", "example") else f"separate values of {group_by}"
        raise SubbenchError(f"There are too few {units} to hold out a test split. Give one as --test.")
    train = [example for index, example in enumerate(examples) if index not in held_out]
    test = [example for index, example in enumerate(examples) if index in held_out]
    return train, test


def _documents(examples: Sequence[Example], group_by: str | None) -> list[list[int]]:
    """The indices of each document's examples, in the order in which documents are held out."""
    largest = _LARGEST_SHARE * len(examples)
    bare = cache(bare_text)
    passage_numbers: dict[bytes, int] = {}
    passage_of = [passage_numbers.setdefault(bare(example.context), len(passage_numbers)) for example in examples]
    titles = [bare(example.title) or None for example in examples]

    firm_links: Links = []
    if group_by == "title":
        firm_links = _links(passage_of, titles)
    elif group_by and group_by not in BUILT_IN_GROUPINGS:
        firm_links = _links(passage_of, field_groups(group_by, examples))
    title_sizes = Counter(titles)
    titles = [title if title_sizes[title] <= largest else None for title in titles]
    title_links = _links(passage_of, titles)
    near_links = near_identical_pairs(list(passage_numbers))

    def document_numbers() -> list[int]:
        return connected_groups(len(passage_numbers), firm_links + near_links + title_links)

    # Shared passages can chain titles into one huge document, and a template can make all passages near-identical.
    # Such a document alone is taken apart: first into its passages, and then into those that are the same.
    document_of = document_numbers()
    for links in title_links, near_links:
        sizes = Counter(document_of[passage] for passage in passage_of)
        if max(sizes.values()) > largest:
            links[:] = [link for link in links if sizes[document_of[link[0]]] <= largest]
            document_of = document_numbers()

    def place(document: list[int]) -> tuple[bool, str]:
        names = {examples[index].title if titles[index] else examples[index].context for index in document}
        passages = sorted({examples[index].context for index in document})
        return len(document) > largest, min(digest(composed(name)) for name in names) + passages[0]

    return sorted(group_items(range(len(examples)), lambda index: document_of[passage_of[index]]).values(), key=place)


def _links(passage_of: Sequence[int], keys: Iterable[Hashable | None]) -> Links:
    """Links the passages of the examples that have the same key."""
    first_passage: dict[Hashable, int] = {}
    pairs = zip(passage_of, keys, strict=True)
    links = {(first_passage.setdefault(key, passage), passage) for passage, key in pairs if key is not None}
    return [(first, other) for first, other in links if first != other]
