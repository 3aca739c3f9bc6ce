"""Columns that look like a role which stayed empty. They are named, and never taken."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping

import polars as pl

from ringtrue.core.schema import THREAD
from ringtrue.posts.fields import (
    LINK,
    OTHER,
    PERSON,
    SAMPLE,
    SENTENCE,
    likely_texts,
    may_be_posted,
    sample_of,
    says,
    share_of,
)
from ringtrue.posts.formats.trees import is_replies
from ringtrue.posts.names import USUAL, find, key, listing
from ringtrue.posts.paths import KEY, is_choice, steps_of
from ringtrue.posts.times import ORDERS, certain_times

_PERSON = f"{PERSON} profile name role respondent reviewer uid login autor usuario influencer"
_NOT_A_PERSON = (
    f"{OTHER} count url link image pic photo avatar bio verified followers following location date created "
    "at is has type model file query topic event group category place city country product hotel app "
    "subreddit channel description age gender post threads action"
)
_NOT_POSTED = "collected retrieved scraped fetched crawled joined birth dob"
_SAYS_NO_POST = (
    "retweet retweeted rt repost reblog reshare forwarded forward shared share system notice deleted"
)
_CLOCK = r"\d\d?:\d\d"
# `[08:00] <ann> ...`, `2024-05-02 08:00 Ann: ...`, or `Ann, [02.05.2024 08:00]` above the message.
_LOG_LINE = rf"^\W{{0,2}}(?:\d+[-/.]\d+[-/.]\d+\W*T?)?{_CLOCK}|\[\d+[-/.]\d+[-/.]\d+\W+{_CLOCK}[^\]]*\]$"
# What a column's name speaks of -> the values that mark a row as nobody's own words.
_MARKS = {
    _SAYS_NO_POST: "(?i)^(?:true|yes)$",
    "type kind subtype role": "(?i)^(?:re)?share|^forward|^system|^service$|^notice|^rt$|retweet|repost",
}
_REPOST = "(?i)^(?:retweet|repost|reblog)(?:ed)?$"  # under any name


def hints(unused: Mapping[str, pl.Series], empty: Collection[str], columns: list[str]) -> Iterator[str]:
    """`empty` are the roles that no column fills."""
    samples = {name: values for name, cells in unused.items() if (values := sample_of(cells))}
    looks: dict[str, Callable[[str, list[str]], bool]] = {
        "author": _is_author,
        "time": _is_time,
        "parent_id": _is_parent,
        "id": _is_id,
    }
    if "parent_id" in empty and not any(key(name) in ("commentid", "replyid") for name in columns):
        looks |= {THREAD: _is_thread, "parent_text": _is_answered}
    for role, is_like in looks.items():
        if role in empty and (names := [name for name, values in samples.items() if is_like(name, values)]):
            what, flag = (
                role.replace("_", " "),
                f"--{role.removesuffix('_text').replace('_', '-')} {_typed(names[0])}",
            )
            yield f"No {what} was taken, but {listing(names, 4)} may hold it. If so, give {flag}."
    if made := likely_texts({name: unused[name] for name in samples if _is_generated(name)}):
        yield f"{listing(made, 4)} may be the text too. If so, give --text {_typed(made[0])}."
    for name in unused if "parent_id" in empty else ():
        if is_replies(name) and unused[name].head(SAMPLE).str.contains(r'^\[ *["\']?[\w:-]*\d').any():
            yield f"The ids in {name!r} were not read as links. Give each reply a field parent_id."
    if KEY in samples:
        yield f"Its lists are filed under keys. --thread {KEY} or --author {KEY} gives those a role."
    for name, values in samples.items():
        if mark := _mark(name, unused[name], values):
            yield (
                f"Rows whose {name!r} is {mark!r} were kept. If they are not their author's own "
                f"words, --where {_typed(f'{name}!={mark}')} leaves them out."
            )
        if {"user", "assistant"} <= set(values):
            only = _typed(f"{name}=assistant")
            yield f"It has a person's turns and a model's. --where {only} keeps the model's."


def _mark(name: str, cells: pl.Series, sample: list[str]) -> str | None:
    """A value by which this column seems to mark some rows as nobody's own words."""
    patterns = [pattern for words, pattern in _MARKS.items() if says(name, words)]
    if len(set(sample)) > (50 if patterns else 10):
        return None
    values = set(cells.drop_nulls().unique().head(100))
    if values - {""} <= {"0", "1"} and says(name, _SAYS_NO_POST) and not says(name, "count num n total id"):
        patterns.append("^1$")
    marks = sorted(value for value in values if any(re.search(each, value) for each in (*patterns, _REPOST)))
    return marks[0][:40] if marks and len(marks) < len(values) + cells.has_nulls() else None


