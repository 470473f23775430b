"""The rules that an axis must keep."""

from functools import partial

from subbench.core.contracts import Axis, FittedAxis
from subbench.core.errors import SubbenchError, Unavailable
from subbench.core.example import Example
from subbench.core.optional_members import AxisDefaults, defines, with_defaults
from subbench.registry.plugin_errors import component_errors
from subbench.study.partitions import assign_labels, read_rules
from subbench.testing.fixtures import examples, odd_examples
from subbench.testing.rules.common import Rules, require_deterministic, require_same


def axis_rules(axis: Axis) -> Rules:
    return {
        "assigns its subdomains": partial(_check_assigns, axis),
        "is deterministic": partial(_check_deterministic, axis),
        "is fitted on training data alone": partial(_check_fitted_on_training_data, axis),
    }


def _check_assigns(axis: Axis) -> str | None:
    if defines(axis, "ready") and not with_defaults(axis, AxisDefaults).ready(examples() + _make_test_set()):
        raise Unavailable("It is slow to fit.")
    subdomains_used = set(_fit_and_assign(axis)) - {None}
    return None if len(subdomains_used) > 1 else "The test examples fill under two subdomains."


def _check_deterministic(axis: Axis) -> None:
    advice = "Use no unseeded randomness, hash() or order of a set."
    require_deterministic(_fit_and_assign, axis, _make_test_set(), advice)


def _check_fitted_on_training_data(axis: Axis) -> None:
    test = _make_test_set()
    advice = "Learn the rule in fit(), and only apply it in assign()."
    fitted = _fit(axis)
    rules_after_fitting = dict(fitted.rules)
    assigned_together = assign_labels(axis, fitted, test)
    assigned_alone = [assign_labels(axis, fitted, [example])[0] for example in test]
    require_same(assigned_together, assigned_alone, test, f"when it was assigned alone. {advice}")

    fitted = _fit(axis)
    assign_labels(axis, fitted, odd_examples())
    assigned_later = assign_labels(axis, fitted, test)
    require_same(assigned_together, assigned_later, test, f"after other examples were assigned. {advice}")
    if dict(fitted.rules) != rules_after_fitting:
        raise SubbenchError(f"Its rules changed with the examples that it assigned. {advice}")


def _make_test_set() -> list[Example]:
    return examples("test", 100) + odd_examples()


def _fit(axis: Axis) -> FittedAxis:
    return axis.fit(examples() + odd_examples())


def _fit_and_assign(axis: Axis) -> list[str | None]:
    with component_errors("axis", axis):
        fitted = _fit(axis)
        read_rules(axis, fitted)
        return assign_labels(axis, fitted, _make_test_set())
