"""Multiplies a design by the models and the seeds, and gives each cell its key."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

from subbench.core.contracts import Model, Task
from subbench.core.design import TrainingSet
from subbench.core.hashing import digest
from subbench.core.optional_members import ModelDefaults, with_defaults
from subbench.registry.plugin_errors import is_built_in
from subbench.registry.worker_requirements import list_requirements
from subbench.store.records import CellRecord
from subbench.study.build_design import DesignedAxis
from subbench.study.example_set import ExampleSet, extend_key
from subbench.study.models import PreparedModel
from subbench.study.sampling import Sample
from subbench.study.settings import Settings
from subbench.study.splits import Splits

_PASSES_IN_A_STEP = 3  # A backward pass costs two forward ones.


@dataclass(frozen=True)
class PlannedCell:
    """A task for a worker, with its data and its place in a study."""

    task: Task
    record: CellRecord
    row: TrainingSet
    sample: Sample
    test: ExampleSet

    @property
    def key(self) -> str:
        return self.task.key


def plan_cells(
    axes: Sequence[DesignedAxis],
    models: Sequence[PreparedModel],
    splits: Splits,
    settings: Settings,
    plugin_versions: Mapping[str, str],
) -> Iterator[PlannedCell]:
    """Yield a cell for each place in the study. Two places that train the same thing have the same key."""
    test = splits.tested
    test_name = extend_key(test.hash, test.row_numbers_hash)
    requirements = {model.record.key: list_requirements(model.model, plugin_versions) for model in models}
    keys_on_data = [model_key_on_data(model, splits, settings.trains) for model in models]
    for axis in axes:
        for seed, row, sample in _draw_samples(axis, splits.train, settings.seeds):
            sample_name = extend_key(sample.hash, sample.source.extras_hash)
            for model, key_on_data in zip(models, keys_on_data, strict=True):
                task = Task(
                    key=digest(key_on_data, seed, sample.hash, test.hash),
                    model=model.model,
                    model_key=model.record.key,
                    sample=sample_name,
                    test=test_name,
                    seed=seed,
                    keep=settings.keep_models,
                    work=round(training_cost(model.model) * sample.size + len(test)),
                    needs=requirements[model.record.key],
                )
                record = CellRecord(axis.name, model.record.name, row.name, sample.size, seed, task.key)
                yield PlannedCell(task, record, row, sample, test)


def model_key_on_data(model: PreparedModel, splits: Splits, trains: bool) -> str:
    """Any model but a built-in one may read row numbers and the extra fields of its sample, so its key has them."""
    if is_built_in(model.model):
        return model.record.key
    training_extras = splits.train.extras_hash if trains else ""
    return extend_key(model.record.key, training_extras, splits.tested.row_numbers_hash)


def training_cost(model: Model) -> float:
    """Estimate what it costs to train on one example, counted in predictions."""
    epochs = with_defaults(model, ModelDefaults).epochs
    if isinstance(epochs, int | float) and epochs > 0:
        return _PASSES_IN_A_STEP * epochs
    return _PASSES_IN_A_STEP


def _draw_samples(axis: DesignedAxis, train: ExampleSet, seeds: int) -> Iterator[tuple[int, TrainingSet, Sample]]:
    design = axis.design
    if not design.trains:  # Nothing is drawn, so one seed is all there is.
        train = ExampleSet([])
        seeds = 1
    for seed in range(1, seeds + 1):
        sampler = axis.sampler(train, seed)
        orders = {row.name: sampler.draw_order(row) for row in design.rows}
        for size, row in product(design.sizes, design.rows):
            yield seed, row, Sample(train, orders[row.name], size)
        for row in design.rows:
            order = orders[row.name]
            if design.all_examples and len(order) not in design.sizes:
                yield seed, row, Sample(train, order, len(order))
