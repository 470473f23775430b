"""The base of every model that starts from a checkpoint."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from subbench.builtin.models import checkpoints
from subbench.builtin.models.checkpoints import Checkpoint
from subbench.core.contracts import Setup
from subbench.core.example import Example
from subbench.core.options import option


@dataclass(frozen=True)
class Pretrained:
    """Finds a hub id or a folder, pins its version, and downloads it before any training. A subclass adds `load`."""

    name: str
    source: str = field(default="", kw_only=True)
    """The hub id or folder, if that is not `name`."""
    revision: str | None = option(None, "A branch, tag or commit on the hub.", shown="main, as first seen")
    found: Checkpoint | None = field(default=None, kw_only=True, repr=False)

    def prepare(self, setup: Setup) -> Self:
        found = checkpoints.find(self.source or self.name, self.revision, setup.pins, setup.trust_remote_code)
        return replace(self, revision=found.version, found=found)

    @property
    def checkpoint(self) -> Checkpoint:
        return self.found or checkpoints.find(self.source or self.name, self.revision, {})

    @property
    def local_folder(self) -> Path | None:
        return source if isinstance(source := self.checkpoint.source, Path) else None

    def moved(self, folder: Path) -> Self:
        return replace(self, found=replace(self.checkpoint, source=folder))

    def fields_without_folder(self) -> dict[str, Any]:
        """What stands in a subclass's key for the fields that hold a local path. The version covers its files."""
        if self.found is None or not isinstance(self.found.source, Path):
            return {}
        name = self.name.removesuffix(self.source or self.name)
        return {"name": name, "source": "", "found": replace(self.found, source="")}

    def fingerprint(self) -> str:
        return self.checkpoint.version + (" with its own code" if self.checkpoint.trusted else "")

    def check(self, examples: Sequence[Example], dry_run: bool) -> None:
        if not dry_run:
            self.checkpoint.download()
