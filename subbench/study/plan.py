"""From settings to the cells that they ask for. Planning trains no cell and leaves the store as it is."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import product
from typing import TypeVar

from subbench.core.contracts import Metric, Setup
from subbench.core.design import Matching
from subbench.core.errors import SubbenchError
from subbench.core.optional_members import defines
from subbench.core.options import options_of
from subbench.core.recipe import Recipe
from subbench.core.sequences import unique
from subbench.core.specs import spec_of
from subbench.registry.registry import Registry
from subbench.store.censor import Censor
from subbench.store.group_numbers import BUILT_IN_GROUPINGS, require_groups
from subbench.store.private_parts import find_private_parts
from subbench.store.records import Partition, PrivateParts, StudyRecord
from subbench.store.store import Store
from subbench.study.build_design import DesignedAxis, build_design
from subbench.study.cells import PlannedCell, model_key_on_data, plan_cells
from subbench.study.example_set import ExampleSet
from subbench.study.models import LabelledModel, PreparedModel, default_recipe, prepare_model, resolve_model
from subbench.study.partitions import CrossedAxis, PartitionedAxis, Partitioner, PendingAxis, no_axis, resolve_axis
from subbench.study.predictions_model import PredictionsModel, load_predictions
from subbench.study.remarks import Remarks
from subbench.study.scoring import check_and_record_metric
from subbench.study.settings import Settings
from subbench.study.splits import SplitLoader, Splits
from subbench.study.train_on import count_rows

Component = TypeVar("Component")


@dataclass(frozen=True)
class Plan:
    """One study, ready to be run."""

    settings: Settings
    record: StudyRecord
    splits: Splits
    recipe: Recipe
    axes: Sequence[DesignedAxis]
    pending_axes: Sequence[PendingAxis]
    fits: Mapping[str, Partition]
    """The partitions of slow axes, by fingerprint."""
    metrics: Mapping[str, Metric]
    """All that score its cells, by key."""
    cells: Mapping[str, PlannedCell]
    """Each distinct cell, stored or not, by key."""
    notices: Sequence[str]
    groups: Sequence[int | None]
    """Each test example's group, if `--group-by` names an extra field."""

    @property
    def test(self) -> ExampleSet:
        return self.splits.tested

    def count_pending_cells(self) -> int:
        """Count the cells that can be planned only once their axis is fitted."""
        settings = self.settings
        if not settings.trains:
            return 0
        rows = sum(axis.subdomain_count + settings.control for axis in self.pending_axes if axis.subdomain_count)
        if settings.train_on:
            rows = len(self.pending_axes) * sum(map(count_rows, settings.train_on))
        return rows * len(set(settings.sizes)) * settings.seeds * len(self.record.models)


@dataclass(frozen=True)
class _Components:
    """What a study's settings name."""

    axes: Sequence[CrossedAxis]
    matched_on: CrossedAxis | None
    metrics: Sequence[Metric]
    models: Sequence[LabelledModel]


class Planner:
    """Plans studies for one store."""

    def __init__(self, registry: Registry, store: Store, loader: SplitLoader) -> None:
        self._registry = registry
        self._store = store
        self._loader = loader
        self._pins = store.read_pins()

    def plan(self, settings: Settings) -> Plan:
        # Every name is looked up before any data is read, so that a typo is refused at once.
        components = self._resolve(settings)
        splits = self._loader.load(settings)
        remarks = _check_models(components.models, splits, settings)

        recipe = settings.over(default_recipe(splits, settings.trains))
        setup = Setup(recipe, self._pins, settings.trust_remote_code)
        models = [prepare_model(model, setup, settings.trains) for model in components.models]
        metrics = [*components.metrics]
        if settings.trains:  # F1 tells whether a model is undertrained.
            metrics.append(self._registry.resolve("metric", "f1"))
        metric_records = [check_and_record_metric(metric, splits.tested) for metric in metrics]
        groups = []
        if settings.group_by and settings.group_by not in BUILT_IN_GROUPINGS:
            groups = require_groups(settings.group_by, splits.tested.examples)

        partitioner = Partitioner(self._store, test_only=not settings.trains)
        fitted_axes, matched_on, pending_axes = _partition(partitioner, components, splits, settings.dry_run)
        private_parts = _find_private_parts(settings, components, splits, models)
        if self._store.published:
            censor = Censor([private_parts])
            fitted_axes = [_censor_axis(axis, censor) for axis in fitted_axes]
            matched_on = _censor_axis(matched_on, censor) if matched_on else None
        axes = [build_design(axis, matched_on, splits.train, settings) for axis in fitted_axes]
        cells = list(plan_cells(axes, models, splits, settings, self._registry.versions))

        record = StudyRecord(
            dataset=splits.name,
            train=splits.train.hash if settings.trains else None,
            test=splits.tested.hash,
            axes=[axis.record for axis in axes],
            models=[replace(model.record, key=model_key_on_data(model, splits, settings.trains)) for model in models],
            metrics=metric_records[: len(components.metrics)],
            cells=[cell.record for cell in cells],
            notes=[*_collect_notes(splits, axes), *remarks.notes],
            settings=settings.to_json(),
            versions=self._registry.versions,
            pins=dict(self._pins),
            created=datetime.now(UTC).isoformat(),
            f1=metric_records[-1].key if settings.trains else None,
            private=private_parts,
            test_extras=splits.tested.extras_hash or None,
        )
        return Plan(
            settings=settings,
            record=record,
            splits=splits,
            recipe=recipe,
            axes=axes,
            pending_axes=pending_axes,
            fits=partitioner.fits,
            metrics={record.key: metric for record, metric in zip(metric_records, metrics, strict=True)},
            cells=_first_of_each_key(cells),
            notices=remarks.notices,
            groups=groups,
        )

    def _resolve(self, settings: Settings) -> _Components:
        registry = self._registry
        axes = (resolve_axis(registry, spec) for spec in settings.axis)
        distinct_axes = _drop_repeats("axes", axes, lambda axis: axis.name)
        metrics = (registry.resolve("metric", spec) for spec in settings.metric)
        distinct_metrics = _drop_repeats("metrics", metrics, spec_of)
        predictions = load_predictions(settings.predictions, settings.encoding)
        models = [resolve_model(registry, spec) for spec in (*settings.model, *predictions)]
        distinct_models = _drop_repeats("models", models, lambda model: model.name)
        matched_on = None if settings.match is None else resolve_axis(registry, settings.match)
        return _Components(distinct_axes, matched_on, distinct_metrics, distinct_models)


