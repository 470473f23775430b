"""A component that is not built in gets a new key with any change, and keeps its key without one."""

import importlib
import json
import os
import shutil
import subprocess
import sys
import threading
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import pytest
from fakes import RUNS, Parrot

import subbench
from subbench.registry.identity.component import component_identity
from subbench.registry.identity.source_hash import library_versions
from subbench.registry.registry import Registry
from subbench.registry.worker_requirements import list_requirements
from subbench.study import models

# No file changes with K, so only the state can tell the keys apart. No model names K, except where that is the case.
MODELS = """
import abc, dataclasses, enum, functools, logging, os, pathlib, re, types, typing
from random import shuffle

import numpy, pydantic, subbench

import helper, toolkit.settings
from helper import through_another

K = int(os.environ["K"])
FROM_FILE = (pathlib.Path(os.environ["FOLDER"]) / "constant.txt").read_text()
LOG, WORD, STOP = logging.getLogger(__name__), re.compile(r"\\w+"), {"a", "an", "the", "of", "to"}

class Model(abc.ABC):
    def __init__(self, value=None):
        self.value = value
    def fingerprint(self):
        return ""
    def load(self):
        return self
    def run(self, sample, test, seed):
        LOG.debug("%s", shuffle(list(STOP)))
        return [WORD.findall(e.context)[0] for e in test if e.id not in {"x", "y", "z"}]

class Lazy(Model):
    @functools.cached_property
    def size(self):
        return K
class ClassAttribute(Model):
    k = K
class SetInInit(Model):
    def __init__(self, k):
        self.table = {"k": k}
class Slots:
    __slots__ = ("k",)
    def __init__(self, k):
        self.k = k
@dataclasses.dataclass(frozen=True)
class Frozen:
    k: int
    tags: frozenset = frozenset("abcdef")
    rule: object = lambda: 0
class Settings(pydantic.BaseModel):
    k: int
class Pair(typing.NamedTuple):
    k: int
class Mode(enum.Enum):
    USUAL = K

def default(k=K): return k
def keyword(*, k=K): return k
def closure(k): return lambda: k
@functools.lru_cache
def cached(): return K
def late():
    import late_helper
    return late_helper.K
def late_submodule():
    from toolkit import lazy
    return lazy.K
def late_alias():
    import toolkit.lazy as other
    return other.K
def makes_class():
    class Inner:
        size = K
    return Inner
def large(k):
    array = numpy.zeros(100_000)
    array[50_000] = k
    return array
def cycle(k):
    model = Model(k)
    model.me = [model]
    return model

CASES = {
    "dict": Model({"k": K}),
    "dict order": Model(dict.fromkeys([K, 3 - K])),
    "class attribute": ClassAttribute(),
    "dict set in init": SetInInit(K),
    "default": Model(default),
    "keyword default": Model(keyword),
    "namespace": Model(types.SimpleNamespace(k=K)),
    "array": Model(numpy.array([K])),
    "large array": Model(large(K)),
    "closure": Model(closure(K)),
    "partial": Model(functools.partial(round, ndigits=K)),
    "slots": Model(Slots(K)),
    "nested": Model([Model(Frozen(K))]),
    "set of objects": Model({Frozen(K), Frozen(7), Frozen(8), "text", ("a", "b")}),
    "pydantic": Model(Settings(k=K)),
    "named tuple": Model(Pair(K)),
    "enum": Model(Mode.USUAL),
    "cycle": cycle(K),
    "cached_property": Lazy(),
    "lru_cache": Model(cached),
    "environment": Model(lambda: K),
    "looked up": Model(helper.look_up),
    "file": Model(lambda: FROM_FILE),
    "helper": Model(lambda: helper.K),
    "helper's helper": Model(through_another),
    "helper in a method": Model(late),
    "submodule": Model(lambda: toolkit.settings.K),
    "submodule in a method": Model(late_submodule),
    "alias in a method": Model(late_alias),
    "class in a function": Model(makes_class),
    "unchanged": Model(1),
}
for name, model in CASES.items():
    model.name = name

@subbench.hookimpl
def subbench_models():
    return list(CASES.values())
"""
READS_K = "import os\nK = int(os.environ['K'])\n"
HELPERS = {
    "helper.py": READS_K + "import deep\ndef through_another(): return deep.K\ndef look_up(): return globals()['K']",
    "deep.py": READS_K,
    "late_helper.py": READS_K,
    "toolkit/__init__.py": "",
    "toolkit/settings.py": READS_K,
    "toolkit/lazy.py": READS_K,
    "toolkit/unrelated.py": "",
}
# Each key is made twice. In between, the models are used and other things happen in the process.
PRINT_KEYS = """
import copy, json
from subbench.registry.identity.component import component_identity
from subbench.registry.registry import Registry
def make_keys():
    registrations = Registry(FILES).registrations
    models = CASES.values() if "CASES" in globals() else [r.component for r in registrations if "mine" in r.plugin]
    return {model.name: (component_identity("model", model, ""), model) for model in models}
first = make_keys()
for k, (_, model) in enumerate(first.values()):
    copy.copy(model)
    results = model.run([], [], 1)
    if model.name.endswith(("method", "lru_cache")):
        model.value()
import toolkit.unrelated
print(json.dumps([{name: key for name, (key, _) in keys.items()} for keys in (first, make_keys())]))
"""
# As IPython runs a cell: its source is in no file, but in `linecache`.
NOTEBOOK = """
import linecache, pathlib
cell = pathlib.Path(__file__).with_name("mine.py").read_text()
linecache.cache["<cell 1>"] = len(cell), None, cell.splitlines(keepends=True), "<cell 1>"
names = {}
exec(compile(cell, "<cell 1>", "exec"), names)
FILES, CASES = [], names["CASES"]
"""
SCRIPTS = {
    "script": MODELS + "FILES = []",
    "notebook": NOTEBOOK,
    "module": "from mine import CASES\nFILES = []",
    "plugin file": "import pathlib\nFILES = [pathlib.Path(__file__).with_name('mine.py')]",
    "installed": "FILES = []",
}


