"""How well detectors tell the sides apart, and which measures give them away."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from ringtrue.comparison.analyses.importance import IMPORTANCE
from ringtrue.comparison.detectors.accuracy import Detection
from ringtrue.core.settings import CHANCE, LENGTH, RELATION, STYLE
from ringtrue.core.tables import cell_list
from ringtrue.core.words import MISSING, fixed, listed, percent, span, uncertainty
from ringtrue.report.charts import (
    FAINT,
    HIGHER_IN,
    INK,
    SIDE_COLOURS,
    Axis,
    Bar,
    PointRange,
    Row,
    RowChart,
    ticks,
)
from ringtrue.report.charts.figure import Figure
from ringtrue.report.page import Block, PageTable, footnotes
from ringtrue.report.source import Source, WithAccuracy, dagger, detector_title, measure_title

_COMPARISONS = {"synthetic": "Observed against synthetic", "floor": "Floor: two halves of the observed posts"}
_IMPORTANT = 12


def accuracy_figure(
    name: str, title: str, rows: Sequence[tuple[str, WithAccuracy | None]], caption: str = ""
) -> Figure:
    """Accuracies by label. A label without a row is a heading."""
    tested = [row for _, row in rows if row and row["accuracy"] is not None]
    by_seed = all(row["accuracy_low"] is None and row["accuracy_sd"] is not None for row in tested)
    spread = "Lines reach one standard deviation over seeds." if by_seed else "Lines are 95% intervals."
    return Figure(name, title, accuracy_chart(rows), f"{caption} {spread}".strip())


def accuracy_chart(rows: Iterable[tuple[str, WithAccuracy | None]]) -> RowChart | None:
    lines, lows = [], [0.4]
    for name, row in rows:
        if row is None:
            lines.append(Row(name))
        elif row["accuracy"] is not None:
            mark = _estimate(row)
            lows += [value for value in (mark.low, mark.value) if value is not None]
            details = filter(
                None, [uncertainty(row), "not tested" if row.get("outcome") == "untested" else ""]
            )
            lines.append(Row(name + dagger(row), (mark,), percent(row["accuracy"]), ", ".join(details)))
    steps = np.arange(4, 11) / 10 if min(lows) >= 0.4 else np.arange(min(lows) >= 0.25, 5) / 4
    axis = Axis(steps.tolist(), "Balanced accuracy; 50% is chance", CHANCE, percent)
    return RowChart(axis, lines) if len(lows) > 1 else None


def _estimate(row: WithAccuracy) -> PointRange:
    value, low, high = row["accuracy"], row["accuracy_low"], row["accuracy_high"]
    if low is None and row["accuracy_sd"] is not None:
        low, high = value - row["accuracy_sd"], value + row["accuracy_sd"]
    is_baseline = row["detector"] in (LENGTH, STYLE) or row.get("comparison") == "floor"
    return PointRange(value, low, high, FAINT if is_baseline else INK)


def verdict_chart(source: Source) -> RowChart | None:
    wanted = {
        detector_title(name): (name, "synthetic") for name in (source.detector, RELATION, STYLE, LENGTH)
    }
    wanted["Real against real"] = source.detector, "floor"
    return accuracy_chart(
        (name, source.detections[key]) for name, key in wanted.items() if key in source.detections
    )


def blocks(source: Source) -> Iterator[Block]:
    rows = list(source.detections.values())
    tested = [row for row in rows if row["accuracy"] is not None]
    lines: list[tuple[str, Detection | None]] = []
    for comparison, heading in _COMPARISONS.items():
        group = [(detector_title(row["detector"]), row) for row in tested if row["comparison"] == comparison]
        lines += [(heading, None), *group] if group else []
    yield accuracy_figure("detection", "Detector accuracy", lines)
    yield (
        "A detector learns from some posts and is tested on others. The floor shows what it scores when both "
        "sides are real people. Style alone sees function words, punctuation and the shapes of other words, "
        "so it cannot go by the subject. Length alone shows how much of the success needs no reading."
    )
    if (row := source.headline) and row["held_out"]:
        yield (
            f"Kept out of training: each test post’s {listed(cell_list(row['held_out']))}. In an average "
            f"fold that cost {fixed(row['n_purged'], 0)} training posts, and left {fixed(row['n_train'], 0)}."
        )
    caption = "A false positive is a real post taken for a synthetic one. Intervals are 95%."
    yield PageTable(
        "detection", "Detectors: AUC, errors and sample sizes", list(map(_cells, tested)), caption, 2, True
    )
    yield from footnotes([(f"{row['detector']} detector ({row['comparison']})", row["note"]) for row in rows])
    yield from _importance(source)


def accuracy_cells(row: WithAccuracy) -> dict[str, str]:
    return {"Accuracy": percent(row["accuracy"]), "Uncertainty": uncertainty(row) or MISSING}


def _cells(row: Detection) -> dict[str, str]:
    return {
        "Detector": detector_title(row["detector"]) + dagger(row),
        "Comparison": row["comparison"],
        **accuracy_cells(row),
        "AUC": fixed(row["auc"], 3),
        "AUC interval": span(fixed(row["auc_low"]), fixed(row["auc_high"])),
        "False positives": percent(row["false_positive_rate"]),
        "False negatives": percent(row["false_negative_rate"]),
        "Tested on": fixed(row["n"], 0),
        "Trained on": fixed(row["n_train"], 0),
    }


def forest_caption(accuracies: str, measures: Iterable[str]) -> str:
    unseen = "" if "toxicity" in measures else " Unlike CHAT’s forest, it did not see toxicity."
    return f"The forest’s own accuracy is {accuracies}; near 50% these mean nothing.{unseen}"


def _importance(source: Source) -> Iterator[Figure]:
    rows = sorted(
        (row for row in source.rows(IMPORTANCE) if row["impurity"]), key=lambda row: -row["impurity"]
    )
    lines = []
    for row in rows[:_IMPORTANT]:
        bar = Bar(row["impurity"], SIDE_COLOURS.get(row["higher_in"], FAINT))
        shuffled = (
            ""
            if row["permutation"] is None
            else f"shuffled {fixed(-100 * row['permutation'], 1, signed=True)}"
        )
        lines.append(Row(measure_title(row), (bar,), fixed(row["impurity"]), shuffled))
    if rows:
        chart = RowChart(Axis(ticks([0, rows[0]["impurity"]]), "Mean decrease in impurity", 0), lines)
        accuracy = f"{percent(rows[0]['accuracy'])} ({uncertainty(rows[0]) or 'no interval'})"
        caption = (
            "The measures on which a random forest leans most. “Shuffled” is the change in its accuracy on "
            "unseen posts, in points, when that measure is shuffled; it is small where another can stand in. "
        ) + forest_caption(accuracy if rows[0]["accuracy"] else "unknown", source.results.record["measures"])
        yield Figure("importance", "Which measures give the posts away", chart, caption, HIGHER_IN)
