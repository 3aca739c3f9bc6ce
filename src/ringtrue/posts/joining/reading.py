"""Any input as the posts table."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from ringtrue.core.errors import InputError
from ringtrue.core.files import expanded
from ringtrue.core.options import flag
from ringtrue.core.progress import note
from ringtrue.core.record import InputRecord
from ringtrue.core.schema import MAX_POSTS, POST_COLUMNS, ROLE_COLUMNS, STEP, THREAD
from ringtrue.core.words import counted
from ringtrue.posts.formats.scan import too_many
from ringtrue.posts.joining.mending import mend_parents
from ringtrue.posts.joining.own_words import (
    DELETED,
    RETWEET,
    SILENCE,
    leave_out_marked,
    mark_real,
    say_kept,
    without_silences,
)
from ringtrue.posts.joining.parents import join_threads
from ringtrue.posts.joining.parts import Part, add_own_columns, by_part, names_of, read_part
from ringtrue.posts.joining.periods import check_cut, cut_into_periods
from ringtrue.posts.joining.threads import apart_by_run, find_whole_threads, name_whole_threads, with_threads
from ringtrue.posts.names import ACCOUNT, SKIP, find, listing
from ringtrue.posts.opening import stem
from ringtrue.posts.options import ROLES, Data, ReadOptions
from ringtrue.posts.platforms.research import CHAT_FORMAT, CHAT_HUMAN
from ringtrue.posts.request import Request
from ringtrue.posts.rows.filters import repeats
from ringtrue.posts.rows.post_tables import check_tables
from ringtrue.posts.text.prepare import is_silent


@dataclass(frozen=True)
class Reading:
    posts: pl.DataFrame
    inputs: list[InputRecord]


def read_posts(data: Data, options: ReadOptions) -> Reading:
    return read_request(data, Request(options, drops_silences=True))


def read_real(data: Data, options: ReadOptions, *, needs_time: bool = False) -> Reading:
    """The posts that a simulation is to imitate. With `needs_time`, an unreadable date is an error."""
    request = Request(options, needs_time=needs_time)
    return _reading(as_real(read_parts(data, "posts", request)), request)


def read_request(data: Data, request: Request) -> Reading:
    parts = read_parts(data, "posts", request)
    say_kept(parts)
    return _reading(parts, request)


def _reading(parts: list[Part], request: Request) -> Reading:
    check_names(parts, request)
    posts = assemble(parts, request)
    if period := request.options.period:
        (posts,) = cut_into_periods([posts], period)
        check_cut(posts, names_of(parts), period)
    tell(parts)
    return Reading(posts, [part.record for part in parts])


def as_real(parts: list[Part]) -> list[Part]:
    """Of an input that is to hold real people's posts only."""
    for part in parts:
        if part.record["format"] == CHAT_FORMAT:
            part.drop(part.posts["source"] != CHAT_HUMAN, "synthetic")
        elif len(sources := part.sources) > 1:
            part.record["notes"].append(
                f"All of it counts as real, although it has several sources: {listing(sources, 5)}. "
                "`ringtrue convert --where source=NAME` keeps one."
            )
        part.is_real = True
    mark_real(parts)
    return parts


def files_of(data: object) -> list[Path]:
    """The files that `data` names: none if it is a frame or a list of posts."""
    items = [data] if isinstance(data, str | os.PathLike) else data
    if not isinstance(items, list | tuple):
        return []
    if items is data and not any(isinstance(item, os.PathLike) for item in items):
        return []
    if not all(isinstance(item, str | os.PathLike) and "\0" not in os.fspath(item) for item in items):
        raise InputError("A list of files holds something that is no file's name. Give each as a Path.")
    return list(map(expanded, items))


def labels(files: Sequence[Path]) -> list[str]:
    """Each file's stem, with as much of its path as tells it from the others."""
    places = [os.path.abspath(file) for file in files]  # noqa: PTH100 (a link keeps its own name)
    if twice := [file for file, place in zip(files, places, strict=True) if places.count(place) > 1]:
        raise InputError(f"{twice[0]} is given twice. Name it once.")
    paths = list(map(Path, places))
    spellings = [
        [stem(path), f"{path.parent.name}/{stem(path)}", path.name, str(file)]
        for path, file in zip(paths, files, strict=True)
    ]
    return [
        next(name for level, name in enumerate(own) if [other[level] for other in spellings].count(name) == 1)
        for own in spellings
    ]


