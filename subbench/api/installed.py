"""Lists what is installed, for `subbench list`."""

import inspect
from pathlib import Path
from typing import Any

from subbench.core.optional_members import ComponentDefaults, with_defaults
from subbench.core.options import options_of
from subbench.registry.registry import KINDS, Registration, Registry
from subbench.reporting.blocks import Table
from subbench.reporting.results import Results
from subbench.study.settings import settings_for
from subbench.study.suites import builtin_suites

_COLUMNS = ("kind", "name", "plugin", "options", "summary")


def installed(**settings: Any) -> Results:
    """Show what is installed, and from which plugin. `notes` name the plugins that failed to load."""
    list_settings = settings_for("list", settings)
    registry = Registry(list_settings.plugin)
    rows = [_component_row(registration) for registration in registry.registrations]
    rows += [_suite_row(name, path) for name, path in builtin_suites().items()]
    tables = [_make_table(kind, rows) for kind in (*KINDS, "suite")]
    return Results(_COLUMNS, rows, tables, list(registry.problems.values()), list_settings.format)


def _component_row(registration: Registration) -> dict[str, str]:
    component = registration.component
    summary = with_defaults(component, ComponentDefaults).summary
    if summary is None:
        summary = _first_line(inspect.getdoc(component) or "")
    return {
        "kind": registration.kind,
        "name": registration.name,
        "plugin": registration.plugin,
        "options": " ".join(options_of(component)),
        "summary": str(summary),
    }


def _suite_row(name: str, path: Path) -> dict[str, str]:
    summary = _first_line(path.read_text()).removeprefix("# ")
    return {"kind": "suite", "name": name, "plugin": "subbench", "options": "", "summary": summary}


def _first_line(text: str) -> str:
    return text.partition("\n")[0]


def _make_table(kind: str, rows: list[dict[str, str]]) -> Table:
    lines = []
    for row in rows:
        if row["kind"] == kind:
            options = f" Options: {row['options']}" if row["options"] else ""
            lines.append([row["name"], row["plugin"], row["summary"] + options])
    return Table(f"--{kind}", ["name", "plugin", "what it is"], [lines], text_columns=3, wrapping_column=2)
