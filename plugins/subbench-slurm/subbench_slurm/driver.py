"""Submits the cells that no job has yet, and collects the results of all."""

import shutil
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import cloudpickle
from filelock import FileLock

import subbench
from subbench import Example, Failure, PackedTask, Result, SubbenchError, Task
from subbench_slurm.cluster import Queue, cancel_array, choose_parameters, read_queue, submit_array
from subbench_slurm.job import Job
from subbench_slurm.options import SlurmOptions
from subbench_slurm.submission import MISMATCH_FILE, STUDY_FILE, Submission

_WORK_PER_JOB = 300_000
_JOBS_PER_ARRAY = 1000  # Slurm's usual MaxArraySize allows no more.
_SECONDS_BETWEEN_FOLDER_READS = 0.5
_SECONDS_BETWEEN_QUEUE_READS = 20.0  # The controller serves a whole cluster.

Data = Mapping[str, Sequence[Example]]


def train_on_slurm(options: SlurmOptions, tasks: Iterable[Task], data: Data) -> Iterator[Result | Failure]:
    """Yield each task's result, from a job of an earlier command or from one that is submitted now."""
    driver = _Driver(options, tasks)
    try:
        with driver.lock():
            driver.pick_up_earlier_cells()
            unsendable = driver.submit_new_cells(data)
        yield from unsendable
        yield from driver.collect_results()
    finally:
        with suppress(SubbenchError), driver.lock():
            driver.clean_up()


def group_into_jobs(tasks: Mapping[str, Task], cells_per_job: int | None) -> list[list[str]]:
    """Let neighbouring cells share a job, and so a place in the queue and a loaded model, until it is full."""
    groups: list[list[str]] = []
    work = 0
    for cell, task in tasks.items():
        if cells_per_job:
            is_full = bool(groups) and len(groups[-1]) == cells_per_job
        else:
            is_full = work + task.work > _WORK_PER_JOB
        if is_full or not groups:
            groups.append([])
            work = 0
        groups[-1].append(cell)
        work += task.work
    return groups


