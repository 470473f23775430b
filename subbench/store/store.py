"""The folder of finished cells. `docs/store.md` describes its format."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal

from subbench.core.atomic_files import UNFINISHED, safe_file_name
from subbench.core.errors import SubbenchError
from subbench.core.example import MISSING, Answer, Example
from subbench.core.hashing import digest
from subbench.store import tables
from subbench.store.confined_folder import ConfinedFolder
from subbench.store.file_formats import Floats, to_floats, write_json, write_table
from subbench.store.group_numbers import number_groups
from subbench.store.migrations import fits_format_1, upgrade_study
from subbench.store.records import CellRecord, Partition, StudyRecord

NEWEST_FORMAT = 2
"""A store stays at format 1, which earlier releases read, until it gets a study that they would misread."""
TableKind = Literal["tests", "cells"]
"""The two kinds of entry that have a row for each test example."""

_EXTRA_COLUMNS = ("id", "fields")
_TEXT_COLUMN = {"tests": "context", "cells": "prediction"}
_GITIGNORE_OF_A_COPY = (
    f"# This copy is to hold no text of its datasets.\ntext.parquet\nmodels/\ndamaged/\n{UNFINISHED}*\n"
)
_GITIGNORE = "# This store holds text of its datasets.\n*\n"


class Store(ConfinedFolder):
    """Everything is named by a hash, and appears whole or not at all, so processes can share a store.

    A store that is `published` holds no text of its datasets or predictions, and takes none.
    """

    def __init__(self, folder: Path, flag: str = "--out") -> None:
        """Open `folder`, which need not exist, and change nothing."""
        super().__init__(folder, flag)
        self._marker = self.folder / "store.json"
        # Listed before the marker is looked for, since another run may be making the store at this moment.
        with self.reading(self.folder):
            names = [path.name for path in self.folder.iterdir()] if self.folder.exists() else []
        self.exists = self._marker.exists()
        self.published = False
        self._format = 1
        if self.exists:
            self._read_marker(folder)
        elif not all(map(self._is_leftover, names)):
            raise SubbenchError(f"{folder} holds other files and is no subbench store. Give a new folder as {flag}.")

    def _read_marker(self, folder: Path) -> None:
        with self.reading(self._marker):
            marker = self.read_json(self._marker)
            self._format = marker["subbench_store"]
            self.published = bool(marker.get("published"))
        if self._format not in range(1, NEWEST_FORMAT + 1):
            raise SubbenchError(
                f"The store {folder} has format {self._format}, and this subbench reads formats up to {NEWEST_FORMAT}. "
                "Upgrade subbench."
            )

    def _is_leftover(self, name: str) -> bool:
        """Tell whether a file may lie in a store whose making was cut short."""
        if name == ".gitignore":
            path = self.confine(self.folder / name)
            return path.is_file() and path.read_text("latin-1") in (_GITIGNORE, _GITIGNORE_OF_A_COPY)
        return name.startswith((UNFINISHED, ".DS_Store"))

    def create(self, published: bool = False) -> None:
        if self._marker.exists():
            return
        self.published = published
        with self.writing(self.folder / ".gitignore") as temporary:  # First, so that no store is ever without it.
            temporary.write_text(_GITIGNORE_OF_A_COPY if published else _GITIGNORE)
        self._write_marker()

    def _write_marker(self) -> None:
        marker: dict[str, object] = {"subbench_store": self._format}
        if self.published:
            marker["published"] = True
        with self.writing(self._marker) as temporary:
            write_json(temporary, marker)

    # Studies

    def add_study(self, study: StudyRecord, key: str) -> None:
        """In a published copy, `key` is that of the study as it was before it was censored."""
        if self._format == 1 and not fits_format_1(study):
            self._format = 2
            self._write_marker()
        with self.writing(self.study_path(key)) as temporary:
            write_json(temporary, asdict(study))

    def study_path(self, key: str) -> Path:
        return self.folder / "studies" / f"{key}.json"

    def read_studies(self) -> list[StudyRecord]:
        """Return the studies, the oldest first."""
        return list(self.read_studies_by_key().values())

    def read_studies_by_key(self) -> dict[str, StudyRecord]:
        """Return the studies by the names of their files, the oldest first."""
        from pydantic import TypeAdapter

        adapter = TypeAdapter(StudyRecord)
        studies = {}
        for path in (self.folder / "studies").glob("*.json"):
            with self.reading(path):
                try:
                    studies[path.stem] = adapter.validate_python(upgrade_study(self.read_json(path)))
                except FileNotFoundError:
                    if path.is_symlink():  # Otherwise `store remove` has taken it just now.
                        raise
        return dict(sorted(studies.items(), key=lambda pair: pair[1].created))

    def read_pins(self) -> dict[str, Any]:
        """Return what models have noted of their versions. The newest study's pin counts."""
        return {name: pin for study in self.read_studies() for name, pin in study.pins.items()}

    # Test sets

    def add_test(self, key: str, examples: Sequence[Example], extras: str = "") -> None:
        """Store a test set. `extras` is the hash of its row numbers and extra fields, which its key leaves out."""
        path = self.path("tests", key)
        if not path.exists():
            with self.writing(path) as temporary:
                temporary.mkdir()
                write_table(temporary / "facts.parquet", tables.facts_table(examples))
                if not self.published:
                    write_table(temporary / "text.parquet", tables.text_table(examples))
        elif extras and not self.published:
            self._add_test_extras(key, extras, examples)
        self._renew_groups(key, examples)

    def _add_test_extras(self, key: str, extras: str, examples: Sequence[Example]) -> None:
        """Keep the row numbers and extra fields of a file that has the examples of an earlier one, if they differ."""
        path = self._extras_path(key, extras)
        if path.exists():
            return
        text = tables.text_table(examples)
        columns = {name: text[name] for name in _EXTRA_COLUMNS}
        first_path = self.path("tests", key) / "text.parquet"
        with self.reading(first_path):
            first_columns = self.read_table(first_path).select(list(_EXTRA_COLUMNS)).to_pydict()
        if columns != first_columns:
            with self.writing(path) as temporary:
                write_table(temporary, columns)

    def _extras_path(self, test: str, extras: str) -> Path:
        return self.path("tests", test, "extras", digest(extras)) / "text.parquet"

    def _renew_groups(self, test: str, examples: Sequence[Example]) -> None:
        """Number the groups again for each field that a study grouped these examples by."""
        for field in {str(name) for example in examples for name in example.fields}:
            if self._groups_path(test, field).exists():
                self.add_groups(test, field, number_groups(field, examples))

    def read_test_examples(self, key: str, extras: str | None = None) -> list[Example]:
        """Return a test set, with the row numbers and the extra fields whose hash is `extras`."""
        path = self.path("tests", key) / "text.parquet"
        with self.reading(path):
            rows = self.read_table(path).to_pylist()
            if extras and self._extras_path(key, extras).exists():
                extra_rows = self.read_table(self._extras_path(key, extras)).to_pylist()
                rows = [row | extra_row for row, extra_row in zip(rows, extra_rows, strict=True)]
            return tables.examples_from_table(rows)

    def read_facts(self, kind: TableKind, key: str, count: int | None = None) -> dict[str, Floats]:
        """Return the facts of a test set or a cell, which should have `count` rows. NaN stands for no value."""
        path = self.path(kind, key) / "facts.parquet"
        with self.reading(path):
            table = self.read_table(path)
            _check_row_count(table, count)
            return {name: to_floats(table[name]) for name in tables.FACTS[kind]}

    def add_groups(self, test: str, field: str, groups: Sequence[int | None]) -> None:
        with self.writing(self._groups_path(test, field)) as temporary:
            write_table(temporary, {"group": groups})

    def read_groups(self, test: str, field: str) -> list[int | None]:
        """Return each test example's group, or an empty list if no study grouped them by `field`."""
        path = self._groups_path(test, field)
        with self.reading(path):
            return list(self.read_table(path)["group"].to_pylist()) if path.exists() else []

    def _groups_path(self, test: str, field: str) -> Path:
        return self.path("tests", test, "groups", digest(field)).with_suffix(".parquet")

    # Partitions

    def add_partition(self, partition: Partition) -> None:
        path = self.path("partitions", partition.key)
        if path.exists():
            return
        rules = {name: getattr(partition, name) for name in ("test_set", "rules", "test_rules", "notes")}
        with self.writing(path) as temporary:
            temporary.mkdir()
            write_json(temporary / "rules.json", rules)
            write_table(temporary / "train.parquet", {"subdomain": partition.train})
            write_table(temporary / "test.parquet", {"subdomain": partition.test})

    def read_partition(self, key: str) -> Partition:
        path = self.path("partitions", key)
        with self.reading(path):
            train = self.read_table(path / "train.parquet")["subdomain"].to_pylist()
            partition = Partition(**self.read_json(path / "rules.json"), train=train, test=self.read_test_labels(key))
            if partition.key != key:
                raise ValueError("its contents are not those that its name stands for")
            return partition

    def read_test_labels(self, partition: str) -> list[str | None]:
        """Return each test example's subdomain."""
        path = self.path("partitions", partition)
        with self.reading(path):
            return list(self.read_table(path / "test.parquet")["subdomain"].to_pylist())

    def add_fit(self, fingerprint: str, partition: Partition) -> None:
        """Keep the partition that a slow axis gave."""
        self.add_partition(partition)
        with self.writing(self.path("fits", fingerprint).with_suffix(".json")) as temporary:
            write_json(temporary, {"partition": partition.key})

    def read_fit(self, fingerprint: str) -> Partition | None:
        pointer = self.path("fits", fingerprint).with_suffix(".json")
        if not pointer.exists():
            return None
        with self.reading(pointer):
            return self.read_partition(self.read_json(pointer)["partition"])

    def read_fits(self) -> dict[str, Partition]:
        """Return the partitions of all slow axes, by fingerprint."""
        fits = {path.stem: self.read_fit(path.stem) for path in (self.folder / "fits").glob("*.json")}
        return {fingerprint: partition for fingerprint, partition in fits.items() if partition}

    # Cells

    def has_cell(self, key: str) -> bool:
        return self.path("cells", key).is_dir()

    def add_cell(
        self,
        key: str,
        details: Mapping[str, Any],
        predictions: Sequence[Answer],
        test: Sequence[Example],
        scores: Mapping[str, Sequence[float]],
    ) -> None:
        """Store a finished cell. `scores` are by the metric's key."""
        with self.writing(self.path("cells", key)) as temporary:
            temporary.mkdir()
            write_json(temporary / "cell.json", details)
            write_table(temporary / "facts.parquet", tables.prediction_facts(predictions, test))
            if not self.published:
                write_table(temporary / "text.parquet", tables.prediction_text(predictions))
            for metric, values in scores.items():
                write_table(temporary / "scores" / f"{metric}.parquet", {"score": values})

    def read_details(self, cell: str) -> dict[str, Any]:
        """Return a cell's timings, its notes and whatever its runner recorded."""
        path = self.path("cells", cell)
        with self.reading(path):
            details = dict(self.read_json(path / "cell.json"))
            if sum(details.get("seconds", {}).values()) < 0 or not isinstance(details.get("notes", []), list):
                raise ValueError("its timings or notes are of the wrong form")
            return details

    def read_predictions(self, cell: str) -> list[Answer]:
        path = self.path("cells", cell)
        with self.reading(path):
            texts = self.read_table(path / "text.parquet")["prediction"].to_pylist()
            starts = self.read_table(path / "facts.parquet")["start"].to_pylist()
            return [MISSING if text is None else Answer(text, start) for text, start in zip(texts, starts, strict=True)]

    def verify(self, kind: TableKind, key: str, count: int) -> None:
        """Raise `Damaged` unless a test set or a cell is whole, with `count` rows."""
        self.read_facts(kind, key, count)
        if not self.published:
            path = self.path(kind, key) / "text.parquet"
            with self.reading(path):
                _check_row_count(self.read_table(path).select([_TEXT_COLUMN[kind]]), count)
        if kind == "cells":
            self.read_details(key)

    def has_model(self, cell: str) -> bool:
        return any((self.folder / "models").glob(f"*-{cell}"))

    def add_model(self, cell: CellRecord, files: Mapping[str, bytes]) -> None:
        name = safe_file_name(f"{cell.model} {cell.axis} {cell.trained_on} {cell.size} seed{cell.seed}")
        with self.writing(self.folder / "models" / f"{name}-{cell.key}") as temporary:
            for file, content in files.items():
                (temporary / file).parent.mkdir(parents=True, exist_ok=True)
                (temporary / file).write_bytes(content)

    # Scores

    def scores_path(self, cell: str, metric: str) -> Path:
        return self.path("cells", cell, "scores", metric).with_suffix(".parquet")

    def has_scores(self, cell: str, metric: str) -> bool:
        return self.scores_path(cell, metric).exists()

    def count_metrics(self, cell: str) -> int:
        """Count the metrics that have scored a cell."""
        return len(list((self.path("cells", cell) / "scores").glob("*.parquet")))

    def add_scores(self, cell: str, metric: str, scores: Sequence[float]) -> None:
        with self.writing(self.scores_path(cell, metric)) as temporary:
            write_table(temporary, {"score": scores})

    def read_scores(self, cell: str, metric: str, count: int) -> Floats:
        import numpy as np

        path = self.scores_path(cell, metric)
        with self.reading(path):
            scores = to_floats(self.read_table(path)["score"])
            if len(scores) != count or np.isnan(scores).any():
                raise ValueError(f"it has no score for each of the {count:,} test examples")
            return scores


def _check_row_count(table: Any, count: int | None) -> None:
    if count is not None and len(table) != count:
        raise ValueError(f"it has no row for each of the {count:,} test examples")
