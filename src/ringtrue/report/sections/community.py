"""The two communities: their statistics, reply networks, activity and daily cycle."""

import math
from collections.abc import Iterator

from ringtrue.comparison.questions.community import COMMUNITY, CommunityRow, shown
from ringtrue.comparison.society.pictures import HOURS, LEVELS, NETWORKS
from ringtrue.comparison.society.traits import TRAITS
from ringtrue.core.words import counted, fixed, percent, plain, sentence, span
from ringtrue.report.charts import SIDE_COLOURS, SIDES, Axis, Panel, Panels, Point, PointRange, Scatter, ticks
from ringtrue.report.charts.figure import Figure
from ringtrue.report.charts.network import NetworkChart
from ringtrue.report.page import Block, PageTable, footnotes
from ringtrue.report.sections.similarity import on_one_message
from ringtrue.report.source import Source

_TERMS = (
    "A window is a stretch of as many posts on each side. Inequality is the Gini coefficient, from 0 to 1. "
    "Two people are tied if one answered the other. Clustering is how often a person’s contacts are tied "
    "too, and the core is those who have two ties within it. Assortativity is above 0 where like is tied "
    "to like. Burstiness is −1 for clockwork and near 1 for bursts. A cycle’s strength is 0 for posts "
    "spread evenly, and 1 for all at one moment of it."
)


def blocks(source: Source) -> Iterator[Block]:
    rows = [row for row in source.rows(COMMUNITY) if row["statistic"] in TRAITS]
    if not any(row["synthetic"] is not None for row in rows):
        return
    yield _networks(source)
    yield PageTable("community", "Statistics of the community", list(map(_cells, rows)), _TERMS, 2)
    yield from footnotes([(TRAITS[row["statistic"]].label, row["note"]) for row in rows])
    yield on_one_message(source)
    yield _activity(source)
    yield _hours(source)


def _cells(row: CommunityRow) -> dict[str, str]:
    name = row["statistic"]
    return {
        "Statistic": sentence(TRAITS[name].label.removeprefix("the ")).removesuffix("."),
        "Outcome": row["outcome"] or "untested",
        "Observed": shown(name, row["observed"]),
        "Observed range": span(shown(name, row["observed_low"]), shown(name, row["observed_high"])),
        "Synthetic": shown(name, row["synthetic"]),
        "Window": fixed(row["posts"], 0),
    }


def _networks(source: Source) -> Figure:
    panels, size = [], 0
    for row in (row for side in SIDE_COLOURS for row in source.rows(NETWORKS) if row["side"] == side):
        ends, size = list(map(int, (row["ties"] or "").split())), row["posts"]
        detail = f"{len(set(ends)):,} people, {counted(len(ends) // 2, 'tie')}"
        panels.append(Panel(row["side"].capitalize(), NetworkChart(ends, SIDE_COLOURS[row["side"]]), detail))
    caption = (
        f"A typical stretch of {fixed(size, 0)} posts on each side. A dot is a person, larger with more "
        "ties, "
        "and a line joins two of whom one answered the other. People without a tie are left out."
    )
    return Figure("networks", "Who answers whom", Panels(panels, 2) if panels else None, caption)


def _lines(across: Axis, up: Axis, paths: dict[str, list[tuple[float, float]]]) -> Scatter:
    coloured = tuple((SIDE_COLOURS[side], path) for side, path in paths.items())
    points = [
        Point(PointRange(x, colour=SIDE_COLOURS[side], hollow=side == "synthetic"), PointRange(y))
        for side, path in paths.items()
        for x, y in path
    ]
    return Scatter(across, up, points, coloured, height=150, radius=2.5)


def _activity(source: Source) -> Figure:
    rows, chart = [row for row in source.rows(LEVELS) if row["posts"] and row["share"]], None
    if rows:
        paths = {
            side: [
                (math.log10(row["posts"]), math.log10(row["share"])) for row in rows if row["side"] == side
            ]
            for side in SIDE_COLOURS
        }
        most, least = (max(abs(point[axis]) for path in paths.values() for point in path) for axis in (0, 1))
        across = Axis(
            [*range(math.ceil(most or 1) + 1)], "Posts by one person", show=lambda power: plain(10**power)
        )
        up = Axis(
            [*range(-math.ceil(least or 1), 1)],
            "People with at least so many",
            show=lambda power: f"{plain(100 * 10**power)}%",
        )
        chart = _lines(across, up, paths)
    caption = "In windows of equal size. Both axes are logarithmic. Rings mark the synthetic side."
    return Figure("activity", "How much each person posts", chart, caption, SIDES)


def _hours(source: Source) -> Figure:
    rows, chart = [row for row in source.rows(HOURS) if None not in (row["hour"], row["share"])], None
    if rows:
        paths = {
            side: [(row["hour"] - 12, row["share"]) for row in rows if row["side"] == side]
            for side in SIDE_COLOURS
        }
        across = Axis([*range(-12, 13, 3)], "Hours from the middle of the day’s activity")
        chart = _lines(
            across,
            Axis(ticks([0, *(row["share"] for row in rows)], 5), "Share of posts", show=percent),
            paths,
        )
    caption = "Each side’s clock is turned to its own busy hours, so that the time zone makes no difference."
    return Figure("daily-cycle", "The daily cycle", chart, caption, SIDES)
