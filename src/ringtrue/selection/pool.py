"""Candidates sorted into messages and blocks, the real replies to learn from, and two selections' overlap."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np
import polars as pl

from ringtrue.core.errors import InputError
from ringtrue.core.progress import note, quietly, warn
from ringtrue.core.schema import BLOCK, POST_SCHEMA, RUN
from ringtrue.core.seeds import content_key
from ringtrue.measures.measuring import Measured, PostSides, measure
from ringtrue.posts.rows.cells import columns_of
from ringtrue.posts.text.prepare import prepare
from ringtrue.stats.arrays import Floats

CELL = ("source", RUN, "event")  # each combination is a selection of its own
MESSAGE = (*CELL, "pair")

MIN_BLOCKS = 5  # one for each fold of an audit
_BLOCK_CANDIDATES = 10_000
_MIN_REFERENCE = 20


def usable(posts: pl.DataFrame, name: str) -> pl.DataFrame:
    """Those with a text, with `row` (in `posts`), `prepared`, `link_count` and a prepared `parent`."""
    table = columns_of(posts, *POST_SCHEMA, RUN, BLOCK).cast(pl.String)
    parents = prepare(table["parent_text"]).select(
        parent=pl.when(pl.col("dropped").is_null()).then("prepared")
    )
    table = table.hstack(prepare(table["text"])).hstack(parents).with_row_index("row")
    kept = table.filter(pl.col("dropped").is_null())
    if kept.is_empty():
        raise InputError(f"None of the {name} has a text. Check the file, --text and the filters.")
    if len(kept) < len(table):
        note(f"Left out {len(table) - len(kept):,} of the {name}: empty, deleted or only a link.")
    return kept


def with_messages(pool: pl.DataFrame, *, paired: bool) -> pl.DataFrame:
    """Number each row's `message`, in an order that the order of the rows does not change."""
    if not paired:
        return pool.sort(*CELL, "prepared", "id").with_row_index("message")
    if unpaired := pool["pair"].null_count():
        warn(f"Warning: left out {unpaired:,} candidates that have no pair. No reply is chosen among them.")
    pool = pool.drop_nulls("pair").sort(*MESSAGE, "prepared", "id")
    return pool.with_columns(message=pl.struct(MESSAGE).rle_id())


def with_blocks(pool: pl.DataFrame, seed: int) -> pl.DataFrame:
    """Deal whole authors into blocks. Pools of the same authors get the same blocks, and so folds."""
    if not pool[BLOCK].has_nulls() and pool[BLOCK].n_unique() > 1:
        note("The candidates' own column `block` gives the blocks.")
        return pool.with_columns(pl.col(BLOCK).min().over("message"))
    kinds = [kind for kind in ("author", "parent", "pair") if pool[kind].drop_nulls().n_unique() > 1]
    groups = pool.select(pl.coalesce(*kinds, "prepared").min().over("message")).to_series()
    order = sorted(groups.unique(), key=lambda group: content_key(seed, "block", group))
    n_blocks = max(
        MIN_BLOCKS, pool.group_by("source", RUN).len()["len"].to_numpy().max() // _BLOCK_CANDIDATES
    )
    names = [str(place % n_blocks + 1) for place in range(len(order))]
    return pool.with_columns(groups.replace_strict(order, names).alias(BLOCK))


def best(pool: pl.DataFrame, scores: Floats | None = None) -> pl.Series:
    """The `row` of each message's highest score. A tie, or no scores, goes to the first in the input."""
    ranked = pool.with_columns(score=0 if scores is None else scores).sort(
        "score", "row", descending=[True, False]
    )
    return ranked.unique("message", keep="first")["row"]


def without_answers(reference: pl.DataFrame, pool: pl.DataFrame) -> pl.DataFrame:
    """Leave out replies to the pool's own messages: they are the true replies, or say much the same."""

    def shares(column: str) -> pl.Expr:
        return pl.col(column).is_in(pool[column].drop_nulls().implode()).fill_null(False)

    # Two files may well number their pairs alike, so a pair counts only where no parent says otherwise.
    no_parent = pl.col("parent").is_null() | pool["parent"].is_null().all()
    kept = reference.filter(~(shares("parent") | shares("parent_id") | (shares("pair") & no_parent)))
    if len(kept) < _MIN_REFERENCE <= len(reference):
        raise InputError(
            f"{len(reference) - len(kept):,} of the {len(reference):,} reference replies answer the "
            "candidates' own messages, so a selection would learn its answers. Give --reference real replies "
            "to other messages, such as the reference.csv of `ringtrue simulate`."
        )
    if len(kept) < len(reference):
        note(f"Left out {len(reference) - len(kept):,} reference replies that answer a message of the pool.")
    return kept


def sample_reference(reference: pl.DataFrame, most: int, seed: int) -> pl.DataFrame:
    """At most so many replies, in a random order that the order of the rows does not change."""
    if len(reference) < _MIN_REFERENCE:
        raise InputError(
            f"The reference has {len(reference)} usable replies. Give --reference at least {_MIN_REFERENCE}, "
            "and better some thousands."
        )
    if len(reference) > most:
        note(f"Learning from a random {most:,} of the {len(reference):,} reference replies.")
    ordered = reference.sort("prepared", "parent", "author", "event", "link_count")
    return ordered.sample(min(most, len(reference)), shuffle=True, seed=seed)


def reference_for(event: str | None, reference: pl.DataFrame) -> pl.DataFrame:
    """The event's own replies if there are enough, and otherwise all."""
    if event is None:
        return reference
    own = reference.filter(pl.col("event") == event)
    if len(own) >= _MIN_REFERENCE:
        return own
    note(f"The reference has {len(own)} replies of the event {event!r}, so all its replies serve for that.")
    return reference


_OVERLAP_SCHEMA = {
    "selection": pl.String,
    "other": pl.String,
    "overlap": pl.Float64,
    "chance": pl.Float64,
    "n": pl.Int64,
}


def overlap(candidates: pl.DataFrame, selections: Mapping[str, pl.DataFrame]) -> pl.DataFrame:
    """A row for each two selections, over the `n` messages that both have. Chance is the mean of 1/k."""
    with quietly():
        pool = usable(candidates, "candidates").drop_nulls("pair").with_columns(k=pl.len().over(MESSAGE))
        keys = [*MESSAGE, "id", "prepared"]
        chosen = {
            name: pool.join(usable(posts, name), on=keys, how="semi", nulls_equal=True).unique(MESSAGE)
            for name, posts in selections.items()
        }
    rows = []
    for name, other in combinations(chosen, 2):
        both = chosen[name].join(chosen[other], on=MESSAGE, nulls_equal=True).sort("row")
        same = (both["prepared"] == both["prepared_right"]) & both["id"].eq_missing(both["id_right"])
        rows.append((name, other, same.mean(), (1 / both["k"]).mean(), len(both)))
    return pl.DataFrame(rows, _OVERLAP_SCHEMA, orient="row")


def measured(posts: pl.DataFrame, n_candidates: int) -> Measured:
    """Of candidates, followed by real replies."""
    sides = PostSides((np.arange(len(posts)) < n_candidates).astype(np.intp), ["candidates"])
    with quietly():
        return measure(posts, sides=sides)
