"""Examples as a folder that `datasets.load_dataset` reads."""

import json
from collections.abc import Iterator, Mapping, Sequence

from subbench.core.example import Example
from subbench.data.layouts.flat import to_record


def dataset_files(splits: Mapping[str, Sequence[Example]]) -> Iterator[tuple[str, bytes]]:
    """Each split as JSON Lines and as Parquet, and a card that has `datasets` read the Parquet.

    Its JSON loader guesses types whatever a card says, and turns answers such as 2020-01-02 into timestamps.
    """
    import pyarrow as pa
    import pyarrow.parquet as pq

    answers = pa.struct({"text": pa.list_(pa.string()), "answer_start": pa.list_(pa.int32())})
    schema = pa.schema(dict.fromkeys(("id", "title", "context", "question"), pa.string()) | {"answers": answers})
    for split, examples in splits.items():
        records = [to_record(example) for example in examples]
        yield f"{split}.jsonl", "".join(json.dumps(record) + "\n" for record in records).encode()
        pq.write_table(pa.Table.from_pylist(records, schema), table := pa.BufferOutputStream(), compression="zstd")
        yield f"{split}.parquet", table.getvalue().to_pybytes()
    if splits:
        config = {"config_name": "default", "data_files": [{"split": s, "path": f"{s}.parquet"} for s in splits]}
        card = f"---\nconfigs: {json.dumps([config])}\n---\n"
        yield "README.md", f"{card}One subdomain, from `subbench export`. The licence of its source applies.\n".encode()
