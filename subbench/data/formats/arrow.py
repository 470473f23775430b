"""Reads records from Parquet files, from the `datasets` library and from pandas."""

import json
import math
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from subbench.core.errors import SubbenchError, cause_of
from subbench.data import size_limits
from subbench.data.formats.opening import PARSE_ERRORS, Record, open_binary

_BATCH_ROWS = 256


def read_parquet_records(path: Path) -> Iterator[Record]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    with open_binary(path) as source:
        try:
            file = pq.ParquetFile(source, page_checksum_verification=True)
            check_parquet_size(file, path)
            _check_expanded_size(file, path)
            yield from _read_batches(file.iter_batches(_BATCH_ROWS, use_threads=False), file.schema_arrow)
        except (pa.ArrowException, *PARSE_ERRORS) as error:
            raise SubbenchError(f"Can't read {path} ({cause_of(error)}). It must be a whole Parquet file.") from error


def check_parquet_size(file: Any, path: Path) -> None:
    """Refuse a `ParquetFile` whose metadata says that it is past a size limit."""
    metadata = file.metadata
    groups = [metadata.row_group(number) for number in range(metadata.num_row_groups)]
    size = sum(group.total_byte_size for group in groups)
    size_limits.check_size(path, size, records=sum(group.num_rows for group in groups))


def _check_expanded_size(file: Any, path: Path) -> None:
    """A repeated value is stored only once, so the metadata can understate the size by far."""
    size = 0
    for batch in file.iter_batches(_BATCH_ROWS, use_threads=False):
        size += batch.nbytes
        size_limits.check_size(path, size)


def read_dataset_records(dataset: Any) -> Iterator[Record]:
    """Yield the rows of a `datasets.Dataset`."""
    return _read_batches(dataset.with_format("arrow").iter(_BATCH_ROWS), dataset.features.arrow_schema)


def _read_batches(batches: Iterable[Any], schema: Any) -> Iterator[Record]:
    class_names = _read_class_names(schema)
    records = chain.from_iterable(batch.to_pylist() for batch in batches)
    for number, record in enumerate(records, 1):
        for column, names in class_names.items():
            record[column] = names.get(record[column])
        yield number, record


def _read_class_names(schema: Any) -> dict[str, dict[int, str]]:
    """Return the names of each column's class labels, which `datasets` stores as numbers and names in the schema."""
    metadata = json.loads((schema.metadata or {}).get(b"huggingface", "{}"))
    features = metadata.get("info", {}).get("features", {})
    return {
        column: dict(enumerate(feature["names"]))
        for column, feature in features.items()
        if isinstance(feature, dict) and feature.get("_type") == "ClassLabel" and column in schema.names
    }


def read_frame_records(frame: Any) -> Iterator[Record]:
    """Yield the rows of a DataFrame. A named index counts as a column."""
    index_names = [name for name in frame.index.names if name is not None and name not in frame.columns]
    if index_names:
        frame = frame.reset_index(index_names)
    repeated_names = frame.columns[frame.columns.duplicated()]
    if len(repeated_names):
        raise SubbenchError(f"The DataFrame has two columns named '{repeated_names[0]}'.")
    none_for_missing = frame.astype(object).where(frame.notna(), None)
    return enumerate(map(to_builtin, none_for_missing.to_dict("records")), 1)


def to_builtin(value: Any) -> Any:
    """Return a value with Python's own types in place of NumPy's, and with None for NaN."""
    if isinstance(value, dict):
        return {key: to_builtin(item) for key, item in value.items()}
    if type(value).__module__ == "numpy":
        value = value.tolist()
    if isinstance(value, list | tuple):
        return [to_builtin(item) for item in value]
    return None if isinstance(value, float) and math.isnan(value) else value
