"""Cuts examples into windows of tokens."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from subbench.core.errors import SubbenchError
from subbench.core.example import Example

MAX_QUESTION_TOKENS = 64
_TEXTS_PER_CALL = 2048  # The tokenizer's results are bulky.

Ints = NDArray[np.int32]


@dataclass(frozen=True, slots=True, eq=False)
class Window:
    """One input of the encoder: a question, a stretch of its context, and the special tokens."""

    example: Example
    index: int
    """The place of the example in the list that was cut."""
    ids: Ints
    types: Ints
    context_start: int
    """The position in `ids` of the first context token."""
    offsets: Ints
    """For each context token here, its start and end in the context. A token of whitespace is empty."""
    answer: tuple[int, int] | None
    """The positions in `ids` of the answer's first and last token, if all of it is here."""
    question_cut: bool

    def __len__(self) -> int:
        return len(self.ids)


@dataclass(frozen=True, slots=True)
class _TokenizedContext:
    ids: Ints
    offsets: Ints


@dataclass(frozen=True)
class _SpecialTokens:
    """The ids, or the token types, that a tokenizer puts around a question and its context."""

    before: list[int]
    between: list[int]
    after: list[int]

    def surround(self, question: list[int], context: NDArray[Any]) -> Ints:
        return np.concatenate([self.before + question + self.between, context, self.after]).astype(np.int32)


