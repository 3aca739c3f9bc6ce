"""The topics that each side favours."""

import math
from collections import Counter
from collections.abc import Iterator

from ringtrue.comparison.analyses.topics import COVERAGE, TOPICS, Topic
from ringtrue.core.words import alike, counted, label, number, p_value, percent
from ringtrue.measures.topics import coverage_sentence
from ringtrue.report.charts import HIGHER_IN, NOISE, Axis, PointRange, Row, RowChart, Tiles, TintedCell, ticks
from ringtrue.report.page import Block, Figure
from ringtrue.report.sections.gaps import colour_of
from ringtrue.report.source import Source
from ringtrue.stats.significance import is_significant

_SHOWN = 12
_PER = 1000  # rates are shown per this many words


def blocks(source: Source) -> Iterator[Block]:
    rows = sorted(source.rows(TOPICS), key=lambda row: row["topic"])
    tested = [row for row in rows if row["q_value"] is not None and row["difference"]]
    if not tested:
        yield "No difference in topic could be tested on these posts." if rows else ""
        yield from _coverage(source)
        return
    tested.sort(key=lambda row: (not is_significant(row["q_value"]), -abs(row["difference"])))
    yield _largest(tested[:_SHOWN])
    signs = Counter(row["difference"] > 0 for row in tested if is_significant(row["q_value"]))
    found = f"the synthetic posts have more of {signs[True]} beyond noise, and less of {signs[False]}."
    nothing = "none differs beyond noise. Smaller differences are not ruled out."
    yield f"Of Empath’s {counted(len(rows), 'topic')}, {found if signs else nothing}"
    yield from _coverage(source)
    tiles = Tiles([topic_cell(row, topic_title(row["topic"]), abs(tested[0]["difference"])) for row in rows])
    caption = "Darker topics differ more. Grey ones are within noise or untested."
    yield Figure("topic-grid", "All topics", tiles, caption, HIGHER_IN)


def _coverage(source: Source) -> Iterator[str]:
    for row in source.rows(COVERAGE):
        tokens = (
            f"{percent(row['tokens_observed'])} (observed) and {percent(row['tokens_synthetic'])} (synthetic)"
        )
        empty = f"{percent(row['empty_observed'])} and {percent(row['empty_synthetic'])}"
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
    chart = RowChart(Axis(ticks(values), f"Difference per {_PER:,} words", 0), lines)
    caption = "Lines are 95% intervals. Arrows lead from the observed rate to the synthetic one."
    return Figure("topics", "Topics that differ most", chart, caption, (*HIGHER_IN, NOISE))
