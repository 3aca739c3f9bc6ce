"""Differences of means, of spread and of shape, measure by measure, and whether they hold up."""

import math
from collections import Counter
from collections.abc import Iterator

from ringtrue.comparison.analyses.gaps import DISTRIBUTIONS, Gap
from ringtrue.comparison.analyses.robustness import ROBUSTNESS, Variant
from ringtrue.comparison.tables import EventKind
from ringtrue.core.schema import POOLED
from ringtrue.core.words import MISSING, alike, counted, fixed, number, p_value, percent, plain, span
from ringtrue.measures.catalogue import describe
from ringtrue.report.charts import (
    BOTH_SIDES,
    FAINT,
    HIGHER_IN,
    NOISE,
    OBSERVED,
    SIDES,
    SYNTHETIC,
    Axis,
    Heatmap,
    Histogram,
    HistogramBin,
    Overlay,
    Panel,
    Panels,
    PointRange,
    Row,
    RowChart,
    TintedCell,
    side_colour,
    ticks,
)
from ringtrue.report.charts.figure import Figure
from ringtrue.report.page import Block, Footnote, PageTable, footnotes
from ringtrue.report.sections.own_units import FAR
from ringtrue.report.source import DAGGER, Source, dagger, measure_label, measure_names, measure_title
from ringtrue.stats.significance import is_significant

FLOOR_CAPTION = "A floor is what noise alone would give, if the sides did not differ."


def gap_blocks(source: Source) -> Iterator[Block]:
    pools = len(source.events) > 1
    yield _means([row for row in source.gaps if row["cohens_d"] is not None])
    yield (
        "Each gap is the synthetic mean less the observed mean. Many measures follow length, so each gap "
        "is also given between posts of equal length."
    ) + (" Events weigh the same on both sides." if pools else "")
    cells = [
        {"Measure": measure_title(row), **mean_cells(row)}
        | {"At equal length": number(row["adjusted_difference"], 2, signed=True)}
        | (floor_cells(row) if pools else {})
        for row in source.gaps
    ]
    caption = (
        "The Caricature Gap is the difference without its sign. q is the p-value after Benjamini–Hochberg."
    )
    if pools:
        caption += (
            f" Means of absolute values are over events, whose gaps then do not cancel. {FLOOR_CAPTION}"
        )
    yield PageTable("gaps", "Means and differences", cells, caption, folded=True)
    yield _spreads([row for row in source.gaps if row["variance_ratio"]])
    caption = (
        "A floor is the same distance between two samples of the observed posts. Mann–Whitney takes posts "
        "to be independent, and so overstates the evidence where authors or threads recur."
    )
    yield PageTable(
        "shape", "Medians and distances", list(map(_shape_cells, source.gaps)), caption, folded=True
    )
    yield from footnotes([(measure_names([row]), row["note"]) for row in source.gaps])


def mean_cells(row: Gap) -> dict[str, str]:
    return {
        "Observed mean (SD)": f"{number(row['mean_observed'])} ({number(row['sd_observed'])})",
        "Synthetic mean (SD)": f"{number(row['mean_synthetic'])} ({number(row['sd_synthetic'])})",
        "Difference": number(row["difference"], signed=True),
        "95% interval": span(number(row["difference_low"], 2), number(row["difference_high"], 2)),
        "d": fixed(row["cohens_d"], signed=True),
        "q": p_value(row["q_value"]),
    }


def floor_cells(row: Gap | EventKind) -> dict[str, str]:
    return {
        "Mean absolute gap (floor)": _beside(row["mean_absolute_gap"], row["mean_absolute_gap_floor"]),
        "Mean |d| (floor)": _beside(row["mean_absolute_d"], row["mean_absolute_d_floor"]),
    }


def _beside(value: float | None, floor: float | None) -> str:
    return f"{number(value, 2)} ({number(floor, 2)})"


def _shape_cells(row: Gap) -> dict[str, str]:
    return {
        "Measure": measure_title(row),
        "Observed median (IQR)": f"{plain(row['median_observed'])} ({plain(row['iqr_observed'])})",
        "Synthetic median (IQR)": f"{plain(row['median_synthetic'])} ({plain(row['iqr_synthetic'])})",
        "Observed not at 0": percent(row["share_observed"]),
        "Synthetic not at 0": percent(row["share_synthetic"]),
        "Variance ratio": number(row["variance_ratio"], 2),
        "Wasserstein (floor)": _beside(row["wasserstein"], row["wasserstein_floor"]),
        "Jensen–Shannon (floor)": _beside(row["jensen_shannon"], row["jensen_shannon_floor"]),
        "Mann–Whitney p": p_value(row["mann_whitney_p"]),
    }


