"""Which column plays which role. A usual name counts only if the cells bear it out."""

from collections.abc import Collection, Mapping

import polars as pl

from ringtrue.core.errors import InputError
from ringtrue.core.schema import ROLE_COLUMNS, THREAD
from ringtrue.posts.formats.scan import SPREADSHEETS, Scan
from ringtrue.posts.formats.spreadsheets import SAMPLE_ROWS, plain_text_column
from ringtrue.posts.names import EVERY_NAME, NAMES, UNSPACED_SCRIPT, USUAL, find, given, key, listing
from ringtrue.posts.request import Request
from ringtrue.posts.rows.cells import paths_in
from ringtrue.posts.rows.hints import likely_texts

_MAX_SOURCES = 100
_CLIENT_APP = r"^(?:<a href|https?://|Twitter (?:for|Web)|TweetDeck|X for )"
# Beside one of these, a column named `text` may as well be the message that it answers.
_REPLY_NAMES = (
    "replytext",
    "generatedtext",
    "generatedreply",
    "response",
    "responsetext",
    "reply",
    "completion",
)


def find_roles(
    table: pl.DataFrame,
    name: str,
    request: Request,
    settled: Mapping[str, str],
    *,
    is_posts_table: bool,
    notes: list[str],
    scan: Scan,
    off: Collection[str] = (),
) -> dict[str, str]:
    """Column of the posts table -> the column of `table` that fills it, besides those already `settled`."""
    roles, off = dict(settled), set(off)
    for role, names in request.named.items():
        if role in settled:
            continue
        if column := next((found for given in names if (found := find(given, table.columns))), None):
            roles[role] = column
        elif role in request.off:
            off.add(role)
    if request.wide:
        off |= {"text", "source"}
    taken = {*roles.values(), *(find(column, table.columns) for column in request.wide)}
    for role in ROLE_COLUMNS:
        if role in roles or role in off:
            continue
        free = table.select(column for column in table if column.name not in taken).head(20_000)
        if is_posts_table and role != THREAD:
            column = role if role in table.columns else None
        elif role == "text":
            column = _text_column(free, table, name, request, notes, scan)
        else:
            column = _usual_column(role, free, table, notes)
        if column:
            roles[role] = column
            taken.add(column)
    return {role: roles[role] for role in ROLE_COLUMNS if role in roles}


def _candidates(role: str, table: pl.DataFrame) -> list[str]:
    keys = [(key(column), column) for column in table.columns]
    return [column for usual in NAMES[role] for spelled, column in keys if spelled == usual]


def _values(column: pl.Series) -> pl.Series:
    values = column.drop_nulls().str.strip_chars()
    return values.filter(values != "")


def _share(values: pl.Series, pattern: str) -> float:
    return int(values.str.contains(pattern).sum()) / max(values.len(), 1)


def _text_column(
    free: pl.DataFrame, table: pl.DataFrame, name: str, request: Request, notes: list[str], scan: Scan
) -> str:
    named = _candidates("text", free)
    worded = [
        column for column in named if _share(_values(free[column]), r"^(?i:[\d.-]+$|true$|false$|\{\")") < 0.9
    ]
    filled = [column for column in worded if _values(free[column]).len()] or worded[:1]
    keys = [key(column) for column in filled]
    if keys == ["fulltext", "text"] or (
        filled and all(free[each].equals(free[filled[0]]) for each in filled)
    ):
        return filled[0]
    if (
        keys.count("text") == 1
        and set(keys).isdisjoint(_REPLY_NAMES)
        and "textagain" not in map(key, free.columns)
    ):
        notes.append(f"{listing(filled)} could each be the text; --text chooses another.")
        return filled[0]
    if filled:
        raise InputError(
            f"{name} has several columns that could be the text: {listing(filled)}. Choose with --text."
        )
    if named and key(named[0]) == "text":
        return named[0]
    if all(key(column).removeprefix("column").isdigit() for column in table.columns) and free.width:
        rows = [[cell or "" for cell in row] for row in free.head(SAMPLE_ROWS).iter_rows()]
        if (place := 0 if free.width == 1 else plain_text_column(rows)) is not None:
            return free.columns[place]
    wanted = (
        f"no column {listing(request.options.text)}" if request.options.text else "no column of a usual name"
    )
    if scan.whole:
        paths = likely_texts(scan.whole)
        found = (
            f"These fields hold sentences: {listing(paths, 8)}"
            if paths
            else f"Its fields are: {listing(scan.whole, 30)}"
        )
        raise InputError(f"{name} has {wanted} for the text. {found}. Name one by its path, with --text.")
    inner = {path: values for column in free for path, values in paths_in(column).items()}
    paths = likely_texts({**{column.name: column for column in free}, **inner})
    has_names = scan.declared or inner or not EVERY_NAME.isdisjoint(map(key, table.columns))
    if has_names or scan.format not in SPREADSHEETS:
        found = f"These hold sentences: {listing(paths, 8)}. " if paths else ""
        raise InputError(
            f"{name} has {wanted} for the text. {found}"
            f"Its columns are: {listing(table.columns, 30) or 'none'}. Name one with --text."
        )
    if "column_1" in table.columns and table.height:
        first_row = f"Its first row is: {listing(cell or '' for cell in table.row(0))}"
        raise InputError(
            f"{name} has {wanted} for the text. {first_row}. Choose with --text column_1, column_2..."
        )
    raise InputError(
        f"{name} has {wanted} for the text. Its first row is: {listing(table.columns, 30)}. Name the column "
        "with --text, or give --no-header if that row is a post."
    )


