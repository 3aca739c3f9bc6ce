"""Where JSON of no known format has its posts, and what they take from the records that hold them."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import Any

import polars as pl

from ringtrue.core.schema import RUN, STEP, THREAD
from ringtrue.posts.fields import (
    COMMENTS,
    LINK,
    MESSAGES,
    NOT_POSTED,
    OTHER,
    PEOPLE,
    PERSON,
    POSTS,
    SAMPLE,
    THREADS,
    describes_a_person,
    kind_of,
    likely_texts,
    may_be_posted,
    named_for,
    rank,
    says,
    unwrapped,
)
from ringtrue.posts.formats.scan import cell
from ringtrue.posts.formats.trees import has_replies, is_opening, is_replies, opening_post, shape_of
from ringtrue.posts.names import EVERY_USUAL, SIMULATED, Row, given, key
from ringtrue.posts.paths import Steps, as_list, dig, is_choice, items_at

Way = tuple[str, ...]  # the fields that lead to a list, through any lists on the way

_OF_A_POST = ("text", "id", "author", "parent_id", "time")
_PAGES = "data items results list edges records rows statuses"
_LOGS = "log logs messages history chat"  # may be one discussion, or all that happened
_DISCUSSION = "utterances turns conversation dialog dialogue discussion transcript thread debate"
_MAY_ANSWER = "reply replies comment comments followups ups reactions interactions rebuttals descendants"
_MAX_DEPTH, _MAX_INHERITED = 6, 500


def flattened(record: Row, path: str = "") -> Row:
    """The plain fields in its objects that could fill a role, by their paths."""
    found: Row = {}
    for name, column, is_opened, is_wanted in _useful(path, tuple(record)):
        if type(value := record[name]) is dict:
            if is_opened:
                found |= flattened(value, f"{column}.")
        elif is_wanted and type(value) is not list:
            found[column] = value
    return found


@lru_cache(4096)
def _useful(path: str, names: tuple[str, ...]) -> list[tuple[str, str, bool, bool]]:
    fields = [
        (name, path + name, _is_opened(path + name), bool(path) and _is_wanted(path + name)) for name in names
    ]
    return [field for field in fields if field[2] or field[3]]


@lru_cache(1 << 14)
def _is_opened(path: str) -> bool:
    name = path.rpartition(".")[2]
    is_near = not unwrapped(f"{path}.") or says(name, f"{PERSON} {LINK} post comment message")
    return "." not in path or (is_near and path.count(".") < 3)


@lru_cache(1 << 14)
def _is_wanted(path: str) -> bool:
    inner, home = unwrapped(path), path.partition(".")[0]
    home = home if kind_of(home) in (POSTS, COMMENTS, MESSAGES) else ""
    if key(path) in EVERY_USUAL or any(
        rank(role, path, home) is not None for role in (*_OF_A_POST, "parent_text", THREAD)
    ):
        return True
    if key(path.rpartition(".")[2]) in ("title", "headline"):
        return path.count(".") == 1 and (is_opening(path.partition(".")[0]) or says(path, "article news"))
    is_clock = any(key(inner) in names for names in SIMULATED.values())
    is_link = says(inner, LINK) and not says(inner, "count url")
    return inner != path and (is_clock or is_link or says(inner, "action type kind") or "." not in inner)


def lists_in(records: Sequence[Row], way: Way = ()) -> dict[Way, list[Row]]:
    """Some items of each list of objects in these records, or in the objects within them."""
    found: dict[Way, list[Row]] = {}
    inner: dict[str, list[Row]] = {}
    for record in records:
        for name, value in islice(record.items(), 200):
            if type(value := as_list(value, name)) is dict:
                inner.setdefault(name, []).append(value)
            elif type(value) is list and len(found.get((*way, name), ())) < SAMPLE:
                some = value[:: len(value) // (2 * SAMPLE) + 1]
                items = [item for each in some for item in (each[:20] if type(each) is list else [each])]
                if kind_of(name) in (POSTS, COMMENTS, MESSAGES) or says(name, _DISCUSSION):
                    items = [{"text": item} if type(item) is str and " " in item else item for item in items]
                if objects := [item for item in items if type(item) is dict]:
                    found.setdefault((*way, name), []).extend(objects)
    for name, objects in inner.items() if len(way) < _MAX_DEPTH else ():
        found |= lists_in(objects, (*way, name))
    return found


class Survey:
    """The lists that hold posts, from a sample of records. `is_named` knows the names of --text."""

    def __init__(self, records: Sequence[Row], is_named: Callable[[str], bool]) -> None:
        self._is_named, self._fields = is_named, dict[Way, list[str]]()
        self.texts: dict[Way, list[str]] = {}  # each such list -> its fields with sentences, if none is usual
        self.replies: dict[Way, list[str]] = {}  # each such list -> those in its posts that hold more posts
        self._visit(records, ())
        usual = [
            way
            for way, names in self.texts.items()
            if way and (not names or kind_of(way[-1]) in (POSTS, COMMENTS))
        ]
        self.ways: list[Way] = [()] if () in self.texts else usual or list(self.texts)

    def text_of(self, way: Way) -> str:
        return next(iter(self.texts[way] or named_for("text", self._fields[way])), "title")

    def _visit(self, records: Sequence[Row], way: Way) -> None:
        self._fields[way] = list(
            dict.fromkeys(name for each in records[:20] for name in each | flattened(each))
        )
        lists = {
            own: items for own, items in lists_in(records).items() if not says(" ".join(own), NOT_POSTED)
        }
        # Beside all that a whole file holds, a field such as `comment` is a remark on the file.
        is_file = not way and len(records) == 1 and not has_replies(records[0])
        is_file = is_file and any(len(items) > 1 and kind_of(own[-1]) for own, items in lists.items())
        if any(self._has_text(record, is_deep=not lists) for record in records) and not is_file:
            self.texts[way] = []
            self.replies[way] = _further_posts(records, lists, list(filter(self._is_named, records[0])))
            return
        own = sentences_in(records)
        more = self.replies[way] = _further_posts(records, lists, own) if own else []
        replies = [
            item
            for inner, items in lists.items()
            if is_replies(inner[-1]) or inner[0] in more
            for item in items
        ]
        has_author = any("author" in shape_of(tuple(record)).fields for record in records)
        if own and replies and (has_author or not set(own).isdisjoint(sentences_in(replies))):
            self.texts[way] = own
            return
        # What an agent was shown is not what it wrote.
        is_shown = has_author and len(records) > 1 and not any(kind_of(inner[-1]) for inner in lists)
        if own and lists and (is_shown or all(says(inner[-1], "feed timeline examples") for inner in lists)):
            self.texts[way] = own
            return
        before = len(self.texts)
        is_log = any(self._has_text(record, is_deep=True) for record in records) and len(records) > 1
        for inner, items in lists.items() if len(way) < _MAX_DEPTH else ():
            if not is_log or all(dig(record, inner) is not None for record in records[:20]):
                self._visit(items, way + inner)
        if len(self.texts) == before:
            if any(self._has_text(record, is_deep=True) for record in records):
                self.texts[way] = []
            elif own and (not way or kind_of(way[-1]) != PEOPLE):
                self.texts[way] = own

    def _has_text(self, record: Row, *, is_deep: bool) -> bool:
        if shape_of(tuple(record)).is_titled or opening_post(record):
            return True
        fields = record | flattened(record) if is_deep else record
        is_status = type(record.get("data")) is list  # an API's `message` says how the request went
        return any(
            type(value) is str and (self._is_named(name) or rank("text", name) is not None)
            for name, value in fields.items()
            if not (is_status and name == "message")
        )


def _further_posts(posts: Sequence[Row], lists: dict[Way, list[Row]], texts: list[str]) -> list[str]:
    """The lists in which others write under these posts. What an agent was shown repeats other posts."""

    def said(rows: Sequence[Row]) -> list[str]:
        fields = ((row, shape_of(tuple(row)).fields) for row in rows)
        found = (row.get(own.get("text") or next(iter(texts), "")) for row, own in fields if "author" in own)
        return [text for text in found if type(text) is str and text]

    return [
        name
        for (name, *deeper), items in lists.items()
        if not (deeper or is_replies(name) or says(name, OTHER.removeprefix(LINK)))
        and (says(name, _MAY_ANSWER) or all(name in item for item in items))
        and (theirs := said(items))
        and (ours := said(posts))
        and len(set(theirs) - set(ours)) > 0.9 * len(theirs)
    ]


def lists_beside(records: Sequence[Row], way: Steps) -> list[str]:
    """Those with an item for each string at the end of the way, as `speakers` has for `utterances`."""
    found = (each for record in records for each in islice(items_at(record, way[:-1]), SAMPLE)) if way else ()
    holders = [each for each in found if type(each) is dict and type(each.get(way[-1])) is list]
    return [
        name
        for name in (holders[0] if holders else ())
        if name != way[-1]
        and all(type(each.get(name)) is list and len(each[name]) == len(each[way[-1]]) for each in holders)
        and all(type(item) not in (dict, list) for own in (name, way[-1]) for item in holders[0][own])
    ]


def sentences_in(records: Sequence[Row]) -> list[str]:
    values: dict[str, list[str]] = {}
    for record in records[:SAMPLE]:
        for name, value in islice((record | flattened(record)).items(), 200):
            if type(value) is str and may_be_posted(name):
                values.setdefault(name, []).append(value)
    return likely_texts({name: pl.Series(own, dtype=pl.String) for name, own in values.items()})


class Holders:
    """Follows a way to its items. Each inherits the fields of the records that hold it, and their thread."""

    def __init__(
        self, way: Steps, asked: Sequence[tuple[str, Steps]], file: str | None, beside: Sequence[str]
    ) -> None:
        """`asked` are the paths that options name. `file` is the file's name, if it is one record."""
        self._way, self._asked, self._file, self._beside = way, asked, file, beside
        self._count = 0
        self._judged: dict[object, tuple[dict[str, str], bool]] = {}  # by the fields of holder and items

    def items(self, record: Row) -> Iterator[tuple[Any, Row]]:
        return self._within(record, 0, {})

    def _within(self, holder: Any, start: int, above: Row) -> Iterator[tuple[Any, Row]]:
        value, end = holder, start
        while end < len(self._way):
            step, end = self._way[end], end + 1
            value = dig(value, (step,))
            if end == len(self._way) or not is_choice(self._way[end]):
                is_named = type(value) is dict and end < len(self._way) and self._way[end] in value
                if type(value := value if is_named else as_list(value, str(step))) is list:
                    break
        if type(value) is not list:
            if value is not None:
                yield value, above
            return
        groups = value if value and all(type(each) is list for each in value) else [value]
        shared = above | self._inherited(holder, start, end, groups[0], above)
        beside = (
            self._lists_beside(holder, start, len(value)) if self._beside and end == len(self._way) else {}
        )
        for group in groups:
            own = shared | self._thread({}, shared) if groups is value and are_turns(group) else shared
            if end < len(self._way):
                for item in group:
                    yield from self._within(item, end, own)
            elif beside:
                rows = (
                    own | dict(zip(beside, cells, strict=True))
                    for cells in zip(*beside.values(), strict=True)
                )
                yield from (each for each in zip(group, rows, strict=False) if each[0] is not None)
            else:
                yield from [(item, own) for item in group if item is not None]

    def _lists_beside(self, holder: Row, start: int, count: int) -> dict[str, list[Any]]:
        lists = {name.removesuffix("s"): dig(holder, (*self._way[start:-1], name)) for name in self._beside}
        return {name: each for name, each in lists.items() if type(each) is list and len(each) == count}

    def _inherited(self, holder: Row, start: int, end: int, items: list[Any], above: Row) -> Row:
        if type(holder) is not dict:
            return {}
        fields = {
            field: value
            for field, value in (holder | flattened(holder)).items()
            if value is not None and type(value) not in (dict, list)
        }
        shape = (
            start,
            tuple(fields),
            frozenset([tuple(item) for item in items[:SAMPLE] if type(item) is dict]),
        )
        if shape not in self._judged:
            self._judged = {} if len(self._judged) > 4096 else self._judged
            self._judged[shape] = self._judge(tuple(fields), start, end, items)
        columns, is_thread = self._judged[shape]
        shared = {
            columns[field]: value
            for field, value in fields.items()
            if type(value) is not str or len(value) <= _MAX_INHERITED or field == "title"
        }
        for path, steps in self._asked:
            if steps[:start] == self._way[:start] and steps[start:end] != self._way[start:end]:
                value = dig(holder, steps[start:])
                if value is not None and type(value) not in (dict, list):
                    shared[path] = value
        if is_thread:
            roles = {role: fields[field] for role, field in shape_of(shape[1]).fields.items()}
            shared |= self._thread(roles, above, is_file=not start and self._file is not None)
            if is_replies(str(self._way[end - 1])):
                answered = [fields[name] for name in fields if is_opening(name) and " " in str(fields[name])]
                if text := next(iter(answered), fields.get("title")):
                    shared[given("parent_text")] = text
        return shared

    def _judge(
        self, fields: tuple[str, ...], start: int, end: int, items: list[Any]
    ) -> tuple[dict[str, str], bool]:
        """The column for each field of a holder, and whether it is a thread and no person, round or run."""
        name, listed = str(self._way[start - 1]) if start else "record", str(self._way[end - 1])
        roles, is_file = shape_of(fields).fields, not start and self._file is not None
        theirs = {
            field for item in items[:SAMPLE] if type(item) is dict for field in (*item, *flattened(item))
        }
        is_signed = bool(named_for("author", theirs))
        is_writer = "author" in roles and not is_signed and not is_replies(listed)
        is_person = is_writer or kind_of(name) == PEOPLE or (describes_a_person(fields) and not is_signed)
        clocks = {role for role in SIMULATED for field in fields if key(field) in SIMULATED[role]}
        is_round = says(name, "rounds steps ticks timesteps days") or (STEP in clocks and "id" not in roles)

        def column(field: str) -> str:
            role = next((role for role in _OF_A_POST if rank(role, field) is not None), None)
            if is_person and role in ("id", "author"):
                return field if role == "author" and key(field) != "name" else f"agent_{key(field)}"
            if role == "id" and says(name, "runs"):
                return RUN
            # A thread's id or date is not that of its posts.
            return f"{name}_{field}" if role and not (is_round and role == "time") else field

        columns = {field: column(field) for field in fields}
        if THREAD in roles or kind_of(name) == THREADS:
            return columns, True
        if is_person or is_round or kind_of(listed) == PEOPLE:
            return columns, False
        is_one_of_many = not (is_file or RUN in clocks or RUN in columns.values())
        listed = str(self._way[-1]) if is_file and says(listed, "rounds") else listed
        is_thread = _is_thread(
            listed, items, theirs, is_titled="title" in fields, is_one_of_many=is_one_of_many
        )
        return columns, is_thread or (is_replies(listed) and "id" in roles)

    def _thread(self, roles: Row, above: Row, is_file: bool = False) -> Row:
        self._count += 1
        name = cell(roles.get(THREAD, roles.get("id")))
        name = name or (self._file if is_file else str(self._count))
        # Each topic or board may number its threads from 1.
        return {given(THREAD): f"{above[given(THREAD)]}:{name}" if given(THREAD) in above else name}


