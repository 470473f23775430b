"""Refuses a flag that takes one value and is given two. The parser would keep the last and drop the other."""

from collections.abc import Sequence
from copy import copy
from typing import Any

from typer.core import TyperCommand, TyperOption

from subbench.core.errors import SubbenchError
from subbench.core.options import options_of
from subbench.core.recipe import Recipe
from subbench.core.sequences import unique
from subbench.study.settings import SHARED_SETTINGS, VERBS


class SingleValueCommand(TyperCommand):
    """A command whose flags take one value each, unless they are declared as lists."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        remaining = super().parse_args(ctx, list(args))
        values_by_name = self._parse_all_values(ctx, args)
        for parameter in self.params:
            if not isinstance(parameter, TyperOption) or parameter.multiple:
                continue
            name = str(parameter.name)
            values = unique(values_by_name.get(name, ()))
            if len(values) > 1:
                advice = _advise(str(self.name), name, values)
                raise SubbenchError(f"{_describe_repeat(parameter, values)} {advice}")
        return remaining

    def _parse_all_values(self, context: Any, arguments: Sequence[str]) -> dict[str, Any]:
        """Parse the arguments as if every flag could be repeated."""
        command = copy(self)
        command.params = [copy(parameter) for parameter in self.params]
        for parameter in command.params:
            if isinstance(parameter, TyperOption):
                parameter.multiple = True
        values_by_name, _, _ = command.make_parser(context).parse_args(list(arguments))
        return values_by_name


def _describe_repeat(flag: TyperOption, values: Sequence[object]) -> str:
    """Say what is wrong without quoting the values, since a spec may hold a secret."""
    if flag.secondary_opts:
        return f"{flag.opts[0]} and {flag.secondary_opts[0]} contradict each other."
    return f"{flag.opts[0]} takes one value, and was given {len(values)}."


def _advise(verb: str, name: str, values: Sequence[object]) -> str:
    """Say how to get the results for all of the values."""
    if name == "sizes":
        return f"To run them all, give one list: --sizes {','.join(map(str, values))}."
    if name == "seeds":
        return "It says how many seeds to train, so give the largest."
    if name == "columns":
        return "Give all the pairs in one list, as in --columns question=Q,context=Text."
    if name == "encoding":
        return "Give a file its own as an option, as in --test FILE:encoding=cp1252."
    if name in options_of(Recipe):
        models = " ".join(f"--model NAME:{name}={str(value).lower()}" for value in values)
        return f"To compare them, give the model once for each: {models}."
    takes_suite = "suite" in VERBS.get(verb, ())
    if takes_suite and name == "suite":
        return "To run them all, copy their [[study]] tables into one suite."
    if takes_suite and name in VERBS["run"] and name not in SHARED_SETTINGS:
        return (
            f"To run them all, write a TOML file with a [[study]] table for each, which sets `{name} = ...`, "
            "and give it as --suite FILE."
        )
    return "Keep one, or run the command once for each."
