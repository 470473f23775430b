"""The data check repairs offsets, and says what it found before any training."""

import pytest
from fakes import Toy
from formats import HEADER, write_rows

import subbench
from subbench import Answer, Example
from subbench.builtin.datasets.demo import Demo
from subbench.data.checks import check_examples


@pytest.mark.parametrize(
    ("context", "answer", "start", "notice"),
    [
        ("Bob met Bob", Answer("Bob", 7), 8, "nearest"),
        ("🎉🎉 Ada won", Answer("Ada", 5), 3, "nearest"),
        ("🎉🎉🎉🎉 a a", Answer("a", 9), 5, "nearest"),
        ("x\r\n\r\n\r\n\r\nab ab", Answer("ab", 8), 12, "nearest"),
        ("Bob met Ada", Answer("Ada ", 8), 8, "nearest"),
        ("Bob met Bob", Answer("Bob"), 0, "more than once"),
        ("Bob met Bob", Answer("Ada", 0), None, "not in the context"),
    ],
)
def test_offsets_are_repaired_and_reported(context, answer, start, notice):
    (example,), (printed,) = check_examples([Example("q1", context, "?", (answer,))], "test split")
    assert example.answer.start == start
    assert notice in printed
    assert "q1" in printed


def test_a_context_is_never_normalised():
    examples = [Example("1", "One.\r\n\r\nAda won ", "?", (Answer("Ada", 8),))]
    assert check_examples(examples, "test split") == (examples, [])


def test_the_demos_offsets_need_no_repair():
    assert check_examples(Demo().load("train"), "training split")[1] == []


def test_a_count_of_all_of_a_file_is_not_given_as_that_of_its_training_part(capsys):
    records = [{"context": f"Ada met Ada in town {n}.", "question": "Who?", "answer": "Ada"} for n in range(50)]
    subbench.describe(train=records, axis="random")
    assert "50 of the dataset's examples had no offset" in capsys.readouterr().err


def test_the_data_check_comes_before_training_with_counts_and_ids(tmp_path, study, capsys):
    odd = [
        ["moved", "Bob met Bob", "?", "Bob", 7],
        ["absent", "Bob", "?", "Ada", ""],
        ["none", "Bob", "Why?", "", ""],
        ["blank", "Bob", "When?", "", ""],
        ["none", "Bob", "How?", "B", 0],
    ]
    usual = [[example.id, example.context, example.question, example.answer.text, 0] for example in Toy().train]
    train = write_rows(tmp_path / "train.csv", [HEADER, *odd, *usual])
    study(
        dataset=None,
        train=train,
        test=write_rows(tmp_path / "test.csv", [HEADER, usual[0], usual[-1], ["new", "Bob", "Who?", "Bob", 0]]),
    )
    printed = capsys.readouterr().err.partition("Plan")[0]
    for expected in (
        "Read 105 examples on 102 passages from train.csv",
        "unanswerable (first ids: none, blank)",
        "all kept (first ids: none)",
        "nearest occurrence (first ids: moved)",
        "no position subdomain (first ids: absent)",
        "Never drawn, since the test split has them too: 2 training examples (first ids: train0, train99)",
        "passages that the training split also has (first ids: new)",
    ):
        assert expected in printed


def test_r_writes_no_answer_as_na(tmp_path, capsys):
    path = write_rows(tmp_path / "a.csv", [HEADER, ["1", "DNA", "?", "NA", "NA"], ["2", "DNA", "?", "NA", ""]])
    subbench.describe(axis="random", test=path)
    assert "2 examples have no answer, and count as unanswerable (first ids: 1, 2)" in capsys.readouterr().err
