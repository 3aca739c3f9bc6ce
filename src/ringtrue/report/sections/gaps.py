"""Differences of means and of spread, measure by measure."""

import math

from ringtrue.comparison.analyses.gaps import Gap
from ringtrue.comparison.study_tables import EventKind
from ringtrue.core.words import alike, fixed, number, p_value, plain, sentence, span
from ringtrue.measures.catalogue import describe
from ringtrue.report.charts import rows as charts
from ringtrue.report.charts.axis import Axis, ticks
from ringtrue.report.charts.figure import HIGHER_IN, NOISE, Figure
from ringtrue.report.charts.heatmap import Cell, Heatmap
from ringtrue.report.charts.rows import Estimate, RowChart
from ringtrue.report.charts.shapes import FAINT, OBSERVED, SYNTHETIC, side_colour
from ringtrue.report.page import Block, Footnote, Table
from ringtrue.report.source import (
    DAGGER,
    Source,
    dagger,
    measure_label,
    measure_names,
    measure_title,
    optimised_note,
)
from ringtrue.stats.multiplicity import is_significant

MEAN_COLUMNS = ["Observed mean (SD)", "Synthetic mean (SD)", "Difference", "95% interval", "d", "q"]
FLOOR_COLUMNS = ["Mean absolute gap (floor)", "Mean |d| (floor)"]
FLOOR_CAPTION = "A floor is what noise alone would give, if the sides did not differ."
HEATMAP_CAPTION = (
    "Cohen’s d, synthetic less observed. Grey cells are within noise (q of 0.05 or more) or untested."
)


def with_floors(row: Gap | EventKind) -> list[str]:
    """The cells of `FLOOR_COLUMNS`."""
    pairs = (
        (row["mean_absolute_gap"], row["mean_absolute_gap_floor"]),
        (row["mean_absolute_d"], row["mean_absolute_d_floor"]),
    )
    return [f"{number(value, 2)} ({number(floor, 2)})" for value, floor in pairs]


def mean_cells(row: Gap) -> list[str]:
    """The cells of `MEAN_COLUMNS`."""
    return [
        f"{number(row['mean_observed'])} ({number(row['sd_observed'])})",
        f"{number(row['mean_synthetic'])} ({number(row['sd_synthetic'])})",
        number(row["difference"], signed=True),
        span(number(row["difference_low"], 2), number(row["difference_high"], 2)),
        fixed(row["cohens_d"], signed=True),
        p_value(row["q_value"]),
    ]


def gap_heatmap(columns: list[tuple[str, list[Gap]]]) -> Heatmap | None:
    """Measures down, and across them one column for each named set of rows of `gaps`."""
    found = [{row["measure"]: row for row in rows} for _, rows in columns]
    lines = []
    for measure in dict.fromkeys(measure for column in found for measure in column):
        rows = [column.get(measure) for column in found]
        if any(row and row["cohens_d"] is not None for row in rows):
            mark = DAGGER if all(row["optimised"] for row in rows if row) else ""
            lines.append((measure_label(measure) + mark, list(map(_cell, rows))))
    return Heatmap([name for name, _ in columns], lines) if lines else None


def _cell(row: Gap | None) -> Cell:
    if row is None:
        return Cell(fixed(None))
    text = fixed(row["cohens_d"], signed=True) + dagger(row)
    return Cell(text, row["cohens_d"] / 1.5 if is_significant(row["q_value"]) and row["cohens_d"] else None)


def blocks(source: Source) -> list[Block]:
    rows = source.gaps
    if not rows:
        return []
    text = (
        "Each gap is the synthetic mean less the observed mean. Many measures follow length, so each gap "
        "is also given between posts of equal length."
    )
    text += " Events weigh the same on both sides." if len(source.events) > 1 else ""
    return [
        text,
        *_means(source),
        _means_table(source),
        *_spreads(source),
        _shape_table(source),
        *_notes(rows),
    ]


def _means(source: Source) -> list[Block]:
    rows = [row for row in source.gaps if row["cohens_d"] is not None]
    lines, values = [], list[float | None]((-0.2, 0.2))
    for family in dict.fromkeys(describe(row["measure"]).family for row in rows):
        lines.append(charts.Row(sentence(family).rstrip(".")))
        for row in (row for row in rows if describe(row["measure"]).family == family):
            mark, at_equal_length = _in_deviations(row)
            values += [mark.value, mark.low, mark.high, at_equal_length.value]
            detail = " → ".join(alike(row["mean_observed"], row["mean_synthetic"]))
            marks = (charts.Overlay((at_equal_length, mark)),)
            lines.append(charts.Row(measure_title(row), marks, fixed(row["cohens_d"], signed=True), detail))
    if not lines:
        return []
    chart = RowChart(Axis(ticks(values, 7), "Cohen’s d, synthetic less observed", 0), lines)
    caption = (
        "Dots are gaps in standard deviations, with their 95% intervals; rings are the gaps at equal length. "
        "Arrows lead from the observed mean to the synthetic one."
    ) + optimised_note(rows)
    return [
        Figure(source.named("gaps"), "Gaps in means", chart, caption, (*HIGHER_IN, NOISE), source.subject)
    ]


