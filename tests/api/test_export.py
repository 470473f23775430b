import json

import pytest
from fakes import RUNS, Toy, example

import subbench
from subbench import Answer, QuantileAxis, SubbenchError


def test_datasets_loads_a_subdomain_and_text_stays_text(tmp_path):
    import datasets

    def dated(day):
        return example(f"00{day}", 1, context=f"2020-01-0{day}", answers=(Answer(f"2020-01-0{day}", 0),))

    dataset = Toy((dated(1), dated(2), example("x", 3)), (dated(3),))
    subbench.export(axis="answer_length", dataset=dataset, to=tmp_path / "out")
    loaded = datasets.load_dataset(str(tmp_path / "out/answer_length/short"), cache_dir=str(tmp_path / "hf"))
    assert len(loaded["train"]) == 2
    assert loaded["test"].to_list() == [
        {
            "id": "003",
            "title": "",
            "context": "2020-01-03",
            "question": "What?",
            "answers": {"text": ["2020-01-03"], "answer_start": [0]},
        }
    ]


def test_the_first_lines_are_the_sample_that_run_draws(study, tmp_path):
    RUNS.clear()
    study()
    subbench.export(axis="answer_length", dataset=Toy(), to=tmp_path / "out")
    lines = (tmp_path / "out/answer_length/short/train.jsonl").read_text().splitlines()
    assert len(lines) == 60
    assert [json.loads(line)["id"] for line in lines[:10]] == [e.id for e in RUNS[0][0]]


def test_it_replaces_its_own_files_but_not_edited_ones(tmp_path):
    file = tmp_path / "answer_length/long/test.jsonl"
    for dataset in (Toy(), Toy(test=(example("new", 3),))):
        subbench.export(axis="answer_length", dataset=dataset, to=tmp_path)
    assert json.loads(file.read_text())["id"] == "new"
    assert not (tmp_path / "answer_length/short/test.jsonl").exists()
    file.write_text("mine")
    with pytest.raises(SubbenchError, match="not as subbench wrote it"):
        subbench.export(axis="answer_length", dataset=Toy(), to=tmp_path)
    assert file.read_text() == "mine"


def test_names_do_not_lead_out_of_the_folder(tmp_path):
    axis = QuantileAxis("../x", lambda e: len(e.answer.text.split()), labels=("../../a", "/b"))
    subbench.export(axis=axis, dataset=Toy(), to=tmp_path / "out")
    assert {path.parent.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*.jsonl")} == {
        "out/x/a",
        "out/x/b",
    }
