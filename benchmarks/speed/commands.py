"""Times what surrounds the trainer, on SQuAD and on ten times SQuAD."""

import json
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from subbench import Example
from subbench.registry.registry import Registry
from subbench.reporting.blocks import Table

_DATA = "--train train.json --test test.json"
_EVAL = "eval --predictions predictions.json --out eval-{round}"
_STUDY = "run --axis answer_length --model google/bert_uncased_L-2_H-128_A-2 --sizes 8 --seeds 1 --eval-size 8"


def _subbench(command: str) -> list[str]:
    return ["-m", "subbench", *command.split()]


# These are the arguments of `python`. "{round}" gives each round a store of its own.
_COMMANDS = {
    "--help": _subbench("--help"),
    "list": _subbench("list"),
    "eval --predictions": _subbench(f"{_EVAL} --test test.json"),
    "The same with an axis": _subbench(f"{_EVAL} --axis answer_length {_DATA}"),
    "describe": _subbench(f"describe --axis answer_length {_DATA}"),
    "The same from Python": [
        "-c",
        "import subbench; subbench.describe(axis='answer_length', train='train.json', test='test.json')",
    ],
    "export": _subbench(f"export --axis answer_length --to exported {_DATA}"),
    "run --dry-run": _subbench(f"run --axis answer_length --model bert-base-uncased --dry-run {_DATA}"),
    "run, three tiny cells": _subbench(f"{_STUDY} --out first-{{round}} {_DATA}"),
    "The same from the store": _subbench(f"{_STUDY} --out first-0 {_DATA}"),
    "leaderboard": _subbench("leaderboard eval-0"),
}


def time_commands(rounds: int) -> Table:
    squad = Registry().resolve("dataset", "squad")
    splits = {split: list(squad.load(split)) for split in ("train", "test")}
    rows = {title: [title] for title in _COMMANDS}
    for copies in (1, 10):
        with TemporaryDirectory() as scratch:
            folder = Path(scratch)
            _write_data(folder, splits, copies)
            for title, arguments in _COMMANDS.items():
                seconds = [_time_command(arguments, round_number, folder) for round_number in range(rounds)]
                rows[title].append(f"{median(seconds):.2f}")
    header = ["command", "SQuAD", "ten times SQuAD"]
    return Table("Seconds from process start to the last line", header, [list(rows.values())])


def _write_data(folder: Path, splits: Mapping[str, Sequence[Example]], copies: int) -> None:
    for split, examples in splits.items():
        (folder / f"{split}.json").write_text(json.dumps(_copy_in_squad_layout(examples, copies)))
    predictions: dict[str, str] = {}
    for copy in range(copies):
        predictions |= {f"{copy}-{example.id}": example.answers[0].text for example in splits["test"]}
    (folder / "predictions.json").write_text(json.dumps(predictions))


def _copy_in_squad_layout(examples: Sequence[Example], copies: int) -> object:
    """Each copy's texts differ, so that no cache makes it cheaper than the first."""
    questions_by_passage: dict[tuple[str, str], list[object]] = {}
    for copy in range(copies):
        for example in examples:
            answers = [{"text": answer.text, "answer_start": answer.start} for answer in example.answers]
            question = {"id": f"{copy}-{example.id}", "question": f"{example.question} {copy}", "answers": answers}
            passage = (f"{example.title} {copy}", f"{example.context} {copy}")
            questions_by_passage.setdefault(passage, []).append(question)
    return {
        "data": [
            {"title": title, "paragraphs": [{"context": context, "qas": questions}]}
            for (title, context), questions in questions_by_passage.items()
        ]
    }


def _time_command(arguments: Sequence[str], round_number: int, folder: Path) -> float:
    command = [sys.executable, *(argument.format(round=round_number) for argument in arguments)]
    start = time.perf_counter()
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - start
