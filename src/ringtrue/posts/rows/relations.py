"""Several tables as one of posts: those of a database, of a JSON document, or of a folder's files."""

import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import permutations

import polars as pl

from ringtrue.core.errors import InputError
from ringtrue.core.schema import MAX_POSTS, THREAD
from ringtrue.core.words import counted, listed
from ringtrue.posts.fields import (
    COMMENTS,
    NOT_POSTED,
    PEOPLE,
    POSTS,
    THREADS,
    are_edges,
    kind_of,
    likely_texts,
    may_be_posted,
    named_for,
    posts_and_comments,
    says,
    words,
)
from ringtrue.posts.formats.scan import Scan
from ringtrue.posts.names import ACCOUNT, EVERY_NAME, SIMULATED, find, given, key, listing
from ringtrue.posts.platforms.catalogue import SIMULATORS
from ringtrue.posts.platforms.networks import from_html
from ringtrue.posts.request import KNOWN_COLUMNS, Request
from ringtrue.posts.rows.actions import IS_COMMENT
from ringtrue.posts.rows.cells import as_ids, joined, mapped, with_cells_opened
from ringtrue.posts.rows.roles import find_roles, text_columns

_HEAD, _ALL = 1000, MAX_POSTS + 1  # rows
_NOT_POSTS = f"{NOT_POSTED} readme metadata"
_NAMES = "username screen_name handle name display_name nickname nick agent_name full_name first_name"
_SECRET = r"(?i)pass(?:word|wd|hash|$)|pwd|mail|token|secret|salt|api_?key|phone|chat_id|ip_?addr"
_BOOKKEEPING = ("created_at", "is_page", "owner", "joined_on", "left_on")
_ADDRESS = r"^[^@\s]+@[^@\s]+\.\w+$"


def _has_texts(head: pl.DataFrame, request: Request) -> bool:
    head = with_cells_opened(head, request)
    return bool(text_columns(head)) or any(find(name, head.columns) for name in request.options.text)


def _has_sentences(head: pl.DataFrame) -> bool:
    return bool(likely_texts({each.name: each for each in head if may_be_posted(each.name)}))


def _are_edges(name: str, head: pl.DataFrame) -> bool:
    return are_edges(name, head.columns) and not _has_sentences(head)


def with_texts(
    tables: Mapping[str, pl.DataFrame], request: Request, *, are_wanting: bool = True
) -> list[str]:
    """Those that may hold posts. Any sentences will do where none names a text, if posts `are_wanting`."""
    heads = {
        name: table.head(_HEAD)
        for name, table in tables.items()
        if table.height
        and (kind_of(name) != PEOPLE or (says(name, "node nodes") and _has_texts(table.head(_HEAD), request)))
    }
    found = [
        name
        for name, head in heads.items()
        if _has_texts(head, request)
        or (_is_titled(head) and not (kind_of(name) == THREADS and POSTS in map(kind_of, heads)))
        or (kind_of(name) in (POSTS, COMMENTS) and _has_sentences(head))
    ]
    posted = [name for name in found if not says(name, _NOT_POSTS)]
    posted = posted or [
        name
        for name, head in heads.items()
        if are_wanting and not says(name, _NOT_POSTS) and _has_sentences(head)
    ]
    return posted or (found if are_wanting else [])


def _of_database(scan: Scan, name: str, request: Request) -> tuple[dict[str, pl.DataFrame], Scan]:
    """The table of posts, and those that answer it."""
    tables = scan.tables
    if wanted := request.options.sheet:
        if not (found := find(wanted, tables)):
            raise InputError(f"{name} has no table {wanted!r}. Choose with --sheet: {listing(tables, 40)}.")
        return {found: tables[found](_ALL)}, scan
    heads = {table: first_rows(_HEAD) for table, first_rows in tables.items()}
    if simulator := next((each for each in SIMULATORS if each.is_shown_by(heads)), None):
        own = (table for table in simulator.tables if table in tables)
        return {table: simulator.mend(table, tables[table](_ALL), tables) for table in own}, replace(
            scan, format=simulator.name
        )
    candidates = with_texts(heads, request)
    if not (chosen := posts_and_comments(candidates)):
        cause = "several tables that may hold the posts" if candidates else "no table that holds sentences"
        raise InputError(f"{name} has {cause}. Choose with --sheet: {listing(candidates or tables, 40)}.")
    scan.notes.append(
        f"Of its {counted(len(tables), 'table')}, {listed(list(map(repr, chosen)))} gave the posts."
    )
    if unread := [table for table in candidates if table not in chosen]:
        scan.notes.append(f"The texts in {listing(unread, 8)} were not read; --sheet chooses one table.")
    return {table: tables[table](_ALL) for table in chosen}, scan


