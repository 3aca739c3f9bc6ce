"""Threads as they were before the filters, which would otherwise break a chain of replies in two."""

from collections.abc import Sequence

import polars as pl

from ringtrue.core.schema import RUN, THREAD
from ringtrue.posts.joining.files import start_again
from ringtrue.posts.joining.links import left_out
from ringtrue.posts.joining.parts import Part
from ringtrue.posts.joining.threads import lacks_threads, with_threads
from ringtrue.posts.request import Request

# Apart from `THREAD` until the inputs are joined, since a row is known again by the thread that it gave.
_WHOLE = "\0thread"
_LINKS = ("id", "parent_id", "event", "source", RUN, THREAD)


def find_whole_threads(parts: Sequence[Part], request: Request) -> None:
    options = request.options
    if options.threads_after_filters or "none" in map(str.lower, options.thread):
        return
    loses_posts = options.drop_duplicates or any(part.sieve.may_have_dropped_parents for part in parts)
    if loses_posts and any(lacks_threads(part.posts) for part in parts):
        for together in [[part] for part in parts] if start_again(parts) else [list(parts)]:
            _find(together, request)


def _find(parts: Sequence[Part], request: Request) -> None:
    tables = [(part.posts, part.has_own_ids) for part in parts]
    for part in parts:
        is_needed = part.has_own_ids and part.sieve.may_have_dropped_parents
        if is_needed and (dropped := left_out(part, request)) is not None:
            tables.append((dropped, True))
    links = pl.concat(
        (table.select(pl.selectors.by_name(_LINKS, require_all=False), has_id=own) for table, own in tables),
        how="diagonal",
    )
    if not (links["id"] == "0").any():  # some exports give an opening post the parent 0
        links = links.with_columns(pl.col("parent_id").replace("0", None))
    if THREAD in (links := with_threads(links, links["has_id"])) and links[THREAD].count():
        for part in parts:
            own, links = links[THREAD].head(part.posts.height), links.slice(part.posts.height)
            part.posts = part.posts.with_columns(own.alias(_WHOLE))


def name_whole_threads(parts: Sequence[Part]) -> None:
    for part in parts:
        if _WHOLE in part.posts:
            part.posts = part.posts.with_columns(pl.col(_WHOLE).alias(THREAD)).drop(_WHOLE)
