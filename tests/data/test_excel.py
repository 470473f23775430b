"""Workbooks: their sheets, merged cells, formulas, error values and numbers."""

import tracemalloc
import zipfile
from datetime import datetime

import openpyxl
import pytest

from subbench import Answer, SubbenchError
from subbench.data.predictions import read_predictions
from subbench.data.read import read_examples

HEADER = ["title", "context", "question", "answer"]
ROW = ["Ada", "Ada met Bob.", "Who?", "Bob"]


@pytest.fixture
def workbook(tmp_path):
    """Return a function that writes rows. `replacements` edit the XML, for what openpyxl doesn't write."""

    def write(rows, merges=(), replacements=(), formats=()):
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        for cell, number_format in formats:
            book.active[cell].number_format = number_format
        path = tmp_path / "a.xlsx"
        book.save(path)
        with zipfile.ZipFile(path) as archive:
            parts = {name: archive.read(name).decode() for name in archive.namelist()}
        ranges = "".join(f'<mergeCell ref="{cells}"/>' for cells in merges)
        for old, new in [("</sheetData>", f"</sheetData><mergeCells>{ranges}</mergeCells>"), *replacements]:
            assert any(old in xml.replace(" />", "/>") for xml in parts.values())
            parts = {name: xml.replace(" />", "/>").replace(old, new) for name, xml in parts.items()}
        with zipfile.ZipFile(path, "w") as archive:
            for name, xml in parts.items():
                archive.writestr(name, xml)
        return path

    return write


def read_table(path):
    return [
        [example.title, example.context, example.question, example.answer and example.answer.text]
        for example in read_examples(path)
    ]


def test_a_cell_that_is_merged_downwards_fills_its_rows(workbook):
    rows = [HEADER, ROW, [None, None, "Who met?", "Ada"], [None, "Ada left.", "Who left?"], [None, "Cy.", "Who?", "Cy"]]
    assert read_table(workbook(rows, ["A2:A4", "B2:B3", "D3:D4"])) == [
        ROW,
        ["Ada", "Ada met Bob.", "Who met?", "Ada"],
        ["Ada", "Ada left.", "Who left?", "Ada"],
        ["", "Cy.", "Who?", "Cy"],
    ]


def test_a_block_fills_its_rows_and_columns(workbook):
    path = workbook([[*HEADER, "topic", "field"], [*ROW, "law"], ROW], ["E2:F3"])
    assert [dict(example.fields) for example in read_examples(path)] == [{"topic": "law", "field": "law"}] * 2


@pytest.mark.parametrize(
    ("rows", "merges"),
    [
        pytest.param([["My data"], [], HEADER, ROW], ["A1:D2"], id="a title above the header"),
        pytest.param([HEADER, [], ROW], ["A1:A2", "B1:B2", "C1:C2", "D1:D2"], id="a tall header"),
        pytest.param(
            [["title", "context", "labels"], [None, None, "question", "answer"], ROW],
            ["A1:A2", "B1:B2", "C1:D1"],
            id="a header in two tiers",
        ),
        pytest.param([[*row[:2], None, *row[2:]] for row in (HEADER, ROW)], ["B1:C1", "B2:C2"], id="a wide column"),
        pytest.param([HEADER, ROW, []], ["A2:A3", "B2:B3", "C2:C3", "D2:D3"], id="a tall row"),
        pytest.param([HEADER, ["Part 1"], ROW, ["Checked in May"]], ["A2:D2", "A4:C4"], id="a heading and a footer"),
    ],
)
def test_cells_that_are_merged_for_looks_change_nothing(workbook, rows, merges):
    assert read_table(workbook(rows, merges)) == [ROW]


def test_a_value_that_a_merge_hides_is_not_read(workbook):
    assert read_table(workbook([HEADER, ROW, ["hidden", *ROW[1:]]], ["A2:A3"])) == [ROW, ROW]


def test_a_range_as_large_as_the_sheet_takes_no_memory(workbook):
    path = workbook([[*HEADER, "topic"], [*ROW, "law"], ROW], ["E2:XFD1048576"])
    tracemalloc.start()
    examples = read_examples(path)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert [example.fields["topic"] for example in examples] == ["law", "law"]
    assert peak < 20_000_000


def write_formula(workbook, cell, more=()):
    """Write a workbook whose answer, in D2, is the XML `cell`."""
    return workbook([HEADER, [*ROW[:3], "=X1"]], replacements=[('<c r="D2"><f>X1</f><v/></c>', cell), *more])


@pytest.mark.parametrize(
    "cell",
    [
        pytest.param('<c r="D2"><f>X1</f><v/></c>', id="openpyxl"),
        pytest.param('<c r="D2" t="str"><f>X1</f></c>', id="no value"),
        pytest.param('<c r="D2"><f>X1</f><v>0</v></c>', id="XlsxWriter"),
        pytest.param('<c><f t="shared" si="0"/></c>', id="shared, with no coordinate"),
    ],
)
def test_a_formula_that_was_never_calculated_is_named(workbook, cell):
    with pytest.raises(SubbenchError, match=r"a\.xlsx: cell D2 of the sheet 'Sheet' holds a formula"):
        read_table(write_formula(workbook, cell))


