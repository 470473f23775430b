"""A chat model is shown the first examples of its sample, and its reply's first line is the prediction."""

import pytest

from subbench import Answer, Example
from subbench_generative.prompts import Prompting


@pytest.mark.parametrize(("abstain", "shown_answers"), [(False, ["Ada", "Bob"]), (True, ["unanswerable", "Ada"])])
def test_the_first_usable_examples_are_shown(abstain, shown_answers):
    sample = [Example("", "Nobody won.", "Who won?")]
    sample += [Example("", f"{name} won.", "Who won?", (Answer(name, 0),)) for name in ("Ada", "Bob", "Eve")]
    (messages,) = Prompting(shots=2, abstain=abstain).build_conversations(sample, [Example("", "Zoe won.", "Who? ")])
    assert [message["role"] for message in messages] == ["user", "assistant", "user", "assistant", "user"]
    assert [message["content"] for message in messages[1::2]] == shown_answers
    assert messages[-1]["content"] == "Passage: Zoe won.\nQuestion: Who?"


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        (" Ada\nBecause.", Answer("Ada", 0)),
        ("<think>Bob?</think>\nAnswer: Eve", Answer("Eve")),
        ("Unanswerable.", Answer("")),
    ],
)
def test_a_reply_becomes_a_prediction(reply, answer):
    assert Prompting(abstain=True).parse_reply(reply, Example("", "Ada won.", "?")) == answer