def _is_thread(
    listed: str, items: list[Any], fields: set[str], *, is_titled: bool, is_one_of_many: bool
) -> bool:
    """Of a list whose holder does not say what it is. `fields` are those of its items."""
    is_linked = any(says(field, LINK) or rank(THREAD, field) is not None for field in fields)
    is_linked |= any(has_replies(item) for item in items[:SAMPLE] if type(item) is dict)
    is_linked = is_linked or (not is_one_of_many and _are_linked(items))
    is_mixed = is_linked or any(says(field, "action event") for field in fields)
    if is_replies(listed):
        return is_titled or is_one_of_many
    if says(listed, _DISCUSSION):
        return is_one_of_many or not _are_linked(items)
    if says(listed, _LOGS):
        has_speakers = any(rank("author", field) is not None for field in fields)
        return not is_mixed and (is_one_of_many or has_speakers)
    is_known = is_one_of_many or (is_titled and kind_of(listed) != THREADS)
    return is_known and not is_mixed and not says(listed, _PAGES)


def _are_linked(items: Sequence[Any]) -> bool:
    """Whether most of them name a parent, so that their links show the threads."""
    rows = [item | flattened(item) for item in items[:SAMPLE] if type(item) is dict]
    ids = {cell(row[field]) for row in rows for field in named_for("id", row)[:1]}
    for field in dict.fromkeys(field for row in rows for field in row if rank("id", field) is None):
        values = [value for row in rows if (value := cell(row.get(field))) not in (None, "", "-1")]
        if len(rows) / 2 < len(values) < len(rows) and (says(field, LINK) or ids.issuperset(values)):
            return True
    return False


def are_turns(items: Sequence[Any]) -> bool:
    """Of a list among lists: whether it is a discussion, and no page of results, whose posts have ids."""
    fields = [field for item in items[:SAMPLE] if type(item) is dict for field in item]
    return not any(
        re.search(r"(?i)(?:^|_)id(?:_str)?$", field) and rank("id", field) is not None for field in fields
    )
