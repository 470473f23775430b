"""Folders and plugins' free-text options reach neither a published copy, nor its report, nor an error."""

import json
import shutil
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import pyarrow.parquet as pq
import pytest
from fakes import Parrot, Toy, quiz

import subbench
from subbench import SubbenchError, monitor, option

PLUGIN = """
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal
import subbench

@dataclass(frozen=True)
class Mine:
    name: str = "mine"
    key: str = subbench.option("", "")
    passwd: str = subbench.option("", "")
    auth: str = subbench.option("", "")
    authToken: str = subbench.option("", "")
    zugang: str | None = subbench.option(None, "")
    endpoint: str = subbench.option("https://hush.example/v1", "")
    words: tuple[str, ...] = subbench.option((), "")
    lexicon: Path | None = subbench.option(None, "")
    style: str = subbench.option("", "", public=True)
    side: Literal["left", "right"] = subbench.option("left", "")
    depth: int = subbench.option(1, "")
    def fingerprint(self):
        return ""
    def load(self):
        return self
    def run(self, sample, test, seed):
        subbench.monitor.record(cache=__file__, key=self.key)
        subbench.monitor.note(f"It signed in with {self.zugang}.")
        return [example.context.split()[0] for example in test]

@subbench.hookimpl
def subbench_models():
    return [Mine(), subbench.Prefix("from", lambda folder: Mine(f"from:{folder}"))]
"""
SECRETS = "key=hush1,passwd=hush2,auth=hush3,authToken=hush4,zugang=hush+5,words=hush6/hush7,lexicon=hush/words.txt"


