"""The shared trainer: the only part of subbench that imports torch."""

from subbench.training.loop import Objective, Trainer
from subbench.training.network import Batch, Network
from subbench.training.runner import SpanRunner
from subbench.training.spans import SpanObjective
from subbench.training.windows import Window, Windower

__all__ = ["Batch", "Network", "Objective", "SpanObjective", "SpanRunner", "Trainer", "Window", "Windower"]
