import pytest
from fakes import Parrot, Toy

from subbench import SubbenchError
from subbench.core.specs import parse_spec
from subbench.study.suites import expand_suite

NEEDED = {"axis": "answer_length", "model": "m"}


@pytest.mark.parametrize(
    ("spec", "name", "options"),
    [
        ("answer_length:bins=4", "answer_length", {"bins": "4"}),
        (
            "roberta-base:learning_rate=2e-5,label=RoBERTa",
            "roberta-base",
            {"learning_rate": "2e-5", "label": "RoBERTa"},
        ),
        ("debias:roberta-base:prior=length", "debias:roberta-base", {"prior": "length"}),
        ("m:url=http://127.0.0.1:80/v1,label=a, b", "m", {"url": "http://127.0.0.1:80/v1", "label": "a, b"}),
        (r"C:\models\bert", r"C:\models\bert", {}),
    ],
)
def test_specs(spec, name, options):
    assert parse_spec(spec) == (name, options)


@pytest.mark.parametrize(
    ("sizes", "expected"), [("500,2000", (500, 2000)), ("500:2000:500", (500, 1000, 1500, 2000)), (7, (7,))]
)
def test_sizes(sizes, expected):
    assert expand_suite("run", {**NEEDED, "sizes": sizes})[0].sizes == expected


@pytest.mark.parametrize(
    ("given", "message"),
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
def test_bad_settings_are_named(given, message):
    with pytest.raises(SubbenchError, match=message):
        expand_suite("run", NEEDED | given)


@pytest.mark.parametrize(("start", "line_end"), [("", "\n"), ("\ufeff", "\r\n")])
def test_studies_inherit_from_their_suite_and_flags_override_both(tmp_path, start, line_end):
    lines = ["model = 'm'", "eval-size = 9", "seeds = 5", "[[study]]", "axis = 'a'", "[[study]]", "axis = ['b', 'c']"]
    (suite := tmp_path / "s.toml").write_bytes((start + line_end.join([*lines, "eval_size = 4", "seeds = 6"])).encode())
    found = [(s.axis, s.model, s.eval_size, s.seeds) for s in expand_suite("run", {"suite": str(suite), "seeds": 3})]
    assert found == [(("a",), ("m",), 9, 3), (("b", "c"), ("m",), 4, 3)]


def test_an_unknown_option_of_an_axis_is_named(study):
    with pytest.raises(SubbenchError, match=r"has no option 'tie'\. Did you mean 'ties'"):
        study(axis="answer_length:tie=high", model=Parrot(), dataset=Toy())
