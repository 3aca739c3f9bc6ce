"""Each gap against its margin."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ringtrue.comparison.question import Question
from ringtrue.comparison.questions.equivalent import EQUIVALENCE, Closeness
from ringtrue.comparison.rule import UNTESTED
from ringtrue.comparison.statistic import StatisticRow
from ringtrue.core.words import MISSING, alike, counted, fixed, number, plain, span
from ringtrue.report.charts import (
    FAINT,
    GOOD,
    INK,
    Axis,
    Band,
    Overlay,
    PointRange,
    Row,
    RowChart,
    ticks,
)
from ringtrue.report.charts.figure import Figure
from ringtrue.report.page import Block, PageTable, footnotes
from ringtrue.report.sections.own_units import hardly_varies, left_out, own_units_figure
from ringtrue.report.source import Source, dagger, measure_names, measure_title
from ringtrue.stats.equivalence import SPREAD

_COLOURS = {"equivalent": GOOD, "different": INK}  # the others are faint
_Far = Sequence[tuple[str, str, Mapping[str, Any]]]  # each title and outcome, with a row that has the means


def blocks(source: Source) -> Iterator[Block]:
    if not (rows := [row for row in source.rows(EQUIVALENCE) if row["outcome"] and row["margin"]]):
        return
    yield (
        "A margin is the largest gap that still counts as close enough, in standard deviations of the "
        "observed posts. A measure is equivalent if its whole 90% interval is inside the margin, "
        "and different if it is clearly outside, overall or in an event or run, once all the tests are "
        "allowed for. Otherwise it is undecided. Fewer posts make it harder to pass."
    )
    far = {gap["measure"]: gap for gap in source.gaps if _is_far(gap)}
    own = [(measure_title(row), row["outcome"], far[row["measure"]]) for row in rows if row["measure"] in far]
    yield _forest([row for row in rows if row["effect"] is not None and row["measure"] not in far], own)
    yield _own_units("equivalence", own)
    cells = [_cells(row) | (_far_cells(far[row["measure"]]) if row["measure"] in far else {}) for row in rows]
    caption = (
        "Gaps are synthetic less observed, in observed standard deviations unless they say otherwise. "
        "The smallest margin is the least that would pass. Spread is the synthetic standard deviation over "
        "the observed one, with extreme values pulled in, and "
        f"is equivalent within {SPREAD[0]} to {SPREAD[1]}. What is needed would "
        "settle the undecided measures about four times in five; all but runs count for each side."
    )
    yield PageTable("equivalence", "Equivalence by measure", cells, caption, 2, folded=True)
    yield from footnotes([(measure_names([row]), row["note"]) for row in rows])


def _is_far(row: Mapping[str, Any]) -> bool:
    return hardly_varies(row["sd_observed"], row["difference"])


def _own_units(name: str, rows: _Far) -> Figure:
    pairs = (
        (
            title,
            f"gap {number(row['difference'], signed=True)}, {outcome}",
            row["mean_observed"],
            row["mean_synthetic"],
        )
        for title, outcome, row in rows
        if outcome != UNTESTED
    )
    return own_units_figure(name, "The largest gaps, in their own units", "mean", pairs)


def _far_cells(gap: Mapping[str, Any]) -> dict[str, str]:
    own = {"Gap": f"{number(gap['difference'], 2, signed=True)} in its own units"}
    return own | dict.fromkeys(("90% interval", "Smallest margin"), MISSING)


def _forest(rows: list[Closeness], far: _Far) -> Figure:
    lines = []
    for is_focus, heading in ((True, "In focus"), (False, "Not part of the verdict")):
        own = sorted((row for row in rows if row["focus"] == is_focus), key=lambda row: -abs(row["effect"]))
        lines += [Row(heading)] if 0 < len(own) < len(rows) else []
        lines += [_margin_row(measure_title(row), row) for row in own]
    return _margin_figure("equivalence", "Gaps against the margin", lines, rows, far)


def _margin_row(title: str, row: Mapping[str, Any]) -> Row:
    colour = _COLOURS.get(row["outcome"], FAINT)
    mark = PointRange(row["effect"], row["effect_low90"], row["effect_high90"], colour)
    return Row(
        title, (Overlay((Band(row["margin"]), mark)),), fixed(row["effect"], signed=True), row["outcome"]
    )


def _margin_figure(
    name: str, title: str, lines: list[Row], rows: Sequence[Mapping[str, Any]], far: _Far
) -> Figure:
    ends = [end for row in rows for end in (row["effect"], -1.5 * row["margin"], 1.5 * row["margin"])]
    bounds = (row[end] for row in rows for end in ("effect_low90", "effect_high90"))
    ends += [end for end in bounds if abs(end or 0) <= 1]  # a wider interval must not shrink the margin
    axis = Axis(ticks(ends, 10), "Gap, in observed standard deviations", 0)
    caption = "Synthetic less observed, with 90% intervals. The band is the margin."
    caption += left_out([title for title, outcome, _ in far if outcome != UNTESTED], name)
    return Figure(name, title, RowChart(axis, lines, "Gap") if lines else None, caption)


def _cells(row: Closeness) -> dict[str, str]:
    return {
        "Measure": measure_title(row),
        "Outcome": row["outcome"],
        "Gap": fixed(row["effect"], signed=True),
        "90% interval": span(fixed(row["effect_low90"]), fixed(row["effect_high90"])),
        "Margin": plain(row["margin"]),
        "Smallest margin": fixed(row["smallest_margin"]),
        "Spread": f"{fixed(row['spread'])} ({row['spread_outcome'] or 'untested'})",
        "Needed": _needed(row),
    }


def _needed(row: Mapping[str, Any]) -> str:
    counts = ((unit, row[f"{unit}s_needed"]) for unit in ("post", "author", "parent", "thread", "run"))
    return ", ".join(counted(count, unit) for unit, count in counts if count) or MISSING


def statistic_blocks(
    question: Question, source: Source, titles: Mapping[str, str] | None = None, caption: str = ""
) -> Iterator[Block]:
    """Draws any question whose first table holds statistics."""

    def title(row: StatisticRow) -> str:
        return (titles or {}).get(row["statistic"], row["statistic"].replace("_", " ").capitalize()) + dagger(
            row
        )

    name, rows = question.name, [row for row in source.rows(question.tables[0]) if row["statistic"]]
    judged = [row for row in rows if row["outcome"] and row["margin"]]
    drawn = [row for row in judged if row["effect"] is not None and not _is_far(row)]
    lines = [_margin_row(title(row), row) for row in drawn]
    far = [(title(row), row["outcome"], row) for row in judged if _is_far(row)]
    yield _margin_figure(name, f"{name.capitalize()} against the margin", lines, drawn, far)
    yield _own_units(name, far)
    is_adjusted = any(row["adjusted_difference"] is not None for row in rows)
    cells = [{"Statistic": title(row)} | _statistic_cells(row, is_adjusted) for row in rows]
    yield PageTable(name, f"Statistics of {name}", cells, caption, 2)
    yield from footnotes([(title(row), row["note"]) for row in rows])


def _statistic_cells(row: StatisticRow, is_adjusted: bool) -> dict[str, str]:
    real, made = alike(row["mean_observed"], row["mean_synthetic"])
    return {
        "Outcome": row["outcome"] or "untested",
        "Observed": real,
        "Synthetic": made,
        "Difference": number(row["difference"], 2, signed=True),
        "95% interval": span(number(row["difference_low"], 2), number(row["difference_high"], 2)),
    } | ({"Adjusted": number(row["adjusted_difference"], 2, signed=True)} if is_adjusted else {})
