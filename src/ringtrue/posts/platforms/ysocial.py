"""The database of a Y Social simulation, whose clock counts the hours of simulated days."""

import sqlite3
from collections.abc import Iterator
from typing import Any

import polars as pl

from ringtrue.core.schema import THREAD
from ringtrue.posts.formats.scan import SKIP, Row
from ringtrue.posts.platforms.agents import attributes
from ringtrue.posts.platforms.declaration import Schema, Simulator

_BOOKKEEPING = ("username", "is_page", "owner", "joined_on", "left_on")
_CELLS = ["tweet", "post_img", "user_id", "comment_to", "thread_id", "round"]


def recognises(schema: Schema) -> bool:
    has_posts = {"id", "tweet", "user_id", "comment_to"} <= schema.get("post", set())
    return has_posts and {"id", "username"} <= schema.get("user_mgmt", set())


def posts(connection: sqlite3.Connection, schema: Schema) -> Iterator[Row]:
    users = {str(user["id"]): dict(user) for user in connection.execute("SELECT * FROM user_mgmt")}
    agents = attributes(list(users.values()), "id", _BOOKKEEPING)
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
    if "tweet" not in names or names[(start := names.index("tweet")) : start + len(_CELLS)] != _CELLS:
        return table, 0
    names, mended = names[start:], 0
    for shift in range(1, len(names) - len(_CELLS) + 1):
        image, *numbers = (pl.col(name).fill_null("") for name in names[1 + shift : len(_CELLS) + shift])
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


FORMAT = Simulator(
    "Y Social",
    "Its SQLite file, or its table `post` as CSV",
    recognises,
    posts,
    ("page account", "repost"),
    note="Each agent's leaning, gender, age and the like become columns; passwords and e-mail addresses "
    "never do. Threads follow the reply links. Only from the SQLite file are rows left out. "
    "In the CSV, a row that an unquoted comma has shifted is mended",
)
