"""The axes and the metric give the values that can be counted by hand."""

import pytest

from subbench import Answer, Example, SubbenchError, testing
from subbench_shortcuts.answer_type import AnswerType, answer_type
from subbench_shortcuts.measures import answer_distance, contains, question_overlap


def make_example(context, question, answer, **more):
    return Example("1", context, question, (Answer(answer, context.index(answer)),), **more)


def test_overlap_is_the_share_of_the_questions_distinct_words():
    assert (
        question_overlap(make_example("Ada's engine ran in 1843.", "When did Ada run the engine, Ada?", "1843"))
        == 100 / 3
    )
    assert question_overlap(Example("1", "Text.", "?")) is None


@pytest.mark.parametrize(
    ("context", "question", "answer", "distance"),
    [
        ("Ada won the long race in 1843.", "When was the race?", "1843", 1),
        ("In 1843, Ada won.", "When did Ada win?", "1843", 0),
        ("The big prize went to Ada Byron that day.", "Which Ada got the prize?", "Ada Byron", 2),
        ("It was the year 1843.", "When was the victory?", "1843", 5),
        ("北京是中国的首都", "首都在哪里", "北京", 4),
    ],
)
def test_distance_counts_words_to_the_nearest_content_word_outside_the_answer(context, question, answer, distance):
    assert answer_distance(make_example(context, question, answer)) == distance


@pytest.mark.parametrize(
    ("kind", "answers"),
    [
        ("number", ["45", "1,230 km", "nearly $40 per barrel", "two", "twenty-five", "1500 metres", "3.5%"]),
        ("date", ["1749", "the 7th century", "February 7, 2016", "early 1546", "the 1960s", "44 BC", "1914-1918"]),
        ("name", ["Ada Lovelace", "the Bank of England", "Super Bowl 50", "Theresa May", "20th Century Fox"]),
        ("other", ["general relativity", "northwestern Russia", "one of the oldest", "may fail"]),
    ],
)
def test_answer_types(kind, answers):
    assert {answer: answer_type(answer) for answer in answers} == dict.fromkeys(answers, kind)


def test_answer_types_refuse_another_language():
    with pytest.raises(SubbenchError, match="only English"):
        AnswerType().assign([make_example("Das Haus.", "Was?", "Haus", language="de")])


def test_contains_wants_whole_words_in_a_row():
    example = make_example("The New York Times", "Who?", "New York")
    predictions = ["It is new york.", "York", "New Yorkshire", "York New", ""]
    assert [contains(Answer(text), example) for text in predictions] == [100, 0, 0, 0, 0]
    assert [contains(Answer(text), Example("1", "a", "?")) for text in ("", "b")] == [100, 0]


def test_it_keeps_the_contract():
    assert {outcome.result for outcome in testing.check_plugin("shortcuts")} == {"ok"}
