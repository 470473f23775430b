"""The contract of each kind of component, as rules that can be tried."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

from subbench.core.contracts import Failure, Setup, Task
from subbench.core.errors import SubbenchError, Unavailable, cause_of
from subbench.core.example import Answer, Example
from subbench.core.optional_members import DatasetDefaults, with_defaults
from subbench.core.recipe import Recipe
from subbench.data.checks import check_examples
from subbench.execution.worker import Worker
from subbench.registry.plugin_errors import component_errors
from subbench.study import models, partitions
from subbench.study.metrics import score_predictions
from subbench.testing.fixtures import examples, odd_examples

_RECIPE = Recipe(epochs=1, batch_size=8, learning_rate=1e-3, max_length=128, stride=32, max_answer_length=8)


class Rules:
    """A rule raises `SubbenchError` if it is broken, and `Unavailable` if it can't be tried. It may return a remark.

    The others are tried only if the first holds.
    """

    def __init__(self, component: Any) -> None:
        self.component = component

    def rules(self) -> dict[str, Callable[[], str | None]]:
        raise NotImplementedError


class _Pickled:
    """A component as it was before anything used it. `fault` says why it can't be sent to a process, if it can't."""

    def __init__(self, component: object) -> None:
        import cloudpickle

        self.fault = ""
        try:
            self._content = cloudpickle.dumps(component)
            self.give(callable)
        except Exception as error:
            self.fault = cause_of(error)

    def give(self, function: Callable[..., Any], *arguments: Any, salt: int = 1) -> Any:
        """Call `function` on it in a new process, which hashes text and draws random numbers in its own way."""
        from loky import ProcessPoolExecutor

        with ProcessPoolExecutor(1, env={"PYTHONHASHSEED": str(salt)}) as pool:
            return pool.submit(_unpacked, self._content, function, *arguments).result()


def _unpacked(content: bytes, function: Callable[..., Any], *arguments: Any) -> Any:
    import cloudpickle

    return function(cloudpickle.loads(content), *arguments)


def _same(first: Sequence[Any], second: Sequence[Any], on: Sequence[Example], fault: str) -> None:
    for one, other, example in zip(first, second, on, strict=True):
        if one != other:
            one, other = (value.text if isinstance(value, Answer) else value for value in (one, other))
            raise SubbenchError(f"Example '{example.id}' got {one!r}, and {other!r} {fault}")


def _repeatable(function: Callable[[Any], Any], component: object, on: Sequence[Example], advice: str) -> None:
    first = function(component)
    _same(first, function(component), on, f"the second time. {advice}")
    if not (pickled := _Pickled(component)).fault:  # It runs in the driver, so it need not be.
        _same(first, pickled.give(function), on, f"in another process. {advice}")


def _test() -> list[Example]:
    return examples("test", 100) + odd_examples()


def _labels(axis: Any) -> list[str | None]:
    fitted = axis.fit(examples() + odd_examples())
    partitions.read_rules(axis, fitted)
    return partitions.assign_labels(axis, fitted, _test())


class AxisRules(Rules):
    def rules(self) -> dict[str, Callable[[], str | None]]:
        return {
            "assigns its subdomains": self.assigns,
            "is deterministic": self.deterministic,
            "is fitted on training data alone": self.fitted_once,
        }

    def assigns(self) -> str | None:
        if not getattr(self.component, "ready", lambda _: True)(examples() + _test()):
            raise Unavailable("It is slow to fit.")
        return (
            None if len(set(_labels(self.component)) - {None}) > 1 else "The test examples fill under two subdomains."
        )

    def deterministic(self) -> None:
        _repeatable(_labels, self.component, _test(), "Use no unseeded randomness, hash() or order of a set.")

    def fitted_once(self) -> None:
        axis, test = self.component, _test()
        advice = "Learn the rule in fit(), and only apply it in assign()."
        fitted = axis.fit(examples() + odd_examples())
        rules, together = dict(fitted.rules), partitions.assign_labels(axis, fitted, test)
        alone = [partitions.assign_labels(axis, fitted, [example])[0] for example in test]
        _same(together, alone, test, f"when it was assigned alone. {advice}")
        fitted = axis.fit(examples() + odd_examples())
        partitions.assign_labels(axis, fitted, odd_examples())
        _same(
            together,
            partitions.assign_labels(axis, fitted, test),
            test,
            f"after other examples were assigned. {advice}",
        )
        if dict(fitted.rules) != rules:
            raise SubbenchError(f"Its rules changed with the examples that it assigned. {advice}")


def _scored() -> tuple[list[Answer], list[Example]]:
    pairs = [
        (Answer(text), example)
        for example in examples("test", 20) + odd_examples()
        for gold in example.golds[:1] or [""]
        for text in (gold, gold.upper(), f"{gold} " * 50, gold[:1], "", ".", "the", "北京 🎉", example.context)
    ]
    return [answer for answer, _ in pairs], [example for _, example in pairs]


def _scores(metric: Any) -> list[float]:
    return score_predictions(metric, *_scored())


class MetricRules(Rules):
    def rules(self) -> dict[str, Callable[[], str | None]]:
        return {"stays in its range": self.in_range, "is deterministic": self.deterministic}

    def in_range(self) -> None:
        _scores(self.component)

    def deterministic(self) -> None:
        _repeatable(_scores, self.component, _scored()[1], "Use no unseeded randomness or hash().")


def _samples() -> dict[str, list[Example]]:
    """They differ in their answers' lengths, and share no passage."""
    pool = examples()
    return {
        "short": [example for example in pool[:100] if " " not in example.golds[0]][:24],
        "long": [example for example in pool[100:] if " " in example.golds[0]][:24],
    }


