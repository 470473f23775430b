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


def tenfold(examples):
    """No copy shares a passage or a question with another."""
    for copy in range(10):
        for e in examples:
            yield replace(e, id=f"{e.id}-{copy}", context=f"{e.context} Copy {copy}.", question=f"{e.question} {copy}")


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
            csv.writer(file).writerows(
                [e.id, e.title, e.context, e.question, e.answer.text, e.answer.start] for e in examples
            )
        elif path.stem == "flat":
            json.dump({"data": list(records)}, file, ensure_ascii=False)
        else:
            passages = [
                {
                    "context": context,
                    "qas": [
                        {
                            "id": e.id,
                            "question": e.question,
                            "answers": [{"text": e.answer.text, "answer_start": e.answer.start}],
                        }
                        for e in own
                    ],
                }
                for context, own in groupby(examples, lambda e: e.context)
            ]
            file.write(json.dumps({"data": [{"paragraphs": passages}]}, ensure_ascii=False))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["squad.json", "flat.json", "flat.jsonl", "table.csv", "flat.parquet"])
def test_ten_times_squad_is_described_within_a_minute_and_4_gb(data, tmp_path, name):
    write(path := tmp_path / name, tenfold(read_examples(data / "squad" / "train-v1.1.json.gz")))
    output, seconds, gigabytes = measured("describe", "--axis", "answer_length", "--test", path, "--format", "json")
    print(name, f"{path.stat().st_size / 1e6:.0f} MB, {seconds:.1f} s, {gigabytes:.2f} GB")
    path.unlink()
    assert [row["count"] for row in json.loads(output)] == [525_780, 350_210]
    assert seconds < 60
    assert gigabytes < 4
