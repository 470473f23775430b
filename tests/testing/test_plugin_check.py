"""Each rule catches a plugin that breaks it, and only that rule does."""

import pytest

import subbench
from subbench import testing

MODEL = """
import random, threading
SEEN = {{}}

class Model:
    name = "it"
    def __init__(self):
        self.seen = {{}}
        {init}
    def fingerprint(self):
        return ""
    def load(self):
        return self
    def run(self, sample, test, seed):
        {run}

@subbench.hookimpl
def subbench_models():
    return [Model()]
"""
AXIS = """
import random, statistics

class Axis:
    name, rules = "it", {{"low": "", "high": ""}}
    def fit(self, examples):
        self.cut = None
        return self
    def assign(self, examples):
        sizes = [len(example.context) for example in examples]
        {assign}

@subbench.hookimpl
def subbench_axes():
    return [Axis()]
"""
SPLIT = 'return ["high" if size > self.cut else "low" for size in sizes]'
METRIC = """
import random

@subbench.hookimpl
def subbench_metrics():
    return [subbench.FunctionMetric("it", lambda prediction, example: {})]
"""
DATASET = """
import random

class Data:
    name = "it"
    def load(self, split):
        return [{}]

@subbench.hookimpl
def subbench_datasets():
    return [Data()]
"""
RECALL = "{0}.update((e.context, e.answer.text) for e in sample); return [{0}.get(e.context, '') for e in test]"


def model(run, init="pass"):
    return MODEL.format(run=run, init=init)


@pytest.mark.parametrize(
    ("source", "rule"),
    [
        (AXIS.format(assign='return ["middle" for _ in sizes]'), "assigns its subdomains"),
        (AXIS.format(assign='return ["low" for e in examples if e.answer.text]'), "assigns its subdomains"),
        (AXIS.format(assign='return [["low", "high"][hash(e.id) % 2] for e in examples]'), "is deterministic"),
        (AXIS.format(assign=f"self.cut = statistics.median(sizes); {SPLIT}"), "is fitted on training data alone"),
        (
            AXIS.format(assign=f"self.cut = self.cut or sorted(sizes)[len(sizes) // 2]; {SPLIT}"),
            "is fitted on training data alone",
        ),
        (model("return ['a' for _ in test[1:]]"), "answers every example"),
        (model("return [None for _ in test]"), "answers every example"),
        (model("return [random.choice(e.context.split()) for e in test]"), "obeys its seed"),
        (model("return [next(iter(set(e.context.split()))) for e in test]"), "obeys its seed"),
        (model(RECALL.format("self.seen")), "carries no state between cells"),
        (model(RECALL.format("SEEN")), "carries no state between cells"),
        (model("return [self.seen.setdefault(0, sample[0].id) for _ in test]"), "carries no state between cells"),
        (model("return ['a' for _ in test]", "self.lock = threading.Lock()"), "can be sent to a worker"),
        (METRIC.format("100 * len(prediction.text) / len(example.context)"), "stays in its range"),
        (METRIC.format("float('nan')"), "stays in its range"),
        (METRIC.format("random.random()"), "is deterministic"),
        (DATASET.format("{'context': 'a'}"), "gives valid examples"),
        (DATASET.format("subbench.Example('1', str(random.random()), '?')"), "is deterministic"),
    ],
    ids=lambda value: "" if "\n" in value else value,
)
def test_a_faulty_plugin_breaks_its_rule(install, source, rule):
    install("it", source)
    assert [row["rule"] for row in subbench.check_plugin("it").rows if row["result"] == "failed"] == [rule]


def test_state_in_a_files_globals_is_found_too(tmp_path):
    (file := tmp_path / "it.py").write_text("import subbench\n" + model(RECALL.format("SEEN")))
    rows = subbench.check_plugin(str(file)).rows
    assert [row["rule"] for row in rows if row["result"] == "failed"] == ["carries no state between cells"]


def test_the_command_fails_with_the_example_and_advice(tmp_path, cli):
    source = AXIS.format(assign='return [random.choice(["low", "high"]) for _ in sizes]')
    (tmp_path / "it.py").write_text("import subbench\n" + source)
    process = cli("plugin", "check", "it.py")
    assert process.returncode == 1
    assert "failed is deterministic. Example 'test-" in " ".join(process.stdout.split())


def test_authors_get_the_same_checks_as_assertions():
    assert {outcome.result for outcome in testing.check(subbench.FunctionMetric("one", lambda *_: 1))} == {"ok"}
    with pytest.raises(AssertionError, match="metric 'big' breaks the rule that it stays in its range"):
        testing.check(subbench.FunctionMetric("big", lambda *_: 101))


def test_a_plugin_that_is_unknown_or_broken_is_an_error(install):
    install("broken", "import nowhere")
    for name, message in ("broken", "failed to load"), ("nothing_like_it", "no plugin"):
        with pytest.raises(subbench.SubbenchError, match=message):
            subbench.check_plugin(name)


def test_the_odd_examples_need_no_repair_but_the_one_that_says_so():
    assert [
        e.id for e in testing.odd_examples() for a in e.answers if not e.context.startswith(a.text, a.start or 0)
    ] == ["answer-not-in-context"]


def test_an_axis_on_a_users_own_field_raises_no_false_alarm():
    axis = subbench.QuantileAxis("level", lambda example: example.fields["level"])
    assert [outcome.result for outcome in testing.check(axis)] == ["not checked"]
