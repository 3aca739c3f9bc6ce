"""The folders and files that a verb writes. A rerun replaces only what is still as ringtrue wrote it.

A file is ours while it has the digest that was noted when it was written. A folder notes its files' digests
in its record. A file that stands alone has no room for one, so the cache notes it.
"""

import json
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from ringtrue.core.errors import InputError
from ringtrue.core.files import (
    beside,
    cache_folder,
    disk_errors,
    file_digest,
    is_open_elsewhere,
    locked,
    open_elsewhere,
    read_record,
    temporary_name,
    write_record,
)
from ringtrue.core.progress import warn
from ringtrue.core.record import RECORD_FILES, Contents
from ringtrue.core.seeds import content_key

_COPYING_SECONDS = 1  # a plain copy of a folder dates its files within about this time, in any order


class _Digests(Contents, total=False):
    """Releases up to 0.2.0 kept none, but for the `sha256` of sheets."""

    sha256: dict[str, str]  # of each file
    replacing: dict[str, str]  # of each earlier file, until the new ones are all in place
    checksum: str  # of the rest of the record


@dataclass(frozen=True)
class Folder:
    path: Path
    record_name: str

    def record(self, shape: Any = Contents) -> dict[str, Any]:
        """Refused unless it has the keys and the types of the TypedDict `shape`."""
        record = read_record(self.path / self.record_name)
        try:
            for each in (Contents, shape):
                TypeAdapter(each).validate_python(record, strict=True)
        except ValidationError as error:
            place = ".".join(map(str, error.errors()[0]["loc"]))
            raise InputError(
                f"{self.path / self.record_name} is damaged: its entry {place!r} is missing or wrong. "
                "Restore the file, or run the command again into a new folder."
            ) from None
        return record

    def ours(self) -> set[str]:
        listed = self.record()["files"] if (self.path / self.record_name).exists() else []
        # A record may come from someone else's folder, so it can name nothing outside its own.
        return {name for name in listed if (self.path / name).resolve().is_relative_to(self.path.resolve())}

    def claim(self, names: Iterable[str] = (), inputs: Sequence[Path] = ()) -> set[str]:
        """Check that `names` can be written and that nothing is lost, before long work. Returns `ours`."""
        if in_use := self._in_use():
            raise open_elsewhere(in_use)
        return self._claim(names, inputs)

    def _in_use(self) -> Path | None:
        return next(filter(is_open_elsewhere, (self.path / name for name in sorted(self.ours()))), None)

    def _claim(self, names: Iterable[str] = (), inputs: Sequence[Path] = ()) -> set[str]:
        with disk_errors(self.path):
            nearest = next(path for path in (self.path, *self.path.absolute().parents) if path.exists())
            if not nearest.is_dir():
                raise InputError(f"Cannot write to {self.path}: {nearest} is a file. Give --out a folder.")
            (probe := nearest / temporary_name("probe")).touch()
            probe.unlink(missing_ok=True)
        ours, read = self.ours(), {path.resolve() for path in inputs}
        for name in sorted({*names, *ours}):
            path = self.path / name
            if path.resolve() in read:
                raise InputError(
                    f"{path} is an input, and this run would replace it. Give --out another folder."
                )
            if name not in ours and (other := owner(path)):
                raise InputError(
                    f"{other.parent} holds other results of ringtrue (see {other.name}), and this run would "
                    f"replace their {name}. Give --out another folder."
                )
            if name not in ours and (path.parent.is_file() or os.path.lexists(path)):
                raise InputError(
                    f"{path.parent if path.parent.is_file() else path} exists and was not written by "
                    "ringtrue. Move it, or choose another folder with --out."
                )
        with disk_errors(self.path):
            if ours and (edited := next(self._edited(ours), None)):
                raise changed(self.path / edited)
        return ours

    def _edited(self, ours: set[str]) -> Iterator[str]:
        record, saved = self.record(_Digests), (self.path / self.record_name).stat().st_mtime
        for name in sorted(ours):
            path = self.path / name
            digests = {record.get(entry, {}).get(name) for entry in ("sha256", "replacing")} - {None}
            if not path.exists():
                continue
            if not path.is_file():
                yield name
            elif digests:
                if file_digest(path) not in digests:
                    yield name
            elif path.stat().st_mtime > saved + _COPYING_SECONDS:  # every release wrote its record last
                yield name
        if "checksum" in record and record["checksum"] != _checksum(record):
            yield self.record_name

    @contextmanager
    def held(self, *, wait: bool) -> Iterator[None]:
        """Keep other runs out, and clear what a killed one left. A new folder that stays empty is removed."""
        self._claim()
        made = [path for path in (self.path, *self.path.parents) if not path.exists()]
        try:
            with locked(self.path / ".ringtrue.lock", f"Another run is writing to {self.path}.", wait=wait):
                for left in self.path.glob(".*.partial.stage"):
                    shutil.rmtree(left, ignore_errors=True)
                yield
        finally:
            with suppress(OSError):
                for path in made:
                    path.rmdir()

    @contextmanager
    def staged(self, record: Mapping[str, Any], *, wait: bool = True) -> Iterator[Path]:
        """Yield an empty folder to fill; if the block succeeds, its files take their place here.

        Files of an earlier run that this one did not write are removed.
        """
        stage = self.path / temporary_name("stage")
        with self.held(wait=wait), disk_errors(self.path):
            stage.mkdir()
            try:
                yield stage
                self._take(stage, record)
            finally:
                shutil.rmtree(stage, ignore_errors=True)

    def _take(self, stage: Path, record: Mapping[str, Any]) -> None:
        names = sorted(path.relative_to(stage).as_posix() for path in stage.rglob("*") if path.is_file())
        digests = {name: file_digest(stage / name) for name in names}
        if in_use := self._in_use():  # opened since the run began. All files are replaced, or none
            kept = Folder(beside(self.path.resolve(), "new"), self.record_name)
            kept._take(stage, record)
            raise open_elsewhere(in_use, kept.path)
        ours = self._claim(names)
        earlier = {
            name: file_digest(self.path / name) for name in sorted(ours) if (self.path / name).exists()
        }
        if earlier and "sha256" not in self.record():
            keep_copy(self.path, [*earlier, self.record_name])  # dates can show an edit, but not rule one out
        record = {**record, "sha256": digests}
        # Killed between the renames, the folder says that it is incomplete and still knows its files.
        self._write({**record, "complete": False, "files": sorted(ours | set(names)), "replacing": earlier})
        for name in names:
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (stage / name).replace(self.path / name)
        for name in ours - set(names):
            (self.path / name).unlink(missing_ok=True)
        self._write({**record, "complete": True, "files": names})

    def _write(self, record: Mapping[str, Any]) -> None:
        as_read = json.loads(json.dumps(record))
        write_record(self.path / self.record_name, {**record, "checksum": _checksum(as_read)})


