"""Joining replies to their parents, within and across inputs, and never to a stranger with the same id."""

from collections.abc import Sequence

import polars as pl

from ringtrue.core.schema import RUN
from ringtrue.posts.joining.parts import Part, compact

# Such an id may be no more than a row number, or a counter that each simulation starts again.
_LOCAL_ID = r"^(?:\w+:)?\d{1,8}$"


def join_threads(parts: Sequence[Part]) -> None:
    """Fill `parent_text`, drop the posts that an export repeats, and keep ids apart between inputs."""
    _drop_repeats([part for part in parts if part.global_ids])
    for part in parts:
        if (part.posts["parent_id"] == "0").any() and not (part.posts["id"] == "0").any():
            part.posts = part.posts.with_columns(pl.col("parent_id").replace("0", None))
    is_shared = len(parts) == 1 or _have_one_id_space(parts)
    wanted = pl.concat([_orphans(part.posts) for part in parts]).unique()
    if wanted.len():
        parents = [_parents(part, wanted) for part in parts]
        for part, own in zip(parts, parents, strict=True):
            within_reach = [
                theirs
                for other, theirs in zip(parts, parents, strict=True)
                if is_shared or other is part or (part.global_ids and other.global_ids)
            ]
            _fill(part, own, pl.concat(within_reach))
    for part in parts:
        if len(parts) > 1 and not (part.global_ids or (is_shared and part.has_own_ids)):
            _prefix_ids(part)


def _drop_repeats(parts: Sequence[Part]) -> None:
    """Pages and dumps overlap, and an edited post comes twice. The last copy stays."""
    if parts:
        is_repeat = ~pl.concat([part.posts["id"] for part in parts]).is_last_distinct()
        for part in parts:
            rows, is_repeat = is_repeat[: part.posts.height], is_repeat[part.posts.height :]
            part.drop(rows, "repeated id")


def _have_one_id_space(parts: Sequence[Part]) -> bool:
    """Whether no id stands for one text here and another there."""
    posts = [part.posts.select("id", "text").unique("id", keep="first") for part in parts if part.has_own_ids]
    return len(posts) < 2 or not pl.concat(posts).unique()["id"].is_duplicated().any()


def _orphans(posts: pl.DataFrame) -> pl.Series:
    return posts["parent_id"].filter(posts["parent_text"].is_null()).drop_nulls()


def _scoped(posts: pl.DataFrame, *columns: str) -> pl.DataFrame:
    scope = (
        pl.col(name) if name in posts else pl.lit(None, pl.String).alias(name)
        for name in ("event", "source", RUN)
    )
    return posts.select(*columns, *scope)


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


def _fill(part: Part, own: pl.DataFrame, everyone: pl.DataFrame) -> None:
    if part.posts["parent_id"].null_count() == part.posts.height:
        return
    replies = _scoped(part.posts, "parent_id").rename({"parent_id": "id"})
    is_global = pl.lit(part.global_ids) | ~pl.col("id").str.contains(_LOCAL_ID)
    text = part.posts["parent_text"]
    for parents, scope in (
        (own, ["id", "event", "source", RUN]),
        (everyone, ["id", "event"]),
        (everyone.filter(is_global), ["id"]),
    ):
        # An id that has two texts is nobody's parent.
        sure = parents.select(*scope, "text").unique().filter(pl.len().over(scope) == 1, pl.col("text") != "")
        text = text.fill_null(
            replies.join(sure, on=scope, how="left", nulls_equal=True, maintain_order="left")["text"]
        )
    part.posts = part.posts.with_columns(parent_text=text)


def _prefix_ids(part: Part) -> None:
    prefix = pl.lit(f"{part.label}:")
    # A parent that is not in this input is some other input's, under the id that it has there.
    is_own = pl.col("parent_id").is_in(pl.col("id").implode()) & pl.lit(part.has_own_ids)
    part.posts = part.posts.with_columns(
        id=prefix + pl.col("id"),
        parent_id=pl.when(is_own).then(prefix + pl.col("parent_id")).otherwise("parent_id"),
    )
