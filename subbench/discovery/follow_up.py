"""Works out the study that tests whether training on more of a slice would help."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any

from subbench.core.errors import SubbenchError
from subbench.core.optional_members import AxisDefaults, with_defaults
from subbench.core.options import changed_options
from subbench.core.specs import mask_secret_options, parse_spec, spec_of, split_crossing, with_options
from subbench.discovery.conditions import FIELD_PREFIX, Category, Condition, NoValue, Threshold
from subbench.discovery.search import Slice
from subbench.registry.registry import Registry
from subbench.study.data_sources import choose_sources, has_split
from subbench.study.partitions import Partitioner, resolve_axis
from subbench.study.settings import Settings
from subbench.study.splits import SplitLoader

_TIMES_ITS_SHARE = 3
_DEFAULT_TRAINING_DATA = "squad"


@dataclass(frozen=True)
class FollowUp:
    """`settings` are those of `subbench run`, as JSON. They are None if no command can name the slice."""

    settings: dict[str, Any] | None
    caveat: str = ""


@dataclass(frozen=True)
class _Cut:
    """The spec of an axis, and its subdomain that holds a slice."""

    spec: str
    subdomain: str


class FollowUpPlanner:
    """`settings` are those of the `discover` command."""

    def __init__(self, settings: Settings, registry: Registry, loader: SplitLoader) -> None:
        self._settings = settings
        self._registry = registry
        self._loader = loader

    def plan(self, weak: Slice) -> FollowUp:
        """Train with none of the slice, with the share that it has in the test, and with three times that."""
        conditions = []
        for condition in weak.conditions:
            if isinstance(condition, NoValue):
                name = condition.axis.name
                advice = f"Fill those cells with a word first. If NA is a name, give --axis {name}:keep_na=true."
                return FollowUp(None, f"Examples with no value are in no subdomain of {name} to train on. {advice}")
            conditions.append(condition)
        cuts = _cut_axes(conditions)
        axis = "+".join(cut.spec for cut in cuts)
        subdomain = "+".join(cut.subdomain for cut in cuts)
        train_on = f"{subdomain}={_choose_shares(float(weak.members.mean()))}"

        settings = self._settings
        sources = (settings.dataset, settings.train, settings.test, *settings.axis)
        if not all(isinstance(source, str | PathLike | None) for source in sources):
            advice = f"subbench.run(axis={axis!r}, train_on={train_on!r}, ...)"
            return FollowUp(None, f"To test whether training on more of it helps, give your data to {advice}.")
        if [parse_spec(spec)[0] for spec in split_crossing(axis)] != [parse_spec(cut.spec)[0] for cut in cuts]:
            return FollowUp(None, "No --axis can name this slice, since a plus crosses two axes. Rename the field.")

        data_flags, caveat = self._choose_data(weak, axis, subdomain)
        changes = {"axis": [axis], "train_on": [train_on], "model": [self._choose_model()], **data_flags}
        if any(map(_is_learnt_category, weak.conditions)):
            caveat += " It fits the axis again on the training split, where its subdomains may differ."
        return FollowUp({**settings.to_json(), **changes, "format": None, "quiet": None}, caveat.strip())

    def _choose_model(self) -> Any:
        """Return the model that was judged. Predictions can't be trained, so the baseline stands in for them."""
        settings = self._settings
        if settings.predictions or not isinstance(settings.model[-1], str | PathLike):
            return "baseline"
        return settings.model[-1]

    def _choose_data(self, weak: Slice, axis: str, subdomain: str) -> tuple[dict[str, Any], str]:
        """Return the changes to the data flags that give `run` something to train on, and a sentence on them."""
        settings = self._settings
        sources = choose_sources(self._registry, replace(settings, verb="eval"))
        if sources.test is None:
            return {}, ""
        if sources.train is not None:
            uses_fields = any(condition.axis.name.startswith(FIELD_PREFIX) for condition in weak.conditions)
            if not uses_fields or self._is_in_training_split(axis, subdomain):
                return {}, ""
        if not has_split(sources.test, "train"):
            return ({"train": _DEFAULT_TRAINING_DATA} if sources.train is None else {}), ""
        test = settings.dataset if settings.test is None else settings.test
        changes = {"dataset": test, "train": None, "test": None}
        if has_split(sources.test, "test"):
            return changes, ""
        return changes, f"It trains on {sources.test.name}, and holds a fifth of that out as the test."

    def _is_in_training_split(self, axis: str, subdomain: str) -> bool:
        try:
            splits = self._loader.load(replace(self._settings, verb="eval", axis=(axis,)))
            return subdomain in Partitioner().partition(resolve_axis(self._registry, axis), splits).partition.train
        except SubbenchError:  # The training split lacks the field.
            return False


def _cut_axes(conditions: Sequence[Category | Threshold]) -> list[_Cut]:
    """Return a cut for each axis. Two conditions on one measure share one."""
    first, last = conditions[0], conditions[-1]
    if isinstance(first, Threshold) and isinstance(last, Threshold) and first.axis is last.axis and first is not last:
        return [_cut_measure([first, last])]
    return [
        _Cut(spec_of(condition.axis), condition.subdomain)
        if isinstance(condition, Category)
        else _cut_measure([condition])
        for condition in conditions
    ]


def _cut_measure(thresholds: Sequence[Threshold]) -> _Cut:
    axis = thresholds[0].axis
    edges = tuple(sorted({threshold.edge for threshold in thresholds}))
    labels = replace(thresholds[0].quantile_axis, bins=None, edges=edges).fit([]).labels
    lower_edges = [threshold.edge for threshold in thresholds if threshold.is_above]
    position = edges.index(max(lower_edges)) + 1 if lower_edges else 0
    options = {name: value for name, value in changed_options(axis).items() if name != "bins"}
    return _Cut(with_options(axis.name, mask_secret_options(options) | {"edges": edges}), labels[position])


def _choose_shares(share_in_test: float) -> str:
    natural = min(max(round(share_in_test, 2), 0.01), 0.9)
    return f"0/{natural:g}/{min(_TIMES_ITS_SHARE * natural, 1):.2g}"


def _is_learnt_category(condition: Condition) -> bool:
    is_field = condition.axis.name.startswith(FIELD_PREFIX)
    return isinstance(condition, Category) and not is_field and with_defaults(condition.axis, AxisDefaults).learns_rules
