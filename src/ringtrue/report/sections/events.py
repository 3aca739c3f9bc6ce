"""How the gaps change from one event to another."""

from ringtrue.comparison.analyses.detection import DETECTION
from ringtrue.comparison.analyses.gaps import DISTRIBUTIONS, GAPS, Gap
from ringtrue.report.charts import rows as charts
from ringtrue.report.charts.axis import Axis, ticks
from ringtrue.report.charts.figure import HIGHER_IN, SIDES, Figure
from ringtrue.report.charts.panels import Panel, Panels
from ringtrue.report.charts.rows import BOX_CAPTION, BoxPlot, RowChart
from ringtrue.report.charts.shapes import OBSERVED, SYNTHETIC
from ringtrue.report.differences import largest
from ringtrue.report.page import Block, Table
from ringtrue.report.sections.detection import accuracy_chart
from ringtrue.report.sections.distributions import HISTOGRAM_CAPTION, effect, histograms
from ringtrue.report.sections.gaps import HEATMAP_CAPTION, MEAN_COLUMNS, gap_heatmap, mean_cells
from ringtrue.report.source import Source, measure_names, measure_title, optimised_note

# The measures of the Caricature paper's pillars of emotion and structure.
PILLARS = ("sentiment", "toxicity", "word_count", "punctuation_ratio")
_MAPPED = 20
_FACETED = 10
_WHISKERED = 8


def blocks(source: Source) -> list[Block]:
    if len(source.events) < 2:
        return []
    reversing = [row for row in source.gaps if row["reverses"]]
    opening = "A pooled gap can hide opposite ones. "
    if reversing:
        opening += f"The direction differs between events for {measure_names(reversing, 12)}."
    else:
        opening += "No measure was found to change direction here."
    return [
        opening,
        *_heatmap(source),
        *_accuracies(source),
        *_facets(source),
        *_whiskers(source),
        _table(source),
    ]


def _chosen(source: Source, limit: int) -> tuple[list[str], str]:
    """At most `limit` events, evenly spaced because they may be periods, and a sentence that says so."""
    events = source.events
    if len(events) <= limit:
        return events, ""
    spaced = [events[round(index * (len(events) - 1) / (limit - 1))] for index in range(limit)]
    return (
        spaced,
        f" {limit} of {len(events):,} events are shown, evenly spaced; the CSV tables have them all.",
    )


def _heatmap(source: Source) -> list[Block]:
    events, sampled = _chosen(source, _MAPPED)
    rows = source.event_rows(GAPS, events)
    chart = gap_heatmap(
        [(source.event_title(event), [row for row in rows if row["event"] == event]) for event in events]
    )
    caption = HEATMAP_CAPTION + sampled + optimised_note(rows)
    return (
        [Figure(source.named("events"), "Gaps by event", chart, caption, HIGHER_IN, source.subject)]
        if chart
        else []
    )


def _accuracies(source: Source) -> list[Block]:
    events, sampled = _chosen(source, _MAPPED)
    rows = source.event_rows(DETECTION, events)
    rows = [row for row in rows if (row["detector"], row["comparison"]) == (source.detector, "synthetic")]
    chart = accuracy_chart((source.event_title(row["event"]), row) for row in rows)
    title, caption = (
        "Detector accuracy by event",
        "One detector, scored on each event." + sampled + optimised_note(rows),
    )
    return (
        [Figure(source.named("event-detection"), title, chart, caption, (), source.subject)] if chart else []
    )


def _facets(source: Source) -> list[Block]:
    events, sampled = _chosen(source, _FACETED)
    panels, shown = [], []
    for event in events:
        drawn = histograms(source.rows(DISTRIBUTIONS, event), 44)
        for row in _measures(source.rows(GAPS, event), PILLARS):
            if row["measure"] in drawn:
                detail = " · ".join(filter(None, [measure_title(row), effect(row)]))
                panels.append(Panel(source.event_title(event), drawn[row["measure"]], detail))
                shown.append(row)
    if not panels:
        return []
    chart = Panels(panels, max(len({row["measure"] for row in shown}), 2))
    title, caption = "Emotion and structure by event", HISTOGRAM_CAPTION + sampled + optimised_note(shown)
    return [Figure(source.named("event-distributions"), title, chart, caption, SIDES, source.subject)]


def _whiskers(source: Source) -> list[Block]:
    events, sampled = _chosen(source, _FACETED)
    rows = source.event_rows(GAPS, events)
    panels = []
    for measure in dict.fromkeys([*PILLARS, *(row["measure"] for row in largest(source))]):
        own = _measures(rows, (measure,))
        lines = [charts.Row(source.event_title(row["event"]), _boxes(row)) for row in own]
        ends = [end for row in own for box in _boxes(row) for end in (box.p05, box.p95)]
        if len(set(ends) - {None}) > 1:
            panels.append(Panel(measure_title(own[0]), RowChart(Axis(ticks(ends, 4)), lines)))
    if not panels:
        return []
    caption = BOX_CAPTION
    caption += sampled + optimised_note(rows)
    chart = Panels(panels[:_WHISKERED], 2)
    return [Figure(source.named("event-spread"), "Spread by event", chart, caption, SIDES, source.subject)]


def _boxes(row: Gap) -> tuple[BoxPlot, BoxPlot]:
    observed = (
        row["p05_observed"],
        row["q1_observed"],
        row["median_observed"],
        row["q3_observed"],
        row["p95_observed"],
    )
    made = (
        row["p05_synthetic"],
        row["q1_synthetic"],
        row["median_synthetic"],
        row["q3_synthetic"],
        row["p95_synthetic"],
    )
    return BoxPlot(*observed, OBSERVED), BoxPlot(*made, SYNTHETIC)


def _measures(rows: list[Gap], names: tuple[str, ...]) -> list[Gap]:
    return [row for name in names for row in rows if row["measure"] == name]


def _table(source: Source) -> Table:
    events, sampled = _chosen(source, _MAPPED)
    rows = _measures(source.event_rows(GAPS, events), PILLARS)
    columns = ["Measure", "Event", *MEAN_COLUMNS]
    cells = [[measure_title(row), source.event_title(row["event"]), *mean_cells(row)] for row in rows]
    caption = "Gaps are synthetic less observed." + sampled + optimised_note(rows)
    title = "Emotion and structure by event"
    return Table(source.named("events"), title, columns, cells, caption, 2, True, source.subject)