@pytest.mark.parametrize(("value", "answer"), [("Bob", "Bob"), ("", None), ("0", "0")])
def test_a_calculated_formula_is_its_value(workbook, value, answer):
    path = write_formula(workbook, f'<c r="D2" t="str"><f>X1</f><v>{value}</v></c>', [(' fullCalcOnLoad="1"', "")])
    assert read_table(path) == [[*ROW[:3], answer]]


@pytest.mark.parametrize(("column", "value"), [(0, "#REF!"), (1, "#VALUE!"), (2, "#NAME?"), (3, "#N/A")])
def test_an_error_value_is_named(workbook, column, value):
    row = [*ROW[:column], value, *ROW[column + 1 :]]
    with pytest.raises(SubbenchError, match=f"cell {'ABCD'[column]}3 .* holds the error {value[:-1]}"):
        read_table(workbook([HEADER, ROW, row]))


def test_formulas_and_errors_outside_the_table_are_harmless(workbook):
    rows = [["=TODAY()", "#REF!"], HEADER, [*ROW, "=LEN(B3)"], [None] * 4 + ["#DIV/0!"]]
    assert read_table(workbook(rows)) == [ROW]


def test_predictions_are_read_by_the_same_rules(workbook):
    rows = [["id", "prediction"], ["1", "Bob"], ["2"]]
    assert read_predictions(workbook(rows, ["B2:B3"])) == {"1": "Bob", "2": "Bob"}
    with pytest.raises(SubbenchError, match="cell B4 .* formula"):
        read_predictions(workbook([*rows, ["3", "=B2"]]))


def test_an_error_value_that_was_saved_as_csv_is_no_answer(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("context,question,answer\nIt shows #N/A.,?,#N/A\nAda.,?,#N/A\n")
    with pytest.raises(SubbenchError, match="line 3 .* spreadsheet's error, #N/A"):
        read_table(path)


@pytest.mark.parametrize(("name", "columns"), [("answers", None), ("Answer", None), ("Gold", "answer=Gold")])
def test_answers_under_one_merged_name_are_a_list(workbook, name, columns):
    rows = [[*HEADER[:3], name], [*ROW, "Ada", "met"], [*ROW[:3], None, None, "Ada"], ROW, ROW[:3]]
    examples = read_examples(workbook(rows, ["D1:F1", "D4:E4"]), columns=columns)
    assert [example.golds for example in examples] == [("Bob", "Ada", "met"), ("Ada",), ("Bob",), ()]


def test_starts_under_one_merged_name_are_a_list(workbook):
    path = workbook([[*HEADER, None, "answer_start"], [*ROW, "Ada", 8, 0]], ["D1:E1", "F1:G1"])
    assert read_examples(path)[0].answers == (Answer("Bob", 8), Answer("Ada", 0))


def test_other_filled_columns_under_one_merged_name_are_refused(workbook):
    with pytest.raises(SubbenchError, match="row 3 .* the name 'topic' is merged over several columns"):
        read_table(workbook([[*HEADER, "topic"], [*ROW, "law"], [*ROW, "law", "art"]], ["E1:F1"]))
    with pytest.raises(SubbenchError, match="the name 'prediction' is merged"):
        read_predictions(workbook([["id", "prediction"], ["1", "Ada", "Bob"]], ["B1:C1"]))


@pytest.mark.parametrize(
    ("value", "number_format", "text"),
    [(0.25, "0%", "25%"), (0.07, "0%", "7%"), (0.125, "0.00%", "12.5%"), (1, "0%", "100%"), (0.25, '0.00"%"', "0.25")],
)
def test_a_percentage_is_read_as_it_was_typed(workbook, value, number_format, text):
    path = workbook([HEADER, ["Ada", f"From 0.25 to {text} now.", "?", value]], formats=[("D2", number_format)])
    assert read_examples(path)[0].golds == (text,)
    path = workbook([["id", "prediction", "score"], ["1", value, 0.9]], formats=[("B2", number_format), ("C2", "0%")])
    assert read_predictions(path) == {"1": text}


def test_numbers_and_dates_are_read_as_text(workbook):
    rows = [
        ["id", "context", "question", "answer", "answer_start"],
        [7, "In 1990.", "When?", 1990, 3.0],
        ["8", "On 2020-01-02.", "When?", datetime(2020, 1, 2)],
    ]
    answers = {example.id: example.answer for example in read_examples(workbook(rows))}
    assert answers == {"7": Answer("1990", 3), "8": Answer("2020-01-02")}


@pytest.mark.parametrize(
    ("context", "value"), [("It cost 1.50.", 1.5), ("Some 100% agreed.", 1), ("It rose 50%.", 0.5), ("Agent 007.", 7)]
)
def test_a_number_that_excel_has_retyped_is_refused(workbook, context, value):
    with pytest.raises(SubbenchError, match="row 2 .* Format it as text"):
        read_examples(workbook([HEADER, ["Ada", context, "?", value]]))


def test_a_sheet_must_be_named_only_if_several_hold_data(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    path = tmp_path / "a.xlsx"

    def add_sheet(name):
        sheet = book.create_sheet(name)
        for row in ["My data, 2024"], [], HEADER, [name, *ROW[1:]]:
            sheet.append(row)
        book.save(path)

    add_sheet("train")
    assert [example.title for example in read_examples(path)] == ["train"]
    add_sheet("test")
    with pytest.raises(SubbenchError, match="sheets test, train.*sheet=NAME"):
        read_examples(path)
    assert [example.title for example in read_examples(path, sheet="test")] == ["test"]
