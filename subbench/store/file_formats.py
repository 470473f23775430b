"""The two file formats of a store. Neither can carry code."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from subbench.data.formats.arrow import check_parquet


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def write_json(path: Path, value: Any) -> None:
    path.write_text(json.dumps(value, indent=1, default=str) + "\n")


def read_table(path: Path) -> Any:
    import pyarrow.parquet as pq

    with pq.ParquetFile(path, page_checksum_verification=True) as file:
        check_parquet(file, path)
        return file.read(use_threads=False)


def write_table(path: Path, content: Mapping[str, Sequence[Any]]) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(content), path, compression="zstd", write_page_checksum=True)