def gap_heatmap(name: str, title: str, columns: list[tuple[str, list[Gap]]], remark: str) -> Figure:
    """Measures down, and across them one column for each named set of rows."""
    found = [{row["measure"]: row for row in rows} for _, rows in columns]
    lines = []
    for measure in dict.fromkeys(measure for column in found for measure in column):
        rows = [column.get(measure) for column in found]
        if any(row and row["cohens_d"] is not None for row in rows):
            mark = DAGGER if all(row["optimised"] for row in rows if row) else ""
            lines.append((measure_label(measure) + mark, list(map(_cell, rows))))
    chart = Heatmap([name for name, _ in columns], lines) if lines else None
    caption = "Cohen’s d, synthetic less observed. Grey cells are within noise or untested."
    return Figure(name, title, chart, caption + remark, HIGHER_IN)


def _cohens_d(row: Gap) -> str:
    """A huge one says only that the posts hardly vary. The means then say more."""
    if row["cohens_d"] is not None and abs(row["cohens_d"]) > FAR:
        return f"> {FAR}" if row["cohens_d"] > 0 else f"< −{FAR}"
    return fixed(row["cohens_d"], signed=True)


def _cell(row: Gap | None) -> TintedCell:
    if row is None:
        return TintedCell(MISSING)
    strength = row["cohens_d"] / 1.5 if is_significant(row["q_value"]) and row["cohens_d"] else None
    return TintedCell(_cohens_d(row) + dagger(row), strength)


def _means(rows: list[Gap]) -> Figure:
    lines, values = [], list[float | None]((-0.2, 0.2))
    for family in dict.fromkeys(describe(row["measure"]).family for row in rows):
        lines.append(Row(family.capitalize()))
        for row in (row for row in rows if describe(row["measure"]).family == family):
            mark, at_equal_length = _in_deviations(row)
            values += [mark.value, mark.low, mark.high, at_equal_length.value]
            detail = " → ".join(alike(row["mean_observed"], row["mean_synthetic"]))
            marks = (Overlay((at_equal_length, mark)),)
            lines.append(Row(measure_title(row), marks, _cohens_d(row), detail))
    axis = Axis(
        ticks((each for each in values if abs(each or 0) <= FAR), 7), "Cohen’s d, synthetic less observed", 0
    )
    chart = RowChart(axis, lines, "d", BOTH_SIDES)
    caption = (
        "Dots are gaps in standard deviations, with their 95% intervals; rings are the gaps at equal length. "
        "The two sides’ means are in the measure’s own units."
    )
    return Figure("gaps", "Gaps in means", chart if rows else None, caption, (*HIGHER_IN, NOISE))


def colour_of(difference: float | None, q_value: float | None) -> str:
    return side_colour(difference) if difference and is_significant(q_value) else FAINT


def _in_deviations(row: Gap) -> tuple[PointRange, PointRange]:
    deviation = math.hypot(row["sd_observed"] or 0, row["sd_synthetic"] or 0) / math.sqrt(2)
    values = row["difference_low"], row["difference_high"], row["adjusted_difference"]
    low, high, adjusted = (each / deviation if deviation and each is not None else None for each in values)
    ring = PointRange(adjusted, colour=colour_of(adjusted, row["adjusted_q_value"]), hollow=True)
    return PointRange(row["cohens_d"], low, high, colour_of(row["cohens_d"], row["q_value"])), ring


def _spreads(rows: list[Gap]) -> Figure:
    lines, reach = [], 2.0
    for row in sorted(rows, key=lambda row: row["variance_ratio"]):
        bounds = row["variance_ratio"], row["variance_ratio_low"], row["variance_ratio_high"]
        ratio, low, high = (None if bound is None else math.log10(max(bound, 1e-9)) for bound in bounds)
        beyond_noise = low is not None and high is not None and not low <= 0 <= high
        mark = PointRange(ratio, low, high, side_colour(bounds[0] - 1) if beyond_noise else FAINT)
        reach = max(reach, bounds[0], 1 / bounds[0])
        lines.append(Row(measure_title(row), (mark,), _ratio(bounds[0]), span(*map(_ratio, bounds[1:]))))
    step = next((step for step in (2, 4) if reach <= step**2), 10)
    steps = [power * math.log10(step) for power in range(-2, 3)]
    chart = RowChart(
        Axis(steps, "Variance ratio, synthetic over observed", 0, _power), lines, "Ratio", "95% interval"
    )
    legend = ("Observed vary more", OBSERVED), ("Synthetic vary more", SYNTHETIC), NOISE
    caption = "Below 1, synthetic posts are more alike than real ones. Lines are 95% intervals."
    return Figure("spread", "Gaps in spread", chart if rows else None, caption, legend)


