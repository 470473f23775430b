"""Tries the rules on one component, or on all that a plugin offers."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

from subbench.core.errors import SubbenchError, Unavailable, did_you_mean
from subbench.core.example import NoField
from subbench.core.specs import parse_spec
from subbench.registry.plugin_errors import plugin_errors
from subbench.registry.registry import KINDS, Registration, Registry
from subbench.testing.rules.axis import axis_rules
from subbench.testing.rules.common import Rules
from subbench.testing.rules.dataset import dataset_rules
from subbench.testing.rules.metric import metric_rules
from subbench.testing.rules.model import model_rules

_RULES_BY_KIND: dict[str, Callable[[Any], Rules]] = {
    "axis": axis_rules,
    "model": model_rules,
    "metric": metric_rules,
    "dataset": dataset_rules,
}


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
    """Raise `AssertionError` unless an axis, a model, a metric or a dataset keeps its contract."""
    for kind in _RULES_BY_KIND:
        if isinstance(component, KINDS[kind].protocol):
            outcomes = list(_try_component(kind, component))
            _raise_failures(outcomes)
            return outcomes
    raise AssertionError(f"This {type(component).__name__} is no axis, model, metric or dataset.")


def check_plugin(name: str | Path) -> list[Outcome]:
    """Raise `AssertionError` unless all that an installed plugin or a file offers keeps its contract."""
    outcomes = try_plugin(str(name))
    _raise_failures(outcomes)
    return outcomes


def try_plugin(name: str) -> list[Outcome]:
    """Try the rules on a plugin, named with or without "subbench-", on a file, or on the spec of one component."""
    is_file = name.endswith(".py") and ":" not in name[2:]  # Only a drive's colon may be in a file's path.
    registry = Registry([Path(name)] if is_file else [])
    registrations = _find_registrations(name, is_file, registry)
    if not registrations:
        return _try_spec(name, registry)
    outcomes: list[Outcome] = []
    for registration in registrations:
        outcomes += _try_registration(registration, registry)
    return outcomes


def _find_registrations(name: str, is_file: bool, registry: Registry) -> list[Registration]:
    """Return all that the plugin `name` provides. Raise its problem if it failed to load."""
    spellings = {str(Path(name))} if is_file else {_normalize(name), f"subbench-{_normalize(name)}"}

    def is_named(plugin: str) -> bool:
        return plugin in spellings or _normalize(plugin) in spellings

    for plugin, problem in registry.problems.items():
        if is_named(plugin):
            raise SubbenchError(problem)
    return [registration for registration in registry.registrations if is_named(registration.plugin)]


def _normalize(plugin: str) -> str:
    return plugin.lower().replace("_", "-").rstrip("/")


def _try_spec(spec: str, registry: Registry) -> list[Outcome]:
    name, _ = parse_spec(spec)
    for registration in registry.registrations:
        if name == registration.name or (registration.is_prefix and name.startswith(registration.name)):
            return list(_try_component(registration.kind, registry.resolve(registration.kind, spec)))
    advice = did_you_mean(spec, registry.versions) or " Install it first, or give its .py file."
    raise SubbenchError(f"There is no plugin '{spec}'.{advice}")


def _try_registration(registration: Registration, registry: Registry) -> Iterator[Outcome]:
    """Try the rules on a component, or on the example of a prefix."""
    kind = registration.kind
    name = registration.name
    if registration.is_prefix and not registration.component.example:
        yield Outcome(kind, name, "", "not checked", f"Name one: subbench plugin check {name}NAME")
        return
    with TemporaryDirectory() as folder:
        try:
            spec = name
            if registration.is_prefix:
                with plugin_errors(f"The plugin '{registration.plugin}'"):
                    spec += registration.component.example(Path(folder))
            component = registry.resolve(kind, spec)
        except SubbenchError as error:
            yield Outcome(kind, name, "can be found by its name", "failed", str(error))
        else:
            yield from _try_component(kind, component, name)


def _try_component(kind: str, component: Any, name: str = "") -> Iterator[Outcome]:
    name = name or component.name
    if kind not in _RULES_BY_KIND:
        yield Outcome(kind, name, "", "not checked", "It would start workers. Try it on a study.")
        return
    rules = _RULES_BY_KIND[kind](component)
    for number, (rule, check_rule) in enumerate(rules.items()):
        outcome = _try_rule(kind, name, rule, check_rule)
        yield outcome
        if number == 0 and outcome.result != "ok":  # The other rules build on the first.
            return


def _try_rule(kind: str, name: str, rule: str, check_rule: Callable[[], str | None]) -> Outcome:
    try:
        with plugin_errors("It"):
            remark = check_rule()
    except Unavailable as error:
        return Outcome(kind, name, rule, "not checked", str(error))
    except SubbenchError as error:
        if isinstance(error.__cause__, NoField):
            return Outcome(kind, name, rule, "not checked", f"The test data has no field {error.__cause__}.")
        return Outcome(kind, name, rule, "failed", str(error))
    return Outcome(kind, name, rule, "ok", remark or "")


def _raise_failures(outcomes: list[Outcome]) -> None:
    failures = [str(outcome) for outcome in outcomes if outcome.result == "failed"]
    if failures:
        raise AssertionError("\n".join(failures))
