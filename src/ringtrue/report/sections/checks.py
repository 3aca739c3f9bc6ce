"""The checks on the comparison, and the posts that show a fault or give a side away."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from ringtrue.comparison.analyses.examples import EXAMPLES
from ringtrue.comparison.checks.artefacts import ARTEFACT_ROWS, harm
from ringtrue.comparison.checks.check import CHECKS, Check
from ringtrue.core.schema import POOLED
from ringtrue.core.tables import cell_list
from ringtrue.core.words import label, listed, percent, sentence, shortened
from ringtrue.report.page import Block, PageTable, Quote, Quotes
from ringtrue.report.source import Source

_KINDS = {
    "most_sure": "The detector is surest of these",
    "least_sure": "It is least sure of these",
    "most_wrong": "It is most wrong about these",
}


def example_blocks(source: Source) -> list[Block]:
    if not source.results.record["settings"]["examples"]:
        return ["Example posts were left out on request."]
    groups = [Quotes(title, quotes(source, kind)) for kind, title in _KINDS.items()]
    return ["Author names and mentions are masked.", *groups] if any(each.quotes for each in groups) else []


def quotes(source: Source, kind: str) -> list[Quote]:
    rows = [
        row
        for row in source.rows(EXAMPLES) + source.event_rows(EXAMPLES)
        if row["kind"] == kind and row["text"]
    ]
    return [
        Quote(
            row["side"],
            shortened(row["text"], 420),
            _odds(row["probability_synthetic"]),
            row.get("language") or "",
        )
        for row in rows[:6]
    ]


def _odds(probability: float | None) -> str:
    if probability is None:
        return ""
    return f"judged {percent(min(max(probability, 1e-9), 1 - 1e-9))} likely synthetic"


_RESULTS = {True: "flagged", False: "passed", None: "not tested"}
_EVENT_ROWS = 20


def check_blocks(source: Source) -> Iterator[Block]:
    in_events = [row for row in source.event_rows(CHECKS) if row["flagged"]]
    rows = source.rows(CHECKS) + in_events[:_EVENT_ROWS]
    cells = [
        {"Check": check_title(row), "Result": _RESULTS[row["flagged"]], "Finding": sentence(row["message"])}
        for row in rows
    ]
    caption = f"checks.csv has all {len(in_events):,} flags in single events."
    yield PageTable(
        "checks", "Checks on the comparison itself", cells, caption if in_events[_EVENT_ROWS:] else "", 3
    )
    marks = [
        {
            "Mark": row["description"],
            "Distorts": harm(cell_list(row["distorts"])) if row["flagged"] else "",
            "Real": percent(row["observed"]),
            "Simulated": percent(row["synthetic"]),
        }
        for row in source.rows(ARTEFACT_ROWS)
        if row["description"] and (row["observed"] or row["synthetic"])
    ]
    caption = "The shares of posts that have each mark. What it distorts is given where it is one-sided."
    is_folded = not any(each["Distorts"] for each in marks)
    yield PageTable("artefacts", "Failed generations and artefacts", marks, caption, 2, folded=is_folded)
    for check in dict.fromkeys(row["check"] for row in rows if row["flagged"]):
        yield Quotes(f"{check.capitalize()}: examples", quotes(source, check))


@dataclass(frozen=True)
class Doubt:
    title: str
    message: str


def check_title(row: Check) -> str:
    name = (
        "One-sided artefacts" if row["check"] == "artefacts" else row["check"].replace("_", " ").capitalize()
    )
    return name if row["event"] == POOLED else f"{name} in {label(row['event'], 32)}"


def doubts(sources: list[Source], said: Collection[str] = ()) -> list[Doubt]:
    """Without the checks that a finding beside them has `said`."""
    flagged: dict[str, list[tuple[Source, Check]]] = {}
    for source in sources:
        for row in source.rows(CHECKS) + source.event_rows(CHECKS):
            if row["flagged"] and row["check"] not in said:
                flagged.setdefault(row["check"], []).append((source, row))
    return [_doubt(cases, len(sources)) for cases in flagged.values()]


def _doubt(cases: list[tuple[Source, Check]], source_count: int) -> Doubt:
    """Worded by its worst case; the other events and sources are only named."""
    source, first = max(cases, key=lambda case: (case[1]["event"] == POOLED, case[1]["severity"] or 0))
    own = [row for each, row in cases if each is source]
    title = check_title(first)
    title += f", for {source.title}" if source_count > 1 else ""
    parts = list(dict.fromkeys(sentence(row["message"]) for row in own if row["event"] == first["event"]))
    events = list(dict.fromkeys(label(row["event"]) for row in own if row["event"] != first["event"]))
    if events and len(events) < len(source.events):
        parts.append(f"{'Flagged' if first['event'] == POOLED else 'Also flagged'} in {listed(events, 4)}.")
    others = list(dict.fromkeys(each.title for each, _ in cases if each is not source))
    if others:
        everyone = len(others) == source_count - 1 > 2
        parts.append(f"Also flagged for {'every other source' if everyone else listed(others, 4)}.")
    return Doubt(title, " ".join(parts))
