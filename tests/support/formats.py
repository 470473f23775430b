"""Writes examples in every format that subbench reads, as the usual tools do."""

import csv
import gzip
import json
from dataclasses import replace

import pandas as pd

from subbench import Answer, Example, testing
from subbench.data.layouts.flat import to_record
from subbench.data.read import read_examples

HEADER = ["id", "context", "question", "answer", "answer_start"]
AWKWARD = [
    Example(example_id, context, "What is it?", (Answer(text, context.index(text)),), f"odd-{example_id}")
    for example_id, context, text in [
        ("007", "The value was None, they said.", "None"),
        ("7", "Region NA came first.", "NA"),
        ("1.50", '"Quoted," she said; it cost 1.50\tin all.', "1.50"),
        ("1e5", "It opened on 2020-01-02 in Köln.", "2020-01-02"),
        ("null", " One.\r\n\r\nAda won in 1990 ", "1990"),
        ("x", "See ['a' 'b'] and [1] 🎉 there.", "['a' 'b']"),
    ]
]
"""Examples whose ids and answers a careless reader would retype, or whose contexts it would change."""
SAMPLE = [replace(example, language="en") for example in testing.examples(count=194) + AWKWARD]


def read(path, **options):
    """Return a file's examples without their accepted texts, which only MRQA's format has."""
    return [replace(example, accepted=()) for example in read_examples(path, "en", **options)]


def to_records(examples):
    return [to_record(example) for example in examples]


def frame(examples):
    """Return a DataFrame with the columns `answer` and `answer_start`."""
    table = pd.DataFrame(to_records(examples)).drop(columns="answers")
    table["answer"] = [example.answer.text for example in examples]
    table["answer_start"] = [example.answer.start for example in examples]
    return table


def to_rows(examples):
    """Return a table's header and rows, as lists."""
    table = frame(examples)
    return [list(table.columns), *table.to_numpy().tolist()]


def to_dataset(examples):
    import datasets

    return datasets.Dataset.from_list(to_records(examples))


def write_rows(path, rows, encoding="utf-8", **dialect):
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, **dialect).writerows(rows)
    return path


def write_squad(path, examples):
    articles = []
    for example in examples:
        answers = [{"text": answer.text, "answer_start": answer.start} for answer in example.answers]
        questions = [{"id": example.id, "question": example.question, "answers": answers}]
        articles.append({"title": example.title, "paragraphs": [{"context": example.context, "qas": questions}]})
    path.write_text(json.dumps({"version": "1.1", "data": articles}, indent=1))
    return path


def _to_mrqa(examples):
    records = [{"header": {"split": "dev"}}]
    for example in examples:
        spans = [
            {"text": answer.text, "char_spans": [[answer.start, answer.start + len(answer.text) - 1]]}
            for answer in example.answers
        ]
        question = {
            "qid": example.id,
            "question": example.question,
            "answers": example.golds,
            "detected_answers": spans,
        }
        records.append({"title": example.title, "context": example.context, "context_tokens": [], "qas": [question]})
    return records


def _write_lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))


def _write_excel(path, examples):
    """Excel escapes a carriage return, which pandas forgets to do."""
    frame(examples).replace("\r", "_x000D_", regex=True).to_excel(path, index=False)


def _write_tsv(path, examples):
    frame(examples).to_csv(path, sep="\t", index=False)


WRITERS = {
    "squad.json": write_squad,
    "mrqa.jsonl": lambda path, examples: _write_lines(path, _to_mrqa(examples)),
    "mrqa.json": lambda path, examples: path.write_text(json.dumps(_to_mrqa(examples))),
    "bare.json": lambda path, examples: path.write_text(json.dumps(to_records(examples), ensure_ascii=False), "utf-8"),
    "data.json": lambda path, examples: path.write_text(json.dumps({"data": to_records(examples)}, indent=2)),
    "flat.jsonl": lambda path, examples: _write_lines(path, to_records(examples)),
    "lines.json": lambda path, examples: frame(examples).to_json(path, orient="records", lines=True),
    "hub.parquet": lambda path, examples: to_dataset(examples).to_parquet(path),
    "table.parquet": lambda path, examples: frame(examples).to_parquet(path),
    "table.csv": lambda path, examples: frame(examples).to_csv(path),
    "hub.csv": lambda path, examples: to_dataset(examples).to_csv(path),
    "dicts.csv": lambda path, examples: pd.DataFrame(to_records(examples)).to_csv(path, index=False),
    "table.tsv": _write_tsv,
    "table.txt": _write_tsv,
    "table.xlsx": _write_excel,
    "saved": lambda path, examples: to_dataset(examples).save_to_disk(path),
}


def write(folder, name, examples=SAMPLE):
    """Write examples under one of the names of `WRITERS`, which `.gz` may follow."""
    unpacked_name = name.removesuffix(".gz")
    WRITERS[unpacked_name](folder / unpacked_name, examples)
    if name != unpacked_name:
        (folder / name).write_bytes(gzip.compress((folder / unpacked_name).read_bytes()))
    return folder / name