def check_names(plans: Sequence[Plan]) -> None:
    """Refuse a suite whose results could not be told apart."""
    keys: dict[tuple[str, str, str], str] = {}
    for plan in plans:
        axis_names = [axis.name for axis in plan.axes] + [axis.name for axis in plan.pending_axes]
        for axis, model in product(axis_names, plan.record.models):
            first_key = keys.setdefault((plan.splits.name, axis, model.name), model.key)
            if model.key != first_key:
                raise SubbenchError(
                    f"Two studies train '{model.name}' on {axis} with different settings. "
                    f"Give each its own name, as in {model.name}:label=OTHER."
                )


def _drop_repeats(kind: str, components: Iterable[Component], name_of: Callable[[Component], str]) -> list[Component]:
    """Keep one of each component, and refuse two different ones that have the same name."""
    by_name: dict[str, Component] = {}
    for component in components:
        name = name_of(component)
        if by_name.setdefault(name, component) != component:
            how = ", as in NAME:label=OTHER" if kind == "models" else ""
            raise SubbenchError(f"Two different {kind} are named '{name}'. Give each its own name{how}.")
    return list(by_name.values())


def _check_models(models: Sequence[LabelledModel], splits: Splits, settings: Settings) -> Remarks:
    """Match the ids of predictions to the test, and say which models the recipe's flags don't reach."""
    remarks = Remarks()
    known_ids = {example.id for example in splits.test.in_file_order} | splits.unlabelled_ids
    has_recipe_flags = any(getattr(settings, name) is not None for name in options_of(Recipe))
    for labelled in models:
        if isinstance(labelled.model, PredictionsModel):
            remarks.extend(labelled.model.match_ids(splits.tested.in_file_order, known_ids))
        elif has_recipe_flags and not defines(labelled.model, "prepare"):
            remarks.notices.append(
                f"The model '{labelled.name}' takes no recipe, so flags such as --epochs don't reach it."
            )
    return remarks


def _partition(
    partitioner: Partitioner, components: _Components, splits: Splits, dry_run: bool
) -> tuple[list[PartitionedAxis], PartitionedAxis | None, list[PendingAxis]]:
    """Return the axes that are fitted, the one that they are matched on, and those that a dry run leaves pending."""
    if not components.axes:
        return [no_axis(splits.tested)], None, []
    partition = partitioner.partition_if_quick if dry_run else partitioner.partition
    axes = [partition(axis, splits) for axis in components.axes]
    fitted = [axis for axis in axes if isinstance(axis, PartitionedAxis)]
    pending = [axis for axis in axes if isinstance(axis, PendingAxis)]
    matched_on = partition(components.matched_on, splits) if components.matched_on else None
    if isinstance(matched_on, PendingAxis):
        for axis in fitted:
            pending.append(PendingAxis(Matching.name_axis(axis.name, matched_on.name), len(axis.partition.rules)))
        return [], None, pending
    return fitted, matched_on, pending


def _find_private_parts(
    settings: Settings, components: _Components, splits: Splits, prepared: Sequence[PreparedModel]
) -> PrivateParts:
    axes = [*components.axes, components.matched_on]
    factors = [factor for axis in axes if axis for factor in axis.factors]
    models = [labelled.model for labelled in components.models] + [model.model for model in prepared]
    return find_private_parts(settings.to_json(), [*factors, *components.metrics, *splits.sources, *models])


def _censor_axis(axis: PartitionedAxis, censor: Censor) -> PartitionedAxis:
    """A study that runs in a published copy is planned with the public names of its subdomains."""
    partition = censor.clean_partition(axis.partition)
    levels = {public: axis.levels[name] for name, public in zip(axis.partition.rules, partition.rules, strict=True)}
    return PartitionedAxis(axis.name, partition, levels)


def _collect_notes(splits: Splits, axes: Sequence[DesignedAxis]) -> list[str]:
    partition_notes = [note for axis in axes for note in axis.partition.notes]
    design_notes = [note for axis in axes for note in axis.notes]
    return unique([*splits.notes, *partition_notes, *design_notes])


def _first_of_each_key(cells: Iterable[PlannedCell]) -> dict[str, PlannedCell]:
    by_key: dict[str, PlannedCell] = {}
    for cell in cells:
        by_key.setdefault(cell.key, cell)
    return by_key
