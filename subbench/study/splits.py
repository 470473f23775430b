"""Loads the training and test examples of a study."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from subbench.core.contracts import Dataset, Split
from subbench.core.errors import SubbenchError, Unavailable
from subbench.core.example import Example
from subbench.core.garbage_collection import collector_paused
from subbench.core.optional_members import DatasetDefaults, with_defaults
from subbench.core.sequences import unique
from subbench.core.specs import spec_of
from subbench.core.wording import plural
from subbench.data.answer_rows import merge_answer_rows
from subbench.data.checks import check_examples, summarize_examples
from subbench.data.unlabelled import split_off_unlabelled
from subbench.data.user_datasets import UserDataset
from subbench.registry.plugin_errors import component_errors
from subbench.registry.registry import Registry
from subbench.study.data_sources import DataSources, choose_sources, has_split
from subbench.study.example_set import ExampleSet
from subbench.study.holdout import hold_out
from subbench.study.leaks import find_on_trained_passages, split_off_leaks
from subbench.study.remarks import Remarks
from subbench.study.settings import Settings


@dataclass(frozen=True)
class Splits:
    name: str
    train: ExampleSet
    """It is empty if there is no training split."""
    test: ExampleSet
    tested: ExampleSet
    """All of `test`, or the sample of it that `--eval-size` asks for."""
    notes: Sequence[str]
    """What belongs with every result."""
    summaries: Sequence[str]
    """What was read from the user's own data."""
    notices: Sequence[str]
    unlabelled_ids: frozenset[str]
    sources: Sequence[Dataset]

    @cached_property
    def why_fit_on_test(self) -> str:
        """The reason why the training split's rules can't serve the test split. It is empty if they can."""
        if not len(self.train):
            return "there is no training split"
        train_language = _main_language(self.train)
        test_language = _main_language(self.test)
        if train_language == test_language:
            return ""
        return f"its language, {test_language}, is not the training split's, {train_language}"


@dataclass(frozen=True)
class _LoadedSplit:
    examples: ExampleSet
    summaries: Sequence[str] = ()
    remarks: Remarks = field(default_factory=Remarks)
    unlabelled: Sequence[Example] = ()


_NO_SPLIT = _LoadedSplit(ExampleSet([]))


