"""What the verbs that read data do first."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from subbench.core.activity import quietly
from subbench.core.registry import Registry
from subbench.reporting.terminal import Terminal
from subbench.study.settings import Settings
from subbench.study.suites import studies


@contextmanager
def started(verb: str, given: Mapping[str, Any]) -> Iterator[tuple[list[Settings], Registry, Terminal]]:
    asked = studies(verb, given)
    registry, terminal = Registry(), Terminal(asked[0].quiet)
    for problem in registry.problems:
        terminal.notice(problem)
    with quietly(terminal.quiet):
        yield asked, registry, terminal
