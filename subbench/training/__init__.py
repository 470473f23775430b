"""The shared trainer: the only part of subbench that imports torch."""

from subbench.training.hardware import DTYPES, actual_precision, device_name, plain_accelerator
from subbench.training.loading import load_tokenizer, load_weights, quietly
from subbench.training.loop import Trainer
from subbench.training.network import Batch, Network
from subbench.training.objective_interface import Objective
from subbench.training.packing import Packing, Row, upload
from subbench.training.span_objective import SpanObjective
from subbench.training.span_runner import MakeObjective, SpanRunner
from subbench.training.windows import Window, Windower

__all__ = [
    "DTYPES",
    "Batch",
    "MakeObjective",
    "Network",
    "Objective",
    "Packing",
    "Row",
    "SpanObjective",
    "SpanRunner",
    "Trainer",
    "Window",
    "Windower",
    "actual_precision",
    "device_name",
    "load_tokenizer",
    "load_weights",
    "plain_accelerator",
    "quietly",
    "upload",
]