def one_table(scan: Scan, name: str, request: Request) -> Scan:
    """Of any input but a database, the `tables` are already chosen: posts, then comments, then people."""
    tables = scan.tables
    if scan.format == "SQLite":
        frames, scan = _of_database(scan, name, request)
    else:
        frames = {
            table: tables[table](_ALL)
            for place, table in enumerate(tables)
            if not place or not (kind_of(table) == PEOPLE or _are_edges(table, tables[table](_HEAD)))
        }
    others = [table for table in tables if table not in frames]
    if len(frames) > 1:
        posts, scan = _stacked(frames, name, request, scan), replace(scan, whole={}, nested={})
    else:
        (posts,) = frames.values()
    for table in others:
        if kind_of(table) == THREADS and (link := find(f"{_singular(table)}_id", posts.columns)):
            posts = _in_threads(posts, link, tables[table](_ALL))
        elif _are_edges(table, tables[table](_HEAD)) and "parent_id" not in request.off:
            posts = _with_edges(posts, tables[table](_ALL), table, scan)
    people = (tables[table](_ALL) for table in others if kind_of(table) == PEOPLE)
    if (
        known := next((table for table in people if table.height), None)
    ) is not None and "author" not in request.off:
        posts = _with_people(posts, known, request, scan.piece)
    return replace(scan, batches=iter([posts]), tables={})


def _in_threads(posts: pl.DataFrame, link: str, threads: pl.DataFrame) -> pl.DataFrame:
    id, title = find(link, threads.columns) or find("id", threads.columns), find("title", threads.columns)
    if id and title and threads[id].is_unique().all():
        posts = posts.with_columns(
            thread_title=posts[link].replace_strict(threads[id], threads[title], default=None)
        )
    return posts if named_for(THREAD, [link]) or THREAD in posts else posts.with_columns(thread=posts[link])


def _with_edges(posts: pl.DataFrame, edges: pl.DataFrame, table: str, scan: Scan) -> pl.DataFrame:
    """Parents from a list of links. Each reply has one, which comes before it."""
    if named_for("parent_id", posts.columns) or given("parent_id") in posts or edges.is_empty():
        return posts
    scope = [name for name in (scan.piece, given(THREAD)) if name and name in posts and name in edges]
    scope = [name for name in scope if edges[name].n_unique() > 1]
    id = next(iter(named_for("id", posts.columns)), None)
    if kind := next((name for name in edges.columns if says(name, "type kind relation")), None):
        edges = edges.filter(edges[kind].str.contains("(?i)repl|comment|respon|answer|parent|child"))
    ends = [name for name in edges.columns if says(name, "source src from child target dst to parent id")]
    ends = [name for name in ends if len(ends) == 2 or key(name) != "id"]
    found = []
    if id and IS_COMMENT not in posts and edges.height:
        places = posts.select(*scope, as_ids(posts[id]).alias("\0id")).with_row_index("\0row")
        places = places.unique([*scope, "\0id"], keep="none")
        # Agents may be numbered as posts are, and the edges be theirs.
        people = [as_ids(posts[name]).implode() for name in named_for("author", posts.columns)]
        rows = {
            name: edges.select(*scope, as_ids(edges[name]).alias("\0id"))
            .join(places, on=[*scope, "\0id"], how="left", maintain_order="left")["\0row"]
            .alias(name)
            for name in ends
        }
        for child, parent in permutations(ends, 2):
            is_named = says(parent, "parent") or "replyto" in key(parent)
            if (
                not rows[child].has_nulls()
                and rows[child].is_unique().all()
                and (is_named or (rows[parent] < rows[child]).fill_null(False).all())
                and (is_named or not any(as_ids(edges[child]).is_in(each).all() for each in people))
                and not says(child, "parent")
            ):
                found.append((rows[child], edges[parent]))
    if len(found) != 1:
        scan.notes.append(
            f"The links in {table!r} were not read, as they do not show one parent for each reply. "
            "If they are replies, name their two ends child_id and parent_id."
        )
        return posts
    scan.notes.append(f"The links in {table!r} gave the parents.")
    return posts.with_columns(parent_id=pl.Series([None] * posts.height, dtype=pl.String).scatter(*found[0]))


