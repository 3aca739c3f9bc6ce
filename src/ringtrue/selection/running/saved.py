"""A selector's file: a zip of JSON and NumPy arrays, none of which can run code when it is read."""

import json
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ringtrue.core.errors import InputError
from ringtrue.core.files import atomic_path, file_digest
from ringtrue.core.ownership import keep_copy, remember, vouch_for
from ringtrue.core.version import FORMAT_VERSION, VERSION

_RECORD = "selector.json"


def _is_ours(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return [name for name in archive.namelist() if not name.endswith(".npy")] == [_RECORD]


def write_saved(path: Path, record: Mapping[str, Any], arrays: Mapping[str, Any]) -> None:
    if path.exists() and not (path.is_file() and not path.stat().st_size):
        if not (path.is_file() and _is_ours(path)):
            raise InputError(
                f"{path} exists and is not a saved Selector, or holds other files too. "
                "Move it, or give another file name."
            )
        if not vouch_for(path):
            keep_copy(path)
    with (
        atomic_path(path) as temporary,
        zipfile.ZipFile(temporary, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        archive.writestr(
            _RECORD, json.dumps({"format_version": FORMAT_VERSION, "ringtrue": VERSION, **record})
        )
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w") as stream:
                np.save(stream, array, allow_pickle=False)
    remember(path, file_digest(path))


def read_saved(path: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    try:
        with zipfile.ZipFile(path) as archive:
            record = json.loads(archive.read(_RECORD))
            if (version := record["format_version"]) <= FORMAT_VERSION:
                names = [name for name in archive.namelist() if name != _RECORD]
                return record, {name[:-4]: np.load(archive.open(name), allow_pickle=False) for name in names}
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Give a file from Selector.save.") from error
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError):
        raise damaged(path) from None
    raise InputError(
        f"{path} has format version {version}, and this release reads up to {FORMAT_VERSION}. "
        "Upgrade ringtrue."
    )


def damaged(path: Path) -> InputError:
    return InputError(f"{path} is not a saved Selector, or is damaged. Give a file from Selector.save.")
