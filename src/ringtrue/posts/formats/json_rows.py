"""From JSON records to rows: which format they are in, where their posts are, and which fields to take."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from itertools import chain, islice, tee
from pathlib import Path
from typing import Any

import polars as pl

from ringtrue.core.errors import InputError
from ringtrue.core.schema import POST_COLUMNS, RUN, STEP, THREAD
from ringtrue.posts.fields import PEOPLE, are_edges, is_listed, kind_of, posts_and_comments
from ringtrue.posts.formats.nesting import (
    Holders,
    Survey,
    Way,
    are_turns,
    flattened,
    lists_beside,
    lists_in,
    sentences_in,
)
from ringtrue.posts.formats.scan import Scan, Table, cell, in_batches, whole
from ringtrue.posts.formats.trees import Trees, opening_post
from ringtrue.posts.names import (
    ERRORS,
    EVERY_NAME,
    EVERY_USUAL,
    PLACE,
    SIMULATED,
    SKIP,
    USUAL,
    Row,
    find,
    given,
    key,
    listing,
)
from ringtrue.posts.opening import stem
from ringtrue.posts.paths import Steps, as_list, dig, is_choice, items_at, last_list, leaves, steps_of
from ringtrue.posts.platforms import reddit
from ringtrue.posts.platforms.catalogue import CODED, DECLARED, REPOSTS
from ringtrue.posts.platforms.declaration import Coded, Declared, entries
from ringtrue.posts.platforms.generated import GENERATED
from ringtrue.posts.request import Request

# Its place, its value, its rough size in characters, and whether it is a whole line or document.
Record = tuple[int, Any, int, bool]

_SAMPLE, _SMALL = 50, 50_000  # records, and characters
_THREAD, _PARENT = given(THREAD), given("parent_id")
_MARKS = [path for drop in REPOSTS for path in drop.fields.split() if len(steps_of(path)) > 1]


def scan_records(records: Iterator[Record], name: str, unit: str, request: Request) -> Scan:
    first = list(islice(records, _SAMPLE))
    is_one = len(first) == 1 and first[0][3]
    if is_one and type(keyed := as_list(first[0][1], "")) is list:
        first = [(n, item, first[0][2] // len(keyed), False) for n, item in enumerate(keyed, 1)]
    elif (
        sum(size for _, _, size, _ in first) < _SMALL
    ):  # a log may start with many actions that write nothing
        first += islice(records, 20 * _SAMPLE)
    file = stem(Path(name)) if is_one and len(first) == 1 else None
    surveyed = [value for _, value, _, _ in first if type(value) is dict]
    records, where, first = chain(first, records), f"{name}, {unit}", first[:_SAMPLE]
    raw = [value for _, value, _, _ in first if type(value) is dict]
    objects = [value for _, value, _, _ in islice(_opened(iter(first)), _SAMPLE) if type(value) is dict]
    format = "JSON Lines" if unit == "line" else "JSON"
    is_posts_table = bool(objects) and set(POST_COLUMNS) <= objects[0].keys()
    coded = next((each for each in CODED if any(map(each.recognises, objects))), None)
    if coded and not is_posts_table and not _loses_roles(coded, objects):
        fields = {found for asked in request.asked for found in _fields(asked, objects)}
        fields |= {name for each in objects for name in each if key(name) in (RUN, *SIMULATED[STEP])}
        batches = in_batches(_coded_rows(_opened(records), where, coded, sorted(fields)), name)
        return Scan(coded.name, batches, unit, is_platform=True, global_ids=coded.global_ids)
    # A researcher's own table may keep the model's whole answer, or its prompt, beside the text.
    has_text = any(type(record.get(name)) is str for record in raw for name in _text_fields(record, request))
    # A path such as `messages[-1].content` takes one text of each conversation.
    takes_one = any(
        type(dig(record, steps_of(path))) is str for record in raw for path in request.options.text
    )
    formats = [
        each
        for each in DECLARED
        if not (has_text and each in GENERATED and each.within) and not (takes_one and each.unpack)
    ]
    declared = None if is_posts_table else _declared(raw, formats)
    paths = [steps_of(path) for path in request.options.text if "." in path or "[" in path]
    is_placed = (
        is_posts_table or declared or any(next(items_at(each, path), None) for each in raw for path in paths)
    )
    survey = Survey([] if is_placed else surveyed, lambda field: key(field) in request.text_keys)
    ways, notes = _chosen(survey, name, request)
    if declared is None and not is_posts_table:
        # Its posts may be wrapped, as in {"statuses": [...]}.
        posts = _Reader(None, request, raw, survey, ways[0], file).posts(iter(first), where)
        declared = _declared([post for _, post, _, _ in islice(posts, _SAMPLE)], formats)
    readers = [_Reader(declared, request, raw, survey, way, file) for way in ways]
    if file and readers[0].way and not declared:
        people = (
            way for way in lists_in(raw) if kind_of(way[-1]) == PEOPLE and way != readers[0].way[: len(way)]
        )
        readers += [_Reader(None, request, raw, survey, way, file) for way in islice(people, 1)]
    if readers[0].way and not declared:
        home = tuple(map(str, readers[0].way[:-1]))
        holders = [each for record in raw for each in items_at(record, home) if type(each) is dict]
        edges = (
            home + way
            for way, items in lists_in(holders[:_SAMPLE]).items()
            if are_edges(way[-1], items[0]) and not sentences_in(items) and home + way != readers[0].way
        )
        readers += [_Reader(None, request, raw, survey, way, file) for way in islice(edges, 1)]
    samples = [each.sample(first, where, raw) for each in readers]
    reader, tables = readers[0], dict[str, Table]()
    for each, own in zip(readers, tee(records, len(readers)), strict=True) if len(readers) > 1 else ():
        table = whole(in_batches(each.rows(own, where), name), name)
        if each is not reader and each.way not in survey.texts:
            table = table.drop(each.inherited - {_THREAD}, strict=False)
        tables[str(each.way[-1])] = (
            table if file else table.with_columns(record=table[PLACE].cast(pl.String))
        ).head
    return Scan(
        declared.name if declared else format,
        in_batches(reader.rows(records, where), name),
        unit,
        [] if declared else notes,
        global_ids=bool(declared and declared.global_ids),
        declared=declared,
        working=reader.working,
        inherited=reader.inherited,
        tables=tables,
        piece="record" if tables and not file else None,
        nested=(nested := _paths(samples[0])),
        whole=nested if samples[0][:_SAMPLE] == raw else _paths(raw or samples[0]),
    )


def _loses_roles(coded: Coded, records: Sequence[Row]) -> bool:
    """A simulator may imitate a platform's records, but for its own names of the author, parent or time."""
    try:
        rows = [
            row for record in records for row in islice(coded.posts(record), _SAMPLE) if not row.get(SKIP)
        ]
    except (AttributeError, LookupError, TypeError, ValueError):
        return False
    names = {
        name for record in records for name, value in record.items() if value and type(value) in (str, int)
    }
    return bool(rows) and any(
        any(is_listed(roles[0], name) for name in names)
        and all(row.get(role) is None for row in rows for role in roles)
        for roles in (("author",), ("time",), ("parent_id", "parent_text"))
    )


