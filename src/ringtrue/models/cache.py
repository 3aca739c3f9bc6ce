"""A model's scores, by hash of the text.

Each batch of new scores is one file that is renamed into place and never changed. So processes
share the cache without locks, which network disks do not honour.
"""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ringtrue.core.errors import ExternalError
from ringtrue.core.files import atomic_path, cache_folder
from ringtrue.core.progress import warn
from ringtrue.core.seeds import content_key
from ringtrue.core.version import FORMAT_VERSION


@dataclass(frozen=True)
class Entries:
    keys: NDArray[np.bytes_]
    values: NDArray[np.float32]  # one row for each key
    truncated: NDArray[np.bool_]


def text_keys(texts: Sequence[str]) -> NDArray[np.bytes_]:
    digests = (hashlib.blake2b(text.encode(), digest_size=16).digest() for text in texts)
    return np.frombuffer(b"".join(digests), dtype="S16")


class ScoreCache:
    def __init__(self, *identity: object) -> None:
        """`identity` is all but the text that decides a score: the revision, and how the model is read."""
        self._folder = cache_folder() / "scores" / content_key(FORMAT_VERSION, *identity)[:32]
        self._writable = True

    def find(self, wanted: NDArray[np.bytes_]) -> Iterator[Entries]:
        """The stored entries for those of the sorted keys `wanted` that have one."""
        try:
            paths = sorted(self._folder.glob("[0-9a-f]*.npz")) if len(wanted) else []
        except OSError:
            return
        for path in paths:
            if entries := _read(path, wanted):
                yield entries

    def add(self, entries: Entries) -> None:
        if not self._writable:
            return
        name = hashlib.blake2b(entries.keys.tobytes(), digest_size=16).hexdigest()
        try:
            with atomic_path(self._folder / f"{name}.npz") as temporary:
                np.savez(temporary, format_version=FORMAT_VERSION, **vars(entries))
        except ExternalError:
            self._writable = False
            warn(
                f"Cannot write to {self._folder.parent}, so the next run computes these scores again. "
                "Set RINGTRUE_CACHE to a folder that can be written."
            )


def _read(path: Path, wanted: NDArray[np.bytes_]) -> Entries | None:
    try:
        with path.open("rb") as stream, np.load(stream, allow_pickle=False) as stored:
            keys = stored["keys"]
            hits = wanted[np.minimum(np.searchsorted(wanted, keys), len(wanted) - 1)] == keys
            if stored["format_version"] != FORMAT_VERSION or not hits.any():
                return None
            return Entries(keys[hits], stored["values"][hits], stored["truncated"][hits])
    except Exception:  # the archive's checksums catch damage, as many kinds of error; it is computed again
        return None
