"""`subbench store list` and `subbench store remove`."""

import io
import json
import shutil
import subprocess
import sys
import threading
from dataclasses import dataclass
from pathlib import Path

import pytest
from fakes import Parrot, Toy, examples

import subbench
from subbench import SubbenchError
from subbench.api import run_steps
from subbench.store.locks import cell_locks
from subbench.store.store import Store

OTHER = Parrot("other", seconds=0.001)
FIXTURES = Path(__file__).parent.parent / "stores"


@dataclass(frozen=True)
class Saved(Parrot):
    def save(self, folder):
        (folder / "weights.json").write_text("[]")


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store"


def files_of(store):
    return {path.relative_to(store): path.read_bytes() for path in store.rglob("*") if path.is_file()}


def places(store):
    return {(row["model"], row["axis"]) for row in subbench.leaderboard(store).rows}


class Keyboard(io.StringIO):
    def isatty(self):
        return True


def test_the_list_has_each_studys_cells_and_bytes(study, store):
    study()
    with pytest.raises(subbench.StudyFailed):
        study(model=Parrot("failing", on_long="raise"), control=False)
    first, second = subbench.list_store(store).rows
    assert (first["models"], first["axes"], first["cells"], first["finished"]) == ("parrot", "answer_length", 3, 3)
    assert (second["cells"], second["finished"]) == (2, 1)
    of_studies = [content for path, content in files_of(store).items() if len(path.parts) > 1]
    assert first["bytes"] + second["own_bytes"] == sum(map(len, of_studies))
    assert "1 of 2" in str(subbench.list_store(store))


def test_removing_a_study_leaves_the_store_as_it_was_before(study, store):
    study()
    before = files_of(store)
    study(model=Saved("kept"), axis="random", dataset=Toy(test=examples("new", 9, 9)), keep_models=True)
    results = subbench.remove_from_store(store, model="kept", yes=True)
    assert files_of(store) == before
    assert "3 cells, 3 kept models and 1 test set" in " ".join(str(results).split())


def test_a_cell_that_another_study_uses_stays_with_its_model(study, store):
    study(model=Saved(), keep_models=True)
    before = files_of(store)
    study(model=Saved(), axis="random", keep_models=True)
    results = subbench.remove_from_store(store, axis="random", yes=True)
    assert files_of(store) == before
    assert "still in use: 1 cell" in " ".join(str(results).split())


def test_a_part_of_a_study_is_removed_from_its_record_and_its_command(study, store):
    study(model=[Parrot(), OTHER], axis=["answer_length", "random"])
    other = "other:seconds=0.001"
    subbench.remove_from_store(store, model=other, axis="random", yes=True)
    assert places(store) == {("parrot", "answer_length"), ("parrot", "random"), (other, "answer_length")}
    settings = [json.loads(path.read_text())["settings"] for path in store.glob("studies/*")]
    commands = sorted((one["model"], one["axis"]) for one in settings)
    assert commands == [([other], ["answer_length"]), (["parrot"], ["answer_length", "random"])]
    assert len(list(store.glob("cells/*"))) == 8


def test_a_study_is_removed_by_the_start_of_its_key(study, store):
    study()
    study(sizes=[20])
    older, newer = subbench.list_store(store).rows
    subbench.remove_from_store(store, study=older["study"][:8], yes=True)
    assert [row["study"] for row in subbench.list_store(store).rows] == [newer["study"]]


@pytest.mark.parametrize(
    ("flags", "message"),
    [({}, "Say what to remove"), ({"model": "parot"}, "Did you mean 'parrot'"), ({"study": ""}, "no study ''")],
)
def test_nothing_goes_that_is_not_named(study, store, flags, message):
    study()
    with pytest.raises(SubbenchError, match=message):
        subbench.remove_from_store(store, yes=True, **flags)


def test_it_asks_first(study, store, monkeypatch, capsys):
    study()
    before = files_of(store)
    assert not subbench.remove_from_store(store, model="parrot", dry_run=True).rows[0]["removed"]
    for stdin, message in (io.StringIO("y\n"), "give --yes"), (Keyboard("\n"), "Nothing was removed"):
        monkeypatch.setattr(sys, "stdin", stdin)
        with pytest.raises(SubbenchError, match=message):
            subbench.remove_from_store(store, model="parrot")
        assert "That deletes 3 cells and 1 test set" in capsys.readouterr().err
    assert files_of(store) == before
    monkeypatch.setattr(sys, "stdin", Keyboard("y\n"))
    subbench.remove_from_store(store, model="parrot")
    assert set(map(str, files_of(store))) == {".gitignore", "store.json"}


