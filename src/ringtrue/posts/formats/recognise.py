"""Telling a file's format from its content, within any Markdown, and refusing those that are not read."""

import csv
import io
import json
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import polars as pl

from ringtrue.core.errors import InputError
from ringtrue.core.words import counted
from ringtrue.posts.formats.archives import is_archive, open_archive
from ringtrue.posts.formats.databases import is_row_dump, scan_database, scan_row_dump
from ringtrue.posts.formats.delimited import scan_delimited
from ringtrue.posts.formats.frames import scan_parquet
from ringtrue.posts.formats.json_records import is_json, scan_json
from ringtrue.posts.formats.scan import Scan, in_batches, unescaped
from ringtrue.posts.formats.spreadsheets import scan_workbook
from ringtrue.posts.opening import HEAD_BYTES, TextFile, first_bytes, format_suffix, is_workbook, lines
from ringtrue.posts.paths import parsed
from ringtrue.posts.platforms import whatsapp
from ringtrue.posts.request import Request


def locate(path: Path) -> Path:
    """The file, or the folder of an export, to read for a name that the user gave."""
    try:
        if path.is_dir():
            corpus = [path / name for name in ("utterances.jsonl", "utterances.json")]
            # Telegram's export has this name, and so have the figures of many a simulation.
            if (chat := path / "result.json").is_file() and re.search(
                rb'"(?:messages|chats)"', first_bytes(chat)
            ):
                corpus.append(chat)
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
    if is_row_dump(start):
        return scan_row_dump(path)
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


_FENCE = re.compile(r"\s*(?:```|~~~)+ ?([\w-]*)\s*")
_BULLET = re.compile(r"\s*(?:\d{1,4}[.)]|[-*•]) +(?=\S)")
_RULE = re.compile(r"\s*\|(?: *:?-+:? *\|)+\s*")  # under a table's header
_FENCE_SUFFIXES = {"csv": ".csv", "tsv": ".tsv", "json": ".json", "jsonl": ".jsonl", "ndjson": ".jsonl"}


def unfenced(file: TextFile) -> tuple[TextFile, list[str]]:
    """The file with empty lines in place of all but what its fences enclose, and a note that says so."""
    first = [line for line in file.head[:3000].splitlines() if line.strip()][:4]
    opening = next((place for place, line in enumerate(first) if _FENCE.fullmatch(line)), None)
    # Further down, a fence may be within a post.
    is_prose = file.suffix in (".txt", ".md", ".json") and not file.head.lstrip().startswith(("[", "{"))
    if opening is None or (opening and not is_prose):
        return file, []
    with file.open() as stream:
        lines = re.split(r"\r\n|[\r\n]", stream.read(50 * HEAD_BYTES))
        if stream.read(1):
            return file, []
    kept, is_inside, outside, language = [], False, 0, ""
    for line in lines:
        if fence := _FENCE.fullmatch(line):
            is_inside, language = not is_inside, language or fence[1].lower()
        outside += bool(line.strip()) and not (is_inside or fence)
        kept.append(line if is_inside and not fence else "")
    filled = [line for line in kept if line.strip()]
    if outside > max(len(filled), 4) or (opening and is_inside):
        return file, []
    note = "Read what its Markdown fences enclose"
    if filled and all(map(_BULLET.match, filled)):
        kept, note = [_BULLET.sub("", line, 1) for line in kept], f"{note}, without the list's marks"
    note = _noted(note, outside)
    text = "\n".join(kept)
    listed = parsed(re.sub(r"^\w+ *= *", "", text.strip()))  # in JSON or in Python
    if type(listed) is list and all(type(item) is str for item in listed):
        return _holding(file, json.dumps(listed, indent=0), ".json"), [note]
    is_list = re.fullmatch(r'(?s)\s*\[\s*".*\]\s*', text)
    suffix = ".json" if is_list else _FENCE_SUFFIXES.get(language, ".txt" if is_prose else None)
    return _holding(file, text, suffix), [note]


def without_bars(file: TextFile) -> tuple[TextFile, list[str]]:
    """A Markdown table as CSV, and a note that says so."""
    first = [line for line in file.head[:3000].splitlines() if line.strip()][:6]
    # Further down, a table may be within a post.
    if not any(map(_RULE.fullmatch, first[1 : 6 if file.suffix in (".txt", ".md") else 2])):
        return file, []
    with file.open() as stream:
        lines = [line.strip() for line in stream]
    rows = [line if line.startswith("|") and not _RULE.fullmatch(line) else "" for line in lines]
    outside = sum(1 for line in lines if line and not line.startswith("|"))
    if outside > max(sum(map(bool, rows)), 4):
        return file, []
    table = io.StringIO()
    for row in rows:
        cells = re.split(r"(?<!\\)\|", row[1:].removesuffix("|")) if row else []
        csv.writer(table).writerow(cell.strip().replace("\\|", "|") for cell in cells)
    return _holding(file, table.getvalue(), ".csv"), [_noted("Read its Markdown table", outside)]


