"""Logits become the best valid span of the context."""

from itertools import product
from operator import itemgetter

import pytest
import torch

from subbench import Answer, Example, SubbenchError
from subbench.training import Batch, Packing, SpanObjective, Windower
from subbench.training.span_objective import choose_answers


@pytest.fixture(scope="module")
def windower(real_tokenizer):
    return Windower(real_tokenizer("roberta"), max_length=32, stride=8)


def decode(windows, logits, longest=30):
    packing = Packing([len(window) for window in windows], logits.device)
    return choose_answers(windows, SpanObjective(longest).predict(Batch(windows, packing, logits, logits)).cpu())


def brute_force(windows, logits, longest):
    candidates = {window.index: [] for window in windows}
    for window, rows in zip(windows, logits.split([len(window) for window in windows]), strict=True):
        scores = rows[window.context_start :].tolist()
        tokens = [(i, start, end) for i, (start, end) in enumerate(window.offsets.tolist()) if start < end]
        for (first, start, _), (last, _, end) in product(tokens, tokens):
            if first <= last < first + longest:
                answer = Answer(window.example.context[start:end], start)
                candidates[window.index].append((scores[first][0] + scores[last][1], answer))
    return [max(scored_answers, key=itemgetter(0))[1] for scored_answers in candidates.values()]


@pytest.mark.parametrize("longest", [1, 2, 5, 30, 500])
def test_decoding_finds_the_span_that_brute_force_does(windower, make_examples, longest, device):
    odd = Example("odd", "  Ada \n\n met   🎉 Bob.  ", "Who?")
    windows = windower.cut([*make_examples(30, longest=70), odd])
    assert len(windows) > 40
    for seed in range(3):
        logits = torch.randn(sum(map(len, windows)), 2, generator=torch.Generator().manual_seed(seed))
        assert decode(windows, logits.to(device), longest) == brute_force(windows, logits, longest)


def test_the_best_logits_may_all_lie_outside_the_context(real_tokenizer):
    (window,) = Windower(real_tokenizer("bert"), 64, 0).cut([Example("id", "Ada met Bob", "why " * 25)])
    logits = torch.full((len(window), 2), 100.0)
    logits[window.context_start : -1] = torch.tensor([-9.0, -5.0, -9.0])[:, None]
    assert decode([window], logits) == [Answer("met", 4)]


@pytest.mark.parametrize("family", ["bert", "roberta", "modernbert"])
@pytest.mark.parametrize("text", ["met", "ZOË  O'Neil", "🎉", "北京"])
def test_a_prediction_is_a_slice_of_the_original_context(real_tokenizer, family, text):
    context = "Ada met  ZOË  O'Neil 🎉 in 北京 today"
    gold = Answer(text, context.index(text))
    (window,) = Windower(real_tokenizer(family), 64, 0).cut([Example("id", context, "Who?", (gold,))])
    logits = torch.zeros(len(window), 2)
    logits[window.answer, (0, 1)] = 1
    assert decode([window], logits) == [gold]


def test_a_context_with_no_text_gets_an_empty_answer(windower):
    windows = windower.cut([Example("same id", context, "Who?") for context in ("", "Bob", " \n ")])
    logits = torch.zeros(sum(map(len, windows)), 2)
    assert decode(windows, logits) == [Answer(""), Answer("Bob", 0), Answer("")]


def test_nan_logits_give_a_clear_error(windower):
    windows = windower.cut([Example("id", "Ada won", "Who?")])
    with pytest.raises(SubbenchError, match="logits are NaN"):
        decode(windows, torch.full((len(windows[0]), 2), torch.nan))


def test_an_unanswerable_question_is_trained_to_point_at_the_first_token(windower):
    windows = windower.cut([Example("id", "Ada won", "Who lost?")])
    logits = torch.zeros(len(windows[0]), 2)
    logits[0] = 50
    batch = Batch(windows, Packing([len(logits)], logits.device), logits, logits)
    assert SpanObjective(30).loss(batch).tolist() == pytest.approx([0], abs=1e-6)


@pytest.mark.parametrize(("no_answer_scores", "expected"), [((5, 5), ""), ((5, 1), "Ada"), ((2, 2), "Ada")])
def test_it_abstains_only_if_every_window_prefers_that_to_the_best_span(windower, no_answer_scores, expected):
    windows = windower.cut([Example("id", "Ada" + " won" * 30, "Who?")])
    first = windows[0].context_start
    last = first + int((windows[0].offsets[:, 1] == 3).argmax())
    spans = torch.tensor([[2.0, first, last, no_answer_scores[0]], [0.0, first, first, no_answer_scores[1]]])
    assert [answer.text for answer in choose_answers(windows, spans, abstain=True)] == [expected]
