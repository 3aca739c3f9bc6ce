"""The verdict on conversations, and what stands in its way."""

import math
from collections import Counter
from collections.abc import Iterator

import numpy as np
import polars as pl

from ringtrue.comparison.advice import Stock, advise
from ringtrue.comparison.closeness import LARGEST, WIDTH, Decision
from ringtrue.comparison.conversations.catalogue import STATISTICS
from ringtrue.comparison.conversations.threads import CYCLE, STRANDED, Threads
from ringtrue.comparison.corpus.sides import SIDES
from ringtrue.comparison.rule import UNTESTED
from ringtrue.core.tables import Row
from ringtrue.core.words import counted, listed, percent, plain
from ringtrue.posts.joining.links import ORPHAN, OWN_PARENT, REPEATED
from ringtrue.stats.equivalence import DIFFERENT, EQUIVALENT, UNDECIDED
from ringtrue.stats.trees import NONE

FAULTS = {
    ORPHAN: "orphaned (the parent is missing)",
    OWN_PARENT: "their own parent",
    REPEATED: "under an id that is used twice",
    CYCLE: "in or below a cycle",
    STRANDED: "below one of those",
}
_BROKEN = 0.25  # of a side's replies; the whole threads that remain are then the small ones
_TELLING_SHAPES = 5


def obstacle(threads: Threads, faults: list[Counter[str]]) -> str:
    for side, (name, own) in enumerate(zip(SIDES, faults, strict=True)):
        placed = np.sum((threads.synthetic[threads.replies] == side) & (threads.row[threads.replies] != NONE))
        if own.total() > _BROKEN * (placed + own.total()):
            cause = max(own, key=lambda fault: (fault != STRANDED, own[fault]))
            seeds = " If they answer real posts, add those to their file, without text." if side else ""
            return (
                f"Of the {name} replies, {percent(own.total() / (placed + own.total()))} lead to no opening "
                f"post: {own[cause]:,} are {FAULTS[cause]}. Give whole threads.{seeds}"
            )
        if not placed:
            return f"No {name} post with text answers another (--parent-id)."
    return ""


def is_replayed(threads: Threads) -> bool:
    """Whether the simulated threads have the shapes of real ones more often than chance allows."""
    shapes = pl.DataFrame(threads.forest.shapes(threads.thread)).with_columns(pl.all().round(9))
    real, made = (shapes.filter(threads.design.synthetic == side, pl.col("depth") > 1) for side in (0, 1))
    if made.n_unique() < _TELLING_SHAPES:
        return False
    # Small shapes recur by themselves, but hardly each exactly as often on both sides.
    if real.sort(pl.all()).equals(made.sort(pl.all())):
        return True
    rare = real.filter(real.is_unique())
    matched = rare.join(made, on=shapes.columns, how="semi")
    others = made.join(real, on=shapes.columns, how="anti")
    # A new thread has an unseen shape about as often as a real one has a shape of its own (Good and Turing).
    expected = len(made) * len(rare) / max(len(real), 1)
    return len(matched) >= _TELLING_SHAPES and expected >= _TELLING_SHAPES and len(others) <= expected / 10


def answer(decision: Decision, threads: Threads) -> Iterator[str]:
    real, made = sizes = np.bincount(threads.design.synthetic, minlength=2)
    extent = f"{real:,} real and {counted(made, 'simulated thread')}"
    if decision.outcome == UNTESTED:
        yield f"No statistic could be tested on {extent}. Give more threads."
        return
    inside, outside, open_ = map(decision.having, (EQUIVALENT, DIFFERENT, UNDECIDED))
    where = " overall or in an event or run," if decision.needs_places else ""
    yield (
        f"Of {counted(len(decision.tested), 'statistic')} tested on {extent}: {len(inside):,} within the "
        f"margin, {len(outside):,} outside it{where} and {len(open_):,} undecided."
    )
    overall = {test.row["statistic"] for test in decision.failed if not test.place and test.aspect != WIDTH}
    if furthest := [row for row in outside if row["statistic"] in overall]:
        yield f"The simulation is furthest off in {listed(list(map(_with_means, furthest[:2])))}."
    if any(test.aspect == LARGEST and not test.place for test in decision.failed):
        largest = [threads.sizes[threads.design.synthetic == side].max() for side in (0, 1)]
        yield f"Its largest thread has {largest[1]:,} posts, and the largest real one {largest[0]:,}."
    yield from decision.details(_name)
    if not decision.failed:
        yield advise(decision, Stock({"threads": sizes.astype(float)}, threads.posts.n_runs))
        for row in (row for row in open_ if "threads_needed" in row):
            row["posts_needed"] = math.ceil(
                row["threads_needed"] * threads.sizes[~threads.design.synthetic].mean()
            )
    if untested := list(map(_name, decision.having(UNTESTED))):
        yield f"Not tested: {listed(untested, 2)}."


def _name(row: Row) -> str:
    return STATISTICS[row["statistic"]].lower()


def _with_means(row: Row) -> str:
    real, made, where = row.get("tested_means", (row["mean_observed"], row["mean_synthetic"], ""))
    where = ", in log10 of seconds" if row["statistic"] == "reply_delay" else where
    return f"{_name(row)} ({plain(made)} against {plain(real)}{where})"
