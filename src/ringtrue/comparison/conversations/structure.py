"""The statistics of conversations that need no text, and what all statistics of conversations share."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from ringtrue.comparison.closeness import LARGEST
from ringtrue.comparison.corpus.sides import by_side, interval_cells
from ringtrue.comparison.corpus.threads import Threads
from ringtrue.comparison.statistic import REPLY, THREAD, TIE, Statistic, Units, Values
from ringtrue.core.tables import Row
from ringtrue.stats.arrays import Codes, Floats, cross, recode
from ringtrue.stats.gaps import Interval
from ringtrue.stats.significance import p_outsized
from ringtrue.stats.trees import NONE, distinct_per_tree

STATISTICS = {
    "size": "Posts in a thread",
    "depth": "Depth",
    "breadth": "Breadth",
    "structural_virality": "Structural virality",
    "participants": "Participants",
    "replies_answered": "Replies that get a reply",
    "reciprocity": "Reciprocity",
    "self_replies": "Replies to oneself",
    "cross_group_replies": "Replies across groups",
    "reply_delay": "Reply delay",
    "echo": "Echo of the parent",
    "echo_thread": "Echo of the thread",
    "style_matching": "Style matching",
}
_NEEDS_AUTHORS = "authors on both sides (--author)"
LAST_CLASS = 12
_ALIKE = 1.15  # times as many replies
_GROWS = "It grows with the number of replies, so its test compares parts of the sides with equally many."


def of_threads(
    threads: Threads,
    name: str,
    kind: str,
    posts: Codes,
    values: Floats,
    needs: str = "replies on both sides",
    *,
    clusters: Codes | None = None,
) -> Statistic:
    """`posts` has for each value the root of its thread, or its reply. `clusters` are further ones."""
    thread = threads.thread[posts]
    design = threads.design.take(thread)
    design = design if clusters is None else replace(design, clusterings=(*design.clusterings, clusters))
    roots = threads.roots[thread]
    units = Units(kind, design, threads.first[roots], thread, threads.time[roots])

    def at_like_size(row: Row, own: Values) -> Row:
        classes = doubling_classes(threads.sizes[thread[own.kept]])
        if own.is_paired and (within := own.design.within(classes)):
            row |= interval_cells(
                "adjusted_difference", Interval.of(within[1].estimate(own.values[within[0]]))
            )
        return row

    words = STATISTICS.get(name, name).lower()
    return Statistic(
        name, words, values, units, f"It needs {needs}.", is_traffic=kind == THREAD, refine=at_like_size
    )


def refined(statistic: Statistic, further: Callable[[Row, Values], Row]) -> Statistic:
    return replace(statistic, refine=lambda row, own: further(statistic.refine(row, own), own))


def with_chances(threads: Threads, statistic: Statistic, chances: Floats) -> Statistic:
    """`chances` has, by event and side, the mean that random mixing would give."""
    assert statistic.units
    events = threads.design.events[statistic.units.threads]

    def add(row: Row, own: Values) -> Row:
        return row | (
            by_side("chance", chances[np.unique(events[own.kept])].mean(axis=0)) if len(own.kept) else {}
        )

    return refined(statistic, add)


def levelled(whole: Statistic, tested: Statistic, scale: str, note: str) -> Statistic:
    """The means of `whole` with the test of `tested`, where something else would decide that of `whole`."""

    def restate(test: Row, own: Values) -> Row:
        defined, ends = whole.within(own.part), ("", "_low", "_high")
        if not defined.is_paired:
            return test | defined.plain() | {"note": whole.lack}
        real, made = defined.design.means(defined.values)
        row = test | {f"adjusted_difference{end}": test.get(f"difference{end}") for end in ends}
        row |= defined.plain() | by_side("mean", (real, made)) | {"outcome": test["outcome"]}
        row |= interval_cells("difference", Interval(made - real, np.nan, np.nan)) | {"standard_error": None}
        means = test["mean_observed"], test["mean_synthetic"]
        return row | {"note": test["note"] or note, "tested_means": means, "scale": f" {scale}"}

    return replace(tested, refine=restate)


def doubling_classes(numbers: Codes) -> Codes:
    """0, 1, 2 to 3, 4 to 7... The last class has no upper end."""
    return np.minimum(np.frexp(numbers)[1], LAST_CLASS).astype(np.intp)


def structure(threads: Threads, *, is_tested: bool = True) -> Iterator[Statistic]:
    roots, replies, author = threads.roots, threads.replies, threads.author
    for name, values in threads.forest.shapes(threads.thread).items():
        shape = of_threads(threads, name, THREAD, roots, values)
        yield replace(shape, refine=_with_largest) if name == "size" else shape
    is_named = author != NONE
    people = distinct_per_tree(threads.thread, author + 1) - (np.bincount(threads.thread, ~is_named) > 0)
    yield of_threads(
        threads, "participants", THREAD, roots, np.where(people > 0, people, np.nan), _NEEDS_AUTHORS
    )
    yield of_threads(
        threads, "replies_answered", REPLY, replies, (threads.forest.below[replies] > 1).astype(float)
    )
    ties, levels = _reciprocity(threads, threads.worlds), _equal_worlds(threads) if is_tested else None
    yield ties if levels is None else levelled(ties, _reciprocity(threads, levels), "at like size", _GROWS)
    # Of all replies, also those by an unknown author, unless a side names none.
    names_any = (np.bincount(threads.synthetic, is_named, 2) > 0)[threads.synthetic[replies].astype(int)]
    to_self = np.where(names_any, _differs(threads, author) == 0, np.nan)
    yield of_threads(threads, "self_replies", REPLY, replies, to_self, _NEEDS_AUTHORS)
    if (threads.group != NONE).any():
        yield _across_groups(threads)
    delays = threads.time[replies] - threads.time[threads.up[replies]]
    # A real reply before its parent is a slip of the export. A simulated one counts as instant.
    delays = np.log10(1 + np.where(threads.synthetic[replies] | (delays >= 0), np.maximum(delays, 0), np.nan))
    delay = of_threads(threads, "reply_delay", REPLY, replies, delays, "clock times on both sides (--time)")
    yield replace(delay, is_traffic=True)


def _with_largest(row: Row, own: Values) -> Row:
    if own.is_paired:
        real, made = (own.values[own.design.synthetic == side] for side in (0, 1))
        row["p_values"][LARGEST] = p_outsized(real, made)
        row["largest"] = (
            f"the largest real thread has {real.max():,.0f} posts, and the largest simulated one "
            f"{made.max():,.0f}"
        )
    return row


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


def _reciprocity(threads: Threads, worlds: Codes) -> Statistic:
    """A tie is one author's answering another, within a world."""
    is_tie = (_differs(threads, threads.author) == 1) & (worlds[threads.thread[threads.replies]] != NONE)
    replies = threads.replies[is_tie]
    own, other = threads.author[replies], threads.author[threads.up[replies]]
    couples = cross(worlds[threads.thread[replies]], cross(np.minimum(own, other), np.maximum(own, other)))
    first = np.unique(2 * couples + (own < other), return_index=True)[1]
    couples = recode(couples[first])
    is_mutual = (np.bincount(couples)[couples] > 1).astype(float)
    return of_threads(
        threads, "reciprocity", TIE, replies[first], is_mutual, _NEEDS_AUTHORS, clusters=couples
    )


def _across_groups(threads: Threads) -> Statistic:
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
    across = of_threads(
        threads, "cross_group_replies", REPLY, threads.replies, crosses, "groups on both sides"
    )
    return with_chances(threads, across, chances.reshape(-1, 2))
