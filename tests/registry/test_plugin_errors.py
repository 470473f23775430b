"""An exception in a plugin names the plugin, its line and the example in hand."""

import textwrap

import pytest
from fakes import Toy

import subbench
from subbench import SubbenchError

FAULTY = """
def trip(example):
    return 1 / (example.id != "test3")

class Sorter:
    name, rules = "sorter", {"a": "", "b": ""}
    def fit(self, examples):
        return self
    def assign(self, examples):
        labels = []
        for item in examples:
            share = item.id != "test3"
            labels.append("ab"[int(1 / share)])
        return labels

class Tripper(Parrot):
    def run(self, sample, test, seed):
        for example in sample:
            pass
        if self.seconds:
            raise KeyError("later")
        return [str(trip(example)) for example in test]

@subbench.hookimpl
def subbench_axes():
    return [subbench.QuantileAxis("trip", trip, edges=(1,)), Sorter()]

@subbench.hookimpl
def subbench_metrics():
    return [subbench.FunctionMetric("trip", lambda _, example: trip(example))]

@subbench.hookimpl
def subbench_models():
    return [Tripper("trip")]
"""


@pytest.mark.parametrize(
    "used",
    [{"axis": "trip"}, {"axis": "sorter"}, {"metric": "trip"}, {"model": "trip"}, {"model": "trip", "workers": 2}],
)
def test_an_exception_names_the_plugin_the_example_and_the_line(install, study, used):
    install("faulty", FAULTY)
    with pytest.raises(
        SubbenchError, match=r"plugin 'faulty'.*example 'test3'.*ZeroDivisionError.*faulty\.py, line \d"
    ):
        study(**used)


def test_an_example_left_by_a_finished_loop_is_not_blamed(install, study):
    install("faulty", FAULTY)
    with pytest.raises(SubbenchError, match="plugin 'faulty': KeyError"):
        study(model="trip:seconds=1")


LOOPS = """
def similarity(first, second):
    raise KeyError("a pair")

class Looper(Parrot):
    def run(self, sample, test, seed):
        for leftover in sample:
            pass
{}

@subbench.hookimpl
def subbench_models():
    return [Looper("looper")]
"""


def install_loop(install, body):
    install("loops", LOOPS.format(textwrap.indent(body, " " * 8)))


@pytest.mark.parametrize(
    "body",
    [
        "for item in test:\n    1 / (item.id != 'test3')",
        "for number, item in enumerate(test):\n    1 / (item.id != 'test3')",
        "for number in range(len(test)):\n    item = test[number]\n    1 / (item.id != 'test3')",
        "list(1 / (item.id != 'test3') for item in test)",
        "for item in test:\n    if item.id == 'test3':\n        similarity(sample[0], item)",
    ],
)
def test_the_example_of_a_plugins_own_loop_is_named(install, study, body):
    install_loop(install, body)
    with pytest.raises(SubbenchError, match="It stopped on example 'test3'"):
        study(model="looper")


@pytest.mark.parametrize(
    "body",
    [
        "similarity(sample[0], test[0])",
        "for number in range(3):\n    raise KeyError(number)",
        "for item in test:\n    pass\nelse:\n    raise KeyError('after')",
    ],
)
def test_no_example_is_named_if_it_is_not_clear_which(install, study, body):
    install_loop(install, body)
    with pytest.raises(SubbenchError, match="plugin 'loops': KeyError"):
        study(model="looper")


def test_a_measure_that_gives_no_number_names_the_example(study):
    axis = subbench.QuantileAxis("odd", lambda example: "many" if example.id == "train3" else 1)
    message = "The axis 'odd' failed on example 'train3': TypeError"
    with pytest.raises(SubbenchError, match=message):
        study(axis=axis)
    with pytest.raises(SubbenchError, match=message):
        axis.fit(Toy().train)
