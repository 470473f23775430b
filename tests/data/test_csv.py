"""CSV and TSV files, as people and programs save them."""

import csv

import pytest
from formats import SAMPLE, read, to_rows, write_rows
from hypothesis import given
from hypothesis import strategies as st

from subbench import Answer, Example, SubbenchError
from subbench.data.read import read_examples


def with_offsets_ending_in(ending):
    return lambda rows: [rows[0], *([*row[:5], f"{row[5]}{ending}"] for row in rows[1:])]


@pytest.mark.parametrize(
    ("change", "dialect"),
    [
        pytest.param(list, {"encoding": "utf-8-sig"}, id="a byte-order mark"),
        pytest.param(list, {"delimiter": ";"}, id="semicolons"),
        pytest.param(list, {"lineterminator": "\n", "quoting": csv.QUOTE_ALL}, id="Unix line ends"),
        pytest.param(list, {"lineterminator": "\r", "quoting": csv.QUOTE_ALL}, id="old Mac line ends"),
        pytest.param(lambda rows: [["My data, 2024"], [], *rows], {"delimiter": ";"}, id="a title"),
        pytest.param(lambda rows: [["sep=,"], *rows], {}, id="Excel's hint"),
        pytest.param(
            lambda rows: [["ID", "Title", " CONTEXT", "Question", "Answer", "Answer Start"], *rows[1:]],
            {},
            id="names as typed",
        ),
        pytest.param(lambda rows: [*rows[:3], [], [""] * 6, *rows[3:], [], [" "]], {}, id="empty rows"),
        pytest.param(lambda rows: [*rows[:9], rows[0], *rows[9:]], {}, id="a repeated header"),
        pytest.param(with_offsets_ending_in(".0"), {}, id="decimal points"),
        pytest.param(with_offsets_ending_in(",0"), {"delimiter": ";"}, id="decimal commas"),
        pytest.param(lambda rows: [["", *row[::-1], ""] for row in rows], {}, id="empty and reordered columns"),
    ],
)
def test_a_table_as_people_save_it(tmp_path, change, dialect):
    path = write_rows(tmp_path / "a.CSV", change(to_rows(SAMPLE)), **dialect)
    assert read(path) == SAMPLE


def test_a_tsv_with_no_quoting_keeps_its_quotes(tmp_path):
    path = tmp_path / "a.tsv"
    path.write_text('context\tquestion\tanswer\n"Go," said "Ada\tWho?\t"Go,"\n')
    assert [(example.id, example.context, example.answer.text) for example in read(path)] == [
        ("row-1", '"Go," said "Ada', '"Go,"')
    ]


def test_quotes_in_a_tsv_neither_swallow_rows_nor_change_the_others(tmp_path):
    header = "context\tquestion\tanswer\n"
    path = tmp_path / "a.tsv"
    path.write_text(header + 'a\t?\t"go\nb\t?\tb\nc\t?\t12"\n')
    assert [example.answer.text for example in read(path)] == ['"go', "b", '12"']
    write_rows(path, [header.split(), ["a\tb\tc\nd\te", "?", "a"]], delimiter="\t")
    assert read(path)[0].context == "a\tb\tc\nd\te"
    path.write_text(header + '"He sang ""Heroes"""\t?\tHe\na\t"Heroes" is by whom?\ta\n')
    with pytest.raises(SubbenchError, match="line 3 .* quote"):
        read(path)


TEXT = st.text(st.characters(codec="utf-8", exclude_characters="\0"), min_size=1).filter(str.strip)


@given(TEXT, TEXT, TEXT, st.sampled_from(",;\t"))
def test_any_text_survives_a_table(tmp_path_factory, before, answer, question, separator):
    example = Example("1", before + answer, question, (Answer(answer, len(before)),), "t", language="en")
    path = write_rows(tmp_path_factory.getbasetemp() / "any.csv", to_rows([example]), delimiter=separator)
    assert read_examples(path, "en") == [example]
