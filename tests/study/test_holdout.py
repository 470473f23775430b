"""What belongs together stays on one side of a held-out split."""

from dataclasses import replace

import pytest
from fakes import RUNS, Parrot, Toy, example
from hypothesis import given
from hypothesis import strategies as st
from random_passages import COPIES, FOOTER, as_examples, make_passage, make_row, run_and_list_questions

from subbench import Answer, SubbenchError
from subbench.data.near_duplicates import bare_text, compare_passages
from subbench.study.holdout import hold_out
from subbench.study.leaks import split_off_leaks


def find_sources_on_both_sides(rows, group_by=None):
    train, test = hold_out(as_examples(rows), group_by)
    assert 0.2 <= len(test) / len(rows) <= 0.3
    return {example.fields["source"] for example in train} & {example.fields["source"] for example in test}


def test_a_file_whose_rows_each_appear_twice_has_no_question_on_both_sides(study):
    rows = [make_row(number, make_passage(number) + space) for number in range(100) for space in ("", " ")]
    drawn, tested, results = run_and_list_questions(study, train=rows, sizes=[50])
    assert len(tested) == 20
    assert not drawn & tested
    assert not [note for note in results.notes if "Never drawn" in note]


@pytest.mark.parametrize(
    "edit",
    [str.upper, lambda text: text.replace(text.split()[30], "typo"), lambda text: f"(CNN) -- {text} Read more."],
)
def test_near_identical_passages_are_held_out_together(edit):
    rows = [make_row(n, context, source=n) for n in range(100) for context in (make_passage(n), edit(make_passage(n)))]
    train, test = hold_out(as_examples(rows), None)
    assert len(test) == 40
    assert not {example.fields["source"] for example in train} & {example.fields["source"] for example in test}


@pytest.mark.parametrize("copy", COPIES.values(), ids=COPIES)
def test_cut_and_extended_copies_are_held_out_together(copy):
    rows = [make_row(n, source=n) for n in range(100)] + [
        make_row(-n - 1, copy(make_passage(n)), source=n) for n in range(100)
    ]
    assert not find_sources_on_both_sides(rows)


def test_many_cuts_of_one_passage_are_held_out_together():
    rows = [make_row(1000 * n + end, make_passage(n)[:end], source=n) for n in range(20) for end in range(50, 380, 11)]
    assert not find_sources_on_both_sides(rows)


def make_windows(number):
    """Return two rows with one question and answer, whose passages have only their halves in common."""
    text = make_passage(number)
    return [make_row(number, source=number) | {"context": text[start : start + 240]} for start in (0, 120)]


def test_one_question_and_answer_on_overlapping_passages_stays_on_one_side():
    assert not find_sources_on_both_sides([window for n in range(100) for window in make_windows(n)])
    first, second = as_examples(make_windows(0))
    assert split_off_leaks([first], [second]) == ([], [first])
    other_answer = replace(first, answers=(Answer("other"),))
    assert split_off_leaks([other_answer], [second]) == ([other_answer], [])


@pytest.mark.parametrize("with_footer", [30, 100])
def test_a_footer_chains_no_passages(with_footer):
    """The last two passages are all footer, and almost all."""
    texts = [make_passage(n) + FOOTER if n < with_footer else make_passage(n) for n in range(100)]
    texts += [FOOTER, "A stub." + FOOTER]
    families = compare_passages([bare_text(text) for text in texts]).families
    assert len(set(families[:100])) == 100


def test_passages_of_one_template_can_still_be_split():
    train, test = hold_out(as_examples([make_row(n, f"{make_passage(0)} {n}") for n in range(100)]), None)
    assert (len(train), len(test)) == (80, 20)


def test_the_groups_of_group_by_are_held_out_whole(study):
    rows = [make_row(n, author=[f"Writer {n % 9}", f"writer {n % 9} "][n % 2]) for n in range(180)]
    drawn, tested, _ = run_and_list_questions(study, train=rows, group_by="author", sizes=[50])
    author_of = {record["question"]: number % 9 for number, record in enumerate(rows)}
    assert len(tested) == 40
    assert not set(map(author_of.get, drawn)) & set(map(author_of.get, tested))


def test_only_a_title_with_too_many_rows_is_split_by_passage():
    rows = [
        make_row(n, title="Large" if n < 100 else [f"Small {n // 10}", f"small {n // 10}"][n % 2]) for n in range(200)
    ]
    train, test = hold_out(as_examples(rows), None)
    assert {example.title.lower() for example in train} & {example.title.lower() for example in test} == {"large"}


def make_titles_with_stubs(stub):
    """Return thirty titles of five passages each, and in each a row on the passage `stub(title)`."""
    rows = [make_row(n, title=f"Title {n // 5}", source=n // 5) for n in range(150)]
    return rows + [make_row(-n, stub(n), title=f"Title {n}", source=n) for n in range(30)]


@pytest.mark.parametrize("group_by", [None, "title", "source"])
@pytest.mark.parametrize(
    "stub",
    [
        pytest.param(lambda title: make_passage("stub"), id="one passage"),
        pytest.param(lambda title: f"{make_passage('stub')} {title}", id="one template"),
        pytest.param(lambda title: make_passage(f"stub {title % 2}"), id="two passages"),
    ],
)
def test_boilerplate_under_many_titles_leaves_each_title_whole(stub, group_by):
    assert not find_sources_on_both_sides(make_titles_with_stubs(stub), group_by)


def test_the_training_copies_of_held_out_boilerplate_are_leaks():
    rows = [
        record | {"answer": record["context"][:5]}
        for record in make_titles_with_stubs(lambda title: make_passage("stub"))
    ]
    kept, leaks = split_off_leaks(*hold_out(as_examples(rows), None))
    assert {example.context for example in leaks} == {make_passage("stub")}
    assert len(kept) == 120


def test_beside_boilerplate_a_passage_of_two_titles_still_joins_them():
    rows = make_titles_with_stubs(lambda title: make_passage("stub"))
    rows += [make_row(1000 + n, make_passage(5 * (n - 1)), title=f"Title {n}", source=n) for n in range(1, 30, 2)]
    train, test = hold_out(as_examples(rows), None)
    assert {example.context for example in train} & {example.context for example in test} == {make_passage("stub")}


def test_titles_that_cut_across_all_passages_give_way_to_them():
    rows = [make_row(n, make_passage(n // 5), title=f"Kind {n % 5}", source=n // 5) for n in range(200)]
    assert not find_sources_on_both_sides(rows)
    with pytest.raises(SubbenchError, match="5 values of title share so many passages"):
        hold_out(as_examples(rows), "title")


@given(st.permutations(range(30)))
def test_the_held_out_split_does_not_depend_on_the_order(order):
    examples = [example(f"passage{n // 2}", 1, id=str(n), title=f"t{n // 6}" if n < 18 else "") for n in range(30)]
    assert set(hold_out([examples[index] for index in order], None)[1]) == set(hold_out(examples, None)[1])


def test_train_alone_holds_out_of_a_dataset_that_has_a_test_split(study):
    RUNS.clear()
    results = study(dataset=None, train=Toy(), model=Parrot())
    assert {example.id[:5] for example in RUNS[0][1]} == {"train"}
    assert {row["dataset"] for row in results.rows} == {"toy (held out)"}
    assert "The test split is 20 examples of toy, held out by document." in results.notes


def test_too_few_groups_to_hold_out_is_an_error():
    with pytest.raises(SubbenchError, match="too few separate values of title"):
        hold_out(as_examples([make_row(n, title="Only") for n in range(10)]), "title")
