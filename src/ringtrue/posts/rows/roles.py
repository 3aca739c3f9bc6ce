"""Which column plays which role. A name counts only if the cells bear it out, and some cells need no name."""

import re
from collections.abc import Collection, Mapping

import polars as pl

from ringtrue.core.errors import InputError
from ringtrue.core.schema import ROLE_COLUMNS, THREAD
from ringtrue.posts.fields import (
    LINK,
    PERSON,
    WEAK,
    is_listed,
    kind_of,
    likely_texts,
    may_be_posted,
    named_for,
    says,
    unwrapped,
    words,
)
from ringtrue.posts.formats.scan import SPREADSHEETS, Scan
from ringtrue.posts.formats.spreadsheets import SAMPLE_ROWS, plain_text_column
from ringtrue.posts.formats.trees import is_replies
from ringtrue.posts.names import EVERY_NAME, UNSPACED_SCRIPT, USUAL, find, given, key, listing
from ringtrue.posts.request import Request
from ringtrue.posts.rows.actions import are_actions
from ringtrue.posts.rows.cells import COUNTER, NO_PARENT, as_ids, paths_in
from ringtrue.posts.times import are_steps, certain_times

_MAX_SOURCES, _JUDGED = 100, 20_000
_ID = r"^[0-9A-Za-z_:.-]*[0-9][0-9A-Za-z_:.-]*$"
_CLIENT_APP = r"^(?:<a href|https?://|Twitter (?:for|Web)|TweetDeck|X for )"
# Beside one of these, a column named `text` may as well be the message that it answers.
_REPLY_NAME = re.compile(r"(?:reply|response)(?:text)?|generated(?:text|reply)|completion")
_PARTS = (
    r"(?i)^(?:user|assistant|system|human|gpt|ai|bot|agent|model|tool|developer|moderator|mod|admin|"
    r"member|participant|op|pro|con|judge|neutral|teacher|student|customer|real|synthetic|true|false|yes|no)$"
)
_NO_LINK = (
    f"{PERSON} name screen count counts total n num text quote quoted retweet retweeted repost share shared "
    "original next accepted duplicate edit edits likes score step round depth level previous prev"
)
_SIDE_BY_SIDE = "If they are several writers' answers to one message, `ringtrue convert --wide` takes all."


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
    threads: pl.Series | None = None,
) -> dict[str, str]:
    """Column of the posts table -> the column of `table` that fills it, besides those already `settled`.

    `threads` are those that the input's structure gives.
    """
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
    wide = {find(column, table.columns) for column in request.wide}
    head = table.head(_JUDGED)

    def free() -> pl.DataFrame:
        return pl.DataFrame([column for column in head if column.name not in (*wide, *roles.values())])

    is_known = is_posts_table or bool(scan.declared and scan.declared.is_fixed)
    for role in sorted(ROLE_COLUMNS, key=lambda role: role != "text"):
        if role == "id" and scan.inherited and threads is None and roles.get("text", "") in head:
            head = head.unique(roles["text"], maintain_order=True)  # each round may list all posts so far
        if role in roles or role in off:
            continue
        if is_posts_table and (role != THREAD or THREAD in table):
            column = role if role in table.columns else None
        elif role == "text":
            column = _text_column(free(), table, name, request, notes, scan)
        else:
            column = _named_column(
                role, free(), head, roles, name, notes, is_known=is_known, are_turns=threads is not None
            )
        if column:
            roles[role] = column
    if not is_known and "parent_id" not in off:
        is_fixed = "id" in off or bool(request.named["id"]) or "id" in settled
        scope = head[roles[THREAD]] if roles.get(THREAD, "") in head else threads
        rest = free()
        ids = [] if is_fixed else named_for("id", rest.columns)
        if not (is_fixed or ids or "id" in roles):
            # `parent_node` names a `node`, and any parent may name the row's index that pandas wrote.
            parents = [each for each in head.columns if says(each, "parent reply")]
            ids = [
                each
                for each in rest.columns
                if any(words(each) == words(parent)[1:] != () for parent in parents)
                or (parents and key(each) in ("column1", "unnamed0"))
            ]
        roles |= _links(rest, head, roles, [each for each in ids if _is_distinct(head[each], scope)], name)
    return {role: roles[role] for role in ROLE_COLUMNS if role in roles}


