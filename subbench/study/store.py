"""The folder of finished cells. `docs/store.md` describes its format."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from subbench.core.errors import SubbenchError, cause
from subbench.core.example import MISSING, Answer, Example
from subbench.core.files import UNFINISHED, slug, whole
from subbench.core.fingerprint import digest
from subbench.study import columns
from subbench.study.records import CellRecord, Partition, StudyRecord

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

FORMAT = 1
_KEY = re.compile(r"[0-9a-f]{32}")


class Store:
    """Everything is named by a hash, and appears whole or not at all, so processes can share a store."""

    def __init__(self, folder: Path) -> None:
        """Opens `folder`, which need not exist, and changes nothing."""
        self.folder = folder.expanduser()
        self._marker = self.folder / "store.json"
        with self._reading(self.folder):
            names = [path.name for path in self.folder.iterdir()] if self.folder.exists() else []
        if self._marker.exists():
            with self._reading(self._marker):
                version = _read_json(self._marker)["subbench_store"]
            if version != FORMAT:
                raise SubbenchError(
                    f"The store {folder} has format {version}, and this subbench reads format {FORMAT}. "
                    "Upgrade subbench, or give another --out."
                )
        elif any(not name.startswith((UNFINISHED, ".DS_Store")) for name in names):
            raise SubbenchError(f"{folder} holds other files and is no subbench store. Give a new folder as --out.")

    def create(self) -> None:
        if not self._marker.exists():
            with self._writing(self._marker) as draft:
                _write_json(draft, {"subbench_store": FORMAT})
            with self._writing(self.folder / ".gitignore") as draft:
                draft.write_text("# This store holds text of its datasets.\n*\n")

    def add_study(self, study: StudyRecord) -> None:
        content = asdict(study)
        key = digest([content[part] for part in ("dataset", "test", "axes", "models", "metrics", "cells")])
        with self._writing(self._path("studies", key).with_suffix(".json")) as draft:
            _write_json(draft, content)

    def studies(self) -> list[StudyRecord]:
        """Oldest first."""
        from pydantic import TypeAdapter

        adapter, found = TypeAdapter(StudyRecord), []
        for path in (self.folder / "studies").glob("*.json"):
            with self._reading(path):
                found.append(adapter.validate_python(_read_json(path)))
        return sorted(found, key=lambda study: study.created)

    def pins(self) -> dict[str, Any]:
        return {name: pin for study in self.studies() for name, pin in study.pins.items()}

    def add_test(self, key: str, examples: Sequence[Example]) -> None:
        if not (path := self._path("tests", key)).exists():
            with self._writing(path) as draft:
                draft.mkdir()
                _write_table(draft / "facts.parquet", columns.test_facts(examples))
                _write_table(draft / "text.parquet", columns.test_text(examples))

    def add_partition(self, partition: Partition) -> None:
        if not (path := self._path("partitions", partition.key)).exists():
            with self._writing(path) as draft:
                draft.mkdir()
                about = ("test_set", "rules", "test_rules", "notes")
                _write_json(draft / "rules.json", {name: getattr(partition, name) for name in about})
                _write_table(draft / "train.parquet", {"subdomain": partition.train})
                _write_table(draft / "test.parquet", {"subdomain": partition.test})

    def add_fit(self, fingerprint: str, partition: Partition) -> None:
        self.add_partition(partition)
        with self._writing(self._path("fits", fingerprint).with_suffix(".json")) as draft:
            _write_json(draft, {"partition": partition.key})

    def fit(self, fingerprint: str) -> Partition | None:
        """The partition that a slow axis gave."""
        if not (pointer := self._path("fits", fingerprint).with_suffix(".json")).exists():
            return None
        with self._reading(pointer):
            path = self._path("partitions", key := _read_json(pointer)["partition"])
            train = _read_table(path / "train.parquet")["subdomain"].to_pylist()
            return Partition(**_read_json(path / "rules.json"), train=train, test=self.test_subdomains(key))

    def test_subdomains(self, partition: str) -> list[str | None]:
        with self._reading(path := self._path("partitions", partition)):
            return list(_read_table(path / "test.parquet")["subdomain"].to_pylist())

    def has_cell(self, key: str) -> bool:
        return self._path("cells", key).is_dir()

    def add_cell(
        self, key: str, details: Mapping[str, Any], predictions: Sequence[Answer], test: Sequence[Example]
    ) -> None:
        with self._writing(self._path("cells", key)) as draft:
            draft.mkdir()
            _write_json(draft / "cell.json", details)
            _write_table(draft / "facts.parquet", columns.prediction_facts(predictions, test))
            _write_table(draft / "text.parquet", columns.prediction_text(predictions))

    def details(self, cell: str) -> dict[str, Any]:
        with self._reading(path := self._path("cells", cell)):
            return dict(_read_json(path / "cell.json"))

    def predictions(self, cell: str) -> list[Answer]:
        with self._reading(path := self._path("cells", cell)):
            texts = _read_table(path / "text.parquet")["prediction"].to_pylist()
            starts = _read_table(path / "facts.parquet")["start"].to_pylist()
            return [MISSING if text is None else Answer(text, start) for text, start in zip(texts, starts, strict=True)]

    def predicted_words(self, cell: str) -> list[int]:
        with self._reading(path := self._path("cells", cell)):
            return list(_read_table(path / "facts.parquet")["words"].to_pylist())

    def has_model(self, cell: str) -> bool:
        return any((self.folder / "models").glob(f"*-{cell}"))

    def add_model(self, cell: CellRecord, files: Mapping[str, bytes]) -> None:
        name = slug(f"{cell.model} {cell.axis} {cell.trained_on} {cell.size} seed{cell.seed}")
        with self._writing(self.folder / "models" / f"{name}-{cell.key}") as draft:
            for file, content in files.items():
                (draft / file).parent.mkdir(parents=True, exist_ok=True)
                (draft / file).write_bytes(content)

    def has_scores(self, cell: str, metric: str) -> bool:
        return self._scores_path(cell, metric).exists()

    def metrics_scored(self, cell: str) -> int:
        return len(list((self._path("cells", cell) / "scores").glob("*.parquet")))

    def add_scores(self, cell: str, metric: str, scores: Sequence[float]) -> None:
        with self._writing(self._scores_path(cell, metric)) as draft:
            _write_table(draft, {"score": scores})

    def scores(self, cell: str, metric: str) -> "NDArray[np.float64]":
        with self._reading(path := self._scores_path(cell, metric)):
            values: NDArray[np.float64] = _read_table(path)["score"].to_numpy()
            return values

    def _scores_path(self, cell: str, metric: str) -> Path:
        return self._path("cells", cell, "scores", metric).with_suffix(".parquet")

    def _path(self, *kinds_and_keys: str) -> Path:
        # Keys are also read from strangers' stores, and must not lead out of them.
        if not all(_KEY.fullmatch(key) for key in kinds_and_keys[1::2]):
            raise SubbenchError(f"The store {self.folder} is damaged: it has a key that is no hash.")
        return self.folder.joinpath(*kinds_and_keys)

    @contextmanager
    def _reading(self, path: Path) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise SubbenchError(f"Can't read {path} ({cause(error)}). Move it away, or give another --out.") from error

    @contextmanager
    def _writing(self, path: Path) -> Iterator[Path]:
        try:
            with whole(path) as draft:
                yield draft
        except OSError as error:
            raise SubbenchError(
                f"Can't write to the store {self.folder} ({cause(error)}). Finished cells are kept: "
                "mend the cause and run the same command again, or give another --out."
            ) from error


def _read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def _write_json(path: Path, value: Any) -> None:
    path.write_text(json.dumps(value, indent=1, default=str) + "\n")


def _read_table(path: Path) -> Any:
    import pyarrow.parquet as pq

    with pq.ParquetFile(path) as file:
        return file.read(use_threads=False)


def _write_table(path: Path, content: Mapping[str, Sequence[Any]]) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    pq.write_table(pa.table(content), path, compression="zstd")
