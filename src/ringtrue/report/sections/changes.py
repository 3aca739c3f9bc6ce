"""A source beside other things than the observed posts: an earlier source, and other real posts."""

from collections.abc import Iterator, Mapping
from typing import Any

from ringtrue.comparison.analyses.yardsticks import AUTHORS, SOURCE, TIME, YARDSTICKS, Yardstick
from ringtrue.comparison.reviews.changes import ACCURACY, CHANGES, COSINE, OF_RELATION, Change
from ringtrue.comparison.reviews.progress import CLOSER, FARTHER, PROGRESS, helped
from ringtrue.core.words import counted, fixed, label, listed, number, percent, sentence, span
from ringtrue.report.charts import (
    FAINT,
    GOOD,
    INK,
    OBSERVED,
    SYNTHETIC,
    Axis,
    Overlay,
    PointRange,
    Row,
    RowChart,
    ticks,
)
from ringtrue.report.charts.figure import Figure
from ringtrue.report.page import Block, PageTable
from ringtrue.report.sections.own_units import hardly_varies
from ringtrue.report.source import Source, dagger, measure_label

_COLOURS = {CLOSER: GOOD, FARTHER: INK}
_TITLES = {
    ACCURACY: "Detector accuracy",
    OF_RELATION: "Accuracy by relation to the message",
    COSINE: "Mean cosine to the real reply",
}
_WORDS = {CLOSER: "closer", FARTHER: "farther", "undecided": "within noise", "untested": "not tested"}
_SEED = "With one run of each source, the seed is confounded with the change."
_ADJUSTED = "These outcomes allow for the number of tests."
_UNADJUSTED = "Up to one measure in twenty moves by chance."  # in a folder of release 0.2.0


def _rows(source: Source) -> list[Change]:
    return [row for row in source.rows(CHANGES) if row["against"] and row["statistic"] and row["outcome"]]


def _title(row: Change) -> str:
    words = sentence((row["label"] or "").removeprefix("the ")).removesuffix(".")
    name = row["statistic"]
    return _TITLES.get(name, measure_label(name) if row["sd_observed"] or not words else words) + dagger(row)


def progress(source: Source) -> Mapping[str, Any] | None:
    """Its row of `progress`. Release 0.2.0 stored none, so there it is made from the changes."""
    if stored := [row for row in source.rows(PROGRESS) if row["outcome"] and row["against"]]:
        return stored[0]
    if not (rows := _rows(source)):
        return None
    moved = [
        {**row, "label": _title(row).lower()}
        for row in rows
        if row["difference"]
        and (row["outcome"] == FARTHER or (row["outcome"] == CLOSER and not row["optimised"]))
    ]
    return helped(rows[0]["against"], moved)


def _measures(rows: list[Change]) -> list[Change]:
    own = (row for row in rows if row["sd_observed"] and row["difference"] is not None)
    return sorted(own, key=lambda row: row["difference"] / row["sd_observed"])


def summary(source: Source) -> str:
    rows, answer = _rows(source), progress(source)
    if not (rows and answer):
        return ""
    parts = [answer["sentence"]]
    for row in (row for row in rows if row["statistic"] in _TITLES):
        before, after = (
            percent(row[end]) if row["statistic"] in (ACCURACY, OF_RELATION) else fixed(row[end])
            for end in ("before", "after")
        )
        parts.append(f"{_title(row)} goes from {before} to {after} ({_WORDS[row['outcome']]}).")
    if aside := sum(row["outcome"] in (CLOSER, FARTHER) and row["counts"] is False for row in rows):
        parts.append(
            f"The answer leaves aside {counted(aside, 'statistic')} that moved by under half of the margin, "
            "out of focus, or as a selection aimed."
        )
    is_adjusted = any(row["q_value"] is not None for row in rows)
    return " ".join([*parts, _ADJUSTED if is_adjusted else _UNADJUSTED, _SEED])


