"""The whole distribution of each measure."""

from ringtrue.comparison.analyses.gaps import DISTRIBUTIONS, Gap
from ringtrue.comparison.analyses.gaps import Bin as BinRow
from ringtrue.core.words import fixed, plain
from ringtrue.report.charts.figure import SIDES, Figure
from ringtrue.report.charts.histogram import Bin, Histogram
from ringtrue.report.charts.panels import Panel, Panels
from ringtrue.report.page import Block, Footnote
from ringtrue.report.source import Source, measure_names, measure_title, optimised_note

HISTOGRAM_CAPTION = (
    "Shares of each side’s posts: observed filled, synthetic outlined. The end bins hold the tails."
)


def histograms(rows: list[BinRow], height: float = 56) -> dict[str, Histogram]:
    """By measure, from the rows of `distributions` for one event."""
    bins: dict[str, list[Bin]] = {}
    for row in rows:
        if row["low"] is not None and row["high"] is not None:
            shares = row["observed"] or 0, row["synthetic"] or 0
            bins.setdefault(row["measure"], []).append(Bin(row["low"], row["high"], *shares))
    return {measure: Histogram(sorted(each), height) for measure, each in bins.items()}


def effect(row: Gap) -> str:
    return "" if row["cohens_d"] is None else f"d = {fixed(row['cohens_d'], signed=True)}"


def blocks(source: Source) -> list[Block]:
    drawn = histograms(source.rows(DISTRIBUTIONS))
    rows = [row for row in source.gaps if row["measure"] in drawn]
    constant = [row for row in rows if _is_constant(drawn[row["measure"]])]
    panels = [
        Panel(measure_title(row), drawn[row["measure"]], effect(row)) for row in rows if row not in constant
    ]
    parts: list[Block] = []
    if panels:
        title, caption = "Distribution of each measure", HISTOGRAM_CAPTION + optimised_note(rows)
        parts.append(
            Figure(source.named("distributions"), title, Panels(panels), caption, SIDES, source.subject)
        )
    if constant:
        names = [f"{measure_names([row])} ({plain(drawn[row['measure']].bins[0].low)})" for row in constant]
        parts.append(Footnote(f"The same in every post on both sides: {', '.join(names)}."))
    return parts


def _is_constant(histogram: Histogram) -> bool:
    return histogram.bins[0].low == histogram.bins[-1].high
