"""A sheet or a key as it comes back from a spreadsheet: each row with the number that it has there.

The readers of posts skip all that stands above a header. Here that may be answers, since a spreadsheet can
sort the header in among the rows.
"""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

import polars as pl

from ringtrue.core.errors import InputError
from ringtrue.core.files import file_digest
from ringtrue.core.record import InputRecord
from ringtrue.core.seeds import content_key
from ringtrue.posts.formats.frames import in_memory
from ringtrue.posts.formats.recognise import locate, scan_file
from ringtrue.posts.names import PLACE, key, listing
from ringtrue.posts.opening import (
    TextFile,
    first_bytes,
    format_suffix,
    is_workbook,
    sheets_of,
)
from ringtrue.posts.options import ReadOptions
from ringtrue.posts.request import Request
from ringtrue.rating.tables import ID_LENGTH, ID_LETTERS, KEY

Grid = list[list[str]]
Names = Mapping[str, Sequence[str]]  # a column's role -> its usual names, the best first
_MISQUOTED: list[str] = []  # ends a grid that could be read no further
_WHOLE_HEADER = "item,parent_text,text,answer"
_WHOLE_LINE = re.compile(f"([{ID_LETTERS}]{{{ID_LENGTH}}}),")


@dataclass(frozen=True)
class Returned:
    rows: pl.DataFrame  # `row`, `is_above` the header, and a string for each role that was found
    record: InputRecord
    unread: list[tuple[str, list[str]]]  # each other column's name, and its cells that are not empty

    @property
    def name(self) -> str:
        return self.record["name"]


def read_returned(
    data: object, name: str, names: Names, needed: Sequence[str], options: ReadOptions
) -> Returned:
    """`data` is a file or a frame. Its header is the first row that names every role in `needed`."""
    if isinstance(data, Path):
        if (path := locate(data)).is_dir():
            raise InputError(f"{name} is a folder. Name the files that are in it.")
        if path.name.startswith("~$"):
            raise InputError(f"{name} is a file that Excel keeps while a workbook is open. Leave it out.")
        (grids, kind), digest = _grids(path, options), file_digest(path)
    else:
        frame, kind = in_memory(data, name)
        grids, digest = {"": _grid(frame)}, content_key(frame.rows())
    grids = _from_one_column(grids) or grids
    headers = {label: _header(grid, names, needed) for label, grid in grids.items()}
    if not (found := {label: header for label, header in headers.items() if header}):
        first = max((next(filter(any, grid), []) for grid in grids.values()), key=len, default=[])
        raise InputError(
            f"{name} has no header with the columns {listing(needed)}. "
            f"Its first row is: {listing(first) or 'empty'}. Give the columns these names."
        )
    if len(found) > 1 and kind == "Excel":
        raise InputError(
            f"{name} has several sheets with these columns: {listing(found)}. Save each as a file of its "
            "own, or choose one with --sheet."
        )
    label, (index, places) = next(iter(found.items()))
    header, rows = grids[label][index], []
    if grids[label][-1] is _MISQUOTED:
        raise InputError(
            f'{name}, row {len(grids[label]):,}: a cell starts with a quote (") that does not close at its '
            "end. Mend that cell, or save the sheet again from the spreadsheet."
        )
    for number, row in enumerate(grids[label]):
        cells = {role: "".join(row[place : place + 1]).strip() for role, place in places.items()}
        is_header = all(key(cells[role]) == key(header[places[role]]) for role in needed)
        if any(cells.values()) and not is_header:
            rows.append({"row": number + (kind in ("CSV", "Excel")), "is_above": number < index} | cells)
    schema = {"row": pl.Int64, "is_above": pl.Boolean} | dict.fromkeys(places, pl.String)
    columns = {role: header[place].strip() for role, place in places.items()}
    record = InputRecord(
        name=name, format=kind, sha256=digest, rows=len(rows), columns=columns, dropped={}, notes=[]
    )
    unread = [
        (title.strip() or f"column {place + 1}", list(filter(None, map(str.strip, cells))))
        for place, (title, *cells) in enumerate(zip_longest(*grids[label][index:], fillvalue=""))
        if place not in places.values()
    ]
    return Returned(pl.DataFrame(rows, schema=schema), record, unread)


