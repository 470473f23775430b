"""Models that write their answers: `seq2seq:NAME`, `fewshot:NAME` and `openai:NAME`."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal

import subbench
from subbench_generative.models import FewShot, Seq2Seq
from subbench_generative.served import Served


def _tiny(architecture: Literal["t5", "llama"]) -> Callable[[Path], str]:
    def example(folder: Path) -> str:
        from subbench.testing import tiny_checkpoint

        return str(tiny_checkpoint(folder, architecture))

    return example


@subbench.hookimpl
def subbench_models() -> list[subbench.Prefix]:
    return [
        subbench.Prefix(
            "seq2seq",
            lambda name: Seq2Seq(f"seq2seq:{name}", source=name),
            "A T5-style model, fine-tuned to write the answer.",
            example=_tiny("t5"),
        ),
        subbench.Prefix(
            "fewshot",
            lambda name: FewShot(f"fewshot:{name}", source=name),
            "A local chat model, shown examples from its sample.",
            example=_tiny("llama"),
        ),
        subbench.Prefix(
            "openai",
            lambda name: Served(f"openai:{name}"),
            "A chat model on an OpenAI-compatible server, shown examples from its sample.",
        ),
    ]
