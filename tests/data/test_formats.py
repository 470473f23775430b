"""The same examples give the same results, whatever format they come in."""

import pytest
from fakes import Toy
from formats import SAMPLE, WRITERS, frame, read, to_dataset, to_records, write

import subbench


def run_baseline(source, out):
    """Return a small study's rows, less the name of its data."""
    results = subbench.run(axis="answer_length", model="baseline", train=source, sizes=[20], seeds=1, out=out)
    return [row | {"dataset": ""} for row in results.rows]


@pytest.fixture(scope="module")
def expected_rows(tmp_path_factory):
    return run_baseline(SAMPLE, tmp_path_factory.mktemp("expected"))


@pytest.mark.parametrize("name", [*WRITERS, *(f"{name}.gz" for name in WRITERS if name != "saved")])
def test_every_format_gives_the_same_examples_and_rows(tmp_path, expected_rows, name):
    path = write(tmp_path, name)
    if path.is_file():
        assert read(path) == SAMPLE
    assert run_baseline(path, tmp_path / "store") == expected_rows


PYTHON_OBJECTS = {
    "a DataFrame": frame,
    "a Dataset": to_dataset,
    "a list of dicts": to_records,
    "a DataFrame with an index and arrays": lambda examples: to_dataset(examples).to_pandas().set_index("id"),
    "a shuffled Dataset": lambda examples: to_dataset(examples[::-1]).shuffle(1),
}


@pytest.mark.parametrize("convert", PYTHON_OBJECTS.values(), ids=PYTHON_OBJECTS)
def test_python_objects_give_the_same_rows(tmp_path, expected_rows, convert):
    assert run_baseline(convert(SAMPLE), tmp_path) == expected_rows


def test_a_class_label_is_its_name_in_every_format(tmp_path):
    topics = ["art", "law", "war", "sea"]
    dataset = to_dataset(SAMPLE).add_column("topic", topics * 50).class_encode_column("topic")
    dataset.to_parquet(tmp_path / "a.parquet")
    for source in dataset, tmp_path / "a.parquet":
        rows = subbench.describe(axis="field:topic", test=source).rows
        assert [row["subdomain"] for row in rows] == sorted(topics)


def test_what_export_writes_is_read_again(tmp_path):
    subbench.export(axis="answer_length", dataset=Toy(), to=tmp_path)
    for name in "test.jsonl", "test.parquet":
        assert set(read(tmp_path / "answer_length" / "short" / name)) == set(Toy().test[:6])
