"""Writes the generated parts of the manual, which lie between `<!-- generated: NAME -->` and `<!-- end -->`."""

import inspect
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import typer

import subbench
from benchmarks import evidence
from subbench import hookspecs, testing
from subbench.cli import app
from subbench.core.options import options_of
from subbench.core.specs import Prefix, format_value
from subbench.registry.registry import Registry
from subbench.reporting.blocks import Block
from subbench.reporting.formats.markup import as_markdown

ROOT = Path(__file__).parent.parent
FIGURE = ROOT / "docs" / "gaps.png"
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("plugins/*/README.md"))]
_CONTRACTS = ("Axis", "FittedAxis", "Model", "Runner", "Metric", "Dataset", "Executor")
_OURS = {"subbench", *(folder.name for folder in ROOT.glob("plugins/*"))}


def current(page: Path) -> str:
    """Its text, with every generated part up to date."""

    def part(marker: re.Match[str]) -> str:
        return "\n".join([marker[1], *_PARTS[marker[2]](), "<!-- end -->"])

    return re.sub(r"(<!-- generated: ([\w-]+) -->).*?<!-- end -->", part, page.read_text("utf-8"), flags=re.S)


def _commands(group: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    for verb, command in group.commands.items():
        yield from _commands(command, f"{verb} ") if hasattr(command, "commands") else [(name + verb, command)]


def commands() -> Iterator[str]:
    yield from ("| Command | What it does |", "|---|---|")
    yield from (f"| `{name}` | {command.help} |" for name, command in _commands(typer.main.get_command(app)))


def flags() -> Iterator[str]:
    """Each once, with the commands that take it."""
    takers: dict[tuple[str, str], list[str]] = {}
    for name, command in _commands(typer.main.get_command(app)):
        for flag in command.params:
            spelling = " / ".join(flag.opts + flag.secondary_opts) if flag.opts[0][0] == "-" else flag.metavar
            default = f"  [default: {flag.default}]" if flag.default is not None else ""
            takers.setdefault((spelling, flag.help + default), []).append(name)
    yield from ("| Flag | Meaning | Default | Commands |", "|---|---|---|---|")
    for (spelling, text), names in takers.items():
        meaning, _, default = text.removesuffix("]").partition("  [default: ")
        yield f"| `{spelling}` | {meaning} | {default} | {', '.join(names)} |"


def options() -> Iterator[str]:
    """Components that have the same options share a table. Those that are also flags are only named."""
    owners: dict[tuple[str, ...], list[str]] = {}
    recipe = options_of(subbench.RecipeOptions)
    for offer in (offer for offer in Registry().offers if offer.plugin in _OURS):
        component = offer.component.build("some/name") if isinstance(offer.component, Prefix) else offer.component
        declared = options_of(component)
        same = [f"`{name}`" for name, one in declared.items() if name in recipe and one.help == recipe[name].help]
        rows = ([f"| {', '.join(same)} | As the flags, which they override | |"] if same else []) + [
            f"| `{name}` | {one.help} | {'' if one.shown is None else format_value(one.shown)} |"
            for name, one in declared.items()
            if f"`{name}`" not in same
        ]
        if rows:
            owners.setdefault((offer.kind, *rows), []).append(f"`{offer.name}`")
    for (kind, *rows), names in owners.items():
        yield from ("", f"`--{kind}` {', '.join(names)}", "", "| Option | Meaning | Default |", "|---|---|---|", *rows)


def _signature(name: str, thing: Any) -> str:
    if not (inspect.isfunction(thing) or hasattr(thing, "__dataclass_fields__")):
        return name
    named = [one for one in inspect.signature(thing).parameters.values() if not one.name.startswith("_")]
    shown = [str(one.replace(annotation=one.empty, default=one.empty)) for one in named if one.kind != one.KEYWORD_ONLY]
    more = len(shown) < len(named)
    return f"{name}({', '.join([one for one in shown if not (more and '**' in one)] + (['...'] if more else []))})"


def python() -> Iterator[str]:
    yield from ("| Name | What it is |", "|---|---|")
    for module, prefix in (subbench, ""), (testing, "testing."):
        for name in module.__all__:
            thing = getattr(module, name)
            documented = inspect.isfunction(thing) or inspect.isclass(thing) or inspect.ismodule(thing)
            if documented and name not in _CONTRACTS:
                summary = " ".join((inspect.getdoc(thing) or "").partition("\n\n")[0].split())
                yield f"| `{_signature(prefix + name, thing)}` | {summary} |"


def contracts() -> Iterator[str]:
    hooks = [inspect.getsource(hook) for name, hook in vars(hookspecs).items() if name.startswith("subbench_")]
    sources = [*hooks, *(inspect.getsource(getattr(subbench, name)) for name in _CONTRACTS)]
    yield from ("```py", "\n\n".join(re.sub(r"^@.*\n", "", source) for source in sources).rstrip(), "```")


def _of_results(make: Callable[[], list[Block]]) -> Callable[[], Iterator[str]]:
    return lambda: iter(["", as_markdown(make()), ""])


_PARTS = {part.__name__: part for part in (commands, flags, options, python, contracts)} | {
    name: _of_results(make) for name, make in evidence.TABLES.items()
}

if __name__ == "__main__":
    evidence.draw(FIGURE)
    for path in PAGES:
        path.write_text(current(path), "utf-8")
