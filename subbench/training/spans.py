"""Extractive question answering: the loss, and the way from logits to text."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from subbench.core.errors import SubbenchError
from subbench.core.example import Answer
from subbench.training.loop import Objective
from subbench.training.network import Batch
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
        """Each window's loss for `logits`, [tokens, 2]. The softmax covers the window's own tokens only."""
        labels = upload(np.array([window.answer or (0, 0) for window in batch.windows], np.int64), logits.device)
        return nn.functional.cross_entropy(batch.packing.pad(logits, -torch.inf), labels, reduction="none").mean(1)

    def predict(self, batch: Batch) -> Tensor:
        """[windows, 4]: the score, first token and last token of the best valid span, and the score of no answer."""
        allowed = np.zeros((len(batch.windows), batch.packing.width), bool)
        for row, window in zip(allowed, batch.windows, strict=True):
            row[window.context_start :][: len(window.offsets)] = window.offsets[:, 0] < window.offsets[:, 1]
        barred = upload(~allowed, batch.logits.device)
        logits = batch.packing.pad(batch.logits)
        starts, ends = logits.masked_fill(barred[..., None], -torch.inf).unbind(-1)
        reach = min(self.max_answer_length, batch.packing.width)
        ends_from = nn.functional.pad(ends, (0, reach - 1), value=-torch.inf).unfold(1, reach, 1)
        score, best = (starts[..., None] + ends_from).flatten(1).max(1)
        first = best // reach
        return torch.stack([score, first, first + best % reach, logits[:, 0].sum(1)], dim=1)


def answers(windows: Sequence[Window], spans: Tensor, abstain: bool = False) -> list[Answer]:
    """For each example, the best span of all its windows, as a slice of its context.

    With `abstain`, it is no answer if every window scores that above the best span.
    """
    if spans.isnan().any():
        raise SubbenchError("The model's logits are NaN. Lower --learning-rate, or use --precision fp32.")
    found = {window.index: (-np.inf, Answer("")) for window in windows}
    doubt = dict.fromkeys(found, np.inf if abstain else -np.inf)
    for window, (score, first, last, none) in zip(windows, spans.tolist(), strict=True):
        doubt[window.index] = min(doubt[window.index], none)
        if score > found[window.index][0]:
            start = int(window.offsets[int(first) - window.context_start, 0])
            end = int(window.offsets[int(last) - window.context_start, 1])
            found[window.index] = score, Answer(window.example.context[start:end], start)
    return [Answer("") if doubt[index] > score else answer for index, (score, answer) in found.items()]
