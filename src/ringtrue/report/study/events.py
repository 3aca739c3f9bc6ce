"""A study's events: their data, seed lexicons and typology, and the gaps of each."""

from collections.abc import Iterator
from typing import cast

from ringtrue.comparison.analyses.gaps import GAPS
from ringtrue.comparison.analyses.robustness import ROBUSTNESS
from ringtrue.comparison.tables import EventKind
from ringtrue.core.record import EventRecord, Results, StudyResults
from ringtrue.core.words import MISSING, fixed, label, listed, number, shortened
from ringtrue.report.page import Block, PageTable
from ringtrue.report.sections.events import PILLARS, of_measures
from ringtrue.report.sections.gaps import FLOOR_CAPTION, floor_cells, variant_cells
from ringtrue.report.sections.words import marker_figure
from ringtrue.report.source import file_stem, measure_title, sources_of

_MARKED = 20  # figures of markers by event, at most


def _window(event: EventRecord) -> str:
    first, last = event["since"] or event["first"], event["until"] or event["last"]
    return f"{(first or '…')[:10]} to {(last or '…')[:10]}" if first or last else MISSING


def event_blocks(results: StudyResults) -> Iterator[Block]:
    events = results.record["events"]
    written = results.tables["counts"].filter(side="synthetic", status="kept").drop_nulls("model")
    cells = [
        {"Event": label(each["name"]), "Platform": label(each["platform"] or MISSING), "Dates": _window(each)}
        | {"Observed posts": fixed(each["observed"], 0), "Synthetic, from files": fixed(each["synthetic"], 0)}
        | {"Synthetic, written here": fixed(sum(written.filter(event=each["name"])["posts"]), 0)}
        for each in events
    ]
    caption = "Dates are the window that was asked for, or else those of the observed posts."
    yield PageTable("study-events", "The data", cells, caption, 3)
    if traits := list(dict.fromkeys(trait for event in events for trait in event["typology"])):
        kinds = (
            {label(name): label(each["typology"].get(name, MISSING), 90) for name in traits}
            for each in events
        )
        cells = [{"The event": label(each["name"])} | own for each, own in zip(events, kinds, strict=True)]
        yield PageTable("typology", "Typology", cells, text_columns=1 + len(traits))
    seeded = (each for each in events if each["lexicon"])
    cells = [
        {"Event": label(each["name"]), "Terms": shortened(listed(each["lexicon"], 200), 4000)}
        for each in seeded
    ]
    yield PageTable("lexicons", "Seed lexicons", cells, "Only posts with one of these terms were kept.", 2)


def across_blocks(results: StudyResults, publics: Results) -> Iterator[Block]:
    cells = [
        {"Kind of event": f"{label(row['trait'])}: {label(row['value'])}", "Source": label(row["source"], 40)}
        | {"Measure": measure_title(row), "Events": fixed(row["events"], 0)}
        | {"Mean gap": number(row["difference"], signed=True), **floor_cells(row)}
        for row in cast(list[EventKind], results.tables["typology"].to_dicts())
        if row["measure"] in PILLARS
    ]
    caption = f"Descriptive only: events are not a random sample of their kind. {FLOOR_CAPTION}"
    yield PageTable("typology-gaps", "Gaps by typology", cells, caption, 3, len(cells) > 24)
    sources = [source for source in sources_of(publics) if len(source.events) > 1]
    cells = [
        {"Source": source.title, "Measure": measure_title(row), "Event": source.event_title(row["event"])}
        | variant_cells(row, source.rows(ROBUSTNESS, row["event"]))
        for source in sources
        for row in of_measures(source.event_rows(GAPS), PILLARS)
    ]
    caption = "Synthetic less observed. A star marks a direction that turned."
    yield PageTable(
        "event-robustness", "Each event’s gaps, computed in other ways", cells, caption, 3, len(cells) > 24
    )
    marked = [(source, event) for source in sources for event in source.events]
    for source, event in marked[:_MARKED]:
        name = source.named(file_stem("event-markers", event, source.events))
        yield marker_figure(
            source, name, f"Words that mark each side in {label(event)}, for {source.title}", event, 8
        )
    if len(marked) > _MARKED:
        yield f"Markers are drawn for {_MARKED} of {len(marked):,}; markers.csv has them all."
