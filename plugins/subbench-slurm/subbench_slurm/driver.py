"""Submits the cells that no job has yet, and collects the outcomes of all."""

import shutil
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import cloudpickle
from filelock import FileLock

import subbench
from subbench import Example, Failure, Result, SubbenchError, Task
from subbench_slurm import cluster
from subbench_slurm.job import Job
from subbench_slurm.submission import Submission

if TYPE_CHECKING:
    from subbench_slurm import Slurm

_WORK_A_JOB = 300_000
_JOBS_AN_ARRAY = 1000  # Slurm's usual MaxArraySize allows no more.
_SECONDS_BETWEEN_LOOKS = 0.5
_SECONDS_BETWEEN_QUERIES = 20.0  # The controller serves a whole cluster.
_STORED = ".stored"


def run(asked: "Slurm", tasks: Sequence[Task], data: Mapping[str, Sequence[Example]]) -> Iterator[Result | Failure]:
    root, values = asked.folder.expanduser().absolute(), cluster.parameters(asked)
    with suppress(FileExistsError):
        root.mkdir(parents=True)
        (root / ".gitignore").write_text("*\n")
    by_name = {task.key + "-keep" * task.keep: task for task in tasks}
    waiting: dict[str, Submission] = {}
    try:
        with FileLock(root / "lock"):
            waiting |= _under_way(root, by_name)
            if waiting:
                subbench.announce(f"Picking up {len(waiting):,} cells that were submitted earlier.")
            new = {name: task for name, task in by_name.items() if name not in waiting}
            groups = grouped(new, asked.cells)
            study = cloudpickle.dumps((new, data)) if new else b""
            needs = list({task.model_key: task.needs for task in new.values()}.values())
            for start in range(0, len(groups), _JOBS_AN_ARRAY):
                submission = Submission.create(root, part := groups[start : start + _JOBS_AN_ARRAY], study)
                waiting |= dict.fromkeys(submission.index_of, submission)
                jobs = [Job(submission.folder, group, needs) for group in part]
                cluster.submit(jobs, submission.name, submission.folder / "logs", values)
                subbench.announce(
                    f"Submitted {len(submission.index_of):,} cells as {submission.name}, an array of {len(jobs):,}."
                )
            del study
        yield from _collect(waiting, by_name)
    finally:
        with suppress(SubbenchError), FileLock(root / "lock"):
            _leave(root, set(waiting.values()))


def grouped(tasks: Mapping[str, Task], cells: int | None) -> list[list[str]]:
    """Neighbours share a job, and so a place in the queue and a loaded model, until they are enough work."""
    groups: list[list[str]] = []
    work = 0
    for name, task in tasks.items():
        if not groups or (len(groups[-1]) == cells if cells else work + task.work > _WORK_A_JOB):
            groups.append([])
            work = 0
        groups[-1].append(name)
        work += task.work
    return groups


def _under_way(root: Path, tasks: Mapping[str, Task]) -> dict[str, Submission]:
    """The cells that have a result or a job. One that failed is tried again."""
    queue, found = cluster.queued(), {}  # First, so that a job which ends now has written its outcomes.
    for submission in Submission.all_in(root):
        files = submission.files()
        for name in submission.index_of.keys() & tasks.keys():
            if name in files and isinstance(submission.read(name), Failure):
                submission.write(name + _STORED, None)
            elif name in files or submission.index_of[name] in queue.get(submission.name, ()):
                found[name] = submission
    return found


def _collect(waiting: dict[str, Submission], tasks: Mapping[str, Task]) -> Iterator[Result | Failure]:
    asked, ended = time.monotonic(), set[str]()
    while waiting:
        for submission in set(waiting.values()):
            files = submission.files()
            if "mismatch" in files:
                subprocess.run(["scancel", f"--name={submission.name}"], check=False)
                raise SubbenchError(submission.read("mismatch"))
            for name in [name for name in submission.index_of if name in files and waiting.get(name) == submission]:
                yield submission.read(name)
                submission.write(name + _STORED, None)
                del waiting[name]
        if waiting and time.monotonic() - asked > _SECONDS_BETWEEN_QUERIES:
            with suppress(SubbenchError):  # A busy controller is no reason to stop.
                queue = cluster.queued()
                # Only on the second time, since a shared disk can be late to show a job's last files.
                before, ended = (
                    ended,
                    {n for n, its in waiting.items() if its.index_of[n] not in queue.get(its.name, ())},
                )
                for name in before & ended:
                    yield Failure(tasks[name].key, _lost(waiting.pop(name), name))
            asked = time.monotonic()
        time.sleep(_SECONDS_BETWEEN_LOOKS * bool(waiting))


def _lost(submission: Submission, cell: str) -> str:
    logs = submission.folder / "logs"
    log = next(logs.glob(f"*_{submission.index_of[cell]}_0_log.out"), None) or next(logs.glob("*_log.out"), None)
    if log is None:
        return f"Its job ended with no log. It was cancelled, or compute nodes can't see {submission.folder}."
    last = log.read_text(errors="replace").strip().splitlines()[-2:]
    return f"Its job ended without it. {log} ends: {' '.join(last)}"


def _leave(root: Path, unfinished: set[Submission]) -> None:
    """Say which jobs go on, and remove what nobody needs any more. The logs of a job that was lost stay."""
    queue = cluster.queued()
    if arrays := sorted({job.partition("_")[0] for one in unfinished for job in queue.get(one.name, {}).values()}):
        subbench.announce(
            f"The Slurm jobs {', '.join(arrays)} go on, and the same command picks them up. "
            f"To cancel them: scancel {' '.join(arrays)}"
        )
    for submission in Submission.all_in(root):
        stored = {name + _STORED for name in submission.index_of} <= submission.files()
        ended = submission.name not in queue  # Its last job may still be writing its log.
        if stored and ended:
            shutil.rmtree(submission.folder, ignore_errors=True)
        elif stored or ended:
            (submission.folder / "study").unlink(missing_ok=True)
