"""Replacing people's names, and the ids that lead to them, by keyed hashes."""

import hmac
import os
import re
import secrets
from base64 import b32encode
from collections import Counter
from collections.abc import Collection, Iterable
from functools import cache
from pathlib import Path

import polars as pl

from ringtrue.core.errors import ExternalError, InputError
from ringtrue.core.progress import bar, note, warn
from ringtrue.core.schema import BLOCK, OPTIMISED, POST_COLUMNS, REFERENCE, SELECTION, THREAD
from ringtrue.posts.names import find, listing
from ringtrue.posts.request import KNOWN_COLUMNS
from ringtrue.posts.text.mentions import NameFinder, identity

_MIN_KEY_BYTES = 16
_IDS = ("id", "parent_id", "pair", THREAD, "thread_id", "video_id", BLOCK)
_PEOPLE = ("author", "channel")  # a private chat is named after a person
_CODES = ("time", "kind", "language", SELECTION, OPTIMISED, REFERENCE)
# Any other column may hold a display name, a biography or a link, in which no rule finds every name.
_SAFE = (*POST_COLUMNS, *KNOWN_COLUMNS, *_IDS, *_PEOPLE, *_CODES, "subreddit", "original_time")
_COUNT = r"^-?\d{1,6}(?:\.\d+)?$"
_PERSONAL = r"(?i)id$|user|author|name|speaker|agent|sender|from|phone|zip|postal|lat|lon|birth"


def load_key(path: Path) -> bytes:
    """The key in this file, which is made if it does not exist."""
    try:
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
                file.write(secrets.token_hex(32) + "\n")
            warn(
                f"Made the key {path}. Keep it, to give the same people the same pseudonyms in other files. "
                "Share it with nobody: whoever has it can test a guessed name."
            )
        key = path.read_bytes().strip()
    except OSError as error:
        raise ExternalError(
            f"Cannot use the key {path}: {error.strerror}. Name another file with --key."
        ) from error
    if len(key) < _MIN_KEY_BYTES:
        raise InputError(
            f"The key in {path} has under {_MIN_KEY_BYTES} characters, and could be guessed. "
            "Give --key the name of a new file, and a key is made."
        )
    return key


def pseudonymise(
    posts: pl.DataFrame, key: bytes, *, public: Collection[str], others: Iterable[str], keep: Collection[str]
) -> pl.DataFrame:
    """`public` names stay. `others` are authors whose posts were left out. `keep` names further columns."""

    def digest(purpose: str, value: str) -> str:
        # 80 bits: among a billion names, two collide less than once in a million.
        return b32encode(hmac.digest(key, f"{purpose}:{value}".encode(), "sha256")[:10]).decode().lower()

    allowed, replaced = set(map(identity, public)), Counter[str]()
    pseudonym = cache(lambda name: None if name in allowed else f"user_{digest('name', name)}")

    def counted(name: str) -> str | None:
        replaced[name] += name not in allowed
        return pseudonym(name)

    people = {name for column in _PEOPLE if column in posts for name in posts[column].drop_nulls().unique()}
    # Namesakes have their account's id after their name, which the texts give without it.
    namesakes = {re.sub(r" \([\w-]+\)$", "", name) for name in people}
    finder = NameFinder({*people, *namesakes, *others, *public})
    posts = _without_unsafe_columns(posts, keep)
    columns = []
    with bar("Replacing names", posts.width) as advance:
        for column in posts:
            values = column.drop_nulls().unique()
            if column.name in _PEOPLE or (column.name in ("event", "source") and set(values) <= people):
                new = [pseudonym(identity(author)) or author for author in values]
            elif column.name in _IDS:
                new = [digest("id", id) for id in values]
            elif column.name in _CODES:
                new = values.to_list()
            else:
                new = [
                    finder.rewrite(text, counted if column.name == "text" else pseudonym) for text in values
                ]
            columns.append(
                column.replace(values, pl.Series(new, dtype=pl.String)) if values.len() else column
            )
            advance(1)
    if common := [name for name, count in replaced.most_common(8) if count >= 20]:
        note(
            f"Replaced most often in the text: {listing(common)}. "
            "--keep-names spares public figures, and names that are plain words."
        )
    warn(
        "Names and ids are replaced. The rest of each text is verbatim, "
        "so a search for it can still find its author. For an audit to match authors and pairs, "
        "give both sides pseudonyms with one key, or neither."
    )
    return pl.DataFrame(columns)


def _without_unsafe_columns(posts: pl.DataFrame, keep: Collection[str]) -> pl.DataFrame:
    def is_safe(column: pl.Series) -> bool:
        if column.name in _SAFE or find(column.name, keep):
            return True
        return (
            column.drop_nulls().str.contains(_COUNT).all()
            and not pl.Series([column.name]).str.contains(_PERSONAL)[0]
        )

    if unsafe := [column.name for column in posts if not is_safe(column)]:
        warn(f"Left out the columns that could name someone: {listing(unsafe, 40)}.")
    return posts.drop(unsafe)
