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
from subbench_debias.priors import fit_length_prior, fit_position_prior, span_length_classes


class Ensemble(SpanObjective):
    """An objective that adds a prior to the logits. With `learns_weight` it is learned-mixin, else the bias product."""

    def __init__(self, max_answer_length: int, learns_weight: bool, config: Any) -> None:
        super().__init__(max_answer_length)
        self.gate = nn.Linear(config.hidden_size, 1) if learns_weight else None
        if self.gate is not None:  # It starts as the bias product, since softplus(log(e - 1)) is 1.
            nn.init.zeros_(self.gate.weight)
            nn.init.constant_(self.gate.bias, log(e - 1))

    def prior_weights(self, batch: Batch) -> Tensor:
        """Return the prior's weight in each window. Learned-mixin reads it from the max-pooled hidden states."""
        if self.gate is None:
            return batch.hidden.new_ones(len(batch.windows))
        pooled = batch.packing.pad(batch.hidden, -torch.inf).amax(1)
        return nn.functional.softplus(self.gate(pooled).float()).squeeze(1)


class AgainstPosition(Ensemble):
    """The prior knows where answers start and end."""

    def __init__(self, max_answer_length: int, learns_weight: bool, windows: Sequence[Window], config: Any) -> None:
        super().__init__(max_answer_length, learns_weight, config)
        self.prior = fit_position_prior(windows)

    def loss(self, batch: Batch) -> Tensor:
        log_odds = upload(np.concatenate([self.prior[window] for window in batch.windows]), batch.logits.device)
        padded_weights = self.prior_weights(batch)[:, None].expand(-1, batch.packing.width)
        token_weights = batch.packing.flatten(padded_weights)
        return self.span_loss(batch, batch.logits + token_weights[:, None] * log_odds)


class AgainstLength(Ensemble):
    """The prior knows how long answers are.

    A length belongs to a pair of tokens, so the softmax is over spans. Token 0 alone is the span of no answer.
    """

    def __init__(self, max_answer_length: int, learns_weight: bool, windows: Sequence[Window], config: Any) -> None:
        super().__init__(max_answer_length, learns_weight, config)
        self.prior = fit_length_prior(windows, max_answer_length)

    def loss(self, batch: Batch) -> Tensor:
        logits_by_window = batch.logits.split(batch.packing.lengths)
        losses = [
            self._window_loss(window, logits, prior_weight)
            for window, logits, prior_weight in zip(
                batch.windows, logits_by_window, self.prior_weights(batch), strict=True
            )
        ]
        return torch.stack(losses)

    def _window_loss(self, window: Window, logits: Tensor, prior_weight: Tensor) -> Tensor:
        context_end = window.context_start + len(window.offsets)
        start_logits, end_logits = logits[window.context_start : context_end].unbind(1)
        log_odds = upload(self.prior[span_length_classes(window, self.max_answer_length)], logits.device)
        span_scores = start_logits[:, None] + end_logits + prior_weight * log_odds
        ends_before_it_starts = torch.ones_like(span_scores, dtype=torch.bool).tril(-1)
        span_scores = span_scores.masked_fill(ends_before_it_starts, -torch.inf)
        no_answer_score = logits[0].sum()
        gold_score = no_answer_score
        if window.answer:
            first_token, last_token = window.answer
            gold_score = span_scores[first_token - window.context_start, last_token - window.context_start]
        all_scores = torch.cat([span_scores.flatten(), no_answer_score[None]])
        # It is halved because the plain loss is the mean of the start's and the end's.
        return (all_scores.logsumexp(0) - gold_score) / 2


OBJECTIVES = {"position": AgainstPosition, "length": AgainstLength}