def _ratio(value: float | None) -> str:
    if value is not None and not 0.001 <= value <= 999:
        return "<0.001" if value < 1 else ">999"
    return number(value, 2)


def _power(exponent: float) -> str:
    return ("1/" if exponent < 0 else "") + plain(10 ** abs(exponent))


HISTOGRAM_CAPTION = (
    "Shares of each side’s posts: observed filled, synthetic outlined. The end bins hold the tails."
)


def histograms(source: Source, height: float, event: str = POOLED) -> dict[str, Histogram]:
    bins: dict[str, list[HistogramBin]] = {}
    for row in source.rows(DISTRIBUTIONS, event):
        if row["low"] is not None and row["high"] is not None:
            shares = row["observed"] or 0, row["synthetic"] or 0
            bins.setdefault(row["measure"], []).append(HistogramBin(row["low"], row["high"], *shares))
    return {measure: Histogram(sorted(each), height) for measure, each in bins.items()}


def effect(row: Gap) -> str:
    shown = _cohens_d(row)
    return "" if row["cohens_d"] is None else f"d {shown}" if shown[0] in "<>" else f"d = {shown}"


def distribution_blocks(source: Source) -> Iterator[Block]:
    drawn, panels, constant = histograms(source, 56), [], []
    for row in source.gaps:
        if (own := drawn.get(row["measure"])) and own.bins[0].low == own.bins[-1].high:
            constant.append(f"{measure_names([row])} ({plain(own.bins[0].low)})")
        elif own:
            panels.append(Panel(measure_title(row), own, effect(row)))
    if panels:
        yield Figure(
            "distributions", "Distribution of each measure", Panels(panels), HISTOGRAM_CAPTION, SIDES
        )
    if constant:
        yield Footnote(f"The same in every post on both sides: {', '.join(constant)}.")


_VARIANTS = {
    "equal_size": "On equal samples",
    "without_duplicates": "Without duplicates",
    "median": "By medians",
}


def robustness_blocks(source: Source) -> Iterator[Block]:
    if not (rows := source.rows(ROBUSTNESS)):
        return
    found = {gap["measure"]: gap for gap in source.gaps if is_significant(gap["q_value"])}
    own = [row for row in rows if row["measure"] in found]
    turned = list({row["measure"]: row for row in own if row["same_direction"] is False}.values())
    yield "Each gap was computed again in other ways."
    if own:
        yield f"Of those beyond noise, the direction turned for {measure_names(turned) or 'none'}."
        cells = [
            {"Variant": title} | _tallies([row for row in own if row["variant"] == name])
            for name, title in _VARIANTS.items()
        ]
        caption = (
            f"Counts among the {counted(len(found), 'measure')} with a gap beyond noise. One on which the "
            "sides tie, as medians often do, is not counted."
        )
        yield PageTable("robustness-summary", "What held", cells, caption)
    cells = [{"Measure": measure_title(gap)} | variant_cells(gap, rows) for gap in source.gaps]
    caption = "Synthetic less observed. A star marks a direction that turned."
    yield PageTable("robustness", "Gaps computed in other ways", cells, caption, folded=True)


def variant_cells(gap: Gap, rows: list[Variant]) -> dict[str, str]:
    cells = {"Difference": number(gap["difference"], signed=True)} | dict.fromkeys(
        _VARIANTS.values(), MISSING
    )
    for row in rows:
        if (row["event"], row["measure"]) == (gap["event"], gap["measure"]):
            star = "* " if row["same_direction"] is False else ""
            cells[_VARIANTS[row["variant"]]] = star + number(row["difference"], signed=True)
    return cells


def _tallies(rows: list[Variant]) -> dict[str, str]:
    held = {
        "Same direction": Counter(row["same_direction"] for row in rows),
        "Same side narrower": Counter(row["same_spread"] for row in rows),
        "Same ranking of events": Counter(row["same_ranking"] for row in rows),
    }
    return {
        name: f"{own[True]} of {total}" if (total := own[True] + own[False]) else MISSING
        for name, own in held.items()
    }
