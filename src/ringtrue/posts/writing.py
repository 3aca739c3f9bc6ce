"""Writing a standalone table: verbatim as Parquet or JSON, and safe for a spreadsheet as CSV or TSV."""

import csv
import io
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import polars as pl
from pydantic_core import from_json
from xopen import xopen

from ringtrue.core.errors import ExternalError, InputError
from ringtrue.core.files import atomic_path, beside, expanded, file_digest
from ringtrue.core.folders import keep_copy, owner, remember, vouch_for
from ringtrue.core.schema import POST_COLUMNS, POST_SCHEMA
from ringtrue.core.table_files import escaped_posts
from ringtrue.posts.formats.recognise import scan_file
from ringtrue.posts.opening import COMPRESSED, first_bytes, format_suffix, library_errors
from ringtrue.posts.options import ReadOptions
from ringtrue.posts.request import Request

_SUFFIXES = (".csv", ".tsv", ".jsonl", ".ndjson", ".json", ".parquet")
_BATCH_ROWS = 10_000  # small batches reuse their memory, which is quicker than asking for more


def check_destination(
    path: Path | str, *, inputs: Sequence[Path] = (), marks: Sequence[str] = POST_COLUMNS
) -> None:
    """Fail before long work if the file cannot be written. The command's tables all have `marks`."""
    path = expanded(path)
    suffix = format_suffix(path)
    if suffix not in _SUFFIXES or (suffix == ".parquet" and path.suffix.lower() in COMPRESSED):
        raise InputError(
            f"Cannot tell a format from the name {path}. End it in .csv, .tsv, .jsonl or .json (with "
            ".gz, .bz2 or .zst after it, to compress), or in .parquet."
        )
    try:
        nearest = next(place for place in (path, *path.absolute().parents) if place.exists())
        if nearest == path:
            _check_replaceable(path, inputs, marks)
            nearest = path.absolute().parent
        elif not nearest.is_dir():
            raise InputError(f"Cannot write {path}: {nearest} is a file. Give --out another name.")
    except OSError as error:
        raise ExternalError(
            f"Cannot write {path}: {error.strerror}. Choose another place with --out."
        ) from error
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise ExternalError(
            f"Cannot write {path}: permission denied in {nearest}. Choose another place with --out."
        )


def _check_replaceable(path: Path, inputs: Sequence[Path], marks: Sequence[str]) -> bool:
    """Raise if the file must stay. False if only its columns say that it may be ours."""
    if not path.is_file():
        raise InputError(f"{path} is a folder, or no regular file. Give --out the name of a file.")
    read = (
        file
        for given in map(Path, inputs)
        for file in (given, given / "utterances.jsonl", given / "result.json")
    )
    if any(file.exists() and path.samefile(file) for file in read):
        raise InputError(f"{path} is also an input, and would be lost. Give --out another name.")
    if record := owner(path):
        raise InputError(
            f"{path} is part of the run in {record.name}, and would be lost. Give --out another name."
        )
    try:
        columns = _columns(path)
    except (ValueError, csv.Error):
        columns = []
    if columns is not None and not set(marks) <= set(columns):
        raise InputError(
            f"{path} exists and is not a table that this command writes, so it was left alone. "
            "Give --out another name, or delete the file."
        )
    return columns is None or vouch_for(path)


def _columns(path: Path) -> list[str] | None:
    """None for a file that holds nothing."""
    suffix = format_suffix(path)
    start = first_bytes(path)
    if start.strip() in (b"", b"[]"):
        return None
    if suffix == ".parquet":
        with library_errors(str(path), ""):
            return pl.scan_parquet(path.absolute(), glob=False).collect_schema().names()
    if suffix in (".csv", ".tsv"):
        text = io.StringIO(start.decode(errors="replace"), newline="")
        return next(csv.reader(text, delimiter="\t" if suffix == ".tsv" else ","))
    first = from_json(start.partition(b"\n")[0], allow_partial=True)
    first = first[0] if isinstance(first, list) and first else first
    return list(first) if isinstance(first, dict) else []


