"""Installed plugins are found, and one that is faulty is named and left out."""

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


@pytest.mark.parametrize(
    ("needs", "loads"), [("subbench>=0.1", True), ("subbench<0.1", False), ("subbench-x<0.1", True)]
)
def test_a_plugin_for_another_version_is_named_and_left_out(install, study, needs, loads):
    install("digits", DIGITS, needs)
    listed = subbench.installed()
    assert ("digit" in [row["name"] for row in listed.rows]) == loads
    assert loads or f"'digits' failed to load and is left out: it needs {needs}" in listed.notes[0]
    assert study().rows


@pytest.mark.parametrize(
    ("used", "package"),
    [({"executor": "ray:address=x"}, "ray"), ({"executor": "slurm"}, "slurm"), ({"model": "debias:x"}, "debias")],
)
def test_one_of_our_plugins_that_is_missing_is_named(study, monkeypatch, used, package):
    monkeypatch.setattr("importlib.metadata.entry_points", lambda group: [])
    with pytest.raises(SubbenchError, match=f"package subbench-{package}. Install"):
        study(**used)
