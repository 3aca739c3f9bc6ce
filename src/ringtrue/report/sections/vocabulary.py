"""The words and topics that each side favours."""

import math

from ringtrue.comparison.analyses.checks import DIVERSITY
from ringtrue.comparison.analyses.markers import MARKERS, Marker
from ringtrue.comparison.analyses.topics import TOPICS, Topic
from ringtrue.core.schema import POOLED
from ringtrue.core.words import alike, counted, fixed, label, number, p_value, percent
from ringtrue.report.charts import rows as charts
from ringtrue.report.charts.axis import Axis, ticks
from ringtrue.report.charts.figure import HIGHER_IN, NOISE, Figure
from ringtrue.report.charts.heatmap import Cell, Tiles
from ringtrue.report.charts.panels import Panel, Panels
from ringtrue.report.charts.rows import Bar, Estimate, RowChart
from ringtrue.report.charts.shapes import FAINT, SIDE_COLOURS, side_colour
from ringtrue.report.page import Block, Table
from ringtrue.report.source import Source, dagger, optimised_note
from ringtrue.stats.multiplicity import is_significant

_MARKERS_SHOWN = 15
_TOPICS_SHOWN = 12
_Z = 3  # among thousands of terms, many pass 2 by chance
_PER = 1000  # topic rates are shown per this many words
_DIVERSITY = {
    "distinct_1": "Share of distinct words",
    "distinct_2": "Share of distinct bigrams",
    "distinct_3": "Share of distinct trigrams",
    "compression_ratio": "Compression ratio",
}


def word_blocks(source: Source) -> list[Block]:
    parts = marker_figure(
        source, source.named("markers"), "Words that mark each side", POOLED, _MARKERS_SHOWN
    )
    if shown := [row for side in _markers(source, POOLED, _MARKERS_SHOWN).values() for row in side]:
        parts.append(_marker_table(source, shown))
    return parts + _diversity(source)


def _markers(source: Source, event: str, limit: int) -> dict[str, list[Marker]]:
    rows = [row for row in source.rows(MARKERS, event) if row["tfidf_difference"] and row["term"]]
    rows.sort(key=lambda row: -abs(row["tfidf_difference"]))
    sides = {side: [row for row in rows if row["higher_in"] == side][:limit] for side in SIDE_COLOURS}
    return {side: own for side, own in sides.items() if own}


def marker_figure(source: Source, name: str, title: str, event: str, limit: int) -> list[Block]:
    if not (sides := _markers(source, event, limit)):
        return []
    largest = max(abs(own[0]["tfidf_difference"]) for own in sides.values())
    axis = Axis(ticks([0, largest], 3), "Difference in mean TF-IDF", 0)
    panels = [
        Panel(f"More in {side} posts", RowChart(axis, list(map(_marker, own)))) for side, own in sides.items()
    ]
    caption = f"On the right is the log-odds z-score. Pale bars, with a score under {_Z}, may be noise."
    caption += optimised_note([own[0] for own in sides.values()])
    return [Figure(name, title, Panels(panels, 2), caption, (), source.subject)]


def _term(row: Marker, limit: int) -> str:
    return label(row["term"], limit) + dagger(row)


def _marker(row: Marker) -> charts.Row:
    bar = Bar(abs(row["tfidf_difference"]), SIDE_COLOURS[row["higher_in"]], faded=abs(row["z"] or 0) < _Z)
    return charts.Row(_term(row, 28), (bar,), fixed(row["z"], 1, signed=True))


def _marker_table(source: Source, rows: list[Marker]) -> Table:
    columns = ["Term", "More in", "Observed posts", "Synthetic posts", "TF-IDF difference", "z"]
    cells = [
        [
            _term(row, 60),
            row["higher_in"],
            percent(row["share_observed"]),
            percent(row["share_synthetic"]),
            fixed(row["tfidf_difference"], 3, signed=True),
            fixed(row["z"], 1, signed=True),
        ]
        for row in rows
    ]
    return Table(
        source.named("markers"),
        "How many posts use each word",
        columns,
        cells,
        optimised_note(rows).strip(),
        2,
        True,
        source.subject,
    )


def _diversity(source: Source) -> list[Block]:
    rows = source.rows(DIVERSITY)
    cells = [
        [
            _DIVERSITY[row["statistic"]] + dagger(row),
            number(row["observed"]),
            number(row["synthetic"]),
            fixed(row["n"], 0),
        ]
        for row in rows
    ]
    columns = ["Statistic", "Observed", "Synthetic", "Words a side"]
    title, caption = "Variety across posts", "On samples of equal size. Repetitive text compresses further."
    caption += optimised_note(rows)
    return (
        [Table(source.named("diversity"), title, columns, cells, caption, subject=source.subject)]
        if rows
        else []
    )


def topic_blocks(source: Source) -> list[Block]:
    rows = sorted(source.rows(TOPICS), key=lambda row: row["topic"])
    tested = [row for row in rows if row["q_value"] is not None and row["difference"]]
    if not tested:
        return ["No difference in topic could be tested on these posts."] if rows else []
    tested.sort(key=lambda row: (not is_significant(row["q_value"]), -abs(row["difference"])))
    signs = [row["difference"] > 0 for row in tested if is_significant(row["q_value"])]
    opening = f"Of Empath’s {counted(len(rows), 'topic')}, "
    if signs:
        opening += f"{signs.count(True)} are more common in the synthetic posts beyond noise, "
        opening += f"and {signs.count(False)} less."
    else:
        opening += "none differs beyond noise. Smaller differences are not ruled out."
    tiles = Tiles([_tile(row, abs(tested[0]["difference"])) for row in rows])
    caption = "Darker topics differ more. Grey ones are within noise (q of 0.05 or more) or untested."
    return [
        opening.replace(", 1 are", ", 1 is"),
        _largest_topics(source, tested[:_TOPICS_SHOWN]),
        Figure(source.named("topic-grid"), "All topics", tiles, caption, HIGHER_IN, source.subject),
    ]


def _topic(row: Topic) -> str:
    return label(row["topic"].replace("_", " "))


def _per(rate: float | None) -> float | None:
    return None if rate is None else _PER * rate


def _tile(row: Topic, largest: float) -> Cell:
    if not (is_significant(row["q_value"]) and row["difference"]):
        return Cell(_topic(row))
    strength = math.copysign(math.sqrt(abs(row["difference"]) / largest), row["difference"])
    hint = (
        f"{number(_per(row['difference']), 2, signed=True)} per {_PER:,} words; q {p_value(row['q_value'])}"
    )
    return Cell(_topic(row), strength, hint)


def _largest_topics(source: Source, rows: list[Topic]) -> Figure:
    lines, values = [], [_per(0)]
    for row in sorted(rows, key=lambda row: -row["difference"]):
        value, low, high = map(_per, (row["difference"], row["difference_low"], row["difference_high"]))
        values += [value, low, high]
        means = " → ".join(alike(_per(row["mean_observed"]), _per(row["mean_synthetic"])))
        mark = Estimate(
            value, low, high, side_colour(row["difference"]) if is_significant(row["q_value"]) else FAINT
        )
        lines.append(charts.Row(_topic(row), (mark,), number(value, 2, signed=True), means))
    chart = RowChart(Axis(ticks(values), f"Difference per {_PER:,} words", 0), lines)
    caption = "Lines are 95% intervals. Arrows lead from the observed rate to the synthetic one."
    return Figure(
        source.named("topics"), "Topics that differ most", chart, caption, (*HIGHER_IN, NOISE), source.subject
    )
