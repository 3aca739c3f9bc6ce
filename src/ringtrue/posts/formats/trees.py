"""The posts in one JSON record: itself, and the replies that are nested in it at any depth."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from ringtrue.core.schema import THREAD
from ringtrue.posts.fields import WEAK, named_for
from ringtrue.posts.formats.scan import cell
from ringtrue.posts.names import Row, given, key
from ringtrue.posts.paths import as_list, dig, steps_of

# These may as well be a task's solutions, so their items count only if they have an author or a time.
_VAGUE = ("answers", "responses", "thread")
_OF_A_THREAD = ("discussion", "turns", "utterances", "posts", "messages")  # or else what an agent was shown
_REPLIES = re.compile(
    r".*(?:replies|comments|children)(?:full|list|data|tree)?|reply(?:comment|list)|comment(?:list|tree)|kids|"
    "answers|responses"
)
_LISTS = frozenset(("posts", "messages", "data", "items", "results", "tweets", "statuses", "edges", "list"))
_OPENING = re.compile(
    r"(?:original|opening|root|seed|source|first)?(?:post|tweet)|submission|topic|question|op|opener|thread|root|story"
)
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
def shape_of(names: tuple[str, ...]) -> _Shape:
    fields = {
        role: found[0] for role in (*_ALIGNED, "parent_id", THREAD) if (found := named_for(role, names))
    }
    if key(fields.get("author", "")) in WEAK:
        del fields["author"]
    has_title = "title" in map(key, names)
    opens = has_title or THREAD in fields or any(map(is_opening, names))
    vague = (*_VAGUE, *(_OF_A_THREAD if opens else ()))
    replies = tuple(name for name in names if is_replies(name) or key(name) in vague)
    return _Shape(fields, replies, has_title and "author" in fields and not _lists_posts(names))


def _lists_posts(names: Iterable[str]) -> bool:
    """Beside such a list, a title is the thread's, and no post: the list has the opening post."""
    return any(key(name) in _OF_A_THREAD[1:] for name in names)


def is_replies(name: str) -> bool:
    return bool(_REPLIES.fullmatch(key(name)))


def is_opening(name: str) -> bool:
    return bool(_OPENING.fullmatch(key(name)))


def has_replies(record: Row) -> bool:
    """Or a place for them. Under a vague name, only a post that has an author has any."""
    shape = shape_of(tuple(record))
    is_signed = "author" in shape.fields or opening_post(record)
    return holds_any(record, [name for name in shape.replies if is_signed or is_replies(name)])


def opening_post(record: Row) -> Row | None:
    """The post of a record such as {"post": {...}, "comments": [...]}."""
    objects = [name for name, value in record.items() if type(value) is dict]
    name = next(filter(is_opening, objects), None)
    if name is None or not (
        _has_text(record[name]) or ("title" in record[name] and not _lists_posts(record))
    ):
        return None
    # Beside another object or a sentence, it may be only what that one answers.
    is_alone = len(objects) == 1 and not any(type(value) is str and " " in value for value in record.values())
    return record[name] if is_alone or holds_any(record, shape_of(tuple(record)).replies) else None


def holds_any(record: Row, names: Sequence[str]) -> bool:
    return any(type(record[name]) in (list, dict) for name in names)


def _are_replies(name: str, items: list[Row]) -> bool:
    return key(name) not in (*_VAGUE, *_OF_A_THREAD) or any(
        shape_of(tuple(item)).fields.keys() & {"author", "time"} for item in items
    )


def _has_text(record: Row) -> bool:
    fields = shape_of(tuple(record)).fields
    return "text" in fields and type(record[fields["text"]]) not in (dict, list)


class Trees:
    """`texts` and `ids` are the paths that a flag or a platform names for these.

    `lists` hold replies, though their names do not say so.
    """

    def __init__(
        self,
        texts: Sequence[str],
        ids: Sequence[str],
        lists: Sequence[str] = (),
        *,
        names_threads: bool = False,
    ) -> None:
        self._lists = lists
        self._texts, self._ids = list(filter(None, map(steps_of, texts))), list(map(steps_of, ids))
        self._has_bare_posts, self._names_threads = False, names_threads
        self._counters: set[str] = set()
        self._names: tuple[str, ...] = ()  # of the last record, with those of its text and its replies
        self._text = "\0"
        self._replies: tuple[str, ...] = ()
        self.rows = 0  # so far; a post without an id goes by its number

    def is_post(self, record: Row) -> bool:
        return _has_text(record) or self.has_named_text(record) or shape_of(tuple(record)).is_titled

    def has_named_text(self, record: Row) -> bool:
        return any(type(dig(record, steps)) is str for steps in self._texts)

    def shape(self, record: Row) -> _Shape:
        shape = shape_of(tuple(record))
        if more := self._lists and [name for name in self._lists if name in record]:
            return shape._replace(replies=(*shape.replies, *more))
        return shape

    def takes_whole(self, record: Row) -> bool:
        """Counts it if it is a post and no more. Most are, with the same fields as the one before."""
        if (names := tuple(record)) != self._names:
            self._names, (fields, self._replies, _) = names, self.shape(record)
            self._text = (
                "\0" if fields.get("text") == "message" and "data" in names else fields.get("text", "\0")
            )
        if type(record.get(self._text)) is not str or (self._replies and holds_any(record, self._replies)):
            return False
        self._has_bare_posts = True
        self.rows += 1
        return True

    def posts(self, record: Row) -> Iterator[Row]:
        shape = self.shape(record)
        is_post = self.is_post(record)
        # Among posts, a record with replies and no text is a post that was deleted.
        self._has_bare_posts |= is_post
        if not is_post and not (self._has_bare_posts and shape.replies and "id" in shape.fields):
            if opening := opening_post(record):
                # The record may say who wrote its post, and when.
                own = shape_of(tuple(opening)).fields
                twice = {field for role in own for field in named_for(role, record)}
                outer = {
                    name: value
                    for name, value in record.items()
                    if value is not opening and (name in shape.replies or name not in twice)
                }
                yield from self._tree(outer | opening | {name: record[name] for name in shape.replies})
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
        if type(value := as_list(value, "")) is dict:
            lists = (inner for name, inner in value.items() if name in _LISTS or is_replies(name))
            return next(filter(None, map(self._posts_in, lists)), [])
        if type(value) is not list:
            return []
        if any(type(item) is str and " " in item for item in value):
            return [{"text": item} for item in value if type(item) is str]
        items = [self._unwrapped(item) for item in value if type(item) is dict]
        return items if any(map(self.is_post, items)) else []

    def _unwrapped(self, item: Row) -> Row:
        inner = next((name for name in _WRAPPERS if type(item.get(name)) is dict), None)
        if inner is None or self.is_post(item):
            return item
        return {name: value for name, value in item.items() if name != inner} | item[inner]

    def _tree(self, root: Row) -> Iterator[Row]:
        fields: dict[str, Any] = dict(shape_of(tuple(root)).fields)
        if named := [name for name, *deeper in self._texts if not deeper and name in root]:
            fields["text"] = named[0]
        ids: dict[str | None, str] = {}  # as the file gives it -> as it is used
        waiting: list[tuple[Row, str | None]] = [(root, None)]
        while waiting:
            post, parent = waiting.pop()
            shape = self.shape(post)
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
            if (
                self._names_threads
                and (parent or any(replies.values()))
                and not root.get(fields.get("parent_id", ""))
            ):
                # Named here, since a later post may have a reply's number.
                row[given(THREAD)] = root.get(fields.get(THREAD, ""), next(iter(ids.values()), id))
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
