"""The objective of extractive question answering: its loss, and the way from logits to text."""

from collections.abc import Sequence
from math import inf

import numpy as np
import torch
from torch import Tensor, nn

from subbench.core.errors import SubbenchError
from subbench.core.example import Answer
from subbench.training.network import Batch
from subbench.training.objective_interface import Objective
from subbench.training.packing import upload
from subbench.training.windows import Window


class SpanObjective(Objective):
    """Cross-entropy on the answer's first and last token. A window without the answer points at token 0."""

    def __init__(self, max_answer_length: int) -> None:
        super().__init__()
        self.max_answer_length = max_answer_length

    def loss(self, batch: Batch) -> Tensor:
        return self.span_loss(batch, batch.logits)

    @staticmethod
    def span_loss(batch: Batch, logits: Tensor) -> Tensor:
        """Return each window's loss for `logits` of the shape [tokens, 2]. A softmax covers one window's tokens."""
        gold_spans = np.array([window.answer or (0, 0) for window in batch.windows], np.int64)
        labels = upload(gold_spans, logits.device)
        padded_logits = batch.packing.pad(logits, -torch.inf)
        return nn.functional.cross_entropy(padded_logits, labels, reduction="none").mean(1)

    def predict(self, batch: Batch) -> Tensor:
        """Return each window's best span, in the shape [windows, 4].

        The columns are the span's score, its first token, its last token, and the score of giving no answer.
        """
        logits = batch.packing.pad(batch.logits)
        start_logits, end_logits = logits.masked_fill(_mask_unusable_tokens(batch)[..., None], -torch.inf).unbind(-1)
        longest = min(self.max_answer_length, batch.packing.width)
        # Both are [windows, first token, further tokens in the span].
        following_ends = nn.functional.pad(end_logits, (0, longest - 1), value=-torch.inf).unfold(1, longest, 1)
        span_scores = start_logits[..., None] + following_ends
        best_score, best_span = span_scores.flatten(1).max(1)
        first_token = best_span // longest
        last_token = first_token + best_span % longest
        no_answer_score = logits[:, 0].sum(1)
        return torch.stack([best_score, first_token, last_token, no_answer_score], dim=1)


def choose_answers(windows: Sequence[Window], spans: Tensor, abstain: bool = False) -> list[Answer]:
    """Return for each example the best span of all its windows, given what `SpanObjective.predict` returned.

    With `abstain`, an example gets no answer if every one of its windows scores that above the best span.
    """
    if spans.isnan().any():
        raise SubbenchError("The model's logits are NaN. Lower --learning-rate, or use --precision fp32.")
    answers = {window.index: Answer("") for window in windows}
    best_scores = dict.fromkeys(answers, -inf)
    lowest_no_answer_scores = dict.fromkeys(answers, inf)
    for window, (score, first_token, last_token, no_answer_score) in zip(windows, spans.tolist(), strict=True):
        index = window.index
        lowest_no_answer_scores[index] = min(lowest_no_answer_scores[index], no_answer_score)
        if score > best_scores[index]:
            best_scores[index] = score
            answers[index] = _slice_context(window, int(first_token), int(last_token))
    if abstain:
        for index, best_score in best_scores.items():
            if lowest_no_answer_scores[index] > best_score:
                answers[index] = Answer("")
    return list(answers.values())


def _mask_unusable_tokens(batch: Batch) -> Tensor:
    """Return [windows, width]: true where no answer can start or end, which is outside the context or on whitespace."""
    usable = np.zeros((len(batch.windows), batch.packing.width), bool)
    for usable_in_window, window in zip(usable, batch.windows, strict=True):
        context_end = window.context_start + len(window.offsets)
        usable_in_window[window.context_start : context_end] = window.offsets[:, 0] < window.offsets[:, 1]
    return upload(~usable, batch.logits.device)


def _slice_context(window: Window, first_token: int, last_token: int) -> Answer:
    start = int(window.offsets[first_token - window.context_start, 0])
    end = int(window.offsets[last_token - window.context_start, 1])
    return Answer(window.example.context[start:end], start)
