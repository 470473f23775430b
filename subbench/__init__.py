"""What does a question-answering model lose on kinds of example that it was not trained on?

This is the public API. It imports nothing heavy; the trainer is in `subbench.training`.
"""

from subbench.api.compare import compare
from subbench.api.describe import describe
from subbench.api.discover import discover
from subbench.api.export import export
from subbench.api.installed import installed
from subbench.api.leaderboard import leaderboard
from subbench.api.plugin import check_plugin, new_plugin
from subbench.api.publish import publish
from subbench.api.report import report
from subbench.api.run import evaluate as eval
from subbench.api.run import run
from subbench.api.stopped_early import Interrupted, StudyFailed
from subbench.api.store import list_store, remove_from_store
from subbench.builtin.models.encoder import ARITHMETIC, Encoder
from subbench.builtin.models.pretrained_base import Pretrained
from subbench.core import monitor, text
from subbench.core.atomic_files import cache_folder
from subbench.core.console import announce
from subbench.core.contracts import (
    Axis,
    Dataset,
    Executor,
    Failure,
    FittedAxis,
    Metric,
    Model,
    Result,
    Runner,
    Setup,
    Task,
)
from subbench.core.errors import SubbenchError
from subbench.core.example import Answer, Example
from subbench.core.function_metric import FunctionMetric
from subbench.core.monitor import Progress
from subbench.core.optional_members import (
    AxisDefaults,
    DatasetDefaults,
    ExecutorDefaults,
    FittedAxisDefaults,
    MetricDefaults,
    ModelDefaults,
    RunnerDefaults,
    with_defaults,
)
from subbench.core.options import option
from subbench.core.quantile_axis import QuantileAxis
from subbench.core.recipe import Precision, Recipe, RecipeOptions
from subbench.core.specs import Prefix
from subbench.core.version import __version__ as __version__
from subbench.execution.packed_task import PackedTask, pack_task
from subbench.execution.worker import Worker
from subbench.hookspecs import hookimpl
from subbench.registry.worker_requirements import check_needs
from subbench.reporting.results import Results

__all__ = [
    "ARITHMETIC",
    "Answer",
    "Axis",
    "AxisDefaults",
    "Dataset",
    "DatasetDefaults",
    "Encoder",
    "Example",
    "Executor",
    "ExecutorDefaults",
    "Failure",
    "FittedAxis",
    "FittedAxisDefaults",
    "FunctionMetric",
    "Interrupted",
    "Metric",
    "MetricDefaults",
    "Model",
    "ModelDefaults",
    "PackedTask",
    "Precision",
    "Prefix",
    "Pretrained",
    "Progress",
    "QuantileAxis",
    "Recipe",
    "RecipeOptions",
    "Result",
    "Results",
    "Runner",
    "RunnerDefaults",
    "Setup",
    "StudyFailed",
    "SubbenchError",
    "Task",
    "Worker",
    "announce",
    "cache_folder",
    "check_needs",
    "check_plugin",
    "compare",
    "describe",
    "discover",
    "eval",
    "export",
    "hookimpl",
    "installed",
    "leaderboard",
    "list_store",
    "monitor",
    "new_plugin",
    "option",
    "pack_task",
    "publish",
    "remove_from_store",
    "report",
    "run",
    "text",
    "with_defaults",
]
