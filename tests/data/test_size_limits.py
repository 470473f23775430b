"""Input past a limit is refused quickly, and in little memory."""

import gzip
import json
import resource
import subprocess
import sys
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from formats import write_rows

from subbench.data import size_limits

RECORD = {"context": "a", "question": "?", "answer": "a"}


MB = 10**6


def write_sparse_file(path):
    with path.open("wb") as file:
        file.truncate(size_limits.BYTES + 1)


def write_gzip_bomb(path):
    path.write_bytes(gzip.compress(b" " * 10 * MB) * (size_limits.BYTES // MB // 10 + 1))


def write_zip_bomb(path):
    with zipfile.ZipFile(path, "w") as book:
        book.writestr("xl/sharedStrings.xml", "a")
        book.infolist()[0].file_size = size_limits.BYTES + 1


def write_repeated_text(path, text, count):
    column = pa.DictionaryArray.from_arrays(pa.repeat(pa.scalar(0, pa.int8()), count), [text])
    pq.write_table(pa.table(dict.fromkeys(RECORD, column)), path, store_schema=False)


@pytest.mark.parametrize(
    ("name", "write_file"),
    [
        ("a.json", write_sparse_file),
        ("a.csv.gz", write_gzip_bomb),
        ("a.xlsx", write_zip_bomb),
        ("a.parquet", lambda path: write_repeated_text(path, "a" * 100_000, 20_000)),
        ("a.parquet", lambda path: write_repeated_text(path, "a", size_limits.RECORDS + 1)),
        ("a.json", lambda path: path.write_text("[" * MB)),
        ("a.jsonl", lambda path: path.write_text(json.dumps(RECORD)[:-1] + ', "x": ' + "[" * 51 + "]" * 51 + "}")),
        ("a.jsonl", lambda path: path.write_text(json.dumps(RECORD | {"context": "a" * (size_limits.CONTEXT + 1)}))),
        ("a.csv", lambda path: write_rows(path, [RECORD, ["a" * (size_limits.CONTEXT + 1), "?", "a"]])),
        ("a.csv.gz", lambda path: path.write_bytes(gzip.compress(b"a" * 10 * MB) * 300)),
    ],
)
def test_input_past_a_limit_is_refused_within_5_seconds_and_2_gb(tmp_path, name, write_file):
    write_file(tmp_path / name)
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    process = subprocess.run(
        [sys.executable, "-m", "subbench", "describe", "--axis", "random", "--test", tmp_path / name],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (2 * 10**9,) * 2),
    )
    assert process.stderr.startswith("Error:")
    assert "limit" in process.stderr.replace(str(tmp_path), "")
    assert resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before.ru_utime < 5
