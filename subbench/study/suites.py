"""Suites: settings in a TOML file."""

import tomllib
from collections.abc import Mapping
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from typing import Any

from subbench.core.errors import SubbenchError, cause_of, did_you_mean
from subbench.core.options import configure, options_of
from subbench.data import size_limits
from subbench.data.user_datasets import UserDataset
from subbench.study.settings import SHARED_SETTINGS, VERBS, Settings, settings_for


def builtin_suites() -> dict[str, Path]:
    folder = Path(str(files("subbench") / "builtin" / "suites"))
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def expand_suite(verb: str, arguments: Mapping[str, Any]) -> list[Settings]:
    """Return the settings of each study that a command asks for. The command's `arguments` override its suite."""
    arguments = _with_underscores(arguments, f"subbench {verb}")
    command = settings_for(verb, arguments)
    overrides = {name: getattr(command, name) for name in arguments}
    if "dataset" in arguments or "train" in arguments:  # Other data replaces all of the suite's.
        for name in ("dataset", "train", "test", *options_of(UserDataset)):
            overrides.setdefault(name, None)
    in_suite = [Settings()] if command.suite is None else _read_suite(command.suite)
    studies: list[Settings] = []
    for study in in_suite:
        settings = replace(study, verb=verb, exact_sizes="sizes" in arguments, **overrides)
        if settings not in studies:
            _check_complete(settings)
            studies.append(settings)
    return studies


def _with_underscores(settings: Mapping[str, Any], owner: str) -> dict[str, Any]:
    """`learning-rate` and `learning_rate` are one key, so they can't have different values."""
    renamed: dict[str, Any] = {}
    for key, value in settings.items():
        name = key.replace("-", "_")
        if name in renamed and renamed[name] != value:
            raise SubbenchError(
                f"{owner} sets both '{name.replace('_', '-')}' and '{name}', which are one setting. Keep one. "
                "To run both values, give each a [[study]] table of its own in a suite."
            )
        renamed[name] = value
    return renamed


def _check_complete(settings: Settings) -> None:
    if settings.verb in ("eval", "discover"):
        if not (settings.model or settings.predictions):
            raise SubbenchError("There is nothing to score. Give a fine-tuned --model, or --predictions FILE.")
    elif settings.trains and not (settings.axis and settings.model):
        raise SubbenchError(
            "A study needs an axis and a model, as in --axis answer_length --model bert-base-uncased. "
            "For a first look, try --suite demo."
        )
    elif not settings.axis:
        raise SubbenchError("Name an axis, as in --axis answer_length. `subbench list` shows them all.")
    if settings.match is not None and not settings.axis:
        raise SubbenchError("--match needs an --axis, whose subdomains it makes alike.")
    if not (settings.metric and settings.sizes):
        raise SubbenchError("A study needs at least one metric and one size. Leave them out for the defaults.")


def _read_suite(suite: str | Path) -> list[Settings]:
    top_level = _read_toml(suite)
    tables = top_level.pop("study", None) or [{}]
    owner = f"The suite {suite}"
    if not (isinstance(tables, list) and all(isinstance(table, dict) for table in tables)):
        raise SubbenchError(f"{owner}: write each study as a [[study]] table, with double brackets.")
    if any("suite" in table for table in (top_level, *tables)):
        raise SubbenchError(f"{owner} names another suite. Copy that one's settings instead.")
    misplaced = [key for table in tables for key in table if key.replace("-", "_") in SHARED_SETTINGS]
    if misplaced:
        raise SubbenchError(f"{owner}: '{misplaced[0]}' holds for all its studies. Move it above the first one.")
    common = configure(Settings(), _with_underscores(top_level, owner), owner, only=VERBS["run"])
    return [configure(common, _with_underscores(table, owner), owner, only=VERBS["run"]) for table in tables]


def _read_toml(suite: str | Path) -> dict[str, Any]:
    builtin = builtin_suites()
    path = builtin.get(suite, Path(suite).expanduser()) if isinstance(suite, str) else suite
    if not path.is_file():
        advice = did_you_mean(str(suite), builtin) or f" Give a TOML file, or one of: {', '.join(builtin)}."
        raise SubbenchError(f"There is no suite '{suite}'.{advice}")
    try:
        size_limits.check_size(path, path.stat().st_size)
        return tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError, RecursionError) as error:
        raise SubbenchError(f"Can't read the suite {suite} ({cause_of(error)}). It must be TOML, in UTF-8.") from error