class SplitLoader:
    """Reads and divides each dataset once, however many studies use it."""

    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        # These are lists, and not dicts, because a dataset need not be hashable.
        self._loaded: list[tuple[object, _LoadedSplit]] = []
        self._divided: list[tuple[object, Splits]] = []

    def load(self, settings: Settings) -> Splits:
        sources = choose_sources(self._registry, settings)
        request = (
            sources,
            settings.verb,
            bool(settings.axis),
            settings.group_by,
            settings.eval_size,
            bool(settings.abstain),
        )
        for earlier_request, splits in self._divided:
            if earlier_request == request:
                return splits
        with collector_paused():
            splits = self._divide(sources, settings)
        self._divided.append((request, splits))
        return splits

    def _divide(self, sources: DataSources, settings: Settings) -> Splits:
        name = " -> ".join(unique(map(spec_of, sources.datasets)))
        dataset_notes = [with_defaults(dataset, DatasetDefaults).note for dataset in sources.datasets]
        remarks = Remarks(notes=[note for note in dataset_notes if note])
        for_training, for_test = self._load_both(sources, settings)
        remarks.extend(for_training.remarks)
        remarks.extend(for_test.remarks)

        train, test = for_training.examples, for_test.examples
        is_held_out = sources.test is None
        if is_held_out:
            train, test = map(ExampleSet, hold_out(train.in_file_order, settings.group_by))
        tested = test.sample_for_testing(settings.eval_size)
        remarks.notes += _describe_test(name, len(tested), len(test), is_held_out)
        if is_held_out and has_split(sources.train, "test"):
            name += " (held out)"  # So that no table passes these scores off as those of its own test split.

        if settings.verb == "eval":
            if settings.test is None and not is_held_out and not has_split(sources.test, "test"):
                remarks.notes.append(f"No part of {name} is held out. For the part that `run` tests on, give --train.")
        elif len(train):
            train = _remove_leaks(train, test, tested, remarks)
        return Splits(
            name,
            train,
            test,
            tested,
            notes=unique(remarks.notes),
            summaries=[*for_training.summaries, *for_test.summaries],
            notices=remarks.notices,
            unlabelled_ids=frozenset(example.id for example in for_test.unlabelled),
            sources=sources.datasets,
        )

    def _load_both(self, sources: DataSources, settings: Settings) -> tuple[_LoadedSplit, _LoadedSplit]:
        """Return what is read for training and what is read for the test."""
        abstain = bool(settings.abstain)
        if sources.test is None:
            return self._load_split(sources.datasets[0], "train", "dataset", abstain), _NO_SPLIT
        for_test = self._load_split(sources.test, "test", "test split", abstain)
        # Scoring the whole test needs no training split.
        if sources.train is None or (settings.verb == "eval" and not settings.axis):
            return _NO_SPLIT, for_test
        try:
            return self._load_split(sources.train, "train", "training split", abstain), for_test
        except Unavailable as error:
            if settings.trains:
                raise
            raise Unavailable(f"{error} To do without it, give only --test {spec_of(sources.test)}.") from error

    def _load_split(self, dataset: Dataset, split: Split, name_in_errors: str, abstain: bool) -> _LoadedSplit:
        request = dataset, split, name_in_errors, abstain
        for earlier_request, loaded in self._loaded:
            if earlier_request == request:
                return loaded
        with component_errors("dataset", dataset):
            examples, notices = check_examples(dataset.load(split), name_in_errors)
        if isinstance(dataset, UserDataset):
            loaded = _check_user_data(dataset.name, examples, notices, abstain)
        else:
            loaded = _LoadedSplit(ExampleSet(examples), remarks=Remarks(notices=list(notices)))
        self._loaded.append((request, loaded))
        return loaded


def _check_user_data(name: str, examples: Sequence[Example], notices: Sequence[str], abstain: bool) -> _LoadedSplit:
    """Leave out the rows that nobody labelled, and say what was read."""
    examples, merges = merge_answer_rows(examples, name)
    examples, unlabelled = split_off_unlabelled(examples, abstain)
    summary, slips = summarize_examples(examples, name)
    remarks = Remarks(notices=[*merges, *slips, *notices])
    remarks.add_about(
        unlabelled,
        f"{name}: left out as unlabelled, with a blank answer: {plural(len(unlabelled), 'row')}. A blank means "
        "unanswerable only if 1% of the rows have one or --abstain is given, and is_impossible is not false",
    )
    return _LoadedSplit(ExampleSet(examples), [summary], remarks, unlabelled)


def _describe_test(name: str, tested: int, available: int, is_held_out: bool) -> list[str]:
    sample = f"a sample of {plural(tested, 'example')}"
    if is_held_out:
        examples = plural(tested, "example") if tested == available else sample
        return [f"The test split is {examples} of {name}, held out by document."]
    return [] if tested == available else [f"Scores are on {sample} of the test split."]


def _remove_leaks(train: ExampleSet, test: ExampleSet, tested: ExampleSet, remarks: Remarks) -> ExampleSet:
    """Leaks of the whole test split go, so that a sample does not depend on --eval-size."""
    kept, leaks = split_off_leaks(train.in_file_order, test.in_file_order)
    if not kept:
        raise SubbenchError(
            f"There is nothing to train on: all {len(train):,} training examples are also in the test split. "
            "Give other data as --test, or leave --test out to hold a part out."
        )
    remarks.add_about(
        leaks, f"Never drawn, since the test split has them too: {plural(len(leaks), 'training example')}"
    )
    familiar = find_on_trained_passages(kept, tested.in_file_order)
    remarks.add_about(
        familiar, f"{len(familiar):,} new test questions are on passages that the training split also has"
    )
    return ExampleSet(kept) if leaks else train


def _main_language(examples: ExampleSet) -> str:
    return Counter(example.language for example in examples.in_file_order).most_common(1)[0][0]
