"""The statistics of conversations that need no text."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ringtrue.comparison.conversations.threads import Threads
from ringtrue.stats.arrays import Codes, Floats, cross, recode
from ringtrue.stats.trees import NONE, distinct_per_tree

THREAD, REPLY, TIE = "thread", "reply", "tie"
_ALIKE = 1.15  # times as many replies
_GROWS = "It grows with the number of replies, so its test compares parts of the sides with equally many."


@dataclass(frozen=True)
class Observed:
    """The values whose mean is a statistic. NaN is undefined."""

    statistic: str
    unit: str  # what each value belongs to
    posts: Codes  # for each value, a post that places it: the root of a thread, or a reply
    values: Floats
    needs: str = ""  # said where a side has no value
    clusterings: tuple[Codes, ...] = ()  # beside the threads
    chances: Floats | None = None  # by event and side: the mean that random mixing would give
    levelled: "Levelled | None" = None


@dataclass(frozen=True)
class Levelled:
    """What to test instead, where something else than the conversations would decide the test."""

    observed: Observed
    words: str  # after its means, in a sentence
    note: str


def structure(threads: Threads) -> Iterator[Observed]:
    roots, replies, author = threads.roots, threads.replies, threads.author
    for name, values in threads.forest.shapes(threads.thread).items():
        yield Observed(name, THREAD, roots, values)
    authors = "authors on both sides (--author)"
    is_named = author != NONE
    people = distinct_per_tree(threads.thread, author + 1) - (np.bincount(threads.thread, ~is_named) > 0)
    yield Observed("participants", THREAD, roots, np.where(people > 0, people, np.nan), authors)
    yield Observed("replies_answered", REPLY, replies, (threads.forest.below[replies] > 1).astype(float))
    levels = _equal_worlds(threads)
    levelled = (
        None if levels is None else Levelled(_reciprocity(threads, levels, authors), "at like size", _GROWS)
    )
    yield replace(_reciprocity(threads, threads.worlds, authors), levelled=levelled)
    # Of all replies, also those by an unknown author, unless a side names none.
    names_any = (np.bincount(threads.synthetic, is_named, 2) > 0)[threads.synthetic[replies].astype(int)]
    to_self = np.where(names_any, _differs(threads, author) == 0, np.nan)
    yield Observed("self_replies", REPLY, replies, to_self, authors)
    if (threads.group != NONE).any():
        yield _across_groups(threads)
    delays = threads.time[replies] - threads.time[threads.up[replies]]
    # A real reply before its parent is a slip of the export. A simulated one counts as instant.
    delays = np.log10(1 + np.where(threads.synthetic[replies] | (delays >= 0), np.maximum(delays, 0), np.nan))
    yield Observed("reply_delay", REPLY, replies, delays, "clock times on both sides (--time)")


def _differs(threads: Threads, codes: Codes) -> Floats:
    """For each reply, whether its code is not its parent's."""
    own, answered = codes[threads.replies], codes[threads.up[threads.replies]]
    return np.where((own == NONE) | (answered == NONE), np.nan, own != answered)


def _equal_worlds(threads: Threads) -> Codes | None:
    """The more the same people write, the more of their ties are returned. So the worlds of an event are
    cut into parts with about equally many replies, and what is left over is in none. None if they are equal.
    """
    worlds, replies = threads.worlds, threads.sizes - 1
    totals, cells = np.bincount(worlds, replies), np.empty(worlds.max() + 1, dtype=np.intp)
    cells[worlds] = threads.design.cells
    usual = {cell: np.median(totals[cells == cell]) for cell in np.unique(cells)}
    targets = np.array([max(min(usual[cell], usual.get(cell ^ 1, np.inf)), 1) for cell in cells])
    if (totals <= _ALIKE * targets).all() and (_ALIKE * totals >= targets).all():
        return None
    order = np.lexsort((threads.of_thread("draw"), worlds))
    middles = np.empty(len(worlds))
    middles[order] = np.cumsum(replies[order]) - replies[order] / 2
    places = ((middles - (np.cumsum(totals) - totals)[worlds]) // targets[worlds]).astype(np.intp)
    is_full = _ALIKE * (totals[worlds] - places * targets[worlds]) >= targets[worlds]
    return np.where(is_full, cross(worlds, places), NONE)


def _reciprocity(threads: Threads, worlds: Codes, needs: str) -> Observed:
    """A tie is one author's answering another, within a world."""
    is_tie = (_differs(threads, threads.author) == 1) & (worlds[threads.thread[threads.replies]] != NONE)
    replies = threads.replies[is_tie]
    own, other = threads.author[replies], threads.author[threads.up[replies]]
    couples = cross(worlds[threads.thread[replies]], cross(np.minimum(own, other), np.maximum(own, other)))
    first = np.unique(2 * couples + (own < other), return_index=True)[1]
    couples = recode(couples[first])
    is_mutual = (np.bincount(couples)[couples] > 1).astype(float)
    return Observed("reciprocity", TIE, replies[first], is_mutual, needs, (couples,))


def _across_groups(threads: Threads) -> Observed:
    crosses, chances = _differs(threads, threads.group), np.full(2 * threads.design.n_events, np.nan)
    replies = threads.replies[np.isfinite(crosses)]
    cells = threads.design.cells[threads.thread[replies]]
    for cell in np.unique(cells):
        # Random mixing: the same replies dealt to the same parents.
        own = replies[cells == cell]
        replying, answered = (
            np.bincount(threads.group[posts], minlength=threads.group.max() + 1)
            for posts in (own, threads.up[own])
        )
        chances[cell] = 1 - replying @ answered / len(own) ** 2
    needs = "groups on both sides"
    return Observed(
        "cross_group_replies", REPLY, threads.replies, crosses, needs, chances=chances.reshape(-1, 2)
    )
