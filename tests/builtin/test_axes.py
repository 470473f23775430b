from collections import Counter

import pytest
from fakes import Toy, example, examples
from hypothesis import given
from hypothesis import strategies as st

import subbench
from subbench import Answer, Example, QuantileAxis, SubbenchError
from subbench.builtin.datasets.public import Squad
from subbench.registry.registry import Registry


def axis(spec):
    return Registry().resolve("axis", spec)


@pytest.fixture(scope="module")
def squad(data):
    return Squad().load("train"), Squad().load("test")


def test_the_six_measures_use_the_annotated_place():
    context = "Ada met Bob, at last.\n\nThey spoke. Then Bob Smith left."
    example = Example("1", context, " Who  left first? ", (Answer("Bob Smith", 40), Answer("Bob", 8)))
    expected = {
        "context_length": 11,
        "question_length": 3,
        "answer_length": 2,
        "answer_position_char": 40,
        "answer_position_word": 11,
        "answer_position_sentence": 2,
    }
    assert {name: axis(name).measure(example) for name in expected} == expected


@pytest.mark.parametrize("name", ["answer_length", "answer_position_char", "answer_position_sentence"])
def test_an_unanswerable_question_is_in_no_answer_subdomain(name):
    assert axis(name).measure(Example("1", "Text.", "Why?")) is None


@given(st.lists(st.integers(0, 9), min_size=2), st.sampled_from(["low", "high"]))
def test_a_rule_is_true_of_exactly_its_examples(values, ties):
    examples = [Example(str(value), "", "") for value in values]
    fitted = QuantileAxis("x", lambda e: int(e.id), ("a", "b", "c"), ties=ties).fit(examples)
    for value, label in zip(values, fitted.assign(examples), strict=True):
        assert [name for name, rule in fitted.rules.items() if eval(rule, {"x": value})] == [label]


@pytest.mark.parametrize(
    ("spec", "train", "test"),
    [
        ("context_length", (44345, 43254), (5174, 5396)),
        ("question_length", (53338, 34261), (6256, 4314)),
        ("answer_length", (52578, 35021), (6309, 4261)),
        ("answer_position_char", (43873, 43726), (5257, 5313)),
        ("answer_length:ties=high", (30267, 57332), (3429, 7141)),
    ],
)
def test_counts_on_squad(squad, spec, train, test):
    fitted = axis(spec).fit(squad[0])
    counts = [Counter(fitted.assign(split)) for split in squad]
    assert [tuple(count[name] for name in fitted.rules) for count in counts] == [train, test]


def test_sentence_positions_on_squad_are_within_one_percent_of_ko_et_al(squad):
    counts = Counter(min(4, value) for value in axis("answer_position_sentence").measures(squad[0]))
    assert [counts[n] for n in range(5)] == pytest.approx([28263, 20593, 15567, 10379, 12610], rel=0.011)


def described(spec, values):
    dataset = Toy(train=tuple(example(f"e{n}", words) for n, words in enumerate(values)))
    results = subbench.describe(axis=spec, dataset=dataset)
    return [(r["subdomain"], r["rule"], r["count"]) for r in results.rows if r["split"] == "train"], results.notes


def test_bins_and_edges():
    assert described("answer_length:bins=3", [1, 2, 3, 4, 5, 6, 6])[0] == [
        ("q1", "words <= 3", 3),
        ("q2", "3 < words <= 5", 2),
        ("q3", "words > 5", 2),
    ]
    assert described("answer_length:edges=2/5,ties=high", [1, 2, 3, 5])[0] == [
        ("bin1", "words < 2", 1),
        ("bin2", "2 <= words < 5", 2),
        ("bin3", "words >= 5", 1),
    ]


def test_quantiles_that_coincide_are_merged_and_said():
    rows, notes = described("answer_length:bins=4", [1] * 9 + [5])
    assert [count for *_, count in rows] == [9, 1]
    assert "2 subdomains, not 4" in notes[0]


@pytest.mark.parametrize("options", ["edges=3/1", "edges=1/1", "bins=3,edges=2", "bins=1", "edges=a", "ties=up"])
def test_bad_options_are_refused(options):
    with pytest.raises(SubbenchError, match="answer_length"):
        described(f"answer_length:{options}", [1, 2, 3])


def test_each_side_of_a_crossing_has_its_own_options():
    rows, _ = described("answer_length:edges=1e+0+answer_length:edges=4", [1, 2, 3, 5])
    assert {name: count for name, _, count in rows} == {
        "short+short": 1,
        "short+long": 0,
        "long+short": 2,
        "long+long": 1,
    }


def test_a_crossing_trains_on_each_combination(study):
    assert {
        row["trained_on"]
        for row in study(axis="answer_length+random", sizes=[5], dataset=Toy(test=examples("t", 20, 20))).rows
    } == {"short+a", "short+b", "long+a", "long+b", "mixed"}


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
    assert axis("question_word").assign([Example("1", "", question)]) == [word]


def test_the_random_axis_is_even_and_follows_its_seed():
    many = examples("e", 2000, 0)
    labels = axis("random").assign(many)
    assert labels.count("a") == pytest.approx(1000, abs=70)
    assert axis("random").assign(many[::-1]) == labels[::-1] != axis("random:seed=1").assign(many[::-1])
