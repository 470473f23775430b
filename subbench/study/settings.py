"""A study's settings. The flags, the suite keys and the Python arguments all come from here."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from types import FunctionType
from typing import Annotated, Any, Literal

from annotated_types import Ge

from subbench.core.errors import SubbenchError
from subbench.core.options import configure, flag_name, inherit, option, options_of
from subbench.core.recipe import RecipeOptions
from subbench.core.sequences import as_tuple
from subbench.core.specs import mask_secrets, spec_of
from subbench.data.user_datasets import UserDataset, as_dataset
from subbench.store.filters import Filters

Format = Literal["table", "json", "csv", "markdown", "latex"]
Stores = str | PathLike[str] | Sequence[str | PathLike[str]]
Specs = tuple[Any, ...]
"""Each is a spec or, from Python, the component itself."""

_MOST_SIZES = 10_000


def _parse_sizes(value: Any) -> tuple[Any, ...]:
    if isinstance(value, str):
        return tuple(size for part in value.split(",") for size in _parse_size_range(part))
    return tuple(value) if isinstance(value, Iterable) else (value,)


def _parse_size_range(text: str) -> Sequence[int | str]:
    """Read one size, "all", or FIRST:LAST:STEP with both its ends."""
    if text.strip() == "all":
        return ["all"]
    numbers = text.split(":")
    if len(numbers) not in (1, 3) or not all(number.strip().isdecimal() for number in numbers):
        raise ValueError("write a list such as 500,2000, or FIRST:LAST:STEP such as 500:8000:500, or all")
    if len(numbers) == 1:
        return [int(text)]
    first, last, step = map(int, numbers)
    if last < first or step < 1 or (last - first) // step > _MOST_SIZES:
        raise ValueError(f"FIRST:LAST:STEP must rise from FIRST to LAST in at most {_MOST_SIZES:,} steps")
    return [*range(first, last, step), last]


@dataclass(frozen=True)
class Settings(RecipeOptions):
    """The settings of the verbs that read datasets. `VERBS` says which ones each verb takes."""

    axis: Specs = option((), "How to split the examples, such as answer_length. A+B crosses two.", parse=as_tuple)
    model: Specs = option((), "A hub id, a local folder or a plugin's model.", parse=as_tuple)
    metric: Specs = option(("f1", "exact_match"), "How to score.", shown="f1, exact_match", parse=as_tuple)
    predictions: Specs = option((), "A file of a system's answers, by id. FILE:label=NAME names it.", parse=as_tuple)
    by: Any = option(None, "A second axis, to count within each subdomain of the first.")
    match: Any = option(None, "A second axis. Every subdomain is given the same make-up on it.")
    dataset: Any = option(None, "The examples: a name, a hub id or a file.", shown="squad", parse=as_dataset)
    train: Any = option(
        None, "Take the training split from here. Alone, a fifth of it is held out as the test.", parse=as_dataset
    )
    test: Any = option(None, "Take the test split from here. Alone, it means no training split.", parse=as_dataset)
    columns: str | None = inherit(UserDataset, "columns")
    encoding: str | None = inherit(UserDataset, "encoding")
    language: str | None = inherit(UserDataset, "language")
    suite: str | Path | None = option(None, "A built-in suite, such as demo, or a TOML file. Flags override it.")
    plugin: tuple[Path, ...] = option((), "A Python file to load as a plugin.", parse=as_tuple)
    train_on: tuple[str, ...] = option(
        (),
        "A row to train: a subdomain, mixed, balanced, or a mixture such as long=0.05 or long=0/0.05/0.25.",
        shown="every subdomain, and mixed",
        parse=as_tuple,
    )
    sizes: tuple[Annotated[int, Ge(1)] | Literal["all"], ...] = option(
        (500, 2000, 8000),
        "Training examples in a sample: a list, FIRST:LAST:STEP, or all for all that a row has.",
        shown="500,2000,8000",
        parse=_parse_sizes,
    )
    seeds: int = option(3, "How many times to train on each subdomain at each size.", ge=1)
    seed: int = option(0, "It chooses the half of the documents that is searched.", ge=0)
    eval_size: int | None = option(None, "Test on a seeded sample of this many examples.", shown="all", ge=1)
    control: bool = option(True, "Also train on 'mixed', a same-sized sample of all the subdomains.")
    keep_models: bool = option(False, "Save each trained model in the store's folder 'models'.")
    group_by: str | None = option(
        None,
        "What intervals and a held-out split take for one document: title, passage, example or an extra field.",
        shown="title, or passage if titles are few",
    )
    to: Path | None = option(None, "The folder to write to.")
    out: Path = option(Path("results"), "The store: the folder that keeps finished cells.")
    executor: Any = option("local", "Where cells run.")
    workers: int | None = option(
        None, "Cells to run at once, each in a process of its own.", shown="one for each GPU, or 1", ge=1
    )
    trust_remote_code: bool = option(False, "Run the Python code that comes with a checkpoint.")
    format: Format = option("table", "table, json, csv, markdown or latex.")
    dry_run: bool = option(False, "Print the plan and stop.")
    quiet: bool = option(False, "Print no plan and no progress.")

    verb: str = "run"
    exact_sizes: bool = False
    """Whether a size that doesn't fit is refused. If not, it is cut to what fits."""

    @property
    def trains(self) -> bool:
        return self.verb == "run"

    @property
    def fixed_sizes(self) -> list[int]:
        return sorted({size for size in self.sizes if size != "all"})

    @property
    def all_examples(self) -> bool:
        return "all" in self.sizes

    def to_json(self) -> dict[str, Any]:
        """Return the settings that the verb takes, as a store keeps them."""
        specs = (*self.axis, *self.model, *self.metric, *self.predictions)
        specs += (self.match, self.dataset, self.train, self.test)
        has_objects = not all(isinstance(spec, str | PathLike | None) for spec in specs)
        values = {name: as_json(getattr(self, name)) for name in VERBS[self.verb]}
        return {"verb": self.verb, **values, "python_objects": has_objects}


