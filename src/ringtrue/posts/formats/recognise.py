"""Telling a file's format from its content."""

import re
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from ringtrue.core.errors import InputError
from ringtrue.posts.formats.archives import is_archive, open_archive
from ringtrue.posts.formats.database import scan_database
from ringtrue.posts.formats.delimited import scan_delimited
from ringtrue.posts.formats.fences import unfenced, without_bars
from ringtrue.posts.formats.foreign import refuse_foreign
from ringtrue.posts.formats.frames import scan_parquet
from ringtrue.posts.formats.json_records import is_json, scan_json
from ringtrue.posts.formats.opening import TextFile, first_bytes, format_suffix, lines
from ringtrue.posts.formats.scan import Scan, in_batches, unescaped
from ringtrue.posts.formats.workbook import is_workbook, scan_workbook
from ringtrue.posts.platforms import whatsapp
from ringtrue.posts.request import Request


def locate(path: Path) -> Path:
    """The file, or the folder of an export, to read for a name that the user gave."""
    try:
        if path.is_dir():
            corpus = (path / name for name in ("utterances.jsonl", "utterances.json", "result.json"))
            return next(filter(Path.is_file, corpus), path)
        if path.is_file():
            return path
        if path.exists():
            raise InputError(f"{path} is not a regular file. Save the posts to a file, and name that.")
    except OSError as error:
        raise InputError(f"Cannot read {str(path)[:200]}: {error.strerror}. Check its name.") from error
    raise InputError(f"The file {path} does not exist. Check its name and folder.")


def scan_file(path: Path, request: Request) -> Scan:
    return unescaped(_scan(path, request))


def _scan(path: Path, request: Request) -> Scan:
    start = b"" if path.is_dir() else first_bytes(path)
    if path.is_dir() or (start.startswith(b"PK") and is_archive(path)):
        found = open_archive(path, request)
        if isinstance(found, Scan):
            return found
        scan = _scan_text(found, request)
        scan.notes.append(f"Of its files, {found.path.name!r} was read.")
        return scan
    if start.startswith(b"SQLite format 3\0"):
        return scan_database(path)
    if start.startswith(b"PAR1") and (b"\0" in start or format_suffix(path) == ".parquet"):
        return scan_parquet(path, request)
    if is_workbook(start):
        return scan_workbook(path, request)
    refuse_foreign(path, start)
    if format_suffix(path) in (".jsonl", ".ndjson") and not start.strip():
        return Scan("JSON Lines", iter(()))
    return _scan_text(TextFile.of(path, start, request.options.encoding), request)


def _scan_text(file: TextFile, request: Request) -> Scan:
    if "\ufffd" in file.head:
        with file.open() as stream:
            stream.read(len(file.head))  # a wrong encoding is the first thing to say
    is_unicode = request.options.encoding not in (None, file.encoding, "utf-8")
    file, notes = unfenced(file)
    file, table_notes = without_bars(file)
    if not file.head.strip():
        raise InputError(f"{file.path} is empty. Give a file that holds posts.")
    if is_json(file):
        scan = scan_json(file, request)
    elif style := whatsapp.style_of(file.head):
        scan = Scan(
            whatsapp.WHATSAPP.name,
            _chat(file, style),
            "line",
            declared=whatsapp.WHATSAPP,
            working=whatsapp.WORKING,
        )
    else:
        scan = scan_delimited(file, request)
    scan.notes.extend(notes + table_notes)
    if is_unicode:
        scan.notes.append("It is Unicode text, so --encoding was not applied to it.")
    return scan


def _chat(file: TextFile, style: re.Pattern[str]) -> Iterator[pl.DataFrame]:
    with file.open() as stream:
        yield from in_batches(whatsapp.messages(lines(stream), style), str(file.path))
