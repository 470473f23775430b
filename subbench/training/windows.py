"""Cuts examples into windows of tokens."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from subbench.core.errors import SubbenchError
from subbench.core.example import Example

MAX_QUESTION_TOKENS = 64
_CHUNK = 2048  # Texts for one call of the tokenizer, whose results are bulky.

Ints = NDArray[np.int32]


@dataclass(frozen=True, slots=True, eq=False)
class Window:
    """One input of the encoder: a question, a stretch of its context, and the special tokens."""

    example: Example
    index: int
    """Of the example, in the list that was cut."""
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


class Windower:
    """Tokenizes each context once, whole, and joins its windows to the question by position."""

    def __init__(self, tokenizer: Any, max_length: int, stride: int) -> None:
        self.max_length, self.stride = max_length, stride
        self._contexts: dict[str, tuple[Ints, Ints]] = {}
        self._tokenizer = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        self._tokenizer.encode_special_tokens = True  # "[SEP]" in a context is text.
        # A unigram model finds "<pad>" in its own vocabulary anyway, and RoBERTa gives that id no position.
        marks = tokenizer.pad_token_id, tokenizer.sep_token_id, tokenizer.cls_token_id
        self._stand_ins = {} if tokenizer.unk_token_id is None else dict.fromkeys(marks, tokenizer.unk_token_id)

        pair = self._tokenizer.encode("a", "a")
        question, context = ([i for i, of in enumerate(pair.sequence_ids) if of == side] for side in (0, 1))
        parts = slice(question[0]), slice(question[-1] + 1, context[0]), slice(context[-1] + 1, None)
        self._special_ids = [pair.ids[part] for part in parts]
        self._special_types = [pair.type_ids[part] for part in parts]
        self._text_types = pair.type_ids[question[0]], pair.type_ids[context[0]]
        self._room = max_length - sum(map(len, self._special_ids))
        # It would trim offsets, and not always rightly. `_tokenize_contexts` does that instead.
        self._tokenizer.post_processor = None

    def questions(self, examples: Sequence[Example]) -> list[list[int]]:
        """The tokens of each question, uncapped. Refuses a stride that leaves windows no way forward."""
        texts = [example.question.strip() for example in examples]
        questions = [
            self._as_text(encoding.ids)
            for start in range(0, len(texts), _CHUNK)
            for encoding in self._tokenizer.encode_batch_fast(texts[start : start + _CHUNK], add_special_tokens=False)
        ]
        longest = min(max(map(len, questions), default=0), MAX_QUESTION_TOKENS)
        if self.stride >= (room := self._room - longest):
            advice = f"Give a --stride under {room}, or raise --max-length" if room > 0 else "Raise --max-length"
            raise SubbenchError(
                f"--stride {self.stride} is the overlap between windows, but --max-length {self.max_length} "
                f"leaves only {max(room, 0)} tokens for the context beside the longest question. "
                f"{advice}."
            )
        return questions

    def cut(self, examples: Sequence[Example]) -> list[Window]:
        """At least one window for each example, in order. Every token of a context lies in one or more."""
        questions = self.questions(examples)
        self._tokenize_contexts(examples)
        windows = []
        for index, (example, whole_question) in enumerate(zip(examples, questions, strict=True)):
            ids, offsets = self._contexts[example.context]
            question = whole_question[:MAX_QUESTION_TOKENS]
            room = self._room - len(question)
            span = _answer_tokens(example, offsets)
            context_start = len(self._special_ids[0]) + len(question) + len(self._special_ids[1])
            for start in range(0, max(len(ids) - self.stride, 1), room - self.stride):
                stop = min(start + room, len(ids))
                shift = context_start - start
                types = [self._text_types[0]] * len(question), np.full(stop - start, self._text_types[1])
                windows.append(
                    Window(
                        example,
                        index,
                        _joined(self._special_ids, question, ids[start:stop]),
                        _joined(self._special_types, *types),
                        context_start,
                        offsets[start:stop],
                        (span[0] + shift, span[1] + shift) if span and start <= span[0] <= span[1] < stop else None,
                        len(question) < len(whole_question),
                    )
                )
        return windows

    def _tokenize_contexts(self, examples: Sequence[Example]) -> None:
        new = list({example.context for example in examples} - self._contexts.keys())
        for start in range(0, len(new), _CHUNK):
            texts = new[start : start + _CHUNK]
            for text, tokens in zip(texts, self._tokenizer.encode_batch(texts, add_special_tokens=False), strict=True):
                ids = np.array(self._as_text(tokens.ids), np.int32)
                self._contexts[text] = ids, _trimmed(text, tokens.offsets)

    def _as_text(self, ids: list[int]) -> list[int]:
        return list(map(self._stand_ins.get, ids, ids))


def _joined(special: Sequence[list[int]], question: list[int], context: NDArray[Any]) -> Ints:
    return np.concatenate([special[0] + question + special[1], context, special[2]]).astype(np.int32)


def _trimmed(text: str, offsets: Sequence[tuple[int, int]]) -> Ints:
    """Offsets without the whitespace that byte-level and SentencePiece tokens carry."""
    visible = np.flatnonzero(~np.strings.isspace(np.frombuffer(text.encode("utf-32-le"), "<U1")))
    first, after = np.searchsorted(visible, np.array(offsets, np.int32).reshape(-1, 2)).T
    trimmed = np.zeros((len(offsets), 2), np.int32)
    solid = first < after
    trimmed[solid, 0] = visible[first[solid]]
    trimmed[solid, 1] = visible[after[solid] - 1] + 1
    return trimmed


def _answer_tokens(example: Example, offsets: Ints) -> tuple[int, int] | None:
    """The first and last of the tokens that overlap the answer."""
    answer = example.answer
    if answer is None or answer.start is None:
        return None
    covering = np.flatnonzero((offsets[:, 1] > answer.start) & (offsets[:, 0] < answer.start + len(answer.text)))
    return (int(covering[0]), int(covering[-1])) if len(covering) else None
