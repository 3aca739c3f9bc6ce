"""Which post answers which, among all the rows of the inputs: also those that a filter leaves out."""

from collections.abc import Sequence

import polars as pl

from ringtrue.core.schema import GROUP, MAX_POSTS, NODE, RUN, STEP, THREAD
from ringtrue.posts.joining.files import RESTARTING, start_again
from ringtrue.posts.joining.parts import Part, compact
from ringtrue.posts.names import SKIP, find
from ringtrue.posts.request import Request
from ringtrue.posts.rows.cells import columns_of, filled, is_lost, known
from ringtrue.posts.rows.runs import own_column, step_numbers
from ringtrue.posts.text.prepare import is_silent
from ringtrue.posts.times import certain_times, spelled

ORPHAN, REPEATED = "orphan", "repeated id"

_TOO_MANY = f"Its conversations were not built, as it has over {MAX_POSTS:,} rows before filtering."
_KEY = ["id", "source", "event", RUN, THREAD]
_COLUMNS = [*_KEY, "parent_id", "author", "time", STEP, GROUP]
# Where a parent is looked for, nearest first. Ids may start again in each file, event, run or thread.
_SCOPES: tuple[list[str], ...] = (["file", "event", THREAD], ["file", "event"], ["file"], ["event"], [])


def link_posts(sides: Sequence[Sequence[Part]], request: Request, *, by_source: bool) -> pl.DataFrame | None:
    """A row for each post: the row `up` of its parent, a `fault`, `author`, `time`, `STEP` and `GROUP`.

    Each part's posts gain their row, as `NODE`. Replies find parents among the parts of their own side.
    With `by_source` the first side holds several sources, as the others always may.
    """
    frames, count = list[pl.DataFrame](), 0
    for side, parts in enumerate(sides):
        if not any("parent_id" in part.record["columns"] for part in parts):
            continue
        are_apart = start_again(parts)
        answered = pl.concat(part.posts["parent_id"] for part in parts).implode()
        for number, part in enumerate(parts):
            rows = _columns(part.posts, request)
            # A silent turn belongs to a conversation only if someone answers it.
            is_node = part.posts.select(~is_silent(pl.col("text")) | pl.col("id").is_in(answered)).to_series()
            rows = rows.filter(is_node)
            if not part.has_own_ids:  # a row's number is nobody's parent
                rows = rows.with_columns(id=pl.lit(None, pl.String))
            elif part.sieve.may_have_dropped_parents:
                if (dropped := left_out(part, request)) is None:
                    continue
                rows = pl.concat([rows, dropped])
            part.posts = part.posts.with_columns(
                pl.when(is_node).then(is_node.cum_sum().cast(pl.Int64) + count - 1).alias(NODE)
            )
            count += rows.height
            source = pl.col("source").str.to_lowercase() if side or by_source else pl.lit(None, pl.String)
            file = pl.lit(-1 if part.global_ids else number, pl.Int32)
            world = pl.lit(side, pl.Int32) + (len(sides) * (file + 1) if are_apart else 0)
            frames.append(rows.with_columns(side=world, file=file, source=source))
    return _resolved(pl.concat(frames, rechunk=True)) if frames else None


def _columns(posts: pl.DataFrame, request: Request) -> pl.DataFrame:
    if request.group and (column := own_column(request.group, posts)):
        posts = posts.with_columns(filled(posts[column]).alias(GROUP))
    return columns_of(posts, *_COLUMNS)


