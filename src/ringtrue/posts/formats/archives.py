"""Exports that come as a zip or a folder of many files. A zip is read in place."""

import hashlib
import html
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import IO, Any

import polars as pl

from ringtrue.core.errors import InputError
from ringtrue.core.files import file_digest
from ringtrue.posts.formats.json_records import document_records
from ringtrue.posts.formats.json_rows import Record, scan_records
from ringtrue.posts.formats.scan import Scan
from ringtrue.posts.names import given, listing
from ringtrue.posts.opening import HEAD_BYTES, TextFile, open_bytes
from ringtrue.posts.paths import dig
from ringtrue.posts.platforms import whatsapp
from ringtrue.posts.platforms.messengers import SLACK, from_slack
from ringtrue.posts.request import Request
from ringtrue.posts.times import certain_times

MAX_UNPACKED = 1_000_000_000  # bytes, of the files in a zip that are read
_MAX_FILES = 500_000
_SLACK_DAY = r"(?:.*/)?\d{4}-\d\d-\d\d\.json"
_TWEETS = r"(?:.*/)?tweets?(?:-part\d+)?\.js"
_MESSAGES = r"(?:.*/)?message_\d+\.json"
_CORPUS = r"(?:.*/)?(?:utterances\.jsonl?|result\.json)"
_TABLE = r"(?i).*\.(?:csv|tsv|txt|json|jsonl|ndjson)"
_READABLE = r"(?i:.*\.(?:csv|tsv|txt|jsonl?|ndjson|parquet|xlsx|xml|db|sqlite3?)(?:\.(?:gz|bz2|xz|zst))?)"


def is_archive(path: Path) -> bool:
    """A workbook is a zip too."""
    try:
        with zipfile.ZipFile(path) as archive:
            return not any(name == "mimetype" or name.startswith("xl/") for name in archive.namelist())
    except (zipfile.BadZipFile, OSError, NotImplementedError, ValueError):
        return False


class Archive:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._zip = None if path.is_dir() else zipfile.ZipFile(path)
        if self._zip:
            names = self._zip.namelist()
        else:
            files = islice(filter(Path.is_file, path.rglob("*")), _MAX_FILES)
            names = [file.relative_to(path).as_posix() for file in files]
        self._names = sorted({name for name in names if not re.search(r"(?:^|/)(?:\.|__MACOSX)", name)})
        self._unpacked: dict[str, int] = {}

    def named(self, pattern: str) -> list[str]:
        return list(filter(re.compile(pattern).fullmatch, self._names))

    def admit(self, names: list[str]) -> list[str]:
        """A file never yields more than the size that the zip states for it."""
        self._unpacked |= {name: self._zip.getinfo(name).file_size for name in names if self._zip}
        if (size := sum(self._unpacked.values())) > MAX_UNPACKED:
            raise InputError(
                f"{self.path} would unpack to {size / 1e6:,.0f} MB of text, over the limit of "
                f"{MAX_UNPACKED / 1e6:,.0f} MB for a zip. If you trust it, unpack it, and name the "
                "folder or file."
            )
        return names

    def file(self, name: str, request: Request) -> TextFile:
        self.admit([name] if name not in self._unpacked else [])
        with self._open(name) as stream:
            start = stream.read(HEAD_BYTES)
        file = TextFile.of(self.path / name.lstrip("/"), start, request.options.encoding)
        return replace(file, source=partial(self._open, name))

    @contextmanager
    def _open(self, name: str) -> Iterator[IO[bytes]]:
        if not self._zip:
            with open_bytes(self.path / name) as stream:
                yield stream
            return
        try:
            with self._zip.open(name) as stream:
                yield stream
        except Exception as error:
            if isinstance(error, InputError | UnicodeError | MemoryError):
                raise
            # A password, an unknown method and each kind of damage have an exception of their own.
            raise InputError(
                f"Cannot unpack {name} from {self.path} ({str(error)[:200]}). Unpack it with another "
                "program, or download it again."
            ) from error

    def records(self, names: list[str], request: Request) -> Iterator[tuple[str, Record]]:
        for name in self.admit(names):
            yield from ((name, record) for record in document_records(self.file(name, request)))

    def digest(self) -> str:
        names = self.named(rf"{_READABLE}|.*\.js")
        return hashlib.sha256(
            "".join(name + file_digest(self.path / name) for name in names).encode()
        ).hexdigest()


