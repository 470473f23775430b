"""From settings to the cells that they ask for. Planning trains no cell and leaves the store as it is."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import product
from typing import TypeVar

from subbench.core.contracts import MIXED, Metric, Model, Setup, Task
from subbench.core.errors import SubbenchError
from subbench.core.hashing import digest
from subbench.core.options import options_of
from subbench.core.recipe import Recipe
from subbench.core.specs import spec_of
from subbench.execution import scoring
from subbench.registry.plugin_errors import is_built_in
from subbench.registry.registry import Registry
from subbench.registry.worker_requirements import Requirements, requirements_of
from subbench.store.censor import Censor, private_parts
from subbench.store.records import AxisRecord, CellRecord, ModelRecord, Partition, StudyRecord
from subbench.store.store import Store
from subbench.store.test_groups import BUILT_IN_GROUPINGS, field_groups
from subbench.study import models, predictions_model
from subbench.study.design import AxisPlan, axis_plan
from subbench.study.partitions import Partitioner, PendingPartition, resolve_axis
from subbench.study.sampling import ExampleSet, Sample, with_extras
from subbench.study.settings import Settings
from subbench.study.splits import SplitLoader, Splits

T = TypeVar("T")
Ready = Sequence[tuple[Model, ModelRecord]]


@dataclass(frozen=True)
class PlannedCell:
    """A task, with its data and the first place that it has in a study."""

    task: Task
    cell: CellRecord
    sample: Sample
    test: ExampleSet


@dataclass(frozen=True)
class Plan:
    """One study. `jobs` has one for each distinct cell, stored or not; `metrics` and `fits` are by key."""

    settings: Settings
    record: StudyRecord
    splits: Splits
    test: ExampleSet
    recipe: Recipe
    axes: Sequence[AxisPlan]
    fits: Mapping[str, Partition]
    metrics: Mapping[str, Metric]
    jobs: Mapping[str, PlannedCell]
    notices: Sequence[str]
    groups: Sequence[int | None]
    """Of the test examples, if `--group-by` names an extra field."""

    @property
    def pending(self) -> int:
        """Cells that can be planned only once their axis is fitted."""
        rows = [
            (axis.partition.subdomains + self.settings.control) * len(axis.sizes)
            for axis in self.axes
            if isinstance(axis.partition, PendingPartition)
            and axis.partition.subdomains
            and self.settings.verb == "run"
        ]
        return sum(rows) * self.settings.seeds * len(self.record.models)


class Planner:
    """Plans studies for one store."""

    def __init__(self, registry: Registry, store: Store, loader: SplitLoader) -> None:
        self._registry, self._store = registry, store
        self._loader = loader
        self._pins = store.pins()

    def plan(self, settings: Settings) -> Plan:
        registry, trains = self._registry, settings.verb == "run"
        # Every name is looked up before any data is read, so that a typo is refused at once.
        axes = by_name("axes", (resolve_axis(registry, axis) for axis in settings.axis), lambda axis: axis.name)
        metrics = by_name("metrics", (registry.resolve("metric", metric) for metric in settings.metric), spec_of)
        files = [
            predictions_model.load_predictions(one, n, settings.encoding)
            for n, one in enumerate(predictions_model.split_into_systems(settings.predictions), 1)
        ]
        entries = [models.resolve_model(registry, model) for model in (*settings.model, *files)]
        entries = list(by_name("models", entries, lambda entry: entry.name).values())

        splits = self._loader.load(settings)
        test = splits.tested
        known_ids = {example.id for example in splits.test.given} | splits.unlabelled_ids
        findings = [finding for file in files for finding in file.compare(test.given, known_ids)]
        recipe = settings.over(models.default_recipe(splits, trains))
        setup = Setup(recipe, self._pins, settings.trust_remote_code)
        ready = [models.prepare_model(entry, setup, trains) for entry in entries]
        scored = [*metrics.values(), *([registry.resolve("metric", "f1")] if trains else [])]
        metric_records = [scoring.check_and_record_metric(metric, test) for metric in scored]
        by_field = settings.group_by not in (None, *BUILT_IN_GROUPINGS)
        groups = field_groups(str(settings.group_by), test.examples) if by_field else []

        partitioner = Partitioner(self._store, dry_run=settings.dry_run, test_only=not trains)
        parts = {name: partitioner.partition(axis, splits, test) for name, axis in axes.items()}
        sides = [side for axis in axes.values() for side in axis.axes]
        components = [*sides, *metrics.values(), *splits.sources, *(e.model for e in entries), *(m for m, _ in ready)]
        private = private_parts(settings.described(), components)
        if self._store.published:
            censor = Censor([private])
            parts = {name: censor.partition(p) if isinstance(p, Partition) else p for name, p in parts.items()}
        parts = parts or {"": Partition(test.hash, {}, {}, [], [None] * len(test), [])}
        plans = [axis_plan(name, partition, splits.train, settings) for name, partition in parts.items()]
        fitted = [(plan, plan.partition) for plan in plans if isinstance(plan.partition, Partition)]
        needs = {about.key: requirements_of(model, registry.versions) for model, about in ready}
        jobs = [job for plan in plans for job in _jobs(plan, ready, needs, splits.train, test, settings)]
        notes = [*splits.notes, *(note for _, partition in fitted for note in partition.notes)]
        notes += [note for plan in plans for note in plan.notes]
        record = StudyRecord(
            dataset=splits.name,
            train=splits.train.hash if trains else None,
            test=test.hash,
            axes=[AxisRecord(p.name, found.key, {s: found.test_rules[s] for s in p.kept}) for p, found in fitted],
            models=[
                replace(about, key=_key_on_data(model, about, splits.train, test, trains)) for model, about in ready
            ],
            metrics=metric_records[: len(metrics)],
            cells=[job.cell for job in jobs],
            notes=[*dict.fromkeys(notes), *(note for note, _ in findings)],
            settings=settings.described(),
            versions=registry.versions,
            pins=dict(self._pins),
            created=datetime.now(UTC).isoformat(),
            f1=metric_records[-1].key if trains else None,
            private=private,
        )
        notices = [notice for _, notice in findings]
        if any(getattr(settings, name) is not None for name in options_of(Recipe)):
            fixed = [e.name for e in entries if not hasattr(e.model, "prepare") and e.model not in files]
            notices += [
                f"The model '{name}' takes no recipe, so flags such as --epochs don't reach it." for name in fixed
            ]
        by_key = {record.key: metric for record, metric in zip(metric_records, scored, strict=True)}
        distinct: dict[str, PlannedCell] = {}
        for job in jobs:
            distinct.setdefault(job.task.key, job)
        return Plan(settings, record, splits, test, recipe, plans, partitioner.fits, by_key, distinct, notices, groups)


def check_names(plans: Sequence[Plan]) -> None:
    """The rows of a suite's studies must be told apart."""
    keys: dict[tuple[str, str, str], str] = {}
    for plan in plans:
        for axis, model in product(plan.axes, plan.record.models):
            if keys.setdefault((plan.splits.name, axis.name, model.name), model.key) != model.key:
                raise SubbenchError(
                    f"Two studies train '{model.name}' on {axis.name} with different settings. "
                    f"Give each its own name, as in {model.name}:label=OTHER."
                )


