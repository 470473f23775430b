"""Builds a DataFrame that has each cell's score on each test example."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from subbench.analysis.loaded_study import FinishedCell
from subbench.analysis.matrix import Matrix
from subbench.core.design import ALL
from subbench.core.errors import SubbenchError

if TYPE_CHECKING:
    import pandas as pd

_CELL_COLUMNS = ("dataset", "axis", "model", "trained_on", "size", "seed", "metric", "matched_on")
_EXAMPLE_COLUMNS = ("example", "id", "document", "tested_on", "prediction", "score")


def tabulate_per_example(matrices: Sequence[Matrix], text: bool) -> "pd.DataFrame":
    """Return a row for each scored cell, metric and test example. With `text`, it also has the example itself."""
    import pandas as pd

    frames_by_cell: dict[tuple[Any, ...], pd.DataFrame] = {}
    for matrix in matrices:
        examples = _tabulate_examples(matrix)
        extra_columns = _tabulate_text(matrix) if text else {}
        if matrix.axis.matched_on:
            extra_columns["stratum"] = pd.array(list(matrix.loaded.strata[matrix.axis.name]), "string")
        for trained_on, seed, cell in _find_scored_cells(matrix):
            identity = identify_row(matrix, trained_on) | {"seed": seed, "metric": matrix.metric.name}
            predictions = pd.array(_read_prediction_texts(cell, len(examples)), "string")
            frame = examples.assign(prediction=predictions, score=cell.scores[matrix.metric.key], **extra_columns)
            frames_by_cell[tuple(identity[column] for column in _CELL_COLUMNS)] = frame
    if not frames_by_cell:
        return pd.DataFrame(columns=[*_CELL_COLUMNS[:-1], *_EXAMPLE_COLUMNS])

    cells = pd.DataFrame(list(frames_by_cell), columns=_CELL_COLUMNS)
    if cells["matched_on"].isna().all():
        del cells["matched_on"]
    example_counts = [len(frame) for frame in frames_by_cell.values()]
    cell_of_each_example = cells.loc[cells.index.repeat(example_counts)].reset_index(drop=True)
    return cell_of_each_example.join(pd.concat(frames_by_cell.values(), ignore_index=True))


def identify_row(matrix: Matrix, trained_on: str) -> dict[str, Any]:
    """Return the columns of flat results that name a row of a matrix. Those that don't apply to it are None."""
    return {
        "dataset": matrix.study.dataset,
        "axis": matrix.axis.unmatched_name or None,
        "model": matrix.model.name,
        "trained_on": trained_on if matrix.trained else None,
        "size": matrix.size if matrix.trained else None,
        "matched_on": matrix.axis.matched_on,
    }


def _tabulate_examples(matrix: Matrix) -> "pd.DataFrame":
    """Return the columns that are the same for all the matrix's cells. A published copy has no ids."""
    import pandas as pd

    count = matrix.columns.counts[ALL]
    examples = matrix.loaded.read_examples()
    ids = [example.id for example in examples] if examples else [None] * count
    return pd.DataFrame(
        {
            "example": np.arange(count),
            "id": pd.array(ids, "string"),
            "document": matrix.columns.documents.numbers,
            "tested_on": pd.array(list(matrix.loaded.labels[matrix.axis.name]), "string"),
        }
    )


def _tabulate_text(matrix: Matrix) -> dict[str, Any]:
    examples = matrix.loaded.read_examples()
    if examples is None:
        raise SubbenchError("A published copy holds no text. Leave out text=True, or give the full store.")
    return {
        "question": [example.question for example in examples],
        "context": [example.context for example in examples],
        "answers": [list(example.golds) for example in examples],
    }


def _find_scored_cells(matrix: Matrix) -> Iterator[tuple[str, int, FinishedCell]]:
    """Yield each cell that the matrix's metric has scored, after the name of its row and its seed."""
    for trained_on, keys in matrix.cells.items():
        for seed, key in keys.items():
            cell = matrix.loaded.cells.get(key)
            if cell and matrix.metric.key in cell.scores:
                yield trained_on, seed, cell


def _read_prediction_texts(cell: FinishedCell, count: int) -> list[str | None]:
    if cell.read_predictions is None:
        return [None] * count
    return [answer.text for answer in cell.read_predictions()]
