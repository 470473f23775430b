"""The axis `question_word` finds what an English question asks."""

import pytest

from subbench import Example
from subbench.builtin.axes.question_word import QuestionWord


@pytest.mark.parametrize(
    ("question", "word"),
    [
        ("To whom was it sold?", "who"),
        ("In what year did the man who won die?", "what"),
        ("How  MANY were there?", "how_many"),
        ("How old is it?", "how"),
        ("When Rome fell, who ruled?", "who"),
        ("When did Ada, who won, leave?", "when"),
        ("Name the whole somewhat odd show.", "other"),
    ],
)
def test_question_words(question, word):
    assert QuestionWord().assign([Example("1", "", question)]) == [word]