def _values(column: pl.Series) -> pl.Series:
    values = column.drop_nulls().str.strip_chars()
    return values.filter(values != "")


def _share(values: pl.Series, pattern: str) -> float:
    return int(values.str.contains(pattern).sum()) / max(values.len(), 1)


def text_columns(table: pl.DataFrame) -> list[str]:
    """Those that are named for the text, and hold words. The most usual names go before the rest."""
    named = named_for("text", table.columns)
    worded = [
        column
        for column in named
        if _share(_values(table[column].head(_JUDGED)), r"^(?i:[\d.-]+$|true$|false$|\{\")") < 0.9
    ]
    if len(worded) > 1:  # `post` may hold the id of the post that a comment is on
        worded = [each for each in worded if _share(_values(table[each].head(_JUDGED)), _ID) < 0.9] or worded
    filled = [column for column in worded if _values(table[column].head(_JUDGED)).len()] or worded[:1]
    usual = [column for column in filled if key(column) in USUAL["text"]]
    listed = usual or [column for column in filled if is_listed("text", column)] or filled
    return filled if take_turns(table, filled) else listed


def take_turns(table: pl.DataFrame, columns: list[str]) -> bool:
    """Whether no row fills two of them, as where posts have a `post_text` and comments a `comment_text`."""
    if len(columns) < 2:
        return False
    counts = [(table[column].head(_JUDGED).fill_null("") != "").cast(pl.Int32) for column in columns]
    return not (sum(counts[1:], counts[0]) > 1).any()


def _text_column(
    free: pl.DataFrame, table: pl.DataFrame, name: str, request: Request, notes: list[str], scan: Scan
) -> str:
    filled = text_columns(free)
    way = filled[0].rpartition(".")[0] if filled else ""
    if way and unwrapped(f"{way}.") and not kind_of(way):  # an object that need not be the post
        filled += likely_texts(
            {
                each.name: each
                for each in free
                if "." not in each.name and may_be_posted(each.name) and each.name not in scan.inherited
            }
        )
    keys = [key(column) for column in filled]
    is_same = filled and all(free[each].equals(free[filled[0]]) for each in filled)
    if keys == ["fulltext", "text"] or is_same or take_turns(free, filled):
        return filled[0]
    if (
        keys.count("text") == 1
        and not any(map(_REPLY_NAME.fullmatch, keys))
        and "textagain" not in map(key, free.columns)
    ):
        notes.append(f"{listing(filled)} could each be the text; --text chooses another.")
        return filled[0]
    if filled:
        raise InputError(
            f"{name} has several columns that could be the text: {listing(filled)}. Choose with --text. "
            + _SIDE_BY_SIDE
        )
    if text := find("text", free.columns):
        return text
    if all(key(column).removeprefix("column").isdigit() for column in table.columns) and free.width:
        rows = [[cell or "" for cell in row] for row in free.head(SAMPLE_ROWS).iter_rows()]
        if (place := 0 if free.width == 1 else plain_text_column(rows)) is not None:
            return free.columns[place]
    own = {column.name: column for column in free if column.name not in scan.inherited}
    inner = {path: values for column in free for path, values in paths_in(column).items()}
    has_names = scan.declared or inner or not EVERY_NAME.isdisjoint(map(key, table.columns))
    has_header = has_names or scan.format not in SPREADSHEETS
    sentences = [
        each for each in likely_texts(scan.nested or own | inner) if not says(each, "persona bio description")
    ]
    leaves = {path.rpartition("[].")[2] for path in sentences if key(path) not in _TITLE_NAMES}
    if len(leaves) == 1 and has_header and not (scan.declared or request.options.text):
        (only,) = leaves
        if (
            only in own
            and may_be_posted(only)
            and _values(own[only]).n_unique() > _values(own[only]).len() / 2
        ):
            notes.append(f"Only {only!r} holds sentences, so it was taken as the text.")
            return only
    wanted = (
        f"no column {listing(request.options.text)}" if request.options.text else "no column of a usual name"
    )
    if scan.whole:
        # The path of an opening post's text also gives the replies in it, and theirs would give only them.
        paths = likely_texts(scan.whole)
        nested = {step for path in paths for step in path.split(".") if f"{step}.{step}" in path}
        paths = [path for path in paths if _without_replies(path, nested) not in set(paths) - {path}]
        found = (
            f"These fields hold sentences: {listing(paths, 8)}"
            if paths
            else f"Its fields are: {listing(scan.whole, 30)}"
        )
        raise InputError(f"{name} has {wanted} for the text. {found}. Name one by its path, with --text.")
    paths = likely_texts(own | inner)
    wide = f" {_SIDE_BY_SIDE}" if len(paths) > 1 else ""
    if has_header:
        found = f"These hold sentences: {listing(paths, 8)}. " if paths else ""
        raise InputError(
            f"{name} has {wanted} for the text. {found}"
            f"Its columns are: {listing(table.columns, 30) or 'none'}. Name one with --text.{wide}"
        )
    if "column_1" in table.columns and table.height:
        first_row = f"Its first row is: {listing(cell or '' for cell in table.row(0))}"
        raise InputError(
            f"{name} has {wanted} for the text. {first_row}. Choose with --text column_1, column_2..."
        )
    raise InputError(
        f"{name} has {wanted} for the text. Its first row is: {listing(table.columns, 30)}. Name the column "
        f"with --text, or give --no-header if that row is a post.{wide}"
    )


