"""A study's rows and columns are stored with it, and worked out for a study that an earlier release wrote."""

import json
import shutil
from pathlib import Path

import pytest
from fakes import Toy, examples

import subbench
from subbench.store.store import Store

FORMAT_1 = Path(__file__).parents[1] / "stores" / "format-1"
LARGE = Toy(test=examples("test", 30, 30))


def stored_design(store):
    (file,) = store.glob("studies/*.json")
    return json.loads(file.read_text())["axes"][0]["design"]


def test_each_row_has_a_role_and_weights(study, tmp_path):
    study(sizes=[5, 10])
    design = stored_design(tmp_path / "store")
    assert design["rows"] == [
        {"name": "short", "role": "subdomain", "weights": {"short": 1}},
        {"name": "long", "role": "subdomain", "weights": {"long": 1}},
        {"name": "mixed", "role": "control", "weights": {}},
    ]
    assert design["sizes"] == [5, 10]


def test_the_columns_of_a_crossing_keep_their_factors(study, tmp_path):
    study(axis="answer_length+random", dataset=LARGE)
    for column in stored_design(tmp_path / "store")["columns"]:
        length, chance = column["name"].split("+")
        assert column["levels"] == {"answer_length": length, "random": chance}


def test_a_model_that_is_only_tested_has_one_untrained_row(tmp_path):
    predictions = {example.id: "two" for example in Toy().test}
    subbench.eval(dataset=Toy(), predictions=predictions, axis="answer_length", out=tmp_path / "store")
    assert [row["role"] for row in stored_design(tmp_path / "store")["rows"]] == ["untrained"]


@pytest.mark.parametrize("changes", [{}, {"control": False}, {"axis": "answer_length+random"}, {"sizes": [5, 10]}])
def test_a_study_without_a_design_gets_the_one_that_it_ran(study, tmp_path, changes):
    study(dataset=LARGE, **changes)
    (expected,) = Store(tmp_path / "store").read_studies()
    (file,) = (tmp_path / "store").glob("studies/*.json")
    record = json.loads(file.read_text())
    del record["axes"][0]["design"]
    file.write_text(json.dumps(record))
    assert Store(tmp_path / "store").read_studies() == [expected]
    assert file.stem == expected.key


def test_reading_an_older_store_changes_no_file(tmp_path):
    store = Path(shutil.copytree(FORMAT_1, tmp_path / "store"))
    before = {file: file.read_bytes() for file in store.rglob("*") if file.is_file()}
    assert subbench.leaderboard(store).rows
    assert {file: file.read_bytes() for file in store.rglob("*") if file.is_file()} == before
