"""The thread of each post that has none of its own, found by following replies up to their root.

Threads are found as they were before the filters, which would otherwise break a chain of replies in two.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl
from scipy import sparse

from ringtrue.core.schema import RUN, THREAD
from ringtrue.posts.joining.files import IS_OPENING, LOCAL_ID, start_again
from ringtrue.posts.joining.links import left_out
from ringtrue.posts.joining.parts import Part, by_part
from ringtrue.posts.request import Request
from ringtrue.posts.rows.cells import is_lost, known

_PARENT = known(pl.col("parent_id"))


def thread_of(posts: pl.DataFrame) -> pl.Expr:
    return (known(pl.col(THREAD)) if THREAD in posts else pl.lit(None, pl.String)).alias(THREAD)


def thread_key(posts: pl.DataFrame) -> pl.Expr:
    """A number that a thread has in any file. Where no parent is at hand, its id names the thread."""
    name = pl.coalesce(thread_of(posts), _PARENT).cast(pl.String)
    return pl.when(name.is_not_null()).then(name.hash())


def lacks_threads(posts: pl.DataFrame) -> bool:
    return bool(posts.select((_PARENT.is_not_null() & thread_of(posts).is_null()).any()).item())


def with_threads(posts: pl.DataFrame, has_own_id: pl.Series) -> pl.DataFrame:
    """Name each thread after its root or, if the root is missing, after the id that replies give for it.

    An id that is only a row's number is nobody's parent.
    """
    if posts["parent_id"].null_count() == posts.height:
        return posts
    scope = [name for name in ("event", "source", RUN) if name in posts]
    links = posts.select(
        *scope,
        id=pl.when(has_own_id).then("id"),
        parent=_PARENT,
        given=thread_of(posts),
    )
    if not links["given"].has_nulls():
        return posts
    links = links.with_row_index("row")
    # Simulations start their ids again, so the nearest parent comes first, and none is in another run.
    parents, anywhere = _parent_rows(links, scope), _parent_rows(links, [])
    if RUN in links:
        parents = parents.fill_null(_parent_rows(links, [RUN]))
        anywhere = anywhere.set(links[RUN].is_not_null() & links[RUN].gather(anywhere).is_not_null(), None)
    parents = parents.fill_null(anywhere)
    links = links.with_columns(up=pl.when(pl.col("given").is_null()).then(parents))
    edges = links.select("row", "up").drop_nulls().to_numpy().T
    # With no parent at hand, only an opening post's thread could be added to what is known.
    if not edges.size and not (links["given"].count() and links["parent"].has_nulls()):
        return posts
    graph = sparse.coo_array((np.ones(edges.shape[1], dtype=bool), tuple(edges)), shape=(len(links),) * 2)
    links = links.with_columns(tree=sparse.csgraph.connected_components(graph, directed=False)[1])
    root = pl.when(pl.col("up").is_null()).then(pl.coalesce("given", "parent", "id"))
    # Replies that answer each other in a circle have no root.
    name = pl.coalesce(root.min().over("tree"), pl.col("id").min().over("tree"))
    threads = links.select(name.alias(THREAD)).to_series()
    unnamed = posts["parent_id"].set(links["parent"].is_not_null() | links["given"].is_not_null(), None)
    if unnamed.count():  # a comment whose parent is missing opens no thread
        is_alone = pl.select(is_lost(pl.lit(unnamed))).to_series() & links["tree"].is_unique()
        threads = threads.set(is_alone, None)
    return posts.with_columns(threads)


def _parent_rows(links: pl.DataFrame, scope: list[str]) -> pl.Series:
    ids = links.drop_nulls("id").unique(["id", *scope], keep="none").select(*scope, parent="id", up="row")
    return links.join(ids, on=["parent", *scope], how="left", nulls_equal=True, maintain_order="left")["up"]


def apart_by_run(posts: pl.DataFrame) -> pl.DataFrame:
    """Where runs name their threads alike, put the run before each name.

    A run that opens no thread only answers real posts, and stays in their threads.
    """
    if RUN not in posts or THREAD not in posts:
        return posts
    is_numbered = pl.col(THREAD).str.contains(LOCAL_ID) & IS_OPENING.any().over("source", RUN)
    is_opened = IS_OPENING.any().over("source", RUN, THREAD)
    is_own = posts.select(
        (is_opened | is_numbered) & thread_of(posts).is_not_null() & pl.col(RUN).is_not_null()
    ).to_series()
    if not posts.filter(is_own).select("source", RUN, THREAD).unique().drop(RUN).is_duplicated().any():
        return posts
    name = pl.when(is_own).then(pl.format("{}:{}", RUN, THREAD)).otherwise(THREAD)
    return posts.with_columns(name.alias(THREAD))


def in_real_threads(made: pl.DataFrame, real: pl.DataFrame) -> pl.DataFrame:
    """Put synthetic replies to a real post, and all that follows from them, in that post's thread."""
    if THREAD not in real:
        return made
    outside = made["parent_id"].filter(~made["parent_id"].is_in(made["id"].implode())).drop_nulls()
    answered = real.filter(pl.col("id").is_in(outside.implode())).unique("id", keep="none")
    if answered.is_empty():
        return made
    root = pl.coalesce(thread_of(made), _PARENT)
    if RUN in made:
        root = pl.coalesce(root.str.strip_prefix(pl.col(RUN) + ":"), root)
    inherited = root.replace_strict(answered["id"], answered[THREAD], default=None)
    return made.with_columns(pl.coalesce(inherited, thread_of(made)).alias(THREAD))


# Apart from `THREAD` until the inputs are joined, since a row is known again by the thread that it gave.
_WHOLE = "\0thread"
_LINKS = ("id", "parent_id", "event", "source", RUN, THREAD)


def find_whole_threads(parts: Sequence[Part], request: Request) -> None:
    options = request.options
    if options.threads_after_filters or THREAD in request.off:
        return
    loses_posts = options.drop_duplicates or any(part.sieve.may_have_dropped_parents for part in parts)
    if loses_posts and any(lacks_threads(part.posts) for part in parts):
        for together in [[part] for part in parts] if start_again(parts) else [list(parts)]:
            _find_together(together, request)


def _find_together(parts: Sequence[Part], request: Request) -> None:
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
        for part, own in by_part(parts, links[THREAD]):
            part.posts = part.posts.with_columns(own.alias(_WHOLE))


def name_whole_threads(parts: Sequence[Part]) -> None:
    for part in parts:
        if _WHOLE in part.posts:
            part.posts = part.posts.with_columns(pl.col(_WHOLE).alias(THREAD)).drop(_WHOLE)
