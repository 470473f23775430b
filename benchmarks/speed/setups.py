"""The set-ups that are compared. Each is a subbench model."""

from typing import Any

from subbench.builtin.models.encoder import Encoder
from subbench.core.options import configure
from subbench.core.specs import parse_spec

MODELS = {"bert": "bert-base-uncased", "minilm": "sentence-transformers/all-MiniLM-L6-v2"}

# The best that was found on two cores. There, torch.compile gains nothing: its random numbers are slow.
_TUNED_CPU = {"train_batch": 4, "predict_batch": 6, "pad_to": 8, "attention": "eager"}
_TUNED_GPU = {"train_batch": 48, "predict_batch": 256, "pad_to": 8, "compile": True}


def build(setup: str, model: str, **recipe: Any) -> Encoder:
    """`setup` is subbench, floor, paper or tuned. Options after the last two, as in tuned:train_batch=2, try others."""
    kind, options = parse_spec(setup)
    name = MODELS.get(model, model)
    if kind == "subbench":
        return Encoder(name=name, **recipe)

    import torch

    from benchmarks.speed.floor import Floor
    from benchmarks.speed.stock import Stock

    if kind == "floor":
        return Floor(name=name, **recipe)
    gpu = torch.cuda.is_available()
    settings: dict[str, dict[str, Any]] = {
        "paper": {"train_batch": 48, "predict_batch": 48} if gpu else {},
        "tuned": {"fast": True, "grouped": True, **(_TUNED_GPU if gpu else _TUNED_CPU)},
    }
    return configure(Stock(name=name, **settings[kind], **recipe), options, setup)