class _PairTemplate:
    """How a tokenizer joins a question and a context, as learnt from one pair."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        pair = tokenizer.encode("a", "a")
        question = [position for position, side in enumerate(pair.sequence_ids) if side == 0]
        context = [position for position, side in enumerate(pair.sequence_ids) if side == 1]
        before = slice(question[0])
        between = slice(question[-1] + 1, context[0])
        after = slice(context[-1] + 1, None)
        self.ids = _SpecialTokens(pair.ids[before], pair.ids[between], pair.ids[after])
        self.types = _SpecialTokens(pair.type_ids[before], pair.type_ids[between], pair.type_ids[after])
        self.question_type: int = pair.type_ids[question[0]]
        self.context_type: int = pair.type_ids[context[0]]
        self.tokens_before_context = len(self.ids.before) + len(self.ids.between)
        self.special_token_count = self.tokens_before_context + len(self.ids.after)


class Windower:
    """Tokenizes each context once, whole, and joins its windows to the question by position.

    Two threads may cut at once. At worst, both tokenize a context.
    """

    def __init__(self, tokenizer: Any, max_length: int, stride: int) -> None:
        self.max_length = max_length
        self.stride = stride
        self._contexts: dict[str, _TokenizedContext] = {}

        self._tokenizer = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        self._tokenizer.encode_special_tokens = True  # "[SEP]" in a context is text.
        self._template = _PairTemplate(self._tokenizer)
        self._room_for_text = max_length - self._template.special_token_count
        # The post-processor would trim offsets, and not always rightly. `_trim_whitespace` does that instead.
        self._tokenizer.post_processor = None

        # A unigram model finds "<pad>" in its own vocabulary anyway, and RoBERTa gives that id no position.
        self._replacement_ids: dict[int, int] = {}
        if tokenizer.unk_token_id is not None:
            special_ids = [tokenizer.pad_token_id, tokenizer.sep_token_id, tokenizer.cls_token_id]
            self._replacement_ids = dict.fromkeys(special_ids, tokenizer.unk_token_id)

    def questions(self, examples: Sequence[Example]) -> list[list[int]]:
        """Return the tokens of each question, uncapped. Refuse a stride that leaves windows no way forward."""
        questions: list[list[int]] = []
        for texts in _split_into_calls([example.question.strip() for example in examples]):
            encodings = self._tokenizer.encode_batch_fast(texts, add_special_tokens=False)
            questions += [self._replace_special_ids(encoding.ids) for encoding in encodings]
        longest_question = max(map(len, questions), default=0)
        self._check_stride(min(longest_question, MAX_QUESTION_TOKENS))
        return questions

    def cut(self, examples: Sequence[Example]) -> list[Window]:
        """Return at least one window for each example, in order. Every token of a context lies in one or more."""
        questions = self.questions(examples)
        self._tokenize_new_contexts(examples)
        windows: list[Window] = []
        for index, (example, question) in enumerate(zip(examples, questions, strict=True)):
            windows += self._cut_example(example, index, question)
        return windows

    def _cut_example(self, example: Example, index: int, whole_question: list[int]) -> Iterator[Window]:
        template = self._template
        context = self._contexts[example.context]
        answer_span = _find_answer_tokens(example, context.offsets)
        question = whole_question[:MAX_QUESTION_TOKENS]
        question_types = [template.question_type] * len(question)
        context_start = template.tokens_before_context + len(question)
        room_for_context = self._room_for_text - len(question)
        # A window that started any later would hold only tokens that it shares with the one before.
        start_limit = max(len(context.ids) - self.stride, 1)
        for start in range(0, start_limit, room_for_context - self.stride):
            stop = min(start + room_for_context, len(context.ids))
            answer = None
            if answer_span is not None and start <= answer_span[0] and answer_span[1] < stop:
                shift = context_start - start
                answer = (answer_span[0] + shift, answer_span[1] + shift)
            yield Window(
                example,
                index,
                ids=template.ids.surround(question, context.ids[start:stop]),
                types=template.types.surround(question_types, np.full(stop - start, template.context_type)),
                context_start=context_start,
                offsets=context.offsets[start:stop],
                answer=answer,
                question_cut=len(question) < len(whole_question),
            )

    def _check_stride(self, question_tokens: int) -> None:
        room = self._room_for_text - question_tokens
        if self.stride >= room:
            advice = f"Give a --stride under {room}, or raise --max-length" if room > 0 else "Raise --max-length"
            raise SubbenchError(
                f"--stride {self.stride} is the overlap between windows, but --max-length {self.max_length} "
                f"leaves only {max(room, 0)} tokens for the context beside the longest question. "
                f"{advice}."
            )

    def _tokenize_new_contexts(self, examples: Sequence[Example]) -> None:
        new_contexts = {example.context for example in examples} - self._contexts.keys()
        for texts in _split_into_calls(list(new_contexts)):
            encodings = self._tokenizer.encode_batch(texts, add_special_tokens=False)
            for text, encoding in zip(texts, encodings, strict=True):
                ids = np.array(self._replace_special_ids(encoding.ids), np.int32)
                self._contexts[text] = _TokenizedContext(ids, _trim_whitespace(text, encoding.offsets))

    def _replace_special_ids(self, ids: list[int]) -> list[int]:
        # Each id is its own default. This runs on every token, and `map` is faster than a comprehension.
        return list(map(self._replacement_ids.get, ids, ids))


def _split_into_calls(texts: list[str]) -> list[list[str]]:
    return [texts[start : start + _TEXTS_PER_CALL] for start in range(0, len(texts), _TEXTS_PER_CALL)]


def _trim_whitespace(text: str, offsets: Sequence[tuple[int, int]]) -> Ints:
    """Return the offsets without the whitespace that byte-level and SentencePiece tokens carry."""
    characters = np.frombuffer(text.encode("utf-32-le"), "<U1")
    visible_positions = np.flatnonzero(~np.strings.isspace(characters))
    untrimmed = np.array(offsets, np.int32).reshape(-1, 2)
    # A token's visible characters are `visible_positions[first:stop]`.
    first, stop = np.searchsorted(visible_positions, untrimmed).T
    is_visible = first < stop
    trimmed = np.zeros((len(offsets), 2), np.int32)
    trimmed[is_visible, 0] = visible_positions[first[is_visible]]
    trimmed[is_visible, 1] = visible_positions[stop[is_visible] - 1] + 1
    return trimmed


def _find_answer_tokens(example: Example, offsets: Ints) -> tuple[int, int] | None:
    """Return the first and the last of the context's tokens that overlap the answer."""
    answer = example.answer
    if answer is None or answer.start is None:
        return None
    answer_end = answer.start + len(answer.text)
    overlapping = np.flatnonzero((offsets[:, 1] > answer.start) & (offsets[:, 0] < answer_end))
    if len(overlapping) == 0:
        return None
    return int(overlapping[0]), int(overlapping[-1])