class _Driver:
    """One command's dealings with Slurm. A cell goes by the name of its result's file."""

    def __init__(self, options: SlurmOptions, tasks: Iterable[Task]) -> None:
        self._cells_per_job = options.cells
        self._parameters = choose_parameters(options)
        self._tasks = {_cell_name(task): task for task in tasks}
        self._awaited: dict[str, Submission] = {}
        """The cells whose results we have yet to collect, each with the array that trains it."""
        self._root = options.folder.expanduser().absolute()
        with suppress(FileExistsError):
            self._root.mkdir(parents=True)
            (self._root / ".gitignore").write_text("*\n")

    def lock(self) -> FileLock:
        """Return the lock that keeps two commands from submitting the same cell."""
        return FileLock(self._root / "lock")

    def pick_up_earlier_cells(self) -> None:
        """Await the cells that have a result or a job already. One that failed is left to be submitted again."""
        queue = read_queue()  # This comes first, so that a job which ends now has written its results.
        for submission in Submission.find_all(self._root):
            files = submission.list_files()
            for cell in submission.job_indices.keys() & self._tasks.keys():
                if cell in files and isinstance(submission.read(cell), Failure):
                    submission.mark_collected(cell)
                elif cell in files or _is_queued(cell, submission, queue):
                    self._awaited[cell] = submission
        if self._awaited:
            subbench.announce(f"Picking up {len(self._awaited):,} cells that were submitted earlier.")

    def submit_new_cells(self, data: Data) -> list[Failure]:
        """Submit the cells that are not awaited yet, and return a failure for each that can't be sent."""
        new_tasks = {cell: task for cell, task in self._tasks.items() if cell not in self._awaited}
        packed_tasks, failures = _pack_tasks(new_tasks)
        if packed_tasks:
            sendable = {cell: new_tasks[cell] for cell in packed_tasks}
            study = cloudpickle.dumps((packed_tasks, data))
            needs_by_model = {task.model_key: task.needs for task in sendable.values()}
            groups = group_into_jobs(sendable, self._cells_per_job)
            for start in range(0, len(groups), _JOBS_PER_ARRAY):
                self._submit_groups(groups[start : start + _JOBS_PER_ARRAY], study, list(needs_by_model.values()))
        return failures

    def collect_results(self) -> Iterator[Result | Failure]:
        """Yield each awaited cell's result as its file appears, or a failure if its job ends without one."""
        last_queue_read = time.monotonic()
        ended_before: set[str] = set()
        while self._awaited:
            for submission in set(self._awaited.values()):
                yield from self._read_new_results(submission)
            if not self._awaited:
                return
            if time.monotonic() - last_queue_read > _SECONDS_BETWEEN_QUEUE_READS:
                with suppress(SubbenchError):  # A busy controller is no reason to stop.
                    ended = self._find_cells_without_job()
                    # A cell is lost only on the second time, since a shared disk can be late to show a job's files.
                    for cell in ended & ended_before:
                        yield Failure(self._tasks[cell].key, _explain_loss(cell, self._awaited.pop(cell)))
                    ended_before = ended
                last_queue_read = time.monotonic()
            time.sleep(_SECONDS_BETWEEN_FOLDER_READS)

    def clean_up(self) -> None:
        """Say which jobs go on, and remove what nobody needs any more. The logs of a job that was lost stay."""
        queue = read_queue()
        self._announce_running_arrays(queue)
        for submission in Submission.find_all(self._root):
            is_collected = submission.is_all_collected()
            has_ended = submission.name not in queue  # Its last job may still be writing its log.
            if is_collected and has_ended:
                shutil.rmtree(submission.folder, ignore_errors=True)
            elif is_collected or has_ended:
                (submission.folder / STUDY_FILE).unlink(missing_ok=True)

    def _submit_groups(self, groups: Sequence[Sequence[str]], study: bytes, needs: Sequence[Any]) -> None:
        submission = Submission.create(self._root, groups, study)
        self._awaited |= dict.fromkeys(submission.job_indices, submission)
        jobs = [Job(submission.folder, cells, needs) for cells in groups]
        submit_array(jobs, submission.name, submission.logs, self._parameters)
        cell_count = len(submission.job_indices)
        subbench.announce(f"Submitted {cell_count:,} cells as {submission.name}, an array of {len(jobs):,}.")

    def _read_new_results(self, submission: Submission) -> Iterator[Result | Failure]:
        files = submission.list_files()
        if MISMATCH_FILE in files:
            cancel_array(submission.name)
            raise SubbenchError(submission.read(MISMATCH_FILE))
        for cell in submission.job_indices:
            if cell in files and self._awaited.get(cell) == submission:
                yield submission.read(cell)
                submission.mark_collected(cell)  # The study has stored it by now.
                del self._awaited[cell]

    def _find_cells_without_job(self) -> set[str]:
        queue = read_queue()
        return {cell for cell, submission in self._awaited.items() if not _is_queued(cell, submission, queue)}

    def _announce_running_arrays(self, queue: Queue) -> None:
        job_ids: list[str] = []
        for submission in set(self._awaited.values()):
            job_ids += queue.get(submission.name, {}).values()
        array_ids = sorted({job_id.partition("_")[0] for job_id in job_ids})
        if array_ids:
            subbench.announce(
                f"The Slurm jobs {', '.join(array_ids)} go on, and the same command picks them up. "
                f"To cancel them: scancel {' '.join(array_ids)}"
            )


def _cell_name(task: Task) -> str:
    """A result without the trained model's files can't serve a task that keeps them, so their names differ."""
    return f"{task.key}-keep" if task.keep else task.key


def _pack_tasks(tasks: Mapping[str, Task]) -> tuple[dict[str, PackedTask], list[Failure]]:
    packed_tasks = {}
    failures = []
    pickled_models: dict[bytes, bytes] = {}
    for cell, task in tasks.items():
        packed = subbench.pack_task(task)
        if isinstance(packed, Failure):
            failures.append(packed)
        else:
            # A model's tasks share one object, so that the study's file holds the model once.
            packed_tasks[cell] = replace(packed, model=pickled_models.setdefault(packed.model, packed.model))
    return packed_tasks, failures


def _is_queued(cell: str, submission: Submission, queue: Queue) -> bool:
    return submission.job_indices[cell] in queue.get(submission.name, ())


def _explain_loss(cell: str, submission: Submission) -> str:
    """Say why a cell's job ended without its result, as far as the log tells."""
    index = submission.job_indices[cell]
    logs = list(submission.logs.glob(f"*_{index}_0_log.out")) or list(submission.logs.glob("*_log.out"))
    if not logs:
        return f"Its job ended with no log. It was cancelled, or compute nodes can't see {submission.folder}."
    last_lines = logs[0].read_text(errors="replace").strip().splitlines()[-2:]
    return f"Its job ended without it. {logs[0]} ends: {' '.join(last_lines)}"