def write_project(folder, setting):
    library = folder / "site-packages" if setting == "installed" else folder
    for name, source in HELPERS.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(source)
    library.mkdir(exist_ok=True)
    (library / "mine.py").write_text(MODELS)
    (folder / "main.py").write_text(SCRIPTS[setting] + PRINT_KEYS)
    if setting == "installed":
        (info := library / "mine-1.0.dist-info").mkdir()
        (info / "METADATA").write_text("Metadata-Version: 2.1\nName: mine\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text("[subbench]\nmine = mine\n")


def run_python(script, folder, **environment):
    process = subprocess.run(
        [sys.executable, script], cwd=folder, env=os.environ | environment, capture_output=True, text=True
    )
    assert (process.returncode, process.stderr) == (0, "")
    return json.loads(process.stdout)


def keys_of_project(folder, k, hash_seed):
    (folder / "constant.txt").write_text(str(k))
    environment = {"K": str(k), "FOLDER": str(folder), "PYTHONPATH": str(folder / "site-packages")}
    first, second = run_python(folder / "main.py", folder.parent, PYTHONHASHSEED=str(hash_seed), **environment)
    assert first == second
    return first


@pytest.mark.parametrize("setting", SCRIPTS)
def test_a_key_changes_with_the_state_and_not_with_the_process_or_the_folder(tmp_path, setting):
    write_project(project := tmp_path / "project", setting)
    before = keys_of_project(project, k=1, hash_seed=1)
    moved = shutil.copytree(project, tmp_path / "far" / "away")
    assert keys_of_project(moved, k=1, hash_seed=2) == before
    after = keys_of_project(project, k=2, hash_seed=1)
    assert [name for name in before if before[name] == after[name]] == ["unchanged"]


@pytest.mark.parametrize("setting", ["script", "plugin file", "installed"])
def test_an_edit_to_a_helpers_helper_changes_every_key(tmp_path, setting):
    write_project(project := tmp_path / "project", setting)
    before = keys_of_project(project, k=1, hash_seed=1)
    (project / "deep.py").write_text(READS_K + "# Any edit.")
    assert not set(before.values()) & set(keys_of_project(project, k=1, hash_seed=1).values())


TENSORS = """
import json, pandas, torch
from subbench.registry.identity.component import component_identity
class Model:
    def __init__(self, value):
        self.value = value
def layer(k):
    torch.manual_seed(k)
    return torch.nn.Sequential(torch.nn.Linear(2, 2))
def tensor(k):
    return torch.tensor(k, dtype=torch.bfloat16)
def frame(k):
    return pandas.DataFrame({"word": ["a"] * 999, "count": [0] * 500 + [k] + [0] * 498})
print(json.dumps([component_identity("model", Model(make(k)), "") for make in (layer, tensor, frame) for k in (1, 2)]))
"""


@pytest.mark.integration
def test_tensors_networks_and_frames_are_known_by_their_values(tmp_path):
    (script := tmp_path / "main.py").write_text(TENSORS)
    keys = run_python(script, tmp_path, PYTHONHASHSEED="1")
    assert len(set(keys)) == 6
    assert run_python(script, tmp_path, PYTHONHASHSEED="2") == keys


class Words:
    """Answers with the first `settings["k"]` words."""

    name = "words"

    def __init__(self, settings):
        self.settings = settings

    def fingerprint(self):
        return ""

    def load(self):
        return self

    def run(self, sample, test, seed):
        RUNS.append(seed)
        return [" ".join(example.context.split()[: self.settings["k"]]) for example in test]


def length(study, model, **changes):
    return study(model=model, metric="predicted_length", **changes).rows[0]["score"]


def key(component, kind="model"):
    Registry()  # As at the start of a command.
    return component_identity(kind, component, "")


def test_a_loop_over_settings_gives_each_its_own_score_and_then_reuses_it(study):
    assert [length(study, Words({"k": k})) for k in (1, 2, 3)] == [1, 2, 3]
    RUNS.clear()
    assert [length(study, Words({"k": k})) for k in (3, 1)] == [3, 1]
    assert RUNS == []


def test_an_object_that_was_changed_since_its_last_run_is_trained_again(study):
    model = Words({"k": 1})
    assert length(study, model) == 1
    model.settings["k"] = 2
    assert length(study, model) == 2


def scale(factor, *arguments):
    return factor


class Scale:
    def __init__(self, factor):
        self.factor = factor

    def __call__(self, *arguments):
        return self.factor


@pytest.mark.parametrize("holder", [subbench.FunctionMetric, subbench.QuantileAxis])
@pytest.mark.parametrize(
    "make",
    [lambda k: lambda *_: k, lambda k: partial(scale, k), Scale, lambda k: Scale(k).__call__, partial(partial, max)],
    ids=["closure", "partial", "object", "method", "no code of the user's"],
)
def test_one_of_subbenchs_classes_is_known_by_the_function_that_it_holds(holder, make):
    first, same, other = (key(holder("mine", make(k))) for k in (1, 1, 2))
    assert first == same != other


def test_a_versioned_metric_whose_closure_changed_scores_again(study):
    for k in 1, 2:
        assert study(metric=subbench.FunctionMetric("k", partial(scale, k), version=1)).rows[0]["score"] == k


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (threading.Lock, "type lock"),
        (lambda: (number for number in range(3)), "type generator"),
        (Path(__file__).open, "an open file"),
        (lambda: lambda name: importlib.import_module(name), "whatever module"),
    ],
)
def test_what_cannot_be_hashed_runs_every_time_and_says_why_once(study, tmp_path, capsys, make, reason):
    (suite := tmp_path / "suite.toml").write_text("[[study]]\nseeds = 1\n[[study]]\nseeds = 1\ncontrol = false")
    model = Words({"k": 2, "other": make()})
    for _ in range(2):
        RUNS.clear()
        assert length(study, model, suite=suite) == 2
        assert len(RUNS) == 3
        assert capsys.readouterr().err.count(reason) == 1
    getattr(model.settings["other"], "close", str)()


