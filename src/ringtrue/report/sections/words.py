"""The words and the topics that each side favours, and how varied its words are."""

import math
from collections import Counter
from collections.abc import Iterator

from ringtrue.comparison.analyses.markers import MARKERS, SHARED_MARKERS, Marker
from ringtrue.comparison.analyses.topics import COVERAGE, TOPICS, Topic
from ringtrue.comparison.checks.running import DIVERSITY
from ringtrue.core.schema import POOLED
from ringtrue.core.words import alike, counted, fixed, label, number, p_value, percent
from ringtrue.measures.topics import coverage_sentence
from ringtrue.report.charts import (
    BOTH_SIDES,
    HIGHER_IN,
    NOISE,
    SIDE_COLOURS,
    Axis,
    Bar,
    Panel,
    Panels,
    PointRange,
    Row,
    RowChart,
    Tiles,
    TintedCell,
    ticks,
)
from ringtrue.report.charts.figure import Figure
from ringtrue.report.page import Block, PageTable
from ringtrue.report.sections.gaps import colour_of
from ringtrue.report.source import Source, dagger
from ringtrue.stats.significance import is_significant

_SHOWN = 15
_Z = 3  # among thousands of terms, many pass 2 by chance
_DIVERSITY = {
    "distinct_1": "Share of distinct words",
    "distinct_2": "Share of distinct bigrams",
    "distinct_3": "Share of distinct trigrams",
    "compression_ratio": "Compression ratio",
}


def word_blocks(source: Source) -> Iterator[Block]:
    if "labels" in source.results.record:
        yield SHARED_MARKERS
    yield marker_figure(source, "markers", "Words that mark each side", POOLED, _SHOWN)
    cells = [
        {"Term": label(row["term"]) + dagger(row), "More in": row["higher_in"]}
        | {
            "Observed posts": percent(row["share_observed"]),
            "Synthetic posts": percent(row["share_synthetic"]),
        }
        | {
            "TF-IDF difference": fixed(row["tfidf_difference"], 3, signed=True),
            "z": fixed(row["z"], 1, signed=True),
        }
        for side in _markers(source, POOLED, _SHOWN).values()
        for row in side
    ]
    yield PageTable("markers", "How many posts use each word", cells, text_columns=2, folded=True)
    cells = [
        {"Statistic": _DIVERSITY[row["statistic"]] + dagger(row), "Observed": number(row["observed"])}
        | {"Synthetic": number(row["synthetic"]), "Words a side": fixed(row["n"], 0)}
        for row in source.rows(DIVERSITY)
    ]
    yield PageTable(
        "diversity", "Variety across posts", cells, "On equal samples. Repetitive text compresses further."
    )


def _markers(source: Source, event: str, limit: int) -> dict[str, list[Marker]]:
    rows = [row for row in source.rows(MARKERS, event) if row["tfidf_difference"] and row["term"]]
    rows.sort(key=lambda row: -abs(row["tfidf_difference"]))
    sides = {side: [row for row in rows if row["higher_in"] == side][:limit] for side in SIDE_COLOURS}
    return {side: own for side, own in sides.items() if own}


def marker_figure(source: Source, name: str, title: str, event: str, limit: int) -> Figure:
    sides = _markers(source, event, limit)
    largest = [abs(own[0]["tfidf_difference"]) for own in sides.values()]
    axis = Axis(ticks([0, *largest], 3), "Difference in mean TF-IDF", 0)
    panels = [
        Panel(f"More in {side} posts", RowChart(axis, list(map(_marker, own)), "z"))
        for side, own in sides.items()
    ]
    caption = f"On the right is the log-odds z-score. Pale bars, with a score under {_Z}, may be noise."
    return Figure(name, title, Panels(panels, 2) if panels else None, caption)


def _marker(row: Marker) -> Row:
    colour, is_faint = SIDE_COLOURS[row["higher_in"]], abs(row["z"] or 0) < _Z
    bar = Bar(abs(row["tfidf_difference"]), colour, is_faint)
    return Row(label(row["term"], 28) + dagger(row), (bar,), fixed(row["z"], 1, signed=True))


_SHOWN_TOPICS = 12
_PER = 1000  # rates are shown per this many words


def topic_blocks(source: Source) -> Iterator[Block]:
    rows = sorted(source.rows(TOPICS), key=lambda row: row["topic"])
    tested = [row for row in rows if row["q_value"] is not None and row["difference"]]
    if not tested:
        yield "No difference in topic could be tested on these posts." if rows else ""
        yield from _coverage(source)
        return
    tested.sort(key=lambda row: (not is_significant(row["q_value"]), -abs(row["difference"])))
    yield _largest(tested[:_SHOWN_TOPICS])
    signs = Counter(row["difference"] > 0 for row in tested if is_significant(row["q_value"]))
    found = f"the synthetic posts have more of {signs[True]} beyond noise, and less of {signs[False]}."
    nothing = "none differs beyond noise. Smaller differences are not ruled out."
    yield f"Of Empath’s {counted(len(rows), 'topic')}, {found if signs else nothing}"
    yield from _coverage(source)
    tiles = Tiles([topic_cell(row, topic_title(row["topic"]), abs(tested[0]["difference"])) for row in rows])
    caption = "Darker topics differ more. Grey ones are within noise or untested."
    yield Figure("topic-grid", "All topics", tiles, caption, HIGHER_IN)


def _of_sides(observed: float | None, synthetic: float | None) -> str:
    return f"{percent(observed)} (observed) and {percent(synthetic)} (synthetic)"


def _coverage(source: Source) -> Iterator[str]:
    for row in source.rows(COVERAGE):
        tokens = _of_sides(row["tokens_observed"], row["tokens_synthetic"])
        empty = _of_sides(row["empty_observed"], row["empty_synthetic"])
        yield coverage_sentence(tokens, empty, row["too_low"])


def topic_title(name: str) -> str:
    return label(name.replace("_", " "))


def _per(rate: float | None) -> float | None:
    return None if rate is None else _PER * rate


def topic_cell(row: Topic, text: str | None, largest: float) -> TintedCell:
    """Without a text, it shows the difference."""
    amount = number(_per(row["difference"]), 2, signed=True)
    if not (is_significant(row["q_value"]) and row["difference"]):
        return TintedCell(text or amount)
    strength = math.copysign(math.sqrt(abs(row["difference"]) / largest), row["difference"])
    return TintedCell(text or amount, strength, f"{amount} per {_PER:,} words; q {p_value(row['q_value'])}")


def _largest(rows: list[Topic]) -> Figure:
    lines, values = [], [_per(0)]
    for row in sorted(rows, key=lambda row: -row["difference"]):
        value, low, high = map(_per, (row["difference"], row["difference_low"], row["difference_high"]))
        values += [value, low, high]
        means = " → ".join(alike(_per(row["mean_observed"]), _per(row["mean_synthetic"])))
        mark = PointRange(value, low, high, colour_of(value, row["q_value"]))
        lines.append(Row(topic_title(row["topic"]), (mark,), number(value, 2, signed=True), means))
    chart = RowChart(Axis(ticks(values), f"Difference per {_PER:,} words", 0), lines, "Gap", BOTH_SIDES)
    caption = "Synthetic less observed, with 95% intervals."
    return Figure("topics", "Topics that differ most", chart, caption, (*HIGHER_IN, NOISE))
