"""Databases: an SQLite file, and a table that was dumped as XML, as Stack Exchange's are."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path, PurePath
from urllib.parse import quote
from xml.parsers.expat import ExpatError

import polars as pl
from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser, ParseError

from ringtrue.core.errors import InputError
from ringtrue.core.schema import MAX_POSTS
from ringtrue.posts.formats.scan import Scan, in_batches, too_long, too_many, whole
from ringtrue.posts.names import PLACE, Row
from ringtrue.posts.opening import HEAD_BYTES, MAX_LINE, open_bytes


def address(path: PurePath) -> str:
    """SQLite takes no host in an address, so a network drive's is part of the path."""
    return "file://" + quote(re.sub("^(?!/)", "/", path.as_posix()), safe="/:", errors="surrogateescape")


@contextmanager
def _connect(path: Path) -> Iterator[sqlite3.Connection]:
    """Read-only."""
    # Unless it is told that nothing changes, SQLite writes an index beside a database in WAL mode.
    is_live = any(Path(f"{path.resolve()}{ending}").exists() for ending in ("-wal", "-journal"))
    mode = "mode=ro" if is_live else "mode=ro&immutable=1"
    try:
        with closing(sqlite3.connect(f"{address(path.resolve())}?{mode}", uri=True)) as connection:
            yield connection
    except (sqlite3.Error, UnicodeError) as error:
        raise InputError(
            f"Cannot read the database {path}: {str(error)[:200]}. Unpack it if it is compressed; if it is "
            "damaged, copy it again once the simulation has ended."
        ) from error


def scan_database(path: Path) -> Scan:
    """Only stored cells are read: a view or a computed column is a program, which need never end."""
    schema: dict[str, list[str]] = {}
    with _connect(path) as connection:
        for table, column in connection.execute(
            "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c "
            "WHERE t.type = 'table' AND t.rootpage > 0 AND t.name NOT LIKE 'sqlite%'"
        ):
            schema.setdefault(table, []).append(column)
    if not schema:
        raise InputError(f"{path} is an SQLite database without tables. Give one that holds posts.")

    def rows(table: str, limit: int) -> Iterator[tuple[Row, int]]:
        own, *columns = ('"{}"'.format(name.replace('"', '""')) for name in (table, *schema[table]))
        with _connect(path) as connection:
            if min(limit, connection.execute(f"SELECT count(*) FROM {own}").fetchone()[0]) > MAX_POSTS:
                raise too_many(str(path))
            found = connection.execute(f"SELECT {', '.join(columns)} FROM {own} LIMIT ?", (limit,))
            for place, cells in enumerate(found, 1):
                cells = [_text_of(cell) if type(cell) is bytes else cell for cell in cells]
                size = sum(len(cell) for cell in cells if type(cell) is str)
                yield dict(zip(schema[table], cells, strict=True)) | {PLACE: place}, size

    def first_rows(table: str, limit: int) -> pl.DataFrame:
        columns = pl.DataFrame(schema={PLACE: pl.Int64} | dict.fromkeys(schema[table], pl.String))
        return whole([columns, whole(in_batches(rows(table, limit), str(path)), str(path))], str(path))

    return Scan("SQLite", iter(()), tables={table: partial(first_rows, table) for table in schema})


def _text_of(blob: bytes) -> str | None:
    """None for a picture or a vector."""
    text = blob.decode(errors="replace")
    return None if "\ufffd" in text or "\0" in text else text


def is_row_dump(start: bytes) -> bool:
    return bool(re.match(rb"(?s)(?:\xef\xbb\xbf)?\s*<(?:\?xml\s|\w+>).{0,4000}?<row\s+\w+=", start))


class _Rows:
    """Takes what the parser finds, and builds no tree."""

    def __init__(self) -> None:
        self.found: list[Row] = []
        self._depth = 0

    def start(self, tag: str, attributes: Row) -> None:
        self._depth += 1
        if self._depth > 2:
            raise ParseError("a row holds further elements")
        if self._depth == 2:
            self.found.append(attributes)

    def end(self, tag: str) -> None:
        self._depth -= 1


def scan_row_dump(path: Path) -> Scan:
    def rows() -> Iterator[tuple[Row, int]]:
        target, count, waiting = _Rows(), 0, 0
        parser = DefusedXMLParser(target=target, forbid_dtd=True)
        try:
            with open_bytes(path) as stream:
                while chunk := stream.read(HEAD_BYTES):
                    parser.feed(chunk)
                    if (waiting := 0 if target.found else waiting + len(chunk)) > MAX_LINE:
                        raise too_long(f"{path}, row {count + 1:,}")
                    for row in target.found:
                        count += 1
                        yield row | {PLACE: count}, len(chunk) // len(target.found)
                    target.found.clear()
            parser.parser.Parse(b"", True)
        except DefusedXmlException:
            raise InputError(
                f"{path} has a document type, whose entities could expand without end, so ringtrue does not "
                "read it. Remove the <!DOCTYPE>, or save the posts as CSV."
            ) from None
        except (ParseError, ExpatError) as error:
            raise InputError(
                f"{path} is broken XML ({error}). Download it again, or save it as CSV."
            ) from error

    def has_more_than(limit: int) -> bool:
        count = 0
        with open_bytes(path) as stream:
            while count <= limit and (chunk := stream.read(HEAD_BYTES)):
                count += chunk.count(b"<row ")
        return count > limit

    return Scan("XML", in_batches(rows(), str(path)), has_more_than=has_more_than)
