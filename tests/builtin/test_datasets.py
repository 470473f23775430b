import gzip
import json
from dataclasses import replace
from types import SimpleNamespace

import pytest
from fakes import RUNS, Toy, examples

import subbench
from subbench import Answer, SubbenchError
from subbench.builtin.metrics import exact_match
from subbench.data.layouts.flat import to_record
from subbench.data.read import read_examples


def squad_file(path, given):
    def paragraph(e):
        answers = [{"text": a.text, "answer_start": a.start} for a in e.answers]
        return {"context": e.context, "qas": [{"id": e.id, "question": e.question, "answers": answers}]}

    path.write_text(json.dumps({"data": [{"title": e.title, "paragraphs": [paragraph(e)]} for e in given]}))
    return path


def test_mrqa_trains_on_inclusive_spans_and_scores_on_answers(tmp_path):
    question = {
        "qid": 7,
        "question": "Who?",
        "answers": ["Robert"],
        "detected_answers": [{"text": "bob", "char_spans": [[8, 10]]}],
    }
    lines = [{"header": {}}, {"context": "Ada met Bob.\u2028", "qas": [question]}]
    (path := tmp_path / "a.jsonl.gz").write_bytes(
        gzip.compress("\n".join(json.dumps(x, ensure_ascii=False) for x in lines).encode())
    )
    (found,) = read_examples(path)
    assert (found.id, found.answer) == ("7", Answer("Bob", 8))
    assert [exact_match(Answer(text), found) for text in ("Robert", "Bob")] == [100, 0]
    assert found.blind().golds == ()


@pytest.mark.parametrize(("start", "line_end"), [("", "\n"), ("\ufeff", "\r\n"), ("", "\r")])
def test_mrqa_as_people_save_it(tmp_path, start, line_end):
    question = {"qid": "1", "question": "?", "answers": ["b"], "detected_answers": [{"char_spans": [[2.0, 2.0]]}]}
    lines = ['{"header": {}}', "", json.dumps({"context": "a b", "qas": [question]}), ""]
    (path := tmp_path / "a.jsonl").write_bytes((start + line_end.join(lines)).encode())
    assert [found.answer for found in read_examples(path)] == [Answer("b", 2)]


def test_plausible_answers_are_not_gold(tmp_path):
    question = {"id": "1", "question": "?", "answers": [], "plausible_answers": [{"text": "a", "answer_start": 0}]}
    (path := tmp_path / "a.json").write_text(
        json.dumps({"data": [{"paragraphs": [{"context": "a", "qas": [question]}]}]})
    )
    assert read_examples(path)[0].answers == ()


def test_a_lone_surrogate_names_its_record(tmp_path):
    path = squad_file(tmp_path / "a.json", [replace(Toy().test[0], question="\ud83d?")])
    with pytest.raises(SubbenchError, match="'test0'.*surrogate"):
        subbench.describe(axis="random", test=path)


def test_files_give_the_scores_of_the_same_examples(study, tmp_path):
    train, test = (squad_file(tmp_path / f"{split}.json", Toy().load(split)) for split in ("train", "test"))
    rows = study(dataset=None, train=train, test=str(test)).rows
    assert rows == [row | {"dataset": "train.json -> test.json"} for row in study().rows]


def test_a_training_file_alone_holds_out_whole_documents_whatever_its_order(study, tmp_path):
    given = [replace(e, title=f"doc{number % 20}") for number, e in enumerate(examples("e", 120, 80))]
    tests = []
    for number, order in enumerate([given, given[::-1]]):
        RUNS.clear()
        results = study(
            dataset=None, train=squad_file(tmp_path / "a.json", order), sizes=[60], out=tmp_path / str(number)
        )
        tests.append(RUNS[0][1])
        assert not {e.title for sample, _, _ in RUNS for e in sample} & {e.title for e in tests[-1]}
    assert tests[0] == tests[1]
    assert len(tests[0]) == 40
    assert any("held out by document" in note for note in results.notes)


def test_eval_takes_all_of_a_file_as_its_test(tmp_path):
    file = squad_file(tmp_path / "a.json", Toy().test)
    assert subbench.eval(dataset=file, predictions={"test0": "x"}, out=tmp_path / "store").rows[0]["count"] == 10


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"dataset": "sqaud"}, "Did you mean 'squad'"),
        ({"dataset": "data/mine.json"}, "no file data/mine.json"),
        ({"dataset": "xquad"}, "nothing to train on"),
        ({"test": "demo"}, "nothing to train on"),
        ({"train": "xquad"}, "no training split"),
        ({"train": "demo", "test": "xquad:language=fr"}, "language can't be 'fr'"),
    ],
)
def test_data_that_cannot_serve_is_refused(study, data, message):
    with pytest.raises(SubbenchError, match=message):
        study(**{"dataset": None} | data)


def test_a_hub_dataset_is_copied_once_and_then_works_offline(study, tmp_path, monkeypatch):
    import datasets
    import huggingface_hub

    (repository := tmp_path / "repository").mkdir()
    for name, split in (("train", "train"), ("validation", "test")):
        records = [to_record(e) for e in Toy().load(split)]
        datasets.Dataset.from_list(records).to_parquet(repository / f"{name}.parquet")
    asked, load = [], datasets.load_dataset

    def load_from_folder(name, config, revision):
        asked.append((name, revision))
        return load(str(repository), config, cache_dir=str(tmp_path / "hf"))

    def offline(*_, **__):
        raise ConnectionError

    monkeypatch.setattr(datasets, "load_dataset", load_from_folder)
    expected = [row | {"dataset": "some/qa"} for row in study().rows]
    for commit in ("abc", "abc", "def", None):
        info = offline if commit is None else lambda *_, commit=commit, **__: SimpleNamespace(sha=commit)
        monkeypatch.setattr(huggingface_hub, "dataset_info", info)
        assert study(dataset="some/qa").rows == expected
    assert asked == [("some/qa", "abc"), ("some/qa", "def")]


def test_newsqa_dev_is_whole(data):
    rows = subbench.describe(axis="answer_position_char", test="newsqa").rows
    assert sum(row["count"] for row in rows) == 4212
    assert float(rows[0]["rule"].split()[-1]) == pytest.approx(420, abs=0.5)
