"""The source on one scale with comparisons of real posts."""

from collections.abc import Iterator

from ringtrue.comparison.analyses.yardsticks import AUTHORS, SOURCE, TIME, YARDSTICKS, Yardstick
from ringtrue.core.words import fixed, label, listed, percent, sentence
from ringtrue.report.charts import OBSERVED, SYNTHETIC, Axis, Overlay, PointRange, Row, RowChart, ticks
from ringtrue.report.page import Block, Figure
from ringtrue.report.source import Source, dagger

_TITLES = {SOURCE: "this source", AUTHORS: "two halves of the authors", TIME: "early and late posts"}


def _title(row: Yardstick) -> str:
    return _TITLES.get(row["yardstick"], f"the real posts of {label(row['yardstick'], 32)}")


def blocks(source: Source) -> Iterator[Block]:
    rows = [row for row in source.rows(YARDSTICKS) if row["yardstick"] and row["median_effect"] is not None]
    rows.sort(key=lambda row: row["median_effect"])
    place = next((place for place, row in enumerate(rows) if row["yardstick"] == SOURCE), None)
    if place is None or len(rows) < 2:
        return
    named = [f"{_title(row)} ({fixed(row['median_effect'])})" for row in rows]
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
        title = sentence(_title(row)).removesuffix(".") + dagger(row)
        lines.append(Row(title, (Overlay(marks),), fixed(row["median_effect"]), detail))
    axis = Axis(ticks([0, *(row["max_effect"] for row in rows)]), "Gap, in observed standard deviations", 0)
    caption = (
        "Dots are the median gap over the measures, and rings the largest. The detector is the quick one."
    )
    yield Figure("yardsticks", "The source beside real differences", RowChart(axis, lines), caption)
