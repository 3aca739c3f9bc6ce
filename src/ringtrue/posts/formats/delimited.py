"""CSV, TSV and text files with one post a line."""

import csv
import io
import re
from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any

import polars as pl

from ringtrue.core.errors import InputError
from ringtrue.core.schema import MAX_POST_CHARACTERS
from ringtrue.posts.formats.scan import BATCH_CHARACTERS, BATCH_ROWS, MAX_COLUMNS, Scan, too_long
from ringtrue.posts.formats.spreadsheets import (
    SAMPLE_ROWS,
    Layout,
    Rows,
    filled,
    find_header,
    layout,
    plain_text_column,
)
from ringtrue.posts.names import PLACE, SKIP, key
from ringtrue.posts.opening import HEAD_BYTES, MAX_LINE, TextFile, lines
from ringtrue.posts.request import Request

_SEPARATORS = "\t,;|"
_ONE_COLUMN = "\uffff"  # not a character, so it splits no post
_QUICK_COLUMNS = 200  # with more, the pattern of a row grows too large


def scan_delimited(file: TextFile, request: Request) -> Scan:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE // 2))
    samples = {separator: _sample(file, separator) for separator in _SEPARATORS + _ONE_COLUMN}
    separator = _separator({separator: rows for separator, (rows, _) in samples.items()}, request)
    rows, ends = samples[separator]
    if file.suffix == ".txt" and not _is_table(rows, separator, request):
        return Scan("text", _text_lines(file), "line", has_more_than=file.has_more_lines_than)
    if not any(map(filled, rows)):
        raise InputError(
            f"{file.path} starts with no row that can be read. Check that it is a table of posts."
        )
    found = layout(rows, request)
    if len(found.columns) > MAX_COLUMNS:
        raise InputError(f"{file.path} has over {MAX_COLUMNS:,} columns. Give it one row a post.")
    header = rows[found.first_row - 1] if found.has_header else []
    table = _Table(
        file,
        found,
        separator,
        padded=len(header) > 1 and all(cell.startswith(" ") for cell in header[1:] if cell),
        skipped=ends[found.first_row - 1] if found.first_row else 0,
        needed=max(
            (n for n, name in enumerate(found.columns, 1) if key(name) in request.text_keys), default=0
        ),
    )
    name = "TSV" if separator == "\t" else "CSV"
    return Scan(name, table.batches(), "line", found.notes, has_more_than=table.has_more_than)


def _sample(file: TextFile, separator: str) -> tuple[list[list[str]], list[int]]:
    """The first rows, and the line on which each ends."""
    reader = csv.reader(io.StringIO(file.head, newline=""), delimiter=separator)
    rows, ends = list[list[str]](), list[int]()
    for row in islice(reader, SAMPLE_ROWS):
        is_excel_hint = not rows and re.fullmatch(
            r'"?sep=."?\s*', file.head.splitlines()[0][:20], re.IGNORECASE
        )
        rows.append([] if is_excel_hint else row)
        ends.append(reader.line_num)
    is_cut = 1 < len(rows) < SAMPLE_ROWS and len(file.head) > HEAD_BYTES // 5
    return (rows[:-1], ends[:-1]) if is_cut else (rows, ends)


def _separator(samples: dict[str, Rows], request: Request) -> str:
    """The separator that yields a header; without one, that which splits all rows alike."""
    headers = {separator: find_header(rows, request) for separator, rows in samples.items()}
    if found := {separator: header for separator, header in headers.items() if header}:
        cells = {separator: len(samples[separator][header.row]) for separator, header in found.items()}
        best = max(found, key=lambda separator: (*found[separator][:2], cells[separator]))
        return best if cells[best] > 1 else _ONE_COLUMN
    for separator in _SEPARATORS:
        rows = [row for row in samples[separator] if filled(row)]
        if not rows:
            continue
        width, count = Counter(map(len, rows)).most_common(1)[0]
        # In prose a space follows every comma.
        is_prose = separator != "\t" and sum(row[-1].startswith(" ") for row in rows) > len(rows) / 2
        if width > 1 and count >= 0.8 * len(rows) and not (is_prose and not _ends_in_numbers(rows)):
            return separator
    return _ONE_COLUMN


