"""The built-in plugin. It has no privileges: everything here comes through the public hooks."""

from pathlib import Path

from subbench.builtin.axes.field import FieldAxis
from subbench.builtin.axes.median import MEDIAN_AXES
from subbench.builtin.axes.question_type import QuestionType
from subbench.builtin.axes.question_word import QuestionWord
from subbench.builtin.axes.random import RandomAxis
from subbench.builtin.datasets.demo import Demo
from subbench.builtin.datasets.public import DATASETS, resolve_user_dataset
from subbench.builtin.executors.local import Local
from subbench.builtin.metrics import METRICS
from subbench.builtin.models.baseline.model import Baseline
from subbench.builtin.models.encoder import Encoder
from subbench.core.contracts import Axis, Dataset, Executor, Metric, Model
from subbench.core.specs import Prefix
from subbench.hookspecs import hookimpl


@hookimpl
def subbench_axes() -> list[Axis | Prefix]:
    summary = "A column of your own data: categories as they are, numbers by quantile."
    field_axes = Prefix("field", lambda column: FieldAxis(f"field:{column}", column), summary)
    return [QuestionType(), *MEDIAN_AXES, QuestionWord(), RandomAxis(), field_axes]


@hookimpl
def subbench_models() -> list[Model | Prefix]:
    summary = "Any encoder, by hub id or local folder. The prefix is optional."
    encoders = Prefix("hf", lambda name: Encoder(name=name), summary, default=True, example=_save_example_encoder)
    return [Baseline(), encoders]


@hookimpl
def subbench_metrics() -> list[Metric]:
    return [*METRICS]


@hookimpl
def subbench_datasets() -> list[Dataset | Prefix]:
    summary = "A file, a save_to_disk folder or a hub id. The prefix is optional."
    return [*DATASETS, Demo(), Prefix("data", resolve_user_dataset, summary, default=True)]


@hookimpl
def subbench_executors() -> list[Executor]:
    return [Local()]


def _save_example_encoder(folder: Path) -> str:
    """Write a tiny encoder for `subbench plugin check`, which runs on the demo's examples, and return its name."""
    from subbench.training.tiny_checkpoints import save_tiny

    save_tiny(folder, "bert", [f"{example.context} {example.question}" for example in Demo().load("train")])
    return str(folder)
