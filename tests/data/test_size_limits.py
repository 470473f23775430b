"""Input past a limit is refused quickly and in little memory, and no input gives more than a clean error."""

import gzip
import json
import os
import resource
import subprocess
import sys
import time
import zipfile
from contextlib import suppress
from random import Random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from formats import AWKWARD, WRITERS, rows, write, write_rows
from hypothesis import given
from hypothesis import strategies as st

from subbench import Answer, Example, SubbenchError
from subbench.data import size_limits
from subbench.data.checks import check_examples
from subbench.data.predictions import read_predictions
from subbench.data.read import read_examples

RECORD = {"context": "a", "question": "?", "answer": "a"}
MB = 10**6


def sparse(path):
    with path.open("wb") as file:
        file.truncate(size_limits.BYTES + 1)


def bomb(path):
    path.write_bytes(gzip.compress(b" " * 10 * MB) * (size_limits.BYTES // MB // 10 + 1))


def zip_bomb(path):
    with zipfile.ZipFile(path, "w") as book:
        book.writestr("xl/sharedStrings.xml", "a")
        book.infolist()[0].file_size = size_limits.BYTES + 1


def repeated(path, text, count):
    column = pa.DictionaryArray.from_arrays(pa.repeat(pa.scalar(0, pa.int8()), count), [text])
    pq.write_table(pa.table(dict.fromkeys(RECORD, column)), path, store_schema=False)


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("a.json", sparse),
        ("a.csv.gz", bomb),
        ("a.xlsx", zip_bomb),
        ("a.parquet", lambda path: repeated(path, "a" * 100_000, 20_000)),
        ("a.parquet", lambda path: repeated(path, "a", size_limits.RECORDS + 1)),
        ("a.json", lambda path: path.write_text("[" * MB)),
        ("a.jsonl", lambda path: path.write_text(json.dumps(RECORD)[:-1] + ', "x": ' + "[" * 51 + "]" * 51 + "}")),
        ("a.jsonl", lambda path: path.write_text(json.dumps(RECORD | {"context": "a" * (size_limits.CONTEXT + 1)}))),
        ("a.csv", lambda path: write_rows(path, [RECORD, ["a" * (size_limits.CONTEXT + 1), "?", "a"]])),
        ("a.csv.gz", lambda path: path.write_bytes(gzip.compress(b"a" * 10 * MB) * 300)),
    ],
)
def test_input_past_a_limit_is_refused_within_5_seconds_and_2_gb(tmp_path, name, make):
    make(tmp_path / name)
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(
        [sys.executable, "-m", "subbench", "describe", "--axis", "random", "--test", tmp_path / name],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (2 * 10**9,) * 2),
    )
    assert done.stderr.startswith("Error:")
    assert "limit" in done.stderr.replace(str(tmp_path), "")
    assert resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before.ru_utime < 5


TEXT = st.text(st.characters(codec="utf-8", exclude_characters="\0"), min_size=1).filter(str.strip)


@given(TEXT, TEXT, TEXT, st.sampled_from(",;\t"))
def test_any_text_survives_a_table(tmp_path_factory, before, answer, question, separator):
    example = Example("1", before + answer, question, (Answer(answer, len(before)),), "t", language="en")
    path = write_rows(tmp_path_factory.getbasetemp() / "any.csv", rows([example]), delimiter=separator)
    assert read_examples(path, "en") == [example]


KEYS = st.sampled_from([*RECORD, "id", "data", "paragraphs", "qas", "answers", "text", "answer_start", "prediction"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=3),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner).map(RECORD.__or__) | st.dictionaries(KEYS, inner)
    ),
)


def read_cleanly(path):
    """Whatever is read can be used."""
    with suppress(SubbenchError):
        for example in check_examples(read_examples(path), "test split")[0]:
            assert all(a.start is None or example.context.startswith(a.text, a.start) for a in example.answers)
    with suppress(SubbenchError):
        assert all(type(text) is str for pair in read_predictions(path).items() for text in pair)


@given(VALUES)
def test_any_json_gives_examples_or_a_clean_error(tmp_path_factory, value):
    (path := tmp_path_factory.getbasetemp() / "any.json").write_text(json.dumps(value))
    read_cleanly(path)


PIECES = [
    b'"',
    b"'",
    b",",
    b"\t",
    b"\n",
    b"\r",
    b"[",
    b"]",
    b"{",
    b"}",
    b"null",
    b"-1",
    b"1e999",
    b"\\ud800",
    b"\0",
    b"\xff",
    b"[]",
    b"{}",
    b"NaN",
]


def mutated(content, generator):
    for _ in range(generator.randint(1, 4)):
        at, other = (generator.randrange(len(content) + 1) for _ in range(2))
        piece = generator.choice([generator.choice(PIECES), generator.randbytes(1), content[other : other + 30], b""])
        content = content[:at] + piece + content[at + generator.choice([0, len(piece), len(piece), 1, 8]) :]
    return content


def fuzz(folder, enough):
    seeds = {name: write(folder, name, AWKWARD).read_bytes() for name in [*WRITERS, "table.csv.gz"] if name != "saved"}
    seeds["nbest.json"] = b'{"a": [{"text": "x", "probability": 0.5}, {"text": "y", "probability": 0.1}], "b": 1.5}'
    seeds["predictions.csv"] = b"id,prediction_text,score\n1,a,0.5\n1,b,0.2\n"
    with zipfile.ZipFile(folder / "table.xlsx") as book:
        parts = {name: book.read(name) for name in book.namelist()}
    generator, count = Random(0), 0
    while not enough(count := count + 1):
        name = generator.choice(list(seeds))
        (folder / name).write_bytes(mutated(seeds[name], generator))
        if name.endswith(".xlsx") and count % 4:  # Inside the archive, past its checksums.
            with zipfile.ZipFile(folder / name, "w") as book:
                for part, content in parts.items():
                    book.writestr(part, mutated(content, generator) if "sheet1" in part else content)
        read_cleanly(folder / name)
    return count


def test_damaged_files_give_only_clean_errors(tmp_path):
    fuzz(tmp_path, lambda count: count > 1500)


@pytest.mark.slow
def test_ten_minutes_of_damaged_files_give_only_clean_errors(tmp_path):
    end = time.monotonic() + float(os.environ.get("FUZZ_SECONDS", 600))
    print(fuzz(tmp_path, lambda _: time.monotonic() > end), "files")


@pytest.mark.parametrize("chunk", [1, 7, 50, 333])
@pytest.mark.parametrize("name", [name for name in WRITERS if ".json" in name])
def test_json_reads_the_same_wherever_it_is_cut(tmp_path, monkeypatch, name, chunk):
    whole = read_examples(path := write(tmp_path, name, AWKWARD))
    monkeypatch.setattr("subbench.data.formats.json._CHUNK", chunk)
    assert read_examples(path) == whole
    path.write_text("\n" * 400 + '{"data": [\n' + json.dumps(RECORD | {"id": 123456.5}) + ",\n]}")
    with pytest.raises(SubbenchError, match="line 403 of"):
        read_examples(path)
