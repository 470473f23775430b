"""Writes a new plugin and checks one, for `subbench plugin new` and `subbench plugin check`."""

import re
import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import TYPE_CHECKING

from subbench.core.atomic_files import atomic_write
from subbench.core.errors import SubbenchError, cause_of
from subbench.core.grouping import group_items
from subbench.core.version import __version__
from subbench.core.wording import plural
from subbench.registry.registry import Registry
from subbench.reporting.blocks import Command, Table
from subbench.reporting.results import Results
from subbench.study.settings import settings_for

if TYPE_CHECKING:
    from subbench.testing.checks import Outcome

_FIRST_STUDY_FLAGS = {
    "axis": "--axis $name --model baseline --dataset demo",
    "model": "--axis answer_length --model $name --dataset demo",
    "metric": "--axis answer_length --model baseline --metric $name --dataset demo",
    "dataset": "--axis answer_length --model baseline --dataset $name",
}


def new_plugin(name: str, kind: str = "axis", to: Path = Path()) -> Results:
    """Write a plugin that works, as the new folder subbench-NAME in `to`."""
    if kind not in _FIRST_STUDY_FLAGS:
        raise SubbenchError(f"--kind can't be '{kind}'. Give one of: {', '.join(_FIRST_STUDY_FLAGS)}.")
    component_name = _parse_name(name)
    package = "subbench-" + component_name.replace("_", "-")
    folder = to.expanduser() / package
    if folder.exists() or folder.is_symlink():
        raise SubbenchError(f"{folder} is there already. Give another name, or move it away.")
    _check_name_is_free(kind, component_name, package)

    study_flags = Template(_FIRST_STUDY_FLAGS[kind]).substitute(name=component_name)
    study = f"subbench run {study_flags} --sizes 200"
    source_file = f"subbench_{component_name}/__init__.py"
    templates = {
        "pyproject.toml": "pyproject.toml",
        "README.md": "README.md",
        ".gitignore": "gitignore",
        source_file: f"{kind}.py",
        f"tests/test_{component_name}.py": f"test_{kind}.py",
    }
    minor_version = __version__.rpartition(".")[0]
    values = {"name": component_name, "package": package, "kind": kind, "version": minor_version, "study": study}
    _write_from_templates(folder, templates, values)

    rows = [{"file": str(folder / file)} for file in templates]
    message = f"Wrote {folder}. Its {kind} is in {folder / source_file}. To try it:"
    return Results(("file",), rows, [message, *_first_commands(folder, package, study)])


def _parse_name(name: str) -> str:
    """Return the name as users will type it in a spec: without "subbench-", in lower case, and with underscores."""
    match = re.fullmatch(r"(?:subbench[-_])?([a-z][a-z0-9]*(?:[-_][a-z0-9]+)*)", name.lower())
    if not match:
        raise SubbenchError(f"A plugin can't be named '{name}'. Use letters, digits and hyphens, as in word-count.")
    return match[1].replace("-", "_")


def _check_name_is_free(kind: str, component_name: str, package: str) -> None:
    for registration in Registry().registrations:
        if registration.plugin == package or (registration.kind == kind and registration.name == component_name):
            plugin = registration.plugin
            raise SubbenchError(f"The name '{component_name}' is taken by the plugin '{plugin}'. Give another.")


def _write_from_templates(folder: Path, templates: Mapping[str, str], values: Mapping[str, str]) -> None:
    """Write the whole folder or nothing. `templates` has the name of each file's template in `scaffold`."""
    try:
        with atomic_write(folder) as temporary:
            for file, template in templates.items():
                text = (files("subbench") / "scaffold" / f"{template}.txt").read_text("utf-8")
                path = temporary / file
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(Template(text).substitute(values), "utf-8")
    except OSError as error:
        raise SubbenchError(f"Can't write {folder} ({cause_of(error)}). Give another --to.") from error


def _first_commands(folder: Path, package: str, study: str) -> list[Command]:
    """Return the commands that install the new plugin, check it and use it."""
    path_for_pip = f"./{folder}" if folder.parent == Path() else str(folder)  # pip takes a bare name for a package's.
    commands = [f"pip install -e {shlex.quote(path_for_pip)}", f"subbench plugin check {package}", study]
    return [Command.of(re.split(" (?=--)", command)) for command in commands]


def check_plugin(name: str, format: str = "table") -> Results:
    """Try the contract on an installed plugin, a .py file or one spec. A row's `result` may be "failed"."""
    from subbench.testing.checks import Outcome, try_plugin

    settings = settings_for("list", {"format": format})
    outcomes = try_plugin(name)
    outcomes_by_title = group_items(outcomes, lambda outcome: f"The {outcome.kind} '{outcome.name}'")
    tables = [_make_table(title, group) for title, group in outcomes_by_title.items()]
    columns = [field.name for field in fields(Outcome)]
    rows = [asdict(outcome) for outcome in outcomes]
    return Results(columns, rows, [*tables, _summarize(outcomes)], format=settings.format)


def _make_table(title: str, outcomes: Sequence["Outcome"]) -> Table:
    lines = [[outcome.result, f"{outcome.rule}. {outcome.detail}".strip(". ")] for outcome in outcomes]
    return Table(title, ["result", "rule"], [lines], text_columns=2, wrapping_column=1)


def _summarize(outcomes: Sequence["Outcome"]) -> str:
    counts: Counter[str] = Counter(outcome.result for outcome in outcomes)
    parts = [f"{plural(counts['ok'], 'check')} passed"]
    parts += [f"{counts[result]} {result}" for result in ("failed", "not checked") if counts[result]]
    return ", ".join(parts) + "."
