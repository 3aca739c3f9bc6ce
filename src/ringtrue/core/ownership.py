"""Whether a file holds only what ringtrue wrote, so that a rerun may replace it.

A file is ours while it has the digest that was noted when it was written. A folder notes its files' digests
in its record. A file that stands alone has no room for one, so the cache notes it.
"""

import secrets
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ringtrue.core.errors import InputError
from ringtrue.core.files import cache_folder, disk_errors, file_digest
from ringtrue.core.progress import warn
from ringtrue.core.seeds import content_key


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


def beside(path: Path, label: str) -> Path:
    """A new name in the same folder, such as `scores.earlier-3fa9c1.csv` for `scores.csv`."""
    stem, dot, suffixes = path.name.partition(".")
    return path.with_name(f"{stem}.{label}-{secrets.token_hex(3)}{dot}{suffixes}")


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
