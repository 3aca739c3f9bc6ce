"""Paths, atomic writes, locks and small records."""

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


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a temporary path beside `path`, and rename it to `path` if the block succeeds."""
    temporary = path.with_name(temporary_name(path.name))
    with disk_errors(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield temporary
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


@contextmanager
def locked(path: Path, busy: str, *, wait: bool) -> Iterator[None]:
    """`busy` says that another run holds the lock. The system frees that of a killed run."""
    from filelock import FileLock, Timeout  # here, since `--help` needs this module and no lock

    from ringtrue.core.progress import note

    lock = FileLock(path.absolute(), is_singleton=True)  # so that a run can enter it again
    with disk_errors(path.parent):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            if not wait:
                raise InputError(f"{busy} Wait for it to finish, or give --out another folder.") from None
            note(f"{busy} Waiting for it.")
            lock.acquire()
    try:
        yield
    finally:
        if lock.lock_counter == 1:
            with suppress(OSError):
                path.unlink()
        lock.release()