def _without_replies(path: str, nested: set[str]) -> str:
    """`nested` are lists that hold their like, whatever their names."""
    steps = path.split(".")
    return ".".join(
        step for step in steps if not (step.endswith("[]") and (is_replies(step) or step in nested))
    )


def _named_column(
    role: str,
    free: pl.DataFrame,
    table: pl.DataFrame,
    roles: Mapping[str, str],
    name: str,
    notes: list[str],
    *,
    is_known: bool,
    are_turns: bool,
) -> str | None:
    """A format that `is_known` has its roles under listed names, if at all."""
    home, fit = roles.get("text", "").rpartition(".")[0], list[str]()
    for column in named_for(role, free.columns, home):
        is_usual, values = is_listed(role, column, home), _values(free[column])
        if (is_known and not is_usual) or (fit and role != "author"):
            break
        doubt = _doubt(role, key(column), values, table, roles)
        if doubt is None and (is_usual or _is_borne_out(role, column, values, table, are_turns)):
            fit.append(column)
        elif doubt and is_usual and not fit:
            notes.append(f"The column {column!r} was not taken as the {role.replace('_', ' ')}: {doubt}.")
    if role != "author" or not fit:
        return next(iter(fit), None)
    first, *others = sorted(fit, key=lambda column: key(column) in WEAK)
    count = free[first].n_unique()
    # Several people may play one persona, or all be a `user`.
    finer = [
        each for each in others if count < free[each].n_unique() == free.n_unique([first, each]) < free.height
    ]
    if (
        finer
        and not free[first].has_nulls()
        and (says(first, "persona character") or _share(_values(free[first]), _PARTS) == 1)
    ):
        return finer[0]
    same = [each for each in others if free[each].n_unique() == free.n_unique([first, each]) == count]
    rivals = [each for each in others if each not in same and key(each) not in WEAK]
    if (
        rivals
        and not is_listed(role, first, home)
        and not any(map(_is_number, (free[first], free[rivals[0]])))
    ):
        raise InputError(
            f"{name} has several columns that could be the author: {listing([first, *rivals])}. "
            "Choose with --author, or give --author none."
        )
    # A name is better than a number, if it tells the same people apart.
    return next((each for each in (first, *same) if not _is_number(free[each])), first)


def _is_number(column: pl.Series) -> bool:
    return words(column.name)[-1:] == ("id",) or _share(_values(column), r"^-?[\d.]+$") > 0.9