def _ends_in_numbers(rows: Rows) -> bool:
    return all(row[0].strip().isdigit() or row[-1].strip().isdigit() for row in rows[1:])


def _is_table(rows: Rows, separator: str, request: Request) -> bool:
    """Excel saves tables as .txt too."""
    header = find_header(rows, request)
    if separator == "\t":
        return bool(header) or plain_text_column(rows) is not None
    return header is not None and header.known_names > 1


def _text_lines(file: TextFile) -> Iterator[pl.DataFrame]:
    done = 0
    with file.open() as stream:
        stream_lines = lines(stream, MAX_POST_CHARACTERS + 3)
        while chunk := list(islice(stream_lines, 1000 if done < 1000 else 4000)):
            batch = pl.DataFrame({"text": chunk}).with_row_index(PLACE, done + 1)
            done += len(chunk)
            text = pl.col("text").str.strip_chars_end("\r\n")
            if (long := batch.filter(text.str.len_chars() > MAX_POST_CHARACTERS)).height:
                raise too_long(f"{file.path}, line {long[PLACE][0]:,}")
            is_header = (pl.col(PLACE) == 1) & (text.str.to_lowercase() == "text")
            fence = pl.when(text.str.contains(r"^\s*```\w*\s*$")).then(pl.lit("Markdown fence")).alias(SKIP)
            yield batch.with_columns(text, fence).filter(text.str.strip_chars() != "", ~is_header)