def write_table(
    frame: pl.DataFrame | pl.LazyFrame,
    path: Path | str,
    *,
    inputs: Sequence[Path] = (),
    marks: Sequence[str] = POST_COLUMNS,
) -> None:
    """Write atomically, after `check_destination`, as the suffix says. A lazy frame is never held whole."""
    path = expanded(path)
    with atomic_path(path, is_result=True) as temporary:
        _write(frame.lazy(), temporary)
        digest = file_digest(temporary)
        # Again, since the file may have been edited during the work.
        is_in_doubt = path.exists() and not _check_replaceable(path, inputs, marks)
        if is_in_doubt and file_digest(path) != digest:
            _spare(path, temporary)
    remember(path, digest)


def _spare(path: Path, new: Path) -> None:
    """For a file with our columns that we cannot vouch for. It gives up its name only to the same posts."""
    with suppress(InputError):
        (columns, posts), (new_columns, new_posts) = _outline(path), _outline(new)
        if columns <= new_columns and posts.equals(new_posts):
            keep_copy(path)
            return
    other = new.replace(beside(path, "new"))
    remember(other, file_digest(other))
    raise InputError(
        f"{path} holds rows or columns that this run does not write, so it was left alone, and the new table "
        f"is {other}. Before the next run, rename or delete {path.name}, or give --out another name."
    )


def _outline(path: Path) -> tuple[set[str], pl.DataFrame]:
    """A table's columns, and its cells in those of the posts table."""
    columns, posts = set[str](), [pl.DataFrame(schema=POST_SCHEMA)]
    for batch in scan_file(path, Request(ReadOptions())).batches:
        columns.update(batch.columns)
        posts.append(batch.select(name for name in POST_COLUMNS if name in batch))
    return columns, pl.concat(posts, how="diagonal")


def _write(table: pl.LazyFrame, path: Path) -> None:
    if path.suffix.lower() in COMPRESSED:
        with xopen(path, "wb", threads=0, format=path.suffix.lower()[1:]) as stream:
            _write_text(table, stream, format_suffix(path))
    elif format_suffix(path) == ".parquet":
        try:
            with pl.Config(streaming_chunk_size=_BATCH_ROWS):
                table.sink_parquet(
                    path.absolute(), compression_level=1, statistics=False, row_group_size=_BATCH_ROWS
                )
        except pl.exceptions.ComputeError as error:
            if "os error" in str(error):
                raise OSError(str(error)) from error
            raise
    else:
        with path.open("wb") as stream:
            _write_text(table, stream, format_suffix(path))


def _write_text(table: pl.LazyFrame, stream: IO[Any], suffix: str) -> None:
    # Batch by batch through Python's own files, which compress and which report a full disk as an OSError.
    def write(rows: pl.DataFrame, is_first: bool) -> None:
        buffer = io.BytesIO()
        if suffix in (".csv", ".tsv"):
            rows.write_csv(buffer, separator="\t" if suffix == ".tsv" else ",", include_header=is_first)
        else:
            rows.write_ndjson(buffer)
        content = buffer.getvalue()
        if suffix == ".json":
            content = (b"[" if is_first else b",\n") + content.rstrip(b"\n").replace(b"\n", b",\n")
        stream.write(content)

    if suffix in (".csv", ".tsv"):
        table = escaped_posts(table)
    is_first = True
    for rows in table.collect_batches(chunk_size=_BATCH_ROWS):
        if rows.height:
            write(rows, is_first)
            is_first = False
    if is_first:
        write(pl.DataFrame(schema=table.collect_schema()), is_first)
    # A compressor that is given no byte at all writes no archive.
    stream.write(
        b"]\n" if suffix == ".json" else (b"\n" if is_first and suffix not in (".csv", ".tsv") else b"")
    )