def _usual_column(role: str, free: pl.DataFrame, table: pl.DataFrame, notes: list[str]) -> str | None:
    for column in _candidates(role, free):
        doubt = _doubt(role, key(column), _values(free[column]), table)
        if doubt is None:
            return column
        if doubt:
            notes.append(f"The column {column!r} was not taken as the {role.replace('_', ' ')}: {doubt}.")
    return None


def _doubt(role: str, name: str, values: pl.Series, table: pl.DataFrame) -> str | None:
    """Why these values do not fit the role; empty where that needs no saying."""
    if values.is_empty():
        return None if name == key(role) else ""
    if _share(values, r"""^\[?\{["']|^\[(?:'.*')?\]$""") > 0.5:  # objects and lists
        return ""
    is_worded = _share(values, rf"\S\s+\S|{UNSPACED_SCRIPT}") > 0.3
    if role == "id" and name != "id" and values.n_unique() < values.len() / 2:
        return "its values repeat"
    if role == "time" and name not in USUAL[role] and _share(values, r"^\d{9}|\d[-/. ]\w+[-/., ]+\d") < 0.9:
        return ""  # such as the seconds that it took to write
    if name == "uniqueid" and values.n_unique() == values.len():
        return ""  # TikTok's name for a handle, but others' for a row
    if role == "author" and _share(values, r"(?:\S+\s+){5}") > 0.3:
        return "it holds sentences"
    if role == "parent_text" and name in USUAL["parent_id"] and not is_worded:
        return ""
    if role == "parent_id" and name in USUAL["parent_text"] and not _are_ids(values, table):
        return "it holds neither ids nor sentences; --parent or --parent-id says which"
    if role == THREAD and _share(values, "^(?i:true|false|yes|no)$") == 1:
        return "it only says yes or no"
    if name == "threadid" and {"tweet", "comment_to"} <= set(table.columns):
        return "in Y Social it can disagree with the reply links, which were followed"
    if role == "source" and _share(values, _CLIENT_APP) > 0.1:
        return "it names apps or web pages"
    if role == "source" and values.n_unique() > _MAX_SOURCES:
        return f"it has {values.n_unique():,} different values"
    return None


def _are_ids(values: pl.Series, table: pl.DataFrame) -> bool:
    def occur_in(role: str) -> bool:
        return any(
            values.is_in(_values(table[column]).implode()).any() for column in _candidates(role, table)
        )

    return occur_in("id") or (_share(values, r"\d") > 0.9 and not occur_in("author"))


_TITLE_NAMES = ("title", "posttitle", "subject", "headline", "reviewtitle")


def find_title(
    batch: pl.DataFrame, text: str, unused: Mapping[str, pl.Series], notes: list[str]
) -> str | None:
    """The column to put above the text. One that only may be such is named in a note."""
    name = next((name for name in unused if key(name) in _TITLE_NAMES), None)
    if name is None or text not in batch:
        return None
    has_title = unused[name].fill_null("").str.strip_chars() != ""
    titles = unused[name].filter(has_title)
    # A title that many rows share is their thread's or their video's.
    if (
        titles.is_empty()
        or titles.n_unique() < 0.8 * titles.len()
        or not titles.str.contains(r"\S \S|[^ -~]").any()
    ):
        return None
    is_alone = has_title & batch[text].fill_null("").str.strip_chars().is_in(["", "[removed]", "[deleted]"])
    parent = given("parent_id")
    opens_threads = parent in batch and not (has_title & batch[parent].is_not_null()).any()
    if is_alone.any() or opens_threads:
        return name
    notes.append(f"The column {name!r} is not part of the text. --text '{name}+{text}' puts it above.")
    return None