def _is_titled(head: pl.DataFrame) -> bool:
    return bool(find("title", head.columns)) and any(
        key(name) != "name" for name in named_for("author", head.columns)
    )


def _stacked(frames: Mapping[str, pl.DataFrame], name: str, request: Request, scan: Scan) -> pl.DataFrame:
    """The posts above their comments, with a `post_id`, a `comment_id`, and each role under one name."""
    stacked, main = list[pl.DataFrame](), _singular(next(iter(frames)))
    # Under the name that a flag gives it, a role is found again.
    columns = [column for frame in frames.values() for column in frame.columns]
    asked = {
        role: next((each for each in names if find(each, columns)), role)
        for role, names in request.named.items()
    }
    own = [
        each
        for each in request.options.id
        if key(each) != "id" and find(each, next(iter(frames.values())).columns)
    ]
    for table, frame in frames.items():
        if stacked and frame.is_empty():
            continue
        where = f"{name} ({table})"
        links = (
            (f"{main}_id", main, "post_id", "parent_post_id", "root_id", "thread_id", *own) if stacked else ()
        )
        link = next(filter(None, (find(each, frame.columns) for each in links)), None)
        values, rest = _roles(frame.drop(link or []), table, where, request, scan, has_titles=not stacked)
        if not stacked and "id" not in values:
            raise InputError(
                f"{where} has no ids by which comments could name their posts. Name them with --id."
            )
        ids = values.pop("id", pl.int_range(1, frame.height + 1, eager=True).cast(pl.String))
        values |= {"id": ids} if request.options.id else {}
        if stacked:
            # Two tables of answers may each be numbered from 1.
            values["comment_id"] = f"{_singular(table)}:" + ids if len(stacked) > 1 else ids
            values["post_id"] = (
                frame[link] if link else _on_post(rest, values, ids, stacked[0]["post_id"], where)
            )
            values = {role: cells for role, cells in values.items() if role != THREAD or THREAD in stacked[0]}
        else:
            values["post_id"] = ids
        rest = rest.drop(each for each in rest.columns if key(each) in ("id", "postid", "commentid"))
        kind = [] if "kind" in rest else [pl.lit("comment" if stacked else "post").alias("kind")]
        named = (
            cells.alias(asked.get(role, role))
            for role, cells in values.items()
            if role != "id" or key(asked[role]) not in ("postid", "commentid")
        )
        stacked.append(rest.with_columns(*named, *kind, pl.lit(bool(stacked)).alias(IS_COMMENT)))
    return pl.concat(stacked, how="diagonal")


def _roles(
    frame: pl.DataFrame, table: str, where: str, request: Request, scan: Scan, *, has_titles: bool
) -> tuple[dict[str, pl.Series], pl.DataFrame]:
    """The cells of each role, and the other columns."""
    cells = frame.select(each for each in frame if not each.name.startswith("\0"))
    id = find(f"{_singular(table)}_id", cells.columns) or find("id", cells.columns)
    settled = {"id": id} if id and not any(find(each, cells.columns) for each in request.options.id) else {}
    title = find("title", cells.columns) if has_titles and not request.options.text else None
    if title and not _has_texts(cells, request) and not _has_sentences(cells):
        settled["text"], title = title, None
    plain, off = replace(scan, whole={}, nested={}, declared=None), ("event", "source", "pair")
    roles = find_roles(
        cells, where, request, settled, is_posts_table=False, notes=scan.notes, scan=plain, off=off
    )
    values = {role: frame[column] for role, column in roles.items()}
    if given("parent_id") in frame:  # replies are nested in it
        values |= {
            role: frame[given(role)].fill_null(values.get(role, frame[given(role)]))
            for role in ("id", "parent_id")
        }
    if find("PostTypeId", frame.columns):  # Stack Exchange, whose comments are not HTML as its posts are
        values["text"] = mapped(values["text"], from_html)
    if title:
        values["text"] = joined(frame[title], values["text"])
    used = filter(None, (*roles.values(), title, *map(given, ("id", "parent_id", "parent_text", THREAD))))
    return values, frame.drop(used, strict=False)


