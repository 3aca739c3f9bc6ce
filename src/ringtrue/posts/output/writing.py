"""Writing a standalone table, with its text verbatim."""

import csv
import io
import os
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any

import polars as pl
from pydantic_core import from_json
from xopen import xopen

from ringtrue.core.errors import ExternalError, InputError
from ringtrue.core.files import atomic_path, expanded
from ringtrue.core.folders import owner
from ringtrue.core.schema import POST_COLUMNS
from ringtrue.posts.formats.frames import library_errors
from ringtrue.posts.formats.opening import COMPRESSED, first_bytes, format_suffix

_SUFFIXES = (".csv", ".tsv", ".jsonl", ".ndjson", ".json", ".parquet")
_BATCH_ROWS = 10_000  # small batches reuse their memory, which is quicker than asking for more


def check_destination(
    path: Path | str, *, inputs: Sequence[Path] = (), marks: Sequence[str] = POST_COLUMNS
) -> None:
    """Fail now if `write_table` would. A file is ours to replace if it has all the columns in `marks`."""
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


def _check_replaceable(path: Path, inputs: Sequence[Path], marks: Sequence[str]) -> None:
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
    """Write atomically, in the format that the suffix names. A lazy frame is never held whole."""
    path = expanded(path)
    check_destination(path, inputs=inputs, marks=marks)
    with atomic_path(path) as temporary:
        if path.suffix.lower() in COMPRESSED:
            with xopen(temporary, "wb", threads=0, format=path.suffix.lower()[1:]) as stream:
                _write_text(frame.lazy(), stream, format_suffix(path))
        elif format_suffix(path) == ".parquet":
            try:
                with pl.Config(streaming_chunk_size=_BATCH_ROWS):
                    frame.lazy().sink_parquet(
                        temporary.absolute(), compression_level=1, row_group_size=_BATCH_ROWS
                    )
            except pl.exceptions.ComputeError as error:
                if "os error" in str(error):
                    raise OSError(str(error)) from error
                raise
        else:
            with temporary.open("wb") as stream:
                _write_text(frame.lazy(), stream, format_suffix(path))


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
