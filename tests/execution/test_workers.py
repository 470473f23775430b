"""What an executor is given, and how it sends a task to a worker."""

import pickle
import sys
import threading
from dataclasses import dataclass, replace
from pathlib import Path

import pytest
from clusters import install_elsewhere
from fakes import Parrot, Toy

import subbench
from subbench import SubbenchError


@dataclass(frozen=True)
class Recorder:
    seen: list
    name: str = "recorder"
    workers: int = 2

    def map(self, tasks, data, watch):
        data = pickle.loads(content := pickle.dumps(data))
        self.seen.extend([len(content), *((task.seed, len(data[task.sample])) for task in tasks)])
        return (subbench.Worker().run(task, data) for task in tasks)


@pytest.mark.parametrize(
    ("seeds", "order"), [(1, [10, 10, 30, 30, 20, 20]), (2, [10, 10, 20, 20, 30, 30, 30, 30, 20, 20, 10, 10])]
)
def test_with_several_workers_small_cells_lead_and_the_longest_are_not_last(study, seeds, order):
    study(executor=Recorder(seen := []), sizes=[10, 20, 30], seeds=seeds, control=False)
    assert [size for _, size in seen[1:]] == order


def test_the_data_travels_with_each_example_once(study, tmp_path):
    rows = study(executor=Recorder(seen := []), sizes="1:40:1").rows
    assert seen[0] < 2 * len(pickle.dumps(Toy()))
    assert rows == study(sizes="1:40:1", out=tmp_path / "plain").rows


def test_a_worker_with_another_version_of_a_plugin_or_none_is_named(tmp_path, monkeypatch):
    needs = {"far": {"version": "1.0", "module": "far", "source": "0"}}
    with pytest.raises(SubbenchError, match="lacks the plugin 'far'. Install far 1.0"):
        subbench.check_needs(needs)
    for version, fault in ("2.0", "has version 2.0 of 'far'"), ("1.0", "other source code for the plugin 'far'"):
        monkeypatch.syspath_prepend(install_elsewhere(tmp_path / version, version))
        with pytest.raises(SubbenchError, match=fault):
            subbench.check_needs(needs)
    del sys.modules["far"]


DATA = {"sample": Toy().train[:5], "test": Toy().test}
TASK = subbench.Task("cell", Parrot(), "parrot", "sample", "test", seed=1)
FIRST_WORDS = [subbench.Answer(example.id) for example in Toy().test]


def send(packed):
    return pickle.loads(pickle.dumps(packed))


def test_the_examples_go_with_a_packed_task_or_apart_from_it():
    with_examples = send(subbench.pack_task(TASK, DATA))
    assert subbench.Worker().run_packed(with_examples).predictions == FIRST_WORDS
    alone = send(subbench.pack_task(TASK))
    assert b"train0" not in pickle.dumps(alone)
    assert subbench.Worker().run_packed(alone, DATA).predictions == FIRST_WORDS


def test_a_test_set_is_sent_to_a_worker_once():
    worker = subbench.Worker()
    worker.run_packed(subbench.pack_task(TASK, DATA))
    second = subbench.pack_task(replace(TASK, seed=2), DATA, tests_sent={"test"})
    assert b"test0" not in pickle.dumps(second)
    assert worker.run_packed(second).predictions == FIRST_WORDS


def test_a_model_that_cannot_be_pickled_fails_its_cell():
    failure = subbench.pack_task(replace(TASK, model=Parrot(on_long=threading.Lock())))
    assert failure.key == "cell"
    assert failure.message.startswith("The model can't be sent to a worker: TypeError: cannot pickle")


class Unreadable(Parrot):
    def __reduce__(self):
        return int, ("no number",)


def test_needs_are_checked_before_the_model_is_unpickled():
    task = replace(TASK, model=Unreadable())
    failure = subbench.Worker().run_packed(send(subbench.pack_task(task, DATA)))
    assert failure.message.startswith("The model can't be sent to a worker: ValueError")
    for_another_release = send(subbench.pack_task(replace(task, needs={"subbench": {"version": "0.0"}}), DATA))
    with pytest.raises(SubbenchError, match="Install subbench 0.0 there"):
        subbench.Worker().run_packed(for_another_release)


@dataclass(frozen=True)
class ReadsFolder(Parrot):
    local_folder: Path = Path("on-another-machine")

    def moved(self, folder):
        return replace(self, local_folder=folder)

    def run(self, sample, test, seed):
        return [(self.local_folder / "answer.txt").read_text()] * len(test)


def test_a_model_reads_the_copy_of_its_folder(tmp_path):
    (tmp_path / "answer.txt").write_text("copied")
    packed = subbench.pack_task(replace(TASK, model=ReadsFolder()), DATA)
    result = subbench.Worker().run_packed(packed, model_folder=tmp_path)
    assert {answer.text for answer in result.predictions} == {"copied"}


def test_the_manuals_executor_gives_the_rows_of_the_built_in_one(study, tmp_path):
    manual = (Path(__file__).parents[2] / "docs" / "plugins.md").read_text()
    plugin = tmp_path / "pool.py"
    plugin.write_text(manual.partition('```python title="pool.py"\n')[2].partition("```")[0])
    assert study(plugin=plugin, executor="pool", workers=2).rows == study(out=tmp_path / "local").rows
