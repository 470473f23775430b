"""A bad file gives an error that names the place and the cause, and never a traceback."""

import json
import os
import time
import zipfile
from contextlib import suppress
from dataclasses import replace
from random import Random

import pytest
from fakes import Toy
from formats import AWKWARD, WRITERS, read, write, write_squad
from hypothesis import given
from hypothesis import strategies as st

import subbench
from subbench import SubbenchError
from subbench.data.checks import check_examples
from subbench.data.predictions import read_predictions
from subbench.data.read import read_examples

RECORD = {"context": "a", "question": "?", "answer": "a"}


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


@pytest.mark.parametrize("content", [b"", b"{", b"[1]", b'{"data": [{}]}', b"\xff\xfe\x00"])
def test_a_bad_file_is_named(tmp_path, content):
    path = tmp_path / "bad.json"
    path.write_bytes(content)
    with pytest.raises(SubbenchError, match=r"bad\.json"):
        read_examples(path)


def test_a_lone_surrogate_names_its_record(tmp_path):
    path = write_squad(tmp_path / "a.json", [replace(Toy().test[0], question="\ud83d?")])
    with pytest.raises(SubbenchError, match="'test0'.*surrogate"):
        subbench.describe(axis="random", test=path)


KEYS = st.sampled_from([*RECORD, "id", "data", "paragraphs", "qas", "answers", "text", "answer_start", "prediction"])


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=3),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner).map(RECORD.__or__) | st.dictionaries(KEYS, inner)
    ),
)


def read_cleanly(path):
    """Read a file both ways. It may be refused, but whatever is read must be usable."""
    with suppress(SubbenchError):
        for example in check_examples(read_examples(path), "test split")[0]:
            assert all(a.start is None or example.context.startswith(a.text, a.start) for a in example.answers)
    with suppress(SubbenchError):
        assert all(type(text) is str for pair in read_predictions(path).items() for text in pair)


@given(VALUES)
def test_any_json_gives_examples_or_a_clean_error(tmp_path_factory, value):
    path = tmp_path_factory.getbasetemp() / "any.json"
    path.write_text(json.dumps(value))
    read_cleanly(path)


PIECES = [
    *(bytes([byte]) for byte in b"\"',\t\n\r[]{}\0\xff"),
    b"null",
    b"-1",
    b"1e999",
    b"\\ud800",
    b"[]",
    b"{}",
    b"NaN",
]


def damage(content, generator):
    """Insert, overwrite or delete a few bytes."""
    for _ in range(generator.randint(1, 4)):
        start = generator.randrange(len(content) + 1)
        copied_from = generator.randrange(len(content) + 1)
        piece = generator.choice(
            [generator.choice(PIECES), generator.randbytes(1), content[copied_from : copied_from + 30], b""]
        )
        removed = generator.choice([0, len(piece), len(piece), 1, 8])
        content = content[:start] + piece + content[start + removed :]
    return content


def fuzz(folder, is_enough):
    """Read damaged files of every format until `is_enough(count)`, and return their count."""
    originals = {
        name: write(folder, name, AWKWARD).read_bytes() for name in [*WRITERS, "table.csv.gz"] if name != "saved"
    }
    originals["nbest.json"] = b'{"a": [{"text": "x", "probability": 0.5}, {"text": "y", "probability": 0.1}], "b": 1.5}'
    originals["predictions.csv"] = b"id,prediction_text,score\n1,a,0.5\n1,b,0.2\n"
    with zipfile.ZipFile(folder / "table.xlsx") as book:
        parts = {name: book.read(name) for name in book.namelist()}
    generator = Random(0)
    count = 0
    while not is_enough(count):
        count += 1
        name = generator.choice(list(originals))
        (folder / name).write_bytes(damage(originals[name], generator))
        if name.endswith(".xlsx") and count % 4:  # Inside the archive, past its checksums.
            with zipfile.ZipFile(folder / name, "w") as book:
                for part, content in parts.items():
                    book.writestr(part, damage(content, generator) if "sheet1" in part else content)
        read_cleanly(folder / name)
    return count


def test_damaged_files_give_only_clean_errors(tmp_path):
    fuzz(tmp_path, lambda count: count > 1500)


@pytest.mark.slow
def test_ten_minutes_of_damaged_files_give_only_clean_errors(tmp_path):
    end = time.monotonic() + float(os.environ.get("FUZZ_SECONDS", 600))
    print(fuzz(tmp_path, lambda _: time.monotonic() > end), "files")