def _noted(note: str, outside: int) -> str:
    return f"{note}, and left out {counted(outside, 'other line')}." if outside else f"{note}."


def _holding(file: TextFile, text: str, suffix: str | None) -> TextFile:
    content = text.encode()
    return replace(
        file, encoding="utf-8", head=text[:HEAD_BYTES], source=lambda: io.BytesIO(content), kind=suffix
    )


class _Foreign(NamedTuple):
    start: bytes  # a pattern for its first bytes
    suffixes: tuple[str, ...]
    what: str
    export: str  # FILE stands for its name


_WRITE_CSV = 'write.csv({}, "posts.csv", row.names = FALSE, fileEncoding = "UTF-8")'
_FOREIGN = (
    _Foreign(
        rb"\x80[\x02-\x05]|\([ld]p\d+\n|c(?:copy_reg|pandas|__builtin__)[\w.]*\n\w+\n",
        (".pkl", ".pickle"),
        "a pickle, which runs code when it is loaded, so ringtrue never opens one",
        "If you trust it, convert it in Python: pandas.read_pickle(FILE).to_csv('posts.csv', index=False)",
    ),
    _Foreign(
        rb"RD[XAB][23]\n",
        (".rdata", ".rda"),
        "a workspace in R's own format",
        "Save its table as CSV in R: " + _WRITE_CSV.format("get(load(FILE)[1])"),
    ),
    _Foreign(
        rb"X\n\0\0\0|B\n[\x02\x03]\0\0\0|A\n[23]\n\d{6}\n",
        (".rds",),
        "in R's own format",
        "Save it as CSV in R: " + _WRITE_CSV.format("readRDS(FILE)"),
    ),
    _Foreign(
        rb"\$FL[23]@",
        (".sav", ".zsav", ".por"),
        "an SPSS file",
        "Save it as CSV in SPSS (SAVE TRANSLATE /OUTFILE='posts.csv' /TYPE=CSV /ENCODING='UTF8' "
        "/FIELDNAMES.) or in R: " + _WRITE_CSV.format("haven::read_spss(FILE)"),
    ),
    _Foreign(
        rb"<stata_dta>|[\x6e-\x73][\x01\x02]\x01\0",
        (".dta",),
        "a Stata file",
        'Open it in Stata and save it as CSV: export delimited using "posts.csv"',
    ),
    _Foreign(
        rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}LIB",
        (".sas7bdat", ".xpt"),
        "a SAS file",
        "Save it as CSV in SAS: proc export data=posts outfile='posts.csv' dbms=csv; run;",
    ),
    _Foreign(
        rb"ARROW1|\xff{4}.{4}\x10\0\0\0",
        (".feather", ".arrow"),
        "an Arrow or Feather file",
        "Save it as Parquet in Python: pandas.read_feather(FILE).to_parquet('posts.parquet')",
    ),
    _Foreign(
        rb"(?s:.{257})ustar|7z\xbc\xaf|Rar!\x1a",
        (),
        "an archive other than zip",
        "Unpack it, and name the files that hold posts.",
    ),
    _Foreign(
        rb"(?i:(?:\xef\xbb\xbf)?\s*(?:<!doctype html|<html[\s>]|<\?xml\s))|\{\\rtf1",
        (),
        "a web page, XML or a formatted document, whose markup would be read as posts",
        "Export the posts as JSON or CSV, or open it in a spreadsheet and save it as CSV.",
    ),
    _Foreign(
        rb"%PDF-|\x89PNG|\xff\xd8\xff",
        (".parquet", ".xlsx", ".db", ".sqlite", ".zip"),
        "damaged, or in a format that ringtrue does not read",
        "Save it as CSV.",
    ),
)


def refuse_foreign(path: Path, start: bytes) -> None:
    """For a file that ringtrue does not open, say how to save it as a table."""
    by_content = (each for each in _FOREIGN if re.match(each.start, start))
    by_name = (each for each in _FOREIGN if format_suffix(path) in each.suffixes)
    if found := next(by_content, None) or next(by_name, None):
        raise InputError(f"{path} is {found.what}. {found.export.replace('FILE)', f'{path.as_posix()!r})')}")
