"""Models that write their answers: `seq2seq:NAME`, `fewshot:NAME` and `openai:NAME`."""

from functools import partial
from pathlib import Path
from typing import Literal

import subbench
from subbench_generative.models import FewShot, Seq2Seq
from subbench_generative.served import Served


def _save_example(architecture: Literal["t5", "llama"], folder: Path) -> str:
    """Write a tiny model for `subbench plugin check`, and return its name."""
    from subbench.testing import tiny_checkpoint

    return str(tiny_checkpoint(folder, architecture))


@subbench.hookimpl
def subbench_models() -> list[subbench.Prefix]:
    return [
        subbench.Prefix(
            "seq2seq",
            lambda name: Seq2Seq(f"seq2seq:{name}", source=name),
            "A T5-style model, fine-tuned to write the answer.",
            example=partial(_save_example, "t5"),
        ),
        subbench.Prefix(
            "fewshot",
            lambda name: FewShot(f"fewshot:{name}", source=name),
            "A local chat model, shown examples from its sample.",
            example=partial(_save_example, "llama"),
        ),
        subbench.Prefix(
            "openai",
            lambda name: Served(f"openai:{name}"),
            "A chat model on an OpenAI-compatible server, shown examples from its sample.",
        ),
    ]
