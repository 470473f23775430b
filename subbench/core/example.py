"""Declares examples and answers."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from subbench.core.text import assumed_language


@dataclass(frozen=True, slots=True)
class Answer:
    """A gold or predicted answer. `start` counts characters of the context, and is None if it is no span of it."""

    text: str
    start: int | None = None


class Missing(Answer):
    """The lack of any prediction. Unlike an empty prediction, it is wrong even for an unanswerable question."""


MISSING = Missing("")


class NoField(KeyError):
    """An example lacks the extra field that was asked for."""


class Fields(Mapping[str, Any]):
    """A read-only mapping that, unlike `MappingProxyType`, can be sent to a worker."""

    def __init__(self, values: Mapping[str, Any]) -> None:
        self._values = dict(values)

    def __getitem__(self, key: str) -> Any:
        if key not in self._values:
            raise NoField(key)
        return self._values[key]

    def get(self, key: str, default: Any = None) -> Any:
        return self._values.get(key, default)

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        return repr(self._values)


_NO_FIELDS = Fields({})


@dataclass(frozen=True, slots=True)
class Example:
    """A question about a context. With no `answers` it is unanswerable.

    `title` names its document. `language`, a code such as "de", decides how words are counted and compared;
    left out, it is English unless the context is in a script without spaces. `accepted` are the texts to score
    against, where those are not the `answers`.
    """

    id: str
    context: str
    question: str
    answers: tuple[Answer, ...] = ()
    title: str = ""
    fields: Mapping[str, Any] = field(default_factory=lambda: _NO_FIELDS, hash=False)
    language: str = ""
    accepted: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if type(self.answers) is not tuple:
            object.__setattr__(self, "answers", tuple(self.answers))
        if type(self.fields) is not Fields:
            object.__setattr__(self, "fields", Fields(self.fields))
        if not self.language and isinstance(self.context, str):
            object.__setattr__(self, "language", assumed_language(self.context))

    @property
    def golds(self) -> tuple[str, ...]:
        """The texts that a prediction is scored against."""
        return self.accepted or tuple(answer.text for answer in self.answers)

    @property
    def answer(self) -> Answer | None:
        """The first gold answer, which is the one trained on and the one that decides the subdomain."""
        return self.answers[0] if self.answers else None

    @property
    def trainable(self) -> bool:
        """Whether a model can be trained on it, which it can't if the gold answer is not in the context."""
        return not self.answers or self.answers[0].start is not None

    def blind(self) -> Self:
        """Return the example without its answers, for a test. Extra fields go too: they can give the answer away."""
        return replace(self, answers=(), accepted=(), fields=_NO_FIELDS)
