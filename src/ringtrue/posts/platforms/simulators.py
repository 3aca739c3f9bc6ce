"""The databases of OASIS and Y Social. What they know about an agent becomes columns of its posts."""

import re
import sqlite3
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import polars as pl

from ringtrue.core.schema import ROLE_COLUMNS, THREAD
from ringtrue.posts.names import SKIP, Row
from ringtrue.posts.platforms.declaration import Schema, Simulator
from ringtrue.posts.request import KNOWN_COLUMNS

_SECRET = re.compile(r"(?i)pass(?:word|wd|hash|$)|pwd|mail|token|secret|salt|api_?key|phone|chat_id")
_ADDRESS = re.compile(r"[^@\s]+@[^@\s]+\.\w+")
_OF_A_POST = (*ROLE_COLUMNS, *KNOWN_COLUMNS, "kind", "thread_id")


def _attributes(users: Sequence[Row], id: str, bookkeeping: Collection[str]) -> dict[str, Row]:
    """Each agent's id -> the columns that hold a value for some agent, and are no credential."""

    def is_kept(column: str) -> bool:
        values = [user[column] for user in users if user[column] not in (None, "")]
        is_secret = _SECRET.search(column) or any(
            isinstance(value, bytes) or _ADDRESS.fullmatch(str(value)) for value in values
        )
        return bool(values) and not is_secret and column not in (id, *bookkeeping)

    names = {
        column: f"author_{column}" if column.lower() in _OF_A_POST else column
        for column in filter(is_kept, users[0] if users else ())
    }
    return {str(user[id]): {name: user[column] for column, name in names.items()} for user in users}


def _is_oasis(schema: Schema) -> bool:
    return {"post_id", "user_id", "content", "created_at"} <= schema.get("post", set())


def _oasis_posts(connection: sqlite3.Connection, schema: Schema) -> Iterator[Row]:
    """Posts and comments are numbered apart, so ids say which."""
    has_users = "user_id" in schema.get("user", set())
    users = list(map(dict, connection.execute("SELECT * FROM user"))) if has_users else []
    names, agents = _oasis_names(users), _attributes(users, "user_id", ("user_name", "created_at"))
    reposted = {}
    for post in map(dict, connection.execute("SELECT * FROM post ORDER BY post_id")):
        original = post.get("original_post_id")
        if original is not None and post.get("quote_content") is None:
            reposted[post["post_id"]] = original
            yield {SKIP: "repost", "text": None}
            continue
        yield {
            "id": f"post:{post['post_id']}",
            "text": post["content"] if original is None else post["quote_content"],
            "author": names.get(post["user_id"], post["user_id"]),
            "parent_id": None if original is None else f"post:{original}",
            "time": post["created_at"],
            "kind": "post" if original is None else "quote",
            **agents.get(str(post["user_id"]), {}),
        }
    if {"comment_id", "post_id", "user_id", "content", "created_at"} <= schema.get("comment", set()):
        for comment in connection.execute("SELECT * FROM comment ORDER BY comment_id"):
            yield {
                "id": f"comment:{comment['comment_id']}",
                "text": comment["content"],
                "author": names.get(comment["user_id"], comment["user_id"]),
                "parent_id": f"post:{reposted.get(comment['post_id'], comment['post_id'])}",
                "time": comment["created_at"],
                "kind": "comment",
                **agents.get(str(comment["user_id"]), {}),
            }


def _oasis_names(users: list[Row]) -> dict[int, str]:
    """User names, unless they fail to tell the agents apart: OASIS asks for none."""
    names = {user["user_id"]: user["user_name"] for user in users if user.get("user_name")}
    return names if len(set(names.values())) == len(names) else {}


OASIS = Simulator(
    "OASIS",
    "Its SQLite file",
    _is_oasis,
    _oasis_posts,
    ("repost",),
    note="A quote gives the agent's own words. Each agent's name and biography become columns",
)

_YSOCIAL_BOOKKEEPING = ("username", "is_page", "owner", "joined_on", "left_on")
_YSOCIAL_CELLS = ["tweet", "post_img", "user_id", "comment_to", "thread_id", "round"]


def _is_ysocial(schema: Schema) -> bool:
    has_posts = {"id", "tweet", "user_id", "comment_to"} <= schema.get("post", set())
    return has_posts and {"id", "username"} <= schema.get("user_mgmt", set())


