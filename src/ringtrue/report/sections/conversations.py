"""Real and simulated threads: their trees, their statistics, and how posts change with depth."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any, cast

from ringtrue.comparison.conversations.profiles import DRIFT, SIZES, TREES, ByClass
from ringtrue.comparison.conversations.structure import STATISTICS
from ringtrue.comparison.questions.conversations import CONVERSATIONS, QUESTION
from ringtrue.core.words import counted, fixed, known, percent
from ringtrue.report.charts import (
    ANY,
    POSITIVE,
    SHARE,
    SIDE_COLOURS,
    SIDES,
    Axis,
    Panel,
    Panels,
    Point,
    PointRange,
    Scatter,
    ThreadTree,
    ticks,
)
from ringtrue.report.charts.figure import Figure
from ringtrue.report.page import Block
from ringtrue.report.sections.equivalence import statistic_blocks
from ringtrue.report.source import Source, measure_label

_TERMS = (
    "Depth counts the replies on the longest path, and breadth the most posts at one depth. Structural "
    "virality is the mean number of steps between two posts. Reciprocity is the share of author-to-author "
    "ties that also run the other way. Delay is log10 of the seconds. Echo is the overlap of words "
    "with the parent, or with the thread’s earlier posts. Style matching is how much a class of function "
    "words in the parent raises its chance in the reply."
)
_CAN_BE = {"sentiment": (-1, 1), "reply_delay": ANY, "echo": SHARE}  # any other is never below 0
_APART = {"observed": -0.09, "synthetic": 0.09}  # so that one side's interval does not hide the other's


def blocks(source: Source) -> Iterator[Block]:
    if not (rows := source.rows(CONVERSATIONS)):
        return
    yield _trees(source)
    caption = f"“Adjusted” is the difference among threads of like size or, for echo, beyond chance. {_TERMS}"
    yield from statistic_blocks(QUESTION, source, STATISTICS, caption)
    across = (row for row in rows if row["statistic"] == "cross_group_replies")
    for row in (row for row in across if known(row["chance_observed"]) and known(row["chance_synthetic"])):
        yield (
            f"If replies were dealt to their parents at random, {percent(row['chance_observed'])} of the "
            f"real ones and {percent(row['chance_synthetic'])} of the simulated would cross groups."
        )
    means = "Means with 95% intervals, where a class has enough threads for one. A class runs up to the next."
    yield Figure(
        "thread-sizes",
        "Shape by size",
        _by_class([row for row in source.rows(SIZES) if row["low"] != 1], "Posts in the thread", 2),
        f"Shape follows size, so like is set beside like. {means}",
        SIDES,
    )
    yield Figure(
        "drift",
        "Drift with depth",
        _by_class(source.rows(DRIFT), "Depth of the post", 3),
        f"An opening post has depth 0. {means}",
        SIDES,
    )


def _trees(source: Source) -> Figure:
    rows, panels = [row for row in source.rows(TREES) if row["depths"] and row["side"] in SIDE_COLOURS], []
    for _, pair in groupby(rows, lambda row: row["number"]):
        trees = {row["side"]: list(map(int, row["depths"].split())) for row in pair}
        deepest = max(map(max, trees.values()))
        panels += [
            Panel(
                side.capitalize(),
                ThreadTree(own, SIDE_COLOURS[side], deepest),
                f"{counted(len(own), 'post')}, depth {max(own)}",
            )
            for side, own in sorted(trees.items())
        ]
    caption = (
        "Each dot is a post, below the one that it answers. The threads were chosen by their size alone."
    )
    return Figure(
        "trees", "Real and simulated threads of like size", Panels(panels) if panels else None, caption
    )


def _scale(means: list[PointRange], within: tuple[float, float]) -> list[float]:
    """The wide interval of a class with two threads must not flatten all the means."""
    values = [mean.value or 0 for mean in means]
    reach = max(values) - min(values) or abs(values[0])
    ends = [end for mean in means for end in (mean.low, mean.high) if known(end)]
    near = [min(max(end, min(values) - reach), max(values) + reach) for end in ends]
    return ticks([*values, *near], 5, within)


def _by_class(rows: list[ByClass], across: str, columns: int) -> Panels | None:
    panels = []
    for statistic, group in groupby(
        (row for row in rows if row["low"] is not None), lambda row: row["statistic"]
    ):
        own = cast(list[dict[str, Any]], list(group))
        points, paths, lows = [], [], {float(place): fixed(row["low"], 0) for place, row in enumerate(own)}
        for side, colour in SIDE_COLOURS.items():
            means = {
                place + _APART[side]: PointRange(*(row[f"mean_{side}{end}"] for end in ("", "_low", "_high")))
                for place, row in enumerate(own)
                if known(row[f"mean_{side}"])
            }
            points += [Point(PointRange(place, colour=colour), mean) for place, mean in means.items()]
            paths.append((colour, [(place, mean.value or 0) for place, mean in means.items()]))
        if len(own) > 1 and points:
            classes = Axis(list(lows), across, show=lows.__getitem__, inset=0.4)
            up = Axis(_scale([point.y for point in points], _CAN_BE.get(statistic, POSITIVE)))
            title = STATISTICS.get(statistic) or measure_label(statistic)
            panels.append(Panel(title, Scatter(classes, up, points, tuple(paths), height=110, radius=2.5)))
    return Panels(panels, columns) if panels else None
