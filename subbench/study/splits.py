"""The training and test examples of a study."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from subbench.core.blame import blame, named
from subbench.core.contracts import Split
from subbench.core.errors import SubbenchError, Unavailable
from subbench.core.example import Example
from subbench.core.fingerprint import digest
from subbench.core.grouping import grouped
from subbench.core.memory import collector_paused
from subbench.core.options import flag, options_of
from subbench.core.registry import Registry
from subbench.core.specs import spec_of
from subbench.core.text import composed
from subbench.data.checks import checked, overlap, summary
from subbench.data.own import OwnData
from subbench.study.sampling import Pool
from subbench.study.settings import Settings

HELD_OUT_SHARE = 0.2


@dataclass(frozen=True)
class Splits:
    """`train` is empty if there is none. `notes` belong with every result; the data check says what was `read`,
    and has `notices`.
    """

    name: str
    train: Pool
    test: Pool
    notes: tuple[str, ...]
    read: tuple[str, ...]
    notices: tuple[str, ...]

    @cached_property
    def fit_on_test(self) -> str:
        """Why the training split's rules can't serve the test split, if they can't."""
        if not len(self.train):
            return "there is no training split"
        train, test = (Counter(e.language for e in pool.given).most_common(1)[0][0] for pool in (self.train, self.test))
        return "" if train == test else f"its language, {test}, is not the training split's, {train}"


@dataclass(frozen=True)
class _Loaded:
    pool: Pool
    read: Sequence[str] = ()
    notices: Sequence[str] = ()


class SplitLoader:
    """Reads each dataset once, however many studies use it."""

    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._loaded: list[tuple[tuple[Any, Split, str], _Loaded]] = []

    def load(self, settings: Settings) -> Splits:
        trained, tested = _sources(settings, *self._datasets(settings))
        notes = [source.note for source in (trained, tested) if getattr(source, "note", "")]
        name = " -> ".join(dict.fromkeys(spec_of(source) for source in (trained, tested) if source is not None))
        for_test = _Loaded(Pool([])) if tested is None else self._load(tested, "test", "test split")
        for_training = _Loaded(Pool([]))
        # Scoring the whole test needs no training split.
        if trained is not None and (settings.verb != "eval" or settings.axis or tested is None):
            try:
                for_training = self._load(trained, "train", "dataset" if tested is None else "training split")
            except Unavailable as error:
                if settings.verb == "run" or tested is None:
                    raise
                raise Unavailable(f"{error} To do without it, give only --test {spec_of(tested)}.") from error
        train, test = for_training.pool, for_test.pool
        if tested is None:
            train, test = map(Pool, _held_out(train.given))
            notes.append(f"The test split is {len(test):,} examples of {name}, held out by document.")
        if settings.verb == "eval" and settings.test is None and tested is not None and "test" not in splits_of(tested):
            notes.append(f"All of {name} is scored. For the part that `run` holds out of it, give it as --train.")
        shared = overlap(train.given, test.given) if settings.verb != "eval" else []
        return Splits(
            name,
            train,
            test,
            notes=(*dict.fromkeys(notes), *(note for note, _ in shared)),
            read=(*for_training.read, *for_test.read),
            notices=(*for_training.notices, *for_test.notices, *(notice for _, notice in shared)),
        )

    def _datasets(self, settings: Settings) -> list[Any]:
        """Those of --dataset, --train and --test."""
        specs = [settings.dataset, settings.train, settings.test]
        if all(spec is None for spec in specs):
            specs[0] = "squad"
        datasets = [None if spec is None else self._registry.resolve("dataset", spec) for spec in specs]
        flags = {name: value for name in options_of(OwnData) if (value := getattr(settings, name))}
        if not any(isinstance(dataset, OwnData) for dataset in datasets):
            for name in flags.keys() - ({"encoding"} if settings.predictions else set()):
                raise SubbenchError(f"{flag(name)} is for your own data, and none is given. Leave it out.")
        return [
            replace(one, **{name: getattr(one, name) or value for name, value in flags.items()})
            if isinstance(one, OwnData)
            else one
            for one in datasets
        ]

    def _load(self, dataset: Any, split: Split, called: str) -> _Loaded:
        for known, loaded in self._loaded:
            if known == (dataset, split, called):
                return loaded
        with blame(named("dataset", dataset)), collector_paused():
            examples, notices = checked(dataset.load(split), called)
            read, slips = summary(examples, dataset.name) if isinstance(dataset, OwnData) else ("", [])
        loaded = _Loaded(Pool(examples), [read] if read else [], slips + notices)
        self._loaded.append(((dataset, split, called), loaded))
        return loaded


def _sources(settings: Settings, whole: Any, trained: Any, tested: Any) -> tuple[Any, Any]:
    """Where each split comes from: None for no training split, and for a test split to be held out."""
    if trained is not None and "train" not in splits_of(trained):
        raise SubbenchError(f"The dataset '{trained.name}' has no training split. Give it as --test.")
    if whole is None and tested is None:
        return trained, trained if "test" in splits_of(trained) else None
    has_train, has_test = ("train" in splits_of(whole)), ("test" in splits_of(whole))
    # With nothing to train, or other data to train on, all of a file is a test.
    if tested is None and (has_test or settings.verb == "eval" or trained is not None):
        tested, has_train = whole, has_train and has_test
    if trained is None and has_train:
        trained = whole
    if trained is None and settings.verb == "run":
        raise SubbenchError(
            f"There is nothing to train on: '{spec_of(tested)}' is only a test. Add --train squad, "
            "or use `subbench eval`."
        )
    return trained, tested


def splits_of(dataset: Any) -> Sequence[str]:
    return () if dataset is None else getattr(dataset, "splits", ("train", "test"))


def _held_out(examples: Sequence[Example]) -> tuple[list[Example], list[Example]]:
    """Whole documents go to the test until it has its share. With too few titles, each passage is a document."""
    titles = Counter(composed(example.title) for example in examples if example.title)
    by_title = max(titles.values(), default=0) <= 2 * HELD_OUT_SHARE * len(examples)
    documents = grouped(examples, lambda example: composed((by_title and example.title) or example.context))
    held: list[str] = []
    for document in sorted(documents, key=digest):
        if len(held) < HELD_OUT_SHARE * len(examples):
            held += [composed(example.context) for example in documents[document]]
    passages = set(held)  # One passage may stand under two titles.
    train = [example for example in examples if composed(example.context) not in passages]
    if not train:
        raise SubbenchError("There are too few passages to hold out a test split. Give one as --test.")
    return train, [example for example in examples if composed(example.context) in passages]
