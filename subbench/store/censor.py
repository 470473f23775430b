"""Takes folders and plugins' free-text options out of what is published."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import PureWindowsPath
from typing import Any

from subbench.core.hashing import digest
from subbench.core.private_options import is_plain_word, map_texts, private_values, replace_value, texts_in
from subbench.core.specs import HIDDEN, OPTION, format_value, mask_secret_options
from subbench.store.records import ModelRecord, Partition, Private, StudyRecord

_SPEC_SETTINGS = ("axis", "model", "metric", "predictions", "dataset", "train", "test", "plugin")
_OF_THIS_MACHINE = ("out", "suite", "executor", "workers")
_OUR_TEXT_OPTIONS = frozenset(
    ("label", "precision", "revision", "ties", "edges", "kind", "model", "language", "columns", "encoding", "column")
) | {"sheet", "config", "train_split", "test_split"}
_NUMBER_OR_SWITCH = re.compile(r"(?i)-?\d{0,5}\.?\d+(e-?\d+)?|true|false|none")
_FOLDERS = re.compile(
    r"(?<![\w/.])(?:file://|~\w*|\.{1,2})?/(?:[^\s/'\",]+/)+(?=[^\s/])"  # As on Linux and macOS.
    r"|(?<![\w\\])(?:[A-Za-z]:|\\)\\(?:[^\s\\'\",]+\\)*"  # As on Windows.
)


def private_parts(settings: Mapping[str, Any], components: Iterable[object]) -> Private:
    """Noted while the study is planned, since a store is published without its plugins and its files."""
    options: dict[str, list[str]] = {}
    for component in components:
        # What is named like a secret is kept in no store, not even here.
        for name, value in mask_secret_options(private_values(component)).items():
            whole = [format_value(value)] if value else []
            options[name] = list(dict.fromkeys([*options.get(name, []), *whole, *texts_in(value)]))
    return Private(options, _paths(settings, lambda name: os.path.exists(os.path.expanduser(name))))  # noqa: PTH110, PTH111


def _presumed_private(study: StudyRecord) -> Private:
    """For a study that did not note its private parts, all that is not known to be public."""
    pairs = [(key, value) for spec in _specs(study.settings) for _, key, value in OPTION.findall(spec)]
    pairs = [(key.replace("-", "_"), value) for key, value in pairs if not _NUMBER_OR_SWITCH.fullmatch(value)]
    for model in study.models:
        texts = {key: value for key, value in model.options.items() if not isinstance(value, int | float | None)}
        pairs += [(key, "" if is_plain_word(value) else value) for key, value in texts.items()]
    options: dict[str, list[str]] = {}
    for key, value in pairs:
        if key not in _OUR_TEXT_OPTIONS:
            options.setdefault(key, []).extend(filter(None, [format_value(value), *texts_in(value)]))
    hub_ids = {pin.removeprefix("hub:").partition("@")[0] for pin in study.pins}
    return Private(options, _paths(study.settings, lambda name: name not in hub_ids and name not in study.dataset))


def _specs(settings: Mapping[str, Any]) -> list[str]:
    return [spec for name in _SPEC_SETTINGS for spec in texts_in(settings.get(name))]


def _paths(settings: Mapping[str, Any], is_path: Callable[[str], bool]) -> list[str]:
    """`is_path` decides for a name such as runs/best, which could also be a hub id."""
    names = [name for spec in _specs(settings) for name in _names_in(spec) if re.search(r"[/\\]", name)]
    return [name for name in dict.fromkeys(names) if name.startswith(("/", ".", "~")) or is_path(name)]


def _names_in(spec: str) -> Iterator[str]:
    """Those that may be paths: its own without any prefix, and that of a model which it is given."""
    yield re.sub(r"^(?:[\w-]{2,}:)+", "", OPTION.split(spec.strip(), maxsplit=1)[0])
    yield from (re.split(r"\+(?=[^\W\d])", value)[0] for _, key, value in OPTION.findall(spec) if key == "model")


class Censor:
    """Gives the public form of a store's contents. Things that had different names keep different names."""

    def __init__(self, privates: Iterable[Private]) -> None:
        privates = list(privates)
        values = {(value, key) for private in privates for key, texts in private.options.items() for value in texts}
        self._keys = {key for private in privates for key in private.options}
        self._values = sorted(values, key=lambda pair: (-len(pair[0]), pair))
        self._paths = sorted({path for private in privates for path in private.paths}, key=lambda path: -len(path))
        self._names: dict[str, dict[str, str]] = {}

    @classmethod
    def of(cls, studies: Iterable[StudyRecord]) -> "Censor":
        return cls(study.private or _presumed_private(study) for study in studies)

    def spec(self, spec: str) -> str:
        for value, key in self._values:  # A value from Python may hold what looks like another option.
            spec = re.sub(rf"(?<=[:,]){key}={re.escape(value)}(?=$|[,+: ])", f"{key}={HIDDEN}", spec)
        return self._without_folders(OPTION.sub(self._option, spec))

    def _option(self, option: re.Match[str]) -> str:
        mark, key, value = option.groups()
        is_private = key.replace("-", "_") in self._keys and not value.startswith(HIDDEN)
        return f"{mark}{key}={HIDDEN}" if is_private else option[0]

    def text(self, text: str) -> str:
        for value, _ in self._values:
            text = replace_value(text, value, HIDDEN)
        return self._without_folders(text)

    def _without_folders(self, text: str) -> str:
        for path in self._paths:
            text = text.replace(path, PureWindowsPath(path).name)  # It splits at both kinds of slash.
        return _FOLDERS.sub("", text)

    def json(self, content: Any) -> Any:
        return map_texts(content, self.text)

    def _name(self, kind: str, name: str) -> str:
        names = self._names.setdefault(kind, {})
        if name not in names:
            names[name] = _unused(self.spec(name), set(names.values()))
        return names[name]

    def _subdomains(self, names: Iterable[str]) -> dict[str, str]:
        public_names: dict[str, str] = {}
        for name in names:
            public_names[name] = _unused(self._without_folders(name), set(public_names.values()))
        return public_names

    def partition(self, partition: Partition) -> Partition:
        """It has the same key unless it held something private."""
        names = self._subdomains(partition.rules)
        return Partition(
            partition.test_set,
            {names[name]: self.text(rule) for name, rule in partition.rules.items()},
            {names[name]: self.text(rule) for name, rule in partition.test_rules.items()},
            [label and names[label] for label in partition.train],
            [label and names[label] for label in partition.test],
            self.json(partition.notes),
        )

    def study(self, study: StudyRecord, partitions: Mapping[str, Partition]) -> StudyRecord:
        """`partitions` are those of its axes, by their keys, as they were before they were censored."""
        subdomains = {axis.name: self._subdomains(partitions[axis.partition].rules) for axis in study.axes}
        axes = [
            replace(
                axis,
                name=self._name("axis", axis.name),
                partition=self.partition(partitions[axis.partition]).key,
                subdomains={subdomains[axis.name][name]: self.text(rule) for name, rule in axis.subdomains.items()},
            )
            for axis in study.axes
        ]
        cells = [
            replace(
                cell,
                axis=self._name("axis", cell.axis),
                model=self._name("model", cell.model),
                trained_on=subdomains[cell.axis].get(cell.trained_on, cell.trained_on),
            )
            for cell in study.cells
        ]
        settings = {name: value for name, value in study.settings.items() if name not in _OF_THIS_MACHINE}
        public_settings = map_texts(settings, self.spec)
        if public_settings != settings:
            public_settings["censored"] = True
        return replace(
            study,
            dataset=" -> ".join(map(self.spec, study.dataset.split(" -> "))),
            axes=axes,
            models=[self._model(model) for model in study.models],
            metrics=[replace(metric, name=self._name("metric", metric.name)) for metric in study.metrics],
            cells=cells,
            notes=self.json(study.notes),
            settings=public_settings,
            pins={self.text(name): self.json(pin) for name, pin in study.pins.items()},
            private=Private({}, []),
        )

    def _model(self, model: ModelRecord) -> ModelRecord:
        name = self._name("model", model.name)
        options = {
            key: HIDDEN if key in self._keys and value else map_texts(value, self._without_folders)
            for key, value in model.options.items()
        }
        family = model.family or (None if name == model.name else digest(model.name))
        return replace(model, name=name, options=options, family=family)


def _unused(name: str, taken: set[str]) -> str:
    unused, number = name, 1
    while unused in taken:
        number += 1
        unused = f"{name} ({number})"
    return unused
