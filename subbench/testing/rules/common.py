"""Declares what a rule is, and compares a component's results across calls and processes."""

import pickle
from collections.abc import Callable, Sequence
from typing import Any

from subbench.core.errors import SubbenchError, cause_of
from subbench.core.example import Answer, Example

Rules = dict[str, Callable[[], str | None]]
"""Each rule in words, with the function that tries it. The others are tried only if the first holds.

The function raises `SubbenchError` if the rule is broken, and `Unavailable` if it can't be tried. It may return a
remark.
"""


class PickledComponent:
    """A component as it was when this was made. `fault` says why it can't be sent to a process, if it can't."""

    def __init__(self, component: object) -> None:
        import cloudpickle

        self.fault = ""
        try:
            self._content = cloudpickle.dumps(component)
            self.call_in_new_process(callable)  # Any function will do, to see that it can be read there.
        except Exception as error:
            self.fault = cause_of(error)

    def call_in_new_process(self, function: Callable[..., Any], *arguments: Any, hash_seed: int = 1) -> Any:
        """Call `function` on it in a process that hashes text and draws random numbers in its own way."""
        from loky import ProcessPoolExecutor

        with ProcessPoolExecutor(1, env={"PYTHONHASHSEED": str(hash_seed)}) as pool:
            return pool.submit(_unpickle_and_call, self._content, function, *arguments).result()


def _unpickle_and_call(content: bytes, function: Callable[..., Any], *arguments: Any) -> Any:
    return function(pickle.loads(content), *arguments)


def require_same(first: Sequence[Any], second: Sequence[Any], examples: Sequence[Example], explanation: str) -> None:
    """Raise `SubbenchError` for the first example that got two different values."""
    for first_value, second_value, example in zip(first, second, examples, strict=True):
        if first_value != second_value:
            raise SubbenchError(
                f"Example '{example.id}' got {_quote(first_value)}, and {_quote(second_value)} {explanation}"
            )


def _quote(value: object) -> str:
    return repr(value.text if isinstance(value, Answer) else value)


def require_deterministic(
    function: Callable[[Any], Any], component: object, examples: Sequence[Example], advice: str
) -> None:
    """Raise `SubbenchError` unless `function(component)` gives each example one value, here and in another process."""
    values = function(component)
    require_same(values, function(component), examples, f"the second time. {advice}")
    pickled = PickledComponent(component)
    if not pickled.fault:  # An axis or a metric runs in the driver, so it need not be picklable.
        require_same(values, pickled.call_in_new_process(function), examples, f"in another process. {advice}")
