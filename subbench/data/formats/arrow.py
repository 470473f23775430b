"""Records from Parquet, from `datasets` and from pandas."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from subbench.core.errors import SubbenchError, cause_of
from subbench.data import size_limits
from subbench.data.formats.opening import PARSE_ERRORS, Record, open_binary

_BATCH = 256


def parquet_records(path: Path) -> Iterator[Record]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    with open_binary(path) as source:
        try:
            file = pq.ParquetFile(source, page_checksum_verification=True)
            check_parquet(file, path)
            size = 0
            for batch in file.iter_batches(_BATCH, use_threads=False):  # A repeated value is stored only once.
                size_limits.check_size(path, size := size + batch.nbytes)
            batches = file.iter_batches(_BATCH, use_threads=False)
            yield from _records(batches, file.schema_arrow)
        except (pa.ArrowException, *PARSE_ERRORS) as error:
            raise SubbenchError(f"Can't read {path} ({cause_of(error)}). It must be a whole Parquet file.") from error


def check_parquet(file: Any, path: Path) -> None:
    about = file.metadata
    groups = [about.row_group(number) for number in range(about.num_row_groups)]
    size_limits.check_size(
        path, sum(group.total_byte_size for group in groups), sum(group.num_rows for group in groups)
    )


def dataset_records(dataset: Any) -> Iterator[Record]:
    """Of a `datasets.Dataset`."""
    return _records(dataset.with_format("arrow").iter(_BATCH), dataset.features.arrow_schema)


def _records(batches: Iterable[Any], schema: Any) -> Iterator[Record]:
    """`datasets` keeps a class label as a number, and its name in the schema."""
    features = json.loads((schema.metadata or {}).get(b"huggingface", "{}")).get("info", {}).get("features", {})
    labels = {
        column: dict(enumerate(kind["names"]))
        for column, kind in features.items()
        if isinstance(kind, dict) and kind.get("_type") == "ClassLabel" and column in schema.names
    }
    for number, record in enumerate((record for batch in batches for record in batch.to_pylist()), 1):
        yield number, record | {column: names.get(record[column]) for column, names in labels.items()}


def frame_records(frame: Any) -> Iterator[Record]:
    """Of a DataFrame. A named index counts as a column."""
    if named := [name for name in frame.index.names if name is not None and name not in frame.columns]:
        frame = frame.reset_index(named)
    if not frame.columns.is_unique:
        raise SubbenchError(f"The DataFrame has two columns named '{frame.columns[frame.columns.duplicated()][0]}'.")
    return enumerate(map(to_builtin, frame.astype(object).where(frame.notna(), None).to_dict("records")), 1)


def to_builtin(value: Any) -> Any:
    """Without NumPy's types, and with None for NaN."""
    if isinstance(value, dict):
        return {key: to_builtin(item) for key, item in value.items()}
    if type(value).__module__ == "numpy":
        value = value.tolist()
    if isinstance(value, list | tuple):
        return [to_builtin(item) for item in value]
    return None if isinstance(value, float) and value != value else value
