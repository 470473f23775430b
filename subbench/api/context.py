"""What the verbs do first."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from subbench.core.console import quiet_mode
from subbench.core.errors import Unavailable
from subbench.core.garbage_collection import collector_relaxed
from subbench.registry.registry import Registry
from subbench.reporting.stderr import Terminal
from subbench.store.store_set import StoreSet
from subbench.study.settings import Settings, Stores, as_tuple
from subbench.study.splits import SplitLoader, Splits
from subbench.study.suites import expand_suite


@contextmanager
def command_context(verb: str, given: Mapping[str, Any]) -> Iterator[tuple[list[Settings], Registry, Terminal]]:
    asked = expand_suite(verb, given)
    registry, terminal = Registry(file for study in asked for file in study.plugin), Terminal(asked[0].quiet)
    for problem in registry.problems.values():
        terminal.notice(problem)
    with quiet_mode(terminal.quiet), collector_relaxed():
        yield asked, registry, terminal


def show_data_check(splits: Iterable[Splits], terminal: Terminal, more: Iterable[str] = ()) -> None:
    found = list(splits)
    for line in dict.fromkeys(line for one in found for line in one.read):
        terminal.say(line)
    for notice in dict.fromkeys([*(notice for one in found for notice in one.notices), *more]):
        terminal.notice(notice)


def load_suite_data(asked: Sequence[Settings], loader: SplitLoader, lenient: bool) -> tuple[list[Settings], list[str]]:
    """Reads a suite's data before any slow work. If `lenient`, studies whose data can't be had are only named."""
    if len(asked) == 1:  # Its names are looked up first, which is quicker.
        return list(asked), []
    ready: list[Settings] = []
    left_out = []
    for study in asked:
        try:
            loader.load(study)
        except Unavailable as error:
            if not lenient or (study is asked[-1] and not ready):
                raise
            left_out.append(f"Left out: {study.described()['dataset'] or 'a study'}. {error}")
        else:
            ready.append(study)
    return ready, list(dict.fromkeys(left_out))


def open_stores(stores: Sequence[Stores]) -> StoreSet:
    return StoreSet([Path(store) for given in stores for store in as_tuple(given)] or [Settings().out])
