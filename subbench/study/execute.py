"""Trains the cells that a store lacks, and stores them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Protocol

from subbench.core.blame import blame, located, named, plugin_of
from subbench.core.contracts import Executor, Failure, Result
from subbench.core.errors import SubbenchError
from subbench.core.example import Example
from subbench.core.monitor import Progress
from subbench.study.plan import Job, Plan
from subbench.study.records import Partition
from subbench.study.sampling import Sample
from subbench.study.scoring import score_cell, scores
from subbench.study.store import Store


class Observer(Protocol):
    def progressed(self, progress: Progress) -> None: ...

    def finished(self, outcome: Result | Failure) -> None: ...


def missing(plans: Sequence[Plan], store: Store) -> list[Job]:
    """The jobs left to do. The first seed and the small sizes lead, so that a study cut short is of use."""
    jobs: dict[str, Job] = {}
    for key, job in (item for plan in plans for item in plan.jobs.items()):
        if not store.has_cell(key) or (job.task.keep and not store.has_model(key)):
            jobs[key] = job if job.task.keep else jobs.get(key, job)
    return sorted(jobs.values(), key=lambda job: (job.cell.seed, job.cell.size))


def check_models(jobs: Sequence[Job], dry_run: bool) -> None:
    """Let each model refuse now what would fail later."""
    for key in dict.fromkeys(job.task.model_key for job in jobs):
        own = [job for job in jobs if job.task.model_key == key]
        if check := getattr(own[0].task.model, "check", None):
            # Samples of one order nest, so its largest holds all the others.
            by_size = sorted(own, key=lambda job: job.sample.size)
            largest = list({(id(job.sample.order), job.task.test): job for job in by_size}.values())
            examples = {id(example): example for part in _Data(largest).values() for example in part}
            try:
                check(list(examples.values()), dry_run)
            except Exception as error:
                plugin = plugin_of(own[0].task.model)
                model = f"'{own[0].cell.model}'" + (f" of the plugin '{plugin}'" if plugin else "")
                raise SubbenchError(f"Can't use the model {model}. {located(error)}") from error


def record(plan: Plan, store: Store) -> None:
    """Store all but the cells."""
    store.create()
    store.add_test(plan.test.hash, plan.test.examples)
    if plan.groups:
        store.add_groups(plan.test.hash, str(plan.settings.group_by), plan.groups)
    for axis in plan.axes:
        if isinstance(axis.partition, Partition):
            store.add_partition(axis.partition)
    for fingerprint, partition in plan.fits.items():
        store.add_fit(fingerprint, partition)
    store.add_study(plan.record)


def train(plans: Sequence[Plan], jobs: Sequence[Job], executor: Executor, store: Store, observer: Observer) -> None:
    """Store and score each cell as it finishes. One that fails is left out, and the rest go on."""
    waiting = {job.task.key: job for job in jobs}
    with blame(named("executor", executor)):
        outcomes = executor.map([job.task for job in jobs], _Data(jobs), observer.progressed)
        try:
            for outcome in outcomes:
                if job := waiting.pop(outcome.key, None):
                    observer.finished(
                        _attributed(job, outcome) if isinstance(outcome, Failure) else _keep(job, outcome, plans, store)
                    )
        finally:
            getattr(outcomes, "close", lambda: None)()  # A generator stops its workers here.
    for key in waiting:
        observer.finished(Failure(key, f"The executor '{executor.name}' gave no result."))


def _attributed(job: Job, failure: Failure) -> Failure:
    plugin = plugin_of(job.task.model)
    return replace(failure, message=f"In the plugin '{plugin}': {failure.message}") if plugin else failure


def _keep(job: Job, result: Result, plans: Sequence[Plan], store: Store) -> Result | Failure:
    task = job.task
    metrics = {key: metric for plan in plans if task.key in plan.jobs for key, metric in plan.metrics.items()}
    scored = {}
    for key, metric in metrics.items():
        try:
            scored[key] = scores(metric, result.predictions, job.test.examples)
        except SubbenchError as error:
            # A metric's fault must not stop the training, and `score` meets it again if the predictions are kept.
            if store.published:
                return Failure(task.key, str(error))
    about = {"model": task.model_key, "sample": task.sample, "test": task.test, "seed": task.seed}
    store.add_cell(task.key, {**result.details, **about}, result.predictions, job.test.examples, scored)
    if result.files:
        store.add_model(job.cell, result.files)
    return result


def score(plan: Plan, store: Store) -> None:
    for key in filter(store.has_cell, () if store.published else plan.jobs):
        score_cell(store, key, plan.metrics, plan.test.examples)


def check_published(plan: Plan, store: Store) -> None:
    """Refuse what a store without text can't do."""
    if plan.settings.keep_models:
        raise SubbenchError(f"{store.folder} is a published copy, which holds no models. Give another --out.")
    for metric in plan.record.metrics:
        if lacking := sum(store.has_cell(key) and not store.has_scores(key, metric.key) for key in plan.jobs):
            raise SubbenchError(
                f"{store.folder} is a published copy, which holds no predictions, so {lacking:,} of its cells can't be "
                f"scored by the new metric '{metric.name}'. Run this on the full store, or give another --out."
            )


class _Data(Mapping[str, Sequence[Example]]):
    """The jobs' examples by hash, listed only when they are asked for."""

    def __init__(self, jobs: Sequence[Job]) -> None:
        self._samples = {job.task.sample: job.sample for job in jobs}
        self._samples |= {job.task.test: Sample(job.test, range(len(job.test)), len(job.test)) for job in jobs}

    def __getitem__(self, key: str) -> Sequence[Example]:
        return self._samples[key].examples()

    def __iter__(self) -> Iterator[str]:
        return iter(self._samples)

    def __len__(self) -> int:
        return len(self._samples)
