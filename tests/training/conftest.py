"""Small checkpoints and examples. `scripts/gpu` runs this folder alone, so it uses no fixture from above."""

import copy
import random
from functools import cache
from pathlib import Path

import pytest
import torch
import transformers
from huggingface_hub import snapshot_download

from subbench import Answer, Example
from subbench.training import loading

TINY_BERT = "google/bert_uncased_L-2_H-128_A-2"
TOKENIZERS = {
    "bert": TINY_BERT,
    "roberta": "FacebookAI/roberta-base",
    "xlm-roberta": "FacebookAI/xlm-roberta-base",
    "modernbert": "answerdotai/ModernBERT-base",
}

# Weights are drawn wide, so that attention is far from uniform and a fault in it shows.
SMALL = {
    "hidden_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 32,
    "max_position_embeddings": 130,
    "initializer_range": 0.2,
}
RELATIVE = {"relative_attention": True, "pos_att_type": ["p2c", "c2p"], "position_biased_input": False}
SETTINGS = {
    "distilbert": {"hidden_dim": 32},
    "roberta": {"type_vocab_size": 1},
    "electra": {"embedding_size": 16},
    "modernbert": {"local_attention": 16, "global_attn_every_n_layers": 2},
    "deberta": RELATIVE,
    "deberta-v2": RELATIVE | {"position_buckets": 16, "share_att_key": True},
    "convbert": {"embedding_size": 32},
}


@pytest.fixture(scope="session")
def tiny_bert():
    """Return the folder of a real pretrained model."""
    return Path(snapshot_download(TINY_BERT, allow_patterns=["*.json", "*.txt", "*.safetensors"]))


@pytest.fixture(scope="session")
def real_tokenizer():
    """Return a function that loads the tokenizer of a family in `TOKENIZERS`."""

    @cache
    def load(family):
        files = ["config.json", "tokenizer*.json", "vocab.*", "merges.txt"]
        return loading.load_tokenizer(Path(snapshot_download(TOKENIZERS[family], allow_patterns=files)))

    return load


@pytest.fixture(scope="session")
def random_checkpoint(tmp_path_factory, real_tokenizer):
    """Return a function that saves a tiny random model and returns its folder, which tests must not change."""

    @cache
    def save(architecture="bert", kind="AutoModelForQuestionAnswering", dropout=0.0, **settings):
        tokenizer = real_tokenizer(architecture if architecture in ("roberta", "modernbert") else "bert")
        tokens = {"vocab_size": len(tokenizer), "pad_token_id": tokenizer.pad_token_id}
        settings = SMALL | tokens | copy.deepcopy(SETTINGS.get(architecture, {})) | settings
        config = transformers.AutoConfig.for_model(architecture, **settings)
        config.update({name: dropout for name in config.to_dict() if "dropout" in name})
        folder = tmp_path_factory.mktemp(architecture)
        with torch.random.fork_rng(devices=[]), loading.quietly():
            torch.manual_seed(0)
            model = getattr(transformers, kind).from_config(config)
            for name, weight in model.named_parameters():
                if "Wqkv" in name:  # ModernBERT's own initialisation leaves attention nearly uniform.
                    torch.nn.init.normal_(weight, std=0.2)
            model.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        return folder

    return save


@pytest.fixture(scope="session")
def make_examples():
    """Return a function that makes examples of many lengths, each of which hides a year among other words."""

    def make(count, seed=0, longest=40):
        generator = random.Random(seed)
        words = ["river", "stone", "green", "walked", "under", "the", "old", "bridge", "and", "sang"]

        def draw_words():
            return " ".join(generator.choices(words, k=generator.randint(1, longest // 2)))

        examples = []
        for number in range(count):
            before = draw_words()
            after = draw_words()
            year = str(generator.randint(1950, 2010))
            answer = Answer(year, len(before) + 1)
            examples.append(Example(f"{seed}-{number}", f"{before} {year} {after}", "When?", (answer,)))
        return examples

    return make


@pytest.fixture(
    params=[
        "cpu",
        pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")),
    ]
)
def device(request):
    return torch.device(request.param)


@pytest.fixture(scope="session")
def stock_forward():
    """Return a function that gives a stock model's output, with its own loss, for one window alone."""

    def forward(model, window):
        first, last = window.answer or (0, 0)
        inputs = {"input_ids": window.ids.tolist(), "start_positions": first, "end_positions": last}
        if getattr(model.config, "type_vocab_size", 0) > 1:
            inputs["token_type_ids"] = window.types.tolist()
        return model(**{name: torch.tensor([value], device=model.device) for name, value in inputs.items()})

    return forward