def _chosen(survey: Survey, name: str, request: Request) -> tuple[list[Way], list[str]]:
    """The lists to read, with the one of posts before those of comments; and what to say of them."""
    paths = {way: ".".join(way) for way in survey.ways}
    if not any(paths):
        return [()], []
    ways: list[Way] = survey.ways
    if len(ways) > 1:
        chosen = posts_and_comments([way[-1] for way in ways])
        if not (ways := [way for last in chosen for way in ways if way[-1] == last]) or len(ways) > len(
            chosen
        ):
            texts = (f"{paths[way]}[].{survey.text_of(way)}" for way in survey.ways)
            raise InputError(
                f"{name} has several lists that could hold the posts: {listing(texts, 8)}. "
                "Name one by its path, with --text."
            )
    others = [f"{'.'.join(way)}[].{survey.text_of(way)}" for way in survey.texts if way not in ways]
    unread = f" The texts in {listing(others, 5)} were not read; --text takes such a path." if others else ""
    return ways, [f"Its posts are the items of {listing(paths[way] for way in ways)}.{unread}"]


def is_one_post_a_line(scan: Scan) -> bool:
    return scan.format in ("JSON Lines", reddit.FORMAT.name)


def _text_fields(record: Row, request: Request) -> list[str]:
    return [name for name in record if key(name) in request.text_keys]


def _fields(asked: str, objects: Sequence[Row]) -> list[str]:
    named = [found for record in objects if (found := find(asked, record))]
    return named or [asked for record in objects if dig(record, steps_of(asked)) is not None]


def _paths(records: Sequence[Row]) -> dict[str, pl.Series]:
    """Some values of each field, by its path."""
    values: dict[str, list[str | None]] = {}
    for path, value in islice((leaf for record in records for leaf in leaves(record)), 20_000):
        if not path.startswith("\0") and (path in values or len(values) < 300):
            values.setdefault(path, []).append(cell(value))
    return {path: pl.Series(found, dtype=pl.String) for path, found in values.items()}


