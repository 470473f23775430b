"""Writes the generated parts of the manual, which lie between `<!-- generated: NAME -->` and `<!-- end -->`."""

import inspect
import re
from collections.abc import Callable, Iterator
from dataclasses import is_dataclass
from functools import partial
from pathlib import Path
from typing import Any

import typer
from typer.core import TyperGroup

import subbench
from benchmarks import evidence
from subbench import hookspecs, testing
from subbench.cli import app
from subbench.core.optional_members import ComponentDefaults
from subbench.core.options import options_of
from subbench.core.specs import format_value
from subbench.registry.registry import Registration, Registry
from subbench.reporting.blocks import Block
from subbench.reporting.formats.markup import as_markdown

ROOT = Path(__file__).parent.parent
FIGURE = ROOT / "docs" / "gaps.png"
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("plugins/*/README.md"))]
_CONTRACTS = ("Axis", "FittedAxis", "Model", "Runner", "Metric", "Dataset", "Executor")
_OUR_PLUGINS = {"subbench", *(folder.name for folder in ROOT.glob("plugins/*"))}
_GENERATED_PART = re.compile(r"(<!-- generated: ([\w-]+) -->).*?<!-- end -->", re.DOTALL)


def current(page: Path) -> str:
    """Return the page's text, with every generated part up to date."""
    return _GENERATED_PART.sub(_regenerate_part, page.read_text("utf-8"))


def _regenerate_part(match: re.Match[str]) -> str:
    marker, name = match.groups()
    return "\n".join([marker, *_PARTS[name](), "<!-- end -->"])


def _table_header(*columns: str) -> list[str]:
    return [f"| {' | '.join(columns)} |", "|" + "---|" * len(columns)]


def _find_commands(group: Any, group_name: str = "") -> dict[str, Any]:
    """Return the commands by their full names, such as "plugin new"."""
    commands: dict[str, Any] = {}
    for verb, command in group.commands.items():
        if isinstance(command, TyperGroup):
            commands |= _find_commands(command, f"{verb} ")
        else:
            commands[group_name + verb] = command
    return commands


def _list_commands() -> Iterator[str]:
    yield from _table_header("Command", "What it does")
    for name, command in _find_commands(typer.main.get_command(app)).items():
        yield f"| `{name}` | {command.help} |"


def _list_flags() -> Iterator[str]:
    """List each flag once, with the commands that take it."""
    commands_by_flag: dict[str, list[str]] = {}
    for name, command in _find_commands(typer.main.get_command(app)).items():
        for flag in command.params:
            commands_by_flag.setdefault(_describe_flag(flag), []).append(name)
    yield from _table_header("Flag", "Meaning", "Default", "Commands")
    for description, names in commands_by_flag.items():
        yield f"| {description} | {', '.join(names)} |"


def _describe_flag(flag: Any) -> str:
    """Return the cells of the table that have its spelling, its meaning and its default."""
    is_positional = not flag.opts[0].startswith("-")
    spelling = flag.metavar if is_positional else " / ".join(flag.opts + flag.secondary_opts)
    meaning, _, default = flag.help.removesuffix("]").partition("  [default: ")
    if flag.default is not None:
        default = flag.default
    return f"`{spelling}` | {meaning} | {default}"


def _list_options() -> Iterator[str]:
    """List the options of our own components. Those of one kind that have the same options share a table."""
    names_by_table: dict[tuple[str, str], list[str]] = {}
    for registration in Registry().registrations:
        rows = _option_rows(registration) if registration.plugin in _OUR_PLUGINS else []
        if rows:
            names_by_table.setdefault((registration.kind, "\n".join(rows)), []).append(f"`{registration.name}`")
    for (kind, table_body), names in names_by_table.items():
        yield f"\n`--{kind}` {', '.join(names)}\n"
        yield from _table_header("Option", "Meaning", "Default")
        yield table_body


def _option_rows(registration: Registration) -> list[str]:
    """Return a row for each option. Those that are also flags are only named, together in the first."""
    component = registration.component.build("some/name") if registration.is_prefix else registration.component
    recipe_options = options_of(subbench.RecipeOptions)
    also_flags = []
    rows = []
    for name, option in options_of(component).items():
        if name in recipe_options and option.help == recipe_options[name].help:
            also_flags.append(f"`{name}`")
        else:
            default = "" if option.shown is None else format_value(option.shown)
            rows.append(f"| `{name}` | {option.help} | {default} |")
    if also_flags:
        rows.insert(0, f"| {', '.join(also_flags)} | As the flags, which they override | |")
    return rows


def _list_python_names() -> Iterator[str]:
    """List the public names, but for the classes that the part on contracts shows in full."""
    yield from _table_header("Name", "What it is")
    for prefix, module in {"": subbench, "testing.": testing}.items():
        for name in module.__all__:
            member = getattr(module, name)
            has_docstring = inspect.isfunction(member) or inspect.isclass(member) or inspect.ismodule(member)
            if has_docstring and name.removesuffix("Defaults") not in _CONTRACTS:
                first_paragraph = (inspect.getdoc(member) or "").partition("\n\n")[0]
                yield f"| `{_short_signature(prefix + name, member)}` | {' '.join(first_paragraph.split())} |"


def _short_signature(name: str, member: Any) -> str:
    """Return the name with its parameters' names. Dots stand for those that are keyword-only."""
    has_plain_signature = inspect.isfunction(member) or is_dataclass(member)
    if not has_plain_signature:
        return name
    parameters = [
        parameter.replace(annotation=parameter.empty, default=parameter.empty)
        for parameter in inspect.signature(member).parameters.values()
        if not parameter.name.startswith("_")
    ]
    if any(parameter.kind == parameter.KEYWORD_ONLY for parameter in parameters):
        shown = [str(parameter) for parameter in parameters if parameter.kind < parameter.KEYWORD_ONLY] + ["..."]
    else:
        shown = [str(parameter) for parameter in parameters]
    return f"{name}({', '.join(shown)})"


def _show_contracts() -> Iterator[str]:
    """Show the source of the hooks, and of each contract with its optional members."""
    definitions = [hook for name, hook in vars(hookspecs).items() if name.startswith("subbench_")]
    definitions.append(ComponentDefaults)
    for name in _CONTRACTS:
        definitions += [getattr(subbench, name), getattr(subbench, f"{name}Defaults")]
    sources = [re.sub(r"^@.*\n", "", inspect.getsource(definition)) for definition in definitions]
    yield "```py"
    yield "\n\n".join(sources).rstrip()
    yield "```"


def _show_results(make_blocks: Callable[[], list[Block]]) -> Iterator[str]:
    yield f"\n{as_markdown(make_blocks())}\n"


_PARTS: dict[str, Callable[[], Iterator[str]]] = {
    "commands": _list_commands,
    "flags": _list_flags,
    "options": _list_options,
    "python": _list_python_names,
    "contracts": _show_contracts,
    **{name: partial(_show_results, make_blocks) for name, make_blocks in evidence.TABLES.items()},
}

if __name__ == "__main__":
    evidence.draw(FIGURE)
    for path in PAGES:
        path.write_text(current(path), "utf-8")
