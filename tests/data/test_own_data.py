import json
import unicodedata
from dataclasses import replace

import openpyxl
import pandas as pd
import pytest
from fakes import Toy
from formats import SAMPLE, WRITERS, dataset, frame, rows, write, write_rows

import subbench
from subbench import Answer, SubbenchError
from subbench.data.layouts.flat import to_record
from subbench.data.read import read_examples

HEADER = ["id", "context", "question", "answer", "answer_start"]


def result(source, out, **more):
    found = subbench.run(axis="answer_length", model="baseline", train=source, sizes=[20], seeds=1, out=out, **more)
    return [row | {"dataset": ""} for row in found.rows]


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return result(SAMPLE, tmp_path_factory.mktemp("clean"))


def read(path, **options):
    return [replace(example, accepted=()) for example in read_examples(path, "en", **options)]


@pytest.mark.parametrize("name", [*WRITERS, *(f"{name}.gz" for name in WRITERS if name != "saved")])
def test_every_format_gives_the_same_examples_and_rows(tmp_path, clean, name):
    path = write(tmp_path, name)
    assert name == "saved" or read(path) == SAMPLE
    assert result(path, tmp_path / "store") == clean


@pytest.mark.parametrize(
    "given",
    [
        frame,
        dataset,
        lambda es: [*map(to_record, es)],
        lambda es: dataset(es).to_pandas().set_index("id"),
        lambda es: dataset(es[::-1]).shuffle(1),
    ],
)
def test_python_objects_give_the_same_rows(tmp_path, clean, given):
    assert result(given(SAMPLE), tmp_path) == clean


def test_a_saved_folder_with_splits_gives_both(tmp_path, study):
    import datasets

    splits = datasets.DatasetDict(train=dataset(Toy().train), validation=dataset(Toy().test))
    splits.save_to_disk(tmp_path / "toy")
    assert study(dataset=tmp_path / "toy").rows == study().rows
    assert [row["score"] for row in study(dataset=splits).rows] == [row["score"] for row in study().rows]


def retitled(content):
    return [["My data, 2024"], [], *content]


@pytest.mark.parametrize(
    ("change", "options"),
    [
        (list, {"encoding": "utf-8-sig"}),
        (list, {"delimiter": ";"}),
        (list, {"lineterminator": "\n", "quoting": 1}),
        (list, {"lineterminator": "\r", "quoting": 1}),
        (retitled, {"delimiter": ";"}),
        (lambda r: [["sep=,"], *r], {}),
        (lambda r: [["ID", "Title", " CONTEXT", "Question", "Answer", "Answer Start"], *r[1:]], {}),
        (lambda r: [*r[:3], [], [""] * 6, *r[3:], [], [" "]], {}),
        (lambda r: [*r[:9], *r[:1], *r[9:]], {}),
        (lambda r: [r[0], *([*row[:5], f"{row[5]}.0"] for row in r[1:])], {}),
        (lambda r: [r[0], *([*row[:5], f"{row[5]},0"] for row in r[1:])], {"delimiter": ";"}),
        (lambda r: [["", *row[::-1], ""] for row in r], {}),
    ],
)
def test_a_table_as_people_save_it(tmp_path, change, options):
    assert read(write_rows(tmp_path / "a.CSV", change(rows(SAMPLE)), **options)) == SAMPLE


def test_a_tsv_with_no_quoting_keeps_its_quotes(tmp_path):
    (path := tmp_path / "a.tsv").write_text('context\tquestion\tanswer\n"Go," said "Ada\tWho?\t"Go,"\n')
    assert [(e.id, e.context, e.answer.text) for e in read(path)] == [("row-1", '"Go," said "Ada', '"Go,"')]


@pytest.mark.parametrize("name", ["table.csv", "bare.json"])
@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_another_encoding_is_refused_until_it_is_named(tmp_path, name, encoding):
    path = write(tmp_path, name, SAMPLE[:-1])
    clean = subbench.describe(axis="answer_position_char", test=path).rows
    path.write_bytes(path.read_bytes().decode().encode(encoding))
    with pytest.raises(SubbenchError, match="--encoding"):
        subbench.describe(axis="answer_position_char", test=path)
    assert subbench.describe(axis="answer_position_char", test=path, encoding=encoding).rows == clean


def test_a_suite_as_windows_saves_it(tmp_path):
    text = 'axis = "answer_length"\ndataset = "demo"\n'
    (tmp_path / "a.toml").write_bytes(text.encode())
    (tmp_path / "b.toml").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert subbench.describe(suite=tmp_path / "b.toml").rows == subbench.describe(suite=tmp_path / "a.toml").rows


