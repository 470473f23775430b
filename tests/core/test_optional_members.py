"""Inheriting the defaults of the optional members changes nothing that a component does."""

import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from fakes import RUNS, Parrot, Toy

import subbench
from subbench import AxisDefaults, ModelDefaults, testing, with_defaults
from subbench.core.optional_members import defines


class Axis:
    name = "parity"

    def __init__(self, fitted_class):
        self.fitted_class = fitted_class

    def fit(self, examples):
        return self.fitted_class()


class FittedAxis:
    @property
    def rules(self):
        return {"even": "", "odd": ""}

    def assign(self, examples):
        return ["odd" if int(example.id[-1], 36) % 2 else "even" for example in examples]


class Model:
    name = "mine"

    def __init__(self, runner_class):
        self.runner_class = runner_class

    def fingerprint(self):
        return ""

    def load(self):
        return self.runner_class()


class Runner:
    def run(self, sample, test, seed):
        return [example.context.split()[0] for example in test]


class Metric:
    name = "half"
    range = (0, 1)
    higher_is_better = True

    def score(self, prediction, example):
        RUNS.append("scored")
        return 0.5


class Dataset:
    name = "toy"

    def load(self, split):
        return Toy().load(split)


class Executor:
    name = "recorder"

    def __init__(self):
        self.workers = 2
        self.calls = []

    def map(self, tasks, data, watch):
        self.calls.append((type(tasks), [len(data[task.sample]) for task in tasks]))
        return [subbench.Worker().run(task, data) for task in tasks]


def make_components(inherit):
    def extend(plain_class):
        defaults = [getattr(subbench, f"{plain_class.__name__}Defaults")] if inherit else []
        return type(plain_class.__name__, (plain_class, *defaults), {"__module__": __name__})

    return {
        "axis": extend(Axis)(extend(FittedAxis)),
        "model": extend(Model)(extend(Runner)),
        "metric": extend(Metric)(),
        "dataset": extend(Dataset)(),
        "executor": extend(Executor)(),
    }


def observe(components, folder, capsys):
    """Use the components in each way that looks for an optional member, and return what happened."""
    settings = components | {"sizes": [10, 20, 30], "seeds": 1, "epochs": 3, "out": folder}
    plan = subbench.run(**settings, dry_run=True).render().replace(str(folder), "")
    notices = capsys.readouterr().err
    results = subbench.run(**settings, quiet=True)
    RUNS.clear()
    subbench.run(**settings, quiet=True)
    scored_again = len(RUNS)
    evaluated = subbench.eval(**{kind: components[kind] for kind in ("axis", "model", "dataset")}, out=folder)
    with pytest.raises(subbench.StudyFailed, match="can't be saved"):
        subbench.run(**settings, keep_models=True)
    capsys.readouterr()
    return {
        "plan": plan,
        "notices": notices,
        "rows": results.rows,
        "notes": results.notes,
        "scored again": scored_again,
        "evaluated": evaluated.rows,
        "executor's calls": components["executor"].calls,
        "stored fits": list(folder.glob("fits/*")),
    }


def test_a_study_treats_components_that_inherit_the_defaults_like_those_that_do_not(tmp_path, capsys):
    plain = observe(make_components(inherit=False), tmp_path / "a", capsys)
    assert plain["rows"]
    assert observe(make_components(inherit=True), tmp_path / "b", capsys) == plain


def test_an_axis_that_inherits_ready_is_not_taken_for_a_slow_one():
    outcomes = testing.check(make_components(inherit=True)["axis"])
    assert [outcome.result for outcome in outcomes] == ["ok"] * 3


def test_the_list_does_not_show_the_docstring_of_the_defaults(install):
    install(
        "bare",
        "class Bare(subbench.DatasetDefaults):\n    name, load = 'bare', print\n"
        "@subbench.hookimpl\ndef subbench_datasets(): return [Bare()]",
    )
    assert [row["summary"] for row in subbench.installed().rows if row["name"] == "bare"] == [""]


class Slow(AxisDefaults):
    def fingerprint(self):
        return "1"


@dataclass(frozen=True, slots=True)
class Slotted(ModelDefaults):
    epochs: float = 3


class Wrapper:
    def __getattr__(self, name):
        return getattr(Slow(), name)


def test_a_member_counts_as_defined_unless_it_is_missing_or_only_inherited():
    assert defines(Slow(), "fingerprint")
    assert defines(type("Subclass", (Slow,), {})(), "fingerprint")
    assert defines(Slotted(), "epochs")
    assert defines(Executor(), "workers")
    assert defines(Wrapper(), "fingerprint")
    assert not defines(Slow(), "ready")
    assert not defines(Parrot(), "prepare")


def test_a_missing_member_has_its_default_and_an_undeclared_one_is_an_error():
    model = Parrot()
    members = with_defaults(model, ModelDefaults)
    assert members.data_parallel is False
    assert members.prepare(subbench.Setup(subbench.Recipe(), {})) is model
    assert with_defaults(Slotted(), ModelDefaults).epochs == 3
    with pytest.raises(AttributeError):
        members.on_long  # noqa: B018


TYPED_PLUGIN = """
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import subbench
from subbench import Example, Failure, Progress, Result, Task

@dataclass(frozen=True)
class Mine(subbench.ModelDefaults, subbench.RunnerDefaults):
    name: str = "mine"
    epochs: float = subbench.option(1.0, "")
    fine_tuned = True

    def prepare(self, setup: subbench.Setup) -> Self:
        return replace(self, epochs=setup.recipe.epochs)
    def fingerprint(self) -> str:
        return ""
    def load(self) -> Self:
        return self
    def run(self, sample: Sequence[Example], test: Sequence[Example], seed: int) -> list[str]:
        return []
    def save(self, folder: Path) -> None: ...

class Lazy(subbench.ExecutorDefaults):
    name = "lazy"
    lazy = True

    def map(
        self, tasks: Iterable[Task], data: Mapping[str, Sequence[Example]], watch: Callable[[Progress], None]
    ) -> Iterator[Result | Failure]:
        return (subbench.Worker().run(task, data, watch) for task in tasks)

model: subbench.Model = Mine()
executor: subbench.Executor = Lazy()
executor.map(iter([]), {}, print)

class Faulty(subbench.AxisDefaults):
    unordered = "yes"
"""


@pytest.mark.integration
def test_mypy_accepts_a_subclass_and_finds_a_member_of_the_wrong_type(tmp_path):
    plugin = tmp_path / "typed.py"
    plugin.write_text(TYPED_PLUGIN)
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", plugin]
    printed = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True).stdout
    errors = [line for line in printed.splitlines() if ": error:" in line]
    assert len(errors) == 1, printed
    assert 'base class "AxisDefaults" defined the type as "bool"' in errors[0]
