import pytest
from fakes import RUNS, scores

import subbench
from subbench import SubbenchError

DIGITS = """
@subbench.hookimpl
def subbench_axes():
    return [subbench.QuantileAxis("digit", lambda e: int(e.id[-1]), labels=("few", "many"))]
"""
PARROT = """
@subbench.hookimpl
def subbench_models():
    return [Parrot()]
"""


def test_a_plugin_is_listed_and_runs(install, study):
    install("digits", DIGITS)
    assert ("axis", "digit", "digits") in [(r["kind"], r["name"], r["plugin"]) for r in subbench.installed().rows]
    assert ("few", "many") in scores(study(axis="digit"))


def test_a_plugin_that_fails_to_import_is_named_and_the_rest_work(install, study, capsys):
    install("broken", "import no_such_module")
    install("digits", DIGITS)
    assert study(axis="digit").rows
    assert "'broken' failed to load" in capsys.readouterr().err
    assert "no_such_module" in subbench.installed().notes[0]


def test_a_name_claimed_twice_is_an_error_only_when_used(install, study):
    install("first", DIGITS)
    install("second", DIGITS)
    assert study().rows
    with pytest.raises(SubbenchError, match="'first' and 'second'"):
        study(axis="digit")


def test_a_label_renames_a_model_and_trains_nothing(install, study):
    install("parrots", PARROT)
    study(model="parrot")
    RUNS.clear()
    assert {row["model"] for row in study(model="parrot:label=Polly").rows} == {"Polly"}
    assert RUNS == []


def test_an_object_of_the_wrong_shape_is_told_what_it_lacks(study):
    with pytest.raises(SubbenchError, match="no model: it lacks fingerprint, load, name"):
        study(model=object())