@pytest.mark.parametrize(
    "columns",
    [
        "question=Frage,context=Der Text",
        "Frage=question,der text=context",
        {"question": "Frage", "context": "Der Text"},
    ],
)
def test_columns_maps_other_names(tmp_path, clean, columns):
    frame(SAMPLE).rename(columns={"question": "Frage", "context": "Der Text"}).to_csv(path := tmp_path / "a.csv")
    with pytest.raises(SubbenchError, match=r"no column 'context'.*'Frage'.*--columns context=NAME,question=NAME"):
        result(path, tmp_path / "store")
    assert result(path, tmp_path / "store", columns=columns) == clean


@pytest.mark.parametrize(
    ("cell", "start", "answers"),
    [
        ('["Bob", "Ada met"]', "[8, 0]", [("Bob", 8), ("Ada met", 0)]),
        ("['Bob' 'Ada']", "[8 0]", [("Bob", 8), ("Ada", 0)]),
        ("[{'text': 'Bob', 'answer_start': 8}]", "", [("Bob", 8)]),
        ("[]", "", []),
        ("", "", []),
        ("[sic]", "", [("[sic]", None)]),
    ],
)
def test_several_answers_or_none_in_one_cell(tmp_path, cell, start, answers):
    path = write_rows(
        tmp_path / "a.csv", [["context", "question", "answers", "answer_start"], ["Ada met Bob.", "?", cell, start]]
    )
    assert read(path)[0].answers == tuple(Answer(*answer) for answer in answers)


