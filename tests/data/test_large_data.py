"""Ten times SQuAD is read in bounded time and memory, in each format."""

import csv
import json
from dataclasses import replace
from itertools import groupby

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from measuring import measured

from subbench.data.layouts.flat import to_record
from subbench.data.read import read_examples


def copy_ten_times(examples):
    """No copy shares a passage or a question with another."""
    for copy in range(10):
        for example in examples:
            context = f"{example.context} Copy {copy}."
            yield replace(example, id=f"{example.id}-{copy}", context=context, question=f"{example.question} {copy}")


def write(path, examples):
    records = map(to_record, examples)
    if path.suffix == ".parquet":
        pq.write_table(pa.Table.from_pylist(list(records)), path)
        return
    with path.open("w", encoding="utf-8", newline="") as file:
        if path.suffix == ".jsonl":
            file.writelines(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
        elif path.suffix == ".csv":
            csv.writer(file).writerow(["id", "title", "context", "question", "answer", "answer_start"])
            csv.writer(file).writerows(map(to_row, examples))
        elif path.stem == "flat":
            json.dump({"data": list(records)}, file, ensure_ascii=False)
        else:
            passages = [
                {"context": context, "qas": list(map(to_squad_question, questions))}
                for context, questions in groupby(examples, lambda example: example.context)
            ]
            file.write(json.dumps({"data": [{"paragraphs": passages}]}, ensure_ascii=False))


def to_row(example):
    return [example.id, example.title, example.context, example.question, example.answer.text, example.answer.start]


def to_squad_question(example):
    answer = {"text": example.answer.text, "answer_start": example.answer.start}
    return {"id": example.id, "question": example.question, "answers": [answer]}


@pytest.mark.slow
@pytest.mark.parametrize("name", ["squad.json", "flat.json", "flat.jsonl", "table.csv", "flat.parquet"])
def test_ten_times_squad_is_described_within_a_minute_and_4_gb(data, tmp_path, name):
    path = tmp_path / name
    write(path, copy_ten_times(read_examples(data / "squad" / "train-v1.1.json.gz")))
    output, seconds, gigabytes = measured("describe", "--axis", "answer_length", "--test", path, "--format", "json")
    print(name, f"{path.stat().st_size / 1e6:.0f} MB, {seconds:.1f} s, {gigabytes:.2f} GB")
    path.unlink()
    assert [row["count"] for row in json.loads(output)] == [525_780, 350_210]
    assert seconds < 60
    assert gigabytes < 4