def contents(folder):
    files = [file for file in folder.rglob("*") if file.is_file() and file.suffix not in (".png", ".pdf")]
    texts = [str(pq.read_table(f).to_pydict()) if f.suffix == ".parquet" else f.read_text() for f in files]
    return " ".join([*texts, *(str(file.relative_to(folder)) for file in files)])


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A folder whose name must not be published, with a plugin and data in it."""
    (home := tmp_path / "hush home").mkdir()
    (home / "mine.py").write_text(PLUGIN)
    records = [
        {"context": e.context, "question": e.question, "answer": e.answer.text, "file": f"/hush/{at % 2}/doc.txt"}
        for at, e in enumerate(Toy().train)
    ]
    (home / "data.json").write_text(json.dumps(records))
    monkeypatch.chdir(tmp_path)
    return home


@pytest.mark.integration
def test_nothing_private_is_in_the_copy_or_its_report(study, home, tmp_path):
    models = [f"mine:{SECRETS},style=terse,side=right,depth=3", f"from:{home}", "from:hush home/mine.py"]
    study(plugin=home / "mine.py", model=models, dataset=home / "data.json", axis=["answer_length", "field:file"])
    study(plugin=home / "mine.py", model="mine", dataset=home / "data.json", axis="random")
    subbench.publish(tmp_path / "store", to=home / "copy")
    subbench.report(home / "copy", to=tmp_path / "report")
    for folder in home / "copy", tmp_path / "report":
        published = (
            contents(folder).replace("from:hush home", "").replace("from-hush-home", "")
        )  # The folder's own name.
        assert "hush" not in published
        assert tmp_path.name not in published
        assert "style=terse,side=right,depth=3" in published
    full, copy = (subbench.leaderboard(folder).to_pandas() for folder in (tmp_path / "store", home / "copy"))
    assert sorted(copy.gap) == sorted(full.gap)


def test_a_study_that_runs_in_a_published_copy_adds_nothing_private(study, home, tmp_path):
    study()
    subbench.publish(tmp_path / "store", to=tmp_path / "copy")
    settings = {"plugin": home / "mine.py", "model": f"mine:{SECRETS}", "dataset": home / "data.json"}
    assert study(**settings, axis="field:file", out=tmp_path / "copy").rows
    assert "hush" not in contents(tmp_path / "copy")
    assert len(subbench.leaderboard(tmp_path / "copy", dataset="data.json").rows) == 2


def test_models_that_differ_only_in_what_is_private_stay_apart(study, home, tmp_path):
    for model in "mine:zugang=hush1", "mine:zugang=hush2":
        study(plugin=home / "mine.py", model=model, metric="f1")
    subbench.publish(tmp_path / "store", to=tmp_path / "copy")
    names = {row["model"] for row in subbench.leaderboard(tmp_path / "copy").rows}
    assert names == {"mine:zugang=***", "mine:zugang=*** (2)"}


def test_a_store_that_did_not_note_what_is_private_is_published_without_it(study, home, tmp_path):
    study(plugin=home / "mine.py", model=["mine:zugang=hush1,depth=3", "from:hush home/mine.py"])
    (file,) = (tmp_path / "store").glob("studies/*.json")
    file.write_text(
        json.dumps({name: part for name, part in json.loads(file.read_text()).items() if name != "private"})
    )
    subbench.publish(tmp_path / "store", to=tmp_path / "copy")
    assert "hush" not in contents(tmp_path / "copy")
    assert "depth=3" in contents(tmp_path / "copy")


def test_hub_ids_are_no_paths(tmp_path):
    shutil.copytree(Path(__file__).parents[2] / "benchmarks" / "results", tmp_path / "ours")
    subbench.publish(tmp_path / "ours", to=tmp_path / "copy")
    assert subbench.leaderboard(tmp_path / "copy").rows == subbench.leaderboard(tmp_path / "ours").rows


@dataclass(frozen=True)
class Careless(Parrot):
    api_key: str = option("", "")
    tokens: tuple[str, ...] = option((), "", parse=lambda text: [int(text)])
    fails_in: Literal["prepare", "check", "run"] = option("run", "")

    def fail(self, step):
        if step == self.fails_in:
            raise ValueError(f"the server refused {self.api_key}")

    def prepare(self, setup):
        self.fail("prepare")
        return self

    def check(self, examples, dry_run):
        self.fail("check")

    def run(self, sample, test, seed):
        monitor.note(self.api_key)
        self.fail("run")


@pytest.mark.parametrize("step", ["prepare", "check", "run"])
def test_a_plugins_exception_does_not_echo_a_key(study, capsys, step):
    with pytest.raises(SubbenchError, match="the server refused <api_key>") as error:
        study(model=Careless(api_key="hush-123", fails_in=step), dataset=quiz())
    assert "hush" not in str(error.value) + capsys.readouterr().err


@pytest.mark.parametrize(
    "spec", ["c:api_key=hush,api_key=hush", ":api_key=hush", "c,api_key=hush", "c:tokens=hush", "c:api_kye=hush"]
)
def test_an_error_in_a_spec_does_not_echo_a_key(study, install, spec):
    install(
        "careless",
        "from test_privacy import Careless\n@subbench.hookimpl\ndef subbench_models(): return [Careless('c')]",
    )
    with pytest.raises(SubbenchError) as error:
        study(model=spec)
    assert "hush" not in str(error.value)


def test_a_category_loses_the_folders_of_a_file_but_keeps_a_slash_of_its_own(study, tmp_path):
    def with_sources(examples):
        sources = ["clients/acme/wiki.txt", "AC/DC"]
        return tuple(replace(e, fields={"source": sources[n % 2]}) for n, e in enumerate(examples))

    study(axis="field:source", dataset=Toy(with_sources(Toy().train), with_sources(Toy().test)))
    subbench.publish(tmp_path / "store", to=tmp_path / "copy")
    assert set(subbench.leaderboard(tmp_path / "copy").per_example()["tested_on"]) == {"wiki.txt", "AC/DC"}
    assert not any(b"acme" in file.read_bytes() for file in (tmp_path / "copy").rglob("*.json"))


def test_a_name_with_two_slashes_is_a_path_even_if_it_is_not_on_this_machine(study, tmp_path):
    study(model=Parrot("remote:clients/acme/best"))
    subbench.publish(tmp_path / "store", to=tmp_path / "copy")
    assert {row["model"] for row in subbench.leaderboard(tmp_path / "copy").rows} == {"remote:best"}
