"""A `--plugin` file and its helpers are loaded afresh, hashed, and sent to workers."""

import json
import os
import pickle
import sys
import textwrap
import time

import pytest
from fakes import scores

import subbench
from subbench import SubbenchError
from subbench.registry.registry import Registry
from subbench.study import models

FILE = '''
"""Two models and an axis."""
import re
from dataclasses import dataclass

import subbench

WORDS = 1
TABLE = {"scale": 1}
TABLE["scale"] = 2
CUT = 5


def first(text):
    return " ".join(text.split()[:WORDS])


def digit(example):
    return int(re.sub(r"\\D", "", example.id)) % 10 < CUT


@dataclass(frozen=True)
class Mine:
    name: str = "mine"
    extra: object = None

    def fingerprint(self):
        return ""

    def load(self):
        return self

    def run(self, sample, test, seed):
        return [first(example.context) for example in test]  # Mine's answers


class Other:
    name = "other"

    def fingerprint(self):
        return ""

    def load(self):
        return self

    def run(self, sample, test, seed):
        return ["two" for _ in test]


@subbench.hookimpl
def subbench_axes():
    return [subbench.QuantileAxis("digit", digit, edges=(0.5,))]


@subbench.hookimpl
def subbench_models():
    return [Mine(), Other()]
'''


@pytest.fixture
def file(tmp_path):
    (path := tmp_path / "mine.py").write_text(FILE)
    return path


def key(file, source):
    file.write_text(source)
    entry = models.resolve_model(Registry([file]), "mine")
    return models.prepare_model(entry, subbench.Setup(subbench.Recipe(), {}), trains=True).record.key


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("CUT = 5", "CUT = 3"),
        ("# Mine's answers", "# A new comment"),
        ("WORDS = 1", "WORDS = 2"),
        ("text.split()", "text.lower().split()"),
        ("first(example.context)", "first(example.question)"),
        ('TABLE["scale"] = 2', 'TABLE["scale"] = 3'),
        ("Mine(), ", "Mine(extra=1), "),
        ("    return [Mine()", "    Mine.words = 2\n    return [Mine()"),
        ("CUT = 5", "CUT = 5\nWORDS += 1"),
    ],
)
def test_any_edit_to_the_file_gives_its_models_new_cells(file, old, new):
    assert key(file, FILE) != key(file, FILE.replace(old, new))


@pytest.mark.parametrize("built", ["[1]", "{'a': 1}", "lambda: 1"])
def test_whatever_the_hook_gives_a_model_is_part_of_it(file, built):
    first, second = (FILE.replace("Mine(), ", f"Mine(extra={text}), ") for text in (built, built.replace("1", "2")))
    assert key(file, first) != key(file, second)


def test_a_module_beside_the_file_reaches_workers_and_cells_keys(file, cli):
    file.write_text(FILE.replace("WORDS = 1", "from beside import WORDS"))
    study = "run --plugin mine.py --axis answer_length --model mine --dataset demo --sizes 10 --seeds 1 --workers 2"
    lengths = []
    for words in "1", "1 + 1":
        (file.parent / "beside.py").write_text(f"WORDS = {words}")
        process = cli(*study.split(), "--metric", "predicted_length", "--format", "json")
        lengths.append({row["score"] for row in json.loads(process.stdout)})
    assert lengths == [{1}, {2}]


def test_a_suite_loads_a_file_and_workers_give_the_same_rows(file, study, tmp_path):
    (suite := tmp_path / "suite.toml").write_text(f"plugin = {json.dumps(str(file))}")
    alone = study(suite=suite, axis="digit", model=["mine", "other"])
    assert scores(alone, "exact_match")
    assert study(plugin=file, axis="digit", model=["mine", "other"], workers=2, out=tmp_path / "b").rows == alone.rows


def test_a_store_never_loads_the_file(file, study, cli):
    study(plugin=file, model="mine")
    file.write_text("open('ran', 'w')")
    for command in ["leaderboard", "store"], ["publish", "store", "--to", "copy"]:
        assert cli(*command).returncode == 0
    again = ("--axis", "random", "--model", "baseline", "--dataset", "demo", "--sizes", "9", "--out", "store")
    assert cli("run", *again).returncode == 0
    assert not (file.parent / "ran").exists()


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("x = (", r"mine\.py' failed: SyntaxError.*line 1"),
        ("\nimport nowhere", r"mine\.py' failed: ModuleNotFoundError.*\(mine\.py, line 2\)"),
        ("def subbench_axes(): ...", "offers nothing"),
        (None, "no plugin file"),
    ],
)
def test_a_file_that_cannot_serve_is_an_error(file, source, message):
    if source is None:
        file.unlink()
    else:
        file.write_text(source)
    with pytest.raises(SubbenchError, match=message):
        subbench.installed(plugin=file)


def test_a_file_as_windows_saves_it_is_the_same_plugin(file):
    clean = key(file, FILE)
    assert key(file, "\ufeff" + textwrap.dedent(FILE).replace("\n", "\r\n")) == clean


