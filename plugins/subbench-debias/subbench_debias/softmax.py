"""Fits the small linear model that both priors are."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

_PULL_TO_ZERO = 0.01  # It is added to the summed loss, and keeps finite the score of a place that no answer has.


@dataclass(frozen=True)
class Choice:
    """One window's candidates, of which `gold` is the right one. A candidate's score is the sum of its weights."""

    weight_indices: Tensor
    """[candidates, weights of each]: which weights a candidate has."""
    log_counts: Tensor
    """For each candidate, the log of how many equal ones it stands for."""
    gold: int


def fit_softmax(choices: Sequence[Choice], weight_count: int) -> NDArray[np.float32]:
    """Return the weights under which a softmax over each choice's candidates makes the gold ones likeliest."""
    weight_indices = pad_sequence([choice.weight_indices for choice in choices], batch_first=True)
    log_counts = pad_sequence(
        [choice.log_counts.double() for choice in choices], batch_first=True, padding_value=-torch.inf
    )
    # Few candidates differ in their weights, so each kind is scored once.
    kinds, kind_of_candidate = weight_indices.flatten(0, 1).unique(dim=0, return_inverse=True)
    kind_of_candidate = kind_of_candidate.view(log_counts.shape)
    kind_counts = torch.zeros(len(choices), len(kinds), dtype=torch.float64)
    kind_counts = kind_counts.scatter_add(1, kind_of_candidate, log_counts.exp())
    golds = torch.tensor([choice.gold for choice in choices])
    gold_kinds = kind_of_candidate[torch.arange(len(choices)), golds]

    weights = torch.zeros(weight_count, dtype=torch.float64, requires_grad=True)
    optimizer = torch.optim.LBFGS([weights], max_iter=200, line_search_fn="strong_wolfe")

    def compute_loss_and_gradient() -> Tensor:
        optimizer.zero_grad()
        scores = weights[kinds].sum(1)
        top_score = scores.detach().max()
        log_totals = (kind_counts @ (scores - top_score).exp()).log() + top_score
        loss = (log_totals - scores[gold_kinds]).sum() + _PULL_TO_ZERO * weights.square().sum()
        loss.backward()
        return loss

    optimizer.step(compute_loss_and_gradient)
    return weights.detach().float().numpy()
