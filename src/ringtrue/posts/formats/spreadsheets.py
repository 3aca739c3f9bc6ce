"""Where a spreadsheet's posts are: under which header, if it has one, and on which sheet of a workbook."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import polars as pl

from ringtrue.core.errors import InputError
from ringtrue.core.words import counted
from ringtrue.posts.fields import PEOPLE, are_edges, kind_of, posts_and_comments
from ringtrue.posts.formats.scan import Scan
from ringtrue.posts.names import EVERY_USUAL, PLACE, UNSPACED_SCRIPT, find, key, listing
from ringtrue.posts.opening import sheets_of
from ringtrue.posts.platforms.catalogue import DECLARED
from ringtrue.posts.platforms.declaration import entries
from ringtrue.posts.platforms.research import IMPORT_ID
from ringtrue.posts.request import Request

Rows = Sequence[Sequence[str]]

SAMPLE_ROWS = 200
_MAX_TITLE_ROWS = 40
_SIGNS = [
    {key(path) for path, _ in entries(sign)}
    for each in DECLARED
    for sign in each.signs
    if " " in sign and "~" not in sign
]
_NUMBER = re.compile(r"[-+]?\d[\d.,:/ TZ+-]*")


class Header(NamedTuple):
    known_names: int
    width: int
    row: int


def filled(row: Sequence[str]) -> int:
    return sum(1 for cell in row if cell.strip())


def find_header(rows: Rows, request: Request) -> Header | None:
    """The row that names a text column and the most others, the first of equals."""
    known = EVERY_USUAL | set(map(key, request.asked))
    best = None
    for index, row in enumerate(rows[:_MAX_TITLE_ROWS]):
        keys = [key(cell) if len(cell) < 200 else "" for cell in row]
        is_declared = len(keys) > 1 and any(map(set(keys).issuperset, _SIGNS))
        if request.text_keys.isdisjoint(keys) and not is_declared:
            continue
        header = Header(max(len(known.intersection(keys)), 2 * is_declared), filled(row), index)
        if (header.known_names > 1 or _is_plausible(rows, index, request)) and (
            not best or header[:2] > best[:2]
        ):
            best = header
    return best


def _is_plausible(rows: Rows, index: int, request: Request) -> bool:
    """`comment` may as well be a post, or a value of a column that gives the kind of post."""
    row = rows[index]
    column = next(place for place, cell in enumerate(row) if key(cell) in request.text_keys)
    repeats = sum(1 for other in rows if other != row and other[column : column + 1] == [row[column]])
    if repeats > 1 or any(_NUMBER.fullmatch(cell.strip()) for cell in row):
        return False
    above = [other for other in rows[:index] if filled(other) and not other[0].startswith("#")]
    if filled(row) == 1:
        return len(above) <= 3 and all(filled(other) == 1 for other in above)
    return not above or not filled(rows[index - 1]) or all(filled(other) < filled(row) for other in above)


def plain_text_column(rows: Rows) -> int | None:
    """The only column that holds sentences, if there is one."""
    rows = [row for row in rows if filled(row)]
    counts = Counter(place for row in rows for place, cell in enumerate(row) if _is_sentence(cell))
    wordy = [place for place, count in counts.items() if count > len(rows) / 5]
    return wordy[0] if len(wordy) == 1 and counts[wordy[0]] >= len(rows) / 2 else None


def starts_with_a_post(rows: Rows) -> bool:
    """Whether the first row is plainly data: like the rows below it, and unlike any header."""
    first, *rest = [row for row in rows if filled(row)]
    column = plain_text_column(rows)
    if column is None or column >= len(first) or any(re.match(IMPORT_ID, row[0]) for row in rest[:2]):
        return False
    numbered = [
        place
        for place in range(len(first))
        if rest and all(place < len(row) and _NUMBER.fullmatch(row[place].strip()) for row in rest)
    ]
    if numbered:
        return all(_NUMBER.fullmatch(first[place].strip()) for place in numbered)
    others = [place for place in range(len(first)) if place != column]
    recurs = any(row[place : place + 1] == [first[place]] for place in others for row in rest)
    is_named = any(key(first[place]) in EVERY_USUAL for place in others) and not recurs
    looks_written = _is_sentence(first[column]) or bool(re.search(r"[!?.]$|^[#@]\w", first[column].strip()))
    return recurs or (looks_written and not is_named and filled(first) >= min(map(filled, rest), default=0))


def _is_sentence(cell: str) -> bool:
    start = cell[:200]
    if len(re.findall(UNSPACED_SCRIPT, start)) >= 5:
        return True
    is_date = re.match(r"\w{3},? \w{2,3} \w{2,3} \d\d", start)
    return not is_date and sum(1 for word in start.split() if re.search(r"[^\W\d_]{2}", word)) >= 3


class Layout(NamedTuple):
    columns: list[str]
    first_row: int  # of data
    has_header: bool
    notes: list[str]


def layout(rows: Rows, request: Request) -> Layout:
    """Name the columns of a table from its first rows, at least one of which is not empty."""
    header = find_header(rows, request)
    index = header.row if header else next(index for index, row in enumerate(rows) if filled(row))
    is_by_number = any(re.fullmatch(r"column_\d+", name) for name in request.options.text)
    if not header and (request.options.no_header or is_by_number or starts_with_a_post(rows)):
        return _without_header(rows, index, request)
    notes = []
    if titles := sum(1 for row in rows[:index] if filled(row)):
        notes.append(f"Skipped {counted(titles, 'row')} above the header.")
    if request.options.no_header:
        notes.append("--no-header was not applied, since this file has a header that names its text.")
    seen: Counter[str] = Counter()
    columns = []
    for place, cell in enumerate(rows[index], 1):
        name = cell.replace("\0", "").strip() or f"column_{place}"
        while seen[name]:
            name += " (again)"
        seen[name] += 1
        columns.append(name)
    return Layout(columns, index + 1, True, notes)


def _without_header(rows: Rows, index: int, request: Request) -> Layout:
    width = max(map(len, rows)) if request.options.no_header else len(rows[index])
    columns = [f"column_{place}" for place in range(1, width + 1)]
    return Layout(columns, index, False, ["It has no header, so its first row was read as a post."])


def scan_workbook(path: Path, request: Request) -> Scan:
    sheets = sheets_of(path)
    heads = {name: _first_rows(sheet) for name, sheet in sheets.items()}
    heads = {name: rows for name, rows in heads.items() if any(map(filled, rows))}

    def table(name: str) -> tuple[pl.DataFrame, list[str]]:
        found = layout(heads[name], request)
        cells = sheets[name].rename(dict(zip(sheets[name].columns, found.columns, strict=True)))
        return cells.with_row_index(PLACE, 1).slice(found.first_row), found.notes

    chosen = posts_and_comments([name for name, rows in heads.items() if find_header(rows, request)])
    if chosen:
        others = [name for name in heads if name not in chosen]
        chosen += [name for name in others if kind_of(name) == PEOPLE][:1]
        chosen += [name for name in others if are_edges(name, heads[name][0])][:1]
    if len(chosen) > 1 and not request.options.sheet:
        notes = [f"Of its {len(sheets)} sheets, {listing(chosen)} were read."]
        return Scan("Excel", iter(()), notes=notes, tables={name: table(name)[0].head for name in chosen})
    cells, notes = table(name := _sheet(path, heads, request))
    if len(sheets) > 1:
        notes.append(f"Of its {len(sheets)} sheets, {name!r} was read.")
    return Scan("Excel", iter([cells]), notes=notes)


def _first_rows(sheet: pl.DataFrame) -> Rows:
    return [[cell or "" for cell in row] for row in sheet.head(SAMPLE_ROWS).iter_rows()]


def _sheet(path: Path, heads: dict[str, Rows], request: Request) -> str:
    if not heads:
        raise InputError(f"{path} is empty. Give a workbook that holds posts.")
    wanted = request.options.sheet
    if wanted and (name := find(wanted, heads)):
        return name
    with_posts = [name for name, rows in heads.items() if find_header(rows, request)] or list(heads)
    if wanted or len(with_posts) > 1:
        cause = f"has no sheet {wanted!r}" if wanted else "has several sheets that may hold the posts"
        raise InputError(f"{path} {cause}. Choose with --sheet: {listing(heads)}.")
    return with_posts[0]
