"""Paths, atomic writes, locks and small records."""

import errno
import hashlib
import json
import os
import secrets
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from ringtrue.core.errors import ExternalError, InputError
from ringtrue.core.version import FORMAT_VERSION, VERSION


def expanded(path: str | os.PathLike[str]) -> Path:
    """Every path that a user gives goes through here."""
    return Path(os.path.expanduser(path))  # noqa: PTH111 (Path's raises for "~nobody")


def cache_folder() -> Path:
    """Private to the user, since embeddings reveal posts. A folder that they made keeps its permissions."""
    named = os.environ.get("RINGTRUE_CACHE")
    folder = expanded(named or user_cache_path("ringtrue"))
    with suppress(OSError):  # a run does without a cache that cannot be written
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not named:  # earlier releases left it open
            folder.chmod(0o700)
    return folder


def file_digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def temporary_name(name: str) -> str:
    # The name comes last, so that writers which go by the suffix still work.
    return f".{secrets.token_hex(4)}.partial.{name[-100:]}"


@contextmanager
def disk_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ExternalError(
            f"Cannot write {path}: {error.strerror or error}. "
            "Choose another place with --out, or check its permissions and free space."
        ) from error


def beside(path: Path, label: str) -> Path:
    """A new name in the same folder, such as `scores.earlier-3fa9c1.csv` for `scores.csv`."""
    stem, dot, suffixes = path.name.partition(".")
    return path.with_name(f"{stem}.{label}-{secrets.token_hex(3)}{dot}{suffixes}")


def is_open_elsewhere(path: Path) -> bool:
    """Windows lets nobody rename a file that a program such as Excel has open, even to its own name."""
    try:
        path.replace(path)
    except OSError as error:
        return isinstance(error, PermissionError)
    return False


def open_elsewhere(path: Path, kept: Path | None = None) -> ExternalError:
    fix = f"It is unchanged, and the new results are in {kept}" if kept else "Close it, and run again"
    return ExternalError(f"{path} is open in another program, such as Excel, and cannot be replaced. {fix}.")


@contextmanager
def atomic_path(path: Path, *, is_result: bool = False) -> Iterator[Path]:
    """Yield a temporary path beside `path`, and rename it to `path` if the block succeeds."""
    temporary = path.with_name(temporary_name(path.name))
    with disk_errors(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield temporary
            if is_result and is_open_elsewhere(path):
                raise open_elsewhere(path, temporary.replace(beside(path, "new")))
            temporary.replace(path)
        finally:
            temporary.unlink(missing_ok=True)


def write_record(path: Path, record: Mapping[str, Any]) -> None:
    """Write JSON, stamped with the format version and the release."""
    stamped = {"format_version": FORMAT_VERSION, "ringtrue": VERSION, **record}
    with atomic_path(path) as temporary:
        temporary.write_text(json.dumps(stamped, indent=1, allow_nan=False) + "\n", encoding="utf-8")


def read_record(path: Path) -> dict[str, Any]:
    """Read what `write_record` wrote, refusing anyone else's JSON and a newer format."""
    try:
        record = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the folder's name.") from error
    except ValueError:
        record = None
    if not (isinstance(record, dict) and "ringtrue" in record and type(record.get("format_version")) is int):
        raise InputError(f"{path} was not written by ringtrue, or is damaged. Choose another folder.")
    if record["format_version"] > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {record['format_version']}, and this release reads up to "
            f"{FORMAT_VERSION}. Upgrade ringtrue."
        )
    return record


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Give a TOML file.") from error
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f'{path} is not TOML: {error}. Its lines look like: name = "..."') from None


_NO_FLOCK = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP, 524)  # the last is the kernel's own ENOTSUPP
LEASE_SECONDS = 90.0  # longer than a network disk may hide another node's writing


@contextmanager
def locked(path: Path, busy: str, *, wait: bool) -> Iterator[None]:
    """`busy` says that another run holds the lock. That of a killed run is freed, on any node."""
    # Here, since `--help` needs this module and no lock.
    from filelock import BaseFileLock, FileLock, SoftFileLease

    # A singleton, so that a run can enter it again.
    lock: BaseFileLock = FileLock(path.absolute(), is_singleton=True, fallback_to_soft=False)
    with disk_errors(path.parent):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            _acquire(lock, busy, wait=wait, patience=0)
        except OSError as error:
            if error.errno not in _NO_FLOCK:
                raise
            # Some clusters' disks have no locks. A lease is a file that lapses unless its holder renews it.
            lock = SoftFileLease(f"{path.absolute()}.lease", lease_duration=LEASE_SECONDS, is_singleton=True)
            _acquire(lock, busy, wait=wait, patience=1.5 * LEASE_SECONDS)
    try:
        yield
    finally:
        if lock.lock_counter == 1:
            with suppress(OSError):
                path.unlink()
        lock.release()


def _acquire(lock: Any, busy: str, *, wait: bool, patience: float) -> None:
    """`patience` is the seconds that it takes to tell a living holder from a dead one."""
    from filelock import Timeout

    from ringtrue.core.progress import note

    with suppress(Timeout):
        lock.acquire(blocking=False)
        return
    if wait or patience:
        note(f"{busy} Waiting for it.")
    try:
        lock.acquire(timeout=-1 if wait else patience)
    except Timeout:
        raise InputError(f"{busy} Wait for it to finish, or give --out another folder.") from None