def _in_deviations(row: Gap) -> tuple[Estimate, Estimate]:
    deviation = math.hypot(row["sd_observed"] or 0, row["sd_synthetic"] or 0) / math.sqrt(2)
    values = row["difference_low"], row["difference_high"], row["adjusted_difference"]
    low, high, adjusted = (each / deviation if deviation and each is not None else None for each in values)
    colour = side_colour(row["cohens_d"]) if is_significant(row["q_value"]) else FAINT
    ring = side_colour(adjusted) if adjusted and is_significant(row["adjusted_q_value"]) else FAINT
    return Estimate(row["cohens_d"], low, high, colour), Estimate(adjusted, colour=ring, hollow=True)


def _spreads(source: Source) -> list[Block]:
    rows = sorted(
        (row for row in source.gaps if row["variance_ratio"]), key=lambda row: row["variance_ratio"]
    )
    lines, reach = [], 2.0
    for row in rows:
        bounds = row["variance_ratio"], row["variance_ratio_low"], row["variance_ratio_high"]
        ratio, low, high = (None if bound is None else math.log10(max(bound, 1e-9)) for bound in bounds)
        beyond_noise = low is not None and high is not None and not low <= 0 <= high
        mark = Estimate(ratio, low, high, side_colour(bounds[0] - 1) if beyond_noise else FAINT)
        reach = max(reach, bounds[0], 1 / bounds[0])
        detail = span(_ratio(bounds[1]), _ratio(bounds[2]))
        lines.append(charts.Row(measure_title(row), (mark,), _ratio(bounds[0]), detail))
    if not lines:
        return []
    step = next((step for step in (2, 4) if reach <= step**2), 10)
    steps = [power * math.log10(step) for power in range(-2, 3)]
    axis = Axis(steps, "Variance ratio, synthetic over observed", 0, _power)
    legend = (("Observed vary more", OBSERVED), ("Synthetic vary more", SYNTHETIC), NOISE)
    caption = "Below 1, synthetic posts are more alike than real ones. Lines are 95% intervals."
    caption += " Marks stop at the edges." + optimised_note(rows)
    return [
        Figure(
            source.named("spread"), "Gaps in spread", RowChart(axis, lines), caption, legend, source.subject
        )
    ]


def _ratio(value: float | None) -> str:
    if value is not None and not 0.001 <= value <= 999:
        return "<0.001" if value < 1 else ">999"
    return number(value, 2)


def _power(exponent: float) -> str:
    return ("1/" if exponent < 0 else "") + plain(10 ** abs(exponent))


def _notes(rows: list[Gap]) -> list[Footnote]:
    by_note: dict[str, list[Gap]] = {}
    for row in rows:
        if row["note"]:
            by_note.setdefault(sentence(row["note"]), []).append(row)
    return [
        Footnote(note if len(own) == len(rows) else f"{sentence(measure_names(own))} {note}")
        for note, own in by_note.items()
    ]


def _means_table(source: Source) -> Table:
    columns, pools = ["Measure", *MEAN_COLUMNS, "At equal length"], len(source.events) > 1
    rows = [
        [measure_title(row), *mean_cells(row), number(row["adjusted_difference"], 2, signed=True)]
        + (with_floors(row) if pools else [])
        for row in source.gaps
    ]
    caption = (
        "The Caricature Gap is the difference without its sign. q is the p-value after Benjamini–Hochberg."
    )
    if pools:
        columns += FLOOR_COLUMNS
        caption += (
            f" Means of absolute values are over events, so that opposite gaps do not cancel. {FLOOR_CAPTION}"
        )
    caption += optimised_note(source.gaps)
    return Table(
        source.named("gaps"), "Means and differences", columns, rows, caption, 1, True, source.subject
    )


def _shape_table(source: Source) -> Table:
    columns = ["Measure", "Observed median (IQR)", "Synthetic median (IQR)", "Variance ratio"]
    columns += ["Wasserstein (floor)", "Jensen–Shannon (floor)", "Mann–Whitney p"]
    rows = [
        [
            measure_title(row),
            f"{plain(row['median_observed'])} ({plain(row['iqr_observed'])})",
            f"{plain(row['median_synthetic'])} ({plain(row['iqr_synthetic'])})",
            number(row["variance_ratio"], 2),
            f"{number(row['wasserstein'], 2)} ({number(row['wasserstein_floor'], 2)})",
            f"{fixed(row['jensen_shannon'], 3)} ({fixed(row['jensen_shannon_floor'], 3)})",
            p_value(row["mann_whitney_p"]),
        ]
        for row in source.gaps
    ]
    caption = (
        "A floor is the same distance between two samples of the observed posts. Mann–Whitney takes posts "
        "to be independent, and so overstates the evidence where authors or threads recur."
    ) + optimised_note(source.gaps)
    return Table(
        source.named("shape"), "Medians and distances", columns, rows, caption, 1, True, source.subject
    )
