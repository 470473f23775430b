"""The training and test examples of a study."""

from dataclasses import dataclass
from typing import Any

from subbench.core.contracts import Split
from subbench.core.errors import blame
from subbench.core.registry import Registry
from subbench.core.specs import spec_of
from subbench.data.checks import checked, overlap
from subbench.study.sampling import Pool


@dataclass(frozen=True)
class Splits:
    """`notes` belong with every result; `notices` say what the data check found."""

    name: str
    train: Pool
    test: Pool
    notes: tuple[str, ...]
    notices: tuple[str, ...]


class SplitLoader:
    """Reads each dataset once, however many studies use it."""

    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._loaded: list[tuple[Any, Split, Pool, list[str]]] = []

    def load(self, wanted: object) -> Splits:
        dataset = self._registry.resolve("dataset", wanted)
        (train, about_train), (test, about_test) = self._pool(dataset, "train"), self._pool(dataset, "test")
        notes = (dataset.note,) if getattr(dataset, "note", "") else ()
        notices = (*about_train, *about_test, *overlap(train.examples, test.examples))
        return Splits(spec_of(dataset), train, test, notes, notices)

    def _pool(self, dataset: Any, split: Split) -> tuple[Pool, list[str]]:
        for known, known_split, pool, notices in self._loaded:
            if known_split == split and known == dataset:
                return pool, notices
        with blame(f"The dataset '{dataset.name}'"):
            examples, notices = checked(dataset.load(split), "training split" if split == "train" else "test split")
        self._loaded.append((dataset, split, pool := Pool.of(examples), notices))
        return pool, notices