def _asked() -> list[Example]:
    """Some are in the samples, so that a model which remembers an earlier one shows it."""
    return [*examples("test", 16), *(e for sample in _samples().values() for e in sample[:4]), *odd_examples()]


def _cells(model: Any, *cells: tuple[str, int]) -> list[Sequence[Answer]]:
    """One worker's predictions for each sample and seed in turn."""
    worker, found = Worker(), []
    for sample, seed in cells:
        outcome = worker.run(Task("", model, "", sample, "test", seed), _samples() | {"test": _asked()})
        if isinstance(outcome, Failure):
            raise SubbenchError(outcome.message)
        found.append(outcome.predictions)
    return found


class ModelRules(Rules):
    _A, _B, _RESEEDED = ("short", 1), ("long", 1), ("short", 2)

    def rules(self) -> dict[str, Callable[[], str | None]]:
        return {
            "answers every example": self.answers,
            "can be sent to a worker": self.portable,
            "obeys its seed": self.seeded,
            "carries no state between cells": self.stateless,
        }

    def answers(self) -> None:
        entry = models.LabelledModel(self.component.name, self.component)
        self.model: Any = models.prepare_model(entry, Setup(_RECIPE, {}), trains=True).model
        if hasattr(self.model, "check"):
            self.model.check([*_asked(), *(example for sample in _samples().values() for example in sample)], False)
        self.pickled = _Pickled(self.model)
        self.here = _cells(self.model, self._A, self._B, self._A, self._RESEEDED)

    def _afresh(self, *cells: tuple[str, int], salt: int = 1) -> list[Sequence[Answer]]:
        if self.pickled.fault:
            return _cells(self.model, *cells)
        return list(self.pickled.give(_cells, *cells, salt=salt))

    @cached_property
    def there(self) -> list[Sequence[Answer]]:
        return self._afresh(self._B, self._A)

    @cached_property
    def agrees(self) -> bool:
        return self.here[:3] == [self.there[1], self.there[0], self.there[1]]

    def portable(self) -> None:
        if self.pickled.fault:
            raise SubbenchError(f"{self.pickled.fault}. Open files, locks and weights in load().")

    def seeded(self) -> str | None:
        if not self.agrees:
            fault = "with the same sample and seed. Draw every random number from the seed that run() is given."
            _same(self.there[0], self._afresh(self._B, salt=2)[0], _asked(), fault)
        return "Two seeds gave the same answers." if self.here[2] == self.here[3] else None

    def stateless(self) -> None:
        if not self.agrees:
            try:
                self.seeded()
            except SubbenchError:
                raise Unavailable("Its answers differ from run to run anyway.") from None
        fault = "after another cell. Start each run() from the untrained model."
        _same(self.there[0], self.here[1], _asked(), fault)
        for later in self.here[2], self.there[1]:
            _same(self.here[0], later, _asked(), fault)


class DatasetRules(Rules):
    def rules(self) -> dict[str, Callable[[], str | None]]:
        return {"gives valid examples": self.valid, "is deterministic": self.deterministic}

    def _load(self) -> dict[str, list[Example]]:
        with component_errors("dataset", self.component):
            return {
                split: list(self.component.load(split))
                for split in with_defaults(self.component, DatasetDefaults).splits
            }

    @cached_property
    def loaded(self) -> dict[str, list[Example]]:
        return self._load()

    def valid(self) -> str | None:
        return (
            " ".join(n for split, found in self.loaded.items() for n in check_examples(found, f"split '{split}'")[1])
            or None
        )

    def deterministic(self) -> None:
        for split, found in self._load().items():
            if set(found) != set(self.loaded[split]):
                raise SubbenchError(f"Its split '{split}' had other examples the second time. Seed what it draws.")


RULES: dict[str, type[Rules]] = {"axis": AxisRules, "model": ModelRules, "metric": MetricRules, "dataset": DatasetRules}
