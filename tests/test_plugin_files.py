import json
import textwrap

import pytest
from fakes import scores

import subbench
from subbench import SubbenchError
from subbench.core.registry import Registry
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
    entry = models.entry(Registry([file]), "mine")
    return models.prepared(entry, subbench.Setup(subbench.Recipe(), {}), trains=True)[1].key


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("CUT = 5", "CUT = 3"),
        ('"two"', '"three"'),
        ("# Mine's answers", "# A new comment"),
        ("Two models", "Some models"),
        ("import re", "import json, re"),
        ("[Mine(), Other()]", "[Mine()]"),
    ],
)
def test_an_edit_elsewhere_in_the_file_keeps_a_models_cells(file, old, new):
    assert key(file, FILE) == key(file, FILE.replace(old, new))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("WORDS = 1", "WORDS = 2"),
        ("text.split()", "text.lower().split()"),
        ("first(example.context)", "first(example.question)"),
        ('TABLE["scale"] = 2', 'TABLE["scale"] = 3'),
        ("Mine(), ", "Mine(extra=1), "),
        ("    return [Mine()", "    Mine.words = 2\n    return [Mine()"),
        ("CUT = 5", "CUT = 5\nWORDS += 1"),
    ],
)
def test_an_edit_that_reaches_a_model_gives_it_new_cells(file, old, new):
    assert key(file, FILE) != key(file, FILE.replace(old, new))


@pytest.mark.parametrize("built", ["[1]", "{'a': 1}", "lambda: 1"])
def test_whatever_the_hook_gives_a_model_is_part_of_it(file, built):
    one, two = (FILE.replace("Mine(), ", f"Mine(extra={text}), ") for text in (built, built.replace("1", "2")))
    assert key(file, one) != key(file, two)


def test_a_model_that_looks_names_up_depends_on_the_whole_file(file):
    source = FILE.replace("[:WORDS]", '[:globals()["CUT"]]')
    assert key(file, source) != key(file, source.replace("CUT = 5", "CUT = 3"))


def test_a_module_beside_the_file_reaches_workers_and_cells_keys(file, cli):
    file.write_text(FILE.replace("WORDS = 1", "from beside import WORDS"))
    study = "run --plugin mine.py --axis answer_length --model mine --dataset demo --sizes 10 --seeds 1 --workers 2"
    lengths = []
    for words in "1", "1 + 1":
        (file.parent / "beside.py").write_text(f"WORDS = {words}")
        done = cli(*study.split(), "--metric", "predicted_length", "--format", "json")
        lengths.append({row["score"] for row in json.loads(done.stdout)})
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
    file.unlink() if source is None else file.write_text(source)
    with pytest.raises(SubbenchError, match=message):
        subbench.installed(plugin=file)


def test_a_file_as_windows_saves_it_is_the_same_plugin(file):
    clean = key(file, FILE)
    assert key(file, "\ufeff" + textwrap.dedent(FILE).replace("\n", "\r\n")) == clean
