"""Settings from flags, suites and Python are converted, checked and merged."""

import pytest
from fakes import Toy

import subbench
from subbench import SubbenchError
from subbench.study.suites import expand_suite

NEEDED = {"axis": "answer_length", "model": "m"}


@pytest.mark.parametrize(
    ("sizes", "expected"), [("500,2000", (500, 2000)), ("500:2000:500", (500, 1000, 1500, 2000)), (7, (7,))]
)
def test_sizes_are_a_number_a_list_or_a_range(sizes, expected):
    assert expand_suite("run", {**NEEDED, "sizes": sizes})[0].sizes == expected


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"seeds": "0"}, "--seeds can't be '0'"),
        ({"seeds": True}, "--seeds can't be True"),
        ({"sizes": "0"}, "--sizes"),
        ({"sizes": "9:1:1"}, "must rise"),
        ({"learning_rate": "nan"}, "--learning-rate"),
        ({"format": "xml"}, "--format can't be 'xml'"),
        ({"sedes": 2}, "Did you mean 'seeds'"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(SubbenchError, match=message):
        expand_suite("run", NEEDED | settings)


@pytest.mark.parametrize(("start", "line_end"), [("", "\n"), ("\ufeff", "\r\n")])
def test_studies_inherit_from_their_suite_and_flags_override_both(tmp_path, start, line_end):
    lines = ["model = 'm'", "eval-size = 9", "seeds = 5", "[[study]]", "axis = 'a'", "[[study]]", "axis = ['b', 'c']"]
    (suite := tmp_path / "s.toml").write_bytes((start + line_end.join([*lines, "eval_size = 4", "seeds = 6"])).encode())
    studies = [(s.axis, s.model, s.eval_size, s.seeds) for s in expand_suite("run", {"suite": str(suite), "seeds": 3})]
    assert studies == [(("a",), ("m",), 9, 3), (("b", "c"), ("m",), 4, 3)]


@pytest.mark.parametrize("table", ["", "[[study]]\n"])
def test_a_suite_may_not_give_one_key_in_two_spellings(tmp_path, table):
    suite = tmp_path / "suite.toml"
    suite.write_text(f"{table}learning-rate = 1e-3\nlearning_rate = 3e-4\n")
    with pytest.raises(SubbenchError, match="both 'learning-rate' and 'learning_rate'"):
        subbench.run(suite=suite)


def test_a_study_overrides_its_suite_in_either_spelling(tmp_path):
    suite = tmp_path / "suite.toml"
    suite.write_text('axis = "random"\nmodel = "baseline"\nlearning-rate = 1e-3\n[[study]]\nlearning_rate = 3e-4\n')
    assert [study.learning_rate for study in expand_suite("run", {"suite": suite})] == [3e-4]


def test_a_python_call_may_use_either_spelling_but_not_two_values():
    settings = {"axis": "random", "model": "baseline", "dataset": Toy(), "eval-size": 5}
    assert expand_suite("run", settings)[0].eval_size == 5
    assert expand_suite("run", settings | {"eval_size": 5})[0].eval_size == 5
    with pytest.raises(SubbenchError, match="both 'eval-size' and 'eval_size'"):
        subbench.run(**settings, eval_size=6)
