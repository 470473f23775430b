"""Writes checkpoints of random weights, for tests that must run offline in seconds."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from subbench.training.loading import quietly

# The vocabulary starts with these tokens, in this order.
_SPECIAL_TOKENS = {"pad_token": "<pad>", "eos_token": "</s>", "bos_token": "<s>", "unk_token": "<unk>"}
_SPECIAL_IDS = {"pad_token_id": 0, "eos_token_id": 1, "bos_token_id": 2, "decoder_start_token_id": 0}
_CHAT_TEMPLATE = "{% for m in messages %}<s> {{ m.role }} {{ m.content }} </s> {% endfor %}<s> assistant"

_AUTO_CLASSES = {"bert": "AutoModel", "t5": "AutoModelForSeq2SeqLM", "llama": "AutoModelForCausalLM"}
_SMALL_SIZES = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
_SETTINGS: dict[str, dict[str, Any]] = {
    "bert": _SMALL_SIZES,
    "t5": {"d_model": 32, "d_kv": 16, "d_ff": 32, "num_layers": 1, "num_heads": 2},
    "llama": _SMALL_SIZES | {"initializer_range": 0.5},
}


def save_tiny(folder: Path, architecture: str, texts: Iterable[str]) -> None:
    """Write a "bert", a "t5" or a "llama" of random weights, whose tokenizer knows the words of `texts`."""
    backend = _build_word_tokenizer(texts)
    config = transformers.AutoConfig.for_model(
        architecture, vocab_size=backend.get_vocab_size(), **_SPECIAL_IDS, **_SETTINGS[architecture]
    )
    auto_class = getattr(transformers, _AUTO_CLASSES[architecture])
    with torch.random.fork_rng(devices=[]), quietly():
        torch.manual_seed(0)
        auto_class.from_config(config).save_pretrained(folder)
        tokenizer = transformers.TokenizersBackend(
            tokenizer_object=backend, chat_template=_CHAT_TEMPLATE, **_SPECIAL_TOKENS
        )
        tokenizer.save_pretrained(folder)


def _build_word_tokenizer(texts: Iterable[str]) -> Tokenizer:
    splitter = pre_tokenizers.Whitespace()
    words: set[str] = set()
    for text in texts:
        words.update(word for word, _offsets in splitter.pre_tokenize_str(text))
    vocabulary = {token: number for number, token in enumerate([*_SPECIAL_TOKENS.values(), *sorted(words)])}
    tokenizer = Tokenizer(models.WordLevel(vocabulary, "<unk>"))
    tokenizer.pre_tokenizer = splitter
    tokenizer.post_processor = processors.TemplateProcessing(
        single="$A </s>", pair="<s> $A </s> $B </s>", special_tokens=[("</s>", 1), ("<s>", 2)]
    )
    return tokenizer