def by_name(kind: str, components: Iterable[T], name: Callable[[T], str]) -> dict[str, T]:
    named: dict[str, T] = {}
    for component in components:
        if named.setdefault(name(component), component) != component:
            how = ", as in NAME:label=OTHER" if kind == "models" else ""
            raise SubbenchError(f"Two different {kind} are named '{name(component)}'. Give each its own name{how}.")
    return named


def _jobs(
    axis: AxisPlan,
    ready: Ready,
    needs: Mapping[str, Requirements],
    train: ExampleSet,
    test: ExampleSet,
    settings: Settings,
) -> Iterator[PlannedCell]:
    trains = settings.verb == "run"
    test_name = with_extras(test.hash, test.row_numbers_hash)
    for (seed, trained_on, sample), (model, about) in product(_samples(axis, train, settings), ready):
        key = digest(_key_on_data(model, about, train, test, trains), seed, sample.hash, test.hash)
        sample_name = with_extras(sample.hash, sample.pool.extras_hash)
        cell = CellRecord(axis.name, about.name, trained_on, sample.size, seed, key)
        work = round(training_cost(model) * sample.size + len(test))
        task = Task(key, model, about.key, sample_name, test_name, seed, settings.keep_models, work, needs[about.key])
        yield PlannedCell(task, cell, sample, test)


def _key_on_data(model: Model, record: ModelRecord, train: ExampleSet, test: ExampleSet, trains: bool) -> str:
    """Any model but a built-in one may read row numbers and the extra fields of its sample, so they are part of it."""
    if is_built_in(model):
        return record.key
    return with_extras(record.key, train.extras_hash if trains else "", test.row_numbers_hash)


def training_cost(model: Model) -> float:
    """Of one example, in predictions. A backward pass costs two forward ones."""
    return 3 * (epochs if isinstance(epochs := getattr(model, "epochs", None), int | float) and epochs > 0 else 1)


def _samples(axis: AxisPlan, train: ExampleSet, settings: Settings) -> Iterator[tuple[int, str, Sample]]:
    if settings.verb == "eval":
        yield 1, "", Sample(ExampleSet([]), (), 0)
    elif isinstance(axis.partition, Partition):
        for seed in range(1, settings.seeds + 1):
            orders = train.orders(seed, axis.partition.train, axis.kept)
            for size, (name, order) in product(axis.sizes, orders.items()):
                if settings.control or name != MIXED:
                    yield seed, name, Sample(train, order, size)
