"""What the pictures of conversations show: example trees, and means by a thread's size or a post's depth."""

from collections.abc import Iterable, Iterator

import numpy as np

from ringtrue.comparison.conversations.replies import Uptake
from ringtrue.comparison.conversations.structure import LAST_CLASS, doubling_classes, of_threads
from ringtrue.comparison.corpus.sides import SIDES, interval_cells
from ringtrue.comparison.corpus.threads import Threads
from ringtrue.comparison.statistic import REPLY, THREAD, Statistic
from ringtrue.core.tables import Count, Keys, Number, Row, Table, Text
from ringtrue.stats.arrays import Codes, recode
from ringtrue.stats.gaps import Interval, class_means


class ByClass(Keys):
    statistic: str
    low: Count  # of the class: a thread's size, or a post's depth
    high: Count
    n_observed: Count
    n_synthetic: Count
    mean_observed: Number
    mean_observed_low: Number
    mean_observed_high: Number
    mean_synthetic: Number
    mean_synthetic_low: Number
    mean_synthetic_high: Number


class TreeRow(Keys):
    number: Count  # a real and a simulated tree of like size share one
    side: str
    size: Count
    depths: Text  # of its posts, joined by spaces. A post answers the nearest earlier one that is less deep


SIZES = Table("conversation_sizes", ByClass, by_event=False)
DRIFT = Table("conversation_drift", ByClass, by_event=False)
TREES = Table("conversation_trees", TreeRow, by_event=False)


_DRIFTING = "word_count", "sentiment"
_SIZES = 3, 150  # that a small picture can show
_QUANTILES = 0.2, 0.5, 0.75, 0.95


def example_trees(threads: Threads) -> Iterator[Row]:
    order, sizes = np.argsort(threads.of_thread("draw")), threads.sizes
    order = order[(sizes[order] >= _SIZES[0]) & (sizes[order] <= _SIZES[1])]
    sides = [order[threads.design.synthetic[order] == side] for side in (0, 1)]
    if not all(map(len, sides)):
        return
    low, high = sorted([max(sizes[own].min() for own in sides), min(sizes[own].max() for own in sides)])
    shared = sizes[order][(sizes[order] >= low) & (sizes[order] <= high)]
    for number, size in enumerate(np.quantile(shared, _QUANTILES)[: min(map(len, sides))], start=1):
        # The side with fewer threads chooses first, and the other matches it.
        for side in sorted((0, 1), key=lambda side: len(sides[side])):
            place = np.abs(np.log(sizes[sides[side]] / size)).argmin()
            thread, sides[side] = sides[side][place], np.delete(sides[side], place)
            depths, size = threads.forest.outline(np.flatnonzero(threads.thread == thread)), sizes[thread]
            yield threads.posts.row(
                number=number, side=SIDES[side], size=size, depths=" ".join(map(str, depths))
            )


def by_size(threads: Threads, statistics: Iterable[Statistic]) -> Iterator[Row]:
    for each in statistics:
        if each.unit == THREAD and each.name != "size" and not each.obstacle:
            yield from by_class(threads, each, threads.sizes)


def by_depth(threads: Threads, uptake: Uptake) -> Iterator[Row]:
    corpus, posts = threads.posts.corpus, uptake.posts
    for name in (name for name in _DRIFTING if name in corpus.measures):
        values = corpus.values(name, threads.row[posts])
        yield from by_class(
            threads, of_threads(threads, name, REPLY, posts, values), threads.forest.depth[posts]
        )
    replies, cosines = uptake.replies, uptake.echoes
    yield from by_class(
        threads, of_threads(threads, "echo", REPLY, replies, cosines), threads.forest.depth[replies]
    )


def by_class(threads: Threads, statistic: Statistic, numbers: Codes) -> Iterator[Row]:
    """Each side's mean in each of the `doubling_classes` of `numbers`, of which each value has one."""
    own = statistic.within(threads.posts)
    classes, rows = doubling_classes(numbers[own.kept]), dict[int, Row]()
    for side, name in enumerate(SIDES):
        is_own = own.design.synthetic == side
        clusterings = (recode(codes[is_own]) for codes in own.design.clusterings)
        coarsest = min(clusterings, key=lambda codes: codes.max(initial=0))
        means = class_means(classes[is_own], coarsest, own.values[is_own], LAST_CLASS + 1)
        counts = np.bincount(classes[is_own], minlength=LAST_CLASS + 1)
        for each in np.unique(classes).tolist():
            mean, reach = means.value[each], means.margin[each]
            ends = {"low": 2**each // 2, "high": 2**each - 1 if each < LAST_CLASS else None}
            row = rows.setdefault(each, threads.posts.row(statistic=statistic.name, **ends))
            row |= {f"n_{name}": counts[each]} | interval_cells(
                f"mean_{name}", Interval(mean, mean - reach, mean + reach)
            )
    yield from rows.values()
