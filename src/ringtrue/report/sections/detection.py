"""How well detectors tell the sides apart, and which measures give them away."""

from collections.abc import Iterable

from ringtrue.comparison.analyses.detection import Detection
from ringtrue.comparison.analyses.importance import IMPORTANCE, Importance
from ringtrue.core.settings import CHANCE, LENGTH, QUICK, STYLE
from ringtrue.core.words import MISSING, fixed, listed, percent, sentence, span, uncertainty
from ringtrue.report.charts import rows as charts
from ringtrue.report.charts.axis import Axis, ticks
from ringtrue.report.charts.figure import HIGHER_IN, Figure
from ringtrue.report.charts.rows import Bar, Estimate, RowChart
from ringtrue.report.charts.shapes import FAINT, INK, SIDE_COLOURS
from ringtrue.report.page import Block, Footnote, Table
from ringtrue.report.source import (
    Scored,
    Source,
    dagger,
    detector_title,
    measure_title,
    optimised_note,
)

_COMPARISONS = {"synthetic": "Synthetic against observed", "floor": "Floor: two halves of the observed posts"}
_IMPORTANT = 12


def accuracy_chart(rows: Iterable[tuple[str, Scored | None]]) -> RowChart | None:
    """Accuracies by label. A label without a row is a heading."""
    lines, lows = [], [0.4]
    for name, row in rows:
        if row is None:
            lines.append(charts.Row(name))
        elif row["accuracy"] is not None:
            mark = _estimate(row)
            lows += [value for value in (mark.low, mark.value) if value is not None]
            name += dagger(row)
            detail = "not tested" if row.get("outcome") == "untested" else ""
            detail = ", ".join(filter(None, [uncertainty(row), detail]))
            lines.append(charts.Row(name, (mark,), percent(row["accuracy"]), detail))
    if not any(line.marks for line in lines):
        return None
    if min(lows) >= 0.4:
        steps = [step / 10 for step in range(4, 11)]
    else:
        steps = [step / 4 for step in range(min(lows) >= 0.25, 5)]
    return RowChart(Axis(steps, "Balanced accuracy; 50% is chance", CHANCE, percent), lines)


def verdict_chart(source: Source) -> RowChart | None:
    wanted = {
        detector_title(source.detector): (source.detector, "synthetic"),
        detector_title(STYLE): (STYLE, "synthetic"),
        detector_title(LENGTH): (LENGTH, "synthetic"),
        "Real against real": (source.detector, "floor"),
    }
    return accuracy_chart(
        (name, source.detections[key]) for name, key in wanted.items() if key in source.detections
    )


def blocks(source: Source) -> list[Block]:
    rows = list(source.detections.values())
    tested = [row for row in rows if row["accuracy"] is not None]
    lines: list[tuple[str, Detection | None]] = []
    for comparison, heading in _COMPARISONS.items():
        group = [(detector_title(row["detector"]), row) for row in tested if row["comparison"] == comparison]
        lines += [(heading, None), *group] if group else []
    notes = _notes(rows)
    chart = accuracy_chart(lines)
    if chart is None:
        return [*notes, *_importance(source)]
    by_seed = all(row["accuracy_low"] is None for row in tested)
    caption = (
        "Lines reach one standard deviation over seeds, where known."
        if by_seed
        else "Lines are 95% intervals."
    )
    return [
        Figure(
            source.named("detection"),
            "Detector accuracy",
            chart,
            caption + optimised_note(tested),
            (),
            source.subject,
        ),
        "A detector learns from some posts and is tested on others. The floor shows what it scores when both "
        "sides are real people. Style alone sees function words, punctuation and the shapes of other words, "
        "so it cannot go by the subject. Length alone shows how much of the success needs no reading.",
        *_held_out(source),
        _table(source, tested),
        *notes,
        *_importance(source),
    ]