@dataclass(frozen=True)
class ViewSettings(Filters):
    """The settings of the verbs that read stores."""

    plugin: tuple[Path, ...] = option((), options_of(Settings)["plugin"].help, parse=as_tuple)
    study: tuple[str, ...] = option((), "Only this study, by its key in `store list`.", parse=as_tuple)
    yes: bool = option(False, "Don't ask first.")
    dry_run: bool = option(False, options_of(Settings)["dry_run"].help)
    to: Path | None = inherit(Settings, "to")
    format: Format = option("table", options_of(Settings)["format"].help)


def as_json(value: Any) -> Any:
    """Write a setting's value as JSON, with a component as its spec and without secrets."""
    if isinstance(value, tuple | list):
        return [as_json(item) for item in value]
    if isinstance(value, str):
        return mask_secrets(value)
    if isinstance(value, int | float | None):
        return value
    if isinstance(value, PathLike):
        return str(value)
    if isinstance(value, FunctionType):
        return value.__name__
    return spec_of(value) if hasattr(value, "name") else f"<{type(value).__name__}>"


SHARED_SETTINGS = ("out", "executor", "workers", "trust_remote_code", "format", "dry_run", "quiet")
"""The settings that all the studies of a suite have in common."""

_DATA = ("dataset", "train", "test", "columns", "encoding", "language", "plugin")
_READING = ("max_length", "stride", "max_answer_length", "precision", "abstain")
VERBS = {
    "run": (
        *("axis", "match", "model", "metric", *_DATA, "suite", "train_on", "sizes", "seeds", "eval_size", "control"),
        *("epochs", "batch_size", "learning_rate", *_READING, "keep_models", "group_by", *SHARED_SETTINGS),
    ),
    "eval": (
        *("axis", "match", "model", "predictions", "metric", *_DATA),
        *("eval_size", *_READING, "group_by", *SHARED_SETTINGS),
    ),
    "discover": (
        *("axis", "model", "predictions", "metric", *_DATA),
        *("eval_size", *_READING, "group_by", "seed", *SHARED_SETTINGS),
    ),
    "describe": ("axis", "by", *_DATA, "suite", "abstain", "group_by", "format", "quiet"),
    "export": ("axis", "match", "to", *_DATA, "train_on", "sizes", "abstain", "group_by", "format", "quiet"),
    "list": ("plugin", "format"),
}
_FILTERS = ("axis", "model", "metric", "dataset", "size", "group_by", "older", "plugin")
VIEWS = {
    "leaderboard": (*_FILTERS, "format"),
    "compare": (*_FILTERS, "format"),
    "report": ("to", *_FILTERS, "format"),
    "publish": ("to", "format"),
    "store list": ("format",),
    "store remove": ("model", "axis", "dataset", "study", "yes", "dry_run", "format"),
}


def settings_for(verb: str, arguments: Mapping[str, Any]) -> Settings:
    return configure(Settings(verb=verb), arguments, f"subbench {verb}", flag_name, VERBS[verb])


def view_settings_for(verb: str, arguments: Mapping[str, Any]) -> ViewSettings:
    return configure(ViewSettings(), arguments, f"subbench {verb}", flag_name, VIEWS[verb])


def output_folder(settings: Settings | ViewSettings, example: str) -> Path:
    if settings.to is None:
        raise SubbenchError(f"Say where to write, as in --to {example}.")
    return settings.to
