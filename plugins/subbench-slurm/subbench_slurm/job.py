"""Trains a group of cells on a compute node."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from submitit.helpers import DelayedSubmission

import subbench
from subbench_slurm.submission import MISMATCH_FILE, STUDY_FILE, Submission


@dataclass
class Job:
    """Trains `cells` in turn. Requeued, it goes on from the first that has no result."""

    folder: Path
    cells: Sequence[str]
    needs: Sequence[Any]
    """Those of every model in the study, so that a node which lacks one is named before any training."""
    stopping: bool = False

    def __call__(self) -> None:
        submission = Submission(self.folder)
        untrained_cells = [cell for cell in self.cells if not submission.has(cell)]
        if not untrained_cells:
            return
        try:
            for needs in self.needs:
                subbench.check_needs(needs)
            self._train(untrained_cells, submission)
        except subbench.SubbenchError as error:
            submission.write(MISMATCH_FILE, str(error))

    def checkpoint(self) -> DelayedSubmission:
        """Return the job to requeue. submitit calls this when the job is pre-empted or nearly out of time."""
        self.stopping = True
        return DelayedSubmission(Job(self.folder, self.cells, self.needs))

    def _train(self, cells: Sequence[str], submission: Submission) -> None:
        packed_tasks, data = submission.read(STUDY_FILE)
        worker = subbench.Worker()
        for cell in cells:
            result = worker.run_packed(packed_tasks[cell], data)
            if self.stopping:  # The result may be submitit's own exception, which is no fault of the cell.
                raise SystemExit(1)
            submission.write(cell, result)
