"""`subbench plugin new` and `subbench plugin check`."""

import re
import shlex
from dataclasses import asdict, fields
from importlib.resources import files
from pathlib import Path
from string import Template

from subbench.core.atomic_files import atomic_write
from subbench.core.errors import SubbenchError, cause_of
from subbench.core.version import __version__
from subbench.core.wording import plural
from subbench.registry.registry import Registry
from subbench.reporting.blocks import Command, Table
from subbench.reporting.results import Results
from subbench.study.settings import settings_for

_STUDIES = {
    "axis": "--axis $name --model baseline --dataset demo",
    "model": "--axis answer_length --model $name --dataset demo",
    "metric": "--axis answer_length --model baseline --metric $name --dataset demo",
    "dataset": "--axis answer_length --model baseline --dataset $name",
}


def new_plugin(name: str, kind: str = "axis", to: Path = Path()) -> Results:
    """Write a plugin that works, as the new folder subbench-NAME in `to`."""
    if kind not in _STUDIES:
        raise SubbenchError(f"--kind can't be '{kind}'. Give one of: {', '.join(_STUDIES)}.")
    if not (found := re.fullmatch(r"(?:subbench[-_])?([a-z][a-z0-9]*(?:[-_][a-z0-9]+)*)", name.lower())):
        raise SubbenchError(f"A plugin can't be named '{name}'. Use letters, digits and hyphens, as in word-count.")
    own, package = found[1].replace("-", "_"), "subbench-" + found[1].replace("_", "-")
    folder = to.expanduser() / package
    if folder.exists() or folder.is_symlink():
        raise SubbenchError(f"{folder} is there already. Give another name, or move it away.")
    for offer in Registry().offers:
        if offer.plugin == package or (offer.kind, offer.name) == (kind, own):
            raise SubbenchError(f"The name '{own}' is taken by the plugin '{offer.plugin}'. Give another.")
    study = f"subbench run {Template(_STUDIES[kind]).substitute(name=own)} --sizes 200"
    values = {"name": own, "package": package, "kind": kind, "version": __version__.rpartition(".")[0], "study": study}
    templates = {
        "pyproject.toml": "pyproject.toml",
        "README.md": "README.md",
        ".gitignore": "gitignore",
        f"subbench_{own}/__init__.py": f"{kind}.py",
        f"tests/test_{own}.py": f"test_{kind}.py",
    }
    try:
        with atomic_write(folder) as draft:
            for file, template in templates.items():
                text = (files("subbench") / "scaffold" / f"{template}.txt").read_text("utf-8")
                (draft / file).parent.mkdir(parents=True, exist_ok=True)
                (draft / file).write_text(Template(text).substitute(values), "utf-8")
    except OSError as error:
        raise SubbenchError(f"Can't write {folder} ({cause_of(error)}). Give another --to.") from error
    rows = [{"file": str(folder / file)} for file in templates]
    place = shlex.quote(str(folder if folder.parent != Path() else f"./{folder}"))
    steps = [f"pip install -e {place}", f"subbench plugin check {package}", study]
    said = f"Wrote {folder}. Its {kind} is in {folder / f'subbench_{own}' / '__init__.py'}. To try it:"
    return Results(("file",), rows, [said, *(Command.of(re.split(" (?=--)", step)) for step in steps)])


def check_plugin(name: str, format: str = "table") -> Results:
    """Try the contract on an installed plugin, a .py file or one spec. A row's `result` may be "failed"."""
    from subbench.testing.checks import Outcome, outcomes

    asked, found = settings_for("list", {"format": format}), outcomes(name)
    tables = [
        Table(
            f"The {kind} '{component}'",
            ["result", "rule"],
            [[[o.result, f"{o.rule}. {o.detail}".strip(". ")] for o in found if (o.kind, o.name) == (kind, component)]],
            text=2,
            wraps=1,
        )
        for kind, component in dict.fromkeys((outcome.kind, outcome.name) for outcome in found)
    ]
    results = [outcome.result for outcome in found]
    summary = f"{plural(results.count('ok'), 'check')} passed"
    summary += "".join(
        f", {results.count(result)} {result}" for result in ("failed", "not checked") if result in results
    )
    columns = [field.name for field in fields(Outcome)]
    return Results(columns, [asdict(outcome) for outcome in found], [*tables, summary + "."], format=asked.format)