def test_numbers_in_json_stay_the_text_that_they_were(tmp_path):
    (path := tmp_path / "a.jsonl").write_text('{"id": 7, "context": "1.50", "question": "?", "answer": 1.50}')
    assert [(e.id, e.answer.text) for e in read(path)] == [("7", "1.50")]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "context,question,answer\n\na,b,a\nOne, two,b,One", r"line 4 of .*a\.csv: it has 4 cells"),
        ("a.csv", "context,question,answer\na,b", "line 2 .* 2 cells"),
        ("a.csv", 'context,question,answer\n"a\nb",c,a\n"open,b,c\nd,e,f', "line 4 .* quote"),
        ("a.csv", "context,question,answer\n,b,c", "line 2 .* context is empty"),
        ("a.csv", "context,question,answer,answer_start\na,b,a,1.234", "line 2 .* '1.234'"),
        ("a.csv", "context,question,answer,answer_start\nab,b,,1", "line 2 .* start but no answer"),
        ("a.csv", "context,question,answer,Answer\na,b,a,a", "two columns are named 'answer'"),
        ("a.csv", "context,question,answer\n", "no examples"),
        (
            "a.csv",
            "Text;Question;Answer\nOne, two, three, four, and then a long time later five;?;One",
            "'Text'.*context=NAME\\.$",
        ),
        ("a.jsonl", '{"context": "a", "question": "?", "answer": "a"}\n\n{"context": ', "line 3 of"),
        (
            "a.jsonl",
            '{"context": "a", "question": "?", "answer": "a"}\n{"context": "a", "question": "?"}',
            "line 2 .* no 'answer'",
        ),
        ("a.json", '[{"context": "a", "question": "?", "answer": "a"}, 3]', "record 2 of"),
        (
            "a.json",
            '{"data": [{"paragraphs": [{"context": "a", "qas": [{"id": "q9", "question": "?"}]}]}]}',
            "'q9'.* no 'answers'",
        ),
        ("a.json", '[{"context": "", "question": "?", "answer": "a"}]', "record 1 .* context is empty"),
        ("a.jsonl", '{"context": " ", "question": "?", "answer": "a"}', "line 1 .* context is empty"),
        ("a.json", '{"context": "", "qas": [{"id": "q9", "question": "?", "answers": []}]}', "'q9'.* context is empty"),
        ("a.xlsx", "no workbook", r"a\.xlsx"),
        ("a.parquet", "no table", r"a\.parquet"),
        ("a.csv.gz", "not packed", r"a\.csv\.gz"),
        ("a.xls", "", "Save its table as"),
    ],
)
def test_a_bad_record_is_named_by_file_and_line_or_id(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(SubbenchError, match=message):
        read(tmp_path / name)


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, content in sheets.items():
        sheet = book.create_sheet(name)
        for row in content:
            sheet.append(row)
    book.save(path)
    return path


def test_a_workbooks_typed_cells_title_and_other_sheets(tmp_path):
    content = [
        HEADER,
        [7, "In 1990.", "When?", 1990, 3.0],
        ["8", "On 2020-01-02.", "When?", pd.Timestamp("2020-01-02")],
    ]
    path = workbook(tmp_path / "a.xlsx", notes=[["Read me"]], data=retitled(content))
    assert [(e.id, e.answer) for e in read(path)] == [("7", Answer("1990", 3)), ("8", Answer("2020-01-02"))]
    workbook(path, train=content, test=[HEADER, ["9", "It rose 50%.", "How much?", 0.5]])
    with pytest.raises(SubbenchError, match="sheets test, train.*sheet=NAME"):
        read(path)
    with pytest.raises(SubbenchError, match="row 2 .* Format it as text"):
        read(path, sheet="test")


def test_the_data_check_comes_before_training_with_counts_and_ids(tmp_path, study, capsys):
    odd = [
        ["moved", "Bob met Bob", "?", "Bob", 7],
        ["absent", "Bob", "?", "Ada", ""],
        ["none", "Bob", "Why?", "", ""],
        ["blank", "Bob", "When?", "", ""],
        ["none", "Bob", "How?", "B", 0],
    ]
    usual = [[e.id, e.context, e.question, e.answer.text, 0] for e in Toy().train]
    train = write_rows(tmp_path / "train.csv", [HEADER, *odd, *usual])
    study(
        dataset=None,
        train=train,
        test=write_rows(tmp_path / "test.csv", [HEADER, usual[0], usual[-1], ["new", "Bob", "Who?", "Bob", 0]]),
    )
    said = capsys.readouterr().err.partition("Plan")[0]
    for expected in (
        "Read 105 examples on 102 passages from train.csv",
        "unanswerable (first ids: none, blank)",
        "all kept (first ids: none)",
        "nearest occurrence (first ids: moved)",
        "no position subdomain (first ids: absent)",
        "Never drawn, since the test split has them too: 2 training examples (first ids: train0, train99)",
        "passages that the training split also has (first ids: new)",
    ):
        assert expected in said


def test_language_sets_the_rules_of_ones_own_files_only(tmp_path):
    records = [{"id": "1", "context": "Die Stadt.", "question": "Was?", "answer": "Die Stadt"}]
    scored = [
        subbench.eval(test=records, predictions={"1": "Stadt"}, metric="exact_match", out=tmp_path, **given).rows[0][
            "score"
        ]
        for given in ({}, {"language": "de"})
    ]
    assert scored == [0, 100]
    with pytest.raises(SubbenchError, match="--language is for your own data"):
        subbench.describe(axis="random", dataset="demo", language="de")


def test_what_export_writes_is_read_again(tmp_path):
    subbench.export(axis="answer_length", dataset=Toy(), to=tmp_path)
    for name in "test.jsonl", "test.parquet":
        assert set(read(tmp_path / "answer_length" / "short" / name)) == set(Toy().test[:6])


def split_on(values, axis="field:Level"):
    records = [{"context": f"c{n}", "question": "?", "answer": "c", "level": value} for n, value in enumerate(values)]
    return {row["subdomain"]: row["count"] for row in subbench.describe(axis=axis, test=records).rows}


@pytest.mark.parametrize(
    ("values", "counts"),
    [
        (["news", "law ", "law", None, ""], {"law": 2, "news": 1}),
        (["caf\u00e9", "cafe\u0301", "law"], {"caf\u00e9": 2, "law": 1}),
        ([1, 2, 10, 20, None], {"low": 2, "high": 2}),
        (["1", "2.5", "10", "20", "NA"], {"low": 2, "high": 2}),
        (["1", "2", "10", "20", "#N/A", "<NA>"], {"low": 2, "high": 2}),
        (["5%", "0.1", "25%", "100%"], {"low": 2, "high": 2}),
        (["0,5", "2,5", "10", "20"], {"low": 2, "high": 2}),
        ([0, 1.0, "1.0", "1", "NA"], {"0": 1, "1": 3}),
        ([True, "TRUE", "false"], {"true": 2, "false": 1}),
        (["007", "012", "013"], {"007": 1, "012": 1, "013": 1}),
        (["all", "mixed"], {"'all'": 1, "'mixed'": 1}),
    ],
)
def test_a_field_splits_by_category_or_by_quantile(values, counts):
    assert split_on(values) == counts


def accented(*forms):
    """Two questions on each of 40 passages in 20 documents. The rows take turns at the `forms` of an accent."""
    return [
        {
            name: unicodedata.normalize(forms[n % len(forms)], text)
            for name, text in {
                "title": f"Zoë {n // 4}",
                "context": f"Wool was sold in Köln {n // 2} times.",
                "question": f"What did Zoë sell on day {n}?",
                "answer": "Wool" if n % 2 else "Wool was sold",
                "région": f"Zürich {n // 2 % 2}",
            }.items()
        }
        for n in range(80)
    ]


def test_a_columns_name_is_the_same_however_its_accent_is_saved():
    rows = subbench.describe(axis="field:re\u0301gion", test=accented("NFC")).rows
    assert [row["count"] for row in rows] == [40, 40]


def test_the_same_documents_are_held_out_however_accents_are_saved(tmp_path):
    held = []
    for forms in ["NFC"], ["NFD"], ["NFC", "NFD"]:
        subbench.export(axis="answer_length", train=accented(*forms), to=(folder := tmp_path / str(len(held))))
        held.append({e.id for e in read(folder / "answer_length" / "short" / "test.jsonl")})
    assert held[0] == held[1] == held[2]
    assert len(held[0]) == 8


@pytest.mark.parametrize(
    ("group_by", "documents"), [("title", "20 titles"), ("passage", "40 passages"), ("région", "2 values of région")]
)
def test_documents_and_leaks_are_found_however_accents_are_saved(study, group_by, documents):
    others = [{"context": e.context, "question": e.question, "answer": e.answer.text} for e in Toy().train]
    results = study(dataset=None, train=[*accented("NFC"), *others], test=accented("NFC", "NFD"), group_by=group_by)
    assert f"here {documents}." in " ".join(results.notes)
    assert "the test split has them too: 80 training examples" in " ".join(results.notes)


def test_a_fields_options_and_refusals():
    assert split_on([1, 2, 3], "field:level:kind=category") == {"1": 1, "2": 1, "3": 1}
    assert split_on(range(9), "field:level:bins=3") == {"q1": 3, "q2": 3, "q3": 3}
    for values, axis, message in [
        (["1", "2", "3", "n/a"], "field:level", "example 'row-4' has 'n/a'"),
        (["1,234", "2", "3"], "field:level", "has '1,234'"),
        (["a"], "field:levle", "Did you mean 'level'"),
    ]:
        with pytest.raises(SubbenchError, match=message):
            split_on(values, axis)


def test_a_field_of_a_squad_file_serves_a_study(tmp_path, study):
    content = json.loads(write(tmp_path, "squad.json").read_text())
    for number, article in enumerate(content["data"]):
        article["source"] = ["wiki", "news"][number % 2]
    (path := tmp_path / "a.json").write_text(json.dumps(content))
    assert {row["trained_on"] for row in study(dataset=path, axis="field:source").rows} == {"wiki", "news", "mixed"}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("p.json", '{"007": "None", "7": ""}'),
        ("p.json", '[{"id": "007", "prediction_text": "None"}, {"id": 7, "prediction_text": null}]'),
        ("p.json", '{"id": "007", "prediction_text": "None", "answer": "gold"}\r\n{"id": "7", "prediction_text": ""}'),
        ("p.jsonl", '{"qid": "007", "predictions": [{"text": "None", "score": 1}]}\n{"qid": 7, "predictions": []}'),
        ("p.csv", """id,prediction\n007,"{'score': 0.9, 'answer': 'None'}"\n7,\n"""),
        ("p.json", '{"predictions": {"007": "None", "7": ""}}'),
        ("p.json", '{"007": [{"text": "x", "probability": 0.1}, {"text": "None", "probability": 0.9}], "7": []}'),
        ("p.json", '{"007": ["None", "x"], "7": {"answer": "", "score": 1}}'),
        ("p.csv", "\ufeffRun 3\r\nID;Prediction\r\n007;None\r\n7;\r\n"),
        ("p.tsv", "id\tanswer\tscore\n007\tx\t0.2\n007\tNone\t0.7\n7\t\t1\n"),
    ],
)
def test_predictions_as_systems_write_them(tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode())
    test = [
        {"id": "007", "context": "None", "question": "?", "answer": "None"},
        {"id": 7, "context": "a", "question": "?", "answers": []},
    ]
    assert subbench.eval(test=test, predictions=tmp_path / name, out=tmp_path / "store").rows[0]["score"] == 100


