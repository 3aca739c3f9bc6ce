"""Reddit's dumps and pages, and what URS scrapes. Ids are full names: t1_ a comment, t3_ a submission."""

import re
from collections.abc import Iterator
from typing import Any

from ringtrue.core.seeds import content_key
from ringtrue.posts.names import SKIP, Row
from ringtrue.posts.platforms.declaration import Coded


def recognises(record: dict[str, Any]) -> bool:
    if record.get("kind") in ("Listing", "t1", "t3") or "scrape_settings" in record:
        return isinstance(record.get("data"), dict | list)
    is_comment = {"body", "parent_id"} <= record.keys() and (
        "link_id" in record or str(record["parent_id"]).startswith(("t1_", "t3_"))
    )
    is_submission = "title" in record and (
        "selftext" in record or {"subreddit", "created_utc"} <= record.keys()
    )
    return "id" in record and "text" not in record and (is_comment or is_submission)


def posts(record: dict[str, Any], above: Row | None = None) -> Iterator[Row]:
    """`above` is the post that the record is nested in."""
    if "scrape_settings" in record:
        yield from map(_from_urs, _within(record["data"], None))
    elif record.get("kind") == "more":
        yield {SKIP: "more replies not loaded"}
    elif "kind" in record and "data" in record:
        yield from _within(record["data"], above)
    else:
        row = _post(record, above)
        yield row
        if (replies := record.get("replies") or record.get("comments")) and isinstance(replies, dict | list):
            nested = list(_within(replies, row))
            if not nested and isinstance(replies, list) and isinstance(replies[0], dict):
                raise KeyError("body")
            yield from nested


def _within(value: Any, above: Row | None) -> Iterator[Row]:
    """Every post in a list or an object, however it is wrapped."""
    if isinstance(value, list):
        for item in value:
            yield from _within(item, above)
    elif isinstance(value, dict):
        if "body" in value or "selftext" in value or value.get("kind") == "more":
            yield from posts(value, above)
        else:
            # A submission before its list of comments.
            yield from _within(sorted(value.values(), key=lambda inner: isinstance(inner, list)), above)


def _from_urs(row: Row) -> Row:
    """URS writes u/ before a name, and the month first."""
    time = re.sub(r"^(\d\d)-(\d\d)-(\d{4})", r"\3-\1-\2", str(row.get("time") or ""))
    return row | {"author": (row.get("author") or "").removeprefix("u/"), "time": time}


def _post(record: dict[str, Any], above: Row | None) -> Row:
    if "body" in record:
        # Scripts that nest the replies often leave out their ids.
        own = content_key(above["id"], str(record))[:12] if above and "id" not in record else record["id"]
        id = _full_name("t1_", own)
        kind, text, thread, parent = "comment", record["body"], record.get("link_id"), _parent(record)
        if above:
            thread, parent = thread or above["thread_id"], parent if "parent_id" in record else above["id"]
    else:
        own = record.get("id")
        id = _full_name(
            "t3_", record["permalink"].split("/comments/")[1].split("/")[0] if own in (None, "") else own
        )
        selftext = record.get("selftext")
        text = (
            record["title"]
            if selftext in (None, "", "[deleted]", "[removed]")
            else f"{record['title']}\n\n{selftext}"
        )
        kind, thread, parent = "post", id, None
    return {
        "id": id,
        "text": text,
        "author": record.get("author"),
        "parent_id": parent,
        "time": record.get("created_utc"),
        "kind": kind,
        "subreddit": subreddit.get("display_name")
        if type(subreddit := record.get("subreddit")) is dict
        else subreddit,
        "thread_id": thread,
        "score": record.get("score"),
    }


def _full_name(prefix: str, id: Any) -> str:
    return prefix + str(id).removeprefix(prefix)


def _parent(comment: dict[str, Any]) -> Any:
    """Some dumps leave out the prefix, or give the id as a decimal number."""
    parent, thread = comment.get("parent_id"), comment.get("link_id")
    if isinstance(parent, int):
        number, parent = abs(parent), ""
        while number:
            number, digit = divmod(number, 36)
            parent = "0123456789abcdefghijklmnopqrstuvwxyz"[digit] + parent
    if not parent:
        return thread
    if parent[2:3] == "_":
        return parent
    return thread if thread == f"t3_{parent}" else f"t1_{parent}"


FORMAT = Coded(
    "Reddit",
    "Pushshift or Arctic Shift dumps, `.json` pages, or the JSON of URS",
    recognises,
    posts,
    note="Add the submissions' file to get the parents of top-level comments. URS writes local times",
)