def _held_out(source: Source) -> list[Block]:
    if not (row := source.headline) or not row["held_out"]:
        return []
    return [
        f"Kept out of training: each test post’s {listed(row['held_out'].split('; '))}. In an average fold "
        f"that cost {fixed(row['n_purged'], 0)} training posts, and left {fixed(row['n_train'], 0)}."
    ]


def _notes(rows: list[Detection]) -> list[Footnote]:
    by_note: dict[str, list[str]] = {}
    for row in rows:
        if row["note"]:
            name = detector_title(row["detector"])
            name = name.lower() if row["detector"] in (QUICK, LENGTH, STYLE) else name
            name += " (floor)" if row["comparison"] == "floor" else ""
            by_note.setdefault(sentence(row["note"]), []).append(name)
    return [
        Footnote(note if len(names) == len(rows) else f"{sentence(listed(names))} {note}")
        for note, names in by_note.items()
    ]


def _estimate(row: Scored) -> Estimate:
    value, low, high = row["accuracy"], row["accuracy_low"], row["accuracy_high"]
    if low is None and row["accuracy_sd"] is not None:
        low, high = value - row["accuracy_sd"], value + row["accuracy_sd"]
    is_baseline = row["detector"] in (LENGTH, STYLE) or row.get("comparison") == "floor"
    return Estimate(value, low, high, FAINT if is_baseline else INK)


def _table(source: Source, rows: list[Detection]) -> Table:
    columns = ["Detector", "Comparison", "Accuracy", "Uncertainty", "AUC", "AUC interval"]
    columns += ["False positives", "False negatives", "Tested on", "Trained on"]
    cells = [
        [
            detector_title(row["detector"]) + dagger(row),
            row["comparison"],
            percent(row["accuracy"]),
            uncertainty(row) or MISSING,
            fixed(row["auc"], 3),
            span(fixed(row["auc_low"]), fixed(row["auc_high"])),
            percent(row["false_positive_rate"]),
            percent(row["false_negative_rate"]),
            fixed(row["n"], 0),
            fixed(row["n_train"], 0),
        ]
        for row in rows
    ]
    caption = (
        "A false positive is a real post taken for a synthetic one. Intervals are 95%." + optimised_note(rows)
    )
    title = "Detectors: AUC, errors and sample sizes"
    return Table(source.named("detection"), title, columns, cells, caption, 2, True, source.subject)


def _forest_caption(row: Importance, measures: list[str]) -> str:
    caption = ""
    if row["accuracy"] is not None:
        interval = f" ({uncertainty(row)})" if uncertainty(row) else ""
        caption = f" The forest’s own accuracy is {percent(row['accuracy'])}{interval}. "
        caption += "Near 50% these mean nothing."
    return caption if "toxicity" in measures else f"{caption} Unlike CHAT’s forest, it did not see toxicity."


def _importance(source: Source) -> list[Block]:
    rows = [row for row in source.rows(IMPORTANCE) if row["impurity"]]
    rows = sorted(rows, key=lambda row: -row["impurity"])[:_IMPORTANT]
    if not rows:
        return []
    lines = [
        charts.Row(
            measure_title(row),
            (Bar(row["impurity"], SIDE_COLOURS.get(row["higher_in"], FAINT)),),
            fixed(row["impurity"]),
            ""
            if row["permutation"] is None
            else f"shuffled {fixed(-100 * row['permutation'], 1, signed=True)}",
        )
        for row in rows
    ]
    axis = Axis(ticks([0, rows[0]["impurity"]]), "Mean decrease in impurity", 0)
    caption = (
        "The measures on which a random forest leans most. “Shuffled” is the change in its accuracy on "
        "unseen posts, in points, when that measure is shuffled; it is small where another can stand in."
    )
    caption += _forest_caption(rows[0], source.findings.record["measures"])
    chart, title = RowChart(axis, lines), "Which measures give the posts away"
    return [
        Figure(
            source.named("importance"),
            title,
            chart,
            caption + optimised_note(rows),
            HIGHER_IN,
            source.subject,
        )
    ]
