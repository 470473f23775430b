"""The bias product and learned-mixin of Clark et al. (2019), on spans as in Ko et al. (2020).

Training adds the prior's log-odds to the model's logits, so the model gains nothing by learning what the prior
knows. Prediction is inherited, and uses the model's logits alone.
"""

from collections.abc import Sequence
from math import e, log
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from subbench.training import Batch, SpanObjective, Window, upload
from subbench_debias.priors import length_prior, position_prior, span_lengths


class Ensemble(SpanObjective):
    def __init__(self, max_answer_length: int, learned: bool, config: Any) -> None:
        super().__init__(max_answer_length)
        self.gate = nn.Linear(config.hidden_size, 1) if learned else None
        if self.gate is not None:  # It starts as the bias product.
            nn.init.zeros_(self.gate.weight)
            nn.init.constant_(self.gate.bias, log(e - 1))

    def trust(self, batch: Batch) -> Tensor:
        """[windows]: the weight of the prior. Learned-mixin reads it from the window's max-pooled hidden states."""
        if self.gate is None:
            return batch.hidden.new_ones(len(batch.windows))
        pooled = batch.packing.pad(batch.hidden, -torch.inf).amax(1)
        return nn.functional.softplus(self.gate(pooled).float()).squeeze(1)


class AgainstPosition(Ensemble):
    def __init__(self, max_answer_length: int, learned: bool, windows: Sequence[Window], config: Any) -> None:
        super().__init__(max_answer_length, learned, config)
        self.prior = position_prior(windows)

    def loss(self, batch: Batch) -> Tensor:
        prior = upload(np.concatenate([self.prior[window] for window in batch.windows]), batch.logits.device)
        trust = batch.packing.flatten(self.trust(batch)[:, None].expand(-1, batch.packing.width))
        return self.span_loss(batch, batch.logits + trust[:, None] * prior)


class AgainstLength(Ensemble):
    """A length belongs to a pair of tokens, so the softmax is over spans. Token 0 alone is the span of no answer."""

    def __init__(self, max_answer_length: int, learned: bool, windows: Sequence[Window], config: Any) -> None:
        super().__init__(max_answer_length, learned, config)
        self.prior = length_prior(windows, max_answer_length)

    def loss(self, batch: Batch) -> Tensor:
        losses, device = [], batch.logits.device
        parts = zip(batch.windows, batch.logits.split(batch.packing.lengths), self.trust(batch), strict=True)
        for window, logits, trust in parts:
            starts, ends = logits[window.context_start :][: len(window.offsets)].unbind(1)
            prior = upload(self.prior[span_lengths(window, self.max_answer_length)], device)
            spans = starts[:, None] + ends + trust * prior
            spans = spans.masked_fill(torch.ones_like(spans, dtype=torch.bool).tril(-1), -torch.inf)
            silence = logits[0].sum()
            gold = spans[tuple(token - window.context_start for token in window.answer)] if window.answer else silence
            # Halved, as the plain loss is the mean of two.
            losses.append((torch.cat([spans.flatten(), silence[None]]).logsumexp(0) - gold) / 2)
        return torch.stack(losses)


OBJECTIVES = {"position": AgainstPosition, "length": AgainstLength}
