"""No test example is trained on, however the data is given."""

import random
from dataclasses import replace

import pytest
from fakes import RUNS, Parrot, Toy, example
from hypothesis import given
from hypothesis import strategies as st

import subbench
from subbench import Answer, Example, SubbenchError
from subbench.builtin.datasets.demo import Demo
from subbench.data.near_duplicates import bare_text, compare_passages
from subbench.study.holdout import hold_out
from subbench.study.leaks import split_off_leaks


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


FOOTER = " " + passage("footer")[:240]
COPIES = {
    "cut": lambda text: text[: int(0.7 * len(text))],
    "one sentence": lambda text: text[:60],
    "footer": lambda text: text + FOOTER,
    "header and footer": lambda text: f"{passage('header')} {text} {FOOTER}",
    "cut and edited": lambda text: text[:250].replace(text.split()[20], "typo"),
}


def sources_on_both_sides(rows, group_by=None):
    train, test = hold_out(as_examples(rows), group_by)
    assert 0.2 <= len(test) / len(rows) <= 0.3
    return {example.fields["source"] for example in train} & {example.fields["source"] for example in test}


@pytest.mark.parametrize("copy", COPIES.values(), ids=COPIES)
def test_cut_and_extended_copies_are_held_out_together(copy):
    rows = [row(n, source=n) for n in range(100)] + [row(-n - 1, copy(passage(n)), source=n) for n in range(100)]
    assert not sources_on_both_sides(rows)


def test_many_cuts_of_one_passage_are_held_out_together():
    rows = [row(1000 * n + end, passage(n)[:end], source=n) for n in range(20) for end in range(50, 380, 11)]
    assert not sources_on_both_sides(rows)


@pytest.mark.parametrize("copy", COPIES.values(), ids=COPIES)
def test_a_test_example_on_a_cut_or_extended_passage_is_a_leak(copy):
    originals = as_examples([row(n) for n in range(60)])
    copies = as_examples([row(n) | {"context": copy(passage(n))} for n in range(60)])
    assert split_off_leaks(copies, originals) == ([], copies)
    assert split_off_leaks(originals, copies) == ([], originals)


def windows(number):
    """Two rows with one question and answer, whose passages have only their halves in common."""
    text = passage(number)
    return [row(number, source=number) | {"context": text[start : start + 240]} for start in (0, 120)]


def test_one_question_and_answer_on_overlapping_passages_stays_on_one_side():
    assert not sources_on_both_sides([window for n in range(100) for window in windows(n)])
    first, second = as_examples(windows(0))
    assert split_off_leaks([first], [second]) == ([], [first])
    other_answer = replace(first, answers=(Answer("other"),))
    assert split_off_leaks([other_answer], [second]) == ([other_answer], [])


@pytest.mark.parametrize("with_footer", [30, 100])
def test_a_footer_chains_no_passages(with_footer):
    """The last two passages are all footer, and almost all."""
    texts = [passage(n) + FOOTER * (n < with_footer) for n in range(100)] + [FOOTER, "A stub." + FOOTER]
    families = compare_passages([bare_text(text) for text in texts]).families
    assert len(set(families[:100])) == 100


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


def titles_with_stubs(stub):
    """Thirty titles of five passages each, and in each a row on the passage `stub(title)`."""
    rows = [row(n, title=f"Title {n // 5}", source=n // 5) for n in range(150)]
    return rows + [row(-n, stub(n), title=f"Title {n}", source=n) for n in range(30)]


@pytest.mark.parametrize("group_by", [None, "title", "source"])
@pytest.mark.parametrize(
    "stub",
    [
        pytest.param(lambda title: passage("stub"), id="one passage"),
        pytest.param(lambda title: f"{passage('stub')} {title}", id="one template"),
        pytest.param(lambda title: passage(f"stub {title % 2}"), id="two passages"),
    ],
)
def test_boilerplate_under_many_titles_leaves_each_title_whole(stub, group_by):
    assert not sources_on_both_sides(titles_with_stubs(stub), group_by)


def test_the_training_copies_of_held_out_boilerplate_are_leaks():
    rows = [one | {"answer": one["context"][:5]} for one in titles_with_stubs(lambda title: passage("stub"))]
    kept, leaks = split_off_leaks(*hold_out(as_examples(rows), None))
    assert {example.context for example in leaks} == {passage("stub")}
    assert len(kept) == 120


def test_beside_boilerplate_a_passage_of_two_titles_still_joins_them():
    rows = titles_with_stubs(lambda title: passage("stub"))
    rows += [row(1000 + n, passage(5 * (n - 1)), title=f"Title {n}", source=n) for n in range(1, 30, 2)]
    train, test = hold_out(as_examples(rows), None)
    assert {example.context for example in train} & {example.context for example in test} == {passage("stub")}


def test_titles_that_cut_across_all_passages_give_way_to_them():
    rows = [row(n, passage(n // 5), title=f"Kind {n % 5}", source=n // 5) for n in range(200)]
    assert not sources_on_both_sides(rows)
    with pytest.raises(SubbenchError, match="5 values of title share so many passages"):
        hold_out(as_examples(rows), "title")


def test_passages_that_share_only_a_template_do_not_overlap():
    """The demo has towns of one name, and so the same question and answer on passages that are much alike."""
    assert split_off_leaks(Demo().load("train"), Demo().load("test"))[1] == []
