"""Both sides' shares of subjects and of positions, and the course of views."""

from collections.abc import Iterator
from itertools import groupby

from ringtrue.comparison.content.views import SHARE, STAGES
from ringtrue.comparison.questions.opinions import COURSE, OPINIONS, OpinionRow, shown, words_for
from ringtrue.comparison.questions.subjects import ALL, FAR, SUBJECTS, SubjectRow, named
from ringtrue.core.words import MISSING, fixed, label, percent, sentence, span
from ringtrue.report.charts import (
    BOTH_SIDES,
    SIDE_COLOURS,
    SIDES,
    Axis,
    Panel,
    Panels,
    Point,
    PointRange,
    Row,
    RowChart,
    Scatter,
    joined,
    ticks,
)
from ringtrue.report.charts.figure import Figure
from ringtrue.report.page import Block, PageTable, footnotes
from ringtrue.report.source import Source

_DRAWN = 30


def _points(value: float | None) -> str:
    return MISSING if value is None else fixed(100 * value, 1, signed=True)


def _shares(row: SubjectRow | OpinionRow) -> str:
    return f"{percent(row['observed'])} → {percent(row['synthetic'])}"


def subject_blocks(source: Source) -> Iterator[Block]:
    rows = [
        row
        for row in source.rows(SUBJECTS)
        if row["subject"] and row["subject"] != ALL and row["difference"] is not None
    ]
    if not rows:
        return
    rows.sort(key=lambda row: (row["subject"] == FAR, row["difference"]))
    drawn = rows if len(rows) <= _DRAWN else rows[: _DRAWN // 2] + rows[-_DRAWN // 2 :]
    lines = [
        Row(
            _subject(row),
            (joined(row["observed"], row["synthetic"]),),
            _shares(row),
            row["outcome"] or "",
        )
        for row in drawn
    ]
    axis = Axis(
        ticks([0, *(share for row in drawn for share in (row["observed"], row["synthetic"]))]),
        "Share of posts",
        show=percent,
    )
    caption = "A learned subject is named by the words that mark it."
    yield Figure("subjects", "What each side talks about", RowChart(axis, lines, BOTH_SIDES), caption, SIDES)
    cells = [
        {"Subject": _subject(row), "Outcome": row["outcome"] or "untested"}
        | ({"A typical post": row["example"] or MISSING} if any(each["example"] for each in rows) else {})
        | {"Observed": percent(row["observed"]), "Synthetic": percent(row["synthetic"])}
        | {"95% interval of the gap": span(_points(row["difference_low"]), _points(row["difference_high"]))}
        for row in rows
    ]
    yield PageTable("subjects", "Each subject", cells, text_columns=len(cells[0]) - 3, folded=True)
    yield from footnotes([(_subject(row), row["note"]) for row in rows])


def _subject(row: SubjectRow) -> str:
    return FAR.capitalize() if row["subject"] == FAR else label(row["words"] or named(row))


def opinion_blocks(source: Source) -> Iterator[Block]:
    rows = [row for row in source.rows(OPINIONS) if row["statistic"]]
    if not (shares := [row for row in rows if row["statistic"] == SHARE and row["observed"] is not None]):
        return
    lines = [
        Row(label(row["position"] or "", 40), _sides(row), _shares(row), row["outcome"] or "")
        for row in shares
    ]
    ends = [
        row[end] for row in shares for end in ("observed", "synthetic", "observed_high", "synthetic_high")
    ]
    chart = RowChart(
        Axis(ticks([0, *ends], within=(0, 1)), "Share of posts", show=percent), lines, BOTH_SIDES
    )
    caption = "Lines are 95% intervals, with the observed side above."
    yield Figure("opinions", "Each side’s positions", chart, caption, SIDES)
    caption = (
        "Posts that take no side count only towards the shares. Polarisation is 1 for two equal camps of "
        "firm "
        "authors, and 0 where authors do not differ. Chance is what replies to random posts would give."
    )
    yield PageTable("opinions", "Statistics of opinions", list(map(_cells, rows)), caption, 2)
    yield from footnotes([(words_for(row), row["note"]) for row in rows])
    yield Figure(
        "opinion-course",
        "The course of views",
        _course(source),
        "Each point is a fifth of the posts, in order.",
        SIDES,
    )


def _sides(row: OpinionRow) -> tuple[PointRange, PointRange]:
    return (
        PointRange(row["observed"], row["observed_low"], row["observed_high"], SIDE_COLOURS["observed"]),
        PointRange(
            row["synthetic"],
            row["synthetic_low"],
            row["synthetic_high"],
            SIDE_COLOURS["synthetic"],
            hollow=True,
        ),
    )


def _cells(row: OpinionRow) -> dict[str, str]:
    def with_chance(value: float | None, chance: float | None) -> str:
        return shown(row, value) + ("" if chance is None else f" (chance {percent(chance)})")

    return {
        "Statistic": sentence(words_for(row).removeprefix("the ")).removesuffix("."),
        "Outcome": row["outcome"] or "untested",
        "Observed": with_chance(row["observed"], row["chance_observed"]),
        "Synthetic": with_chance(row["synthetic"], row["chance_synthetic"]),
        "95% interval of the gap, in points": span(
            _points(row["difference_low"]), _points(row["difference_high"])
        ),
    }


def _course(source: Source) -> Panels | None:
    panels = []
    for (along, position), group in groupby(source.rows(COURSE), lambda row: (row["along"], row["position"])):
        rows = [row for row in group if row["stage"]]
        sides = (
            [(row["stage"], row["observed"]) for row in rows],
            [(row["stage"], row["synthetic"]) for row in rows],
        )
        paths = tuple(
            (colour, [(x, y) for x, y in path if y is not None])
            for colour, path in zip(SIDE_COLOURS.values(), sides, strict=True)
        )
        points = [
            Point(PointRange(x, colour=colour), PointRange(y)) for colour, path in paths for x, y in path
        ]
        chart = Scatter(
            Axis([*range(1, STAGES + 1)], f"Fifth of the {along}", inset=0.25),
            Axis([0, 0.5, 1], show=percent),
            points,
            paths,
            100,
            2.5,
        )
        panels.append(
            Panel(
                f"Share of “{label(position, 24)}”" if position else "Replies that oppose their parent", chart
            )
        )
    return Panels(panels, 3) if panels else None
