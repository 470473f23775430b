"""The two file formats of a store. Neither can carry code."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from subbench.data.formats.arrow import check_parquet_size

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Floats: TypeAlias = "NDArray[np.float64]"


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def write_json(path: Path, value: Any) -> None:
    path.write_text(json.dumps(value, indent=1, default=str) + "\n")


def read_table(path: Path) -> Any:
    import pyarrow.parquet as pq

    with pq.ParquetFile(path, page_checksum_verification=True) as file:
        check_parquet_size(file, path)
        return file.read(use_threads=False)


def write_table(path: Path, content: Mapping[str, Sequence[Any]]) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(content), path, compression="zstd", write_page_checksum=True)


def to_floats(column: Any) -> Floats:
    """Convert a table's column. A null becomes NaN."""
    import numpy as np

    # `to_numpy` would import pandas, which takes longer than reading a large store.
    values = column.cast("float64").combine_chunks()
    return np.asarray(values.to_pylist() if values.null_count else np.from_dlpack(values), np.float64)