def _is_borne_out(role: str, column: str, values: pl.Series, table: pl.DataFrame, are_turns: bool) -> bool:
    """Of a column whose name is only built like those of the role."""
    count = values.n_unique()
    if role == "id":
        return count == values.len() > 1 and _share(values, r"\s") == 0
    if role == "time":
        return are_steps(values) or certain_times(values.head(5), "day-first").count() == values.head(5).len()
    if role == THREAD:
        return count < values.len() and _share(values, r"(?:\S+\s+){12}") == 0
    if _share(values.unique(), _PARTS) >= 0.5 or _share(values, r"(?s)^https?:|^\d{4}-\d\d|.{60}") > 0.1:
        return False
    if key(column) == "source":  # the edges of a network
        return bool(find("target", table.columns))
    if key(column) in ("name", "role"):  # also of a product, or of a part that several people play
        is_review = any(says(each, "address price product hotel") for each in table.columns)
        is_few = not are_turns and count <= (1 if key(column) == "name" and count < values.len() else 2)
        return not (is_few or is_review or _is_number(values)) and (count < values.len() or count < 20)
    return not (says(column, "bot persona member") and count <= 2)


def _doubt(
    role: str, name: str, values: pl.Series, table: pl.DataFrame, roles: Mapping[str, str]
) -> str | None:
    """Why these values do not fit the role; empty where that needs no saying."""
    if values.is_empty():
        return None if name == key(role) else ""
    if _share(values, r"""^\[?\{["']|^\[(?:'.*')?\]$""") > 0.5:  # objects and lists
        return ""
    if role == "id" and name != "id" and values.n_unique() < values.len() / 2:
        return "" if name.endswith("postid") or named_for("parent_id", table.columns) else "its values repeat"
    if role == "time" and name not in USUAL[role] and _share(values, r"^\d{9}|\d[-/. ]\w+[-/., ]+\d") < 0.9:
        return ""  # such as the seconds that it took to write
    if name == "uniqueid" and values.n_unique() == values.len():
        return ""  # TikTok's name for a handle, but others' for a row
    if role == "author" and _share(values, r"(?:\S+\s+){5}") > 0.3:
        return "it holds sentences"
    if (
        role == "author"
        and "postauthor" in name
        and any(says(each, "comment reply") for each in roles.values())
    ):
        return "it names who was answered"
    is_worded = role == "parent_text" and _share(values, rf"\S\s+\S|{UNSPACED_SCRIPT}") > 0.3
    if role == "parent_text" and not is_worded:
        is_id = _share(values, _ID) > 0.9
        if is_id or name.endswith(USUAL["parent_id"]) or _among(values, "id", table) > 0.5:
            return ""
    is_person = role.startswith("parent") and name.endswith(("parent", "replyto"))
    if is_person and role == "parent_text" and _are_authors(values, table):
        return "it names people"
    if is_person and role == "parent_id" and _are_addressed(values, table):
        return "all its values are authors too; if they are posts, give it as --parent-id"
    if is_person and role == "parent_id" and not _are_ids(values, table):
        return "it holds neither ids nor sentences; --parent or --parent-id says which"
    if role == THREAD and _share(values, "^(?i:true|false|yes|no)$") == 1:
        return "it only says yes or no"
    if name == "threadid" and {"tweet", "comment_to"} <= set(table.columns):
        return "in Y Social it can disagree with the reply links, which were followed"
    if (role == "event" or name == "op") and are_actions(values):
        return ""
    if role == "source" and _share(values, _CLIENT_APP) > 0.1:
        return "it names apps or web pages"
    if role == "source" and values.n_unique() > _MAX_SOURCES:
        return f"it has {values.n_unique():,} different values"
    return None


def _among(values: pl.Series, role: str, table: pl.DataFrame) -> float:
    """The largest share of them that a column of this role holds."""
    columns = (as_ids(_values(table[column])).implode() for column in named_for(role, table.columns))
    return max((int(as_ids(values).is_in(own).sum()) / values.len() for own in columns), default=0)


def _are_authors(values: pl.Series, table: pl.DataFrame) -> bool:
    return _among(values, "author", table) > 0.9


def _are_addressed(values: pl.Series, table: pl.DataFrame) -> bool:
    """Agents and posts may both be numbered from 0, but there are many more posts."""
    values = values.filter(~values.is_in(NO_PARENT))
    return values.len() >= 20 and _among(values, "author", table) == 1


def _are_ids(values: pl.Series, table: pl.DataFrame) -> bool:
    if (values := values.filter(~values.is_in(NO_PARENT))).is_empty():
        return False
    return _among(values, "id", table) > 0 or (
        _share(values, r"\d") > 0.9 and not _among(values, "author", table)
    )


