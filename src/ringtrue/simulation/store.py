"""Finished work on disk: one file for each piece, named by a hash of all that went into it."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ringtrue.core.errors import InputError
from ringtrue.core.files import disk_errors, locked, read_record, write_record
from ringtrue.core.progress import warn

_DRAFTS = "drafts"
_mark: ContextVar[Path | None] = ContextVar("mark", default=None)


@contextmanager
def marking_progress(mark: Path) -> Iterator[None]:
    """Create `mark` once the block has stored any work, so that it shows even if the process is killed."""
    token = _mark.set(mark)
    try:
        yield
    finally:
        _mark.reset(token)


def _note_progress() -> None:
    if mark := _mark.get():
        with disk_errors(mark):
            mark.touch()


@dataclass(frozen=True)
class Store:
    folder: Path

    def path(self, kind: str, key: str) -> Path:
        return self.folder / kind / f"{key}.json"

    def get(self, kind: str, key: str) -> dict[str, Any] | None:
        """None also for a file that a power cut left empty: that work is done again."""
        try:
            return read_record(self.path(kind, key))
        except InputError:
            return None

    def holds(self, kind: str) -> bool:
        return any((self.folder / kind).glob("*.json"))

    def put(self, kind: str, key: str, record: Mapping[str, Any]) -> None:
        """The first to finish wins, so that runs which share a store agree."""
        if self.get(kind, key) is None:
            if self.path(kind, key).exists():
                warn(f"{self.path(kind, key)} was damaged, and has been computed again.")
            write_record(self.path(kind, key), record)
            _note_progress()
        self._draft(kind, key).unlink(missing_ok=True)

    def put_draft(self, kind: str, key: str, record: Mapping[str, Any]) -> None:
        """Unfinished work that was paid for. It replaces the last draft, and `put` removes it."""
        write_record(self._draft(kind, key), record)
        _note_progress()

    def get_draft(self, kind: str, key: str) -> dict[str, Any] | None:
        return self.get(_DRAFTS, self._draft(kind, key).stem)

    def _draft(self, kind: str, key: str) -> Path:
        return self.path(_DRAFTS, f"{kind}-{key}")

    def lock(self, key: str) -> AbstractContextManager[None]:
        return locked(
            self.folder / "locks" / f"{key}.lock", f"Another run is at work in {self.folder}.", wait=True
        )

    @contextmanager
    def new_folder(self, kind: str, key: str) -> Iterator[Path]:
        """Yield an empty folder that is then named `key`. Hold its lock, and `put` the record last."""
        folder = self.path(kind, key).with_suffix("")
        stage = folder.with_name(f".partial.{key}")
        for left in (folder, stage):  # by a run that was killed
            shutil.rmtree(left, ignore_errors=True)
        with disk_errors(folder):
            stage.mkdir(parents=True)
            yield stage
            stage.rename(folder)
