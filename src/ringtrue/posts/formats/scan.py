"""What every reader hands on: a stream of batches, so that memory follows what is kept."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import repeat
from pathlib import Path
from typing import Any

import polars as pl
from pydantic_core import to_json

from ringtrue.core.errors import InputError
from ringtrue.core.schema import MAX_POST_CHARACTERS, MAX_POSTS
from ringtrue.core.table_files import unescaped_posts
from ringtrue.posts.names import PLACE, Row
from ringtrue.posts.platforms.declaration import Declared, Table

SPREADSHEETS = ("CSV", "TSV", "Excel")
BATCH_ROWS = 20_000
BATCH_CHARACTERS = 16_000_000
MAX_COLUMNS = 5_000
MAX_WHOLE = 2_000_000_000  # bytes


@dataclass(frozen=True)
class Scan:
    format: str
    batches: Iterator[pl.DataFrame]  # strings but for PLACE; an empty cell may be null or ""
    unit: str = "row"  # what PLACE counts
    notes: list[str] = field(default_factory=list)  # complete once the batches are used up
    is_platform: bool = False  # the columns are already those of the posts table
    global_ids: bool = False  # one id is one post, in whichever file
    has_more_than: Callable[[int], bool] = lambda rows: False  # a count that is quicker than reading
    declared: Declared | None = None  # where more than the names of the columns showed it
    working: frozenset[str] = frozenset()  # columns that serve the reading, and are not handed on
    inherited: set[str] = field(default_factory=set)  # columns from the records that hold the posts
    # In place of batches: the tables of a database or a document, or the files of a folder.
    tables: Mapping[str, Table] = field(default_factory=dict)
    files: Sequence[Path] = ()
    piece: str | None = None  # the column that says which file or record a post is from
    # Of JSON, some values of each path: from a post on, and from the top of the record that holds it.
    nested: Mapping[str, pl.Series] = field(default_factory=dict)
    whole: Mapping[str, pl.Series] = field(default_factory=dict)


def unescaped(scan: Scan) -> Scan:
    """Our own CSV file with its text restored, in whichever format it has been saved since."""
    return replace(scan, batches=(unescaped_posts(_plainly_named(batch)) for batch in scan.batches))


def _plainly_named(batch: pl.DataFrame) -> pl.DataFrame:
    """Polars would take `*` and `^...$` for patterns."""
    names = [f"{name} " if name == "*" or name[:1] + name[-1:] == "^$" else name for name in batch.columns]
    return batch if names == batch.columns else pl.DataFrame(list(map(pl.Series.alias, batch, names)))


def too_long(where: str) -> InputError:
    return InputError(
        f"{where}: a post is over the limit of {MAX_POST_CHARACTERS:,} characters. Shorten or remove it."
    )


def too_many(name: str) -> InputError:
    return InputError(
        f"{name}: over the limit of {MAX_POSTS:,} posts (10 million). Keep fewer, with --where, --since, "
        "--until or --lexicon, or take a sample first."
    )


def whole(batches: Iterable[pl.DataFrame], name: str) -> pl.DataFrame:
    """For tables that are joined to others, and so cannot stream."""
    kept, rows, size = [pl.DataFrame(schema={PLACE: pl.Int64})], 0, 0.0
    for batch in batches:
        rows, size = rows + batch.height, size + batch.estimated_size()
        if rows > MAX_POSTS or size > MAX_WHOLE:
            raise InputError(
                f"{name} is over the limit of {MAX_POSTS:,} rows or {MAX_WHOLE / 1e6:,.0f} MB for tables and "
                "files that are read as one. Name files of posts, which are filtered as they are read."
            )
        kept.append(_plainly_named(batch).cast({PLACE: pl.Int64}))
    return pl.concat(kept, how="diagonal")


def cell(value: Any) -> str | None:
    """Any JSON or SQLite value as a string."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, float):
        return None if value != value else str(int(value) if value.is_integer() else value)
    if type(value) is int:
        return str(value)
    if isinstance(value, bytes):
        return value.decode()
    return to_json(value).decode() if isinstance(value, bool | list | dict) else str(value)


def in_batches(rows: Iterable[tuple[Row, int]], name: str) -> Iterator[pl.DataFrame]:
    """Batches from rows that hold their PLACE, each given with its rough size in characters."""
    batch, size = [], 0
    for row, characters in rows:
        batch.append(row)
        size += characters
        if len(batch) == BATCH_ROWS or size > BATCH_CHARACTERS:
            yield _frame(batch, name)
            batch, size = [], 0
    if batch:
        yield _frame(batch, name)


def _frame(rows: list[Row], name: str) -> pl.DataFrame:
    columns: Mapping[str, None] = dict.fromkeys(
        column for shape in dict.fromkeys(map(tuple, rows)) for column in shape
    )
    if len(columns) > MAX_COLUMNS:
        raise InputError(f"{name} has over {MAX_COLUMNS:,} different fields. Give it one record a post.")
    series = [pl.Series(PLACE, [row[PLACE] for row in rows], pl.Int64)]
    for column in columns:
        if column != PLACE:
            values = list(map(dict.get, rows, repeat(column)))
            kinds = set(map(type, values)) - {type(None)}
            if kinds == {int}:
                values = [value if value is None else str(value) for value in values]
            elif kinds - {str}:
                values = list(map(cell, values))
            series.append(pl.Series(column, values, pl.String))
    return pl.DataFrame(series)
