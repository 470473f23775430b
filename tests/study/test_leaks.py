"""No test example is trained on, however the data is given."""

import pytest
from fakes import RUNS, Toy
from random_passages import COPIES, as_examples, make_passage, make_row, run_and_list_questions

import subbench
from subbench import Answer, Example
from subbench.builtin.datasets.demo import Demo
from subbench.study.leaks import split_off_leaks

RESPELLINGS = {
    "trailing space": lambda text: text + " ",
    "case": str.upper,
    "line breaks": lambda text: text.replace(" ", "\r\n"),
    "no-break spaces": lambda text: text.replace(" ", "\u00a0"),
    "punctuation": lambda text: f"“{text.replace('?', ' ?')}”",
    "zero-width space": lambda text: "\u200b" + text,
}


@pytest.mark.parametrize("respell", RESPELLINGS.values(), ids=RESPELLINGS)
def test_a_test_example_in_another_spelling_is_never_drawn_and_is_counted(study, respell):
    test = [make_row(number) for number in range(20)]
    copies = [
        {name: respell(text) if name != "answer" else respell(record["context"])[:5] for name, text in record.items()}
        for record in test
    ]
    clean = [make_row(number) for number in range(100, 140)]
    drawn, _, results = run_and_list_questions(study, train=clean + copies, test=test, sizes=[16])
    assert drawn <= {record["question"] for record in clean}
    assert "Never drawn, since the test split has them too: 20 training examples." in results.notes


def test_a_test_question_on_an_edited_passage_is_never_drawn(study):
    test = [make_row(number) for number in range(20)]
    edited = [make_row(number, make_passage(number) + " Read more.") for number in range(20)]
    clean = [make_row(number) for number in range(100, 140)]
    drawn, _, _ = run_and_list_questions(study, train=clean + edited, test=test, sizes=[16])
    assert drawn <= {record["question"] for record in clean}


def test_one_question_on_other_passages_is_no_leak(study):
    assert not [note for note in study().notes if "Never drawn" in note]


def test_a_plugins_dataset_is_cleared_of_leaks_too(study):
    RUNS.clear()
    study(dataset=Toy(train=Toy().train + Toy().test), sizes=[40])
    assert not [example for sample, _, _ in RUNS for example in sample if example.id.startswith("test")]


def test_one_file_as_both_splits_is_an_error(cli, tmp_path):
    lines = ["context,question,answer", *(",".join(make_row(number).values()) for number in range(40))]
    (tmp_path / "m.csv").write_text("\n".join(lines))
    process = cli("run", "--train", "m.csv", "--test", "m.csv", "--axis", "answer_length", "--model", "baseline")
    assert process.returncode == 1
    assert "all 40 training examples are also in the test split" in process.stderr


def test_export_writes_no_leak(tmp_path):
    rows = [make_row(number) for number in range(60)]
    written = subbench.export(train=rows, test=rows[:20], axis="answer_length", to=tmp_path / "parts").rows
    assert sum(record["count"] for record in written if record["split"] == "train") == 40


@pytest.mark.parametrize("copy", COPIES.values(), ids=COPIES)
def test_a_test_example_on_a_cut_or_extended_passage_is_a_leak(copy):
    originals = as_examples([make_row(n) for n in range(60)])
    copies = as_examples([make_row(n) | {"context": copy(make_passage(n))} for n in range(60)])
    assert split_off_leaks(copies, originals) == ([], copies)
    assert split_off_leaks(originals, copies) == ([], originals)


@pytest.mark.parametrize(
    ("question", "answer", "is_leak"),
    [
        ("Tell me who won.", "Ada Byron", True),
        ("Tell me who won.", "the ADA BYRON.", True),
        ("Who won?", "Bob", True),
        ("Who lost?", "Bob", False),
        ("Who drew?", None, False),
    ],
)
def test_on_a_test_passage_the_same_question_or_answer_is_a_leak(question, answer, is_leak):
    text = "Ada Byron beat Bob."
    test = [Example("1", text, "Who won?", (Answer("Ada Byron"),)), Example("2", text, "When was it?")]
    train = [Example("3", text.upper(), question, (Answer(answer),) if answer else ())]
    assert split_off_leaks(train, test) == (([], train) if is_leak else (train, []))


def test_passages_that_share_only_a_template_do_not_overlap():
    """The demo has towns of one name, and so the same question and answer on passages that are much alike."""
    assert split_off_leaks(Demo().load("train"), Demo().load("test"))[1] == []
