"""Lining the two sides up: which posts are kept, and which share an event, an author, a parent or a pair."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from ringtrue.comparison.corpus.labels import with_groups, with_names_alike
from ringtrue.core.errors import InputError
from ringtrue.core.schema import (
    BLOCK,
    CATEGORY,
    GROUP,
    LABELS,
    MAX_POSTS,
    MEASURE,
    NODE,
    OPTIMISED,
    POOLED,
    ROLE_COLUMNS,
    RUN,
    STEP,
    THREAD,
)
from ringtrue.core.seeds import generator
from ringtrue.posts.joining.parts import compact
from ringtrue.posts.joining.threads import thread_key
from ringtrue.posts.names import listing
from ringtrue.posts.rows.cells import known
from ringtrue.posts.text.prepare import prepare
from ringtrue.posts.times import seconds
from ringtrue.stats.arrays import Codes
from ringtrue.stats.folds import link

CHECKED_POSTS = 2000  # a side and event
ONE_SIDED = "event has one side"

_STOCK_CHARACTERS = 30
_RESTARTING = 0.1  # of a side's ids occur in several events
_OBSERVED = pl.col("side") == 0
_KEPT = pl.col("dropped").is_null()
_OWN = pl.selectors.starts_with(MEASURE, CATEGORY) | pl.selectors.by_name(
    GROUP, NODE, *LABELS, require_all=False
)


@dataclass(frozen=True)
class Alignment:
    """`posts` has `side` (0 for observed, then each source's number), `prepared` and `link_count`;
    integer codes for the event, author, parent, pair, thread, block, run and text, unique where unknown;
    and `draw`, a seeded order in which samples are taken.
    """

    posts: pl.DataFrame
    counts: pl.DataFrame
    sources: list[str]
    events: list[str]
    authors: list[str]
    notes: list[str]


def align(
    observed: pl.DataFrame, synthetic: pl.DataFrame, *, origins: tuple[str, str], seed: int, ids: bool = False
) -> Alignment:
    """`origins` names the input of each side, for messages."""
    if observed.height + synthetic.height > MAX_POSTS:
        raise InputError(f"An audit takes up to {MAX_POSTS:,} posts. Filter or sample the files first.")
    sources = synthetic["source"].unique(maintain_order=True).to_list()
    extra = [pl.col("id")] if ids else []
    number = pl.col("source").replace_strict(sources, range(1, len(sources) + 1), return_dtype=pl.Int64)
    posts = pl.concat(
        [
            _needed(observed, pl.lit(0, pl.Int64), *extra, *_times(observed)),
            _needed(synthetic, number, *extra, *_times(synthetic)).sort("side", maintain_order=True),
        ],
        how="diagonal",
    )
    notes: list[str] = []
    posts = with_names_alike(posts, notes)
    posts = posts.hstack(prepare(posts["text"]))
    _refuse_empty_sides(posts, sources, origins)
    posts = _with_events(_inherit(posts, "event"), sources, notes)
    _refuse_pools(posts, sources)
    notes += _unmatched_pairs(posts, sources)
    posts = _inherit(_inherit(posts, "author", "event"), "parent_text", "event")
    posts = with_groups(_inherit(posts, GROUP, "event"), notes) if GROUP in posts else posts
    counts = _counts(posts, sources)
    authors = posts["author"].drop_nulls().unique().sort().to_list()
    # Posts without a run, among others that have one, are judged as a run of their own.
    unnamed = pl.when(~_OBSERVED & (pl.col(RUN).count().over("side") > 0)).then(pl.lit("none"))
    posts = posts.filter(_KEPT).with_columns(pl.col(RUN).fill_null(unnamed))
    posts = posts.with_columns(run_number=pl.col(RUN).rank("dense").fill_null(0).cast(pl.Int32))
    events = posts["event"].drop_nulls().unique(maintain_order=True).to_list()
    return Alignment(_coded(posts, events, seed), counts, sources, events, authors, notes)


def _times(posts: pl.DataFrame) -> list[pl.Expr]:
    time, step = (pl.col(name) if name in posts else pl.lit(None) for name in ("time", STEP))
    return [seconds(time.cast(pl.String)).alias("clock"), step.cast(pl.Float64, strict=False).alias(STEP)]


def _needed(posts: pl.DataFrame, side: pl.Expr, *extra: pl.Expr) -> pl.DataFrame:
    names = [name for name in (*ROLE_COLUMNS, RUN, BLOCK, OPTIMISED) if name not in ("id", "time", "source")]
    posts = posts.select(
        *(
            (pl.col(name) if name in posts.columns else pl.lit(None)).cast(pl.String).alias(name)
            for name in names
        ),
        _OWN,
        *extra,
        side=side,
        id_key=pl.col("id").cast(pl.String).hash() if "id" in posts else pl.lit(None, pl.UInt64),
    )
    return posts.with_columns(known(pl.col("author", "parent_id", "parent_text", "pair", THREAD)))


def _refuse_empty_sides(posts: pl.DataFrame, sources: list[str], origins: tuple[str, str]) -> None:
    filled = set(posts.filter(_KEPT)["side"].unique())
    names = [f"The observed side ({origins[0]})"]
    names += [f"The source {source!r} ({origins[1]})" for source in sources] or [
        f"The synthetic side ({origins[1]})"
    ]
    for side, name in enumerate(names):
        if side not in filled:
            reasons = posts.filter(side=side)["dropped"].value_counts(sort=True).rows()
            cause = ", ".join(f"{count:,} {reason}" for reason, count in reasons) or "no row was read or kept"
            raise InputError(
                f"{name} has no post to audit: {cause}. Check the text column (--text) and the filters."
            )


def _inherit(posts: pl.DataFrame, name: str, *within: str) -> pl.DataFrame:
    """Fill a synthetic post's unknown `name` from the one real reply that it stands for."""
    if posts["pair"].null_count() == posts.height:
        return posts
    keys = ["pair", *within]
    real = (
        posts.filter(_OBSERVED, pl.col("pair").is_not_null())
        .unique(keys, keep="none")
        .select(*keys, real=name)
    )
    joined = posts.join(real, on=keys, how="left", nulls_equal=True, maintain_order="left")
    return joined.with_columns(pl.coalesce(name, "real")).drop("real")


def _folded(name: str) -> pl.Expr:
    return pl.col(name).str.strip_chars().str.to_lowercase().replace("", None)


def _with_events(posts: pl.DataFrame, sources: list[str], notes: list[str]) -> pl.DataFrame:
    """One spelling for each event. Posts in no event, or in an event with one side, are dropped."""
    spellings = posts.select(pl.col("event").unique(maintain_order=True)).with_columns(key=_folded("event"))
    spellings = spellings.drop_nulls().with_columns(
        name=pl.col("event").first().over("key").str.strip_chars()
    )
    names = pl.col("event").replace_strict(
        spellings["event"], spellings["name"], default=None, return_dtype=pl.String
    )
    posts = posts.with_columns(names)
    events = (
        posts.filter(_KEPT).group_by("side").agg(pl.col("event").drop_nulls().unique(maintain_order=True))
    )
    real, *simulated = events.sort("side")["event"].to_list()
    keys = set(spellings["key"])
    if not (real and all(simulated)) or keys == {POOLED}:
        if keys - {POOLED}:
            lacking = repr(sources[simulated.index([])]) if real else "the observed side"
            notes.append(f"Events were ignored and all posts compared as one, because {lacking} has none.")
        return posts.with_columns(event=pl.lit(None, pl.String))
    if POOLED in keys:
        raise InputError(
            f"An event is named {POOLED!r}, like the pooled row. Rename it, or give --event none."
        )
    for source, own in zip(sources, simulated, strict=True):
        if not set(own) & set(real):
            raise InputError(
                f"The source {source!r} shares no event with the observed posts: it has {listing(own, 5)}, "
                f"and they have {listing(real, 5)}. Give matching events the same name, or give --event none."
            )
        if lone := sorted(set(own) ^ set(real)):
            notes.append(f"For {source!r}, events with only one side were left out: {listing(lone, 50)}.")
    shared = list(set(real) & {event for own in simulated for event in own})
    unnamed = pl.when(pl.col("event").is_null()).then(pl.lit("no event"))
    reason = unnamed.when(~pl.col("event").is_in(shared)).then(pl.lit(ONE_SIDED))
    return posts.with_columns(pl.coalesce("dropped", reason))


def _refuse_pools(posts: pl.DataFrame, sources: list[str]) -> None:
    paired = posts.filter(~_OBSERVED, pl.col("pair").is_not_null()).select("side", "event", RUN, "pair")
    if (repeated := paired.filter(paired.is_duplicated())).height:
        side, _, _, pair = repeated.row(0)
        raise InputError(
            f"The source {sources[side - 1]!r} has several posts for the pair {pair!r}, so it is a pool of "
            "candidates. Choose one for each pair with `ringtrue select`, and audit the result. "
            "If the column does not mark pairs, give --pair none."
        )


def _unmatched_pairs(posts: pl.DataFrame, sources: list[str]) -> list[str]:
    paired = posts.select("side", "pair").drop_nulls()
    real = paired.filter(_OBSERVED)["pair"].implode()
    matched = paired.group_by("side").agg(pl.col("pair").is_in(real).any()).sort("side")
    return [
        f"The source {sources[side - 1]!r} shares none of its pairs with the observed posts."
        for side, is_matched in matched.rows()
        if not is_matched and 0 in matched["side"]
    ]


def _counts(posts: pl.DataFrame, sources: list[str]) -> pl.DataFrame:
    people = _folded("author").drop_nulls().n_unique().replace(0, None)
    tables = []
    for side, source in enumerate(sources, start=1):
        own = posts.select("side", "event", "author", "dropped").filter(pl.col("side").is_in([0, side]))
        is_shared = pl.col("side").filter(_KEPT).n_unique().over("event") == 2
        own = own.with_columns(
            source=pl.lit(source),
            status=pl.coalesce("dropped", pl.when(is_shared).then(pl.lit("kept")), pl.lit(ONE_SIDED)),
            side=pl.when(_OBSERVED).then(pl.lit("observed")).otherwise(pl.lit("synthetic")),
        )
        for part in (own.with_columns(event=pl.lit(POOLED)), own.drop_nulls("event")):
            keys = "source", "event", "side", "status"
            tables.append(part.group_by(keys, maintain_order=True).agg(posts=pl.len(), authors=people))
    return pl.concat(tables)


def _first_rows(posts: pl.DataFrame, key: pl.Expr, *within: str) -> Codes:
    """For each post, the first row with the same key; its own row where the key is unknown."""
    keyed = posts.select(*within, key=key, row=pl.int_range(pl.len()))
    first = pl.when(pl.col("key").is_null()).then("row").otherwise(pl.col("row").min().over("key", *within))
    return keyed.select(first).to_series().to_numpy()


def _parent_key() -> pl.Expr:
    """A parent is known by its text, since two files may number their parents differently."""
    text = _folded("parent_text")
    ids = pl.col("parent_id").drop_nulls().n_unique().over(text, "side", "run_number")
    # Several real messages that say only "thanks" are not one message, and nor are a simulator's copies.
    is_short = (text.str.len_chars() < _STOCK_CHARACTERS) & (_OBSERVED & (ids > 1)).any().over(text)
    is_stock = is_short | ((ids > 1) & ~_OBSERVED.any().over(text))
    return pl.coalesce(pl.when(~is_stock).then(text), pl.format("\0{} {}", "world", "parent_id"))


def _worlds(posts: pl.DataFrame) -> pl.Expr:
    """A number for all posts that share their ids of threads and parents.

    A simulator starts those again in each run, and some do in each event. But a source that answers real
    messages uses the real side's.
    """
    if not (posts[THREAD].count() or posts["parent_id"].count()):
        return pl.lit(0, pl.UInt64)
    by_run = pl.col("run_number").n_unique().over("side") > 1
    events = pl.col("event").n_unique().over("side", "run_number", "id_key")
    is_repeated = (events > 1) & pl.col("id_key").is_not_null()
    by_event = (
        is_repeated.mean().over("side") > _RESTARTING if posts["event"].n_unique() > 1 else pl.lit(False)
    )
    if not posts.select((by_run | by_event).any()).item():
        return pl.lit(0, pl.UInt64)
    parent = pl.col("parent_id").hash()
    is_own = parent.is_in(pl.col("id_key").implode()).over("side")
    answers_real = parent.is_in(pl.col("id_key").filter(_OBSERVED).implode()) & ~is_own
    shares_real = pl.any_horizontal(
        key.is_not_null() & _OBSERVED.any().over(key, pl.coalesce(THREAD, "parent_id"))
        for key in (pl.col("pair"), _folded("parent_text"))
    )
    # Computed first, since within the window of a source they would see no observed post.
    marks = posts.select("side", answers=answers_real, shares=shares_real)
    meets = (pl.col("answers").mean() > _RESTARTING).fill_null(False) | pl.col("shares").any()
    is_real = pl.lit(marks.select(meets.over("side") & ~_OBSERVED).to_series())
    own = pl.struct("side", "run_number", pl.when(by_event).then("event")).hash()
    return pl.when((by_run | by_event) & ~is_real).then(own).otherwise(0)


def _text_keys(posts: pl.DataFrame) -> pl.Series:
    """In slices, since a lower-case copy of all the texts would be the audit's peak of memory."""
    return pl.concat(part["prepared"].str.to_lowercase().hash() for part in posts.iter_slices(50_000))


def _coded(posts: pl.DataFrame, events: list[str], seed: int) -> pl.DataFrame:
    posts = posts.with_columns(world=_worlds(posts))
    pairs = _first_rows(posts, pl.col("pair"), "event")
    parents = link(_first_rows(posts, _parent_key()), pairs)
    # A reply whose thread is unknown is in that of the other replies to its message.
    thread = pl.coalesce(THREAD, pl.col(THREAD).min().over(pl.Series(parents)))
    threads = _first_rows(posts, thread, "world") if posts[THREAD].count() else np.arange(posts.height)
    sizes = np.bincount(posts["side"].to_numpy())
    # A stream for each side, so that adding a source changes no other's sample.
    lots = np.concatenate(
        [generator(seed, "sample", side > 0).random(size) for side, size in enumerate(sizes.tolist())]
    )
    is_paired = (pairs < sizes[0]) & np.isin(pairs, pairs[sizes[0] :])
    draw = np.empty(posts.height, dtype=np.intp)
    draw[np.argsort(lots[pairs], kind="stable")] = np.arange(posts.height)
    posts = posts.with_columns(draw=draw)
    # Only the checks read a post as it was written, and only in their sample.
    is_checked = pl.col("draw").rank().over("side", "event") <= CHECKED_POSTS
    # A value that all of an event's posts share, such as one thread, says nothing of which are related.
    places = (pl.col(name) for name in ("author", "parent_id", "parent_text", "pair", THREAD))
    coded = posts.select(
        "side",
        "prepared",
        "link_count",
        "author",
        "parent_text",
        "pair",
        OPTIMISED,
        pl.col(RUN).cast(pl.Categorical),
        # The real side's runs only keep its ids apart. 0 is for none.
        pl.when(_OBSERVED).then(0).otherwise("run_number").alias("run_number"),
        _OWN,
        pl.selectors.by_name("clock", STEP, "id", require_all=False),
        text=compact(posts.select(pl.when(is_checked).then("text").otherwise(pl.lit("")))).to_series(),
        is_placed=pl.any_horizontal(
            each.is_not_null() & (each.min() != each.max()).over("side", "event") for each in places
        ),
        event_code=pl.col("event").replace_strict(
            events, range(len(events)), default=0, return_dtype=pl.Int64
        ),
        author_code=_first_rows(posts, _folded("author").str.replace(r"^(\d+)\.0$", "$1")),
        parent_code=parents,
        thread_code=threads,
        thread_key=thread_key(posts) ^ pl.col("world"),
        pair_code=pairs,
        block_code=_first_rows(posts, pl.col(BLOCK), "side"),
        run_code=_first_rows(posts, pl.when(~_OBSERVED).then(RUN), "side"),
        text_code=_first_rows(posts, pl.lit(_text_keys(posts))),
        is_paired=is_paired,
        draw=draw,
    )
    # Even an empty column of text takes 16 bytes a row.
    empty = [column.name for column in coded if not column.count()]
    return coded.cast({pl.Int64: pl.Int32}).with_columns(**dict.fromkeys(empty))
