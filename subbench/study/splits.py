"""The training and test examples of a study."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from subbench.core.contracts import Split
from subbench.core.errors import SubbenchError, Unavailable
from subbench.core.example import Example
from subbench.core.garbage_collection import collector_paused
from subbench.core.options import flag_name, options_of
from subbench.core.specs import spec_of
from subbench.core.wording import plural
from subbench.data.answer_rows import merge_answer_rows
from subbench.data.checks import check_examples, summarize_examples
from subbench.data.unlabelled import split_off_unlabelled
from subbench.data.user_datasets import UserDataset
from subbench.registry.plugin_errors import component_errors
from subbench.registry.registry import Registry
from subbench.study.holdout import hold_out
from subbench.study.leaks import on_trained_passages, split_off_leaks
from subbench.study.sampling import ExampleSet
from subbench.study.settings import Settings


@dataclass(frozen=True)
class Splits:
    """`train` is empty if there is none. `tested` is all of `test`, or the sample of it that `--eval-size` asks for.

    `notes` belong with every result. The data check says what was `read`, and has `notices`.
    """

    name: str
    train: ExampleSet
    test: ExampleSet
    tested: ExampleSet
    notes: tuple[str, ...]
    read: tuple[str, ...]
    notices: tuple[str, ...]
    unlabelled_ids: frozenset[str]
    sources: Sequence[Any]

    @cached_property
    def fit_on_test(self) -> str:
        """Why the training split's rules can't serve the test split, if they can't."""
        if not len(self.train):
            return "there is no training split"
        train, test = (Counter(e.language for e in pool.given).most_common(1)[0][0] for pool in (self.train, self.test))
        return "" if train == test else f"its language, {test}, is not the training split's, {train}"


@dataclass
class _Findings:
    """`notes` go with the results. `notices` may name examples, so they are only printed."""

    notes: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)

    def add(self, sentence: str, examples: Sequence[Example]) -> None:
        if examples:
            self.notes.append(f"{sentence}.")
            self.notices.append(f"{sentence} (first ids: {', '.join(example.id for example in examples[:3])}).")


@dataclass(frozen=True)
class _Loaded:
    pool: ExampleSet
    read: Sequence[str] = ()
    notices: Sequence[str] = ()
    unlabelled: Sequence[Example] = ()


_NOTHING = _Loaded(ExampleSet([]))


