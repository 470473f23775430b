"""The folder of finished cells. `docs/store.md` describes its format."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from subbench.core.errors import SubbenchError, cause
from subbench.core.example import MISSING, Answer, Example
from subbench.core.files import UNFINISHED, slug, whole
from subbench.core.fingerprint import digest
from subbench.study import columns
from subbench.study.formats import read_json, read_table, write_json, write_table
from subbench.study.records import CellRecord, Partition, StudyRecord

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Floats: TypeAlias = "NDArray[np.float64]"
FORMAT = 1
_KEY = re.compile(r"[0-9a-f]{32}")
_OF_THIS_MACHINE = ("out", "suite", "executor", "workers")


class Store:
    """Everything is named by a hash, and appears whole or not at all, so processes can share a store.

    One that is `published` holds no text of its datasets or predictions, and takes none.
    """

    def __init__(self, folder: Path, flag: str = "--out") -> None:
        """Opens `folder`, which need not exist, and changes nothing. Errors offer `flag` as the way to another."""
        self._flag = flag
        self.folder = folder.expanduser()
        self._marker = self.folder / "store.json"
        with self.reading(self.folder):
            names = [path.name for path in self.folder.iterdir()] if self.folder.exists() else []
        self.exists, self.published = self._marker.exists(), False
        if self.exists:
            with self.reading(self._marker):
                marker = read_json(self._marker)
                version, self.published = marker["subbench_store"], bool(marker.get("published"))
            if version != FORMAT:
                raise SubbenchError(
                    f"The store {folder} has format {version}, and this subbench reads format {FORMAT}. "
                    "Upgrade subbench."
                )
        elif any(not name.startswith((UNFINISHED, ".DS_Store")) for name in names):
            raise SubbenchError(f"{folder} holds other files and is no subbench store. Give a new folder as {flag}.")

    def create(self, published: bool = False) -> None:
        if not self._marker.exists():
            self.published = published
            with self.writing(self._marker) as draft:
                write_json(draft, {"subbench_store": FORMAT} | ({"published": True} if published else {}))
            with self.writing(self.folder / ".gitignore") as draft:
                draft.write_text(
                    f"# This copy is to hold no text of its datasets.\ntext.parquet\nmodels/\n{UNFINISHED}*\n"
                    if published
                    else "# This store holds text of its datasets.\n*\n"
                )

    def add_study(self, study: StudyRecord) -> None:
        content = asdict(study)
        if self.published:
            content["settings"] = {k: value for k, value in study.settings.items() if k not in _OF_THIS_MACHINE}
        key = digest([content[part] for part in ("dataset", "test", "axes", "models", "metrics", "cells")])
        with self.writing(self.path("studies", key).with_suffix(".json")) as draft:
            write_json(draft, content)

    def studies(self) -> list[StudyRecord]:
        """Oldest first."""
        from pydantic import TypeAdapter

        adapter, found = TypeAdapter(StudyRecord), []
        for path in (self.folder / "studies").glob("*.json"):
            with self.reading(path):
                found.append(adapter.validate_python(read_json(path)))
        return sorted(found, key=lambda study: study.created)

    def pins(self) -> dict[str, Any]:
        return {name: pin for study in self.studies() for name, pin in study.pins.items()}

    def add_test(self, key: str, examples: Sequence[Example]) -> None:
        if not (path := self.path("tests", key)).exists():
            with self.writing(path) as draft:
                draft.mkdir()
                write_table(draft / "facts.parquet", columns.test_facts(examples))
                if not self.published:
                    write_table(draft / "text.parquet", columns.test_text(examples))

    def test_examples(self, key: str) -> list[Example]:
        with self.reading(path := self.path("tests", key) / "text.parquet"):
            return columns.test_examples(read_table(path).to_pylist())

    def facts(self, kind: str, key: str, count: int | None = None) -> dict[str, Floats]:
        """Those of one of the "tests" or "cells", which should have `count` rows. NaN stands for none."""
        with self.reading(path := self.path(kind, key) / "facts.parquet"):
            table = read_table(path)
            if count not in (None, len(table)):
                raise ValueError(f"it has no row for each of the {count:,} test examples")
            return {name: _floats(table[name]) for name in columns.FACTS[kind]}

    def add_groups(self, test: str, field: str, groups: Sequence[int | None]) -> None:
        with self.writing(self._groups_path(test, field)) as draft:
            write_table(draft, {"group": groups})

    def groups(self, test: str, field: str) -> list[int | None]:
        """Empty unless a study grouped the test examples by `field`."""
        with self.reading(path := self._groups_path(test, field)):
            return list(read_table(path)["group"].to_pylist()) if path.exists() else []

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
            path = self.path("partitions", key := read_json(pointer)["partition"])
            train = read_table(path / "train.parquet")["subdomain"].to_pylist()
            return Partition(**read_json(path / "rules.json"), train=train, test=self.test_subdomains(key))

    def fits(self) -> dict[str, Partition]:
        names = [path.stem for path in (self.folder / "fits").glob("*.json")]
        return {name: partition for name in names if (partition := self.fit(name))}

    def test_subdomains(self, partition: str) -> list[str | None]:
        with self.reading(path := self.path("partitions", partition)):
            return list(read_table(path / "test.parquet")["subdomain"].to_pylist())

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
            write_table(draft / "facts.parquet", columns.prediction_facts(predictions, test))
            if not self.published:
                write_table(draft / "text.parquet", columns.prediction_text(predictions))
            for metric, values in scores.items():
                write_table(draft / "scores" / f"{metric}.parquet", {"score": values})

    def details(self, cell: str) -> dict[str, Any]:
        with self.reading(path := self.path("cells", cell)):
            return dict(read_json(path / "cell.json"))

    def predictions(self, cell: str) -> list[Answer]:
        with self.reading(path := self.path("cells", cell)):
            texts = read_table(path / "text.parquet")["prediction"].to_pylist()
            starts = read_table(path / "facts.parquet")["start"].to_pylist()
            return [MISSING if text is None else Answer(text, start) for text, start in zip(texts, starts, strict=True)]

    def has_model(self, cell: str) -> bool:
        return any((self.folder / "models").glob(f"*-{cell}"))

    def add_model(self, cell: CellRecord, files: Mapping[str, bytes]) -> None:
        name = slug(f"{cell.model} {cell.axis} {cell.trained_on} {cell.size} seed{cell.seed}")
        with self.writing(self.folder / "models" / f"{name}-{cell.key}") as draft:
            for file, content in files.items():
                (draft / file).parent.mkdir(parents=True, exist_ok=True)
                (draft / file).write_bytes(content)

    def has_scores(self, cell: str, metric: str) -> bool:
        return self._scores_path(cell, metric).exists()

    def metrics_scored(self, cell: str) -> int:
        return len(list((self.path("cells", cell) / "scores").glob("*.parquet")))

    def add_scores(self, cell: str, metric: str, scores: Sequence[float]) -> None:
        with self.writing(self._scores_path(cell, metric)) as draft:
            write_table(draft, {"score": scores})

    def scores(self, cell: str, metric: str, count: int) -> Floats:
        import numpy as np

        with self.reading(path := self._scores_path(cell, metric)):
            values = _floats(read_table(path)["score"])
            if len(values) != count or np.isnan(values).any():
                raise ValueError(f"it has no score for each of the {count:,} test examples")
            return values

    def _groups_path(self, test: str, field: str) -> Path:
        return self.path("tests", test, "groups", digest(field)).with_suffix(".parquet")

    def _scores_path(self, cell: str, metric: str) -> Path:
        return self.path("cells", cell, "scores", metric).with_suffix(".parquet")

    def path(self, *kinds_and_keys: str) -> Path:
        # Keys are also read from strangers' stores, and must not lead out of them.
        if not all(_KEY.fullmatch(key) for key in kinds_and_keys[1::2]):
            raise SubbenchError(f"The store {self.folder} is damaged: it has a key that is no hash.")
        return self.folder.joinpath(*kinds_and_keys)

    @contextmanager
    def reading(self, path: Path) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            raise SubbenchError(
                f"Can't read {path} ({cause(error)}). Move it away, and run its study again."
            ) from error

    @contextmanager
    def writing(self, path: Path) -> Iterator[Path]:
        try:
            with whole(path) as draft:
                yield draft
        except OSError as error:
            raise SubbenchError(
                f"Can't write to the store {self.folder} ({cause(error)}). Finished cells are kept: "
                f"mend the cause and run the same command again, or give another {self._flag}."
            ) from error


def _floats(column: Any) -> Floats:
    import numpy as np

    # `to_numpy` would import pandas, which takes longer than reading a large store.
    values = column.cast("float64").combine_chunks()
    return np.asarray(values.to_pylist() if values.null_count else np.from_dlpack(values), np.float64)