def test_a_study_that_came_while_the_user_was_asked_is_not_removed(study, store, monkeypatch):
    class Slow(Keyboard):
        def readline(self):
            study(sizes=[20])
            return "y\n"

    study()
    monkeypatch.setattr(sys, "stdin", Slow())
    with pytest.raises(SubbenchError, match="has changed since you were asked"):
        subbench.remove_from_store(store, model="parrot")


def test_a_running_study_is_not_removed_but_another_is(study, store, monkeypatch):
    study(axis="random")
    train = run_steps._train

    def remove_and_train(*arguments):
        with pytest.raises(SubbenchError, match="is running"):
            subbench.remove_from_store(store, axis="answer_length", yes=True)
        subbench.remove_from_store(store, axis="random", yes=True)
        return train(*arguments)

    monkeypatch.setattr(run_steps, "_train", remove_and_train)
    study()
    assert [(row["axes"], row["finished"]) for row in subbench.list_store(store).rows] == [("answer_length", 3)]


def test_a_study_trains_the_cells_that_were_removed_while_it_was_planned(study, store, monkeypatch):
    expected = study().rows
    monkeypatch.setattr(
        run_steps, "check_models", lambda *_: subbench.remove_from_store(store, model="parrot", yes=True)
    )
    assert study().rows == expected


def test_a_study_that_starts_during_a_removal_waits_for_it(study, store):
    study()
    starting = threading.Thread(target=study, kwargs={"sizes": [20]})
    with cell_locks(Store(store)) as locks, locks.removing():
        starting.start()
        starting.join(0.7)
        assert len(subbench.list_store(store).rows) == 1
    starting.join()
    assert [row["finished"] for row in subbench.list_store(store).rows] == [3, 3]


@pytest.mark.parametrize("name", ["format-1", "format-2"])
def test_stores_of_each_format_can_be_emptied(store, name):
    shutil.copytree(FIXTURES / name, store)
    (row,) = subbench.list_store(store).rows
    assert row["finished"] == len(list(store.glob("cells/*")))
    subbench.remove_from_store(store, study=row["study"], yes=True)
    assert set(map(str, files_of(store))) <= {".gitignore", "store.json"}


def test_no_link_is_followed_out_of_the_store(study, store, tmp_path):
    study()
    outside = tmp_path / "outside"
    (store / "cells").rename(outside)
    (store / "cells").symlink_to(outside)
    before = files_of(outside)
    with pytest.raises(SubbenchError, match="leads out of the store"):
        subbench.remove_from_store(store, model="parrot", yes=True)

    (store / "cells").unlink()
    (store / "cells").mkdir()
    for cell in outside.iterdir():
        (store / "cells" / cell.name).symlink_to(cell)
    (next(store.glob("tests/*")) / "link").symlink_to(outside)
    subbench.remove_from_store(store, model="parrot", yes=True)
    assert not list(store.glob("cells/*"))
    assert files_of(outside) == before


KILLED_REMOVALS = """
import os, shutil, signal, sys
from itertools import count
import subbench

store, copies = sys.argv[1:]
subbench.remove_from_store(store, model="doomed", axis="random", dry_run=True)
for fatal_step in count():
    copy = shutil.copytree(store, f"{copies}/{fatal_step}")
    if os.fork() == 0:
        steps = count()
        def kill(event, _):
            if event in ("os.rename", "os.rmdir") and next(steps) == fatal_step:
                os.kill(os.getpid(), signal.SIGKILL)
        sys.addaudithook(kill)
        subbench.remove_from_store(copy, model="doomed", axis="random", yes=True)
        os._exit(0)
    status = os.wait()[1]
    if not os.WIFSIGNALED(status):
        sys.exit(os.waitstatus_to_exitcode(status))
"""


@pytest.mark.integration
def test_a_kill_at_any_step_leaves_all_else_whole(study, store, tmp_path):
    study(model=[Parrot(), Parrot("doomed")], axis=["answer_length", "random"])
    study(model=Parrot("doomed"), axis="random", dataset=Toy(test=examples("new", 9, 9), name="new"))

    def what_stays(folder):
        of_parrot = subbench.leaderboard(folder, model="parrot", dataset="toy").rows
        return of_parrot, subbench.leaderboard(folder, axis="answer_length", dataset="toy").rows

    expected = what_stays(store)
    subprocess.run([sys.executable, "-c", KILLED_REMOVALS, store, tmp_path / "copies"], check=True)
    copies = list((tmp_path / "copies").iterdir())
    assert len(copies) > 15
    for copy in copies:
        assert what_stays(copy) == expected
        if any("doomed" in row["models"] and "random" in row["axes"] for row in subbench.list_store(copy).rows):
            subbench.remove_from_store(copy, model="doomed", axis="random", yes=True)
        assert places(copy) == {("parrot", "answer_length"), ("parrot", "random"), ("doomed", "answer_length")}
