"""Each test example's score, as a DataFrame."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from subbench.analysis.matrix import Matrix
from subbench.core.design import ALL

if TYPE_CHECKING:
    import pandas as pd

_OF_A_CELL = ("dataset", "axis", "model", "trained_on", "size", "seed", "metric")
_OF_AN_EXAMPLE = ("example", "id", "document", "tested_on", "prediction", "score")


def per_example(matrices: Sequence[Matrix]) -> "pd.DataFrame":
    import pandas as pd

    parts: dict[tuple[Any, ...], pd.DataFrame] = {}
    for matrix in matrices:
        count, texts = matrix.columns.counts[ALL], matrix.loaded.read_examples()
        shared = pd.DataFrame(
            {
                "example": np.arange(count),
                "id": pd.array([example.id for example in texts] if texts else [None] * count, "string"),
                "document": matrix.columns.documents.numbers,
                "tested_on": pd.array(list(matrix.loaded.labels[matrix.axis.name]), "string"),
            }
        )
        for trained_on, keys in matrix.cells.items():
            for seed, key in keys.items():
                finished = matrix.loaded.cells.get(key)
                if finished and matrix.metric.key in finished.scores:
                    scores = finished.scores[matrix.metric.key]
                    answers: list[str | None] = [None] * count
                    if finished.read_predictions:
                        answers = [answer.text for answer in finished.read_predictions()]
                    place = (matrix.study.dataset, matrix.axis.name or None, matrix.model.name, trained_on or None)
                    cell = (*place, matrix.size or None, seed, matrix.metric.name)
                    parts[cell] = shared.assign(prediction=pd.array(answers, "string"), score=scores)
    if not parts:
        return pd.DataFrame(columns=[*_OF_A_CELL, *_OF_AN_EXAMPLE])
    cells = pd.DataFrame(list(parts), columns=_OF_A_CELL)
    repeated = cells.loc[cells.index.repeat([len(part) for part in parts.values()])].reset_index(drop=True)
    return repeated.join(pd.concat(parts.values(), ignore_index=True))
