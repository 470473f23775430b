"""The manual is current, its links lead somewhere, and its examples run."""

import json
import re
import shlex
from dataclasses import replace
from itertools import product

import pytest
from formats import SAMPLE, WRITERS, frame
from PIL import Image

import subbench
from benchmarks import evidence
from docs.generate import FIGURE, PAGES, ROOT, current
from subbench import builtin, testing
from subbench.cli import app
from subbench.study.suites import expand_suite

PARTS = re.compile(r'^```(sh|python|toml)(?: title="(.*?)")?\n(.*?)^```', re.M | re.S)
STAND_INS = """
from dataclasses import dataclass

@dataclass(frozen=True)
class Quick(Parrot):
    fine_tuned: bool = True

    def run(self, sample, test, seed):
        return [example.context.split()[0] for example in test]

@subbench.hookimpl
def subbench_models():
    trained = ["bert-base-uncased", "sentence-transformers/all-MiniLM-L6-v2"]
    ready = Quick("distilbert/distilbert-base-cased-distilled-squad")
    return [ready, *(Quick(name, fine_tuned=False) for name in trained)]
"""
ELSEWHERE = ("--executor", "--suite paper", "debias:", "seq2seq:", "fewshot:", "openai:")
"""Studies that need a cluster, a download or hours. They are planned, or have tests of their own."""


def named(page):
    return str(page.relative_to(ROOT))


@pytest.mark.parametrize("page", PAGES, ids=named)
def test_generated_parts_are_current_and_links_lead_somewhere(page):
    text = page.read_text("utf-8")
    assert text == current(page), "Run `python -m docs.generate`."
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PARTS.sub("", text)):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            headings = re.findall("^#+ (.*)", linked.read_text("utf-8"), re.M)
            assert anchor in [re.sub("[^\\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_figure_is_current():
    assert Image.open(FIGURE).info["Description"] == evidence.drawn_from(), "Run `python -m docs.generate`."


def test_the_published_store_has_what_its_suite_asks_for():
    asked = {
        entry: (study.seeds, study.control)
        for study in expand_suite("run", {"suite": ROOT / "benchmarks" / "squad.toml"})
        for entry in product(study.model, study.axis, study.sizes)
    }
    rows = subbench.leaderboard(evidence.STORE, metric="f1").rows
    assert {(row["model"], row["axis"], row["size"]): (row["seeds"], row["mixed"] is not None) for row in rows} == asked


def test_the_published_store_is_small_and_holds_no_text():
    files = [file for file in evidence.STORE.rglob("*") if file.is_file()]
    assert sum(file.stat().st_size for file in files) < 10**7
    assert not [file for file in files if file.name == "text.parquet"]


@pytest.fixture
def desk(tmp_path, monkeypatch, install):
    """A folder with the files that the manual names. Generated data and quick models stand in for the real ones."""
    install("stand_ins", STAND_INS)
    monkeypatch.setattr(builtin, "QuestionType", lambda: builtin.QuestionWord("question_type"))
    monkeypatch.setenv("SUBBENCH_DATA", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "squad").mkdir()
    for split, name in ("train", "train"), ("test", "dev"):
        examples = [
            replace(e, context=e.context + ", too" * (n % 3)) for n, e in enumerate(testing.examples(split, 600))
        ]
        WRITERS["squad.json"](tmp_path / "squad" / f"{name}-v1.1.json", examples)
    frame(SAMPLE).assign(topic=["law", "news"] * 100).to_csv("mine.csv", index=False)
    frame(testing.examples("test", 200)).assign(topic=["law", "news"] * 100).to_csv("test.csv", index=False)
    (tmp_path / "predictions.json").write_text(json.dumps({e.id: "wool" for e in SAMPLE + testing.examples("test")}))
    (tmp_path / "benchmarks").mkdir()
    (tmp_path / "benchmarks" / "results").symlink_to(evidence.STORE)
    for store in "results", "theirs":
        subbench.run(axis="answer_length", model="bert-base-uncased", seeds=1, out=store, quiet=True)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if PARTS.search(page.read_text("utf-8")) and page.stem not in ("tutorial", "speed")],
    ids=named,
)
@pytest.mark.integration
def test_the_examples_run(desk, page, tmp_path, capsys):
    ran = 0
    for language, file, code in PARTS.findall(page.read_text("utf-8")):
        if file or language == "toml":
            (tmp_path / (file or "suite.toml")).write_text(code)
        if language == "python":
            exec(code, {"__name__": "__main__"})
        lines = ["subbench run --suite suite.toml"] if language == "toml" else code.splitlines() * (language == "sh")
        for words in (words for line in lines if "subbench" in (words := shlex.split(line, comments=True))):
            arguments = words[words.index("subbench") + 1 :]
            if any(part in " ".join(arguments) for part in (*ELSEWHERE, "squad.toml")):
                # Not even planned without their downloads, so only the flags and the specs are tried.
                _check_names(arguments)
            else:
                assert not app(arguments, standalone_mode=False), arguments
            ran += 1
    assert ran or "```python" in page.read_text("utf-8")


def _check_names(arguments):
    from subbench.registry.registry import Registry

    flags = {flag[2:].replace("-", "_"): value for flag, value in zip(arguments[1::2], arguments[2::2], strict=True)}
    flags |= {"suite": ROOT / flags["suite"]} if flags.get("suite", "").endswith(".toml") else {}
    for study in expand_suite(arguments[0], flags):
        for kind, specs in ("axis", study.axis), ("model", study.model), ("executor", [study.executor]):
            assert all(Registry().resolve(kind, spec) for spec in specs)


def test_the_notebook_goes_from_a_dataframe_to_a_figure(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    names = {}
    for cell in json.loads((ROOT / "docs" / "notebook.ipynb").read_text())["cells"]:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), names)
    assert names["matrix"].loc["ships", "ships"] > names["matrix"].loc["towns", "ships"] + 20
    assert (tmp_path / "topics.pdf").stat().st_size