def _from_one_column(grids: dict[str, Grid]) -> dict[str, Grid] | None:
    """Where Excel expects semicolons, it opens our CSV sheet with each whole line in its first column.

    The rater then answers in the next free cell, or at the end of the line.
    """
    has_whole_lines = any(_WHOLE_LINE.match(row[0]) for row in next(iter(grids.values()), []) if row)
    for label, grid in grids.items():
        if grid and grid[0][:1] == [_WHOLE_HEADER] and (has_whole_lines or len(grid[0]) > 1):
            rows = [["item", "answer"]]
            for row in grid[1:]:
                line = ";".join(row).rstrip("; ")
                if item := _WHOLE_LINE.match(line):
                    rows.append([item[1], re.split("[,;]", line)[-1]])
                else:  # a post's further line
                    rows.append(row if row is _MISQUOTED else [])
            return {label: rows}
    return None


def _header(grid: Grid, names: Names, needed: Sequence[str]) -> tuple[int, dict[str, int]] | None:
    usual = {role: list(map(key, own)) for role, own in names.items()}
    for index, row in enumerate(grid):
        keys = [key(cell[:60]) for cell in row]
        found = {role: [keys.index(name) for name in own if name in keys] for role, own in usual.items()}
        if all(found[role] for role in needed):
            return index, {role: places[0] for role, places in found.items() if places}
    return None


def _grid(frame: pl.DataFrame) -> Grid:
    return [frame.columns, *map(list, frame.fill_null("").iter_rows())]


def _grids(path: Path, options: ReadOptions) -> tuple[dict[str, Grid], str]:
    """The ways to read a file, which are a workbook's sheets or a text's separators; and its format."""
    start = first_bytes(path)
    if is_workbook(start):
        sheets = sheets_of(path)
        names = [name for name in sheets if options.sheet is None or key(name) == key(options.sheet)]
        return {name: _grid(sheets[name])[1:] for name in names}, "Excel"
    if format_suffix(path) not in (".csv", ".tsv", ".txt"):
        scan = scan_file(path, Request(ReadOptions.of({"text": "item", "encoding": options.encoding})))
        batches = [batch.drop(PLACE) for batch in scan.batches]
        return {"": _grid(pl.concat(batches, how="diagonal")) if batches else []}, f"{scan.format} records"
    with TextFile.of(path, start, options.encoding).open() as stream:
        text = stream.read()
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    return {separator: _split(text, separator) for separator in ",;\t|"}, "CSV"


def _split(text: str, separator: str) -> Grid:
    rows = Grid()
    try:
        rows.extend(
            csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True)
        )
    except csv.Error:
        rows.append(_MISQUOTED)
    return rows


def folded(column: str) -> pl.Expr:
    """One spelling for an id or a name. A spreadsheet may write 7 as 7.0."""
    return pl.col(column).str.to_lowercase().str.replace(r"^(\d+)[.,]0$", "$1")


def read_key(data: object, name: str, names: Names, options: ReadOptions) -> tuple[pl.DataFrame, InputRecord]:
    """It needs only `item` and `source`, so a key to sheets that were made elsewhere will do."""
    names = {column: names.get(column, [column]) for column in KEY}
    returned = read_returned(data, name, names, ("item", "source"), options)
    rows = returned.rows.with_columns(pl.col(pl.String).str.strip_prefix("'").replace("", None))
    rows = rows.filter(pl.col("item").is_not_null(), ~pl.col("is_above") | pl.col("source").is_not_null())
    rows = rows.with_columns(folded("item"))
    for fault, cause in (
        (pl.col("source").is_null(), "has no source"),
        (~pl.col("item").is_first_distinct(), "is listed twice"),
    ):
        if (wrong := rows.filter(fault)).height:
            raise InputError(
                f"{name}, row {wrong['row'][0]:,}: the item {listing(wrong['item'][:1])} {cause}. "
                "Give each item one row, with its source."
            )
    for column in [rows[name] for name in KEY if name in rows and KEY[name] != pl.String]:
        rows = rows.with_columns(typed := _typed(column))
        if (bad := (typed.is_null() & column.is_not_null()).arg_true()).len():
            raise InputError(
                f"{name}, row {rows['row'][bad[0]]:,}: cannot read {listing(column[bad[:1]])} as "
                f"{column.name}. Restore the key, or remove that column."
            )
    return rows.drop("row", "is_above"), returned.record


def _typed(cells: pl.Series) -> pl.Series:
    if KEY[cells.name] == pl.Boolean:
        # Excel saves these in its own language: TRUE, WAHR, VRAI; FALSE, FALSCH, FAUX.
        return cells.str.contains(r"(?i)^[twv1]")
    numbers = cells.str.replace(",", ".").cast(pl.Float64, strict=False)
    if KEY[cells.name] == pl.Float64:
        return numbers.set(~numbers.is_between(0, 1).fill_null(True), None)
    return numbers.cast(pl.Int64, strict=False)
