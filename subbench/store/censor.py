"""Takes folders and plugins' free-text options out of what is published."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import PureWindowsPath
from typing import Any

from subbench.core.design import Design, Matching, Subdomain, TrainingSet
from subbench.core.hashing import digest
from subbench.core.private_options import map_texts, replace_value
from subbench.core.specs import HIDDEN, OPTION_PATTERN
from subbench.store.private_parts import presume_private_parts
from subbench.store.records import AxisRecord, ModelRecord, Partition, PrivateParts, StudyRecord

_SETTINGS_OF_THIS_MACHINE = ("out", "suite", "executor", "workers")
_FOLDERS = re.compile(
    r"(?<![\w/.])(?:file://|~\w*|\.{1,2})?/(?:[^\s/'\",]+/)+(?=[^\s/])"  # As on Linux and macOS.
    r"|(?<![\w\\])(?:[A-Za-z]:|\\)\\(?:[^\s\\'\",]+\\)*"  # As on Windows.
)
_FOLDERS_OF_A_FILE = re.compile(r"(?<![\w/\\.:-])(?:[\w.-]+[/\\])+(?=[\w.-]+\.[A-Za-z]\w{1,6}\b(?![/\\]))")
"""A relative path is told from a name such as AC/DC by its file's suffix."""


class Censor:
    """Gives the public form of a store's contents. Things that had different names keep different names."""

    def __init__(self, private_parts: Iterable[PrivateParts]) -> None:
        self._options: set[str] = set()
        values: set[tuple[str, str]] = set()
        paths: set[str] = set()
        for parts in private_parts:
            self._options.update(parts.options)
            values.update((value, option) for option, texts in parts.options.items() for value in texts)
            paths.update(parts.paths)
        # The longest come first, since one may hold another.
        self._values = sorted(values, key=lambda pair: (-len(pair[0]), pair))
        self._paths = sorted(paths, key=len, reverse=True)
        self._public_names: dict[str, dict[str, str]] = {}

    @classmethod
    def for_studies(cls, studies: Iterable[StudyRecord]) -> "Censor":
        return cls(study.private or presume_private_parts(study) for study in studies)

    def clean_json(self, content: Any) -> Any:
        return map_texts(content, self._clean_text)

    def clean_partition(self, partition: Partition) -> Partition:
        """The result has the same key, unless the partition held something private."""
        names = self._name_subdomains(partition.rules)
        return Partition(
            partition.test_set,
            self._clean_rules(partition.rules, names),
            self._clean_rules(partition.test_rules, names),
            [label and names[label] for label in partition.train],
            [label and names[label] for label in partition.test],
            self.clean_json(partition.notes),
        )

    def clean_study(self, study: StudyRecord, partitions: Mapping[str, Partition]) -> StudyRecord:
        """`partitions` are those of the study's axes, by their keys, as they were before they were censored."""
        axes = {axis.name: self._clean_axis(axis, partitions) for axis in study.axes}
        row_names = {
            (axis.name, row.name): public_row.name
            for axis in study.axes
            for row, public_row in zip(axis.design.rows, axes[axis.name].design.rows, strict=True)
        }
        cells = [
            replace(
                cell,
                axis=axes[cell.axis].name,
                model=self._name("model", cell.model),
                trained_on=row_names[cell.axis, cell.trained_on],
            )
            for cell in study.cells
        ]
        return replace(
            study,
            dataset=" -> ".join(map(self._clean_spec, study.dataset.split(" -> "))),
            axes=list(axes.values()),
            models=[self._clean_model(model) for model in study.models],
            metrics=[replace(metric, name=self._name("metric", metric.name)) for metric in study.metrics],
            cells=cells,
            notes=self.clean_json(study.notes),
            settings=self._clean_settings(study.settings),
            pins={self._clean_text(name): self.clean_json(pin) for name, pin in study.pins.items()},
            private=PrivateParts({}, []),
        )

    def _clean_settings(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        kept = {name: value for name, value in settings.items() if name not in _SETTINGS_OF_THIS_MACHINE}
        public: dict[str, Any] = map_texts(kept, self._clean_spec)
        if public.get("train_on"):
            public["train_on"] = map_texts(public["train_on"], self._clean_level)
        if public != kept:
            public["censored"] = True
        return public

    def _clean_axis(self, axis: AxisRecord, partitions: Mapping[str, Partition]) -> AxisRecord:
        partition = partitions[axis.partition]
        subdomains = self._name_subdomains(partition.rules)
        name = self._name("axis", axis.unmatched_name)
        design = self._clean_design(axis.design, subdomains)
        if design.matching:
            matching = self._clean_matching(design.matching, partitions[design.matching.partition])
            name = Matching.name_axis(name, matching.axis)
            design = replace(design, matching=matching)
        rules = self._clean_rules(axis.subdomains, subdomains)
        return AxisRecord(name, self.clean_partition(partition).key, rules, design)

    def _clean_matching(self, matching: Matching, partition: Partition) -> Matching:
        names = self._name_subdomains(partition.rules)
        shares = {names[stratum]: share for stratum, share in matching.shares.items()}
        return Matching(self._name("axis", matching.axis), self.clean_partition(partition).key, shares)

    def _clean_row(self, row: TrainingSet, names: Mapping[str, str]) -> TrainingSet:
        name = row.name
        for subdomain in row.weights:  # A mixture's name holds those of its subdomains.
            name = name.replace(subdomain, names[subdomain])
        weights = {names[subdomain]: share for subdomain, share in row.weights.items()}
        return TrainingSet(name, row.role, weights)

    def _clean_design(self, design: Design, names: Mapping[str, str]) -> Design:
        """`names` has the public name of each subdomain."""
        rows = [self._clean_row(row, names) for row in design.rows]
        columns = []
        for column in design.columns:
            levels = {self._name("axis", factor): self._clean_level(level) for factor, level in column.levels.items()}
            columns.append(Subdomain(names[column.name], levels))
        return replace(design, rows=rows, columns=columns)

    def _clean_model(self, model: ModelRecord) -> ModelRecord:
        name = self._name("model", model.name)
        options = {
            option: HIDDEN if option in self._options and value else map_texts(value, self._remove_folders)
            for option, value in model.options.items()
        }
        family = model.family
        if family is None and name != model.name:
            family = digest(model.name)
        return replace(model, name=name, options=options, family=family)

    def _clean_rules(self, rules: Mapping[str, str], names: Mapping[str, str]) -> dict[str, str]:
        return {names[name]: self._clean_level(self._clean_text(rule)) for name, rule in rules.items()}

    def _clean_level(self, text: str) -> str:
        """A subdomain may be named after a value of the user's data, which may be the path of a file."""
        return _FOLDERS_OF_A_FILE.sub("", self._remove_folders(text))

    def _clean_spec(self, spec: str) -> str:
        for value, option in self._values:  # A value from Python may hold what looks like another option.
            spec = re.sub(rf"(?<=[:,]){option}={re.escape(value)}(?=$|[,+: ])", f"{option}={HIDDEN}", spec)
        return self._remove_folders(OPTION_PATTERN.sub(self._hide_if_private, spec))

    def _hide_if_private(self, match: re.Match[str]) -> str:
        separator, option, value = match.groups()
        is_private = option.replace("-", "_") in self._options and not value.startswith(HIDDEN)
        return f"{separator}{option}={HIDDEN}" if is_private else match[0]

    def _clean_text(self, text: str) -> str:
        for value, _ in self._values:
            text = replace_value(text, value, HIDDEN)
        return self._remove_folders(text)

    def _remove_folders(self, text: str) -> str:
        for path in self._paths:
            text = text.replace(path, PureWindowsPath(path).name)  # This class splits at both kinds of slash.
        return _FOLDERS.sub("", text)

    def _name(self, kind: str, name: str) -> str:
        """Return the public name of an axis, a model or a metric. It is the same in every study."""
        names = self._public_names.setdefault(kind, {})
        if name not in names:
            names[name] = _number_if_taken(self._clean_spec(name), set(names.values()))
        return names[name]

    def _name_subdomains(self, subdomains: Iterable[str]) -> dict[str, str]:
        names: dict[str, str] = {}
        for subdomain in subdomains:
            names[subdomain] = _number_if_taken(self._clean_level(subdomain), set(names.values()))
        return names


def _number_if_taken(name: str, taken: set[str]) -> str:
    free_name = name
    number = 1
    while free_name in taken:
        number += 1
        free_name = f"{name} ({number})"
    return free_name
