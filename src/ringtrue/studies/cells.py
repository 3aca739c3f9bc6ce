"""A study's units of work, and their folders, which are named by all that went into them."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, Literal

from ringtrue.core.errors import ExternalError, InputError
from ringtrue.core.files import beside, disk_errors, file_digest, read_record, write_record
from ringtrue.core.progress import warn
from ringtrue.core.seeds import content_key
from ringtrue.simulation.store import Store
from ringtrue.studies.design import Resources

Kind = Literal["read", "simulate", "generate", "select", "score", "audit", "rank"]

_RECORD = "cell.json"
_SHOWING = ("cli", "report")  # packages that compute nothing


@dataclass(frozen=True)
class CellPlace:
    """Where a cell's results go in the study's tables."""

    source: str | None = None
    event: str | None = None
    model: str | None = None
    recipe: str | None = None
    selection: str | None = None


@dataclass(frozen=True)
class Cell:
    kind: Kind
    key: str
    place: CellPlace
    task: dict[str, Any] = field(default_factory=dict)  # JSON: all that its work is told
    needs: tuple[str, ...] = ()  # keys
    resources: Resources = field(default_factory=Resources)
    obstacle: str | None = None  # why it cannot run, where planning already shows that

    def __str__(self) -> str:
        place = self.place
        names = [place.event, place.model or place.source, place.recipe, place.selection]
        return f"{self.kind} {', '.join(filter(None, names)) or 'the files'}"


@cache
def _computing_code() -> str:
    """A digest of all the code that a figure can depend on."""
    package = Path(__file__).parents[1]
    files = (path for path in package.glob("*/**/*.py") if path.relative_to(package).parts[0] not in _SHOWING)
    return content_key([path.read_text(encoding="utf-8") for path in sorted(files, key=Path.as_posix)])


def cell_key(kind: Kind, *content: object) -> str:
    """Changes with the code, so that a corrected statistic is computed again."""
    return f"{kind}-{content_key(_computing_code(), *content)[:24]}"


def lasting_key(kind: Kind, *content: object) -> str:
    """The same in every release, for generated text, whose model or server may be gone by then."""
    return f"{kind}-{content_key('0.1.0', *content)[:24]}"


def _digests(folder: Path) -> dict[str, str]:
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): file_digest(path) for path in files}


@dataclass(frozen=True)
class Cells:
    """The `work` folder of a study. A cell's folder appears whole, by one rename, and never changes."""

    work: Path

    def folder(self, key: str) -> Path:
        return self.work / "cells" / key

    def is_done(self, key: str) -> bool:
        return (self.folder(key) / _RECORD).is_file()

    def is_whole(self, key: str) -> bool:
        """Whether a finished cell's files are as they were written."""
        try:
            record = read_record(self.folder(key) / _RECORD)
        except InputError:
            return False
        digests = record.get("digests", {})  # release 0.1.0 kept none
        return digests.items() <= _digests(self.folder(key)).items()

    def finished_tasks(self, kind: Kind) -> Iterator[dict[str, Any]]:
        for path in (self.work / "cells").glob(f"{kind}-*/{_RECORD}"):
            try:
                yield read_record(path)["task"]
            except InputError:  # damaged, and so done again
                continue

    def discard_damaged(self, cell: Cell) -> None:
        if self.is_done(cell.key) and not self.is_whole(cell.key):
            # The damage may be someone's edit.
            folder, kept = self.folder(cell.key), beside(self.work / cell.key, "changed")
            with disk_errors(kept), suppress(FileNotFoundError):  # another run may have moved it
                folder.rename(kept)
                warn(
                    f"A file in {folder} was edited or is damaged, so this is done again: {cell}. "
                    f"The folder is kept as {kept}."
                )

    @contextmanager
    def making(self, cell: Cell) -> Iterator[Path | None]:
        """Yield an empty folder to fill, or None if another run has meanwhile finished the cell."""
        final = self.folder(cell.key)
        with Store(self.work).lock(cell.key):
            if self.is_done(cell.key):
                yield None
                return
            for left in [final, *final.parent.glob(f".{cell.key}.*")]:  # by a run that was killed
                shutil.rmtree(left, ignore_errors=True)
            stage = final.with_name(f".{cell.key}.{secrets.token_hex(4)}")
            try:
                stage.mkdir(parents=True)
                yield stage
                write_record(
                    stage / _RECORD, {"kind": cell.kind, "task": cell.task, "digests": _digests(stage)}
                )
                if not self.is_done(cell.key):  # on a disk without locks, the first to finish wins
                    stage.rename(final)
            except OSError as error:
                raise ExternalError(f"Cannot write {final}: {error}. Check the free space.") from error
            finally:
                shutil.rmtree(stage, ignore_errors=True)
