"""The whole threads of one comparison: reply trees that reach their opening post."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from ringtrue.comparison.corpus.sides import SIDES, Comparison
from ringtrue.core.schema import GROUP, NODE
from ringtrue.core.words import listed, percent
from ringtrue.posts.joining.links import ORPHAN, REPEATED
from ringtrue.posts.rows.cells import folded
from ringtrue.posts.times import seconds
from ringtrue.stats.arrays import Codes, Floats, Mask, cross, recode
from ringtrue.stats.design import Design
from ringtrue.stats.trees import NONE, Forest, distinct_per_tree

CYCLE, STRANDED = "cycle", "stranded"
_FAULTS = {
    ORPHAN: "orphaned (the parent is missing)",
    REPEATED: "under an id that is used twice",
    CYCLE: "in or below a cycle",
    STRANDED: "below one of those",
}
_BROKEN = 0.25  # of a side's replies; the whole threads that remain are then the small ones


@dataclass(frozen=True)
class Threads:
    """Each array has an entry for each post, also for one that is not audited for its text."""

    posts: Comparison
    up: Codes  # its parent
    row: Codes  # in the corpus; NONE for a post that was left out
    first: Codes  # the corpus row that gives its thread's side, event and run: the highest that it has
    author: Codes  # NONE where unknown, as for `group`
    group: Codes
    time: Floats  # seconds

    @cached_property
    def forest(self) -> Forest:
        return Forest.of(self.up)

    @cached_property
    def thread(self) -> Codes:
        return recode(self.forest.top)

    @cached_property
    def sizes(self) -> Codes:
        return np.bincount(self.thread)

    @cached_property
    def roots(self) -> Codes:
        return np.flatnonzero(self.up == NONE)

    @cached_property
    def replies(self) -> Codes:
        return np.flatnonzero(self.up != NONE)

    @cached_property
    def synthetic(self) -> Mask:
        return self.posts.corpus.column("side", self.first) > 0

    @cached_property
    def has_clock(self) -> bool:
        return all(np.isfinite(self.time[self.synthetic == side]).any() for side in (0, 1))

    def of_thread(self, column: str) -> Codes:
        return self.posts.corpus.column(column, self.first[self.roots])

    @cached_property
    def worlds(self) -> Codes:
        """Of each thread: its event, side and run. Only within one can people meet, or a clock be shared."""
        return cross(self.design.cells, self.of_thread("run_number"))

    @cached_property
    def design(self) -> Design:
        """With the thread as its unit. Threads that start from one post are clustered."""
        events = recode(self.of_thread("event_code"))
        own = len(self.posts.corpus.posts) + np.arange(len(self.roots))
        is_opened = self.row[self.roots] != NONE
        seeds = [np.where(is_opened, self.of_thread(f"{kind}_code"), own) for kind in ("text", "pair")]
        # Where all the threads of a side start from one post, the result is about that post.
        cells = recode(2 * events + self.synthetic[self.roots])
        seeds = [codes for codes in seeds if distinct_per_tree(cells, codes).min(initial=2) > 1]
        runs = None if self.posts.run_codes is None else self.of_thread("run_code")
        return Design(self.synthetic[self.roots], events, (own, *seeds), runs, lends=True)

    def take(self, kept: Mask) -> "Threads":
        """`kept` holds the parent of each post that it holds."""
        up = self.up[kept]
        arrays = {name: getattr(self, name)[kept] for name in ("row", "first", "author", "group", "time")}
        return replace(self, up=np.where(up == NONE, NONE, np.cumsum(kept)[up] - 1), **arrays)


@dataclass(frozen=True)
class ReplyTrees:
    threads: Threads  # those that are whole, and have an audited post
    obstacle: str  # why they cannot stand for all; empty if they can
    notes: list[str]


def reply_trees(posts: Comparison, links: pl.DataFrame | None) -> ReplyTrees | None:
    """None unless both sides have threads."""
    if links is None or NODE not in posts.corpus.posts:
        return None
    is_linked = posts.corpus.posts[NODE].is_not_null().to_numpy()[posts.rows]
    if not np.bincount(posts.design.synthetic[is_linked], minlength=2).all():
        return None
    threads, faults = _whole_threads(posts, links)
    return ReplyTrees(threads, _obstacle(threads, faults), list(_fault_notes(posts, faults)))


def _obstacle(threads: Threads, faults: list[Counter[str]]) -> str:
    for side, (name, own) in enumerate(zip(SIDES, faults, strict=True)):
        placed = np.sum((threads.synthetic[threads.replies] == side) & (threads.row[threads.replies] != NONE))
        if own.total() > _BROKEN * (placed + own.total()):
            cause = max(own, key=lambda fault: (fault != STRANDED, own[fault]))
            seeds = " If they answer real posts, add those to their file, without text." if side else ""
            return (
                f"Of the {name} replies, {percent(own.total() / (placed + own.total()))} lead to no opening "
                f"post: {own[cause]:,} are {_FAULTS[cause]}. Give whole threads.{seeds}"
            )
        if not placed:
            return f"No {name} post with text answers another (--parent-id)."
    return ""


def _fault_notes(comparison: Comparison, faults: list[Counter[str]]) -> Iterator[str]:
    for whose, own in zip(("observed posts", f"posts of {comparison.source!r}"), faults, strict=True):
        if own:
            causes = listed([f"{own[fault]:,} {words}" for fault, words in _FAULTS.items() if own[fault]])
            yield f"Conversations leave out {own.total():,} {whose} that are in no whole thread: {causes}."


def _whole_threads(posts: Comparison, links: pl.DataFrame) -> tuple[Threads, list[Counter[str]]]:
    """With each side's posts that are in none, by cause."""
    nodes = posts.corpus.posts[NODE].gather(posts.rows).fill_null(NONE).to_numpy()
    row = np.full(len(links), NONE)
    row[nodes[nodes != NONE]] = posts.rows[nodes != NONE]
    is_faulty = links["fault"].is_not_null().to_numpy()
    forest = Forest.of(np.where(is_faulty, NONE, links["up"].fill_null(NONE).to_numpy()))
    is_whole = (forest.top != NONE) & ~is_faulty[forest.top]

    lost = np.flatnonzero(~is_whole & (row != NONE))
    causes = (
        links["fault"].gather(lost).fill_null(pl.Series(np.where(forest.top[lost] == NONE, CYCLE, STRANDED)))
    )
    is_synthetic = posts.corpus.column("side", row[lost]) > 0
    faults = [Counter(dict(causes.filter(is_synthetic == side).value_counts().rows())) for side in (0, 1)]

    audited, span = np.flatnonzero(is_whole & (row != NONE)), len(posts.corpus.posts)
    highest = np.full(len(links), never := np.iinfo(np.intp).max)
    np.minimum.at(highest, forest.top[audited], forest.depth[audited] * span + row[audited])
    kept = is_whole & (highest[forest.top] != never)
    own, rows = links.filter(kept), row[kept]
    groups = own[GROUP]
    if GROUP in posts.corpus.posts:
        inherited = posts.corpus.posts[GROUP].gather(pl.Series(rows).set(pl.Series(rows == NONE), None))
        groups = inherited.cast(pl.String).fill_null(groups)
    up = forest.up[kept]
    threads = Threads(
        posts,
        up=np.where(up == NONE, NONE, np.cumsum(kept)[up] - 1),
        row=rows,
        first=highest[forest.top[kept]] % span,
        author=_codes(own["author"]),
        group=_codes(groups),
        time=own.select(seconds(pl.col("time"))).to_series().to_numpy(),
    )
    return threads, faults


def _codes(names: pl.Series) -> Codes:
    distinct = names.drop_nulls().unique()
    codes = folded(distinct).rank("dense").cast(pl.Int64)
    return names.replace_strict(distinct, codes, default=NONE, return_dtype=pl.Int64).to_numpy()