def test_a_gold_column_is_never_taken_for_predictions(tmp_path):
    path = write_rows(
        tmp_path / "p.csv", [["id", "answer", "output"], *([e.id, e.answer.text, "no"] for e in Toy().test)]
    )
    with pytest.raises(SubbenchError, match="FILE:column=NAME"):
        subbench.eval(dataset=Toy(), predictions=path, out=tmp_path / "store")
    assert (
        subbench.eval(dataset=Toy(), predictions=f"{path}:column=output", out=tmp_path / "store").rows[0]["score"] == 0
    )


def test_predictions_from_python_as_records_or_a_dataframe(tmp_path):
    records = [{"id": e.id, "prediction_text": e.answer.text} for e in Toy().test]
    for given in records, pd.DataFrame(records):
        assert [row["score"] for row in subbench.eval(dataset=Toy(), predictions=given, out=tmp_path).rows] == [
            100,
            100,
        ]


def test_an_encoding_never_garbles_a_utf_8_file_of_the_same_command(tmp_path):
    test = write_rows(tmp_path / "a.csv", [HEADER, ["1", "José won", "Who?", "José", 0]], "cp1252")
    (path := tmp_path / "p.json").write_text('{"1": "José"}', "utf-8")
    given = {"test": test, "encoding": "cp1252", "out": tmp_path / "store"}
    with pytest.raises(SubbenchError, match="p.json is UTF-8"):
        subbench.eval(predictions=path, **given)
    assert subbench.eval(predictions=f"{path}:encoding=utf-8", **given).rows[0]["score"] == 100


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("p.csv", "id,model,prediction,score\ntest0,A,a,1\ntest0,B,b,0", "different answers"),
        ("p.json", '{"test0": -3.25, "test1": 0.5}', "look like scores"),
        ("p.json", '[{"score": 0.9, "answer": "a"}]', "needs the columns id"),
    ],
)
def test_what_is_not_one_systems_answers_is_refused(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(SubbenchError, match=message):
        subbench.eval(dataset=Toy(), predictions=tmp_path / name, out=tmp_path / "store")


def test_a_training_split_is_never_taken_for_the_test():
    splits = {"train": frame(SAMPLE), "dev": frame(SAMPLE[:20])}
    with pytest.raises(SubbenchError, match="It has: train, dev.*test_split="):
        subbench.describe(axis="random", test=splits)


def test_r_writes_no_answer_as_na(tmp_path, capsys):
    path = write_rows(tmp_path / "a.csv", [HEADER, ["1", "DNA", "?", "NA", "NA"], ["2", "DNA", "?", "NA", ""]])
    subbench.describe(axis="random", test=path)
    assert "2 examples have no answer, and count as unanswerable (first ids: 1, 2)" in capsys.readouterr().err


@pytest.mark.parametrize(("context", "value"), [("It cost 1.50.", 1.5), ("Some 100% agreed.", 1), ("Agent 007.", 7)])
def test_a_number_that_excel_has_retyped_is_refused(tmp_path, context, value):
    with pytest.raises(SubbenchError, match="Format it as text"):
        read(workbook(tmp_path / "a.xlsx", data=[HEADER, ["1", context, "?", value]]))


def test_quotes_in_a_tsv_neither_swallow_rows_nor_change_the_others(tmp_path):
    header = "context\tquestion\tanswer\n"
    (path := tmp_path / "a.tsv").write_text(header + 'a\t?\t"go\nb\t?\tb\nc\t?\t12"\n')
    assert [example.answer.text for example in read(path)] == ['"go', "b", '12"']
    assert (
        read(write_rows(path, [header.split(), ["a\tb\tc\nd\te", "?", "a"]], delimiter="\t"))[0].context
        == "a\tb\tc\nd\te"
    )
    path.write_text(header + '"He sang ""Heroes"""\t?\tHe\na\t"Heroes" is by whom?\ta\n')
    with pytest.raises(SubbenchError, match="line 3 .* quote"):
        read(path)


def test_a_class_label_is_its_name_in_every_format(tmp_path):
    labelled = dataset(SAMPLE).add_column("topic", ["art", "law", "war", "sea"] * 50).class_encode_column("topic")
    labelled.to_parquet(path := tmp_path / "a.parquet")
    for source in labelled, path:
        assert [row["subdomain"] for row in subbench.describe(axis="field:topic", test=source).rows] == [
            "art",
            "law",
            "sea",
            "war",
        ]


def test_a_category_with_no_test_example_is_named_and_left_out(study, capsys):
    train, test = (
        frame(SAMPLE[: 30 * len(topics)]).assign(topic=topics * 30) for topics in (["a", "b", "c"], ["a", "b"])
    )
    assert {row["trained_on"] for row in study(dataset=None, train=train, test=test, axis="field:topic").rows} == {
        "a",
        "b",
        "mixed",
    }
    assert "no test example is in: c" in capsys.readouterr().err
