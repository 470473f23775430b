"""Writes examples in every format that subbench reads, as the usual tools do."""

import csv
import gzip
import json
from dataclasses import replace

import pandas as pd

from subbench import Answer, Example, testing
from subbench.data.layouts.flat import to_record

AWKWARD = [
    Example(key, context, "What is it?", (Answer(text, context.index(text)),), f"odd-{key}")
    for key, context, text in [
        ("007", "The value was None, they said.", "None"),
        ("7", "Region NA came first.", "NA"),
        ("1.50", '"Quoted," she said; it cost 1.50\tin all.', "1.50"),
        ("1e5", "It opened on 2020-01-02 in Köln.", "2020-01-02"),
        ("null", " One.\r\n\r\nAda won in 1990 ", "1990"),
        ("x", "See ['a' 'b'] and [1] 🎉 there.", "['a' 'b']"),
    ]
]
SAMPLE = [replace(e, language="en") for e in testing.examples(count=194) + AWKWARD]


def table(examples):
    return [
        {**to_record(e), "answer": e.answer.text, "answer_start": e.answer.start, "answers": None} for e in examples
    ]


def frame(examples):
    return pd.DataFrame(table(examples)).drop(columns="answers")


def rows(examples):
    return [list(frame(examples).columns), *frame(examples).to_numpy().tolist()]


def write_rows(path, content, encoding="utf-8", **dialect):
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, **dialect).writerows(content)
    return path


def _squad(e):
    answers = [{"text": a.text, "answer_start": a.start} for a in e.answers]
    qas = [{"id": e.id, "question": e.question, "answers": answers}]
    return {"title": e.title, "paragraphs": [{"context": e.context, "qas": qas}]}


def _mrqa(e):
    spans = [{"text": a.text, "char_spans": [[a.start, a.start + len(a.text) - 1]]} for a in e.answers]
    qas = [{"qid": e.id, "question": e.question, "answers": list(e.golds), "detected_answers": spans}]
    return {"title": e.title, "context": e.context, "context_tokens": [], "qas": qas}


def _lines(values):
    return "".join(json.dumps(value) + "\n" for value in values)


def dataset(examples):
    import datasets

    return datasets.Dataset.from_list([to_record(e) for e in examples])


WRITERS = {
    "squad.json": lambda p, es: p.write_text(json.dumps({"version": "1.1", "data": [*map(_squad, es)]}, indent=1)),
    "mrqa.jsonl": lambda p, es: p.write_text(_lines([{"header": {"split": "dev"}}, *map(_mrqa, es)])),
    "mrqa.json": lambda p, es: p.write_text(json.dumps([{"header": {}}, *map(_mrqa, es)])),
    "bare.json": lambda p, es: p.write_text(json.dumps([*map(to_record, es)], ensure_ascii=False), "utf-8"),
    "data.json": lambda p, es: p.write_text(json.dumps({"data": [*map(to_record, es)]}, indent=2)),
    "flat.jsonl": lambda p, es: p.write_text(_lines(map(to_record, es))),
    "lines.json": lambda p, es: frame(es).to_json(p, orient="records", lines=True),
    "hub.parquet": lambda p, es: dataset(es).to_parquet(p),
    "table.parquet": lambda p, es: frame(es).to_parquet(p),
    "table.csv": lambda p, es: frame(es).to_csv(p),
    "hub.csv": lambda p, es: dataset(es).to_csv(p),
    "dicts.csv": lambda p, es: pd.DataFrame([*map(to_record, es)]).to_csv(p, index=False),
    "table.tsv": lambda p, es: frame(es).to_csv(p, sep="\t", index=False),
    "table.txt": lambda p, es: frame(es).to_csv(p, sep="\t", index=False),
    "table.xlsx": lambda p, es: frame(es).replace("\r", "_x000D_", regex=True).to_excel(p, index=False),
    "saved": lambda p, es: dataset(es).save_to_disk(p),
}


def write(folder, name, examples=SAMPLE):
    WRITERS[plain := name.removesuffix(".gz")](folder / plain, examples)
    if plain != name:
        (folder / name).write_bytes(gzip.compress((folder / plain).read_bytes()))
    return folder / name