def _links(
    free: pl.DataFrame, table: pl.DataFrame, roles: Mapping[str, str], others: list[str], name: str
) -> dict[str, str]:
    """A parent column is one whose values are this table's ids. It also shows if `others` are the ids."""
    parent, own = roles.get("parent_id"), roles.get("id")
    if (parent and parent not in table) or (own and own not in table):
        return {}
    columns = [parent] if parent else [each for each in free.columns if _may_be_link(free[each])]
    found: dict[str, dict[str, str]] = {}
    for column in columns if (own or others) and (others or not parent) else ():
        matches = {
            id: _match(table[column], table[id], table, is_named=bool(parent))
            for id in filter(None, (own, *others))
            if id != column
        }
        # The number of an event is not that of the post which it wrote.
        best = max(matches, key=lambda id: (matches[id], key(id) != "id" and "." in id), default=None)
        if best and matches[best]:
            found[column] = {"id": best, "parent_id": column}
    named = [column for column in found if says(column, LINK)] or list(found)
    if (
        len(named) > 1
        and not take_turns(table, named)
        and not all(table[each].equals(table[named[0]]) for each in named)
    ):
        raise InputError(
            f"{name} has several columns that could be the parent: {listing(named)}. "
            "Choose with --parent-id, or give --parent-id none."
        )
    return found[named[0]] if named else {}


def _is_distinct(column: pl.Series, threads: pl.Series | None) -> bool:
    """Each thread may number its posts from 1."""
    rows = column.to_frame("id").with_columns(thread=None if threads is None else threads.head(column.len()))
    rows = rows.filter(pl.col("id") != "")
    return rows.n_unique() == rows.height > column.len() / 2


def _may_be_link(column: pl.Series) -> bool:
    name = column.name
    if (
        says(name, _NO_LINK)
        or named_for(THREAD, [name])
        or (words(name)[-2:] == ("post", "id") and not says(name, LINK))
    ):
        return False
    # Counts of replies are seldom empty, and an opening post has no parent.
    return column.head(50).drop_nulls().str.len_bytes().le(200).all() and (
        column.has_nulls() or column.is_in([*NO_PARENT, "", "0"]).any() or says(name, "id to")
    )


def _match(parents: pl.Series, ids: pl.Series, table: pl.DataFrame, *, is_named: bool) -> float:
    """The share of the parents that are among the ids; 0 if chance would do as well."""
    ids = as_ids(ids.str.strip_chars())
    if (some := _values(parents).head(500)).is_empty() or not (
        is_named or as_ids(some).is_in(ids.implode()).any()
    ):
        return 0
    rows = pl.DataFrame({"id": ids, "parent": as_ids(parents.str.strip_chars())}).with_row_index("row")
    none = [*NO_PARENT, "", *([] if (ids == "0").any() else ["0"])]
    replies = rows.filter(~pl.col("parent").is_in(none), pl.col("parent").ne_missing(pl.col("id")))
    links = replies.join(rows.select("row", parent="id").unique("parent", keep="first"), on="parent")
    share = links.height / max(replies.height, 1)
    if is_named or (share > 0.5 and _share(links["parent"], COUNTER) < 0.5):
        return share
    # Small numbers are among the ids by chance, but do not all point to earlier posts by chance.
    number = pl.col("parent", "id").cast(pl.Int64, strict=False)
    counted = links.with_columns(number)
    is_earlier = (links["row_right"] < links["row"]).all() or (counted["parent"] < counted["id"]).all()
    if share < 0.8 or not is_earlier or replies.height == rows.height:
        return 0
    count, all_ids = links["parent"].n_unique(), pl.col("id").quantile
    is_spread = (
        count >= 3 and counted.select(pl.col("parent").max() > all_ids(0.5 if count < 6 else 0.25)).item()
    )
    if says(parents.name, f"{LINK} to") and not says(parents.name, "replies"):
        return (
            share
            if says(parents.name, "parent post comment")
            or is_spread
            or not _are_authors(links["parent"], table)
            else 0
        )
    return share if is_spread and (parents.has_nulls() or parents.is_in([*NO_PARENT, ""]).any()) else 0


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
