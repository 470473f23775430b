"""From settings to the cells that they ask for. Planning trains nothing and writes nothing."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import product
from typing import Any, TypeVar

from subbench.core.contracts import MIXED, Metric, Model, Setup, Task
from subbench.core.errors import SubbenchError
from subbench.core.fingerprint import digest
from subbench.core.options import option_values
from subbench.core.recipe import Recipe
from subbench.core.registry import Registry
from subbench.core.specs import spec_of
from subbench.study import models, scoring
from subbench.study.partitions import Subdomain, partition, subdomains
from subbench.study.records import AxisRecord, CellRecord, ModelRecord, Partition, StudyRecord
from subbench.study.sampling import Pool, Sample
from subbench.study.settings import Settings
from subbench.study.splits import SplitLoader, Splits
from subbench.study.store import Store

T = TypeVar("T")


@dataclass(frozen=True)
class AxisPlan:
    """With no `partition`, the axis is pending: it is slow to fit, and this is a dry run."""

    name: str
    partition: Partition | None
    subdomains: Sequence[Subdomain]
    sizes: Sequence[int]

    @property
    def kept(self) -> dict[str, str]:
        """The subdomains of the matrix, with their rules."""
        return {subdomain.name: subdomain.rule for subdomain in self.subdomains if not subdomain.tiny}


@dataclass(frozen=True)
class Job:
    """A task, with its data and the first place that it has in a study."""

    task: Task
    cell: CellRecord
    sample: Sample
    test: Pool


@dataclass(frozen=True)
class Plan:
    """One study. `jobs` has one for each distinct cell, stored or not; `metrics` are by key."""

    settings: Settings
    record: StudyRecord
    splits: Splits
    test: Pool
    recipe: Recipe
    axes: Sequence[AxisPlan]
    metrics: Mapping[str, Metric]
    jobs: Mapping[str, Job]
    notices: Sequence[str]


class Planner:
    """Plans studies for one store."""

    def __init__(self, registry: Registry, store: Store) -> None:
        self._registry, self._store = registry, store
        self._loader = SplitLoader(registry)
        self._pins = store.pins()

    def plan(self, settings: Settings) -> Plan:
        resolve = self._registry.resolve
        # Every name is looked up before any data is read, so that a typo is refused at once.
        axes = _by_name("axes", (resolve("axis", axis) for axis in settings.axis), spec_of)
        metrics = _by_name("metrics", (resolve("metric", metric) for metric in settings.metric), spec_of)
        entries = _by_name("models", (models.entry(self._registry, m) for m in settings.model), lambda e: e.name)

        splits = self._loader.load(settings.dataset)
        test = splits.test.first(settings.eval_size)
        recipe = settings.over(models.default_recipe(splits.train.examples))
        ready = [models.prepared(entry, Setup(recipe, self._pins)) for entry in entries.values()]
        metric_records = [scoring.tried(metric, test.examples[0]) for metric in metrics.values()]
        notices = list(splits.notices)
        axis_plans = [
            _axis_plan(name, partition(axis, splits.train, test, self._store, settings.dry_run), splits, settings)
            for name, axis in axes.items()
        ]
        jobs = [job for axis in axis_plans for job in _jobs(axis, ready, splits.train, test, settings)]
        record = StudyRecord(
            dataset=splits.name,
            train=splits.train.hash,
            test=test.hash,
            axes=[AxisRecord(axis.name, axis.partition.key, axis.kept) for axis in axis_plans if axis.partition],
            models=[record for _, record in ready],
            metrics=metric_records,
            cells=[job.cell for job in jobs],
            notes=list(splits.notes),
            settings={name: _described(value) for name, value in option_values(settings).items()},
            versions=self._registry.versions,
            pins=dict(self._pins),
            created=datetime.now(UTC).isoformat(),
        )
        by_key = {record.key: metric for record, metric in zip(metric_records, metrics.values(), strict=True)}
        distinct: dict[str, Job] = {}
        for job in jobs:
            distinct.setdefault(job.task.key, job)
        return Plan(settings, record, splits, test, recipe, axis_plans, by_key, distinct, notices)


def _by_name(kind: str, components: Iterable[T], name: Callable[[T], str]) -> dict[str, T]:
    named: dict[str, T] = {}
    for component in components:
        if named.setdefault(name(component), component) != component:
            raise SubbenchError(f"Two different {kind} are named '{name(component)}'. Give each its own name.")
    return named


def _axis_plan(name: str, parts: Partition | None, splits: Splits, settings: Settings) -> AxisPlan:
    if parts is None:
        return AxisPlan(name, None, (), sorted(set(settings.sizes)))
    found = subdomains(name, parts, splits.train, settings.sizes)
    smallest = min((subdomain for subdomain in found if not subdomain.tiny), key=lambda subdomain: subdomain.train)
    if settings.exact_sizes and max(settings.sizes) > smallest.train:
        raise SubbenchError(
            f"The size {max(settings.sizes):,} is too large: the subdomain '{smallest.name}' of '{name}' has "
            f"{smallest.train:,} training examples. The largest that fits is --sizes {smallest.train}."
        )
    return AxisPlan(name, parts, found, sorted({min(size, smallest.train) for size in settings.sizes}))


def _jobs(
    axis: AxisPlan, ready: Sequence[tuple[Model, ModelRecord]], train: Pool, test: Pool, settings: Settings
) -> Iterable[Job]:
    if axis.partition is None:
        return
    labels = axis.partition.train
    for seed in range(1, settings.seeds + 1):
        mixed = [index for index in train.order(seed) if labels[index] and train.examples[index].trainable]
        orders = {name: [index for index in mixed if labels[index] == name] for name in axis.kept}
        if settings.control:
            orders[MIXED] = mixed
        for size, (model, about), (trained_on, order) in product(axis.sizes, ready, orders.items()):
            sample = Sample(train, order, size)
            key = digest(about.key, seed, sample.hash, test.hash)
            cell = CellRecord(axis.name, about.name, trained_on, size, seed, key)
            yield Job(Task(key, model, about.key, sample.hash, test.hash, seed), cell, sample, test)


def _described(value: Any) -> Any:
    """A setting as JSON."""
    if isinstance(value, tuple):
        return [_described(item) for item in value]
    if isinstance(value, str | int | float | None):
        return value
    return str(value) if hasattr(value, "__fspath__") else spec_of(value)
