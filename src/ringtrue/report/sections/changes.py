"""A source beside other things than the observed posts: an earlier source, and other real posts."""

from collections.abc import Iterator

from ringtrue.comparison.analyses.changes import (
    ACCURACY,
    CHANGES,
    CLOSER,
    COSINE,
    FARTHER,
    OF_COMMUNITY,
    OF_DRIFT,
    OF_OPINIONS,
    OF_RELATION,
    OF_SUBJECTS,
    Change,
)
from ringtrue.comparison.analyses.yardsticks import AUTHORS, SOURCE, TIME, YARDSTICKS, Yardstick
from ringtrue.comparison.questions import opinions
from ringtrue.comparison.society.course import words_for
from ringtrue.comparison.society.traits import TRAITS
from ringtrue.core.words import counted, fixed, label, listed, number, percent, sentence, span
from ringtrue.measures.catalogue import in_a_sentence
from ringtrue.report.charts import FAINT, OBSERVED, SYNTHETIC, Axis, Overlay, PointRange, Row, RowChart, ticks
from ringtrue.report.charts.figure import Figure
from ringtrue.report.page import Block, PageTable
from ringtrue.report.source import Source, dagger, measure_label

_COLOURS = {CLOSER: OBSERVED, FARTHER: SYNTHETIC}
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


def _of_society(row: Change) -> str:
    """The row's statistic in words, unless it is one of the texts."""
    name = row["statistic"]
    if name == OF_SUBJECTS:
        return "the share of posts that would have to change subject"
    if name.startswith(OF_OPINIONS):
        statistic, _, position = name.removeprefix(OF_OPINIONS).partition(" ")
        return opinions.words_for({"statistic": statistic, "position": position})
    if name.startswith(OF_COMMUNITY) and (trait := TRAITS.get(name.removeprefix(OF_COMMUNITY))):
        return trait.label
    return f"the drift of {words_for(name.removeprefix(OF_DRIFT))}" if name.startswith(OF_DRIFT) else ""


def _title(row: Change) -> str:
    if words := _of_society(row):
        return sentence(words.removeprefix("the ")).removesuffix(".")
    return _TITLES.get(row["statistic"], measure_label(row["statistic"])) + dagger(row)


def _measures(rows: list[Change]) -> list[Change]:
    own = (row for row in rows if row["sd_observed"] and row["difference"] is not None)
    return sorted(own, key=lambda row: row["difference"] / row["sd_observed"])


def summary(source: Source) -> str:
    if not (rows := _rows(source)):
        return ""
    parts = [f"Against {label(rows[0]['against'])}:"]
    for row in (row for row in rows if row["statistic"] in _TITLES):
        before, after = (
            percent(row[end]) if row["statistic"] in (ACCURACY, OF_RELATION) else fixed(row[end])
            for end in ("before", "after")
        )
        parts.append(f"{_title(row).lower()} goes from {before} to {after} ({_WORDS[row['outcome']]});")
    gaps = [row for row in rows if row["statistic"] not in _TITLES and row["outcome"] != "untested"]
    society, gaps = ([row for row in gaps if bool(_of_society(row)) == wanted] for wanted in (True, False))
    gaps.sort(key=lambda row: -abs(row["difference"] or 0) / (row["sd_observed"] or 1e-9))
    moved = []
    for outcome in (CLOSER, FARTHER):
        names = [in_a_sentence(row["statistic"]) + dagger(row) for row in gaps if row["outcome"] == outcome]
        moved.append(f"{len(names):,} moved {outcome}" + (f" ({listed(names, 3)})" if names else ""))
    parts.append(f"of {counted(len(gaps), 'measure')} tested, {' and '.join(moved)}.")
    for outcome in (CLOSER, FARTHER):
        if names := [_of_society(row) for row in society if row["outcome"] == outcome]:
            parts.append(f"Beyond the texts, {listed(names, 3)} moved {outcome}.")
    if any(row["optimised"] and row["outcome"] == CLOSER for row in rows):
        parts.append("† marks what a selection optimised, which is no evidence of realism.")
    is_adjusted = any(row["q_value"] is not None for row in rows)
    return " ".join([*parts, _ADJUSTED if is_adjusted else _UNADJUSTED, _SEED])


def change_blocks(source: Source) -> Iterator[Block]:
    if not (rows := _rows(source)):
        return
    yield summary(source)
    lines, ends = [], [-0.1, 0.1]
    for row in _measures(rows):
        cells = row["difference"], row["difference_low"], row["difference_high"], row["before"], row["after"]
        value, low, high, before, after = (each and each / row["sd_observed"] for each in cells)
        ends += [value, low, high]
        mark = PointRange(value, low, high, _COLOURS.get(row["outcome"], FAINT))
        path = f"{fixed(before, signed=True)} → {fixed(after, signed=True)}"
        lines.append(Row(_title(row), (mark,), fixed(value, signed=True), path))
    chart = RowChart(
        Axis(ticks(ends, 7), "Change in the size of the gap, in observed standard deviations", 0), lines
    )
    legend = ("Closer", OBSERVED), ("Farther", SYNTHETIC), ("Within noise", FAINT)
    caption = (
        "Lines are 95% intervals, each for its own measure, and colours show the outcomes. "
        "Arrows lead from the earlier gap to this source’s."
    )
    yield Figure("changes", "What moved closer, and what away", chart if lines else None, caption, legend)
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
        "For a measure, before and after are its gaps, and the change is that of their size. "
        "An accuracy below 50% counts as 50%."
    )
    yield PageTable("changes", "Changes", records, caption, 2, folded=True)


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
