"""Makes the files of a folder that `datasets.load_dataset` reads."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from subbench.core.example import Example
from subbench.data.layouts.flat import to_record


def make_dataset_files(splits: Mapping[str, Sequence[Example]]) -> Iterator[tuple[str, bytes]]:
    """Yield the name and the contents of each file: every split as JSON Lines and as Parquet, and a dataset card."""
    for split, examples in splits.items():
        records = [to_record(example) for example in examples]
        yield f"{split}.jsonl", "".join(map(_encode_line, records, examples)).encode()
        yield f"{split}.parquet", _encode_parquet(records)
    if splits:
        yield "README.md", _make_card(splits).encode()


def _encode_line(record: Mapping[str, Any], example: Example) -> str:
    """Extra fields go along, so that the file can be split by them again."""
    fields = {str(name): value for name, value in example.fields.items() if name not in record}
    return json.dumps({**record, **fields}, default=str) + "\n"


def _encode_parquet(records: Sequence[Mapping[str, Any]]) -> bytes:
    import pyarrow as pa
    import pyarrow.parquet as pq

    columns = dict.fromkeys(("id", "title", "context", "question"), pa.string())
    columns["answers"] = pa.struct({"text": pa.list_(pa.string()), "answer_start": pa.list_(pa.int32())})
    buffer = pa.BufferOutputStream()
    pq.write_table(pa.Table.from_pylist(records, pa.schema(columns)), buffer, compression="zstd")
    return bytes(buffer.getvalue())


def _make_card(splits: Iterable[str]) -> str:
    """Return a card that has `datasets` read the Parquet files.

    Its JSON loader guesses types whatever a card says, and turns answers such as 2020-01-02 into timestamps.
    """
    data_files = [{"split": split, "path": f"{split}.parquet"} for split in splits]
    configs = [{"config_name": "default", "data_files": data_files}]
    return (
        f"---\nconfigs: {json.dumps(configs)}\n---\n"
        "One part of a dataset, from `subbench export`. The licence of its source applies.\n"
    )
