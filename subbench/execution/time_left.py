"""Estimates how long cells will take, from those that have run and those that are running."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from subbench.core.monitor import Progress, Stage
from subbench.core.wording import format_duration
from subbench.store.store import Store
from subbench.study.plan import Plan, PlannedCell, training_cost

_STAGES: tuple[Stage, ...] = ("training", "predicting")
_ENOUGH_SECONDS = 3.0


@dataclass(frozen=True)
class TimeLeft:
    """Unless it is `whole`, it leaves out a model that has not been timed, which may be far slower than the others."""

    seconds: float
    whole: bool

    def __str__(self) -> str:
        return f"{'about' if self.whole else 'at least'} {format_duration(self.seconds)}"


class Throughput:
    """Seconds for one example, by model and stage."""

    def __init__(self) -> None:
        # For each (model, stage) and cell: the seconds that were seen, and the examples done in them.
        self._seen: dict[tuple[str, Stage], dict[str, tuple[float, float]]] = defaultdict(dict)
        self._first: dict[tuple[str, Stage], Progress] = {}
        self._latest: dict[str, Progress] = {}

    def progressed(self, job: PlannedCell, progress: Progress) -> None:
        self._latest[progress.key] = progress
        if progress.fraction > 0:
            # Timing starts after the first step, which pays for tokenizing and warming up.
            first = self._first.setdefault((progress.key, progress.stage), progress)
            seconds, fraction = progress.seconds - first.seconds, progress.fraction - first.fraction
            if seconds >= _ENOUGH_SECONDS and fraction > 0:
                examples = fraction * _examples(job, progress.stage)
                self._seen[job.task.model_key, progress.stage][progress.key] = seconds, examples

    def finished(self, job: PlannedCell, seconds: Mapping[Stage, float]) -> None:
        for stage in _STAGES:
            if examples := _examples(job, stage):
                self._seen[job.task.model_key, stage][job.task.key] = seconds.get(stage, 0.0), examples

    def left(self, jobs: Iterable[PlannedCell], workers: int = 1) -> TimeLeft | None:
        """None while none of their models has been timed."""
        jobs = list(jobs)
        rates = {key: self.rates(job) for key, job in {job.task.model_key: job for job in jobs}.items()}
        seconds = sum(
            rate[stage] * _examples(job, stage) * (1 - self._done(job, stage))
            for job in jobs
            if (rate := rates[job.task.model_key])
            for stage in _STAGES
        )
        return TimeLeft(seconds / min(workers, len(jobs)), all(rates.values())) if seconds else None

    def rates(self, job: PlannedCell) -> dict[Stage, float] | None:
        """Those of the job's model."""
        rates = {
            stage: sum(seconds for seconds, _ in seen.values()) / sum(examples for _, examples in seen.values())
            for stage in _STAGES
            if (seen := self._seen[job.task.model_key, stage])
        }
        if not rates:
            return None
        ratio = training_cost(job.task.model)
        rates.setdefault("training", rates.get("predicting", 0.0) * ratio)
        rates.setdefault("predicting", rates["training"] / ratio)
        return rates

    def _done(self, job: PlannedCell, stage: Stage) -> float:
        latest = self._latest.get(job.task.key)
        if latest is None:
            return 0.0
        return latest.fraction if latest.stage == stage else float(stage == "training")


def _examples(job: PlannedCell, stage: Stage) -> int:
    return job.sample.size if stage == "training" else len(job.test)


def stored_throughput(plans: Iterable[Plan], left: Iterable[PlannedCell], store: Store) -> Throughput:
    """That of the plans' cells that are not `left` to do."""
    pace, undone = Throughput(), {job.task.key for job in left}
    for job in (job for plan in plans for job in plan.jobs.values() if job.task.key not in undone):
        pace.finished(job, store.details(job.task.key).get("seconds", {}))
    return pace
