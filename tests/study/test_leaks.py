"""No test example is trained on, however the data is given."""

import random

import pytest
from fakes import RUNS, Parrot, Toy, example
from hypothesis import given
from hypothesis import strategies as st

import subbench
from subbench import Answer, Example, SubbenchError
from subbench.study.holdout import hold_out


def passage(number):
    generator = random.Random(number)
    return " ".join("".join(generator.choices("abcdefghij", k=5)) for _ in range(60)) + " the and that with"


def row(number, context=None, **more):
    context = context or passage(number)
    answer = " ".join(context.split()[: 3 if number % 5 in (1, 3) else 1])
    return {"context": context, "question": f"What is number {number}?", "answer": answer, **more}


def as_examples(rows):
    return [
        Example(str(at), one["context"], one["question"], (Answer(one["answer"], 0),), one.get("title", ""), one)
        for at, one in enumerate(rows)
    ]


def drawn_and_tested(study, **settings):
    """The questions that the largest samples held, those of the test, and the results."""
    RUNS.clear()
    results = study(dataset=None, **settings)
    drawn = {example.question for sample, _, _ in RUNS for example in sample}
    return drawn, {example.question for example in RUNS[0][1]}, results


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
    test = [row(number) for number in range(20)]
    copies = [
        {name: respell(text) if name != "answer" else respell(one["context"])[:5] for name, text in one.items()}
        for one in test
    ]
    clean = [row(number) for number in range(100, 140)]
    drawn, _, results = drawn_and_tested(study, train=clean + copies, test=test, sizes=[16])
    assert drawn <= {one["question"] for one in clean}
    assert "Never drawn, since the test split has them too: 20 training examples." in results.notes


def test_a_test_question_on_an_edited_passage_is_never_drawn(study):
    test = [row(number) for number in range(20)]
    edited = [row(number, passage(number) + " Read more.") for number in range(20)]
    clean = [row(number) for number in range(100, 140)]
    drawn, _, _ = drawn_and_tested(study, train=clean + edited, test=test, sizes=[16])
    assert drawn <= {one["question"] for one in clean}


def test_one_question_on_other_passages_is_no_leak(study):
    assert not [note for note in study().notes if "Never drawn" in note]


def test_a_plugins_dataset_is_cleared_of_leaks_too(study):
    RUNS.clear()
    study(dataset=Toy(train=Toy().train + Toy().test), sizes=[40])
    assert not [example for sample, _, _ in RUNS for example in sample if example.id.startswith("test")]


def test_one_file_as_both_splits_is_an_error(cli, tmp_path):
    lines = ["context,question,answer", *(",".join(row(number).values()) for number in range(40))]
    (tmp_path / "m.csv").write_text("\n".join(lines))
    done = cli("run", "--train", "m.csv", "--test", "m.csv", "--axis", "answer_length", "--model", "baseline")
    assert done.returncode == 1
    assert "all 40 training examples are also in the test split" in done.stderr


def test_export_writes_no_leak(tmp_path):
    rows = [row(number) for number in range(60)]
    written = subbench.export(train=rows, test=rows[:20], axis="answer_length", to=tmp_path / "parts").rows
    assert sum(one["count"] for one in written if one["split"] == "train") == 40


def test_a_file_whose_rows_each_appear_twice_has_no_question_on_both_sides(study):
    rows = [row(number, passage(number) + space) for number in range(100) for space in ("", " ")]
    drawn, tested, results = drawn_and_tested(study, train=rows, sizes=[50])
    assert len(tested) == 20
    assert not drawn & tested
    assert not [note for note in results.notes if "Never drawn" in note]


@pytest.mark.parametrize(
    "edit",
    [str.upper, lambda text: text.replace(text.split()[30], "typo"), lambda text: f"(CNN) -- {text} Read more."],
)
def test_near_identical_passages_are_held_out_together(edit):
    rows = [row(n, context, source=n) for n in range(100) for context in (passage(n), edit(passage(n)))]
    train, test = hold_out(as_examples(rows), None)
    assert len(test) == 40
    assert not {e.fields["source"] for e in train} & {e.fields["source"] for e in test}


def test_passages_of_one_template_can_still_be_split():
    train, test = hold_out(as_examples([row(n, f"{passage(0)} {n}") for n in range(100)]), None)
    assert (len(train), len(test)) == (80, 20)


def test_the_groups_of_group_by_are_held_out_whole(study):
    rows = [row(n, author=[f"Writer {n % 9}", f"writer {n % 9} "][n % 2]) for n in range(180)]
    drawn, tested, _ = drawn_and_tested(study, train=rows, group_by="author", sizes=[50])
    author_of = {one["question"]: number % 9 for number, one in enumerate(rows)}
    assert len(tested) == 40
    assert not set(map(author_of.get, drawn)) & set(map(author_of.get, tested))


def test_only_a_title_with_too_many_rows_is_split_by_passage():
    rows = [row(n, title="Large" if n < 100 else [f"Small {n // 10}", f"small {n // 10}"][n % 2]) for n in range(200)]
    train, test = hold_out(as_examples(rows), None)
    assert {e.title.lower() for e in train} & {e.title.lower() for e in test} == {"large"}


def test_titles_that_all_share_a_passage_can_still_be_split():
    rows = [row(n, passage(0 if n % 10 == 0 else n), title=f"Title {n // 10}") for n in range(200)]
    train, test = hold_out(as_examples(rows), None)
    assert 40 <= len(test) <= 60
    assert not {e.context for e in train} & {e.context for e in test}


@given(st.permutations(range(30)))
def test_the_held_out_split_does_not_depend_on_the_order(order):
    examples = [example(f"passage{n // 2}", 1, id=str(n), title=f"t{n // 6}" if n < 18 else "") for n in range(30)]
    assert set(hold_out([examples[at] for at in order], None)[1]) == set(hold_out(examples, None)[1])


def test_train_alone_holds_out_of_a_dataset_that_has_a_test_split(study):
    RUNS.clear()
    results = study(dataset=None, train=Toy(), model=Parrot())
    assert {example.id[:5] for example in RUNS[0][1]} == {"train"}
    assert {row["dataset"] for row in results.rows} == {"toy (held out)"}
    assert "The test split is 20 examples of toy, held out by document." in results.notes


def test_too_few_groups_to_hold_out_is_an_error():
    with pytest.raises(SubbenchError, match="too few separate values of title"):
        hold_out(as_examples([row(n, title="Only") for n in range(10)]), "title")
