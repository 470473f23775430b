"""Builds the set-ups that are compared. Each is a subbench model."""

import os
from typing import Any

from subbench import Encoder
from subbench.core.options import configure
from subbench.core.specs import parse_spec

MODELS = {"bert": "bert-base-uncased", "minilm": "sentence-transformers/all-MiniLM-L6-v2"}

_PAPER_GPU: dict[str, Any] = {"train_batch": 48, "predict_batch": 48}
_TUNED: dict[str, Any] = {"fast": True, "grouped": True, "pad_to": 8}
# These are the best settings that were found on two cores. There, torch.compile's random numbers are too slow to pay.
_TUNED_CPU = _TUNED | {"train_batch": 4, "predict_batch": 6, "attention": "eager"}
_TUNED_GPU = _TUNED | {"train_batch": 48, "predict_batch": 256, "compile": True}


def build_setup(setup: str, model: str, **recipe: Any) -> Encoder:
    """`setup` is subbench, floor, paper or tuned. The last two take options, as in tuned:train_batch=2."""
    kind, options = parse_spec(setup)
    name = MODELS.get(model, model)
    if kind == "subbench":
        return Encoder(name=name, **recipe)

    # Importing subbench's trainer would lower these from oneDNN's own default, which suits padded batches better.
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "1024")
    os.environ.setdefault("LRU_CACHE_CAPACITY", "1024")

    import torch

    from benchmarks.speed.floor import Floor
    from benchmarks.speed.stock import Stock

    if kind == "floor":
        return Floor(name=name, **recipe)
    has_gpu = torch.cuda.is_available()
    paper_settings = _PAPER_GPU if has_gpu else {}
    tuned_settings = _TUNED_GPU if has_gpu else _TUNED_CPU
    settings: dict[str, Any] = {"paper": paper_settings, "tuned": tuned_settings}[kind]
    return configure(Stock(name=name, **settings, **recipe), options, setup)