def open_archive(path: Path, request: Request) -> Scan | TextFile:
    """The posts of an export of many files, or the one file that holds the posts."""
    archive = Archive(path)
    for pattern, records, format in (
        (_TWEETS, _tweets, "X archive"),
        (_MESSAGES, _messages, "Messenger"),
        (_SLACK_DAY, _slack, SLACK.name),
    ):
        if names := archive.named(pattern):
            if format == SLACK.name and not any(
                "ts" in each for each in islice(_objects(archive, pattern, request), 1)
            ):
                continue  # other programs name their files by the day too
            scan = scan_records(_numbered(records(archive, names, request)), str(path), "record", request)
            if scan.format == format:
                # Slack's mentions are resolved here, where the users are known.
                return replace(scan, declared=replace(SLACK, decode={})) if format == SLACK.name else scan
    texts = archive.named(r"(?i).*\.txt")[:50]
    chats = [name for name in texts if whatsapp.style_of(archive.file(name, request).head)]
    tables = archive.named(_TABLE)
    found = chats or ([] if path.is_dir() else archive.named(_CORPUS) or tables)
    if len(found) == 1:
        return archive.file(found[0], request)
    if path.is_dir():
        return Scan("folder", iter(()), files=[path / name for name in archive.named(_READABLE)])
    held = f"several files that may hold posts: {listing(found, 8)}" if found else "no CSV, JSON or text file"
    raise InputError(f"{path} is a zip archive with {held}. Unpack it, and name the files to read.")


def _numbered(records: Iterator[tuple[Any, int]]) -> Iterator[Record]:
    return ((number, value, size, False) for number, (value, size) in enumerate(records, 1))


def _messages(archive: Archive, names: list[str], request: Request) -> Iterator[tuple[Any, int]]:
    return ((value, size) for _, (_, value, size, _) in archive.records(names, request))


def _objects(archive: Archive, pattern: str, request: Request) -> Iterator[dict[str, Any]]:
    records = archive.records(archive.named(pattern), request)
    return (value for _, (_, value, _, _) in records if type(value) is dict)


def _slack(archive: Archive, names: list[str], request: Request) -> Iterator[tuple[Any, int]]:
    users = _objects(archive, r"(?:[^/]*/)?(?:org_)?users\.json", request)
    handles = {str(user.get("id")): str(user["name"]) for user in users if user.get("name")}
    if len(set(handles.values())) < len(handles):
        handles = {}
    for name, (_, message, size, _) in archive.records(names, request):
        if type(message) is dict and "ts" in message:
            channel = PurePosixPath(name).parent.name or archive.path.resolve().stem
            # A time is an id only within its channel.
            parent = message.get("thread_ts")
            message |= {
                given("parent_id"): f"{channel}:{parent}" if parent and parent != message["ts"] else None,
                "channel": channel,
                "text": from_slack(str(message.get("text") or ""), handles),
                given("id"): f"{channel}:{message['ts']}",
                given("author"): handles.get(str(message.get("user"))),
            }
        yield message, size


def _tweets(archive: Archive, names: list[str], request: Request) -> Iterator[tuple[Any, int]]:
    accounts = _objects(archive, r"(?:.*/)?account\.js", request)
    author = next((dig(each, ("account", "username")) for each in accounts), None)
    # The whole of a long post is in another file, which gives no id: only the moment is the same.
    moment = cache(lambda value: certain_times(pl.Series([value], dtype=pl.String), None)[0])
    long = {
        moment(str(dig(note, ("noteTweet", "createdAt")))): dig(note, ("noteTweet", "core", "text"))
        for note in _objects(archive, r"(?:.*/)?note-tweet(?:-part\d+)?\.js", request)
    }
    starts = {str(text)[:12] for text in long.values()}
    for _, (_, record, size, _) in archive.records(names, request):
        tweet = record.get("tweet", record) if type(record) is dict else {}
        written = html.unescape(str(tweet.get("full_text")))
        mentions = re.match(r"(?:@\w+ )*", written)[0]  # type: ignore[index]
        if "…" in written and not starts.isdisjoint((written[:12], written[len(mentions) :][:12])):
            whole = str(long.get(moment(str(tweet.get("created_at")))) or "")
            if whole[:12] in (written[:12], written[len(mentions) :][:12]):
                tweet["full_text"] = whole if whole[:12] == written[:12] else mentions + whole
        yield {"tweet": tweet | {given("author"): author}}, size