def change_blocks(source: Source) -> Iterator[Block]:
    if not (rows := _rows(source)):
        return
    yield summary(source)
    lines, ends, baseline = [], [-0.1, 0.1], label(rows[0]["against"], 40)
    far = [row for row in _measures(rows) if hardly_varies(row["sd_observed"], row["before"], row["after"])]
    for row in (row for row in _measures(rows) if row not in far):
        cells = row["difference"], row["difference_low"], row["difference_high"], row["before"], row["after"]
        value, low, high, before, after = (each and each / row["sd_observed"] for each in cells)
        ends += [value, low, high]
        mark = PointRange(value, low, high, _COLOURS.get(row["outcome"], FAINT))
        path = f"{fixed(before, signed=True)} → {fixed(after, signed=True)}"
        lines.append(Row(_title(row), (mark,), fixed(value, signed=True), path))
    chart = RowChart(
        Axis(ticks(ends, 7), "Change in the size of the gap, in observed standard deviations", 0),
        lines,
        "Change",
        "Gap before → after",
    )
    legend = ("Closer", GOOD), ("Farther", INK), ("Within noise", FAINT)
    caption = (
        "Lines are 95% intervals, each for its own measure, and colours show the outcomes. "
        f"Arrows lead from the gap of {baseline} to that of {source.title}."
    )
    if far:
        caption += (
            " Too far off for this scale, and in the table in their own units: "
            f"{listed(list(map(_title, far)))}."
        )
    yield Figure(
        "changes",
        f"What moved closer than in {baseline}, and what away",
        chart if lines else None,
        caption,
        legend,
    )
    records = [
        {
            "Statistic": _title(row),
            "Outcome": row["outcome"],
            "Before": number(row["before"]),
            "After": number(row["after"]),
            "Change": number(row["difference"], 2, signed=True),
            "95% interval": span(number(row["difference_low"], 2), number(row["difference_high"], 2)),
        }
        for row in rows
    ]
    caption = (
        "Before and after are gaps, simulated less real, and the change is that of their size. "
        "An accuracy below 50% counts as 50%."
    )
    yield PageTable("changes", f"Changes from {baseline}", records, caption, 2, folded=not far)


_YARDSTICKS = {SOURCE: "this source", AUTHORS: "two halves of the authors", TIME: "early and late posts"}


def _yardstick_title(row: Yardstick) -> str:
    return _YARDSTICKS.get(row["yardstick"], f"the real posts of {label(row['yardstick'], 32)}")


def yardstick_blocks(source: Source) -> Iterator[Block]:
    rows = [row for row in source.rows(YARDSTICKS) if row["yardstick"] and row["median_effect"] is not None]
    rows.sort(key=lambda row: row["median_effect"])
    place = next((place for place, row in enumerate(rows) if row["yardstick"] == SOURCE), None)
    if place is None or len(rows) < 2:
        return
    named = [f"{_yardstick_title(row)} ({fixed(row['median_effect'])})" for row in rows]
    sides = ("larger", named[:place]), ("smaller", named[place + 1 :])
    where = ", and ".join(f"{word} than for {listed(names)}" for word, names in sides if names)
    yield (
        "A yardstick compares real posts with real posts. The median gap of this source, "
        f"{fixed(rows[place]['median_effect'])} standard deviations, is {where}. "
        "That is a description and no test; fewer posts give larger gaps by chance."
    )
    lines = []
    for row in rows:
        colour = SYNTHETIC if row["yardstick"] == SOURCE else OBSERVED
        marks = (
            PointRange(row["max_effect"], colour=colour, hollow=True),
            PointRange(row["median_effect"], colour=colour),
        )
        detail = f"detector {percent(row['accuracy'])}"
        title = sentence(_yardstick_title(row)).removesuffix(".") + dagger(row)
        lines.append(Row(title, (Overlay(marks),), fixed(row["median_effect"]), detail))
    axis = Axis(ticks([0, *(row["max_effect"] for row in rows)]), "Gap, in observed standard deviations", 0)
    caption = (
        "Dots are the median gap over the measures, and rings the largest. The detector is the quick one."
    )
    yield Figure("yardsticks", "The source beside real differences", RowChart(axis, lines), caption)
