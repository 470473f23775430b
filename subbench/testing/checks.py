"""Tries the rules on one component, or on all that a plugin offers."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

from subbench.core.errors import SubbenchError, Unavailable, did_you_mean
from subbench.core.example import NoField
from subbench.core.specs import Prefix, parse_spec
from subbench.registry.plugin_errors import plugin_errors
from subbench.registry.registry import KINDS, Registration, Registry
from subbench.testing.rules import RULES


@dataclass(frozen=True)
class Outcome:
    """The result of one rule, for the component `name`."""

    kind: str
    name: str
    rule: str
    result: Literal["ok", "failed", "not checked"]
    detail: str = ""

    def __str__(self) -> str:
        return f"The {self.kind} '{self.name}' breaks the rule that it {self.rule}. {self.detail}"


def check(component: object) -> list[Outcome]:
    """Raises `AssertionError` unless an axis, a model, a metric or a dataset keeps its contract."""
    kind = next((kind for kind in RULES if isinstance(component, KINDS[kind].protocol)), None)
    if kind is None:
        raise AssertionError(f"This {type(component).__name__} is no axis, model, metric or dataset.")
    return _asserted(list(_tried(kind, component)))


def check_plugin(name: str | Path) -> list[Outcome]:
    """`check`, for all that an installed plugin or a file offers."""
    return _asserted(outcomes(str(name)))


def outcomes(name: str) -> list[Outcome]:
    """`name` is a plugin, with or without "subbench-", a file, or the spec of one component."""
    is_file = name.endswith(".py") and ":" not in name[2:]
    registry = Registry([Path(name)] if is_file else [])
    wanted = {str(Path(name))} if is_file else {_canonical(name), f"subbench-{_canonical(name)}"}
    for plugin, problem in registry.problems.items():
        if _canonical(plugin) in wanted:
            raise SubbenchError(problem)
    if offers := [offer for offer in registry.offers if {offer.plugin, _canonical(offer.plugin)} & wanted]:
        return [outcome for offer in offers for outcome in _of_offer(offer, registry)]
    head = parse_spec(name)[0]
    for offer in registry.offers:
        if offer.name == head or (isinstance(offer.component, Prefix) and head.startswith(offer.name)):
            return list(_tried(offer.kind, registry.resolve(offer.kind, name)))
    advice = did_you_mean(name, registry.versions) or " Install it first, or give its .py file."
    raise SubbenchError(f"There is no plugin '{name}'.{advice}")


def _canonical(name: str) -> str:
    return name.lower().replace("_", "-").rstrip("/")


def _of_offer(offer: Registration, registry: Registry) -> Iterator[Outcome]:
    prefix = offer.component if isinstance(offer.component, Prefix) else None
    if prefix and not prefix.example:
        yield Outcome(offer.kind, offer.name, "", "not checked", f"Name one: subbench plugin check {offer.name}NAME")
        return
    with TemporaryDirectory() as folder:
        try:
            with plugin_errors(f"The plugin '{offer.plugin}'"):
                rest = prefix.example(Path(folder)) if prefix and prefix.example else ""
            component = registry.resolve(offer.kind, offer.name + rest)
        except SubbenchError as error:
            yield Outcome(offer.kind, offer.name, "can be found by its name", "failed", str(error))
        else:
            yield from _tried(offer.kind, component, offer.name)


def _tried(kind: str, component: Any, name: str = "") -> Iterator[Outcome]:
    name = name or component.name
    if kind not in RULES:
        yield Outcome(kind, name, "", "not checked", "It would start workers. Try it on a study.")
        return
    for number, (rule, holds) in enumerate(RULES[kind](component).rules().items()):
        try:
            with plugin_errors("It"):
                outcome = Outcome(kind, name, rule, "ok", holds() or "")
        except SubbenchError as error:
            outcome = Outcome(
                kind, name, rule, "not checked" if isinstance(error, Unavailable) else "failed", str(error)
            )
            if isinstance(error.__cause__, NoField):
                outcome = Outcome(kind, name, rule, "not checked", f"The test data has no field {error.__cause__}.")
        yield outcome
        if number == 0 and outcome.result != "ok":
            return


def _asserted(found: list[Outcome]) -> list[Outcome]:
    if failed := [str(outcome) for outcome in found if outcome.result == "failed"]:
        raise AssertionError("\n".join(failed))
    return found
