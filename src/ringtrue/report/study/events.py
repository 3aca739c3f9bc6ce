"""A study's events: their data, seed lexicons and typology, and the gaps of each."""

from typing import cast

from ringtrue.comparison.analyses.gaps import GAPS
from ringtrue.comparison.analyses.robustness import ROBUSTNESS
from ringtrue.comparison.study_tables import EventKind
from ringtrue.core.record import EventRecord, Findings, StudyFindings
from ringtrue.core.words import MISSING, fixed, label, listed, number, shortened
from ringtrue.report.page import Block, Table
from ringtrue.report.sections.events import PILLARS
from ringtrue.report.sections.gaps import FLOOR_CAPTION, FLOOR_COLUMNS, with_floors
from ringtrue.report.sections.robustness import VARIANTS
from ringtrue.report.sections.vocabulary import marker_figure
from ringtrue.report.source import Source, file_stem, measure_title, optimised_note, sources_of

_MARKED = 20  # figures of markers by event, at most


def _window(event: EventRecord) -> str:
    first, last = event["since"] or event["first"], event["until"] or event["last"]
    return f"{(first or '…')[:10]} to {(last or '…')[:10]}" if first or last else MISSING


def event_blocks(findings: StudyFindings) -> list[Block]:
    events = findings.record["events"]
    kept = findings.tables["counts"].filter(side="synthetic", status="kept")
    cells = [
        [
            label(event["name"]),
            label(event["platform"] or MISSING),
            _window(event),
            fixed(event["observed"], 0),
            fixed(event["synthetic"], 0),
            fixed(sum(kept.filter(event=event["name"]).drop_nulls("model")["posts"]), 0),
        ]
        for event in events
    ]
    columns = [
        "Event",
        "Platform",
        "Dates",
        "Observed posts",
        "Synthetic, from files",
        "Synthetic, written here",
    ]
    caption = "Dates are the window that was asked for, or else those of the observed posts."
    blocks: list[Block] = [Table("study-events", "The data", columns, cells, caption, 3)]
    if traits := list(dict.fromkeys(trait for event in events for trait in event["typology"])):
        cells = [
            [label(event["name"]), *(label(event["typology"].get(trait, MISSING), 90) for trait in traits)]
            for event in events
        ]
        columns = ["Event", *map(label, traits)]
        blocks.append(Table("typology", "Typology", columns, cells, text_columns=len(columns)))
    if seeded := [event for event in events if event["lexicon"]]:
        cells = [[label(each["name"]), shortened(listed(each["lexicon"], 200), 4000)] for each in seeded]
        caption = "Only posts with one of these terms were kept."
        blocks.append(Table("lexicons", "Seed lexicons", ["Event", "Terms"], cells, caption, 2))
    return blocks


def across_blocks(findings: StudyFindings, publics: Findings) -> list[Block]:
    sources = [source for source in sources_of(publics) if len(source.events) > 1]
    marked = [(source, event) for source in sources for event in source.events]
    blocks: list[Block] = [*_typology(findings), *_robustness(sources)]
    for source, event in marked[:_MARKED]:
        name = source.named(file_stem("event-markers", event, source.events))
        blocks += marker_figure(source, name, f"Words that mark each side in {label(event)}", event, 8)
    if len(marked) > _MARKED:
        blocks.append(f"Markers are drawn for {_MARKED} of {len(marked):,}; markers.csv has them all.")
    return blocks


def _typology(findings: StudyFindings) -> list[Block]:
    rows = [
        cast(EventKind, row) for row in findings.tables["typology"].to_dicts() if row["measure"] in PILLARS
    ]
    cells = [
        [
            f"{label(row['trait'])}: {label(row['value'])}",
            label(row["source"], 40),
            measure_title(row),
            fixed(row["events"], 0),
            number(row["difference"], signed=True),
            *with_floors(row),
        ]
        for row in rows
    ]
    columns = ["Kind of event", "Source", "Measure", "Events", "Mean gap", *FLOOR_COLUMNS]
    caption = f"Descriptive only: events are not a random sample of their kind. {FLOOR_CAPTION}"
    caption += optimised_note(rows)
    return (
        [Table("typology-gaps", "Gaps by typology", columns, cells, caption, 3, len(cells) > 24)]
        if cells
        else []
    )


def _robustness(sources: list[Source]) -> list[Block]:
    cells = []
    for source in sources:
        others = {
            (row["event"], row["measure"], row["variant"]): row for row in source.event_rows(ROBUSTNESS)
        }
        for row in (row for name in PILLARS for row in source.event_rows(GAPS) if row["measure"] == name):
            variants = [others.get((row["event"], row["measure"], variant)) for variant in VARIANTS]
            gaps = [number(each["difference"] if each else None, signed=True) for each in (row, *variants)]
            cells.append([source.title, measure_title(row), label(row["event"], 32), *gaps])
    columns = ["Source", "Measure", "Event", "Gap", *VARIANTS.values()]
    title, caption = "Each event’s gaps, computed in other ways", "Synthetic less observed."
    return [Table("event-robustness", title, columns, cells, caption, 3, len(cells) > 24)] if cells else []
