"""`subbench list`."""

import inspect
from typing import Any

from subbench.core.options import options_of
from subbench.registry.registry import KINDS, Registry
from subbench.reporting.blocks import Table
from subbench.reporting.results import Results
from subbench.study.settings import settings_for
from subbench.study.suites import builtin_suites

_COLUMNS = ("kind", "name", "plugin", "options", "summary")


def installed(**settings: Any) -> Results:
    """Show what is installed, and from which plugin. `notes` name the plugins that failed to load."""
    asked = settings_for("list", settings)
    registry = Registry(asked.plugin)
    found = [
        (
            offer.kind,
            offer.name,
            offer.plugin,
            " ".join(options_of(offer.component)),
            _summary(offer.component),
        )
        for offer in registry.offers
    ]
    for name, path in builtin_suites().items():
        found.append(("suite", name, "subbench", "", path.read_text().partition("\n")[0].removeprefix("# ")))
    tables = [
        Table(
            f"--{kind}",
            ["name", "plugin", "what it is"],
            [
                [
                    [name, plugin, summary + (f" Options: {options}" if options else "")]
                    for of, name, plugin, options, summary in found
                    if of == kind
                ]
            ],
            text=3,
            wraps=2,
        )
        for kind in (*KINDS, "suite")
    ]
    rows = [dict(zip(_COLUMNS, row, strict=True)) for row in found]
    return Results(_COLUMNS, rows, tables, list(registry.problems.values()), asked.format)


def _summary(component: Any) -> str:
    summary = getattr(component, "summary", None)
    return str((inspect.getdoc(component) or "").partition("\n")[0] if summary is None else summary)
