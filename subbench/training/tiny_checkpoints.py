"""Checkpoints of random weights, for tests that must run offline in seconds."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from subbench.training.loading import quietly

_MARKS = {"pad_token": "<pad>", "eos_token": "</s>", "bos_token": "<s>", "unk_token": "<unk>"}
_SMALL = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
_ARCHITECTURES: dict[str, tuple[str, dict[str, Any]]] = {
    "bert": ("AutoModel", _SMALL),
    "t5": ("AutoModelForSeq2SeqLM", {"d_model": 32, "d_kv": 16, "d_ff": 32, "num_layers": 1, "num_heads": 2}),
    "llama": ("AutoModelForCausalLM", _SMALL | {"initializer_range": 0.5}),
}
_CHAT = "{% for m in messages %}<s> {{ m.role }} {{ m.content }} </s> {% endfor %}<s> assistant"


def save_tiny(folder: Path, architecture: str, texts: Iterable[str]) -> None:
    """Its tokenizer knows the words of `texts`."""
    splitter = pre_tokenizers.Whitespace()
    words = sorted({word for text in texts for word, _ in splitter.pre_tokenize_str(text)})
    vocabulary = {word: number for number, word in enumerate([*_MARKS.values(), *words])}
    backend = Tokenizer(models.WordLevel(vocabulary, "<unk>"))
    backend.pre_tokenizer = splitter
    backend.post_processor = processors.TemplateProcessing("$A </s>", "<s> $A </s> $B </s>", [("</s>", 1), ("<s>", 2)])
    auto, settings = _ARCHITECTURES[architecture]
    marks = {"pad_token_id": 0, "eos_token_id": 1, "bos_token_id": 2, "decoder_start_token_id": 0}
    config = transformers.AutoConfig.for_model(architecture, vocab_size=len(vocabulary), **marks, **settings)
    with torch.random.fork_rng(devices=[]), quietly():
        torch.manual_seed(0)
        getattr(transformers, auto).from_config(config).save_pretrained(folder)
        transformers.TokenizersBackend(tokenizer_object=backend, chat_template=_CHAT, **_MARKS).save_pretrained(folder)
