"""What every verb starts with: its settings, the plugins, the terminal and the stores."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from subbench.core.console import quiet_mode
from subbench.core.errors import Unavailable
from subbench.core.garbage_collection import collector_relaxed
from subbench.core.sequences import as_tuple, unique
from subbench.registry.registry import Registry
from subbench.reporting.stderr import Terminal
from subbench.store.store_set import StoreSet
from subbench.study.settings import Settings, Stores
from subbench.study.splits import SplitLoader, Splits
from subbench.study.suites import expand_suite


@dataclass(frozen=True)
class Context:
    """`studies` has the settings of each study that the command asks for. Only a suite asks for several."""

    studies: Sequence[Settings]
    registry: Registry
    loader: SplitLoader
    terminal: Terminal

    @property
    def settings(self) -> Settings:
        """The first study's settings. Those in `SHARED_SETTINGS` are the same in all."""
        return self.studies[0]

    def load_suite_data(self, lenient: bool) -> tuple[list[Settings], list[str]]:
        """Read a suite's data before any slow work. Return the studies that have theirs, and notes on the others.

        Unless it is `lenient`, data that can't be had is an error. So is having none at all.
        """
        if len(self.studies) == 1:  # Its names are looked up first, which is quicker.
            return list(self.studies), []
        ready: list[Settings] = []
        notes = []
        for study in self.studies:
            try:
                self.loader.load(study)
            except Unavailable as error:
                is_last_chance = study is self.studies[-1] and not ready
                if not lenient or is_last_chance:
                    raise
                notes.append(f"Left out: {study.to_json()['dataset'] or 'a study'}. {error}")
            else:
                ready.append(study)
        return ready, unique(notes)

    def show_data_check(self, data: Sequence[Splits], other_notices: Iterable[str] = ()) -> None:
        for summary in unique(summary for splits in data for summary in splits.summaries):
            self.terminal.say(summary)
        notices = [notice for splits in data for notice in splits.notices]
        for notice in unique([*notices, *other_notices]):
            self.terminal.notice(notice)


@contextmanager
def command_context(verb: str, arguments: Mapping[str, Any]) -> Iterator[Context]:
    studies = expand_suite(verb, arguments)
    registry = Registry(file for study in studies for file in study.plugin)
    terminal = Terminal(studies[0].quiet)
    for problem in registry.problems.values():
        terminal.notice(problem)
    with quiet_mode(terminal.quiet), collector_relaxed():
        yield Context(studies, registry, SplitLoader(registry), terminal)


def open_stores(arguments: Sequence[Stores]) -> StoreSet:
    """Open the stores that a command names, or else the default one."""
    folders = [Path(folder) for argument in arguments for folder in as_tuple(argument)]
    return StoreSet(folders or [Settings().out])
