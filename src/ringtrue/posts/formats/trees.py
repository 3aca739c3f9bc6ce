"""The posts in one JSON record: itself, and the replies that are nested in it at any depth."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from ringtrue.posts.formats.scan import cell
from ringtrue.posts.names import EVERY_USUAL, NAMES, Row, given, key
from ringtrue.posts.paths import dig, steps_of

# These may as well be a task's solutions, so their items count only if they have an author or a time.
_VAGUE = ("answers", "responses", "thread")
_REPLIES = re.compile(
    r".*(?:replies|comments|children)(?:full|list|data|tree)?|reply(?:comment|list)|comment(?:list|tree)|kids|"
    + "|".join(_VAGUE)
)
_LISTS = frozenset(("posts", "messages", "data", "items", "results", "tweets", "statuses", "edges", "list"))
_OPENINGS = frozenset(("post", "submission", "topic", "question", "op", "thread", "root", "story"))
_WRAPPERS = ("node", "data", "comment")
_ALIGNED = ("text", "id", "author", "time")
# An id this short may be a counter that posts and comments each start again.
_COUNTER = re.compile(r"\d{1,6}")


class _Shape(NamedTuple):
    """What the names of an object's fields say."""

    fields: dict[str, str]  # role -> its field
    replies: tuple[str, ...]
    is_titled: bool


@lru_cache(4096)
def _shape(names: tuple[str, ...]) -> _Shape:
    keys = {key(name): name for name in reversed(names)}
    fields = {
        role: found
        for role in (*_ALIGNED, "parent_id")
        if (found := next((keys[usual] for usual in NAMES[role] if usual in keys), None))
    }
    replies = tuple(name for name in names if _REPLIES.fullmatch(key(name)))
    return _Shape(fields, replies, "title" in keys and "author" in fields)


def opening_post(record: Row) -> Row | None:
    """The post of a record such as {"post": {...}, "comments": [...]}."""
    objects = [name for name, value in record.items() if type(value) is dict]
    name = next((name for name in objects if name in _OPENINGS), None)
    if name is None or not (_has_text(record[name]) or "title" in record[name]):
        return None
    # Beside another object or a sentence, it may be only what that one answers.
    is_alone = len(objects) == 1 and not any(type(value) is str and " " in value for value in record.values())
    return record[name] if is_alone or holds_any(record, _shape(tuple(record)).replies) else None


def text_and_replies(names: tuple[str, ...]) -> tuple[str | None, tuple[str, ...]]:
    """Of these fields, that of the text and those that may hold replies."""
    shape = _shape(names)
    text = shape.fields.get("text")
    return None if text == "message" and "data" in names else text, shape.replies


def holds_any(record: Row, names: Sequence[str]) -> bool:
    return any(type(record[name]) in (list, dict) for name in names)


def is_keyed_post(name: str, value: Any) -> bool:
    """Whether this is a post that is filed under its id."""
    return any(map(str.isdigit, name)) and type(value) is dict and not EVERY_USUAL.isdisjoint(value)


def _are_replies(name: str, items: list[Row]) -> bool:
    return key(name) not in _VAGUE or any(
        _shape(tuple(item)).fields.keys() & {"author", "time"} for item in items
    )


def _has_text(record: Row) -> bool:
    fields = _shape(tuple(record)).fields
    return "text" in fields and type(record[fields["text"]]) not in (dict, list)


class Trees:
    """`texts` and `ids` are the paths that a flag or a platform names for these."""

    def __init__(self, texts: Sequence[str], ids: Sequence[str]) -> None:
        self._texts, self._ids = list(filter(None, map(steps_of, texts))), list(map(steps_of, ids))
        self._has_bare_posts = False
        self._counters: set[str] = set()
        self.rows = 0  # so far; a post without an id goes by its number

    def is_post(self, record: Row) -> bool:
        return _has_text(record) or self.has_named_text(record) or _shape(tuple(record)).is_titled

    def has_named_text(self, record: Row) -> bool:
        return any(type(dig(record, steps)) is str for steps in self._texts)

    def posts(self, record: Row) -> Iterator[Row]:
        shape = _shape(tuple(record))
        is_post, had_bare_posts = self.is_post(record), self._has_bare_posts
        # Among posts, a record with replies and no text is a post that was deleted.
        self._has_bare_posts |= is_post
        if not is_post and not (self._has_bare_posts and shape.replies and "id" in shape.fields):
            if opening := opening_post(record):
                yield from self._tree(opening | {name: record[name] for name in shape.replies})
                return
            names = (name for name in record if name in _LISTS or name in shape.replies)
            if len(lists := [items for name in names if (items := self._posts_in(record[name]))]) == 1:
                for item in lists[0]:
                    yield from self.posts(item)
                self._has_bare_posts = had_bare_posts
                return
            self.rows += 1
            yield record
        elif holds_any(record, shape.replies):
            yield from self._tree(record)
        else:
            self.rows += 1
            yield record

    def _posts_in(self, value: Any) -> list[Row]:
        """The posts of a list, which may be wrapped, as may each of them."""
        if type(value) is dict:
            lists = (
                inner for name, inner in value.items() if name in _LISTS or _REPLIES.fullmatch(key(name))
            )
            by_id = [{"id": id} | item for id, item in value.items() if is_keyed_post(id, item)]
            return next(filter(None, map(self._posts_in, (*lists, by_id))), [])
        if type(value) is not list:
            return []
        items = [self._unwrapped(item) for item in value if type(item) is dict]
        return items if any(map(self.is_post, items)) else []

    def _unwrapped(self, item: Row) -> Row:
        inner = next((name for name in _WRAPPERS if type(item.get(name)) is dict), None)
        if inner is None or self.is_post(item):
            return item
        return {name: value for name, value in item.items() if name != inner} | item[inner]

    def _tree(self, root: Row) -> Iterator[Row]:
        fields: dict[str, Any] = dict(_shape(tuple(root)).fields)
        if named := [name for name, *deeper in self._texts if not deeper and name in root]:
            fields["text"] = named[0]
        ids: dict[str | None, str] = {}  # as the file gives it -> as it is used
        waiting: list[tuple[Row, str | None]] = [(root, None)]
        while waiting:
            post, parent = waiting.pop()
            shape = _shape(tuple(post))
            replies = {name: self._posts_in(post[name]) for name in shape.replies}
            replies = {name: items for name, items in replies.items() if _are_replies(name, items)}
            # A reply may say `body` where its post says `content`.
            renamed = {
                own: fields.setdefault(role, own)
                for role, own in shape.fields.items()
                if role in _ALIGNED and fields.get(role) not in post
            }
            row = {renamed.get(name, name): value for name, value in post.items() if not replies.get(name)}
            own_id = next(filter(None, (cell(dig(post, steps)) for steps in self._ids)), None)
            own_id = own_id or cell(post.get(shape.fields.get("id", "id")))
            if parent:
                # Some platforms nest only one level deep, and name the reply that is answered.
                row[given("parent_id")] = ids.get(cell(post.get(shape.fields.get("parent_id", ""))), parent)
            # Its number could be the id that the file gives to a later post.
            unnamed = f"reply-{self.rows + 1}" if any(ids) else None
            row[given("id")] = id = self._distinct(own_id or unnamed)
            ids.setdefault(own_id or "", id)
            yield row
            waiting += reversed([(reply, id) for items in replies.values() for reply in items])

    def _distinct(self, id: str | None) -> str:
        self.rows += 1
        id = id or str(self.rows)
        if id in self._counters:
            return f"{id}-{self.rows}"
        if _COUNTER.fullmatch(id):
            self._counters.add(id)
        return id
