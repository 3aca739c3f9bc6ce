"""Typed tables as strings: Parquet, Polars and pandas frames, and lists."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl
from pydantic_core import from_json

from ringtrue.core.errors import InputError
from ringtrue.core.streams import has_surrogate
from ringtrue.posts.formats.json_rows import Record, scan_records
from ringtrue.posts.formats.scan import Scan, cell, unescaped
from ringtrue.posts.formats.trees import shape_of
from ringtrue.posts.names import PLACE, key, listing
from ringtrue.posts.opening import library_errors
from ringtrue.posts.request import Request

_BATCH_ROWS = 200_000
_BATCH_RECORDS = 10_000


def scan_parquet(path: Path, request: Request) -> Scan:
    reading = partial(library_errors, f"{path} is a damaged or compressed Parquet file", "Write it again.")

    def slices() -> Iterator[pl.DataFrame]:
        with reading():
            for start in range(0, max(rows, 1), _BATCH_ROWS):
                yield as_strings(table.slice(start, _BATCH_ROWS).collect())

    def records() -> Iterator[Record]:
        with reading():
            for start in range(0, rows, _BATCH_RECORDS):
                lines = table.slice(start, _BATCH_RECORDS).collect().write_ndjson().split("\n")[:-1]
                yield from ((n, from_json(line), len(line), False) for n, line in enumerate(lines, start + 1))

    with reading():
        table = pl.scan_parquet(path.absolute(), glob=False, hive_partitioning=False)
        rows = table.select(pl.len()).collect().item()
        lists = [name for name, kind in table.collect_schema().items() if kind == pl.List(pl.Struct)]
    has_text = any(key(name) in request.text_keys for name in table.collect_schema())
    if shape_of(tuple(lists)).replies or (lists and not has_text):  # its rows hold replies or turns
        scan = scan_records(records(), str(path), "row", request)
        return replace(scan, format="Parquet") if scan.format == "JSON" else scan
    return Scan("Parquet", _numbered(slices()), has_more_than=lambda limit: rows > limit)


def scan_frame(frame: pl.DataFrame, format: str) -> Scan:
    return unescaped(Scan(format, _numbered([frame]), has_more_than=lambda limit: frame.height > limit))


def _numbered(batches: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    done = 0
    for batch in batches:
        yield batch.with_row_index(PLACE, done + 1)
        done += batch.height


def in_memory(data: Any, name: str) -> tuple[pl.DataFrame, str]:
    """A frame, a series or a list as a frame of strings, and what it was."""
    if isinstance(data, pl.DataFrame | pl.LazyFrame):
        return as_strings(data.lazy().collect()), "Polars frame"
    if hasattr(data, "columns") and hasattr(data, "iloc"):
        columns = [str(column) for column in data.columns]
        if twice := {column for column in columns if columns.count(column) > 1}:
            raise InputError(f"{name} has more than one column named {listing(twice)}. Rename or drop one.")
        series = [
            _from_pandas(data.iloc[:, place], name).alias(column) for place, column in enumerate(columns)
        ]
        return pl.DataFrame(series), "pandas frame"
    if hasattr(data, "isna"):
        return _from_pandas(data, name).to_frame("text"), "list"
    posts = (
        data.to_list() if isinstance(data, pl.Series) else data.tolist() if hasattr(data, "tolist") else data
    )
    if isinstance(posts, list | tuple):  # pandas has NaN for a missing text
        posts = [None if isinstance(post, float) and post != post else post for post in posts]
    if not isinstance(posts, list | tuple) or not all(isinstance(post, str | None) for post in posts):
        raise InputError(
            f"Cannot read posts from this {type(data).__name__}. Give a file's name, a list of Paths, "
            "a list of strings, or a pandas or Polars frame."
        )
    return _strings(posts, name).to_frame("text"), "list"


def _from_pandas(column: Any, name: str) -> pl.Series:
    # By way of lists, since Polars' own conversion needs pyarrow and refuses columns of mixed types.
    values = zip(column.tolist(), column.isna().tolist(), strict=True)
    return _strings([None if is_missing else cell(value) for value, is_missing in values], name)


def _strings(values: Sequence[str | None], name: str) -> pl.Series:
    try:
        return pl.Series(values=values, dtype=pl.String)
    except (UnicodeError, TypeError) as error:
        row = next(row for row, value in enumerate(values, 1) if value and has_surrogate(value))
        raise InputError(
            f"{name}, row {row:,}: the text holds a lone surrogate, half of a character. Remove it."
        ) from error


def as_strings(frame: pl.DataFrame) -> pl.DataFrame:
    return pl.DataFrame([_as_strings(column) for column in frame])


def _as_strings(column: pl.Series) -> pl.Series:
    if column.dtype.is_float():
        # pandas turns a column of ids into floats as soon as one is missing.
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if column.dtype == pl.Datetime:
        return column.dt.to_string("iso:strict")
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Duration):
        return pl.Series(column.name, [cell(value) for value in column.to_list()], pl.String)
    if column.dtype == pl.Binary:
        return pl.Series(
            column.name, [value and value.decode(errors="replace") for value in column], pl.String
        )
    return column.cast(pl.String)