def _singular(table: str) -> str:
    name = "_".join(words(table))
    return (
        name.removesuffix("ies") + "y"
        if name.endswith("ies")
        else name.removesuffix("es" if name.endswith("ses") else "s")
    )


def _on_post(
    rest: pl.DataFrame, values: dict[str, pl.Series], ids: pl.Series, posts: pl.Series, where: str
) -> pl.Series:
    """Each comment's post, from the column that holds the posts' ids."""

    def are_posts(cells: pl.Series) -> pl.Series:
        return as_ids(cells).is_in(as_ids(posts).implode())

    named = [
        each
        for each in rest
        if says(each.name, "id on to post target")
        and each.dtype == pl.String
        and each.count()
        and are_posts(each).all()
    ]
    if len(named) == 1:
        return named[0]
    if not named and (parent := values.get("parent_id")) is not None:
        kind = next(
            (each for each in rest if says(each.name, "parent target") and says(each.name, "type kind")), None
        )
        is_post = are_posts(parent) if kind is None else ~kind.str.contains("(?i)comment|reply")
        if kind is not None or is_post.all() or not are_posts(ids).any():
            values["parent_id"] = parent.set(is_post.fill_null(False), None)
            return parent.set(~is_post.fill_null(False), None)
    raise InputError(
        f"{where} does not show which post each comment is on. Name that column post_id. To read one table "
        "alone, choose it with --sheet, name its file, or name one by its path, with --text."
    )


def _with_people(
    posts: pl.DataFrame, people: pl.DataFrame, request: Request, piece: str | None
) -> pl.DataFrame:
    """The authors' names in place of their ids, and all else that is known of them but credentials."""
    asked = next(filter(None, (find(name, posts.columns) for name in request.options.author)), None)
    author = asked or next((name for name in named_for("author", posts.columns) if posts[name].count()), None)
    keys = [name for name in people.columns if key(name) == "id" or named_for("author", [name])]
    if not author or not keys:
        return posts
    accounts = as_ids(posts[author])
    id = max(
        keys,
        key=lambda name: (accounts.is_in(as_ids(people[name]).implode()).sum(), key(name) == key(author)),
    )
    scope = [piece] if piece and people[piece].n_unique() > 1 else []
    people = people.with_columns(as_ids(people[id]).alias(ACCOUNT)).unique([ACCOUNT, *scope], keep="none")
    people = people.with_columns(pl.col(pl.String).replace("", None))
    names = [name for each in _NAMES.split() if (name := find(each, people.columns)) and people[name].count()]
    name = next(
        (name for name in names if people.select(name, *scope).is_unique().all()), next(iter(names), id)
    )

    def is_kept(column: pl.Series) -> bool:
        is_secret = re.search(_SECRET, column.name) or column.str.contains(_ADDRESS).any()
        return bool(column.count()) and not is_secret and column.name not in (id, name, piece, *_BOOKKEEPING)

    taken = {
        *map(key, (*posts.columns, *KNOWN_COLUMNS, THREAD, "kind", "stance", "topic")),
        *EVERY_NAME,
        *SIMULATED["run"],
        *SIMULATED["step"],
    }
    kept = [
        column.alias(f"author_{column.name}" if key(column.name) in taken else column.name)
        for column in people
        if not column.name.startswith("\0") and is_kept(column)
    ]
    known = people.select(
        ACCOUNT,
        *scope,
        people[name].alias(given("author")),
        *(each for each in kept if each.name not in posts),
    )
    posts = (
        posts.drop(given("author"), strict=False)
        .with_columns(accounts.alias(ACCOUNT))
        .join(known, on=[ACCOUNT, *scope], how="left", maintain_order="left")
    )
    named = posts[author] if asked else posts[given("author")].fill_null(posts[author])
    return posts.drop(given("author")).with_columns(named.alias(author if asked or name == id else "author"))