PLUGIN_TEMPLATE = """
import os, sys
from functools import lru_cache
import subbench
{top}

@lru_cache(maxsize=8)
def first(text, words):
    return " ".join(text.split()[:words])

class Model:
    name = "{name}"
    def fingerprint(self):
        return ""
    def load(self):
        return self
    def run(self, sample, test, seed):
        {inside}
        return [first(example.context, {words}) for example in test]

@subbench.hookimpl(specname="subbench_models")
def subbench_my_models():
    return [{model}]
"""
BASE = """
from words import N

class Base:
    name = "mine"
    def fingerprint(self):
        return ""
    def load(self):
        return self
    def run(self, sample, test, seed):
        return [" ".join(example.context.split()[:N]) for example in test]
"""


def plugin_source(top="", inside="", words="N", model="Model()", name="mine"):
    return PLUGIN_TEMPLATE.format(top=top, inside=inside, words=words, model=model, name=name)


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize(
    "source",
    [
        plugin_source("from words import N"),
        plugin_source(inside="from words import N"),
        plugin_source("from base import Base", model="Base()"),
        plugin_source("sys.path.append(os.path.dirname(__file__) + '/src')\nfrom far_words import N"),
        plugin_source("N = int(os.environ['WORDS'])"),
    ],
    ids=["beside", "late", "class beside", "elsewhere", "environment"],
)
def test_no_edit_within_one_python_session_is_missed(file, study, monkeypatch, source, workers):
    file.write_text(source)
    (file.parent / "base.py").write_text(BASE)
    (file.parent / "src").mkdir()
    monkeypatch.setattr("sys.path", list(sys.path))
    monkeypatch.setattr("sys.dont_write_bytecode", False)
    moment = time.time() + 60
    for words in 1, 2:
        for name in "words.py", "src/far_words.py":
            (file.parent / name).write_text(f"N = {words}")
            os.utime(file.parent / name, (moment, moment))  # Python's cache knows a file by its size and second.
        monkeypatch.setenv("WORDS", str(words))
        results = study(plugin=file, model="mine", metric="predicted_length", workers=workers, control=False)
        assert {row["score"] for row in results.rows} == {words}


def test_two_files_whose_helpers_share_a_name_are_refused(tmp_path):
    for name in "xy":
        (tmp_path / name).mkdir()
        (tmp_path / name / "words.py").write_text("N = 1")
        (tmp_path / name / "p.py").write_text(plugin_source("from words import N", name=name))
    with pytest.raises(SubbenchError, match="x/words.py hides .*y/words.py"):
        subbench.installed(plugin=[tmp_path / "x" / "p.py", tmp_path / "y" / "p.py"])


@pytest.mark.parametrize("name", ["time", "json"])
def test_a_helper_named_like_a_module_of_pythons_is_refused(file, name):
    file.write_text(plugin_source(f"import {name}\nN = 1"))
    (file.parent / f"{name}.py").write_text("N = 2")
    module = sys.modules[name]
    with pytest.raises(SubbenchError, match=f"hides .*{name}.py"):
        subbench.installed(plugin=file)
    assert sys.modules[name] is module


def test_a_plain_folder_named_like_a_library_is_not_read(file):
    file.write_text(plugin_source("import json\nN = 1"))
    (file.parent / "json").mkdir()
    (file.parent / "json" / "old.py").write_text("print 'Python 2'")
    assert "mine" in {row["name"] for row in subbench.installed(plugin=file).rows}


def test_a_checkout_of_a_training_library_is_no_helper(file, tmp_path, monkeypatch):
    (checkout := tmp_path / "checkout").mkdir()
    (checkout / "accelerate.py").write_text("N = 1")
    monkeypatch.syspath_prepend(checkout)
    monkeypatch.setitem(sys.modules, "accelerate", None)  # So that the real one is put back.
    del sys.modules["accelerate"]
    file.write_text(plugin_source("from accelerate import N"))
    subbench.installed(plugin=file)
    first = sys.modules["accelerate"]
    subbench.installed(plugin=file)
    assert sys.modules["accelerate"] is first


def test_a_model_typed_into_a_notebook_is_known_by_its_attributes_and_helpers(study):
    def length(constant, attribute):
        names = {"__name__": "notebook"}
        exec(plugin_source(f"N = {constant}\ndef count(): return N", words="count() + self.more"), names)
        model = names["Model"]()
        model.more = attribute
        return study(model=model, metric="predicted_length").rows[0]["score"]

    assert [length(1, 0), length(2, 0), length(2, 1)] == [1, 2, 3]


def test_a_plugin_that_exits_is_an_error(file, cli):
    file.write_text(plugin_source(inside="sys.exit()"))
    process = cli("run", "--plugin", file, "--model", "mine", "--suite", "demo")
    assert process.returncode == 1
    assert "SystemExit (mine.py, line" in process.stderr


def test_a_cached_function_of_a_library_is_still_pickled_by_its_name(file):
    subbench.installed(plugin=file)
    assert pickle.loads(pickle.dumps(subbench.text.count_words)) is subbench.text.count_words