class SplitLoader:
    """Reads and divides each dataset once, however many studies use it."""

    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._loaded: list[tuple[tuple[Any, ...], _Loaded]] = []
        self._splits: list[tuple[tuple[Any, ...], Splits]] = []

    def load(self, settings: Settings) -> Splits:
        sources = _sources(settings, *self._datasets(settings))
        choices = settings.verb, bool(settings.axis), settings.group_by, settings.eval_size, bool(settings.abstain)
        request = (*sources, *choices)
        for known_request, splits in self._splits:
            if known_request == request:
                return splits
        with collector_paused():
            splits = self._split(settings, *sources)
        self._splits.append((request, splits))
        return splits

    def _split(self, settings: Settings, train_source: Any, test_source: Any) -> Splits:
        sources = [source for source in (train_source, test_source) if source is not None]
        name = " -> ".join(dict.fromkeys(map(spec_of, sources)))
        findings = _Findings(notes=[source.note for source in sources if getattr(source, "note", "")])
        for_training, for_test = self._load_both(settings, train_source, test_source)
        for source, loaded in (train_source, for_training), (test_source, for_test):
            if loaded.unlabelled:
                findings.add(_about_unlabelled(source, loaded.unlabelled), loaded.unlabelled)

        train, test = for_training.pool, for_test.pool
        if test_source is None:
            train, test = map(ExampleSet, hold_out(train.given, settings.group_by))
        tested = test.first(settings.eval_size)
        findings.notes += _about_the_test(name, len(tested), len(test), is_held_out=test_source is None)
        if test_source is None and "test" in splits_of(train_source):
            name += " (held out)"  # So that no table passes these scores off as those of its own test split.
        if settings.verb == "eval" and settings.test is None and splits_of(test_source) == ("train",):
            findings.notes.append(f"No part of {name} is held out. For the part that `run` tests on, give --train.")
        if settings.verb != "eval" and len(train):
            train = _without_leaks(train, test, tested, findings)
        return Splits(
            name,
            train,
            test,
            tested,
            notes=tuple(dict.fromkeys(findings.notes)),
            read=(*for_training.read, *for_test.read),
            notices=(*for_training.notices, *for_test.notices, *findings.notices),
            unlabelled_ids=frozenset(example.id for example in for_test.unlabelled),
            sources=sources,
        )

    def _load_both(self, settings: Settings, train_source: Any, test_source: Any) -> tuple[_Loaded, _Loaded]:
        abstain = bool(settings.abstain)
        if test_source is None:
            return self._load(train_source, "train", "dataset", abstain), _NOTHING
        for_test = self._load(test_source, "test", "test split", abstain)
        # Scoring the whole test needs no training split.
        if train_source is None or (settings.verb == "eval" and not settings.axis):
            return _NOTHING, for_test
        try:
            return self._load(train_source, "train", "training split", abstain), for_test
        except Unavailable as error:
            if settings.verb == "run":
                raise
            raise Unavailable(f"{error} To do without it, give only --test {spec_of(test_source)}.") from error

    def _datasets(self, settings: Settings) -> list[Any]:
        """Those of --dataset, --train and --test."""
        specs = [settings.dataset, settings.train, settings.test]
        if all(spec is None for spec in specs):
            specs[0] = "squad"
        datasets = [None if spec is None else self._registry.resolve("dataset", spec) for spec in specs]
        flags = {name: value for name in options_of(UserDataset) if (value := getattr(settings, name))}
        if not any(isinstance(dataset, UserDataset) for dataset in datasets):
            for name in flags.keys() - ({"encoding"} if settings.predictions else set()):
                raise SubbenchError(f"{flag_name(name)} is for your own data, and none is given. Leave it out.")
        return [
            replace(one, **{name: getattr(one, name) or value for name, value in flags.items()})
            if isinstance(one, UserDataset)
            else one
            for one in datasets
        ]

    def _load(self, dataset: Any, split: Split, called: str, abstain: bool) -> _Loaded:
        request = dataset, split, called, abstain
        for known_request, loaded in self._loaded:
            if known_request == request:
                return loaded
        with component_errors("dataset", dataset):
            examples, notices = check_examples(dataset.load(split), called)
        if isinstance(dataset, UserDataset):
            examples, merges = merge_answer_rows(examples, dataset.name)
            examples, unlabelled = split_off_unlabelled(examples, abstain)
            read, slips = summarize_examples(examples, dataset.name)
            loaded = _Loaded(ExampleSet(examples), [read], merges + slips + notices, unlabelled)
        else:
            loaded = _Loaded(ExampleSet(examples), notices=notices)
        self._loaded.append((request, loaded))
        return loaded


def _sources(settings: Settings, whole: Any, trained: Any, tested: Any) -> tuple[Any, Any]:
    """Where each split comes from: None for no training split, and for a test split to be held out."""
    if trained is not None and "train" not in splits_of(trained):
        raise SubbenchError(f"The dataset '{trained.name}' has no training split. Give it as --test.")
    if whole is None and tested is None:
        return trained, None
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


def splits_of(dataset: Any) -> tuple[str, ...]:
    return () if dataset is None else tuple(getattr(dataset, "splits", ("train", "test")))


def _about_unlabelled(source: Any, unlabelled: Sequence[Example]) -> str:
    return (
        f"{source.name}: left out as unlabelled, since under 1% of its rows have a blank answer: "
        f"{plural(len(unlabelled), 'row')}. With --abstain, a blank answer means unanswerable"
    )


def _about_the_test(name: str, tested: int, available: int, is_held_out: bool) -> list[str]:
    sample = f"a sample of {plural(tested, 'example')}"
    if is_held_out:
        examples = plural(tested, "example") if tested == available else sample
        return [f"The test split is {examples} of {name}, held out by document."]
    return [] if tested == available else [f"Scores are on {sample} of the test split."]


def _without_leaks(train: ExampleSet, test: ExampleSet, tested: ExampleSet, findings: _Findings) -> ExampleSet:
    """Leaks of the whole test split go, so that a sample does not depend on --eval-size."""
    kept, leaks = split_off_leaks(train.given, test.given)
    if not kept:
        raise SubbenchError(
            f"There is nothing to train on: all {len(train):,} training examples are also in the test split. "
            "Give other data as --test, or leave --test out to hold a part out."
        )
    findings.add(f"Never drawn, since the test split has them too: {plural(len(leaks), 'training example')}", leaks)
    familiar = on_trained_passages(kept, tested.given)
    findings.add(f"{len(familiar):,} new test questions are on passages that the training split also has", familiar)
    return ExampleSet(kept) if leaks else train