def read_parts(data: object, name: str, request: Request) -> list[Part]:
    """`name` is for a frame or a list, which has none."""
    parts = _parts(data, name, request)
    tell_namesakes_apart(parts)
    mend_parents(parts)
    parent_ids = pl.concat(part.posts["parent_id"] for part in parts)
    for part in parts:
        part.sieve.see_parents(parent_ids)
    find_whole_threads(parts, request)
    return parts


def _parts(data: object, name: str, request: Request) -> list[Part]:
    if files := files_of(data):
        return [
            read_part(file, str(file), label, request)
            for file, label in zip(files, labels(files), strict=True)
        ]
    if isinstance(data, list | tuple) and data and all(hasattr(item, "columns") for item in data):
        return [read_part(item, f"{name} {n}", str(n), request) for n, item in enumerate(data, 1)]
    if (
        isinstance(data, list | tuple)
        and data
        and all(isinstance(item, str) and _is_file(item) for item in data[:20])
    ):
        raise InputError(
            f"A list of strings is posts, but {data[0]!r} is a file. "
            f"Give files as Paths: [Path({data[0]!r}), ...]."
        )
    return [read_part(data, name, name, request)]


def _is_file(text: str) -> bool:
    return "." in text and os.path.isfile(text)  # noqa: PTH113 (Path's raises for a long text)


def check_names(parts: Sequence[Part], request: Request) -> None:
    """A column that one input lacks is normal. One that all lack is a slip."""
    if not any(part.columns for part in parts):
        return
    options, columns = request.options, list(dict.fromkeys(name for part in parts for name in part.columns))
    given = {flag(option): getattr(options, option) for option in ROLES} | {
        "--source": request.named["source"]
    }
    missing = [
        (option, names)
        for option, names in given.items()
        if names and not any(name.lower() == "none" or find(name, columns) for name in names)
    ]
    missing += [
        ("--where", (condition.column,))
        for condition in options.where
        if not any(part.sieve.applied(f"where {condition.column}") for part in parts)
        and not find(condition.column, columns)
    ]
    old_names = [name for part in parts for name in part.old_names]
    missing += [("--rename", (old,)) for old, _, _ in options.rename if not find(old, old_names)]
    check_tables(options.post_table, [(part.label, part.tables) for part in parts])
    if missing:
        option, names = missing[0]
        raise InputError(
            f"There is no column {listing(names)} for {option} in {names_of(parts)}. "
            f"The columns are: {listing(columns, 40)}."
        )
    for bounds, role, what in ((options.dates, "time", "dates"), (options.steps, STEP, "steps")):
        if bounds != (None, None) and not any(
            part.sieve.applied(role) or not part.posts.height for part in parts
        ):
            fix = ", or write a date as 2024-01-31" if role == STEP else ""
            raise InputError(
                f"There are no {what} for --since or --until in {names_of(parts)}. "
                f"Name their column with --time{fix}."
            )


def assemble(parts: Sequence[Part], request: Request) -> pl.DataFrame:
    """The posts of several inputs as one table."""
    if sum(part.posts.height for part in parts) > MAX_POSTS:
        raise too_many(" and ".join(part.record["name"] for part in parts))
    name_whole_threads(parts)
    add_own_columns(parts, request)
    join_threads(parts, request)
    if request.options.drop_duplicates and any(part.posts.height for part in parts):
        is_repeat = repeats(pl.concat(part.posts.select("text", "source", "event") for part in parts))
        for part, rows in by_part(parts, is_repeat):
            part.drop(rows & part.posts[SKIP].is_null() if SKIP in part.posts else rows, "duplicate")
    posts = pl.concat((part.posts for part in parts), how="diagonal")
    has_own_id = pl.concat(pl.repeat(part.has_own_ids, part.posts.height, eager=True) for part in parts)
    if THREAD not in request.off or THREAD in posts:
        posts = apart_by_run(with_threads(posts, has_own_id))
    posts = leave_out_marked(posts, parts)
    if request.drops_silences:
        posts = without_silences(posts, parts)
    if posts.is_empty() and any(part.record["rows"] for part in parts):
        raise InputError(f"No post is left of {names_of(parts)}. {_why_empty(parts)}")
    # Last, so that every other column stays in its place.
    return posts.select(*POST_COLUMNS, pl.exclude(ROLE_COLUMNS), *([THREAD] if THREAD in posts else []))


