"""The base class of every model that starts from a checkpoint."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from subbench.builtin.models.checkpoints import Checkpoint, find_checkpoint
from subbench.core.contracts import Setup
from subbench.core.example import Example
from subbench.core.options import option


# It doesn't inherit `ModelDefaults`, whose members would hide those of a subclass's later base classes.
@dataclass(frozen=True)
class Pretrained:
    """Finds a hub id or a folder, pins its version, and downloads it before any training. A subclass adds `load`."""

    name: str
    source: str = field(default="", kw_only=True)
    """The hub id or folder, if that is not `name`."""
    revision: str | None = option(None, "A branch, tag or commit on the hub.", shown="main, as first seen")
    found: Checkpoint | None = field(default=None, kw_only=True, repr=False)
    """The checkpoint that `prepare` pinned. Read it as `checkpoint`."""

    def prepare(self, setup: Setup) -> Self:
        checkpoint = find_checkpoint(self.source or self.name, self.revision, setup.pins, setup.trust_remote_code)
        return replace(self, revision=checkpoint.version, found=checkpoint)

    @property
    def checkpoint(self) -> Checkpoint:
        """A model that has not been prepared looks for its checkpoint each time."""
        return self.found or find_checkpoint(self.source or self.name, self.revision, pins={})

    @property
    def local_folder(self) -> Path | None:
        source = self.checkpoint.source
        return source if isinstance(source, Path) else None

    def moved(self, folder: Path) -> Self:
        return replace(self, found=replace(self.checkpoint, source=folder))

    def fields_without_folder(self) -> dict[str, Any]:
        """What stands in a subclass's key for the fields that hold a local path. The version covers its files."""
        if self.found is None or not isinstance(self.found.source, Path):
            return {}
        name = self.name.removesuffix(self.source or self.name)
        return {"name": name, "source": "", "found": replace(self.found, source="")}

    def fingerprint(self) -> str:
        checkpoint = self.checkpoint
        return f"{checkpoint.version} with its own code" if checkpoint.trusted else checkpoint.version

    def check(self, examples: Sequence[Example], dry_run: bool) -> None:
        if not dry_run:
            self.checkpoint.download()