def left_out(part: Part, request: Request) -> pl.DataFrame | None:
    """The rows that a filter or the reader dropped, without their text. None if they are too many."""
    asked = (find(condition.column, part.posts.columns) for condition in request.options.where)
    where = [name for name in dict.fromkeys(asked) if name and name not in _COLUMNS]

    frames, count = [], 0
    for posts in part.unfiltered():
        if (count := count + posts.height) > MAX_POSTS:
            part.record["notes"] += [] if _TOO_MANY in part.record["notes"] else [_TOO_MANY]
            return None
        frames.append(compact(_columns(posts, request).with_columns(columns_of(posts, SKIP, *where))))
    rows = pl.concat(frames)
    # A repost or a notice belongs to a conversation only if someone answers it.
    rows = rows.filter(pl.col(SKIP).is_null() | pl.col("id").is_in(pl.col("parent_id").implode()))
    if where and rows.select(_KEY).is_duplicated().any():
        # The ids start again, so --where chose among simulations and not among posts.
        rows = rows.join(part.posts.select(where).unique(), on=where, how="semi", nulls_equal=True)
    rows = rows.join(
        _columns(part.posts, request), on=_KEY, how="anti", nulls_equal=True, maintain_order="left"
    )
    return rows.select(_COLUMNS).with_columns(
        time=certain_times(spelled(rows["time"]), request.options.time_format)
    )


def _resolved(rows: pl.DataFrame) -> pl.DataFrame:
    rows = rows.with_columns(
        known(pl.col("author", "parent_id", THREAD)),
        is_lost=is_lost(pl.col("parent_id")),
        row=pl.int_range(pl.len()),
    )
    varying = {name for name in ("side", "source", RUN, *_SCOPES[0]) if rows[name].n_unique() > 1}
    scopes = dict.fromkeys(
        tuple(name for name in ("side", "source", RUN, *scope) if name in varying) for scope in _SCOPES
    )
    rows = _with_repeats(rows, ["id", *next(iter(scopes))])
    parents = rows.filter(pl.col("id").is_not_null(), ~pl.col("is_repeat"))
    up = pl.repeat(None, rows.height, dtype=pl.Int64, eager=True)
    waiting = rows.drop_nulls("parent_id")
    for number, scope in enumerate(scopes):
        # Where the ids start again, an orphan must not find a parent in another event or file.
        if number and parents.select(*scope, "id").is_duplicated().sum() > RESTARTING * parents.height:
            break
        ids = parents.select(*scope, parent_id="id", up="row")
        ids = ids.filter(pl.col("parent_id").is_in(waiting["parent_id"].implode()))
        found = waiting.join(
            ids.unique(["parent_id", *scope], keep="none"),
            on=["parent_id", *scope],
            how="left",
            nulls_equal=True,
        )
        up.scatter(found["row"], found["up"])
        if (waiting := found.filter(pl.col("up").is_null()).drop("up")).is_empty():
            break
    # Some exports give an opening post the parent 0.
    is_reply = pl.col("parent_id").is_not_null() & (pl.col("parent_id") != "0") | pl.col("is_lost")
    fault = (
        pl.when("is_repeat")
        .then(pl.lit(REPEATED))
        .when(is_reply & pl.col("up").is_null())
        .then(pl.lit(ORPHAN))
    )
    return rows.with_columns(up=up).select(
        "up", "author", "time", step_numbers(rows[STEP]), GROUP, fault=fault
    )


def _with_repeats(rows: pl.DataFrame, key: list[str]) -> pl.DataFrame:
    """Of copies of one post the last stays. Of different posts with one id, none can be placed."""
    is_repeat = pl.repeat(False, rows.height, eager=True)
    shared = rows.filter(pl.col("id").is_not_null() & pl.col("id").is_duplicated())
    shared = shared.filter(pl.len().over(key) > 1)
    is_copy = pl.struct("parent_id", "author").n_unique().over(key) == 1
    repeated = shared.filter(~is_copy | (pl.col("row") < pl.col("row").max().over(key)))["row"]
    return rows.with_columns(is_repeat=is_repeat.scatter(repeated, True))


def joined_links(tables: Sequence[pl.DataFrame | None]) -> tuple[pl.DataFrame | None, list[int]]:
    """The links of several readings as one table, and what to add to the `NODE` of each."""
    starts, moved = [0], []
    for table in tables:
        moved += [] if table is None else [table.with_columns(pl.col("up") + starts[-1])]
        starts.append(starts[-1] + (0 if table is None else table.height))
    return pl.concat(moved, how="diagonal") if moved else None, starts[:-1]