def unread_lists(nested: Mapping[str, pl.Series], named: Collection[str]) -> Iterator[str]:
    """Texts that a post holds in a list, and that were not taken for its replies. --text gives `named`."""
    taken = [_fields_of(path) for path in named]
    listed = {
        path: values
        for path, values in nested.items()
        if "[" in path
        and not any(each[-len(_fields_of(path)) :] == _fields_of(path) for each in taken)
        and (says(path, f"{LINK} comments") or (not named and key(path.rpartition(".")[2]) in USUAL["text"]))
    }
    if paths := likely_texts(listed):
        fix = (
            f"--text {_typed(paths[0])} does" if "[]" in paths[0] else "save the table as JSON Lines for that"
        )
        yield f"Further texts in {listing(paths, 3)} were not read; {fix}."


def _fields_of(path: str) -> list[str | tuple[str, str]]:
    return [step for step in steps_of(path) if not is_choice(step)]


def doubts_about_texts(posts: pl.DataFrame) -> Iterator[str]:
    text = posts["text"]
    if text.len() and (text == "").all():
        yield "All of its texts are empty. --text names another column."
    sample = text.head(SAMPLE).to_list()
    if len(sample) > 1 and share_of(sample, _LOG_LINE) >= 0.25:
        yield (
            "Many of its texts hold a time of day, as the lines of a chat log do, and each was read whole. "
            "If it is one, export it as JSON or CSV, or give time, author and text a column each."
        )
    if share_of(sample, r'^(?:```\w*\s*)?[\[{]\s*[{"].*["\]}]\s*[:,]') > 0.5:
        yield "Most of its texts are JSON. --text takes a path into them, such as response.reply."
    if (name := find("truncated", posts.columns)) and (
        is_cut := posts[name].str.contains("(?i)^true$")
    ).any():
        cut = text.filter(is_cut)
        if count := (cut.str.contains(r"… https://t\.co/\w+$") & (cut.str.len_chars() < 160)).sum():
            yield f"{count:,} tweets were cut at 140 characters when they were collected."


def _typed(name: str) -> str:
    return name if re.fullmatch(r"[\w.]+", name) else repr(name)


def _is_author(name: str, values: list[str]) -> bool:
    if not (says(name, _PERSON) or name.endswith("uniqueId")) or says(name, _NOT_A_PERSON):
        return False
    return (
        share_of(values, r"(?is)^(?:true$|false$|https?:|\d{4}-\d\d-\d\d|.{60}|(?:user|assistant|system)$)")
        < 0.5
    )


def _is_time(name: str, values: list[str]) -> bool:
    is_named = says(
        name, "time date timestamp datetime created creation published posted sent at ts utc when"
    )
    pattern = r"^1\d{9}|\d{4}|\d:\d\d" if is_named else r"\d[-/.]\d\d?[-/.]\d|\d:\d\d"
    if says(name, _NOT_POSTED) or share_of(values, pattern) < 0.9:
        return False
    return any(certain_times(pl.Series(values[:5]), order).count() for order in ORDERS)


def _is_parent(name: str, values: list[str]) -> bool:
    """Of a column whose values are not this table's ids."""
    if says(name, "count total num user author name username screen conversation thread root quoted"):
        return False
    return says(name, LINK) and says(name, "id ids sid to") and share_of(values, r"^\S*\d\S*$") > 0.9


def _is_thread(name: str, values: list[str]) -> bool:
    is_named = re.fullmatch(
        r"(?:topic|chat|session|room|episode|article|story|post|submission)(?:id|no|number|idx)", key(name)
    )
    return bool(is_named) and 1 < len(set(values)) < len(values)


def _is_answered(name: str, values: list[str]) -> bool:
    is_named = re.fullmatch(
        r"(?:original|seed|source|target|root)?(?:post|tweet)(?:text|content|body)?", key(name)
    )
    return bool(is_named) and share_of(values, SENTENCE) > 0.5


def _is_generated(name: str) -> bool:
    return says(name, "generated synthetic simulated") and may_be_posted(name)


def _is_id(name: str, values: list[str]) -> bool:
    is_named = says(name, "id uuid guid uri pk") and not says(name, f"{_PERSON} {LINK}")
    return is_named and len(set(values)) == len(values) > 1
