"""A spec is read as a name and its options."""

import pytest
from fakes import Parrot, Toy

from subbench import SubbenchError
from subbench.core.specs import parse_spec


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
def test_a_spec_is_split_into_its_name_and_options(spec, name, options):
    assert parse_spec(spec) == (name, options)


def test_an_unknown_option_of_an_axis_is_named(study):
    with pytest.raises(SubbenchError, match=r"has no option 'tie'\. Did you mean 'ties'"):
        study(axis="answer_length:tie=high", model=Parrot(), dataset=Toy())
