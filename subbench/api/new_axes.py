"""Lets the verbs that read stores take an `--axis` that no study had."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from subbench.analysis.filter_studies import match_names
from subbench.analysis.load import build_scored_matrices, list_axis_names, load_matrices, load_studies
from subbench.analysis.loaded_study import LoadedStudy
from subbench.analysis.matrix import Matrix
from subbench.analysis.recut import recut_study
from subbench.core.errors import SubbenchError
from subbench.core.example import Example
from subbench.registry.registry import Registry
from subbench.store.store_set import StoreSet
from subbench.study.example_set import ExampleSet
from subbench.study.partitions import CrossedAxis, PartitionedAxis, Partitioner, resolve_axis
from subbench.study.settings import ViewSettings
from subbench.study.splits import Splits


def load_view(stores: StoreSet, view: ViewSettings) -> list[Matrix]:
    """Return the matrices that a command asks for. An axis that no store has is cut from the stored test examples."""
    new_axes = find_new_axes(view.axis, list_axis_names(stores, view.older)) if view.axis else {}
    if not new_axes:
        return load_matrices(stores, view)
    stored_axes = tuple(name for name in view.axis if name not in new_axes)
    studies = load_studies(stores, replace(view, axis=stored_axes)) if stored_axes else []
    uncut = load_studies(stores, replace(view, axis=()))
    cutter = Cutter(view.plugin)
    for spec, absence in new_axes.items():
        studies += cutter.cut_where_possible(uncut, spec, absence)
    return build_scored_matrices(studies, stores)


def find_new_axes(requested: Sequence[str], stored: Iterable[str]) -> dict[str, str]:
    """Return those of the `requested` axes that are not `stored`, each with a sentence that says so."""
    names = list(stored)
    new_axes = {}
    for spec in requested:
        try:
            match_names("axis", [spec], names)
        except SubbenchError as absence:
            new_axes[spec] = str(absence)
    return new_axes


class Cutter:
    """Fits axes on stored test examples. It loads the plugins only when it is first used."""

    def __init__(self, plugin_files: Sequence[Path]) -> None:
        self._plugin_files = plugin_files
        self._fits: dict[tuple[str, str], PartitionedAxis] = {}

    @cached_property
    def _registry(self) -> Registry:
        return Registry(self._plugin_files)

    def cut(self, study: LoadedStudy, spec: str, absence: str) -> LoadedStudy:
        """`absence` says that the stores lack the axis. It opens any error, since the name may only be misspelt."""
        registry = self._registry
        key = study.record.test, spec
        try:
            if key not in self._fits:
                self._fits[key] = _fit_on_stored_test(resolve_axis(registry, spec), study)
        except SubbenchError as error:
            raise SubbenchError(f"{absence} Nor can {study.record.dataset} be cut by it now. {error}") from error
        axis = self._fits[key]
        return recut_study(study, axis.name, axis.partition, axis.levels)

    def cut_where_possible(self, studies: Sequence[LoadedStudy], spec: str, absence: str) -> list[LoadedStudy]:
        """Leave out, with a note, the studies that can't be cut. If none can, that is an error."""
        recut = []
        errors = {}
        for study in studies:
            try:
                recut.append(self.cut(study, spec, absence))
            except SubbenchError as error:
                errors[study.record.dataset] = error
        if errors and not recut:
            raise next(iter(errors.values()))
        notes = [f"{spec} leaves out {dataset}. {error.__cause__}" for dataset, error in errors.items()]
        return [replace(study, record=replace(study.record, notes=[*study.record.notes, *notes])) for study in recut]


def _fit_on_stored_test(axis: CrossedAxis, study: LoadedStudy) -> PartitionedAxis:
    """A store holds no training examples, so the test examples decide the axis's rules."""
    examples = study.read_examples()
    if examples is None:
        raise SubbenchError("A published copy holds no text to fit an axis on. Give the full store.")
    test = ExampleSet(examples)
    splits = Splits(study.record.dataset, ExampleSet([]), test, test, (), (), (), frozenset(), ())
    fitted = Partitioner(test_only=True).partition(axis, splits)
    if not any(fitted.partition.test):
        raise SubbenchError(f"None of its test examples is in a subdomain of '{axis.name}'. Choose another axis.")
    labels = _in_stored_order(fitted.partition.test, test, examples)
    return replace(fitted, partition=replace(fitted.partition, test=labels))


def _in_stored_order(labels: Sequence[str | None], test: ExampleSet, stored: Sequence[Example]) -> list[str | None]:
    """Scores are in the order in which the examples were stored, which another release may have chosen."""
    label_by_identity = {id(example): label for example, label in zip(test.examples, labels, strict=True)}
    return [label_by_identity[id(example)] for example in stored]