def test_two_models_that_differ_only_in_what_cannot_be_hashed_get_two_keys():
    first, second = (Words(iter(k for k in [k])) for k in (1, 2))
    assert component_identity("model", first, "") != component_identity("model", second, "")


def test_an_object_keeps_its_key_through_a_command_although_it_changes():
    metric = subbench.FunctionMetric("counted", Scale(1))
    before = key(metric, "metric")
    metric.function.factor += 1
    assert component_identity("metric", metric, "") == before != key(metric, "metric")


@pytest.fixture
def module_of_mine(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    (file := tmp_path / "edited.py").write_text("def count(): return 1")
    yield file
    sys.modules.pop("edited", None)


class UsesEdited(Words):
    def run(self, sample, test, seed):
        import edited

        return [" ".join(example.context.split()[: edited.count()]) for example in test]


def test_old_code_in_a_live_process_is_not_stored_under_the_key_of_the_edited_file(study, module_of_mine):
    assert length(study, UsesEdited({})) == 1
    module_of_mine.write_text("def count(): return 2")
    assert length(study, UsesEdited({})) == 1  # Python keeps the module that it has imported.
    del sys.modules["edited"]
    assert length(study, UsesEdited({})) == 2


def test_a_worker_refuses_a_helper_that_was_edited_since_the_study_began(module_of_mine):
    needs = list_requirements(UsesEdited({}), Registry().versions)
    subbench.check_needs(needs)
    module_of_mine.write_text("def count(): return 2")
    with pytest.raises(subbench.SubbenchError, match="other source code for the module 'edited'"):
        subbench.check_needs(needs)


READS_STATE = "def count():\n    import edited as other\n    return other.count()"


@pytest.mark.parametrize("source", ["missing", "edited"])
def test_a_function_whose_imports_cannot_be_read_is_never_reused(module_of_mine, tmp_path, capsys, source):
    file = tmp_path / "cell.py"
    if source == "edited":
        file.write_text("def count():\n    return 1")
    names = {"__name__": "prompt"}
    exec(compile(READS_STATE, file, "exec"), names)
    model = Words(names["count"])
    assert key(model) != key(model)
    assert "depends on the module 'edited' if count imports that" in capsys.readouterr().err


def test_a_function_without_source_is_known_by_the_version_of_a_library_that_it_imports(monkeypatch):
    names = {"__name__": "prompt"}
    exec("def count():\n    import regex", names)
    model = Words(names["count"])
    before = key(model)
    assert key(model) == before
    monkeypatch.setattr(
        "subbench.registry.identity.component.library_versions",
        lambda package: ["newer"] if package == "regex" else library_versions(package),
    )
    assert key(model) != before


def test_an_edit_that_only_moves_a_function_leaves_its_imports_known(module_of_mine, tmp_path):
    file = tmp_path / "cell.py"
    file.write_text("\n" * 9 + READS_STATE)
    names = {"__name__": "prompt"}
    exec(compile(READS_STATE, file, "exec"), names)
    model = Words(names["count"])
    before = key(model)
    assert key(model) == before
    sys.modules["edited"].count = lambda: 2
    assert key(model) != before


@dataclass(frozen=True)
class HasAttribute(Parrot):
    edited: int = 1

    def count(self):
        return self.edited


def test_a_script_that_is_named_like_an_attribute_is_not_run(module_of_mine):
    assert key(HasAttribute()) == key(HasAttribute())
    assert "edited" not in sys.modules


@dataclass(frozen=True)
class Threaded(Parrot):
    threads: int = subbench.option(1, "How many threads.", affects_results=False)


def test_an_option_that_does_not_affect_results_is_no_part_of_a_key():
    assert key(Threaded()) == key(Threaded(threads=8)) != key(Threaded(on_long="skip"))
    assert key(Words([Threaded()])) == key(Words([Threaded(threads=8)]))


@dataclass(frozen=True)
class Weighted(subbench.Encoder):
    weights: object = None


def prepared_key(model):
    entry = models.resolve_model(Registry(), model)
    return models.prepare_model(entry, subbench.Setup(subbench.Recipe(), {}), trains=True).record.key


@pytest.fixture
def checkpoints(tmp_path):
    """Two folders with the same files, and a third."""
    for name, config in ("here", "{}"), ("there", "{}"), ("other", "{ }"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "config.json").write_text(config)
    return [str(tmp_path / name) for name in ("here", "there", "other")]


def test_an_encoders_subclass_is_known_by_its_state_and_its_files_and_not_by_their_folder(checkpoints):
    here, there, other = (Weighted(folder, weights=[1]) for folder in checkpoints)
    assert prepared_key(here) == prepared_key(there) != prepared_key(other)
    assert prepared_key(here) != prepared_key(replace(here, weights=[2]))


OUR_PLUGINS = """
import json, os, pathlib, subbench
from subbench.registry.registry import Registry
from subbench.study import models
folder = os.environ["CHECKPOINT"]
specs = [f"{prefix}:{folder}" for prefix in ("debias", "seq2seq", "fewshot")]
specs += [f"openai:x:url=http://127.0.0.1:1/v1,concurrency={len(folder)},label=a{len(folder)}", "scaffolded"]
def key(spec):
    entry = models.resolve_model(Registry([pathlib.Path("scaffolded.py")]), spec)
    return models.prepare_model(entry, subbench.Setup(subbench.Recipe(), {}), trains=True).record.key
print(json.dumps([key(spec) for spec in specs * 2]))
"""


@pytest.mark.integration
def test_our_plugins_models_keep_their_keys(tmp_path, checkpoints):
    pytest.importorskip("subbench_debias")
    pytest.importorskip("subbench_generative")
    scaffold = (Path(subbench.__file__).parent / "scaffold" / "model.py.txt").read_text()
    (tmp_path / "scaffolded.py").write_text(scaffold.replace("$name", "scaffolded"))
    (script := tmp_path / "main.py").write_text(OUR_PLUGINS)
    keys = run_python(script, tmp_path, CHECKPOINT=checkpoints[0], PYTHONHASHSEED="1")
    assert keys[:5] == keys[5:]
    assert len(set(keys)) == 5
    assert run_python(script, tmp_path, CHECKPOINT=checkpoints[1], PYTHONHASHSEED="2") == keys


@pytest.mark.parametrize(
    ("kind", "name", "released_key"),
    [
        ("model", "baseline", "a7c3e10859e619f42f0155035672be08"),
        ("metric", "f1", "23398502532e1449db5de9e3c62f6e2e"),
        ("metric", "predicted_length", "23398502532e1449db5de9e3c62f6e2e"),
        ("axis", "question_type", "bbfe63727b1f988b15a4e5dea89468a6"),
    ],
)
def test_a_built_in_component_has_the_key_that_it_was_released_with(kind, name, released_key):
    assert component_identity(kind, Registry().resolve(kind, name), "1") == released_key
