"""The training and test examples of a study."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike, fspath
from typing import Any

from subbench.core.blame import blame, named
from subbench.core.contracts import Split
from subbench.core.errors import SubbenchError, Unavailable
from subbench.core.example import Example
from subbench.core.fingerprint import digest
from subbench.core.memory import collector_paused
from subbench.core.registry import Registry
from subbench.core.specs import spec_of
from subbench.data.checks import checked, overlap
from subbench.study.sampling import Pool
from subbench.study.settings import Settings

HELD_OUT_SHARE = 0.2


@dataclass(frozen=True)
class Splits:
    """`train` is empty if there is none. `notes` belong with every result; `notices` are the data check's."""

    name: str
    train: Pool
    test: Pool
    notes: tuple[str, ...]
    notices: tuple[str, ...]

    @cached_property
    def fit_on_test(self) -> str:
        """Why the training split's rules can't serve the test split, if they can't."""
        if not len(self.train):
            return "there is no training split"
        train, test = (Counter(e.language for e in pool.given).most_common(1)[0][0] for pool in (self.train, self.test))
        return "" if train == test else f"its language, {test}, is not the training split's, {train}"


class SplitLoader:
    """Reads each dataset once, however many studies use it."""

    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._loaded: list[tuple[Any, Split, Pool, list[str]]] = []

    def load(self, settings: Settings) -> Splits:
        trained, tested = self._sources(settings)
        notes = [source.note for source in (trained, tested) if getattr(source, "note", "")]
        name = " -> ".join(dict.fromkeys(spec_of(source) for source in (trained, tested) if source is not None))
        test, about_test = (Pool([]), []) if tested is None else self._pool(tested, "test")
        train, about_train = Pool([]), list[str]()
        # Scoring the whole test needs no training split.
        if trained is not None and (settings.verb != "eval" or settings.axis or tested is None):
            try:
                train, about_train = self._pool(trained, "train")
            except Unavailable as error:
                if settings.verb == "run" or tested is None:
                    raise
                raise Unavailable(f"{error} To do without it, give only --test {spec_of(tested)}.") from error
        if tested is None:
            train, test = map(Pool, _held_out(train.given))
            notes.append(f"The test split is {len(test):,} examples of {name}, held out by document.")
        if settings.verb == "eval" and settings.test is None and tested is not None and "test" not in _splits(tested):
            notes.append(f"All of {name} is scored. For the part that `run` holds out of it, give it as --train.")
        shared = overlap(train.given, test.given) if settings.verb != "eval" else []
        return Splits(name, train, test, (*dict.fromkeys(notes), *shared), (*about_train, *about_test, *shared))

    def _sources(self, settings: Settings) -> tuple[Any, Any]:
        """Where each split comes from: None for no training split, and for a test split to be held out."""
        whole, trained, tested = (
            None
            if spec is None
            else self._registry.resolve("dataset", fspath(spec) if isinstance(spec, PathLike) else spec)
            for spec in (settings.dataset, settings.train, settings.test)
        )
        if whole is None and tested is None:
            whole = self._registry.resolve("dataset", "squad") if trained is None else trained
        has = {id(source): _splits(source) for source in (whole, trained, tested)}
        if trained is not None and "train" not in has[id(trained)]:
            raise SubbenchError(f"The dataset '{trained.name}' has no training split. Give it as --test.")
        # With nothing to train, or other data to train on, all of a file is a test.
        whole_is_test = whole is not trained and (settings.verb == "eval" or trained is not None)
        if tested is None and ("test" in has[id(whole)] or whole_is_test):
            tested = whole
        if trained is None and "train" in has[id(whole)] and (tested is not whole or "test" in has[id(whole)]):
            trained = whole
        if trained is None and settings.verb == "run":
            raise SubbenchError(
                f"There is nothing to train on: '{spec_of(tested)}' is only a test. Add --train squad, "
                "or use `subbench eval`."
            )
        return trained, tested

    def _pool(self, dataset: Any, split: Split) -> tuple[Pool, list[str]]:
        for known, known_split, pool, notices in self._loaded:
            if known_split == split and known == dataset:
                return pool, notices
        with blame(named("dataset", dataset)), collector_paused():
            examples, notices = checked(dataset.load(split), "training split" if split == "train" else "test split")
        self._loaded.append((dataset, split, pool := Pool(examples), notices))
        return pool, notices


def _splits(dataset: Any) -> Sequence[str]:
    return () if dataset is None else getattr(dataset, "splits", ("train", "test"))


def _held_out(examples: Sequence[Example]) -> tuple[list[Example], list[Example]]:
    """Whole documents go to the test until it has its share. With too few titles, each passage is a document."""
    titles = Counter(example.title for example in examples if example.title)
    by_title = max(titles.values(), default=0) <= 2 * HELD_OUT_SHARE * len(examples)
    documents: dict[str, list[str]] = defaultdict(list)
    for example in examples:
        documents[(by_title and example.title) or example.context].append(example.context)
    held: list[str] = []
    for document in sorted(documents, key=digest):
        if len(held) < HELD_OUT_SHARE * len(examples):
            held += documents[document]
    passages = set(held)  # One passage may stand under two titles.
    train = [example for example in examples if example.context not in passages]
    if not train:
        raise SubbenchError("There are too few passages to hold out a test split. Give one as --test.")
    return train, [example for example in examples if example.context in passages]
