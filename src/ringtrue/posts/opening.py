"""A file's content, through any compression: its bytes, its text, its sheets, or a list of terms."""

import codecs
import csv
import io
import json
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, TextIO

import polars as pl
from pydantic_core import from_json
from xopen import xopen

from ringtrue.core.errors import InputError
from ringtrue.posts.names import key

COMPRESSED = (".gz", ".bz2", ".xz", ".zst")
HEAD_BYTES = 1 << 20
# Far more than any post needs. Without a bound, one endless line would take all the memory.
MAX_LINE = 4_000_000


def format_suffix(path: Path) -> str:
    """`.csv` for `posts.CSV` and for `posts.csv.gz`."""
    return (Path(path.stem) if path.suffix.lower() in COMPRESSED else path).suffix.lower()


def stem(path: Path) -> str:
    return (Path(path.stem) if path.suffix.lower() in COMPRESSED else path).stem


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    try:
        with xopen(path, "rb", threads=0) as stream:
            yield stream
    except Exception as error:
        # Each decompressor has an exception of its own.
        is_damage = type(error).__name__ in ("error", "IsalError", "LZMAError", "ZstdError")
        if isinstance(error, OSError) and error.errno:
            raise InputError(
                f"Cannot read {path}: {error.strerror}. Check its name and permissions."
            ) from error
        if is_damage or isinstance(error, EOFError | OSError):
            raise InputError(
                f"{path} is a truncated or damaged archive ({error}). Download or copy it again."
            ) from error
        raise


def first_bytes(path: Path) -> bytes:
    with open_bytes(path) as stream:
        return stream.read(HEAD_BYTES)


@dataclass(frozen=True)
class TextFile:
    path: Path
    encoding: str
    head: str  # the start of the text, which may end within a line
    source: Callable[[], AbstractContextManager[IO[bytes]]] | None = None  # if its bytes are not at `path`
    kind: str | None = None  # a suffix that says more than its name's

    @property
    def suffix(self) -> str:
        return self.kind or format_suffix(self.path)

    @classmethod
    def of(cls, path: Path, start: bytes, encoding: str | None) -> "TextFile":
        """`encoding` is for the files that need it: it would garble a Unicode file read beside them."""
        unicode = json.detect_encoding(start)  # UTF-8, or UTF-16 or UTF-32 by mark or by zero bytes
        head = codecs.getincrementaldecoder(unicode)("replace").decode(start)
        is_unicode = unicode != "utf-8" or not (
            head.isascii() or head.count("\ufffd") > start.count("\ufffd".encode())
        )
        if encoding is None or is_unicode:
            return cls(path, unicode, head)
        return cls(path, encoding, start.decode(encoding, "replace"))

    @contextmanager
    def open(self, errors: str = "strict") -> Iterator[TextIO]:
        try:
            with self.source() if self.source else open_bytes(self.path) as stream:
                yield io.TextIOWrapper(stream, self.encoding, errors, newline="")
        except UnicodeError as error:
            place = f", line {self._undecodable_line():,}" if isinstance(error, UnicodeDecodeError) else ""
            raise InputError(
                f"{self.path}{place}: this is not valid {self.encoding.removesuffix('-sig').upper()} text. "
                "Name its encoding (for most files from Windows, --encoding cp1252), or save it as "
                '"CSV UTF-8" in Excel.'
            ) from error

    def _undecodable_line(self) -> int:
        with self.open("replace") as stream:
            return next((number for number, line in enumerate(lines(stream), 1) if "\ufffd" in line), 1)

    def has_more_lines_than(self, limit: int) -> bool:
        count = 0
        with self.open() as stream:
            while count <= limit and (text := stream.read(HEAD_BYTES)):
                count += sum(map(bool, map(str.strip, text.split("\n")[:-1])))
        return count > limit


def lines(stream: IO[str], limit: int = MAX_LINE) -> Iterator[str]:
    """The stream's lines; one over `limit` characters comes in pieces."""
    return iter(partial(stream.readline, limit), "")


@contextmanager
def library_errors(cause: str, fix: str) -> Iterator[None]:
    """Libraries written in Rust meet a damaged file with any exception, or with a panic."""
    try:
        yield
    except BaseException as error:
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        detail = str(error).partition("\n")[0][:200]
        raise InputError(f"{cause} ({detail}). {fix}") from error


def is_workbook(start: bytes) -> bool:
    return start.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0"))


def sheets_of(path: Path) -> dict[str, pl.DataFrame]:
    import fastexcel

    with open_bytes(path) as stream:
        content = stream.read()
    with library_errors(f"{path} is a damaged workbook or zip archive", "Save or download it again."):
        workbook = fastexcel.read_excel(content)
        return {
            name: workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
            for name in workbook.sheet_names
        }


_TERMS_HEADER = re.compile(r"(?:seed|search)?(?:term|keyword|word|phrase|lexicon|name|handle)s?")
_QUOTED = re.compile(r'["“„](.*)["”“][,;]?|\'(.*)\'[,;]?')


def read_terms(path: Path, encoding: str | None) -> list[str]:
    """A list with one entry a line, such as a lexicon, as an editor or a spreadsheet saves it."""
    start = first_bytes(path)
    if is_workbook(start):
        sheet = next(iter(sheets_of(path).values()))
        return _terms_column([[cell or "" for cell in row] for row in sheet.iter_rows()], path)
    with TextFile.of(path, start, encoding).open() as stream:
        lines = [line.strip() for line in stream if line.strip()]
    try:
        if format_suffix(path) == ".json":
            terms = from_json("".join(lines))
            if not isinstance(terms, list) or not all(isinstance(term, str) for term in terms):
                raise ValueError("it is no list of strings")
            return terms
        if format_suffix(path) in (".csv", ".tsv"):
            lines = [line for line in lines if not re.fullmatch(r"(?i)sep=.", line)]
            marks = [mark for mark in "\t;," if all(mark in line for line in lines)]
            if marks:
                return _terms_column(list(csv.reader(lines, delimiter=marks[0])), path)
            return _terms_column([[_unquoted(line)] for line in lines], path)
    except (ValueError, csv.Error) as error:
        raise InputError(f"Cannot read {path}: {error}. Save it with one entry a line.") from error
    return [_unquoted(line) for line in lines]


def _unquoted(line: str) -> str:
    match = _QUOTED.fullmatch(line)
    return (match[1] or match[2] or "").replace('""', '"') if match else line


def _terms_column(rows: list[list[str]], path: Path) -> list[str]:
    rows = [row for row in rows if any(map(str.strip, row))]
    for place, name in enumerate(rows[0] if rows else ()):
        if _TERMS_HEADER.fullmatch(key(name)):
            return [cell for row in rows[1:] for cell in row[place : place + 1]]
    if len({place for row in rows for place, cell in enumerate(row) if cell.strip()}) > 1:
        raise InputError(f"{path} has several columns. Head the one that holds the entries `term`.")
    return [cell for row in rows for cell in row]
