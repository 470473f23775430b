"""Models that see only where a span lies, or only how long it is. Each is fitted on one cell's sample."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from subbench import text
from subbench.training import Window

_BINS = 12
_PULL_TO_ZERO = 0.01  # Beside the summed loss. It keeps the score of a place that no answer has finite.


def position_prior(windows: Sequence[Window]) -> dict[Window, NDArray[np.float32]]:
    """For each window, [tokens, 2]: the log-odds of an answer starting and ending there, beyond an even chance.

    It adds a weight each for the characters, words and sentences before a token, so it serves all position axes.
    Tokens outside the context get zero, so the chance of no answer stays what it was.
    """
    priors = {window: np.zeros((len(window), 2), np.float32) for window in windows}
    answered = [(window, window.answer) for window in windows if window.answer]
    if not answered:
        return priors
    places = {window: _places(window) for window in windows}
    for side in (0, 1):
        golds = np.array([answer[side] - window.context_start for window, answer in answered])
        seen = np.array([places[window][gold] for (window, _), gold in zip(answered, golds, strict=True)])
        # The first and the last cut part the places that answers have from those that none has.
        cuts = [np.unique([*np.quantile(unit, np.arange(_BINS) / _BINS), unit.max() + 1]) for unit in seen.T]
        bins = {
            window: np.stack(
                [unit * (_BINS + 2) + cut.searchsorted(at[:, unit], "right") for unit, cut in enumerate(cuts)], 1
            )
            for window, at in places.items()
        }
        candidates = [torch.from_numpy(bins[window]) for window, _ in answered]
        weights = _fitted(candidates, [torch.zeros(len(one)) for one in candidates], golds.tolist(), 3 * (_BINS + 2))
        for window in windows:
            if len(scores := weights[bins[window]].sum(1)):
                centre = np.logaddexp.reduce(scores) - np.log(len(scores))
                priors[window][window.context_start :][: len(scores), side] = scores - centre
    return priors


def length_prior(windows: Sequence[Window], longest: int) -> NDArray[np.float32]:
    """For 1 to `longest` words: the log-odds of a span of that length, beyond those of the likeliest."""
    counts, golds = [], []
    for window in windows:
        if window.answer:
            lengths = span_lengths(window, longest)
            counts.append(torch.from_numpy(np.bincount(lengths[np.triu_indices(len(lengths))], minlength=longest)))
            golds.append(int(lengths[window.answer[0] - window.context_start, window.answer[1] - window.context_start]))
    if not golds:
        return np.zeros(longest, np.float32)
    weights = _fitted([torch.arange(longest)[:, None]] * len(golds), [count.log() for count in counts], golds, longest)
    return np.asarray(weights - weights.max(), np.float32)


def span_lengths(window: Window, longest: int) -> NDArray[np.int64]:
    """[context tokens, context tokens]: the words from one to the other, less one."""
    context, language = window.example.context, window.example.language
    starts = np.maximum.accumulate(window.offsets[:, 0])
    opens = [text.is_unspaced(language) or context[start - 1 : start].isspace() for start in starts]
    words = np.cumsum(np.array(opens, bool) & (np.diff(starts, prepend=-1) > 0))
    return np.asarray(np.clip(words - words[:, None], 0, longest - 1), np.int64)


def _places(window: Window) -> NDArray[np.int64]:
    """[context tokens, 3]: the characters, words and sentences before each."""
    context, language = window.example.context, window.example.language
    starts = np.maximum.accumulate(window.offsets[:, 0])  # A token of whitespace has no offset of its own.
    ends = text.token_ends(context, language), text.sentence_ends(context, language)
    return np.stack([starts, *(np.searchsorted(unit, starts, "right") for unit in ends)], 1, dtype=np.int64)


def _fitted(bins: Sequence[Tensor], offsets: Sequence[Tensor], golds: Sequence[int], size: int) -> NDArray[np.float32]:
    """The `size` weights of a softmax over each window's candidates.

    A candidate's score is the sum of its `bins`' weights and its offset, which is the log of how many it stands for.
    """
    padded = nn.utils.rnn.pad_sequence(list(bins), batch_first=True)
    fixed = nn.utils.rnn.pad_sequence([one.double() for one in offsets], batch_first=True, padding_value=-torch.inf)
    # Few candidates differ, so each kind is scored once.
    kinds, kind = padded.flatten(0, 1).unique(dim=0, return_inverse=True)
    kind = kind.view(fixed.shape)
    counts = torch.zeros(len(golds), len(kinds), dtype=torch.float64).scatter_add(1, kind, fixed.exp())
    chosen = kind[torch.arange(len(golds)), torch.tensor(golds)]
    weights = torch.zeros(size, dtype=torch.float64, requires_grad=True)
    optimizer = torch.optim.LBFGS([weights], max_iter=200, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimizer.zero_grad()
        scores = weights[kinds].sum(1)
        top = scores.detach().max()
        value = ((counts @ (scores - top).exp()).log() + top - scores[chosen]).sum()
        value = value + _PULL_TO_ZERO * weights.square().sum()
        value.backward()
        return value

    optimizer.step(loss)
    return weights.detach().float().numpy()
