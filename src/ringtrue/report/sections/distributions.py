"""The whole distribution of each measure."""

from collections.abc import Iterator

from ringtrue.comparison.analyses.gaps import DISTRIBUTIONS, Gap
from ringtrue.core.schema import POOLED
from ringtrue.core.words import fixed, plain
from ringtrue.report.charts import SIDES, Histogram, HistogramBin, Panel, Panels
from ringtrue.report.page import Block, Figure, Footnote
from ringtrue.report.source import Source, measure_names, measure_title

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
    return "" if row["cohens_d"] is None else f"d = {fixed(row['cohens_d'], signed=True)}"


def blocks(source: Source) -> Iterator[Block]:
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
