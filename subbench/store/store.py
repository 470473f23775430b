"""The folder of finished cells. `docs/store.md` describes its format."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from subbench.core.atomic_files import UNFINISHED, safe_file_name
from subbench.core.errors import SubbenchError
from subbench.core.example import MISSING, Answer, Example
from subbench.core.hashing import digest
from subbench.store import schema
from subbench.store.confined_folder import ConfinedFolder
from subbench.store.file_formats import write_json, write_table
from subbench.store.records import CellRecord, Partition, StudyRecord
from subbench.store.test_groups import group_numbers

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Floats: TypeAlias = "NDArray[np.float64]"
FORMAT = 1
_TEXT = {"tests": "context", "cells": "prediction"}
_IGNORED = {
    True: f"# This copy is to hold no text of its datasets.\ntext.parquet\nmodels/\ndamaged/\n{UNFINISHED}*\n",
    False: "# This store holds text of its datasets.\n*\n",
}


class Store(ConfinedFolder):
    """Everything is named by a hash, and appears whole or not at all, so processes can share a store.

    One that is `published` holds no text of its datasets or predictions, and takes none.
    """

    def __init__(self, folder: Path, flag: str = "--out") -> None:
        """Opens `folder`, which need not exist, and changes nothing."""
        super().__init__(folder, flag)
        self._marker = self.folder / "store.json"
        with self.reading(self.folder):
            names = [path.name for path in self.folder.iterdir()] if self.folder.exists() else []
        self.exists, self.published = self._marker.exists(), False
        if self.exists:
            with self.reading(self._marker):
                marker = self.json(self._marker)
                version, self.published = marker["subbench_store"], bool(marker.get("published"))
            if version != FORMAT:
                raise SubbenchError(
                    f"The store {folder} has format {version}, and this subbench reads format {FORMAT}. "
                    "Upgrade subbench."
                )
        elif not all(map(self._is_harmless, names)):
            raise SubbenchError(f"{folder} holds other files and is no subbench store. Give a new folder as {flag}.")

    def _is_harmless(self, name: str) -> bool:
        """Whether it may lie in a store whose making was cut short."""
        if name == ".gitignore" and (path := self.inside(self.folder / name)).is_file():
            return path.read_text("latin-1") in _IGNORED.values()
        return name.startswith((UNFINISHED, ".DS_Store"))

    def create(self, published: bool = False) -> None:
        if not self._marker.exists():
            self.published = published
            with self.writing(self.folder / ".gitignore") as draft:  # First, so that no store is ever without it.
                draft.write_text(_IGNORED[published])
            with self.writing(self._marker) as draft:
                write_json(draft, {"subbench_store": FORMAT} | ({"published": True} if published else {}))

    def add_study(self, study: StudyRecord, key: str) -> None:
        """In a published copy, `key` is that of the study as it was before it was censored."""
        with self.writing(self.path("studies", key).with_suffix(".json")) as draft:
            write_json(draft, asdict(study))

    def studies(self) -> list[StudyRecord]:
        """Oldest first."""
        from pydantic import TypeAdapter

        adapter, found = TypeAdapter(StudyRecord), []
        for path in (self.folder / "studies").glob("*.json"):
            with self.reading(path):
                found.append(adapter.validate_python(self.json(path)))
        return sorted(found, key=lambda study: study.created)

    def pins(self) -> dict[str, Any]:
        return {name: pin for study in self.studies() for name, pin in study.pins.items()}

    def add_test(self, key: str, examples: Sequence[Example]) -> None:
        if not (path := self.path("tests", key)).exists():
            with self.writing(path) as draft:
                draft.mkdir()
                write_table(draft / "facts.parquet", schema.facts_table(examples))
                if not self.published:
                    write_table(draft / "text.parquet", schema.text_table(examples))
        elif not self.published:
            self._renew_test_text(path / "text.parquet", examples)
        for field, groups in self._stored_groupings(key, examples):
            self.add_groups(key, field, groups)

    def _renew_test_text(self, path: Path, examples: Sequence[Example]) -> None:
        """Row numbers and extra fields are no part of a test's key, so they follow the latest file."""
        text = schema.text_table(examples)
        with self.reading(path):
            stored = self.table(path).select(["id", "fields"]).to_pydict()
        if any(stored[name] != text[name] for name in stored):
            with self.writing(path) as draft:
                write_table(draft, text)

    def _stored_groupings(self, test: str, examples: Sequence[Example]) -> list[tuple[str, list[int | None]]]:
        """The groups that these examples have now, by each field that a study grouped them by."""
        fields = {str(name) for example in examples for name in example.fields}
        return [(name, group_numbers(name, examples)) for name in fields if self._groups_path(test, name).exists()]

    def test_examples(self, key: str) -> list[Example]:
        with self.reading(path := self.path("tests", key) / "text.parquet"):
            return schema.examples_from_table(self.table(path).to_pylist())

    def facts(self, kind: str, key: str, count: int | None = None) -> dict[str, Floats]:
        """Those of one of the "tests" or "cells", which should have `count` rows. NaN stands for none."""
        with self.reading(path := self.path(kind, key) / "facts.parquet"):
            table = self.table(path)
            _check_rows(table, count)
            return {name: _floats(table[name]) for name in schema.FACTS[kind]}

    def add_groups(self, test: str, field: str, groups: Sequence[int | None]) -> None:
        with self.writing(self._groups_path(test, field)) as draft:
            write_table(draft, {"group": groups})

    def groups(self, test: str, field: str) -> list[int | None]:
        """Empty unless a study grouped the test examples by `field`."""
        with self.reading(path := self._groups_path(test, field)):
            return list(self.table(path)["group"].to_pylist()) if path.exists() else []

    def add_partition(self, partition: Partition) -> None:
        if not (path := self.path("partitions", partition.key)).exists():
            with self.writing(path) as draft:
                draft.mkdir()
                about = ("test_set", "rules", "test_rules", "notes")
                write_json(draft / "rules.json", {name: getattr(partition, name) for name in about})
                write_table(draft / "train.parquet", {"subdomain": partition.train})
                write_table(draft / "test.parquet", {"subdomain": partition.test})

    def add_fit(self, fingerprint: str, partition: Partition) -> None:
        self.add_partition(partition)
        with self.writing(self.path("fits", fingerprint).with_suffix(".json")) as draft:
            write_json(draft, {"partition": partition.key})

    def fit(self, fingerprint: str) -> Partition | None:
        """The partition that a slow axis gave."""
        if not (pointer := self.path("fits", fingerprint).with_suffix(".json")).exists():
            return None
        with self.reading(pointer):
            return self.partition(self.json(pointer)["partition"])

    def partition(self, key: str) -> Partition:
        with self.reading(path := self.path("partitions", key)):
            train = self.table(path / "train.parquet")["subdomain"].to_pylist()
            found = Partition(**self.json(path / "rules.json"), train=train, test=self.test_subdomains(key))
            if found.key != key:
                raise ValueError("its contents are not those that its name stands for")
            return found

    def fits(self) -> dict[str, Partition]:
        names = [path.stem for path in (self.folder / "fits").glob("*.json")]
        return {name: partition for name in names if (partition := self.fit(name))}

    def test_subdomains(self, partition: str) -> list[str | None]:
        with self.reading(path := self.path("partitions", partition)):
            return list(self.table(path / "test.parquet")["subdomain"].to_pylist())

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
        """`scores` are by the metric's key."""
        with self.writing(self.path("cells", key)) as draft:
            draft.mkdir()
            write_json(draft / "cell.json", details)
            write_table(draft / "facts.parquet", schema.prediction_facts(predictions, test))
            if not self.published:
                write_table(draft / "text.parquet", schema.prediction_text(predictions))
            for metric, values in scores.items():
                write_table(draft / "scores" / f"{metric}.parquet", {"score": values})

    def details(self, cell: str) -> dict[str, Any]:
        with self.reading(path := self.path("cells", cell)):
            details = dict(self.json(path / "cell.json"))
            if sum(details.get("seconds", {}).values()) < 0 or not isinstance(details.get("notes", []), list):
                raise ValueError("its timings or notes are of the wrong form")
            return details

    def verify(self, kind: str, key: str, count: int) -> None:
        """Raises `Damaged` unless one of the "tests" or "cells" is whole, with `count` rows."""
        self.facts(kind, key, count)
        with self.reading(path := self.path(kind, key) / "text.parquet"):
            if not self.published:
                _check_rows(self.table(path).select([_TEXT[kind]]), count)
        if kind == "cells":
            self.details(key)

    def predictions(self, cell: str) -> list[Answer]:
        with self.reading(path := self.path("cells", cell)):
            texts = self.table(path / "text.parquet")["prediction"].to_pylist()
            starts = self.table(path / "facts.parquet")["start"].to_pylist()
            return [MISSING if text is None else Answer(text, start) for text, start in zip(texts, starts, strict=True)]

    def has_model(self, cell: str) -> bool:
        return any((self.folder / "models").glob(f"*-{cell}"))

    def add_model(self, cell: CellRecord, files: Mapping[str, bytes]) -> None:
        name = safe_file_name(f"{cell.model} {cell.axis} {cell.trained_on} {cell.size} seed{cell.seed}")
        with self.writing(self.folder / "models" / f"{name}-{cell.key}") as draft:
            for file, content in files.items():
                (draft / file).parent.mkdir(parents=True, exist_ok=True)
                (draft / file).write_bytes(content)

    def has_scores(self, cell: str, metric: str) -> bool:
        return self.scores_path(cell, metric).exists()

    def metrics_scored(self, cell: str) -> int:
        return len(list((self.path("cells", cell) / "scores").glob("*.parquet")))

    def add_scores(self, cell: str, metric: str, scores: Sequence[float]) -> None:
        with self.writing(self.scores_path(cell, metric)) as draft:
            write_table(draft, {"score": scores})

    def scores(self, cell: str, metric: str, count: int) -> Floats:
        import numpy as np

        with self.reading(path := self.scores_path(cell, metric)):
            values = _floats(self.table(path)["score"])
            if len(values) != count or np.isnan(values).any():
                raise ValueError(f"it has no score for each of the {count:,} test examples")
            return values

    def _groups_path(self, test: str, field: str) -> Path:
        return self.path("tests", test, "groups", digest(field)).with_suffix(".parquet")

    def scores_path(self, cell: str, metric: str) -> Path:
        return self.path("cells", cell, "scores", metric).with_suffix(".parquet")


def _check_rows(table: Any, count: int | None) -> None:
    if count not in (None, len(table)):
        raise ValueError(f"it has no row for each of the {count:,} test examples")


def _floats(column: Any) -> Floats:
    import numpy as np

    # `to_numpy` would import pandas, which takes longer than reading a large store.
    values = column.cast("float64").combine_chunks()
    return np.asarray(values.to_pylist() if values.null_count else np.from_dlpack(values), np.float64)
