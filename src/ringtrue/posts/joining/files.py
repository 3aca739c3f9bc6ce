"""How the files of one side stand to each other: as parts of one export, or each with ids of its own."""

from collections.abc import Sequence

import polars as pl

from ringtrue.core.schema import RUN, THREAD
from ringtrue.posts.joining.parts import Part
from ringtrue.posts.rows.cells import columns_of, known

# Such an id may be no more than a row number, or a counter that each simulation starts again.
LOCAL_ID = r"^(?:\w+:)?\d{1,8}$"
IS_OPENING = pl.all_horizontal(pl.col("parent_id", "parent_text", "pair").is_null())
RESTARTING = 0.1  # of the ids occur twice


def _clashing(tables: Sequence[pl.DataFrame], column: str) -> float:
    """The largest share of one table's names in `column` that stand for another text in another table."""
    tables = [columns_of(table, column, RUN, "text") for table in tables if table.height]
    if len(tables) < 2:
        return 0
    # Files that hold the same runs, as posts and their comments do, are compared run by run.
    has_same_runs = pl.concat(table[RUN].drop_nulls().unique() for table in tables).is_duplicated().any()
    key = [column, RUN] if has_same_runs else [column]
    names = pl.concat(
        table.unique(key, keep="first").with_columns(pl.col("text").hash(), file=number)
        for number, table in enumerate(tables)
    )
    names = names.with_columns(clashes=pl.col("text").min().over(key) != pl.col("text").max().over(key))
    return float(max(names.group_by("file").agg(pl.col("clashes").mean())["clashes"]))


def clashing_ids(parts: Sequence[Part]) -> float:
    return _clashing([part.posts for part in parts if part.has_own_ids], "id")


def _openings(part: Part) -> pl.DataFrame:
    posts = part.posts.filter(IS_OPENING, known(pl.col(THREAD)).is_not_null())
    if part.posts["parent_id"].count():
        return posts
    # Without links any post looks like an opening post, and only a thread's number can start again.
    return posts.clear() if part.has_own_ids else posts.filter(pl.col(THREAD).str.contains(LOCAL_ID))


def _are_alike(parts: Sequence[Part]) -> bool:
    return len({frozenset(part.columns) for part in parts}) == 1


def _are_posts_and_comments(parts: Sequence[Part]) -> bool:
    """Two tables of one database, each of which may be numbered from 1."""

    def only_opens(posts: pl.DataFrame) -> bool:
        threads = columns_of(posts, RUN, THREAD) if THREAD in posts else posts.clear()
        return not posts["parent_id"].count() and not threads.is_duplicated().any()

    return not _are_alike(parts) and {only_opens(part.posts) for part in parts} == {True, False}


def start_again(parts: Sequence[Part]) -> bool:
    """Whether each file numbers its own posts or threads."""
    if len(parts) < 2 or all(part.global_ids for part in parts) or _are_posts_and_comments(parts):
        return False
    openings = [_openings(part) for part in parts if THREAD in part.posts]
    return clashing_ids(parts) > RESTARTING or _clashing(openings, THREAD) > RESTARTING


def are_runs(parts: Sequence[Part]) -> bool:
    """Of files that start again: whether they are like runs, and no column tells them apart already."""
    cells = [columns_of(part.posts, "source", "event", RUN) for part in parts]
    is_pool = any(
        own.with_columns(part.posts["pair"]).drop_nulls("pair").is_duplicated().any()
        for own, part in zip(cells, parts, strict=True)
    )
    return (
        _are_alike(parts) and not is_pool and pl.concat(own.unique() for own in cells).is_duplicated().any()
    )


def runs_among(parts: Sequence[Part]) -> list[Part]:
    """Of the files given for one source, those that are runs: not one run's parts, nor what all answer."""
    if len(parts) < 2 or (len(parts) == 2 and _are_posts_and_comments(parts)):
        return []
    if clashing_ids(parts) > RESTARTING:
        return list(parts)
    ids = [part.posts["id"] if part.has_own_ids else part.posts["id"].clear() for part in parts]
    parents = [part.posts["parent_id"].drop_nulls() for part in parts]
    outside = [each.filter(~each.is_in(own.implode())) for each, own in zip(parents, ids, strict=True)]
    every_id, every_outside = pl.concat(ids).implode(), pl.concat(outside).implode()
    is_answered = [own.is_in(every_outside).any() for own in ids]
    answers = [each.is_in(every_id).any() for each in outside]
    runs = [part for part, answered in zip(parts, is_answered, strict=True) if not answered]
    is_continued = any(both == (True, True) for both in zip(is_answered, answers, strict=True))
    return runs if len(runs) > 1 and not is_continued else []


def name_as_run(part: Part) -> None:
    run = pl.concat_str(pl.lit(part.label), RUN, separator=":", ignore_nulls=True)
    part.posts = part.posts.with_columns(columns_of(part.posts, RUN)).with_columns(run.alias(RUN))
