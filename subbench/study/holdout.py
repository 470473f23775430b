"""Holds a test split out of one set of examples, a whole document at a time."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from functools import cache
from math import inf

from subbench.core.errors import SubbenchError
from subbench.core.example import Example
from subbench.core.hashing import digest
from subbench.core.sequences import unique
from subbench.core.text import composed
from subbench.data.near_duplicates import PassageLikeness, bare_text, compare_passages, connected_groups
from subbench.store.group_numbers import BUILT_IN_GROUPINGS, require_groups
from subbench.study.leaks import repeat_keys

HELD_OUT_SHARE = 0.2
_LARGEST_SHARE = 0.4
"""A document with more of the examples than this would leave no fair split."""
_BOILERPLATE_SHARE = 0.2
"""If more of the passages than this are under several titles, the titles cut across the documents."""

Tie = list[int]
"""The indices of examples that belong on the same side."""


def hold_out(examples: Sequence[Example], group_by: str | None) -> tuple[list[Example], list[Example]]:
    """Return the training split and the test split. They depend on the examples alone, and not on their order."""
    titles = _find_document_titles(examples)
    groups = _find_groups(examples, group_by)
    documents = _find_documents(examples, titles, groups)
    documents.sort(key=lambda document: _rank_document(document, examples, titles))

    # An interval needs two groups in the test, and training needs a third.
    fewest_documents = 2 if group_by and len(documents) > 2 else 1
    held_out: set[int] = set()
    for documents_taken, document in enumerate(documents):
        if len(held_out) >= HELD_OUT_SHARE * len(examples) and documents_taken >= fewest_documents:
            break
        held_out.update(document)
    if len(held_out) == len(examples):
        raise _too_few_documents(group_by, len(set(groups) - {None}))
    train = [example for index, example in enumerate(examples) if index not in held_out]
    test = [example for index, example in enumerate(examples) if index in held_out]
    return train, test


def _too_few_documents(group_by: str | None, group_count: int) -> SubbenchError:
    if group_count > 2:
        return SubbenchError(
            f"The {group_count:,} values of {group_by} share so many passages that none can be held out without the "
            "others. Leave out --group-by, or give a test split as --test."
        )
    units = "passages" if group_by in (None, "passage", "example") else f"separate values of {group_by}"
    return SubbenchError(f"There are too few {units} to hold out a test split. Give one as --test.")


def _find_titles(examples: Sequence[Example]) -> list[bytes | None]:
    bare = cache(bare_text)
    return [bare(example.title) or None for example in examples]


def _find_document_titles(examples: Sequence[Example]) -> list[bytes | None]:
    """Return each example's title, or None if it has none or the title is too large to be one document."""
    titles = _find_titles(examples)
    sizes = Counter(titles)
    largest = _LARGEST_SHARE * len(examples)
    return [title if sizes[title] <= largest else None for title in titles]


def _find_groups(examples: Sequence[Example], group_by: str | None) -> Sequence[Hashable]:
    """Return each example's group of --group-by, or None. A passage or an example is kept whole without one."""
    if group_by == "title":
        return _find_titles(examples)
    if group_by and group_by not in BUILT_IN_GROUPINGS:
        return require_groups(group_by, examples)
    return [None] * len(examples)


def _find_documents(
    examples: Sequence[Example], titles: Sequence[Hashable], groups: Sequence[Hashable]
) -> list[list[int]]:
    """Return the indices of each document's examples.

    Where ties would chain too many examples together, the later ones below give way. What then leaks is left to
    `split_off_leaks`.
    """
    bare = cache(bare_text)
    bare_passages = [bare(example.context) for example in examples]
    passages = _number_keys(bare_passages)
    likeness = compare_passages(unique(bare_passages))
    families = [likeness.families[passage] for passage in passages]
    owners = list(zip(titles, groups, strict=True))

    title_ties = _tie_by_key(titles)
    copy_ties = [_tie_by_key(families), _tie_repeated_questions(examples, passages, likeness)]
    if _are_often_shared(families, owners):
        document_numbers = passages
        ties_by_rank = [*copy_ties, title_ties]
    else:
        # A passage under several titles is then boilerplate, such as "This article is a stub".
        document_numbers = _number_keys(zip(passages, owners, strict=True))
        ties_by_rank = [title_ties, _tie_by_key(passages), *copy_ties]

    document_numbers = _join_documents(document_numbers, _tie_by_key(groups), largest=inf)
    for ties in ties_by_rank:
        document_numbers = _join_documents(document_numbers, ties, largest=_LARGEST_SHARE * len(examples))
    return _tie_by_key(document_numbers)


def _are_often_shared(families: Sequence[int], owners: Sequence[Hashable]) -> bool:
    """Tell whether many families of passages are under more than one title or group."""
    owner_counts = Counter(family for family, _ in set(zip(families, owners, strict=True)))
    shared_count = sum(count > 1 for count in owner_counts.values())
    return shared_count > max(1, _BOILERPLATE_SHARE * len(owner_counts))


def _tie_by_key(keys: Iterable[Hashable]) -> list[Tie]:
    """Tie the examples that have the same key, unless it is None."""
    ties = defaultdict(list)
    for index, key in enumerate(keys):
        if key is not None:
            ties[key].append(index)
    return list(ties.values())


def _tie_repeated_questions(
    examples: Sequence[Example], passages: Sequence[int], likeness: PassageLikeness
) -> list[Tie]:
    """Tie the examples that have the same question and answer, on passages that are copies or overlap."""
    family_sizes = Counter(likeness.families)
    ties = defaultdict(list)
    for index, passage in enumerate(passages):
        if passage in likeness.overlaps or family_sizes[likeness.families[passage]] > 1:
            for key in repeat_keys(examples[index], likeness.circles(passage)):
                ties[key].append(index)
    return list(ties.values())


def _join_documents(document_numbers: list[int], ties: Iterable[Tie], largest: float) -> list[int]:
    """Return each example's document, once tied documents are one.

    A tie that would make a document of over `largest` examples joins nothing. Nor do ties that would together.
    """
    sizes = Counter(document_numbers)
    links = []
    for tie in ties:
        first, *others = {document_numbers[index] for index in tie}
        if others and sizes[first] + sum(sizes[other] for other in others) <= largest:
            links += [(first, other) for other in others]
    if not links:
        return document_numbers

    chains = connected_groups(max(sizes) + 1, links)
    chain_sizes = Counter(chains[document] for document in document_numbers)
    fair_links = [(first, other) for first, other in links if chain_sizes[chains[first]] <= largest]
    joined = connected_groups(len(chains), fair_links)
    return [joined[document] for document in document_numbers]


def _number_keys(keys: Iterable[Hashable]) -> list[int]:
    """Replace each key by a number, counting from 0 in the order in which they first appear."""
    numbers: dict[Hashable, int] = {}
    return [numbers.setdefault(key, len(numbers)) for key in keys]


def _rank_document(
    document: Sequence[int], examples: Sequence[Example], titles: Sequence[Hashable]
) -> tuple[bool, str, list[str], list[str]]:
    """Return a key that shuffles documents by their contents, and puts those that are too large last."""
    is_too_large = len(document) > _LARGEST_SHARE * len(examples)
    names = {examples[index].title if titles[index] else examples[index].context for index in document}
    passages = sorted({examples[index].context for index in document})
    questions = sorted(examples[index].question for index in document)
    return is_too_large, min(digest(composed(name)) for name in names), passages, questions
