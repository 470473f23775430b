"""What runs on a compute node."""

import pickle
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from submitit.helpers import DelayedSubmission

import subbench
from subbench_slurm.submission import Submission


@dataclass
class Job:
    """Trains `cells` in turn. Requeued, it goes on from the first that has no outcome."""

    folder: Path
    cells: Sequence[str]
    needs: Sequence[Any]
    stopping: bool = False

    def __call__(self) -> None:
        submission, worker = Submission(self.folder), subbench.Worker()
        if not (left := [cell for cell in self.cells if not submission.has(cell)]):
            return
        try:
            for needs in self.needs:
                subbench.check_needs(needs)
        except subbench.SubbenchError as error:
            submission.write("mismatch", str(error))
            return
        tasks, data = pickle.loads((self.folder / "study").read_bytes())
        for cell in left:
            outcome = worker.run(tasks[cell], data)
            if self.stopping:  # The outcome may be submitit's own exception, which is no fault of the cell.
                raise SystemExit(1)
            submission.write(cell, outcome)

    def checkpoint(self) -> DelayedSubmission:
        """submitit calls it when the job is pre-empted or nearly out of time."""
        self.stopping = True
        return DelayedSubmission(Job(self.folder, self.cells, self.needs))
