"""Which splits a user's file, folder or hub dataset has, and what they are used for."""

from dataclasses import replace
from types import SimpleNamespace

import pytest
from fakes import RUNS, Toy, examples
from formats import SAMPLE, frame, to_dataset, write_squad

import subbench
from subbench import SubbenchError
from subbench.data.layouts.flat import to_record


def test_files_give_the_scores_of_the_same_examples(study, tmp_path):
    train, test = (write_squad(tmp_path / f"{split}.json", Toy().load(split)) for split in ("train", "test"))
    rows = study(dataset=None, train=train, test=str(test)).rows
    assert rows == [row | {"dataset": "train.json -> test.json"} for row in study().rows]


def test_a_training_file_alone_holds_out_whole_documents_whatever_its_order(study, tmp_path):
    titled = [replace(example, title=f"doc{number % 20}") for number, example in enumerate(examples("e", 120, 80))]
    tests = []
    for number, order in enumerate([titled, titled[::-1]]):
        RUNS.clear()
        results = study(
            dataset=None, train=write_squad(tmp_path / "a.json", order), sizes=[60], out=tmp_path / str(number)
        )
        tests.append(RUNS[0][1])
        assert not {example.title for sample, _, _ in RUNS for example in sample} & {
            example.title for example in tests[-1]
        }
    assert tests[0] == tests[1]
    assert len(tests[0]) == 40
    assert any("held out by document" in note for note in results.notes)


def test_eval_takes_all_of_a_file_as_its_test(tmp_path):
    file = write_squad(tmp_path / "a.json", Toy().test)
    assert subbench.eval(dataset=file, predictions={"test0": "x"}, out=tmp_path / "store").rows[0]["count"] == 10


def test_a_saved_folder_with_splits_gives_both(tmp_path, study):
    import datasets

    splits = datasets.DatasetDict(train=to_dataset(Toy().train), validation=to_dataset(Toy().test))
    splits.save_to_disk(tmp_path / "toy")
    assert study(dataset=tmp_path / "toy").rows == study().rows
    assert [row["score"] for row in study(dataset=splits).rows] == [row["score"] for row in study().rows]


def test_a_training_split_is_never_taken_for_the_test():
    splits = {"train": frame(SAMPLE), "dev": frame(SAMPLE[:20])}
    with pytest.raises(SubbenchError, match="It has: train, dev.*test_split="):
        subbench.describe(axis="random", test=splits)


def test_a_hub_dataset_is_copied_once_and_then_works_offline(study, tmp_path, monkeypatch):
    import datasets
    import huggingface_hub

    repository = tmp_path / "repository"
    repository.mkdir()
    for name, split in (("train", "train"), ("validation", "test")):
        records = [to_record(example) for example in Toy().load(split)]
        datasets.Dataset.from_list(records).to_parquet(repository / f"{name}.parquet")
    requests = []
    load = datasets.load_dataset

    def load_from_folder(name, config, revision):
        requests.append((name, revision))
        return load(str(repository), config, cache_dir=str(tmp_path / "hf"))

    def offline(*_, **__):
        raise ConnectionError

    monkeypatch.setattr(datasets, "load_dataset", load_from_folder)
    expected = [row | {"dataset": "some/qa"} for row in study().rows]
    for commit in ("abc", "abc", "def", None):
        info = offline if commit is None else lambda *_, commit=commit, **__: SimpleNamespace(sha=commit)
        monkeypatch.setattr(huggingface_hub, "dataset_info", info)
        assert study(dataset="some/qa").rows == expected
    assert requests == [("some/qa", "abc"), ("some/qa", "def")]