@dataclass
class _Table:
    file: TextFile
    layout: Layout
    separator: str
    padded: bool  # a space follows each separator
    skipped: int  # lines above the data
    needed: int  # a row may leave out the empty cells after this many
    _size: int = 0
    _regular_lines: int = 0  # below those, that Polars has read
    _last_short: tuple[int, int] = (0, 0)  # its last line, and its cells

    def _reader(self, stream: Any, done: int) -> Any:
        def counted() -> Iterator[str]:
            for line in islice(lines(stream), done, None):
                self._size += len(line)
                yield line

        return csv.reader(counted(), delimiter=self.separator, skipinitialspace=self.padded, strict=True)

    def batches(self) -> Iterator[pl.DataFrame]:
        width = len(self.layout.columns)
        is_plain = self.file.encoding in ("utf-8", "utf-8-sig") and not self.padded
        is_narrow = self.separator != _ONE_COLUMN and 1 < width <= _QUICK_COLUMNS
        if is_plain and is_narrow and (yield from self._regular_batches()):
            return
        cells: list[str] = []
        places: list[int] = []
        done = self.skipped + self._regular_lines
        line = done + 1
        with self.file.open() as stream:
            reader = self._reader(stream, done)
            try:
                for row in reader:
                    end = done + reader.line_num
                    if len(row) == width or (row := self._fitted(row, line, end)):
                        cells += row
                        places.append(line)
                        if len(places) == BATCH_ROWS or self._size > BATCH_CHARACTERS:
                            yield self._frame(cells, places)
                            cells, places, self._size = [], [], 0
                    line = end + 1
            except csv.Error as error:
                raise self._misquoted(error, line) from error
        yield self._frame(cells, places)

    def _regular_batches(self) -> Generator[pl.DataFrame, None, bool]:
        """Polars reads several times faster than `csv`, but guesses where a row is malformed.

        So it gets only blocks of rows that follow RFC 4180. Returns whether the file ended with those.
        """
        cell = rf'(?:[^"{self.separator}\r\n]*|"(?:[^"]|"")*")'
        rows = rf"\A(?:{cell}(?:[{self.separator}]{cell}){{{len(self.layout.columns) - 1}}}\r?\n)*"
        above = "".join(islice(io.StringIO(self.file.head, newline=""), self.skipped))
        header, rest, size = above.encode(self.file.encoding), b"", BATCH_CHARACTERS
        with self.file.open() as stream, suppress(pl.exceptions.PolarsError):
            if stream.buffer.read(len(header)) != header:
                return False
            while more := stream.buffer.read(size) + stream.buffer.readline(MAX_LINE):
                is_last = len(more) < size
                block = rest + more + (b"\n" if is_last and not more.endswith(b"\n") else b"")
                rest = pl.Series([block]).cast(pl.String).str.replace(rows, "").item().encode()
                longest_cut = 0 if is_last else min(MAX_POST_CHARACTERS, len(block) - 1)
                if len(rest) > longest_cut:  # more than a row that the block's end has cut
                    return False
                yield from self._parsed(block[: len(block) - len(rest)]).iter_slices(BATCH_ROWS)
                size = BATCH_CHARACTERS // 4  # only the first shows the roles, and small ones reuse memory
            return self._regular_lines > 0 and not rest
        return False

    def _parsed(self, block: bytes) -> pl.DataFrame:
        # Under an empty line, since Polars would drop a leading mark of byte order, or unpack "x^".
        cells = pl.read_csv(
            b"\n" + block,
            has_header=False,
            skip_lines=1,
            separator=self.separator,
            schema={str(place): pl.String for place in range(len(self.layout.columns))},
            empty_string_is_null=False,
        )
        n_lines = cells.select(1 + pl.sum_horizontal(pl.all().str.count_matches(r"\r\n?|\n"))).to_series()
        ends = n_lines.cast(pl.Int64).cum_sum() + self._regular_lines
        self._regular_lines = ends[-1]
        cells.columns = self.layout.columns
        return cells.insert_column(0, (self.skipped + ends - n_lines + 1).alias(PLACE))

    def _frame(self, cells: list[str], places: list[int]) -> pl.DataFrame:
        names = self.layout.columns
        columns = [pl.Series(name, cells[place :: len(names)], pl.String) for place, name in enumerate(names)]
        return pl.DataFrame([pl.Series(PLACE, places, pl.Int64), *columns])

    def _fitted(self, row: list[str], line: int, end: int) -> list[str]:
        width, where = len(self.layout.columns), f"{self.file.path}, line {line:,}"
        if not filled(row):
            return []
        if self.separator == _ONE_COLUMN:
            return [_ONE_COLUMN.join(row)]
        if len(row) > width and not filled(row[width:]):
            return row[:width]
        is_second_half = self._last_short == (line - 1, width + 1 - len(row))
        if 0 < self.needed <= len(row) < width and not is_second_half:
            if self._last_short == (0, 0):
                self.layout.notes.append(
                    f"Rows with too few cells, the first on line {line:,}, were filled up."
                )
            self._last_short = (end, len(row))
            return row + [""] * (width - len(row))
        raise InputError(
            f"{where} has {len(row)} cell{'s' if len(row) > 1 else ''} where the table has {width} columns. "
            f"Put quotes around any text that holds {self.separator!r} or a line break, or remove the line "
            "if it is no post."
        )

    def _misquoted(self, error: csv.Error, line: int) -> InputError:
        where = f"{self.file.path}, line {line:,}"
        if "field limit" in str(error):
            return InputError(f"{too_long(where)} Or close the quote that opens there.")
        return InputError(
            f'{where}: a cell starts with a quote (") that does not close at its end. If the file is whole, '
            'quote that cell and double the quotes within it (""), or give plain posts as a .txt file.'
        )

    def has_more_than(self, limit: int) -> bool:
        if not self.file.has_more_lines_than(limit):
            return False
        with self.file.open() as stream:
            reader = csv.reader(islice(lines(stream), self.skipped, None), delimiter=self.separator)
            try:
                return any(islice((row for row in reader if any(row)), limit, None))
            except csv.Error:
                return False  # reading will name the line