def _checksum(record: Mapping[str, Any]) -> str:
    stamps = ("format_version", "ringtrue", "checksum")
    return content_key({key: value for key, value in record.items() if key not in stamps})


def owner(path: Path) -> Path | None:
    """The record that lists this file as part of a run's folder."""
    for folder in path.resolve().parents[:2]:
        for name in RECORD_FILES:
            with suppress(InputError):
                if path.resolve().relative_to(folder).as_posix() in Folder(folder, name).ours():
                    return folder / name
    return None


def changed(path: Path) -> InputError:
    return InputError(
        f"{path} has been filled in or changed since ringtrue wrote it, and that would be lost. "
        "Rename or delete it, or write to another place."
    )


def remember(path: Path, digest: str) -> None:
    """Note what was written to a file that stands alone."""
    with suppress(OSError):  # without the note, the file is treated with more care and not with less
        _notes().mkdir(parents=True, exist_ok=True)
        for earlier in _notes().glob(f"{_place(path)}.*"):
            earlier.unlink()
        (_notes() / f"{_place(path)}.{digest}").touch()


def vouch_for(path: Path) -> bool:
    """Whether a file that stands alone is as we wrote it, here or under another name.

    False where nothing is known, as for the file of an earlier release or of another machine.
    Raises if it is known to have changed.
    """
    if any(_notes().glob(f"*.{file_digest(path)}")):
        return True
    if any(_notes().glob(f"{_place(path)}.*")):
        raise changed(path)
    return False


def _notes() -> Path:
    return cache_folder() / "written"


def _place(path: Path) -> str:
    return content_key(str(path.resolve()))[:32]


def keep_copy(path: Path, names: Iterable[str] = ()) -> None:
    """Before replacing what is ours but may have been edited. Of a folder, only `names` are copied."""
    # Beside a folder and not within it, since the folder may be written in order to be shared.
    copy = beside(path.resolve(), "earlier")
    with disk_errors(copy):
        for name in names:
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(path / name, copy / name)
        if path.is_file():
            shutil.copy2(path, copy)
    warn(
        f"{path} is from an earlier release or another machine, so ringtrue cannot tell whether it was "
        f"edited. A copy is kept as {copy}. Delete that if you do not need it."
    )
