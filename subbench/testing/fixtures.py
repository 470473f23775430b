"""Makes examples and checkpoints that need no download."""

from pathlib import Path
from typing import Literal

from subbench.builtin.datasets.demo import Demo
from subbench.core.contracts import Split
from subbench.core.example import Answer, Example


def examples(split: Split = "train", count: int = 200) -> list[Example]:
    """Return the first of the demo's generated examples, of which "train" has 2,000 and "test" 400."""
    return Demo().load(split)[:count]


def odd_examples() -> list[Example]:
    """Return valid examples of the kinds that code tends to forget. Each id says what is odd about it."""
    return [
        Example("unanswerable", "Ada met Bob.", "Who left?"),
        Example("answer-not-in-context", "Ada met Bob.", "Who met Bob?", (Answer("Lovelace"),)),
        Example("several-answers", "Ada met Bob in 1843.", "When?", (Answer("1843", 15), Answer("in 1843", 12))),
        Example("answer-is-all-the-context", "Ada", "  who won", (Answer("Ada", 0),)),
        Example("emoji-and-line-breaks", "🎉 Né à Köln.\r\n\r\nAda won", "Who won?", (Answer("Ada", 16),)),
        Example("long-context", "It rained, and then it did not. " * 80 + "Ada won.", "Who?", (Answer("Ada", 2560),)),
    ]


def tiny_checkpoint(folder: Path, architecture: Literal["bert", "t5", "llama"] = "bert") -> Path:
    """Save in `folder` a model of random weights, whose tokenizer knows the words of `examples`."""
    from subbench.training.tiny_checkpoints import save_tiny

    texts = [f"{example.context} {example.question}" for example in examples(count=2000)]
    save_tiny(folder, architecture, texts)
    return folder
