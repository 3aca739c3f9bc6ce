"""Joining replies to their parents, within and across inputs, and never to a stranger with the same id."""

from collections.abc import Sequence

import polars as pl

from ringtrue.core.schema import RUN, THREAD
from ringtrue.posts.joining.files import (
    IS_OPENING,
    LOCAL_ID,
    are_runs,
    clashing_ids,
    name_as_run,
    start_again,
)
from ringtrue.posts.joining.own_words import without_deleted
from ringtrue.posts.joining.parts import Part, by_part, compact
from ringtrue.posts.request import Request
from ringtrue.posts.rows.cells import columns_of, known


def join_threads(parts: Sequence[Part], request: Request) -> None:
    """Fill `parent_text`, drop the posts that an export repeats, and keep ids apart between inputs."""
    _drop_repeats([part for part in parts if part.global_ids])
    for part in parts:
        if (part.posts["parent_id"] == "0").any() and not (part.posts["id"] == "0").any():
            part.posts = part.posts.with_columns(pl.col("parent_id").replace("0", None))
    is_shared, are_apart = not clashing_ids(parts), start_again(parts)
    lost = [_may_be_own(part) if are_apart else False for part in parts]
    wanted = pl.concat([_orphans(part.posts) for part in parts]).unique()
    texts = [part.posts["parent_text"] for part in parts]
    if wanted.len():
        parents = [_parents(part, wanted) for part in parts]
        for number, (part, own) in enumerate(zip(parts, parents, strict=True)):
            within_reach = [
                theirs
                for other, theirs in zip(parts, parents, strict=True)
                if is_shared or other is part or (part.global_ids and other.global_ids)
            ]
            texts[number] = _filled(part, own, pl.concat(within_reach))
    for part, text in zip(parts, texts, strict=True):
        part.posts = part.posts.with_columns(parent_text=without_deleted(part, text))
    is_off = request.is_pool or RUN in request.off
    if are_apart and not is_off and are_runs(parts):
        for part in parts:
            name_as_run(part)
            part.record["notes"].append(
                "Its ids start again, so it is a run of its own. --run none turns that off."
            )
    for part, is_own in zip(parts, lost, strict=True):
        if are_apart and not part.global_ids and THREAD in part.posts:
            _prefix_threads(part)
        if len(parts) > 1 and not (part.global_ids or (is_shared and part.has_own_ids)):
            _prefix_ids(part, is_own)


def _drop_repeats(parts: Sequence[Part]) -> None:
    """Pages and dumps overlap, and an edited post comes twice. The last copy stays."""
    if parts:
        is_repeat = (
            pl.concat(_scoped(part.posts, "id") for part in parts)
            .select(~pl.struct("id", RUN).is_last_distinct())
            .to_series()
        )
        for part, rows in by_part(parts, is_repeat):
            part.drop(rows, "repeated id")


def _orphans(posts: pl.DataFrame) -> pl.Series:
    return posts["parent_id"].filter(posts["parent_text"].is_null()).drop_nulls()


def _scoped(posts: pl.DataFrame, *columns: str) -> pl.DataFrame:
    return columns_of(posts, *columns, "event", "source", RUN, THREAD)


def _parents(part: Part, wanted: pl.Series) -> pl.DataFrame:
    """The part's posts that have one of these ids, whether a filter kept them or not."""

    def among(posts: pl.DataFrame) -> pl.DataFrame:
        return _scoped(posts, "id", "text").join(wanted.to_frame("id"), on="id", how="semi")

    kept = among(part.posts)
    if not part.has_own_ids:
        return kept.clear()
    if not part.sieve.may_have_dropped_parents or (part.global_ids and kept.height == wanted.len()):
        return kept
    # Reading it once more costs time. Keeping every dropped text in case it is a parent would cost memory.
    return pl.concat([kept, *(compact(among(posts)) for posts in part.unfiltered())])


def _filled(part: Part, own: pl.DataFrame, everyone: pl.DataFrame) -> pl.Series:
    if part.posts["parent_id"].null_count() == part.posts.height:
        return part.posts["parent_text"]
    replies = _scoped(part.posts, "parent_id").rename({"parent_id": "id"})
    is_global = pl.lit(part.global_ids) | ~pl.col("id").str.contains(LOCAL_ID)
    text = part.posts["parent_text"].fill_null(_texts(replies, own, ["id", "event", "source", RUN]))
    if own[THREAD].count() and own["id"].is_duplicated().any():  # each thread may number its posts from 1
        text = text.fill_null(_texts(replies, own, ["id", "event", "source", RUN, THREAD]))
    for parents, scope in ((everyone, ["id", "event"]), (everyone.filter(is_global), ["id"])):
        if parents[RUN].count():
            # A post of one run answers one of that run or of none, and never one of another.
            text = text.fill_null(_texts(replies, parents, [*scope, RUN]))
            text = text.fill_null(_texts(replies, parents.filter(pl.col(RUN).is_null()), scope))
            text = text.fill_null(_texts(replies, parents, scope).set(replies[RUN].is_not_null(), None))
        else:
            text = text.fill_null(_texts(replies, parents, scope))
    return text


def _texts(replies: pl.DataFrame, parents: pl.DataFrame, scope: list[str]) -> pl.Series:
    # An id that has two texts is nobody's parent.
    sure = parents.select(*scope, "text").unique().filter(pl.len().over(scope) == 1, pl.col("text") != "")
    return replies.join(sure, on=scope, how="left", nulls_equal=True, maintain_order="left")["text"]


def _is_whole(part: Part) -> pl.Expr:
    """A simulation that opens no thread only answers real posts, under the ids that those have."""
    return IS_OPENING.any() | part.is_real


def _may_be_own(part: Part) -> pl.Series:
    """The replies whose parent, even if it is missing, has a number of this input's own."""
    is_bare = pl.col("parent_text").is_null() & pl.col("pair").is_null()
    return part.posts.select(
        _is_whole(part) & is_bare & pl.col("parent_id").str.contains(LOCAL_ID)
    ).to_series()


def _prefix_threads(part: Part) -> None:
    thread = known(pl.col(THREAD))
    is_own = IS_OPENING.any().over(THREAD) | (_is_whole(part) & thread.str.contains(LOCAL_ID))
    name = pl.when(is_own).then(f"{part.label}:" + thread).otherwise(THREAD)
    part.posts = part.posts.with_columns(name.alias(THREAD))


def _prefix_ids(part: Part, is_lost: pl.Series | bool) -> None:
    prefix = pl.lit(f"{part.label}:")
    # Any other parent that is not in this input is some other input's, under the id that it has there.
    is_own = pl.col("parent_id").is_in(pl.col("id").implode()) & pl.lit(part.has_own_ids) | is_lost
    part.posts = part.posts.with_columns(
        id=prefix + pl.col("id"),
        parent_id=pl.when(is_own).then(prefix + pl.col("parent_id")).otherwise("parent_id"),
    )