def _left_out(record: InputRecord) -> str:
    return ", ".join(f"{count:,} ({reason})" for reason, count in record["dropped"].items())


def _why_empty(parts: Sequence[Part]) -> str:
    part = max(parts, key=lambda part: part.record["rows"])
    examples = [
        f" Values of {column}: {listing(values)}..."
        for column, values in part.sieve.examples.items()
        if values
    ]
    is_filtered = not part.record["dropped"].keys() <= {DELETED, RETWEET}
    fix = "Check the filters." if is_filtered else "Give posts in their authors' own words."
    if part.record["dropped"].keys() == {SILENCE}:
        fix = "All of its texts are empty. --text names another column."
    return f"Left out: {_left_out(part.record)}.{''.join(examples)} {fix}"


def tell(parts: Sequence[Part]) -> None:
    for part in parts:
        record, posts = part.record, part.posts
        taken = ", ".join(
            role if column == role else f"{role} = {column!r}" for role, column in record["columns"].items()
        )
        silent = posts.select(is_silent(pl.col("text")).sum()).item()
        note(
            f"Read {record['name']} ({record['format']}): {counted(posts.height - silent, 'post')}"
            + (f" and {counted(silent, 'empty or silent turn')}" if silent else "")
            + (f"; took {taken}." if taken else ".")
        )
        if record["dropped"]:
            note(f"  Left out: {_left_out(record)}.")
        if replies := posts["parent_id"].is_not_null().sum():
            joined = (posts["parent_id"].is_not_null() & posts["parent_text"].is_not_null()).sum()
            note(f"  {joined:,} of {replies:,} replies have their parent's text.")
        for remark in record["notes"]:
            note(f"  {remark}")


def tell_namesakes_apart(parts: Sequence[Part]) -> None:
    """`Ann Lee` becomes `Ann Lee (user7)` if several accounts of these inputs have that name."""
    parts = [part for part in parts if ACCOUNT in part.posts]
    if not parts:
        return
    people = pl.concat(part.posts.select("author", ACCOUNT) for part in parts).drop_nulls().unique()
    shared = people["author"].filter(people["author"].is_duplicated()).unique()
    for part in parts:
        is_shared = pl.col("author").is_in(shared.implode()) & pl.col(ACCOUNT).is_not_null()
        if count := part.posts.filter(is_shared)[ACCOUNT].n_unique():
            part.record["notes"].append(
                f"{count:,} of its authors share a name, so their account's id was added."
            )
        name = pl.when(is_shared).then(pl.format("{} ({})", "author", pl.col(ACCOUNT))).otherwise("author")
        part.posts = part.posts.with_columns(author=name).drop(ACCOUNT)


def read_reference(data: Data, options: ReadOptions) -> tuple[pl.DataFrame, list[InputRecord]]:
    """Further real posts of the audited authors. The columns' names apply to them, and no filter does."""
    columns = {role: getattr(options, role) for role in ROLES}
    request = Request(
        replace(
            ReadOptions(encoding=options.encoding, rename=options.rename, protocol=options.protocol),
            **columns,
        ),
        lean=True,
    )
    parts = as_real(read_parts(data, "reference", request))
    posts = assemble(parts, request)
    if not posts["author"].count():
        raise InputError(
            f"--reference {names_of(parts)} names no authors, so it cannot teach their voices. "
            "Name their column with --author."
        )
    for part in parts:
        part.record["notes"].append(
            "It is the reference for telling persons apart, and no filter applies to it."
        )
    tell(parts)
    return posts, [part.record for part in parts]
