"""Times what surrounds the trainer, on SQuAD and on ten times SQuAD."""

import json
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from subbench import Example
from subbench.registry.registry import Registry
from subbench.reporting.blocks import Table

_STUDY = "run --axis answer_length --model google/bert_uncased_L-2_H-128_A-2 --sizes 8 --seeds 1 --eval-size 8"
_COMMANDS = {
    "--help": "--help",
    "list": "list",
    "eval --predictions": "eval --predictions predictions.json --test test.json",
    "The same with an axis": "eval --predictions predictions.json --axis answer_length DATA",
    "describe": "describe --axis answer_length DATA",
    "The same from Python": "python",
    "export": "export --axis answer_length --to exported DATA",
    "run --dry-run": "run --axis answer_length --model bert-base-uncased --dry-run DATA",
    "run, three tiny cells": f"{_STUDY} --out first-ROUND DATA",
    "The same from the store": f"{_STUDY} --out first-0 DATA",
    "leaderboard": "leaderboard eval-0",
}
_PYTHON = "import subbench; subbench.describe(axis='answer_length', train='train.json', test='test.json')"


def command_table(rounds: int) -> Table:
    squad = Registry().resolve("dataset", "squad")
    splits = {split: list(squad.load(split)) for split in ("train", "test")}
    columns = []
    for copies in (1, 10):
        with TemporaryDirectory() as name:
            folder = Path(name)
            for split, examples in splits.items():
                (folder / f"{split}.json").write_text(json.dumps(_copied(examples, copies)))
            answers = {f"{copy}-{e.id}": e.answers[0].text for copy in range(copies) for e in splits["test"]}
            (folder / "predictions.json").write_text(json.dumps(answers))
            times = [[_seconds(command, number, folder) for number in range(rounds)] for command in _COMMANDS.values()]
        columns.append([f"{median(seconds):.2f}" for seconds in times])
    rows = list(zip(_COMMANDS, *columns, strict=True))
    return Table("Seconds from process start to the last line", ["command", "SQuAD", "ten times SQuAD"], [rows])


def _copied(examples: Sequence[Example], copies: int) -> object:
    """In SQuAD's layout. Each copy's texts differ, so that no cache makes it cheaper than the first."""
    passages: dict[tuple[str, str], list[object]] = {}
    for copy in range(copies):
        for example in examples:
            answers = [{"text": answer.text, "answer_start": answer.start} for answer in example.answers]
            question = {"id": f"{copy}-{example.id}", "question": f"{example.question} {copy}", "answers": answers}
            passages.setdefault((f"{example.title} {copy}", f"{example.context} {copy}"), []).append(question)
    return {
        "data": [
            {"title": title, "paragraphs": [{"context": context, "qas": questions}]}
            for (title, context), questions in passages.items()
        ]
    }


def _seconds(command: str, number: int, folder: Path) -> float:
    words = command.replace("DATA", "--train train.json --test test.json").replace("ROUND", str(number)).split()
    store = ["--out", f"eval-{number}"] if words[0] == "eval" else []
    arguments = ["-c", _PYTHON] if command == "python" else ["-m", "subbench", *words, *store]
    start = time.perf_counter()
    subprocess.run([sys.executable, *arguments], cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - start
