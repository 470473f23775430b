"""Finds what a study holds that must not be published: paths, and the free-text options of plugins."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from subbench.core.private_options import is_plain_word, list_texts, private_values
from subbench.core.sequences import unique
from subbench.core.specs import OPTION_PATTERN, format_value, mask_secret_options, split_crossing
from subbench.store.records import PrivateParts, StudyRecord

_SETTINGS_WITH_SPECS = ("axis", "match", "model", "metric", "predictions", "dataset", "train", "test", "plugin")
_BUILT_IN_TEXT_OPTIONS = frozenset(
    (
        *("label", "precision", "revision", "ties", "edges", "kind", "model"),
        *("language", "columns", "encoding", "column", "sheet", "config", "train_split", "test_split"),
    )
)
_NUMBER_OR_SWITCH = re.compile(r"(?i)-?\d{0,5}\.?\d+(e-?\d+)?|true|false|none")
_PREFIXES = re.compile(r"^(?:[\w-]{2,}:)+")


def find_private_parts(settings: Mapping[str, Any], components: Iterable[object]) -> PrivateParts:
    """Call it while the study is planned, since a store is published without its plugins and its files."""
    options: dict[str, list[str]] = {}
    for component in components:
        # What is named like a secret is kept in no store, not even here.
        for name, value in mask_secret_options(private_values(component)).items():
            whole_value = [format_value(value)] if value else []
            options[name] = unique([*options.get(name, []), *whole_value, *list_texts(value)])
    return PrivateParts(options, _find_paths(settings, _exists))


def presume_private_parts(study: StudyRecord) -> PrivateParts:
    """For a study that did not note its private parts, return all that is not known to be public."""
    options: dict[str, list[str]] = {}
    for name, value in _text_options(study):
        if name not in _BUILT_IN_TEXT_OPTIONS:
            texts = [format_value(value), *list_texts(value)]
            options.setdefault(name, []).extend(text for text in texts if text)
    hub_ids = {pin.removeprefix("hub:").partition("@")[0] for pin in study.pins}
    paths = _find_paths(study.settings, lambda name: name not in hub_ids and name not in study.dataset)
    return PrivateParts(options, paths)


def _text_options(study: StudyRecord) -> Iterator[tuple[str, Any]]:
    """Yield the name and the value of each option that is neither a number nor a switch."""
    for spec in _all_specs(study.settings):
        for _, name, value in OPTION_PATTERN.findall(spec):
            if not _NUMBER_OR_SWITCH.fullmatch(value):
                yield name.replace("-", "_"), value
    for model in study.models:
        for name, value in model.options.items():
            if not isinstance(value, int | float | None):
                # A plain word would be found in every sentence, so only the option itself is hidden.
                yield name, "" if is_plain_word(value) else value


def _all_specs(settings: Mapping[str, Any]) -> list[str]:
    return [spec for name in _SETTINGS_WITH_SPECS for spec in list_texts(settings.get(name))]


def _exists(name: str) -> bool:
    return os.path.exists(os.path.expanduser(name))  # noqa: PTH110, PTH111 - pathlib raises for odd names.


def _find_paths(settings: Mapping[str, Any], is_path: Callable[[str], bool]) -> list[str]:
    """`is_path` decides for a name with one slash, such as runs/best, which could also be a hub id."""
    names = unique(name for spec in _all_specs(settings) for name in _names_in(spec))
    paths = []
    for name in names:
        slashes = name.count("/") + name.count("\\")
        if slashes > 1 or (slashes == 1 and (name.startswith(("/", ".", "~")) or is_path(name))):
            paths.append(name)
    return paths


def _names_in(spec: str) -> Iterator[str]:
    """Yield the parts of a spec that may be paths: its name without any prefix, and a model that it is given."""
    name = OPTION_PATTERN.split(spec.strip(), maxsplit=1)[0]
    yield _PREFIXES.sub("", name)
    for _, option, value in OPTION_PATTERN.findall(spec):
        if option == "model":
            yield split_crossing(value)[0]