def _ysocial_posts(connection: sqlite3.Connection, schema: Schema) -> Iterator[Row]:
    """Its clock counts the hours of simulated days."""
    users = {str(user["id"]): dict(user) for user in connection.execute("SELECT * FROM user_mgmt")}
    agents = _attributes(list(users.values()), "id", _YSOCIAL_BOOKKEEPING)
    links = connection.execute("SELECT id, comment_to FROM post")
    roots = _roots({str(id): _reference(parent) for id, parent in links})
    steps = {}
    if {"id", "day", "hour"} <= schema.get("rounds", set()):
        steps = {str(id): step for id, step in connection.execute("SELECT id, day * 24 + hour FROM rounds")}
    # Agents add words of their own when they share; the web interface copies the original's.
    copies = (
        "p.tweet = (SELECT o.tweet FROM post o WHERE o.id = p.shared_from)"
        if "shared_from" in schema["post"]
        else "0"
    )
    for post in map(dict, connection.execute(f"SELECT p.*, {copies} AS is_copy FROM post p")):
        user = users.get(str(post["user_id"]), {})
        parent, round = _reference(post["comment_to"]), post.get("round")
        is_page = str(user.get("is_page")).lower() in ("1", "true")
        yield {
            SKIP: "page account" if is_page else "repost" if post["is_copy"] else None,
            "id": post["id"],
            "text": post["tweet"],
            "author": user.get("username", post["user_id"]),
            "parent_id": parent,
            "step": steps.get(str(round), round if isinstance(round, int) else None),
            "kind": "comment" if parent else "quote" if _reference(post.get("shared_from")) else "post",
            "thread_id": _reference(post.get("thread_id")),
            THREAD: roots[str(post["id"])],
            **agents.get(str(post["user_id"]), {}),
        }


def _roots(parents: dict[str, str | None]) -> dict[str, str]:
    """The post that each chain of replies starts from. Y Social's own `thread_id` can name another."""
    roots: dict[str, str] = {}
    for id in parents:
        path = {id: None}
        while id not in roots and (parent := parents.get(id)) and parent not in path:
            id, path[parent] = parent, None
        roots |= dict.fromkeys(path, roots.get(id, id))
    return roots


def _reference(id: Any) -> str | None:
    return None if id in (None, "", -1, "-1") else str(id)


def unshifted(table: pl.DataFrame) -> tuple[pl.DataFrame, int]:
    """Mend, and count, the rows of its table `post` in which a comma of the text began a new cell."""
    names = [name for name in table.columns if not name.startswith("\0")]
    if (
        "tweet" not in names
        or names[(start := names.index("tweet")) : start + len(_YSOCIAL_CELLS)] != _YSOCIAL_CELLS
    ):
        return table, 0
    names, mended = names[start:], 0
    for shift in range(1, len(names) - len(_YSOCIAL_CELLS) + 1):
        image, *numbers = (
            pl.col(name).fill_null("") for name in names[1 + shift : len(_YSOCIAL_CELLS) + shift]
        )
        is_shifted = pl.all_horizontal(
            ~pl.col("user_id").fill_null("").str.contains(r"^[\w.-]+$"),
            pl.col("post_img") != "",
            image == "",
            *(cell.str.contains(r"^-?\d+(?:\.0)?$") for cell in numbers),
        )
        text = pl.concat_str(names[: shift + 1], separator=",", ignore_nulls=True)
        cells = [text, *map(pl.col, names[shift + 1 :]), *[pl.lit(None, pl.String)] * shift]
        mended += table.select(is_shifted.sum()).item()
        table = table.with_columns(
            pl.when(is_shifted).then(cell).otherwise(name).alias(name)
            for name, cell in zip(names, cells, strict=True)
        )
    return table, mended


YSOCIAL = Simulator(
    "Y Social",
    "Its SQLite file, or its table `post` as CSV",
    _is_ysocial,
    _ysocial_posts,
    ("page account", "repost"),
    note="Each agent's leaning, gender, age and the like become columns; passwords and e-mail addresses "
    "never do. Threads follow the reply links. Only from the SQLite file are rows left out. "
    "In the CSV, a row that an unquoted comma has shifted is mended",
)
