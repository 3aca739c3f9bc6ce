"""Whether each agent sounds like its person. No author is named."""

from collections.abc import Iterator

from ringtrue.comparison.persons.attribution import ATTRIBUTION, BY_PARENT, RECIPROCAL_RANK
from ringtrue.comparison.persons.voices import AUTHOR_CORRELATION, BETWEEN_AUTHORS
from ringtrue.comparison.questions.persons import AUTHOR_MEANS, PERSONS, Person
from ringtrue.core.words import fixed, known, percent, span
from ringtrue.report.charts import (
    BOTH_SIDES,
    FAINT,
    INK,
    OBSERVED,
    SHARE,
    SIDES,
    SYNTHETIC,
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
from ringtrue.report.page import Block, PageTable
from ringtrue.report.source import Source, dagger, measure_label

_TITLES = {
    ATTRIBUTION: "Attribution",
    RECIPROCAL_RANK: "Reciprocal rank",
    BY_PARENT: "Attribution of the message answered",
    BETWEEN_AUTHORS: "Variance between authors",
    AUTHOR_CORRELATION: "Correlation of authors’ means",
}
_PANELS = 6


def blocks(source: Source) -> Iterator[Block]:
    if not (rows := [row for row in source.rows(PERSONS) if row["statistic"] in _TITLES]):
        return
    between = [
        row
        for row in rows
        if row["statistic"] == BETWEEN_AUTHORS and row["measure"] and known(row["observed"])
    ]
    between.sort(key=lambda row: -row["observed"])
    yield _means(source, between[:_PANELS], rows)
    yield _attribution({row["statistic"]: row for row in rows if not row["measure"]})
    lines = [
        Row(
            _measure(row),
            (joined(row["observed"], row["synthetic"]),),
            f"{percent(row['observed'])} → {percent(row['synthetic'])}",
        )
        for row in between
    ]
    ends = [0, *(row[side] for row in between for side in ("observed", "synthetic"))]
    chart = RowChart(
        Axis(ticks(ends, within=SHARE), "Share of the variance that lies between authors", 0, percent),
        lines,
        BOTH_SIDES,
    )
    caption = "Near 0 the authors are all one voice. Noise can take the estimate below 0."
    yield Figure(
        "voices", "How much authors differ from each other", chart if lines else None, caption, SIDES
    )
    caption = (
        "Retained is the synthetic figure’s lead over chance, as a share of the observed figure’s. It is "
        "given only where that clearly beats chance. Reciprocal rank is the mean of 1 over the true "
        "author’s place in the classifier’s list. For a correlation, the observed figure is what people’s "
        "own further posts would reach."
    )
    yield PageTable("persons", "Statistics of persons", list(map(_cells, rows)), caption, 2, folded=True)


def _measure(row: Person) -> str:
    return measure_label(row["measure"]) + dagger(row) if row["measure"] else ""


def _means(source: Source, shown: list[Person], rows: list[Person]) -> Figure:
    correlations = {
        row["measure"]: row["synthetic"] for row in rows if row["statistic"] == AUTHOR_CORRELATION
    }
    means, panels = source.rows(AUTHOR_MEANS), []
    for row in (row for row in shown if row["measure"] in correlations):
        pairs = [
            (own["mean_observed"], own["mean_synthetic"]) for own in means if own["measure"] == row["measure"]
        ]
        scale = ticks([mean for pair in pairs for mean in pair], 4)
        points = [Point(PointRange(real, colour=INK), PointRange(made)) for real, made in pairs]
        diagonal = FAINT, [(end, end) for end in (scale[0], scale[-1])]
        chart = Scatter(
            Axis(scale, "Real mean"),
            Axis(scale, "Simulated mean"),
            points,
            (diagonal,),
            height=130,
            radius=1.8,
        )
        panels.append(Panel(_measure(row), chart, f"r = {fixed(correlations[row['measure']])}"))
    caption = (
        "Each dot is an author, of the 100 who wrote most. On the line, an agent matches its person; in a "
        "flat cloud, the agents ignore who they are. Shown are the measures in which people differ most."
    )
    return Figure(
        "author-means",
        "Each author’s real and simulated mean",
        Panels(panels, 3) if panels else None,
        caption,
    )


def _attribution(rows: dict[str, Person]) -> Figure:
    chart = None
    if row := rows.get(ATTRIBUTION):
        marks = {
            "Real posts": PointRange(row["observed"], row["observed_low"], row["observed_high"], OBSERVED),
            "Simulated posts": PointRange(
                row["synthetic"], row["synthetic_low"], row["synthetic_high"], SYNTHETIC
            ),
        }
        if own := rows.get(BY_PARENT):
            marks["The messages that they answer"] = PointRange(
                own["synthetic"], own["synthetic_low"], own["synthetic_high"], FAINT
            )
        axis = Axis(
            ticks([0, row["chance"], *(mark.high for mark in marks.values())], within=SHARE),
            "Posts matched to the right author",
            row["chance"],
            percent,
        )
        chart = RowChart(axis, [Row(name, (mark,), percent(mark.value)) for name, mark in marks.items()])
    caption = (
        "By a classifier that learned from real posts of other threads, without names, signatures or copies. "
        "Every author counts the same. Lines are 95% intervals, and the grey line is chance."
    )
    return Figure("attribution", "Who wrote it?", chart, caption)


def _cells(row: Person) -> dict[str, str]:
    return {
        "Statistic": _TITLES[row["statistic"]],
        "Measure": _measure(row),
        "Observed": fixed(row["observed"]),
        "Synthetic": fixed(row["synthetic"]),
        "Chance": fixed(row["chance"]),
        "Retained": fixed(row["retained"]),
        "95% interval": span(fixed(row["retained_low"]), fixed(row["retained_high"])),
    }
