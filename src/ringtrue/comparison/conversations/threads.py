"""The whole threads of one comparison: reply trees that reach their opening post."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from ringtrue.comparison.corpus.sides import Comparison
from ringtrue.comparison.rule import EVENT, Place
from ringtrue.core.schema import GROUP, NODE
from ringtrue.posts.rows.cells import folded
from ringtrue.stats.arrays import Codes, Floats, Mask, cross, recode
from ringtrue.stats.design import Design
from ringtrue.stats.trees import NONE, Forest, distinct_per_tree

CYCLE, STRANDED = "cycle", "stranded"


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

    def parts(self) -> Iterator[tuple[Place, Mask]]:
        """The threads of each of several events; then of each run, with all the real ones."""
        events, numbers = self.of_thread("event_code"), self.of_thread("run_number")
        for code in np.unique(events) if self.posts.design.n_events > 1 else ():
            yield Place(EVENT, self.posts.corpus.events[code]), events == code
        for number, place in self.posts.runs.items():
            yield place, ~self.design.synthetic | (numbers == number)

    def take(self, kept: Mask) -> "Threads":
        """`kept` holds the parent of each post that it holds."""
        up = self.up[kept]
        arrays = {name: getattr(self, name)[kept] for name in ("row", "first", "author", "group", "time")}
        return replace(self, up=np.where(up == NONE, NONE, np.cumsum(kept)[up] - 1), **arrays)


def whole_threads(posts: Comparison, links: pl.DataFrame) -> tuple[Threads, list[Counter[str]]]:
    """The threads that have an audited post; and for each side, its posts that are in none, by cause."""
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
    seconds = own["time"].str.to_datetime("%Y-%m-%dT%H:%M:%S%.fZ", strict=False).dt.epoch("ms") / 1000
    threads = Threads(
        posts,
        up=np.where(up == NONE, NONE, np.cumsum(kept)[up] - 1),
        row=rows,
        first=highest[forest.top[kept]] % span,
        author=_codes(own["author"]),
        group=_codes(groups),
        time=seconds.to_numpy(),
    )
    return threads, faults


def _codes(names: pl.Series) -> Codes:
    distinct = names.drop_nulls().unique()
    codes = folded(distinct).rank("dense").cast(pl.Int64)
    return names.replace_strict(distinct, codes, default=NONE, return_dtype=pl.Int64).to_numpy()
