"""How the gaps change from one event to another."""

from collections.abc import Iterator, Sequence

from ringtrue.comparison.analyses.gaps import GAPS, Gap
from ringtrue.comparison.detectors.accuracy import DETECTION
from ringtrue.report.charts import (
    BOX_CAPTION,
    OBSERVED,
    SIDES,
    SYNTHETIC,
    Axis,
    BoxPlot,
    Panel,
    Panels,
    Row,
    RowChart,
    ticks,
)
from ringtrue.report.charts.figure import Figure
from ringtrue.report.differences import largest
from ringtrue.report.page import Block, PageTable
from ringtrue.report.sections.detection import accuracy_figure
from ringtrue.report.sections.gaps import HISTOGRAM_CAPTION, effect, gap_heatmap, histograms, mean_cells
from ringtrue.report.source import Source, measure_names, measure_title

# The measures of the Caricature paper's pillars of emotion and structure.
PILLARS = ("sentiment", "toxicity", "word_count", "punctuation_ratio")
_MAPPED = 20
_FACETED = 10
_WHISKERED = 8


def blocks(source: Source) -> Iterator[Block]:
    if len(source.events) < 2:
        return
    reversing = [row for row in source.gaps if row["reverses"]]
    found = f"The direction differs between events for {measure_names(reversing, 12)}."
    yield f"A pooled gap can hide opposite ones. {found if reversing else 'No measure was found to reverse.'}"
    events, sampled = _chosen(source, _MAPPED)
    yield gap_heatmap(
        "events",
        "Gaps by event",
        [(source.event_title(each), source.rows(GAPS, each)) for each in events],
        sampled,
    )
    rows = [row for row in source.event_rows(DETECTION, events) if row["comparison"] == "synthetic"]
    lines = [(source.event_title(row["event"]), row) for row in rows if row["detector"] == source.detector]
    yield accuracy_figure(
        "event-detection",
        "Detector accuracy by event",
        lines,
        f"One detector, scored on each event.{sampled}",
    )
    yield from _facets(source, *_chosen(source, _FACETED))
    yield from _whiskers(source, *_chosen(source, _FACETED))
    cells = [
        {"Measure": measure_title(row), "Event": source.event_title(row["event"])} | mean_cells(row)
        for row in of_measures(source.event_rows(GAPS, events), PILLARS)
    ]
    yield PageTable(
        "events", "Emotion and structure by event", cells, f"Synthetic less observed.{sampled}", 2, True
    )


def _chosen(source: Source, limit: int) -> tuple[list[str], str]:
    """At most `limit` events, evenly spaced because they may be periods, and a sentence that says so."""
    if len(events := source.events) <= limit:
        return events, ""
    spaced = [events[round(index * (len(events) - 1) / (limit - 1))] for index in range(limit)]
    return spaced, f" {limit} of {len(events):,} events are shown, evenly spaced; the CSV tables have all."


def _facets(source: Source, events: list[str], sampled: str) -> Iterator[Figure]:
    panels, measures = [], set()
    for event in events:
        drawn = histograms(source, 44, event)
        for row in of_measures(source.rows(GAPS, event), [name for name in PILLARS if name in drawn]):
            detail = " · ".join(filter(None, [measure_title(row), effect(row)]))
            panels.append(Panel(source.event_title(event), drawn[row["measure"]], detail))
            measures.add(row["measure"])
    if panels:
        chart, caption = Panels(panels, max(len(measures), 2)), HISTOGRAM_CAPTION + sampled
        yield Figure("event-distributions", "Emotion and structure by event", chart, caption, SIDES)


def _whiskers(source: Source, events: list[str], sampled: str) -> Iterator[Figure]:
    rows, panels = source.event_rows(GAPS, events), []
    for measure in dict.fromkeys([*PILLARS, *(row["measure"] for row in largest(source))]):
        own = of_measures(rows, [measure])
        lines = [Row(source.event_title(row["event"]), _boxes(row)) for row in own]
        ends = [end for row in own for box in _boxes(row) for end in (box.p05, box.p95)]
        if len(set(ends) - {None}) > 1:
            panels.append(Panel(measure_title(own[0]), RowChart(Axis(ticks(ends, 4)), lines)))
    if panels:
        chart = Panels(panels[:_WHISKERED], 2)
        yield Figure("event-spread", "Spread by event", chart, BOX_CAPTION + sampled, SIDES)


def _boxes(row: Gap) -> tuple[BoxPlot, ...]:
    real = row["p05_observed"], row["q1_observed"], row["median_observed"], row["q3_observed"]
    made = row["p05_synthetic"], row["q1_synthetic"], row["median_synthetic"], row["q3_synthetic"]
    observed = BoxPlot(*real, row["p95_observed"], OBSERVED)
    return observed, BoxPlot(*made, row["p95_synthetic"], SYNTHETIC)


def of_measures(rows: list[Gap], names: Sequence[str]) -> list[Gap]:
    return [row for name in names for row in rows if row["measure"] == name]
