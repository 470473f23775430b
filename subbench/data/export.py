"""Examples as a folder that `datasets.load_dataset` reads."""

import json
from collections.abc import Iterable

from subbench.core.example import Example
from subbench.data.squad import to_record

# Without the types, `datasets` would guess them, and turn an answer such as 2020-01-02 into a timestamp.
CARD = b"""\
---
dataset_info:
  features:
  - {name: id, dtype: string}
  - {name: title, dtype: string}
  - {name: context, dtype: string}
  - {name: question, dtype: string}
  - name: answers
    struct:
    - {name: text, list: string}
    - {name: answer_start, list: int32}
---
One subdomain, written by `subbench export`. The licence of its source applies.
"""


def json_lines(examples: Iterable[Example]) -> bytes:
    return "".join(json.dumps(to_record(example)) + "\n" for example in examples).encode()