def _declared(records: Sequence[Row], formats: Sequence[Declared]) -> Declared | None:
    # Zeeschuimer wraps whatever a site sent in a record of its own.
    is_captured = any("source_platform" in record and type(record.get("data")) is dict for record in records)
    items = [record.get("data") for record in records] if is_captured else records

    @lru_cache(None)
    def values(path: str) -> list[str] | None:
        *way, name = steps_of(path)
        holders = (holder for item in items for holder in islice(items_at(item, tuple(way)), _SAMPLE))
        found = [holder[name] for holder in holders if type(holder) is dict and name in holder]
        return [str(value) for value in found if type(value) not in (dict, list)] if found else None

    found = next((each for each in formats if each.is_shown_by(values)), None)
    if found and is_captured:
        return replace(found, name=f"Zeeschuimer, {found.name}", within="data")
    return found


def _opened(records: Iterator[Record]) -> Iterator[Record]:
    for record in records:
        place, value, size, is_whole = record
        if type(value) is list:
            yield from ((place, item, size // len(value), False) for item in value)
        elif not is_whole or (type(value) is dict and type(value.get("text", value.get("body"))) is str):
            yield record
        else:
            items = _unwrapped(value)
            # The records of a document are numbered; those of a line share its number.
            yield from ((place or n, item, size // len(items), False) for n, item in enumerate(items, 1))


def _unwrapped(value: Any) -> list[Any]:
    """The records of an object that wraps one list, or of a table saved by column or by id."""
    if not isinstance(value, dict) or not value or any(each.recognises(value) for each in CODED):
        return [value]
    parts = list(value.values())
    if any(key(name) in EVERY_USUAL for name in value):
        if all(isinstance(part, list) and len(part) == len(parts[0]) for part in parts):
            return [dict(zip(value, row, strict=True)) for row in zip(*parts, strict=True)]
        if all(isinstance(part, dict) and part.keys() == parts[0].keys() for part in parts) and _are_labels(
            parts
        ):
            return [{name: column[row] for name, column in value.items()} for row in parts[0]]
        # Beside its `data`, an API's `message` says how the request went.
        own = value.keys() - {"message"} if type(value.get("data")) is list else value
        if any(isinstance(value[name], str) and key(name) in EVERY_USUAL for name in own):
            return [value]
    lists = [part for part in parts if isinstance(part, list) and part]
    is_wrapper = len(lists) == 1 and (len(parts) == 1 or isinstance(lists[0][0], dict))
    return lists[0] if is_wrapper and not opening_post(value) else [value]


def _are_labels(columns: list[Row]) -> bool:
    """Whether the names within these objects are the labels of rows, and not fields."""
    if len(columns) == 1:
        return all(any(map(str.isdigit, label)) for label in columns[0])
    return EVERY_NAME.isdisjoint(map(key, columns[0]))


def _depth_of_tree(sample: Sequence[Row], steps: Steps) -> int:
    """How many steps lead to the object that holds the text, if it holds replies too; else 0."""
    for post in (dig(record, steps[:-1]) for record in sample):
        if steps[:-1] and type(post) is dict and len(list(Trees([str(steps[-1])], []).posts(post))) > 1:
            return len(steps) - 1
    return 0


class _Reader:
    """Finds the posts of records that need no code, and takes from each the fields that are wanted."""

    def __init__(
        self,
        declared: Declared | None,
        request: Request,
        sample: Sequence[Row],
        survey: Survey,
        way: Way,
        file: str | None,
    ) -> None:
        self._declared, self._request, self._file = declared, request, file
        self.way: Steps = way  # to posts that inherit, as those of a format's own lists do not
        self._is_log = () in survey.texts and not file  # in which a list is no wrapper of posts
        self._texts = survey.texts.get(way, [])
        self._lists = [] if declared else survey.replies.get(way, [])
        self._within = [steps_of(path) for path in (declared.within if declared else "").split()]
        self._within = [way] if way else self._within
        if any(is_choice(inner[0]) for inner in map(self._inner, request.options.text) if inner):
            self._within = []  # `choices[0].text` takes one of each record
        self._named_text = ""
        for path in request.options.text if not self._within and not (declared and declared.unpack) else ():
            steps = steps_of(path)
            count = max((last_list(record, steps) for record in sample), default=0)
            if count := count or _depth_of_tree(sample, steps):
                self._within, self._named_text, self.way = [steps[:count]], path, steps[:count]
                break
        self._beside = lists_beside(sample, self.way)
        self._paths: dict[str, tuple[bool, Steps]] = {}  # column -> is it the holder's field, and its steps
        self._keeps_objects = False
        self.working, self.inherited = frozenset[str](), set[str]()  # as in `Scan`

    def _trees(self) -> Trees:
        """Starts a pass through the records."""
        asked = [(path, steps_of(path)) for path in self._request.asked if "." in path]
        self._holders = Holders(self.way, asked, self._file, self._beside)

        def paths(role: str) -> list[str]:
            own = entries(self._declared.fields.get(role, "")) if self._declared else []
            named = (part for name in self._request.named[role] for part in name.split("+"))
            return [*(".".join(map(str, self._inner(path) or ())) or path for path in named), *dict(own)]

        return Trees(paths("text") or self._texts, paths("id"), self._lists, names_threads=not self._declared)

    def _inner(self, path: str) -> Steps | None:
        """A path that starts at the holder of the posts, from the post on."""
        steps = steps_of(path)
        return next((steps[len(way) :] for way in self._within if steps[: len(way)] == way), None)

    def posts(self, records: Iterator[Record], where: str) -> Iterator[tuple[int, Row, Row, int]]:
        """Each with its place, the record that holds it, and its rough size."""
        trees = self._trees()
        for number, record in enumerate(records, 1):
            yield from self._posts_of(record, number, trees, where)

    def _posts_of(
        self, record: Record, number: int, trees: Trees, where: str
    ) -> Iterator[tuple[int, Row, Row, int]]:
        place, value, size, _ = record
        try:
            items = self._items(record, number, trees)
        except (AttributeError, KeyError, TypeError) as error:
            raise _unreadable(f"{where} {place or 1:,}", "conversation", error) from error
        before: Row | None = None
        for count, (item, shared) in enumerate(items, 1):
            if type(item) is str or item is None or item != item:  # pandas writes NaN for a missing post
                item = {self._named_text or "text": cell(item)}
            elif type(item) is not dict:
                raise InputError(
                    f"{where} {place or count:,}: this is neither an object nor a string. Give one a post."
                )
            share = size // len(items)
            if shared is not before:
                self.inherited |= shared.keys() - item.keys()
                before, thread = shared, {_THREAD: shared[_THREAD]} if _THREAD in shared else {}
            for post in (item,) if trees.takes_whole(item) else trees.posts(item):
                if _PARENT in post:
                    # It answers a post, and not the title. A thread that holds whole trees is still one.
                    post |= {given("parent_text"): None} if given("parent_text") in shared else {}
                yield place or count, {**shared, **post, **thread} if shared else post, value, share
                share = 0

    def _items(self, record: Record, number: int, trees: Trees) -> Sequence[tuple[Any, Row]]:
        """Each with what it inherits."""
        value = record[1]
        if type(value) is list and all(type(item) is dict for item in value):
            return [
                (item, shared)
                for shared in [{given(THREAD): number} if are_turns(value) else {}]
                for item in value
            ]
        if type(value) is dict and self.way and (items := list(self._holders.items(value))):
            return items
        return [(item, {}) for item in self._bare_items(record, number, trees)]

    def _bare_items(self, record: Record, number: int, trees: Trees) -> Sequence[Any]:
        value, declared = record[1], self._declared
        if type(value) is not dict:
            return [value]
        if declared and declared.unpack:
            return list(declared.unpack(value, number))
        if items := [item for way in self._within if not self.way for item in items_at(value, way)]:
            return items
        if self._named_text or (self.way and not trees.is_post(value)):
            is_empty = any(
                type(holder) is dict and holder.get(self.way[-1]) == []
                for holder in items_at(value, self.way[:-1])
            )
            return (
                []
                if is_empty and not self._named_text
                else [{SKIP: "failed request" if value.get("error") else "no text"}]
            )
        if any(dig(value, way) == [] for way in self._within):
            return []
        if (
            "custom_id" in value
            or type(value.get("text")) is str
            or trees.has_named_text(value)
            or self._is_log
        ):
            return [value]
        return [item for _, item, _, _ in _opened(iter([record]))]

    def sample(self, first: Sequence[Record], where: str, holders: Sequence[Row]) -> list[Row]:
        posts = [post for _, post, _, _ in islice(self.posts(iter(first), where), 4 * _SAMPLE)]
        self._choose_fields(posts, holders)
        return posts

    def _choose_fields(self, sample: Sequence[Row], holders: Sequence[Row]) -> None:
        """Settle which nested fields become columns."""
        declared = self._declared
        plain = {name for post in sample for name, value in post.items() if type(value) is not dict}
        deep = cache(lambda: {path for post in sample[:_SAMPLE] for path, _ in leaves(post)} - plain)
        for path in declared.paths if declared else ():
            if path.startswith("^") or len(steps_of(path)) > 1:
                self._paths[path] = (path.startswith("^"), steps_of(path.lstrip("^")))
        heads = {name for post in sample for name in post}
        self._paths |= {path: (False, steps_of(path)) for path in _MARKS if steps_of(path)[0] in heads}
        self.working = frozenset(self._paths) - set(self._request.asked)
        for path in self._request.asked:
            if (inner := self._inner(path)) and not is_choice(inner[0]):
                self._paths[path] = (False, inner)
            elif (self._named_text or not find(path, plain)) and path != self._named_text:
                is_exact = any(dig(post, steps_of(path)) is not None for post in sample[:_SAMPLE])
                steps = steps_of(path if is_exact else find(path, sorted(deep())) or path)
                if any(dig(holder, steps) is not None for holder in holders) and (
                    self._within or all(dig(post, steps) is None for post in sample)
                ):
                    self._paths[path] = (True, steps)
                elif len(steps) > 1 and steps[0] in heads:
                    self._paths[path] = (False, steps)
        # Objects are columns of a flat table. In a file that is nested throughout, they are its bulk.
        texts = [steps_of(path) for path in self._request.options.text]
        is_flat = any(key(name) in USUAL["text"] for name in plain if name != "response" or not declared)
        is_flat = all(len(steps) <= 2 for steps in texts) if texts else is_flat or bool(self._request.wide)
        self._keeps_objects = is_flat and not (declared and declared.within == "data")

    def rows(self, records: Iterator[Record], where: str) -> Iterator[tuple[Row, int]]:
        request, paths = self._request, self._paths.items()
        wanted, is_declared = EVERY_USUAL | set(map(key, request.asked)), bool(self._declared)
        is_wanted = lru_cache(4096)(lambda outer, name: key(f"{outer}.{name}") in wanted)
        is_asked = not set(request.asked) <= self._paths.keys()
        # An object may be a mark, or be asked for whole.
        marks = [drop.fields for drop in (*REPOSTS, *(self._declared.drops if self._declared else ()))]
        needed = {*" ".join(marks).split(), *ERRORS, *request.asked}

        def row_of(post: Row, holder: Row) -> Row:
            row, kinds = post, set(map(type, post.values()))
            if dict in kinds:
                row = post | ({} if is_declared else flattened(post))
                if is_declared or is_asked:
                    row |= {
                        f"{outer}.{name}": inner
                        for outer, value in post.items()
                        if type(value) is dict
                        for name, inner in value.items()
                        if is_wanted(outer, name)
                    }
            if not self._keeps_objects and (dict in kinds or list in kinds):
                row = {n: value for n, value in row.items() if type(value) not in (dict, list) or n in needed}
            for column, (is_holders, steps) in paths:
                if (value := dig(holder if is_holders else post, steps)) is not None or (
                    column in self.working and column not in post
                ):
                    row[column] = value
            return row

        trees = self._trees()
        is_flat = not (self._within or (self._declared and self._declared.unpack))
        is_plain = self._keeps_objects and not paths
        for number, record in enumerate(records, 1):
            place, value, size, _ = record
            if is_flat and type(value) is dict and trees.takes_whole(value):
                row = value if is_plain and dict not in map(type, value.values()) else row_of(value, value)
                row[PLACE] = place or 1
                yield row, size
                continue
            for place, post, holder, size in self._posts_of(record, number, trees, where):
                row = row_of(post, holder)
                row[PLACE] = place
                yield row, size


def _coded_rows(
    records: Iterator[Record], where: str, coded: Coded, fields: list[str]
) -> Iterator[tuple[Row, int]]:
    """`fields` are those of the export's own that an option names."""
    for place, record, size, _ in records:
        try:
            for row in coded.posts(record):
                row[PLACE] = place or 1
                for name in fields:
                    row.setdefault(name, record[name] if name in record else dig(record, steps_of(name)))
                yield row, size
                size = 0
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise _unreadable(f"{where} {place:,}", coded.name, error) from error


def _unreadable(where: str, format: str, error: Exception) -> InputError:
    cause = f"it lacks the field {error}" if isinstance(error, KeyError) else "a field has another type"
    return InputError(f"{where}: this {format} record cannot be read, since {cause}. Mend or remove it.")
